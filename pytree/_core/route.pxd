from pytree._core.split cimport Split


cdef enum:
    FROM_OUT = -1  # as the root for `descend`: each row starts at the node that `out` holds for it

cdef struct Feed:  # one column of the rows to route
    const char* data
    Py_ssize_t stride

cdef struct Paths:  # the arrays of a `Nodes`
    const Split* splits
    const int* levels
    const Split* surrogates
    const int* surrogate_start  # NULL if there are none


cdef class Router:
    cdef Paths paths
    cdef Feed* feeds  # one for each column, and before them one for leaves to read
    cdef const int* roots
    cdef readonly int n_rows, n_trees, n_nodes, n_columns
    cdef list memory

    cdef int end_of(self, int tree) noexcept nogil


cdef void descend(
    const Paths* paths, const Feed* feeds, int root, const int* rows, int start, int count, int* out
) noexcept nogil
