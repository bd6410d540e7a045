"""Draws in R's order. Arguments are trusted: `random.py` checks them."""

import numpy as np

from libc.math cimport fabs, floor, log, sqrt
from libc.stdint cimport int64_t, uint32_t, uint64_t

# The rational approximations of Wichura (1988), Algorithm AS 241, from the highest power down.
cdef double[8] CENTRE_ABOVE = [
    2509.0809287301227, 33430.57558358813, 67265.7709270087, 45921.95393154987,
    13731.69376550946, 1971.5909503065513, 133.14166789178438, 3.3871328727963665,
]
cdef double[8] CENTRE_BELOW = [
    5226.495278852854, 28729.085735721943, 39307.89580009271, 21213.794301586597,
    5394.196021424751, 687.1870074920579, 42.31333070160091, 1.0,
]
cdef double[8] TAIL_ABOVE = [
    0.0007745450142783414, 0.022723844989269184, 0.2417807251774506, 1.2704582524523684,
    3.6478483247632045, 5.769497221460691, 4.630337846156546, 1.4234371107496835,
]
cdef double[8] TAIL_BELOW = [
    1.0507500716444169e-09, 0.0005475938084995345, 0.015198666563616457, 0.14810397642748008,
    0.6897673349851, 1.6763848301838038, 2.053191626637759, 1.0,
]
cdef double[8] FAR_ABOVE = [
    2.0103343992922881e-07, 2.7115555687434876e-05, 0.0012426609473880784, 0.026532189526576124,
    0.29656057182850487, 1.7848265399172913, 5.463784911164114, 6.657904643501103,
]
cdef double[8] FAR_BELOW = [
    2.0442631033899397e-15, 1.421511758316446e-07, 1.8463183175100548e-05, 0.0007868691311456133,
    0.014875361290850615, 0.1369298809227358, 0.599832206555888, 1.0,
]


cdef class Generator:
    """The twister's state, and the rule that turns its words into an index."""

    def _seed(self, uint32_t seed, bint rounding):
        cdef int i
        for i in range(-51, BLOCK):
            seed = 69069U * seed + 1U
            if i >= 0:
                self.twister.key[i] = seed
        self.twister.position = BLOCK
        self.rounding = rounding

    def _save(self):
        return self.twister.key, self.twister.position, self.rounding

    def _restore(self, key, unsigned short position, bint rounding):
        self.twister.key = key
        self.twister.position = position
        self.rounding = rounding
        temper(&self.twister)

    def _uniforms(self, double[::1] out):
        cdef const uint32_t* words
        cdef Py_ssize_t i, count, done = 0
        while done < out.shape[0]:
            count = take_words(&self.twister, out.shape[0] - done, &words)
            for i in range(count):
                out[done + i] = to_uniform(words[i])
            done += count

    def _normals(self, double[::1] out):
        cdef double coarse
        cdef Py_ssize_t i
        for i in range(out.shape[0]):
            coarse = next_word(&self.twister) >> 5
            out[i] = normal_quantile((coarse + next_uniform(&self.twister)) / 134217728.0)

    def _with_replacement(self, int64_t n, int64_t[::1] out):
        cdef int bits = bits_for(n, 63)
        cdef Py_ssize_t i
        for i in range(out.shape[0]):
            out[i] = index_below(self, n, bits)

    def _from_pool(self, int64_t n, int64_t[::1] out):
        cdef int64_t[::1] pool = np.arange(n, dtype=np.int64)
        cdef int bits = 63
        cdef Py_ssize_t i, j
        for i in range(out.shape[0]):
            bits = bits_for(n, bits)
            j = index_below(self, n, bits)
            n -= 1
            out[i] = pool[j]
            pool[j] = pool[n]

    def _until_distinct(self, int64_t n, int64_t[::1] out):
        cdef int bits = bits_for(n, 63)
        cdef set seen = set()
        cdef Py_ssize_t done = 0
        while done < out.shape[0]:
            out[done] = index_below(self, n, bits)
            seen.add(out[done])
            done = len(seen)

    def _weighted_from_pool(self, double[::1] chances, int64_t[::1] items, int64_t[::1] out):
        """Draw without replacement from what `sort_descending` gave, which is used up."""
        cdef Py_ssize_t i, j, k, last = chances.shape[0] - 1
        cdef double target, running, total = 1
        for i in range(out.shape[0]):
            target = total * next_uniform(&self.twister)
            j, running = i, chances[i]
            while j < last and running < target:
                j += 1
                running += chances[j]
            out[i] = items[j]
            total -= chances[j]
            for k in range(j, i, -1):
                chances[k], items[k] = chances[k - 1], items[k - 1]

    def _by_alias(self, const double[::1] shares, const int64_t[::1] aliases, int64_t[::1] out):
        cdef int64_t j, n = shares.shape[0]
        cdef int bits = bits_for(n, 63)
        cdef double spot
        cdef Py_ssize_t i
        for i in range(out.shape[0]):
            if self.rounding:
                spot = n * next_uniform(&self.twister)
                j = <int64_t>spot
                out[i] = j if spot < shares[j] + j else aliases[j]
            else:
                j = index_below(self, n, bits)
                out[i] = j if next_uniform(&self.twister) < shares[j] else aliases[j]


