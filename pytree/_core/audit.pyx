"""The checks behind `Nodes.validate`. Each returns the first fault that it finds, or None."""

from pytree._core.memory cimport address
from pytree._core.split cimport FACTOR, HIGH, LEAF, LOW, NEITHER, THIRD, Split

import numpy as np


cdef const Split* records(splits) except NULL:
    if splits.itemsize != sizeof(Split):
        raise TypeError("expected an array of splits")
    return <Split*>address(splits, splits.dtype, len(splits))


def shape_fault(splits, const int[::1] roots):
    """Whether each tree's nodes hang from its root, each after its only parent. The roots must rise."""
    cdef const Split* split = records(splits)
    cdef Py_ssize_t size = len(splits), tree, node, end, child, k
    cdef unsigned char[::1] reached = np.zeros(size, np.uint8)
    for tree in range(roots.shape[0]):
        end = roots[tree + 1] if tree + 1 < roots.shape[0] else size
        reached[roots[tree]] = True
        for node in range(roots[tree], end):
            if not reached[node]:
                return "a node lacks a single parent"
            if split[node].kind == LEAF:
                if not split[node].child[LOW] == split[node].child[HIGH] == node or split[node].column != -1:
                    return "a leaf has children"
                continue
            for k in range(2 + (split[node].fallback == THIRD)):
                child = <Py_ssize_t>split[node].child[k > 0] + (k == 2)
                if not node < child < end:
                    return "a child is out of place"
                if reached[child]:
                    return "a node lacks a single parent"
                reached[child] = True
    return None


def split_fault(splits, const int[::1] levels, const int[::1] n_levels):
    """Whether each split but the leaves has a known column and kind, and any list of levels is sound.

    `n_levels` has the number of levels of each column.
    """
    cdef const Split* split = records(splits)
    cdef Py_ssize_t size = len(splits), spare = levels.shape[0], node, start, end, i
    for node in range(size):
        if split[node].kind == LEAF:
            continue
        if not 0 <= split[node].column < n_levels.shape[0]:
            return "unknown column"
        if split[node].kind > FACTOR or split[node].fallback > THIRD or split[node].unlisted > NEITHER:
            return "unknown kind of split"
        if split[node].threshold != split[node].threshold:
            return "a threshold is not a number"
        if split[node].kind != FACTOR:
            continue
        if not 0 <= split[node].threshold < levels.shape[0]:
            return "a level list is out of place"
        start = <Py_ssize_t>split[node].threshold
        end = start + levels[start]
        spare -= levels[start]  # lists do not overlap, which bounds the time taken here
        if not start < end < levels.shape[0] or spare < 0:
            return "a level list is cut short"
        for i in range(start + 1, end):
            if levels[i] >> 1 >= levels[i + 1] >> 1:
                return "a level list is out of order"
        if levels[start + 1] < 0 or levels[end] >> 1 >= n_levels[split[node].column]:
            return "unknown level"
    return None
