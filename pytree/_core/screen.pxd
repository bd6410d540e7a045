# Bound, then scan: the exact search of a large node without sorting it.
#
# A column's histogram gives the gain at each edge between bins, and a bound on the gain inside each bin.
# Once the best edge of all columns is known, only the bins whose bound reaches it have their rows sorted.

from libc.math cimport fabs
from libc.string cimport memcpy

from pytree._core.bench cimport Bench
from pytree._core.columns cimport Column, bin_of
from pytree._core.criteria cimport GINI, SQUARES, WEIGHT, clear
from pytree._core.finder cimport Finder, name_values
from pytree._core.histogram cimport Packed, Pair, add_bin, bound_classes, bound_gini, bound_squares
from pytree._core.rows cimport Scratch
from pytree._core.scan cimport scan_rows
from pytree._core.sort cimport sort_rows


cdef struct Screened:  # a column between the bounding of its bins and the scan of those that survive
    int column
    Pair* cells
    double* bounds
    double edge  # the best gain between bins
    int scanned


cdef inline double rounding(const Finder* finder, double gained) noexcept nogil:
    """More than the same gain can differ by, between a sum over bins and a sum over rows."""
    return 1e-9 * fabs(gained) + (1e-13 * finder.total[WEIGHT] if finder.criterion.classes else 0)


cdef inline void bound_bins(
    Screened* screened, Bench* bench, const Column* column, int stride, double lightest_row
) noexcept nogil:
    """Bound the column's bins, and find a gain that its best cut is sure to reach."""
    cdef Finder* finder = &bench.finder
    cdef double edge, least = max(finder.min_weight, lightest_row * max(1, finder.min_count))
    least = min(least, finder.total[WEIGHT] / 2)
    if finder.criterion.kind == SQUARES:
        edge = bound_squares(finder, column, screened.cells, stride, least, screened.bounds)
    elif finder.criterion.kind == GINI and stride == 3:  # a constant, so that its loops unroll
        edge = bound_gini(finder, column, screened.cells, 3, least, screened.bounds)
    elif finder.criterion.kind == GINI:
        edge = bound_gini(finder, column, screened.cells, stride, least, screened.bounds)
    else:
        edge = bound_classes(finder, column, screened.cells, stride, least, screened.bounds, bench.low)
    screened.edge = (edge - rounding(finder, edge) + bench.bonus) / bench.cost


cdef inline bint mark_alive(const Screened* screened, Bench* bench, int n_bins, char* alive) noexcept nogil:
    """Mark the bins that could hold the best cut, and say whether there are any."""
    cdef Finder* finder = &bench.finder
    finder.bar = max(finder.bar, screened.edge * bench.cost - bench.bonus - finder.tolerance)
    cdef double bar = finder.bar - rounding(finder, finder.bar)
    cdef const double* bounds = screened.bounds
    cdef char found = False
    cdef int b
    for b in range(n_bins):
        alive[b] = bounds[b] >= bar
        found |= alive[b]
    alive[n_bins] = False
    return found


cdef inline int gather(
    const Column* column, const char* alive, const Packed* node, const char* marks, char stamp,
    Scratch* scratch,
) noexcept nogil:
    """Put the node's rows that are in the `alive` bins into the scratch, in order, and count them.

    A presorted column has each bin's rows at hand, and those of the node have `stamp` as their mark.
    """
    cdef const int* rows = node.rows
    cdef const int* order = column.order
    cdef int* out = scratch.rows
    cdef Py_ssize_t i, count = 0, in_bins = 0
    cdef int b
    for b in range(column.n_bins if order else 0):
        in_bins += alive[b] * (column.bin_start[b + 1] - column.bin_start[b])
    if order and in_bins < node.count:
        for b in range(column.n_bins):
            if alive[b]:
                for i in range(column.bin_start[b], column.bin_start[b + 1]):
                    out[count] = order[i]
                    count += marks[order[i]] == stamp
        return count
    for i in range(node.count):
        out[count] = rows[i]
        count += alive[bin_of(column, rows[i])]
    sort_rows(column, out, count, out, scratch.sorting)
    return count


cdef inline void scan_alive(
    const Screened* screened, Bench* bench, const Column* column, const char* alive, int stride,
    const double* amounts, const int* rows,
) noexcept nogil:
    """Scan the gathered rows of each run of live bins. Both bins beside a cut that could win are alive."""
    cdef Finder* finder = &bench.finder
    cdef int end, left, half, start = 0, b = 0
    clear(finder.criterion, bench.before)
    while start < screened.scanned:
        while not alive[b]:
            add_bin(finder.criterion, bench.before, screened.cells + b * stride, stride)
            b += 1
        memcpy(bench.low, bench.before, finder.criterion.width * sizeof(double))
        while alive[b]:
            add_bin(finder.criterion, bench.before, screened.cells + b * stride, stride)
            b += 1
        end, left = start, screened.scanned - start
        while left:  # the run ends at the first row of a later bin
            half = left >> 1
            if bin_of(column, rows[end + half]) < b:
                end, left = end + half + 1, left - half - 1
            else:
                left = half
        scan_rows(finder, column, amounts, rows + start, end - start, bench.low, bench.spare)
        start = end
    name_values(finder, column.values)
