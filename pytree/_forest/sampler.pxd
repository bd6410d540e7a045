from libc.stdint cimport uint64_t


cdef class Sampler:
    cdef int n_rows, n_strata
    cdef bint replace
    cdef const int* members
    cdef const int* starts
    cdef const int* sizes
    cdef const double* chances  # NULL if they are equal
    cdef double* keys
    cdef int* pool
    cdef const char* stop
    cdef list memory

    cdef int draw(self, uint64_t* state, int* counts) except -1 nogil
    cdef int with_replacement(self, uint64_t* state, int stratum, int* counts) except -1 nogil
    cdef void without_replacement(self, uint64_t* state, int stratum, int* counts) noexcept nogil
