cimport cython
from libc.stdint cimport uint64_t

from pytree._core.memory cimport Buffer
from pytree._core.table cimport Table
from pytree._split cimport Splitter


cdef struct Division:
    double gain
    double threshold  # of the column, or of a factor's quantification; NaN if there is none
    int column  # -1 if there is no division
    int number, count  # which of a factor's quantifications, from 0, and how many it has; or -1 and 0


@cython.final
cdef class LevelSearch:
    cdef Division found
    cdef int* sides  # of the last division found: 2 * level + side for each level in the node, rising
    cdef int n_sides

    cdef Splitter splitter
    cdef int method
    cdef bint exhaustive
    cdef Table* table
    cdef int column, n_classes
    cdef int* classes  # those in the node
    cdef double* sums  # a number for each entry of the table
    cdef double* variates  # two more
    cdef Buffer seen
    cdef list memory

    cdef bint search(self, int column, double spread) except -1 nogil

    cdef void try_scores(self, double scale) noexcept nogil
    cdef void try_subsets(self) noexcept nogil
    cdef void try_dummies(self) noexcept nogil
    cdef int try_variates(self) except -1 nogil
    cdef int find_variates(self) except -1 with gil
    cdef int try_dichotomies(self) except -1 nogil
    cdef void try_shares(self) noexcept nogil
    cdef bint is_new(self, uint64_t fingerprint) noexcept nogil
    cdef void keep(self, double gain, double threshold, int number) noexcept nogil
    cdef void place(self, int i, int side) noexcept nogil
