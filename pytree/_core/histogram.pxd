# Sums of a node's rows by bin, and bounds on the gain of any cut inside a bin.
#
# A bin is a few pairs of doubles, and a row adds to one of them, which is one vector instruction. For
# classes there is a pair (weight, rows) for each class. For a response there is a pair (sum, weight) for
# the rows below the centre and one for the rest, and then (rows, 0) if the rows need counting.

from libc.math cimport INFINITY
from libc.stdint cimport uint8_t, uint16_t
from libc.string cimport memset

from pytree._core.columns cimport Column, bin_of
from pytree._core.criteria cimport (
    COUNT,
    MISCLASS,
    SUMS,
    WEIGHT,
    Criterion,
    clear,
    impurity,
    side_impurity,
)
from pytree._core.finder cimport Finder, allowed


cdef enum:
    SCREEN_CLASSES = 32  # the most whose bins are bounded

cdef struct Pair:
    double first, second

cdef struct Packed:  # what each of a node's rows adds, and to which pair of its bin
    const int* rows
    Pair* pairs
    int* slots
    int count
    int stride  # pairs in a bin


cdef inline void pack(
    Packed* packed, const Criterion* criterion, const double* amounts, int start, int end
) noexcept nogil:
    cdef const int* rows = packed.rows
    cdef const double* weights = criterion.weights
    cdef Pair* pairs = packed.pairs
    cdef int* slots = packed.slots
    cdef double amount
    cdef int i
    if criterion.classes:
        for i in range(start, end):
            pairs[i] = Pair(weights[rows[i]] if weights else 1, 1)
            slots[i] = criterion.classes[rows[i]]
    else:
        for i in range(start, end):
            amount = amounts[rows[i]]
            pairs[i], slots[i] = Pair(amount, weights[rows[i]] if weights else 1), amount >= 0


cdef inline void add_pair(Pair* cell, Pair pair) noexcept nogil:
    cell[0] = Pair(cell.first + pair.first, cell.second + pair.second)


ctypedef fused Code:  # a bin, or a key
    uint8_t
    uint16_t


cdef inline Py_ssize_t bin_in(const Code* codes, Py_ssize_t row) noexcept nogil:
    return codes[row] >> 8 * (sizeof(Code) - 1)


cdef inline void add_rows(
    Packed node, Py_ssize_t stride, bint count_rows, const Code* one, Pair* ones, const Code* other,
    Pair* others,
) noexcept nogil:
    cdef Pair* cells[4]
    cdef Py_ssize_t i, k, row, first, second
    cdef Pair pair
    for i in range(0, 0 if count_rows else node.count - 1, 2):  # finding all four cells first overlaps waits
        for k in range(2):
            row = node.rows[i + k]
            cells[2 * k] = ones + node.slots[i + k] + bin_in(one, row) * stride
            cells[2 * k + 1] = others + node.slots[i + k] + bin_in(other, row) * stride
        for k in range(2):
            pair = node.pairs[i + k]
            add_pair(cells[2 * k], pair)
            add_pair(cells[2 * k + 1], pair)
    for i in range(0 if count_rows else node.count & ~1, node.count):
        row, k, pair = node.rows[i], node.slots[i], node.pairs[i]
        first, second = bin_in(one, row) * stride, bin_in(other, row) * stride
        add_pair(ones + first + k, pair)
        add_pair(others + second + k, pair)
        if count_rows:
            ones[first + 2].first += 1
            others[second + 2].first += 1


