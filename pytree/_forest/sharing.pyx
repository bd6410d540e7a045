"""Counting the trees in which two rows share a leaf."""

from libc.stdint cimport uint64_t

from pytree._core.memory cimport address, hold
from pytree._core.rows cimport check_stop

import numpy as np

from pytree._parallel import stop_flag


cdef inline int count_bits(uint64_t word) noexcept nogil:
    word -= word >> 1 & 0x5555555555555555ULL
    word = (word & 0x3333333333333333ULL) + (word >> 2 & 0x3333333333333333ULL)
    return <int>(((word + (word >> 4)) & 0x0F0F0F0F0F0F0F0FULL) * 0x0101010101010101ULL >> 56)


cdef class Occupants:
    """The rows in each of `n_nodes` nodes, from `stops` (trees by rows), which are -1 where a tree skips."""

    cdef int n_rows, n_trees, n_words
    cdef Py_ssize_t* starts
    cdef int* rows
    cdef uint64_t* judges  # for each row, a bit for each tree that did not skip it
    cdef list memory

    def __init__(self, stops, Py_ssize_t n_nodes):
        cdef Py_ssize_t tree, row, node, n_trees = stops.shape[0], n = stops.shape[1]
        self.n_rows, self.n_trees, self.n_words = n, n_trees, (n_trees + 63) // 64
        starts, judges = np.zeros(n_nodes + 2, np.intp), np.zeros(n * self.n_words, np.uint64)
        self.memory = [starts, judges]
        self.starts = <Py_ssize_t*>address(starts, np.intp, n_nodes + 2)
        self.judges = <uint64_t*>address(judges, np.uint64, n * self.n_words)
        self.rows = <int*>hold(self.memory, n_trees * n * sizeof(int))
        cdef const int* stop = <int*>address(stops, np.int32, n_trees * n)
        with nogil:
            for row in range(n_trees * n):
                self.starts[stop[row] + 2] += stop[row] >= 0
            for node in range(n_nodes):
                self.starts[node + 2] += self.starts[node + 1]
            for tree in range(n_trees):
                for row in range(n):
                    node = stop[tree * n + row]
                    if node >= 0:
                        self.rows[self.starts[node + 1]] = row
                        self.starts[node + 1] += 1
                        self.judges[row * self.n_words + tree // 64] |= 1ULL << tree % 64

    def fill(self, shares, stops):
        """Write the proximity of other rows, given by their `stops` (rows by trees), to these.

        `shares` starts as zeros. A pair counts only the trees that skip neither row.
        """
        cdef Py_ssize_t row, tree, i, count = len(stops), n = self.n_rows
        cdef int node, n_met, other
        memory, flag, zeros = [], stop_flag(), np.zeros(n, np.int32)
        cdef const char* halt = flag
        cdef const int* stop = <int*>address(stops, np.int32, count * self.n_trees)
        cdef double* out = <double*>address(shares, np.float64, count * n)
        cdef int* together = <int*>address(zeros, np.int32, n)
        cdef int* met = <int*>hold(memory, n * sizeof(int))
        cdef uint64_t* own = <uint64_t*>hold(memory, self.n_words * sizeof(uint64_t))
        with nogil:
            for row in range(count):
                check_stop(halt)
                for i in range(self.n_words):
                    own[i] = 0
                for tree in range(self.n_trees):
                    node = stop[row * self.n_trees + tree]
                    if node >= 0:
                        own[tree // 64] |= 1ULL << tree % 64
                        for i in range(self.starts[node], self.starts[node + 1]):
                            together[self.rows[i]] += 1
                n_met = 0
                for i in range(n):
                    met[n_met] = i
                    n_met += together[i] > 0
                for i in range(n_met):
                    other = met[i]
                    out[row * n + other] = together[other] / self.common_trees(own, other)
                    together[other] = 0

    cdef inline double common_trees(self, const uint64_t* own, Py_ssize_t other) noexcept nogil:
        cdef int i, count = 0
        for i in range(self.n_words):
            count += count_bits(own[i] & self.judges[other * self.n_words + i])
        return count
