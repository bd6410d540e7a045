"""Rows to the nodes where they stop, and sums over many trees."""

cimport numpy as cnp

from pytree._core.memory cimport address, hold
from pytree._core.rows cimport check_stop
from pytree._core.sift cimport FEWEST_SIFTED, MOST_SIFTED, is_small, next_node, sift
from pytree._core.split cimport FACTOR, LEAF, NEITHER, side_of

import numpy as np

from pytree._core.nodes import SPLIT
from pytree._parallel import map_tasks, stop_flag

cnp.import_array()


cdef extern from *:
    bint unlikely(bint) noexcept nogil  # Cython's own portable hint


cdef enum:
    LANES = 16  # rows that go down together, so that their waits for memory overlap
    TILE_LANES = 8
    WIDEST_TILE = 256
    CACHE_LINE = 64
    CHUNK = 4096  # rows that go through one tree before the next, while it is in the cache


cdef inline double value_at(const Feed* feeds, int column, Py_ssize_t row) noexcept nogil:
    return (<const double*>(feeds[column].data + row * feeds[column].stride))[0]


cdef int step_with_care(
    const Paths* paths, const Feed* feeds, int node, int row, double value
) noexcept nogil:
    """The next node for a factor or a missing value; the same node if the row stays."""
    cdef const Split* split = &paths.splits[node]
    cdef const Split* other
    cdef int i, side = side_of(split, paths.levels, value)
    if side != NEITHER:
        return split.child[side]
    if paths.surrogate_start:
        for i in range(paths.surrogate_start[node], paths.surrogate_start[node + 1]):
            other = &paths.surrogates[i]
            side = side_of(other, paths.levels, value_at(feeds, other.column, row))
            if side != NEITHER:
                return other.child[side]
    return node if split.kind == LEAF else next_node(split, node, NEITHER)


