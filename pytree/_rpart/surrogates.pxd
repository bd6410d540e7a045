cimport cython

from pytree._core.histogram cimport Packed, Pair
from pytree._split cimport Splitter


cdef struct Mimic:  # the split of one column that best agrees with the primary split
    double agreement  # in weight
    double agree, adj  # adj is 0 if the column has none
    double lower, upper  # the values beside a cut
    double weight[2]  # of the primary's low and high rows that have a value
    double count  # of those rows
    bint crossed  # low values go to the primary's high side

cdef struct Entry:  # the rows with one value, or in one bin: (weight, rows) on each of the primary's sides
    Pair side[2]

cdef struct Desk:  # scratch, one for each member of the team
    Entry* bins  # two histograms
    Entry* slices  # a finer one
    Entry* entries
    double* values
    int size


@cython.final
cdef class SurrogateSearch:
    cdef Splitter splitter
    cdef const double* weights
    cdef bint among_present  # judge a column on the rows that have it
    cdef bint low_is_left
    cdef double weight[2]  # of the primary's sides
    cdef double tolerance
    cdef double* votes  # by row of the data: its weight if it goes low, less that if high, or else 0
    cdef int* voters
    cdef Packed packed
    cdef Desk* desks
    cdef Mimic* mimics  # for each column
    cdef int* queue
    cdef int* ranked
    cdef int* sides
    cdef int n_binned
    cdef list memory

    cdef void cast_votes(self) noexcept nogil
    cdef int heavier_side(self) noexcept nogil
    cdef int search(self, int primary, bint low_is_left, int most) noexcept nogil
    cdef int level_sides(self, int column) noexcept nogil

    cdef int rank(self, int count, int most) noexcept nogil
    cdef void search_pair(self, int first, int member) noexcept nogil
    cdef void search_sorted(self, int column, int member) noexcept nogil
    cdef void search_bins(self, int column, const Entry* bins, int member) noexcept nogil
    cdef double mark_alive(
        self, int column, const Entry* cells, int slices, char* alive
    ) noexcept nogil
    cdef void search_table(self, int column, const Desk* desk) noexcept nogil
    cdef void tabulate_rows(self, int column, Desk* desk, int member) noexcept nogil
    cdef void begin(self, Mimic* mimic, const Entry* missing) noexcept nogil
    cdef void scan(self, int column, const int* rows, int count, double lead, double seen) noexcept nogil
    cdef int side_for(self, const Mimic* mimic, const Entry* entry) noexcept nogil
    cdef double majority(self, const Mimic* mimic) noexcept nogil
