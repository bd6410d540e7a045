cimport cython

from pytree._core.finder cimport Cut
from pytree._core.rows cimport Span
from pytree._core.table cimport Table
from pytree._dectree.levels cimport Division, LevelSearch
from pytree._split cimport Splitter


cdef struct Merger:  # scratch, one for each member of the team
    Table table
    double* low
    int* starts  # where each distinct value starts among a column's sorted rows


@cython.final
cdef class NodeSearch:
    cdef Splitter splitter
    cdef LevelSearch levels  # holds the sides of the best division, if that is of a factor
    cdef Division best
    cdef double mean, score  # of the loaded node; the mean is 0 for classes

    cdef Span* node
    cdef int most_entries
    cdef int* exact
    cdef int* capped
    cdef Cut* cuts  # of the capped columns
    cdef char* untied  # whether a column is known to have a different value in every row
    cdef Merger* mergers
    cdef list memory

    cdef void load(self, Span* node) noexcept nogil
    cdef double least_gain(self, double eps) noexcept nogil
    cdef bint search(self, const int* columns, int count, double eps) except -1 nogil

    cdef double floor_for(self, int column, double least) noexcept nogil
    cdef void weigh(self, const Cut* cut, double least) noexcept nogil
    cdef void merge_entries(self, int number, int member) noexcept nogil
    cdef void search_capped(self, int place, int member) noexcept nogil