cdef void descend(
    const Paths* paths, const Feed* feeds, int root, const int* rows, int start, int count, int* out
) noexcept nogil:
    """Write the node where each of `count` rows stops: `rows`, or if it is NULL those from `start` on."""
    cdef const Split* splits = paths.splits
    cdef const Split* split
    cdef int lane_row[LANES]
    cdef int lane_node[LANES]
    cdef int group, first, lanes, i, node, moved, following
    cdef double value
    for group in range((count + LANES - 1) // LANES):
        first = group * LANES
        lanes = min(LANES, count - first)
        for i in range(lanes):
            lane_row[i] = rows[first + i] if rows else start + first + i
            lane_node[i] = out[first + i] if root == FROM_OUT else root
        moved = True
        while moved:  # a row that has stopped steps in place, which is cheaper than asking
            moved = False
            for i in range(lanes):
                node = lane_node[i]
                split = &splits[node]
                value = value_at(feeds, split.column, lane_row[i])
                if split.kind == FACTOR or value != value:
                    following = step_with_care(paths, feeds, node, lane_row[i], value)
                else:
                    following = split.child[value >= split.threshold]
                moved |= following ^ node
                lane_node[i] = following
        for i in range(lanes):
            out[first + i] = lane_node[i]


cdef inline void descend_tile(
    const Paths* paths, const Feed* feeds, int root, const double* tile, Py_ssize_t pitch, Py_ssize_t leap,
    int count, int* out,
) noexcept nogil:
    """As `descend`, in half the instructions, for a padded copy of the columns that `feeds` give.

    In the copy, columns are `pitch` apart and groups of rows `leap` apart.
    """
    cdef const Split* splits = paths.splits
    cdef const Split* split
    cdef unsigned int lane_node[TILE_LANES]
    cdef unsigned int node
    cdef size_t before, after
    cdef int group, i
    cdef double value
    for group in range((count + TILE_LANES - 1) // TILE_LANES):
        for i in range(TILE_LANES):
            lane_node[i] = root
        before, after = 1, 0
        while after != before:  # children follow their parents, so the sum rises until all have stopped
            before, after = after, 0
            for i in range(TILE_LANES):
                node = lane_node[i]
                split = &splits[node]
                value = tile[split.column * pitch + i]
                if unlikely(split.kind == FACTOR or value != value):
                    node = step_with_care(paths, feeds, node, group * TILE_LANES + i, value)
                else:
                    node = split.child[value >= split.threshold]
                lane_node[i] = node
                after += node - root
        for i in range(min(TILE_LANES, count - group * TILE_LANES)):
            out[group * TILE_LANES + i] = lane_node[i]
        tile += leap


cdef void fill_tile(
    const Feed* source, int n_columns, int first, int count, double* tile, Py_ssize_t pitch, Feed* feeds
) noexcept nogil:
    """Copy rows, with a pitch that keeps the columns out of each other's cache sets."""
    cdef int i, j
    for j in range(-1, n_columns):
        feeds[j] = Feed(<char*>(tile + j * pitch), sizeof(double))
        for i in range(count):
            tile[j * pitch + i] = value_at(source, j, first + i)
        for i in range(count, count + TILE_LANES):
            tile[j * pitch + i] = 0


cdef void fill_groups(const Feed* source, int n_columns, int first, int count, double* tile) noexcept nogil:
    """Copy rows so that each group has its columns together, and many trees read the copy in sequence."""
    cdef Py_ssize_t i, j, leap = (n_columns + 1) * TILE_LANES
    for j in range(-1, n_columns):
        for i in range((count + TILE_LANES - 1) // TILE_LANES * TILE_LANES):
            tile[i // TILE_LANES * leap + j * TILE_LANES + i % TILE_LANES] = value_at(
                source, j, first + min(i, count - 1)
            )


cdef inline void warm(const void* data, Py_ssize_t size) noexcept nogil:
    """Bring memory into the cache in order, which is far quicker than as it is asked for."""
    cdef const volatile char* line = <const volatile char*>data
    cdef char _
    cdef Py_ssize_t i
    for i in range(size // CACHE_LINE):
        _ = line[i * CACHE_LINE]


cdef class Router:
    """Routes `n_rows` rows, given as float64 columns of any stride, through `nodes`.

    A column that no split uses may be None.
    """

    def __init__(self, nodes, columns, int n_rows):
        cdef cnp.ndarray column
        cdef int j
        self.n_rows, self.n_columns = n_rows, len(columns)
        self.n_trees, self.n_nodes = len(nodes.roots), len(nodes)
        self.memory = [nodes]
        self.paths.splits = <Split*>address(nodes.splits, SPLIT, self.n_nodes)
        self.paths.levels = <int*>address(nodes.levels, np.int32, len(nodes.levels))
        self.roots = <int*>address(nodes.roots, np.int32, self.n_trees)
        if len(nodes.surrogates):
            self.paths.surrogates = <Split*>address(nodes.surrogates, SPLIT, len(nodes.surrogates))
            self.paths.surrogate_start = <int*>address(nodes.surrogate_start, np.int32, self.n_nodes + 1)
        cdef double* zero = <double*>hold(self.memory, sizeof(double))
        zero[0] = 0
        self.feeds = <Feed*>hold(self.memory, (self.n_columns + 1) * sizeof(Feed)) + 1
        for j in range(-1, self.n_columns):
            self.feeds[j] = Feed(<char*>zero, 0)
            if j < 0 or columns[j] is None:
                continue
            column = <cnp.ndarray?>columns[j]
            if not (cnp.PyArray_TYPE(column) == cnp.NPY_FLOAT64 and cnp.PyArray_ISBEHAVED_RO(column)):
                column = column.astype(np.float64)
            if cnp.PyArray_NDIM(column) != 1 or cnp.PyArray_DIM(column, 0) != n_rows:
                raise ValueError("the columns to route differ in length")
            self.memory.append(column)
            self.feeds[j] = Feed(<char*>cnp.PyArray_DATA(column), cnp.PyArray_STRIDE(column, 0))

    cdef int end_of(self, int tree) noexcept nogil:
        return self.roots[tree + 1] if tree + 1 < self.n_trees else self.n_nodes

    def stops(self, trees=None, n_jobs=None):
        """The position of the node where each row stops, trees by rows, for a range of trees or all."""
        trees = self._checked(trees)
        stops = np.empty((len(trees), self.n_rows), np.int32)
        self._in_blocks(_route_block, (self, trees, stops, None, None), len(trees), n_jobs)
        return stops

    def add(self, totals, values=None, slots=None, trees=None, n_jobs=None):
        """For each row and tree in turn, add the node's value to `totals[row, slot]`.

        `values` (float64) and `slots` (int32) have an item for each node, and default to 1 and 0. So
        values alone give sums, and slots alone give votes. Slots must be columns of `totals`.
        """
        trees = self._checked(trees)
        self._in_blocks(_route_block, (self, trees, totals, values, slots), len(trees), n_jobs)

    def _checked(self, trees):
        if trees is None:
            return range(self.n_trees)
        if trees and not (0 <= trees[0] < self.n_trees and 0 <= trees[len(trees) - 1] < self.n_trees):
            raise ValueError(f"there are only {self.n_trees} trees")
        return trees

    def _in_blocks(self, task, shared, n_trees, n_jobs):
        size = min(max(256, self.n_rows // 8), CHUNK * max(1, 16 // max(n_trees, 1)))
        blocks = [range(start, min(start + size, self.n_rows)) for start in range(0, self.n_rows, size)]
        for _ in map_tasks(task, shared, blocks, n_jobs=n_jobs, work=20.0 * self.n_rows * n_trees):
            pass


def _route_block(shared, block):
    cdef Router router
    router, trees, result, node_values, node_slots = shared
    cdef int first_tree = trees.start, step = trees.step, n_trees = len(trees), start = block.start
    cdef int end = block.stop, part, tree, root, last, slot, first, count
    cdef Py_ssize_t i, n = router.n_rows, width = result.size // n
    cdef int* stops = <int*>address(result, np.int32, n_trees * n) if result.dtype == np.int32 else NULL
    cdef double* totals = NULL if stops else <double*>address(result, np.float64, n * width)
    cdef const double* values = NULL
    cdef const int* slots = NULL
    cdef int chunk[CHUNK]
    cdef int* out
    if node_values is not None:
        values = <double*>address(node_values, np.float64, router.n_nodes)
    if node_slots is not None:
        slots = <int*>address(node_slots, np.int32, router.n_nodes)
    cdef list memory = []
    cdef Py_ssize_t p = router.n_columns, pitch = min(CHUNK, end - start) + TILE_LANES
    cdef Py_ssize_t leap = (p + 1) * TILE_LANES
    steps = n_trees * (router.n_nodes // router.n_trees).bit_length()  # a copy of two values saves a step
    cdef bint tiled = p <= min(2 * steps, WIDEST_TILE) and end - start >= TILE_LANES
    cdef bint sifts = tiled and not router.paths.surrogate_start
    cdef bint grouped = sifts and n_trees > 1 and router.n_nodes // router.n_trees > 4 * MOST_SIFTED
    cdef double* tile = <double*>hold(memory, tiled * (p + 1) * pitch * sizeof(double))
    tile += TILE_LANES if grouped else pitch
    cdef Feed* feeds = <Feed*>hold(memory, tiled * (p + 1) * sizeof(Feed)) + 1
    flag = stop_flag()
    cdef const char* stop = flag
    with nogil:
        for part in range((end - start + CHUNK - 1) // CHUNK):
            first = start + part * CHUNK
            count = min(CHUNK, end - first)
            if grouped:
                fill_groups(router.feeds, p, first, count, tile)
            elif tiled:
                fill_tile(router.feeds, p, first, count, tile, pitch, feeds)
            for tree in range(n_trees):
                check_stop(stop)
                out = stops + tree * n + first if stops else &chunk[0]
                root = router.roots[first_tree + tree * step]
                last = router.end_of(first_tree + tree * step)
                if grouped:
                    if last - root < 16 * count:
                        warm(router.paths.splits + root, (last - root) * sizeof(Split))
                        if values:
                            warm(values + root, (last - root) * sizeof(double))
                    descend_tile(&router.paths, NULL, root, tile, TILE_LANES, leap, count, out)
                elif sifts and count >= FEWEST_SIFTED and is_small(router.paths.splits, root, last):
                    sift(router.paths.splits, router.paths.levels, root, last, tile, pitch, count, out)
                elif tiled:
                    descend_tile(&router.paths, feeds, root, tile, pitch, TILE_LANES, count, out)
                else:
                    descend(&router.paths, router.feeds, root, NULL, first, count, out)
                if totals and values and width == 1:  # the usual sum, in a loop that is vectorised
                    for i in range(count):
                        totals[first + i] += values[out[i]]
                    continue
                for i in range(count if totals else 0):
                    slot = slots[out[i]] if slots else 0
                    totals[(first + i) * width + slot] += values[out[i]] if values else 1


def route(nodes, columns, n_rows, n_jobs=None):
    """The position of the node where each row stops, in a single tree."""
    return Router(nodes, columns, n_rows).stops(range(1), n_jobs)[0]