def sort_descending(double[::1] chances):
    """Heapsort in place, since R's order of equal chances decides the draws. Returns the old positions."""
    cdef Py_ssize_t i, n = chances.shape[0]
    order = np.arange(n, dtype=np.int64)
    cdef int64_t[::1] items = order
    for i in range(n // 2 - 1, -1, -1):
        sift(&chances[0], &items[0], i, n)
    for i in range(n - 1, 0, -1):
        chances[0], chances[i] = chances[i], chances[0]
        items[0], items[i] = items[i], items[0]
        sift(&chances[0], &items[0], 0, i)
    return order


def assign_aliases(double[::1] shares):
    """Walker's table. `shares` comes as n times each chance, and leaves as the chance to keep the item."""
    small = np.asarray(shares) < 1
    cdef int64_t[::1] queue = np.r_[np.flatnonzero(small), np.flatnonzero(~small)[::-1]].astype(np.int64)
    cdef Py_ssize_t i, n = shares.shape[0], donor = np.count_nonzero(small)
    table = np.arange(n, dtype=np.int64)
    cdef int64_t[::1] aliases = table
    for i in range(n - 1 if donor else 0):
        if donor == n:
            break
        aliases[queue[i]] = queue[donor]
        shares[queue[donor]] += shares[queue[i]] - 1
        donor += shares[queue[donor]] < 1
    return table


cdef inline void sift(double* chances, int64_t* items, Py_ssize_t at, Py_ssize_t size) noexcept nogil:
    cdef double chance = chances[at]
    cdef int64_t item = items[at]
    cdef Py_ssize_t child = 2 * at + 1
    while child < size:
        child += child + 1 < size and chances[child + 1] < chances[child]
        if not chances[child] < chance:
            break
        chances[at], items[at] = chances[child], items[child]
        at, child = child, 2 * child + 1
    chances[at], items[at] = chance, item


cdef inline int bits_for(int64_t n, int at_most) noexcept nogil:
    """ceil(log2(n))."""
    while at_most and (<int64_t>1 << (at_most - 1)) >= n:
        at_most -= 1
    return at_most


cdef inline int64_t index_below(Generator generator, int64_t n, int bits) noexcept:
    cdef uint64_t index
    cdef double spot
    cdef int _piece
    if generator.rounding:
        spot = next_uniform(&generator.twister)
        if n > 2147483647:
            # One word cannot reach every index of so large a population.
            spot = (floor(33554432.0 * spot) + next_uniform(&generator.twister)) / 33554432.0
        return min(<int64_t>(n * spot), n - 1)
    while True:
        index = 0
        for _piece in range(bits // 16 + 1):
            index = (index << 16) | (next_word(&generator.twister) >> 16)
        index &= (<uint64_t>1 << bits) - 1
        if index < <uint64_t>n:
            return <int64_t>index


cdef inline double polynomial(const double* terms, double x) noexcept nogil:
    cdef double total = terms[0]
    cdef int i
    for i in range(1, 8):
        total = total * x + terms[i]
    return total


cdef inline double normal_quantile(double p) noexcept nogil:
    cdef double r, z, q = p - 0.5
    if fabs(q) <= 0.425:
        r = 0.180625 - q * q
        return q * polynomial(CENTRE_ABOVE, r) / polynomial(CENTRE_BELOW, r)
    r = sqrt(-log(p if q < 0 else 1 - p))
    if r <= 5:
        z = polynomial(TAIL_ABOVE, r - 1.6) / polynomial(TAIL_BELOW, r - 1.6)
    else:
        z = polynomial(FAR_ABOVE, r - 5) / polynomial(FAR_BELOW, r - 5)
    return -z if q < 0 else z
