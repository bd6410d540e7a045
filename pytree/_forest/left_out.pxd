# The leaves of the rows that a tree did not draw. They are divided node by node, as the drawn rows were,
# since keys stay in the cache where the values that the router reads would not.

from pytree._core.grow cimport Grower, span_at
from pytree._core.rows cimport Span, check_stop
from pytree._core.sides cimport bring_forward, mark_sides
from pytree._core.split cimport HIGH, LEAF, LOW, Split


cdef inline int route_left_out(
    Grower grower, const Split* splits, const int* levels, int root, const int* counts, int* stops
) except -1 nogil:
    """The grower's last tree stands at `root` in `splits`. Its rows and spans are written over."""
    cdef const Split* split
    cdef Span* span
    cdef int* rows = grower.rows.rows
    cdef int* own
    cdef int i, node, count = 0
    for i in range(grower.rows.columns.n_rows):
        rows[count] = i
        count += counts[i] == 0
    span_at(grower, 0).end = count
    for node in range(grower.splits.size):
        split, span = splits + root + node, span_at(grower, node)
        own, count = rows + span.start, span.end - span.start
        if split.kind == LEAF:
            for i in range(count):
                stops[own[i]] = root + node
            continue
        if count:
            check_stop(grower.rows.stop)
            column = &grower.rows.columns.column[split.column]
            mark_sides(column, split, levels, own, count, grower.rows.side)
            count = bring_forward(own, count, grower.rows.side, LOW, grower.rows.scratch[0].rows)
        low, high = span_at(grower, split.child[LOW] - root), span_at(grower, split.child[HIGH] - root)
        low.start, high.end = span.start, span.end
        low.end = high.start = span.start + count
    return 0
