# The cuts of one column, scored with R's arithmetic in R's order.
#
# R compares gains with a bare `>`, so where two columns cut the bag alike the last bit decides. Every
# sum and product here is therefore made in a fixed order, which must not be simplified.

from pytree._core.columns cimport Column, differ
from pytree._core.criteria cimport Criterion, weight_of
from pytree._core.sort cimport sort_by_value
from pytree._core.split cimport HIGH, LOW, NEITHER


cdef struct Sums:
    double weight, total

cdef struct Choice:
    double gain
    double lower, upper  # the values beside a numeric cut
    int column  # -1 while there is none
    int prefix  # the number of a factor's levels that go left
    Sums sides[3]

cdef struct Node:  # what the scans need to know of a node
    const Criterion* criterion
    const double* amounts
    const int* rows
    int count, fewest
    Sums sums

cdef struct Levels:  # room for the levels of any factor
    Sums* sums
    int* counts
    double* means
    int* order
    int* spare


cdef inline void shift(Sums* source, Sums* to, double weight, double total) noexcept nogil:
    to.weight += weight
    to.total += total
    source.weight -= weight
    source.total -= total


cdef inline double gain_of(Sums left, Sums right, Sums missing) noexcept nogil:
    cdef double low = left.total / left.weight, high = right.total / right.weight, third
    cdef double gain = left.weight * right.weight * (low - high) * (low - high)
    if missing.weight == 0:
        return gain / (left.weight + right.weight)
    third = missing.total / missing.weight
    gain += left.weight * missing.weight * (low - third) * (low - third)
    gain += right.weight * missing.weight * (high - third) * (high - third)
    return gain / (left.weight + right.weight + missing.weight)


cdef inline bint improve(Choice* best, int column, Sums left, Sums right, Sums missing) noexcept nogil:
    """Take a cut that gains more than the best, or as much in an earlier column."""
    cdef double gain = gain_of(left, right, missing)
    if not (gain > best.gain or (gain == best.gain and column < best.column)):
        return False
    best.gain, best.column = gain, column
    best.sides[LOW], best.sides[HIGH], best.sides[NEITHER] = left, right, missing
    return True


cdef inline void scan_values(
    const Node* node, const Column* column, int number, const int* rows, int present, int sign, double only,
    Choice* best,
) noexcept nogil:
    """Try each cut of an ordered column, or unless it is NaN the one just above the value `only`.

    `rows` are sorted, and the first `present` have a value.
    """
    cdef Sums left = Sums(0, 0), missing = Sums(0, 0), right = node.sums
    cdef int i, middle, first = 0, end = present - node.fewest
    while first + 1 < end and only == only:  # find the last row with that value
        middle = (first + end) >> 1
        if column.values[rows[middle]] <= only:
            first = middle
        else:
            end = middle
    for i in range(present, node.count):
        shift(&right, &missing, weight_of(node.criterion, rows[i]), node.amounts[rows[i]])
    for i in range(first):
        shift(&right, &left, weight_of(node.criterion, rows[i]), node.amounts[rows[i]])
    for i in range(first, end):
        shift(&right, &left, weight_of(node.criterion, rows[i]), node.amounts[rows[i]])
        if i + 1 < node.fewest or not differ(column, rows[i], rows[i + 1]):
            continue
        if sign and not sign * (right.total * left.weight - left.total * right.weight) > 0:
            continue
        if improve(best, number, left, right, missing):
            best.lower, best.upper = column.values[rows[i]], column.values[rows[i + 1]]


cdef inline bint scan_levels(
    const Node* node, const Column* column, int number, const Levels* levels, Choice* best
) noexcept nogil:
    """Try each prefix of a factor's levels by rising mean, and say whether one of them is now the best."""
    cdef Sums left = Sums(0, 0), missing = Sums(0, 0), right = node.sums
    cdef int i, row, level, size = 0, present = node.count, n_left = 0
    cdef double value
    for level in range(column.n_levels):
        levels.sums[level], levels.counts[level] = left, 0
    for i in range(node.count):
        row = node.rows[i]
        value = column.values[row]
        if value != value:
            shift(&right, &missing, weight_of(node.criterion, row), node.amounts[row])
            present -= 1
            continue
        level = <int>value
        levels.sums[level].weight += weight_of(node.criterion, row)
        levels.sums[level].total += node.amounts[row]
        levels.counts[level] += 1
    for level in range(column.n_levels):
        if levels.sums[level].weight > 0:
            levels.means[level] = levels.sums[level].total / levels.sums[level].weight
            levels.order[size] = level
            size += 1
    sort_by_value(levels.order, size, levels.means, levels.spare)
    for i in range(size - 1):
        level = levels.order[i]
        shift(&right, &left, levels.sums[level].weight, levels.sums[level].total)
        n_left += levels.counts[level]
        if min(n_left, present - n_left) >= node.fewest and improve(best, number, left, right, missing):
            best.prefix = i + 1
    return best.column == number
