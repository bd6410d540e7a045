"""How much worse a tree predicts the rows that it left out, once a column is shuffled among them."""

cimport cython
from libc.stdint cimport uint64_t
from libc.string cimport memset

from pytree._core.memory cimport address, hold
from pytree._core.route cimport FROM_OUT, Feed, Router, descend
from pytree._core.rows cimport check_stop
from pytree._core.split cimport HIGH, LOW, Split
from pytree._forest.draws cimport draw_next, next_word

import numpy as np

from pytree._parallel import stop_flag


@cython.final
cdef class Shuffler:
    """Measures permutation importance. It swaps the feeds of `router`, which must be its own.

    `values` and `response` are float64, or both int32 class numbers if there are `n_classes`.
    """

    cdef Router router
    cdef int n_classes, n_perm, count, root, end
    cdef const void* values
    cdef const void* response
    cdef int* rows  # that the tree left out
    cdef int* leaves  # where they stop
    cdef int* donors  # the same rows, in the order of the shuffles so far
    cdef int* affected  # places among them of the rows whose path meets the column
    cdef int* moved
    cdef int* reached
    cdef int* first_use  # for each node, the highest split on the column above it, or -1
    cdef double* losses
    cdef double* shuffled
    cdef double* class_sizes
    cdef char* used
    cdef uint64_t state
    cdef const char* stop
    cdef list memory

    def __init__(self, Router router, values, response, int n_classes, int n_perm):
        cdef Py_ssize_t n = router.n_rows
        stop, kind = stop_flag(), np.int32 if n_classes else np.float64
        self.router, self.n_classes, self.n_perm = router, n_classes, n_perm
        self.memory, self.stop = [stop, values, response], stop
        self.values, self.response = address(values, kind, router.n_nodes), address(response, kind, n)
        self.rows = <int*>hold(self.memory, 6 * n * sizeof(int))
        self.leaves, self.donors, self.affected = self.rows + n, self.rows + 2 * n, self.rows + 3 * n
        self.moved, self.reached = self.rows + 4 * n, self.rows + 5 * n
        self.first_use = <int*>hold(self.memory, router.n_nodes * sizeof(int))
        self.losses = <double*>hold(self.memory, (2 * n + n_classes) * sizeof(double))
        self.shuffled, self.class_sizes = self.losses + n, self.losses + 2 * n
        self.used = <char*>hold(self.memory, router.n_columns + 1) + 1

    def measure(self, stops, seeds, bint by_row):
        """The rise in each tree's mean loss on its rows in `stops`, as trees by columns by (classes, all).

        With `by_row`, also the rise in each row's loss, as trees by columns by rows.
        """
        cdef Py_ssize_t tree, n_trees = self.router.n_trees, n = self.router.n_rows, cell
        cdef int column, p = self.router.n_columns, width = self.n_classes + 1
        rises = np.zeros((n_trees, p, width))
        local = np.zeros((n_trees, p, n)) if by_row else None
        cdef const int* stop = <int*>address(stops, np.int32, n_trees * n)
        cdef const uint64_t* seed = <uint64_t*>address(seeds, np.uint64, n_trees)
        cdef double* rise = <double*>address(rises, np.float64, n_trees * p * width)
        cdef double* of_rows = <double*>address(local, np.float64, n_trees * p * n) if by_row else NULL
        with nogil:
            for tree in range(n_trees):
                self.begin(tree, stop + tree * n, seed[tree])
                for column in range(p if self.count else 0):
                    cell = tree * p + column
                    if self.used[column]:
                        self.shuffle(column, rise + cell * width, of_rows + cell * n if by_row else NULL)
        return rises, local

    cdef inline double loss(self, int row, int leaf) noexcept nogil:
        if self.n_classes:
            return (<const int*>self.values)[leaf] != (<const int*>self.response)[row]
        cdef double miss = (<const double*>self.values)[leaf] - (<const double*>self.response)[row]
        return miss * miss

    cdef void begin(self, int tree, const int* stops, uint64_t seed) noexcept nogil:
        cdef int i, count = 0
        self.state = seed ^ 1
        self.state = next_word(&self.state)  # far from the stream that grew the tree
        self.root = self.router.roots[tree]
        self.end = self.router.roots[tree + 1] if tree + 1 < self.router.n_trees else self.router.n_nodes
        for i in range(self.router.n_rows):
            self.rows[count] = i
            count += stops[i] >= 0
        self.count = count
        memset(self.class_sizes, 0, self.n_classes * sizeof(double))
        for i in range(count):
            self.donors[i], self.leaves[i] = self.rows[i], stops[self.rows[i]]
            self.losses[i] = self.loss(self.rows[i], self.leaves[i])
            if self.n_classes:
                self.class_sizes[(<const int*>self.response)[self.rows[i]]] += 1
        memset(self.used, 0, self.router.n_columns)
        for i in range(self.root, self.end):
            self.used[self.router.paths.splits[i].column] = True

    cdef int find_affected(self, int column) noexcept nogil:
        cdef const Split* splits = self.router.paths.splits
        cdef int* first_use = self.first_use
        cdef int i, top, count = 0
        first_use[self.root] = -1
        for i in range(self.root, self.end):
            top = first_use[i]
            top += (i + 1) * ((top < 0) & (splits[i].column == column))
            first_use[splits[i].child[LOW]] = first_use[splits[i].child[HIGH]] = top
        for i in range(self.count):
            self.affected[count] = i
            count += first_use[self.leaves[i]] >= 0
        return count

    cdef int shuffle(self, int column, double* rises, double* of_rows) except -1 nogil:
        """Only the rows whose path meets the column can move, and only from there on."""
        cdef Feed own = self.router.feeds[column]
        cdef int i, row, donor, count = self.find_affected(column), _
        cdef double rise, total = 0
        for _ in range(self.n_perm):
            check_stop(self.stop)
            for i in range(count):
                row = self.moved[i] = self.rows[self.affected[i]]
                donor = draw_next(&self.state, self.donors, self.count, i)
                self.shuffled[row] = (<const double*>(own.data + donor * own.stride))[0]
                self.reached[i] = self.first_use[self.leaves[self.affected[i]]]
            self.router.feeds[column] = Feed(<char*>self.shuffled, sizeof(double))
            descend(&self.router.paths, self.router.feeds, FROM_OUT, self.moved, 0, count, self.reached)
            self.router.feeds[column] = own
            for i in range(count):
                row = self.moved[i]
                rise = self.loss(row, self.reached[i]) - self.losses[self.affected[i]]
                total += rise
                if self.n_classes:
                    rises[(<const int*>self.response)[row]] += rise
                if of_rows:
                    of_rows[row] += rise / self.n_perm
        for i in range(self.n_classes):
            rises[i] /= max(self.class_sizes[i], 1) * self.n_perm
        rises[self.n_classes] = total / self.count / self.n_perm
        return 0
