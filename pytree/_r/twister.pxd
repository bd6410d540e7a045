"""R's Mersenne Twister, for kernels.

A `Stream` is a `Generator`, so a kernel takes a `Generator` and draws from ``&generator.twister``.
The thread that draws without the GIL holds ``stream.lock`` meanwhile.
"""

from libc.stdint cimport uint32_t

cdef enum:
    BLOCK = 624

cdef struct Twister:
    uint32_t key[BLOCK]
    uint32_t words[BLOCK]  # the key, tempered
    int position  # of the next unread word


cdef class Generator:
    cdef Twister twister
    cdef readonly bint rounding


cdef inline uint32_t _twist(uint32_t word, uint32_t following, uint32_t distant) noexcept nogil:
    cdef uint32_t joined = (word & 0x80000000U) | (following & 0x7fffffffU)
    return distant ^ (joined >> 1) ^ ((0U - (following & 1U)) & 0x9908b0dfU)


cdef inline void temper(Twister* twister) noexcept nogil:
    cdef uint32_t word
    cdef int i
    for i in range(BLOCK):
        word = twister.key[i]
        word ^= word >> 11
        word ^= (word << 7) & 0x9d2c5680U
        word ^= (word << 15) & 0xefc60000U
        twister.words[i] = word ^ (word >> 18)


cdef inline void _refill(Twister* twister) noexcept nogil:
    """Make the next block. The loops have no branch and no wrap-around, so compilers vectorise them."""
    cdef int i
    for i in range(227):
        twister.key[i] = _twist(twister.key[i], twister.key[i + 1], twister.key[i + 397])
    for i in range(227, 623):
        twister.key[i] = _twist(twister.key[i], twister.key[i + 1], twister.key[i - 227])
    twister.key[623] = _twist(twister.key[623], twister.key[0], twister.key[396])
    temper(twister)


cdef inline Py_ssize_t take_words(Twister* twister, Py_ssize_t wanted, const uint32_t** words) noexcept nogil:
    """Draw up to `wanted` words, point `words` at them and return their count. Call again for the rest."""
    cdef int position = twister.position
    if position >= BLOCK:
        _refill(twister)
        position = 0
    if wanted > BLOCK - position:
        wanted = BLOCK - position
    words[0] = &twister.words[position]
    twister.position = position + <int>wanted
    return wanted


cdef inline uint32_t next_word(Twister* twister) noexcept nogil:
    cdef const uint32_t* words
    take_words(twister, 1, &words)
    return words[0]


cdef inline double to_uniform(uint32_t word) noexcept nogil:
    """The uniform that R makes of a word. It is never 0 or 1."""
    return word * (1.0 / 4294967296.0) if word else 0.5 / 4294967295.0


cdef inline double next_uniform(Twister* twister) noexcept nogil:
    return to_uniform(next_word(twister))
