cdef void* hold(list owner, Py_ssize_t size) except NULL
cdef void* address(object array, object dtype, Py_ssize_t length) except NULL


cdef class Buffer:
    cdef readonly Py_ssize_t size
    cdef Py_ssize_t capacity, item_size
    cdef char* data
    cdef object storage, dtype

    cdef void* push(self, Py_ssize_t count) except NULL nogil
    cdef int reserve(self, Py_ssize_t count) except -1 nogil
    cdef int enlarge(self, Py_ssize_t count) except -1 with gil