cdef inline void fill_two_from(
    const Packed* node, const double* amounts, const Column* one, Pair* ones, const Column* other,
    Pair* others,
) noexcept nogil:
    """As `fill_two`, for presorted columns and an unweighted response, with nothing packed.

    Packed rows pass from core to core at each node, and the response only once for a tree.
    """
    cdef const uint8_t* first = one.bins
    cdef const uint8_t* second = other.bins
    cdef Pair* cells[4]
    cdef Pair pairs[2]
    cdef const int* rows = node.rows
    cdef Py_ssize_t i, k, row, slot, count = node.count
    memset(ones, 0, (one.n_bins + 1) * 2 * sizeof(Pair))
    memset(others, 0, (other.n_bins + 1) * 2 * sizeof(Pair))
    for i in range(0, count - 1, 2):
        for k in range(2):
            row = rows[i + k]
            pairs[k], slot = Pair(amounts[row], 1), amounts[row] >= 0
            cells[2 * k] = ones + (slot + 2 * <Py_ssize_t>first[row])
            cells[2 * k + 1] = others + (slot + 2 * <Py_ssize_t>second[row])
        for k in range(4):
            add_pair(cells[k], pairs[k >> 1])
    if count & 1:
        row = rows[count - 1]
        add_pair(ones + (amounts[row] >= 0) + 2 * first[row], Pair(amounts[row], 1))
        add_pair(others + (amounts[row] >= 0) + 2 * second[row], Pair(amounts[row], 1))


cdef inline void fill_two(
    const Packed* packed, bint count_rows, const Column* one, Pair* ones, const Column* other, Pair* others
) noexcept nogil:
    """Fill the histograms of two columns in one pass, which halves the reading of rows."""
    cdef Py_ssize_t stride = packed.stride
    memset(ones, 0, (one.n_bins + 1) * stride * sizeof(Pair))
    memset(others, 0, (other.n_bins + 1) * stride * sizeof(Pair))
    if not one.bins:
        add_rows[uint16_t](packed[0], stride, count_rows, one.keys, ones, other.keys, others)
    elif stride == 2:  # a constant, so that it compiles to a shift
        add_rows[uint8_t](packed[0], 2, False, one.bins, ones, other.bins, others)
    else:
        add_rows[uint8_t](packed[0], stride, count_rows, one.bins, ones, other.bins, others)


cdef inline double rows_in(const Criterion* criterion, const Pair* cells, int stride) noexcept nogil:
    """The rows in a bin of a response, or 0 if they were not counted."""
    if stride == 3:
        return cells[2].first
    return 0 if criterion.weights else cells[0].second + cells[1].second


cdef inline bint add_bin(
    const Criterion* criterion, double* tally, const Pair* cells, int stride
) noexcept nogil:
    """Add a bin to a tally, and say whether it held any row."""
    cdef double weight = 0, count = 0
    cdef int k
    if criterion.classes:
        for k in range(stride):
            tally[SUMS + k] += cells[k].first
            weight += cells[k].first
            count += cells[k].second
    else:
        weight, count = cells[0].second + cells[1].second, rows_in(criterion, cells, stride)
        if not (count if stride == 3 else weight) > 0:  # subtraction can leave dust in the sums
            return False
        tally[SUMS] += cells[0].first + cells[1].first
    tally[COUNT] += count
    tally[WEIGHT] += weight
    return count > 0 or weight > 0


cdef inline double bound_squares(
    const Finder* finder, const Column* column, const Pair* cells, int stride, double least, double* bounds
) noexcept nogil:
    """Bound the gain of every cut in or beside each bin, and return the best gain between bins.

    Within a bin the low side's excess cannot leave the range that the bin's negative and positive rows
    allow, and low * high is least at one of its ends. Each side weighs at least `least`.
    """
    cdef double whole = finder.total[WEIGHT], mean = finder.total[SUMS] * finder.base
    cdef double rise = max(-mean, 0), fall = max(mean, 0), narrowest = least * (whole - least)
    cdef double low[3]
    cdef double excess = 0, best = -INFINITY, factor = whole / narrowest, before, weight, reach
    cdef const Pair* cell
    cdef int b
    low[COUNT] = low[WEIGHT] = low[SUMS] = 0
    for b in range(column.n_bins):
        cell = cells + b * stride
        weight = cell[0].second + cell[1].second
        reach = max(excess + cell[1].first + rise * weight, fall * weight - excess - cell[0].first)
        low[COUNT] += rows_in(finder.criterion, cell, stride)
        low[WEIGHT] += weight
        low[SUMS] += cell[0].first + cell[1].first
        excess = low[SUMS] - low[WEIGHT] * mean
        before, factor = factor, whole / max(low[WEIGHT] * (whole - low[WEIGHT]), narrowest)
        bounds[b] = reach * reach * max(before, factor)
        if excess * excess * factor > best and allowed(finder, low):
            best = excess * excess * factor
    return best


