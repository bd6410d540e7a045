"""Walks through a forest's trees other than a row's own path."""

from pytree._core.memory cimport address, hold
from pytree._core.route cimport Feed, Router
from pytree._core.rows cimport check_stop
from pytree._core.split cimport FACTOR, HIGH, LEAF, LOW, NEITHER, Split, side_of

import numpy as np

from pytree._core.nodes import SPLIT
from pytree._parallel import stop_flag


cdef struct Visit:  # a row is at a node for the grid points from `start` to `end`
    int row, node, start, end

cdef struct Sweep:
    const Split* splits
    const int* levels
    const Feed* feeds
    const double* grid
    const double* values  # NULL for votes
    const int* classes
    double* steps  # rows by grid points by classes: the change from the grid point before
    Py_ssize_t n_points, width
    int column, first_row


def level_order(splits, roots):
    """The number of each node in its tree, from 1, going level by level and left first."""
    cdef Py_ssize_t size = len(splits), n_trees = len(roots), tree
    cdef int head, tail, node
    numbers, memory = np.zeros(size, np.int32), []
    cdef const Split* split = <Split*>address(splits, SPLIT, size)
    cdef const int* root = <int*>address(roots, np.int32, n_trees)
    cdef int* number = <int*>address(numbers, np.int32, size)
    cdef int* queue = <int*>hold(memory, size * sizeof(int))
    with nogil:
        for tree in range(n_trees):
            queue[0], head, tail = root[tree], 0, 1
            while head < tail:
                node = queue[head]
                head = number[node] = head + 1
                if split[node].kind != LEAF:
                    queue[tail], queue[tail + 1] = split[node].child[LOW], split[node].child[HIGH]
                    tail += 2
    return numbers


cdef inline int child_for(const Sweep* sweep, const Split* split, double value) noexcept nogil:
    cdef int side = side_of(split, sweep.levels, value)
    return split.child[(split.fallback if side == NEITHER else side) & 1]


cdef inline int end_of_run(const Sweep* sweep, const Split* split, int start, int end) noexcept nogil:
    """The first grid point that does not go the way of `start`."""
    cdef int half, side = side_of(split, sweep.levels, sweep.grid[start]), count = end - start
    if split.kind == FACTOR:
        while start < end and side_of(split, sweep.levels, sweep.grid[start]) == side:
            start += 1
        return start
    if side == HIGH:
        return end
    while count > 1:
        half = count >> 1
        start += half * (sweep.grid[start + half] < split.threshold)
        count -= half
    return start + 1


cdef int advance(const Sweep* sweep, const Visit* visits, int count, Visit* following) noexcept nogil:
    """Take each visit one level down, and count those that follow. They never outnumber rows by points."""
    cdef const Split* split
    cdef const Feed* feed
    cdef double* steps
    cdef double value
    cdef Visit visit
    cdef int i, end, child, size = 0
    for i in range(count):
        visit = visits[i]
        split = &sweep.splits[visit.node]
        if split.kind == LEAF:
            steps = sweep.steps + (visit.row - sweep.first_row) * (sweep.n_points + 1) * sweep.width
            steps += sweep.classes[visit.node] if sweep.classes else 0
            value = sweep.values[visit.node] if sweep.values else 1
            steps[visit.start * sweep.width] += value
            steps[visit.end * sweep.width] -= value
        elif split.column != sweep.column:
            feed = &sweep.feeds[split.column]
            visit.node = child_for(sweep, split, (<const double*>(feed.data + visit.row * feed.stride))[0])
            following[size] = visit
            size += 1
        else:
            while visit.start < visit.end:
                end = end_of_run(sweep, split, visit.start, visit.end)
                child = child_for(sweep, split, sweep.grid[visit.start])
                following[size] = Visit(visit.row, child, visit.start, end)
                size, visit.start = size + 1, end
    return size


def sweep_column(Router router, node_values, int n_classes, int column, grid, rows):
    """Sums of the trees' values, or their votes, for a range of `rows` with `column` at each point of `grid`.

    The grid rises. A row goes down each tree once, with the run of points that take the same path.
    """
    cdef int i, tree, count, first = rows.start, n_rows = len(rows), n_points = len(grid)
    cdef Sweep sweep = Sweep(
        router.paths.splits, router.paths.levels, router.feeds, <double*>address(grid, np.float64, n_points),
        NULL, NULL, NULL, n_points, max(n_classes, 1), column, first,
    )
    steps, memory, flag = np.zeros((n_rows, n_points + 1, sweep.width)), [], stop_flag()
    sweep.steps = <double*>address(steps, np.float64, steps.size)
    if n_classes:
        sweep.classes = <int*>address(node_values, np.int32, router.n_nodes)
    else:
        sweep.values = <double*>address(node_values, np.float64, router.n_nodes)
    cdef const char* stop = flag
    cdef Visit* visits = <Visit*>hold(memory, sizeof(Visit) * n_rows * n_points)
    cdef Visit* following = <Visit*>hold(memory, sizeof(Visit) * n_rows * n_points)
    with nogil:
        for tree in range(router.n_trees):
            check_stop(stop)
            for i in range(n_rows):
                visits[i] = Visit(first + i, router.roots[tree], 0, n_points)
            count = n_rows
            while count:
                count = advance(&sweep, visits, count, following)
                visits, following = following, visits
    return np.cumsum(steps[:, :n_points], axis=1)
