from cpython.pythread cimport PyThread_type_lock

ctypedef void (*Job)(void* context, int part, int member) noexcept nogil


cdef class Team:
    cdef readonly int size
    cdef PyThread_type_lock* locks  # for each member, one to start and one to finish; 0 guards the parts
    cdef list memory
    cdef Job job
    cdef void* context
    cdef int n_parts, first_part, end_part
    cdef bint dismissed

    cdef void run(self, Job job, void* context, int parts, Py_ssize_t cells) noexcept nogil
    cdef int work(self, int member) noexcept nogil