cdef inline double bound_gini(
    const Finder* finder, const Column* column, const Pair* cells, int stride, double least, double* bounds
) noexcept nogil:
    """As `bound_squares`, for the sum of the squares of the classes' indicators."""
    cdef double whole = finder.total[WEIGHT], narrowest = least * (whole - least)
    cdef double best = -INFINITY, factor = whole / narrowest, low_weight = 0, low_count = 0
    cdef double before, weight, own, rise, fall, squares, reaches
    cdef double shares[SCREEN_CLASSES]
    cdef double excess[SCREEN_CLASSES]
    cdef double low[SUMS + 1]  # its sum is read only under a sign, which classes never have
    cdef const Pair* cell
    cdef Py_ssize_t b, k
    for k in range(stride):
        shares[k], excess[k] = finder.total[SUMS + k] * finder.base, 0
    for b in range(column.n_bins):
        cell = cells + b * stride
        weight = squares = reaches = 0
        for k in range(stride):
            weight += cell[k].first
            low_count += cell[k].second
        for k in range(stride):
            own = cell[k].first
            rise, fall = excess[k] + (1 - shares[k]) * own, shares[k] * (weight - own)
            reaches += max(rise, fall - excess[k]) * max(rise, fall - excess[k])
            excess[k] = rise - fall
            squares += excess[k] * excess[k]
        low_weight += weight
        before, factor = factor, whole / max(low_weight * (whole - low_weight), narrowest)
        bounds[b] = reaches * max(before, factor)
        if squares * factor > best:
            low[COUNT], low[WEIGHT], low[SUMS] = low_count, low_weight, 0
            if allowed(finder, low):
                best = squares * factor
    return best


cdef inline double bound_classes(
    const Finder* finder, const Column* column, const Pair* cells, int stride, double least, double* bounds,
    double* low,
) noexcept nogil:
    """As `bound_squares`, with the lesser of two bounds.

    No cut gains more than leaving the bin out of both sides would, since a row never lowers an impurity.
    That is tight for strong splits. For weak ones, the range of each class's excess bounds the
    chi-squared statistic, which the gain in entropy never exceeds.
    """
    cdef const Criterion* criterion = finder.criterion
    cdef const double* total = finder.total
    cdef double whole = total[WEIGHT], narrowest = least * (whole - least)
    cdef double parent = impurity(criterion, total), best = -INFINITY
    cdef double factor = whole / narrowest, low_impurity = 0
    cdef double before, weight, share, excess, reach, squares, high_impurity
    cdef const Pair* cell
    cdef int b, k
    clear(criterion, low)
    for b in range(column.n_bins):
        cell = cells + b * stride
        weight = squares = 0
        for k in range(stride):
            weight += cell[k].first
        for k in range(stride):
            share = total[SUMS + k] / whole
            excess = low[SUMS + k] - share * low[WEIGHT]
            reach = max(excess + (1 - share) * cell[k].first, share * (weight - cell[k].first) - excess)
            if share > 0:
                squares += reach * reach / share
        add_bin(criterion, low, cell, stride)
        before, factor = factor, whole / max(low[WEIGHT] * (whole - low[WEIGHT]), narrowest)
        high_impurity = side_impurity(criterion, total, low, -1)
        bounds[b] = parent - low_impurity - high_impurity
        if criterion.kind != MISCLASS:
            bounds[b] = min(bounds[b], squares * max(before, factor))
        low_impurity = impurity(criterion, low)
        if parent - low_impurity - high_impurity > best and allowed(finder, low):
            best = parent - low_impurity - high_impurity
    return best
