from pytree._core.finder cimport Cut
from pytree._core.memory cimport Buffer
from pytree._core.rows cimport Rows, Span
from pytree._core.split cimport Split
from pytree._split cimport Splitter


cdef class Grower:
    cdef readonly Splitter splitter
    cdef readonly Rows rows
    cdef Buffer spans, splits, stats, levels, pending
    cdef int width  # numbers kept for each node
    cdef int fewest_to_split  # `assess` refuses any node with fewer rows
    cdef int defer_from, defer_to
    cdef int cursor

    # A learner overrides the first two, and the others if it needs to.
    cdef bint assess(self, int node) except -1 nogil
    cdef bint choose(self, int node) except -1 nogil
    cdef int send(self, int node) except -1 nogil
    cdef int close(self, int node) except -1 nogil
    cdef int next_leaf(self) except -2 nogil

    cdef int depth_first(self, int size) except -1 nogil
    cdef int leaf_by_leaf(self, int size, int max_splits) except -1 nogil
    cdef bint examine(self, int node) except -1 nogil
    cdef void discard_children(self, int node) noexcept nogil
    cdef int list_levels(self, Split* split, const int* sides, int count) except -1 nogil

    cdef Span restart(self, int size) noexcept nogil
    cdef int add(self, const Span* span) except -1 nogil


cdef inline Span* span_at(Grower grower, int node) noexcept nogil:
    return <Span*>grower.spans.data + node


cdef inline Split* split_at(Grower grower, int node) noexcept nogil:
    return <Split*>grower.splits.data + node


cdef inline double* stats_at(Grower grower, int node) noexcept nogil:
    return <double*>grower.stats.data + <Py_ssize_t>node * grower.width


cdef inline double midpoint(const Cut* cut) noexcept nogil:
    """A threshold above the lower value and not above the upper: half way, where doubles allow."""
    cdef double middle = cut.lower / 2 + cut.upper / 2
    return middle if cut.lower < middle <= cut.upper else cut.upper
