cimport cython

from pytree._core.rows cimport Rows, Span
from pytree._dectree.levels cimport Division
from pytree._dectree.search cimport NodeSearch
from pytree._r.twister cimport Generator


cdef struct Ballot:  # what the resamples of a node say of one column
    int wins
    double gain  # in those that it won
    int* present  # for each level, the wins that held it
    int* left  # and those that sent it left


@cython.final
cdef class Resampler:
    cdef int fewest_rows  # in a node that is resampled
    cdef Division elected
    cdef int wins
    cdef int* sides  # if a factor is elected: 2 * level + side for each level in the node, rising
    cdef int n_sides

    cdef NodeSearch whole, part  # of the node, and of a resample
    cdef Rows rows  # of a resample
    cdef Generator generator
    cdef int repeats, n_drawn
    cdef double share, min_left, max_right
    cdef double* counts
    cdef Span root
    cdef Ballot* ballots
    cdef int* winners  # of each resample
    cdef double* thresholds
    cdef int* order
    cdef int* drawn
    cdef double* tallies
    cdef list memory

    cdef bint elect(self) except -1 nogil

    cdef int draw_rows(self) noexcept nogil
    cdef void draw_columns(self) noexcept nogil
    cdef void filter_list(self, int column) noexcept nogil
    cdef void count_vote(self, int repeat) noexcept nogil
    cdef double median_threshold(self, int column) noexcept nogil
    cdef int verdict(self, const Ballot* ballot, int level) noexcept nogil
    cdef bint place_levels(self, int column) except -1 nogil
