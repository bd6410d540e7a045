cimport cython
from libc.stdint cimport uint8_t

from pytree._boost.rounding cimport Choice, Levels, Node, Sums
from pytree._boost.sweep cimport Sweep
from pytree._core.grow cimport Grower, stats_at
from pytree._core.histogram cimport Pair
from pytree._core.memory cimport Buffer


cdef struct Facts:  # the numbers of a node
    Sums sums  # of the weights, and of weight times gradient
    Sums sides[3]  # the same for its children, as the scan that chose the split left them
    double gain
    double value
    double least, most  # the limits that monotone columns set on the value
    int place  # in R's list of leaves
    int slot  # of its histograms, or -1


@cython.final
cdef class BoostGrower(Grower):
    cdef int fewest, max_splits, remaining, last, n_leaves
    cdef bint rounds_as_r
    cdef bint screens  # whether the splitter's gains can say which columns need R's scan
    cdef double lightest
    cdef uint8_t* marks  # of all the rows, as sweep.pxd describes; NULL for large trees
    cdef Sweep sweep
    cdef Buffer waiting  # the leaves that have a split, with the next to take it last
    cdef Pair* histograms
    cdef int* free_slots
    cdef int n_slots, n_free
    cdef int* ordered  # the columns that are not factors, and after them the factors
    cdef int n_ordered
    cdef Levels tally
    cdef char* goes_left
    cdef int* listed
    cdef list memory

    cdef int grow_tree(
        self, double* gradient, const int* bag, int size, const uint8_t* in_bag
    ) except -1 nogil
    cdef int open_root(self) except -1 nogil
    cdef double sum_root_as_r(self) noexcept nogil
    cdef double sum_root(self) noexcept nogil
    cdef int sum_children(self, int parent) noexcept nogil
    cdef int open_children(self, int parent) except -1 nogil
    cdef int take_slot(self, int node) noexcept nogil
    cdef void release(self, int node) noexcept nogil
    cdef Pair* cells(self, int node) noexcept nogil
    cdef void resume(self, int node) noexcept nogil
    cdef int weigh(self, int node) except -1 nogil
    cdef bint precedes(self, int node, int other) noexcept nogil
    cdef int choose_as_r(self, int node, Choice* best) except -1 nogil
    cdef int scan_ordered(self, const Node* node, Pair* histograms, Choice* best) except -1 nogil
    cdef double ceiling(self, int node, int column) noexcept nogil
    cdef int choose_first(self, int node, Choice* best) except -1 nogil


cdef inline Facts* facts_at(BoostGrower grower, int node) noexcept nogil:
    return <Facts*>stats_at(grower, node)
