"""Totals over the rows that pass through each node of a single tree."""

import numpy as np

from libc.stdint cimport int32_t


cdef int add_upwards(const Py_ssize_t[::1] parent, double[:, ::1] totals) except -1:
    cdef Py_ssize_t node, k
    with nogil:
        for node in range(parent.shape[0] - 1, 0, -1):
            for k in range(totals.shape[1]):
                totals[parent[node], k] += totals[node, k]
    return 0


def subtree_sums(nodes, own):
    """Add to each node's entry (or row) of `own` those of all its descendants."""
    totals = np.array(own, np.float64, order="C")
    add_upwards(nodes.parent, totals.reshape(len(nodes), -1))
    return totals


def class_sums(nodes, stops, classes, n_classes, weights=None):
    """The weight of each class among the rows that stop at each node, as nodes by classes."""
    cells = stops.astype(np.intp) * n_classes + classes.astype(np.intp)
    sums = np.bincount(cells, weights, len(nodes) * n_classes)
    return sums.astype(np.float64, copy=False).reshape(len(nodes), n_classes)


def squared_errors(
    nodes, const int32_t[::1] stops, const double[::1] response, const double[::1] weights,
    const double[::1] value,
):
    """Each node's sum of ``weight * (response - value) ** 2``, with `weights` None for ones.

    Returns it for the rows that stop at the node, and for all the rows that pass through.
    """
    cdef const Py_ssize_t[::1] parent = nodes.parent
    cdef Py_ssize_t size = parent.shape[0], row, node
    moments = np.zeros((4, size))
    cdef double[::1] weight = moments[0], error = moments[1], stopped = moments[2], through = moments[3]
    cdef double w, residual, shift
    cdef bint weighted = weights is not None
    with nogil:
        for row in range(stops.shape[0]):
            node = stops[row]
            w = weights[row] if weighted else 1
            residual = response[row] - value[node]
            weight[node] += w
            error[node] += w * residual
            stopped[node] += w * residual * residual
        # Against the parent's value each residual grows by `shift`, so no row is visited again.
        for node in range(size - 1, 0, -1):
            through[node] += stopped[node]
            shift = value[node] - value[parent[node]]
            weight[parent[node]] += weight[node]
            error[parent[node]] += error[node] + weight[node] * shift
            through[parent[node]] += through[node] + shift * (2 * error[node] + weight[node] * shift)
        through[0] += stopped[0]
    return moments[2], np.maximum(moments[3], 0)
