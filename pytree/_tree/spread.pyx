"""Predictions for rows that go down both sides of the splits that cannot place them."""

from pytree._core.route cimport Router
from pytree._core.split cimport LEAF, NEITHER, Split, side_of

import numpy as np


def spread(
    nodes, columns, n_rows, const Py_ssize_t[::1] rows, const double[::1] sizes, const double[:, :] table
):
    """For each of `rows`, the mean of `table` over the leaves that it reaches.

    A row divides between two children in proportion to their `sizes`, or evenly if both are 0.
    """
    cdef Router router = Router(nodes, columns, n_rows)
    cdef Py_ssize_t depth = nodes.depth.max() + 2, place, count, k
    cdef int[::1] waiting = np.empty(depth, np.intc)
    cdef double[::1] shares = np.empty(depth)
    means = np.zeros((rows.shape[0], table.shape[1]))
    cdef double[:, ::1] out = means
    cdef const Split* split
    cdef const char* cell
    cdef double share, total
    cdef int node, side
    with nogil:
        for place in range(rows.shape[0]):
            waiting[0], shares[0], count = 0, 1, 1
            while count:
                count -= 1
                node, share = waiting[count], shares[count]
                split = &router.paths.splits[node]
                if split.kind == LEAF:
                    for k in range(table.shape[1]):
                        out[place, k] += share * table[node, k]
                    continue
                cell = router.feeds[split.column].data + rows[place] * router.feeds[split.column].stride
                side = side_of(split, router.paths.levels, (<const double*>cell)[0])
                if side != NEITHER:
                    waiting[count] = split.child[side]
                    count += 1
                    continue
                total = sizes[split.child[0]] + sizes[split.child[1]]
                for side in range(1, -1, -1):
                    waiting[count] = split.child[side]
                    shares[count] = share * sizes[split.child[side]] / total if total else share / 2
                    count += 1
    return means
