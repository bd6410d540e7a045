# One tally for each distinct value in a node, and the cuts of such a table.

from libc.math cimport fabs, sqrt

from pytree._core.columns cimport Column, differ
from pytree._core.criteria cimport SUMS, WEIGHT, Criterion, add_row, clear, merge
from pytree._core.finder cimport Finder, consider
from pytree._core.histogram cimport Pair, add_bin
from pytree._core.sort cimport sort_by_value


cdef struct Table:
    int size
    int width
    double* tallies  # of each entry, by rising value
    double* values
    double* total  # of the entries
    double* missing  # of the rows that lack a value
    double* scores  # room for a number for each entry, to order them by
    int* order
    int* spare
    double* partial  # room for the tallies of a search of subsets


cdef inline double* entry(const Table* table, int i) noexcept nogil:
    return table.tallies + <Py_ssize_t>i * table.width


cdef inline void collect_bins(
    Table* table, const Criterion* criterion, const Column* column, const Pair* cells, int stride
) noexcept nogil:
    """Make the table from the histogram of a column whose bins each hold one value."""
    cdef int b, size = 0
    clear(criterion, table.total)
    clear(criterion, entry(table, 0))
    for b in range(column.n_bins):
        if add_bin(criterion, entry(table, size), cells + b * stride, stride):
            merge(criterion, table.total, entry(table, size), 1)
            table.values[size] = column.knots[b]
            size += 1
            clear(criterion, entry(table, size))
    table.size = size
    clear(criterion, table.missing)
    add_bin(criterion, table.missing, cells + column.n_bins * stride, stride)


cdef inline void collect_rows(
    Table* table, const Criterion* criterion, const Column* column, const double* amounts, const int* rows,
    int count,
) noexcept nogil:
    """Make the entries from sorted rows that have a value."""
    cdef int i, size = 0
    for i in range(count):
        if i == 0 or differ(column, rows[i - 1], rows[i]):
            clear(criterion, entry(table, size))
            table.values[size] = column.values[rows[i]]
            size += 1
        add_row(criterion, entry(table, size - 1), amounts, rows[i])
    table.size = size


cdef inline void sort_entries(Table* table, double scale) noexcept nogil:
    """Set the order by rising score. Scores that differ only by rounding, at `scale`, are made equal."""
    cdef double* scores = table.scores
    cdef int* order = table.order
    cdef int i
    cdef double gap
    cdef bint changed = True
    while changed:
        changed = False
        for i in range(table.size):
            order[i] = i
        sort_by_value(order, table.size, scores, table.spare)
        for i in range(1, table.size):
            gap = scores[order[i]] - scores[order[i - 1]]
            if 0 < gap <= 1e-12 * (scale + fabs(scores[order[i]])):
                scores[order[i]] = scores[order[i - 1]]
                changed = True


cdef inline void score_by_mean(Table* table, int which, double direction) noexcept nogil:
    """Score each entry by its mean response, or by its share of class `which`."""
    cdef const double* tally
    cdef int i
    for i in range(table.size):
        tally = entry(table, i)
        table.scores[i] = direction * tally[SUMS + which] / tally[WEIGHT] if tally[WEIGHT] > 0 else 0


cdef inline void score_by_component(Table* table, double* axis) noexcept nogil:
    """Score entries along the first principal component of their class shares, found by power iteration."""
    cdef const double* total = table.total
    cdef const double* tally
    cdef double* scores = table.scores
    cdef double length, shift, spread, widest = -1, previous = 0
    cdef int i, k, start = 0, _
    for i in range(table.size):
        tally, spread, scores[i] = entry(table, i), 0, 0
        for k in range(SUMS, table.width):
            shift = tally[k] - tally[WEIGHT] * total[k] / total[WEIGHT]
            spread += shift * shift / tally[WEIGHT]
        if spread > widest:
            widest, start = spread, i
    scores[start] = 1
    for _ in range(200):
        length = shift = 0
        for k in range(SUMS, table.width):
            axis[k] = 0
            for i in range(table.size):
                tally = entry(table, i)
                axis[k] += scores[i] * (tally[k] - tally[WEIGHT] * total[k] / total[WEIGHT])
            length += axis[k] * axis[k]
            shift += axis[k] * total[k] / total[WEIGHT]
        length = sqrt(length)
        if not length > 0:
            return
        for i in range(table.size):
            tally, spread = entry(table, i), 0
            for k in range(SUMS, table.width):
                spread += axis[k] * tally[k]
            scores[i] = (spread / tally[WEIGHT] - shift) / length if tally[WEIGHT] > 0 else 0
        if fabs(length - previous) <= 1e-10 * length:
            return
        previous = length


cdef inline void try_prefixes(
    Finder* finder, const Table* table, const int* order, const double* scores, double* low
) noexcept nogil:
    """Offer each prefix of `order` (NULL for the table's own). With `scores`, equal ones stay together."""
    cdef int i
    clear(finder.criterion, low)
    for i in range(1, table.size):
        merge(finder.criterion, low, entry(table, order[i - 1] if order else i - 1), 1)
        if not scores or scores[order[i - 1]] != scores[order[i]]:
            consider(finder, low, i - 1, i, 0)
