# The record that sends a row one way or another. nodes.py describes its fields and has the same numbers.

from libc.stdint cimport uint8_t


cdef enum:
    LEAF = 0
    NUMERIC = 1
    FACTOR = 2

cdef enum:
    LOW = 0
    HIGH = 1
    NEITHER = 2
    THIRD = 3

cdef struct Split:
    double threshold
    int child[2]  # low and high
    int column
    uint8_t kind
    uint8_t fallback
    uint8_t unlisted
    uint8_t padding


cdef inline Split leaf_at(int node) noexcept nogil:
    cdef Split leaf
    leaf.threshold = 0
    leaf.child[LOW] = leaf.child[HIGH] = node
    leaf.column = -1
    leaf.kind = LEAF
    leaf.fallback = leaf.unlisted = NEITHER
    leaf.padding = 0
    return leaf


cdef inline int side_of(const Split* split, const int* levels, double value) noexcept nogil:
    """LOW, HIGH, or NEITHER for a value that the split cannot place."""
    if value != value:
        return NEITHER
    if split.kind != FACTOR:
        return value >= split.threshold
    cdef const int* entry = levels + <Py_ssize_t>split.threshold
    cdef int level = <int>value, count = entry[0], half
    entry += 1
    while count > 1:
        half = count >> 1
        entry += half * (entry[half] >> 1 <= level)
        count -= half
    return entry[0] & 1 if entry[0] >> 1 == level else split.unlisted
