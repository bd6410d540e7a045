"""Pointers for kernels into memory that NumPy owns."""

cimport numpy as cnp
from libc.string cimport memcpy

import numpy as np

cnp.import_array()

cdef extern from *:
    """
    #ifndef UNPADDED
    #define UNPADDED 0
    #endif
    """
    const bint UNPADDED  # set for AddressSanitizer, from which padding would hide small overruns

cdef Py_ssize_t CACHE_LINE = 64


cdef void* hold(list owner, Py_ssize_t size) except NULL:
    """`size` uninitialised bytes, on cache lines of their own, that last as long as `owner`."""
    cdef cnp.npy_intp length = size if UNPADDED else size + 2 * CACHE_LINE
    array = cnp.PyArray_EMPTY(1, &length, cnp.NPY_UINT8, 0)
    owner.append(array)
    cdef char* data = <char*>cnp.PyArray_DATA(array)
    return data if UNPADDED else data + CACHE_LINE - <size_t>data % CACHE_LINE


cdef void* address(object array, object dtype, Py_ssize_t length) except NULL:
    """The data of a contiguous array of `length` items. The caller keeps the array alive."""
    cdef cnp.ndarray checked = <cnp.ndarray?>array
    if checked.dtype != dtype or cnp.PyArray_SIZE(checked) != length or not cnp.PyArray_ISCARRAY_RO(checked):
        raise TypeError(f"expected a contiguous array of {length} {np.dtype(dtype)} values")
    return cnp.PyArray_DATA(checked)


cdef class Buffer:
    """A list of records that a kernel can lengthen. Pointers into it last until it next grows."""

    def __init__(self, dtype, Py_ssize_t capacity=64):
        self.dtype = np.dtype(dtype)
        self.item_size = self.dtype.itemsize
        self.enlarge(capacity)

    def array(self):
        """A copy of the records."""
        return self.storage[:self.size * self.item_size].copy().view(self.dtype)

    cdef void* push(self, Py_ssize_t count) except NULL nogil:
        """Add `count` uninitialised records and return the first."""
        self.reserve(self.size + count)
        self.size += count
        return self.data + (self.size - count) * self.item_size

    cdef int reserve(self, Py_ssize_t count) except -1 nogil:
        if count > self.capacity:
            self.enlarge(max(count, 2 * self.capacity))
        return 0

    cdef int enlarge(self, Py_ssize_t count) except -1 with gil:
        storage = np.empty(count * self.item_size, np.uint8)
        if self.size:
            memcpy(cnp.PyArray_DATA(storage), self.data, self.size * self.item_size)
        self.storage, self.capacity = storage, count
        self.data = <char*>cnp.PyArray_DATA(storage)
        return 0
