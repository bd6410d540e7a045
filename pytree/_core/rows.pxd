cimport cython
from libc.stdint cimport uint8_t

from pytree._core.columns cimport Columns
from pytree._core.memory cimport Buffer
from pytree._core.team cimport Team


cdef struct Span:  # a node's place among the rows, and in the tree
    int start, end
    int middle, rest  # once divided: where the high side starts, and the rows that went neither way
    int parent  # -1 at the root
    int side  # of the parent
    int depth
    int listed  # the length of the level lists when the node was reached
    bint sorted  # each listed column has these rows in its order, at the same place
    bint noisy  # bounds ruled out little above here, so sorting is the better way on
    bint high_first  # depth first, the high side is grown, and so listed, before the low
    bint assessed
    bint deferred

cdef struct Scratch:  # one for each member of the team
    int* rows
    void* sorting


cdef int check_stop(const char* stop) except -1 nogil


@cython.final
cdef class Rows:
    cdef Columns columns
    cdef Team team
    cdef readonly int size, capacity
    cdef int* rows  # each node is a range of these, in rising order
    cdef uint8_t* side  # where each row of the data goes at the node being divided
    cdef Scratch* scratch
    cdef int* list_of  # the number of each column's sorted list, or -1 if counting serves it better
    cdef int* listed  # the column of each list
    cdef int n_lists
    cdef Buffer lists
    cdef int window_start, window_end  # the range of rows that the lists have room for
    cdef const Span* working
    cdef const char* stop
    cdef list memory

    cdef Span reset(self, int size) noexcept nogil
    cdef int open_window(self, const Span* node) except -1 nogil
    cdef int* sorted_list(self, int number, const Span* node) noexcept nogil
    cdef int sort(self, Span* node) except -1 nogil
    cdef void divide(self, Span* node, int fewest_to_split, Span* children) noexcept nogil
