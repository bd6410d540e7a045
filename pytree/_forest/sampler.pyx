"""The rows that each tree draws."""

from libc.math cimport log
from libc.string cimport memcpy, memset

from pytree._core.memory cimport address, hold
from pytree._core.rows cimport check_stop
from pytree._core.sort cimport sort_by_value
from pytree._forest.draws cimport below, draw_next, next_word, uniform

import numpy as np

from pytree._parallel import stop_flag


cdef class Sampler:
    """Draws `sizes[s]` rows from each stratum `members[starts[s]:starts[s + 1]]`.

    `chances`, unless None, are positive and stand in the order of `members`.
    """

    def __init__(self, int n_rows, members, starts, sizes, chances, bint replace):
        cdef int i, stratum, count = len(members)
        cdef double total
        stop = stop_flag()
        self.memory, self.stop = [stop, members, starts, sizes, chances], stop
        self.n_rows, self.n_strata, self.replace = n_rows, len(sizes), replace
        self.members = <int*>address(members, np.int32, count)
        self.starts = <int*>address(starts, np.int32, self.n_strata + 1)
        self.sizes = <int*>address(sizes, np.int32, self.n_strata)
        self.pool = <int*>hold(self.memory, 2 * sizeof(int) * count * (not replace))
        if chances is None:
            return
        self.chances = <double*>address(chances, np.float64, count)
        self.keys = <double*>hold(self.memory, count * sizeof(double))
        for stratum in range(self.n_strata if replace else 0):
            total = 0
            for i in range(self.starts[stratum], self.starts[stratum + 1]):
                total = self.keys[i] = total + self.chances[i]

    cdef int draw(self, uint64_t* state, int* counts) except -1 nogil:
        """Write how often each row is drawn."""
        cdef int stratum
        memset(counts, 0, self.n_rows * sizeof(int))
        for stratum in range(self.n_strata):
            if self.replace:
                self.with_replacement(state, stratum, counts)
            else:
                self.without_replacement(state, stratum, counts)
        return 0

    cdef int with_replacement(self, uint64_t* state, int stratum, int* counts) except -1 nogil:
        cdef int i, start = self.starts[stratum], size = self.starts[stratum + 1] - start
        cdef const int* members = self.members + start
        for i in range(self.sizes[stratum]):
            if not i & 0xFFFF:
                check_stop(self.stop)
            if self.chances:
                counts[members[first_above(self.keys + start, size, uniform(state))]] += 1
            else:
                counts[members[below(state, size)]] += 1
        return 0

    cdef void without_replacement(self, uint64_t* state, int stratum, int* counts) noexcept nogil:
        cdef int i, start = self.starts[stratum], size = self.starts[stratum + 1] - start
        if not self.chances:
            memcpy(self.pool, self.members + start, size * sizeof(int))
            for i in range(self.sizes[stratum]):
                counts[draw_next(state, self.pool, size, i)] = 1
            return
        # Rows finish a race of exponential times in the order that successive draws would give.
        for i in range(size):
            self.pool[i], self.keys[i] = i, -log(uniform(state)) / self.chances[start + i]
        sort_by_value(self.pool, size, self.keys, self.pool + size)
        for i in range(self.sizes[stratum]):
            counts[self.members[start + self.pool[i]]] = 1


cdef inline int first_above(const double* totals, int count, double share) noexcept nogil:
    """The first of some running totals that exceeds this share of the last."""
    cdef double mark = share * totals[count - 1]
    cdef int half, first = 0
    while count > 1:
        half = count >> 1
        first += half * (totals[first + half - 1] <= mark)
        count -= half
    return first


def with_made_up_rows(columns, uint64_t seed):
    """Each column followed by as many values drawn from it, with replacement and on its own."""
    cdef int i, n = len(columns[0])
    cdef uint64_t state = ~seed
    cdef double* values
    state = next_word(&state)
    doubled = np.empty((len(columns), 2 * n))
    for column, made in zip(columns, doubled):
        made[:n] = column
        values = <double*>address(made, np.float64, 2 * n)
        for i in range(n):
            values[n + i] = values[below(&state, n)]
    return list(doubled)
