"""Partial dependence by weighted traversal: follow the chosen columns, and mix the sides of the rest."""

from pytree._core.memory cimport address, hold
from pytree._core.rows cimport check_stop
from pytree._core.sift cimport next_node
from pytree._core.split cimport HIGH, LEAF, LOW, Split, side_of

import numpy as np

from pytree._core.nodes import SPLIT
from pytree._parallel import stop_flag


def mix_trees(nodes, node_values, node_weights, chosen, points, trees):
    """The sum over a range of `trees` at each of the `points`, which are rows by chosen columns.

    `chosen` (int32) has for each predictor its column in `points`, or -1.
    """
    cdef Py_ssize_t size = len(nodes), n_points = points.shape[0], width = points.shape[1], i
    cdef const Split* splits = <Split*>address(nodes.splits, SPLIT, size)
    cdef const int* levels = <int*>address(nodes.levels, np.int32, len(nodes.levels))
    cdef const double* weights = <double*>address(node_weights, np.float64, size)
    cdef const int* places = <int*>address(chosen, np.int32, len(chosen))
    cdef const double* grid = <double*>address(points, np.float64, n_points * width)
    limits, mixed, result = np.r_[nodes.roots, size].astype(np.int32), node_values.copy(), np.zeros(n_points)
    cdef const int* roots = <int*>address(limits, np.int32, len(limits))
    cdef double* values = <double*>address(mixed, np.float64, size)
    cdef double* totals = <double*>address(result, np.float64, n_points)
    cdef list memory = []
    cdef Py_ssize_t largest = np.diff(limits).max()
    cdef int* varying = <int*>hold(memory, largest * sizeof(int))
    cdef char* varies = <char*>hold(memory, size)
    cdef int first = trees.start, step = trees.step, n_trees = len(trees), tree, root, node, side, count, j
    cdef const Split* split
    cdef double constant = 0
    flag = stop_flag()
    cdef const char* stop = flag
    with nogil:
        for tree in range(n_trees):
            check_stop(stop)
            root, count = roots[first + tree * step], 0
            # A subtree without a chosen column has one value for all points, so it is mixed only once.
            for node in range(roots[first + tree * step + 1] - 1, root - 1, -1):
                split, varies[node] = &splits[node], False
                if split.kind == LEAF:
                    continue
                if places[split.column] >= 0 or varies[split.child[LOW]] or varies[split.child[HIGH]]:
                    varies[node], varying[count] = True, node
                    count += 1
                else:
                    values[node] = mix(split, values, weights)
            if not varies[root]:
                constant += values[root]
                continue
            for i in range(n_points):
                for j in range(count):
                    node = varying[j]
                    split = &splits[node]
                    if places[split.column] < 0:
                        values[node] = mix(split, values, weights)
                    else:
                        side = side_of(split, levels, grid[i * width + places[split.column]])
                        values[node] = values[next_node(split, node, side)]
                totals[i] += values[root]
    return result + constant


cdef inline double mix(const Split* split, const double* values, const double* weights) noexcept nogil:
    cdef int low = split.child[LOW], high = split.child[HIGH]
    return (weights[low] * values[low] + weights[high] * values[high]) / (weights[low] + weights[high])
