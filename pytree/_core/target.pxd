from pytree._core.criteria cimport Criterion


cdef class Target:
    cdef Criterion criterion
    cdef readonly int n_rows
    cdef readonly object response, weights
    cdef str name
    cdef list memory
