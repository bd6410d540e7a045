# Each tree's own random generator: SplitMix64 (Steele, Lea and Flood), whose whole state is one word.

from libc.stdint cimport uint64_t


cdef inline uint64_t next_word(uint64_t* state) noexcept nogil:
    state[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t word = state[0]
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9ULL
    word = (word ^ word >> 27) * 0x94D049BB133111EBULL
    return word ^ word >> 31


cdef inline int below(uint64_t* state, int count) noexcept nogil:
    """One of 0 to `count - 1`: the high part of a 64-bit word times `count`."""
    cdef uint64_t word = next_word(state), factor = count
    return <int>((word >> 32) * factor + ((word & 0xFFFFFFFFULL) * factor >> 32) >> 32)


cdef inline double uniform(uint64_t* state) noexcept nogil:
    """A number strictly between 0 and 1."""
    return (<double><long long>(next_word(state) >> 12) + 0.5) / 4503599627370496.0


cdef inline int draw_next(uint64_t* state, int* pool, int size, int drawn) noexcept nogil:
    """Draw without replacement from a pool whose first `drawn` items are taken, and put the item next."""
    cdef int place = drawn + below(state, size - drawn), item = pool[place]
    pool[place], pool[drawn] = pool[drawn], item
    return item
