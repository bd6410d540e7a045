# Random subsets of a factor's levels, for three or more classes and too many levels to try them all.

from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from pytree._core.criteria cimport COUNT, Criterion, base_of, clear, gain, merge
from pytree._core.split cimport HIGH, LOW
from pytree._core.table cimport Table, entry
from pytree._forest.draws cimport next_word


cdef enum:
    MOST_LEVELS_IN_FULL = 10
    RANDOM_SUBSETS = 512
    GROUP = 4  # levels whose subsets are added up beforehand
    GROUP_SUBSETS = 16


cdef inline Py_ssize_t room_for_subsets(Py_ssize_t n_levels, int width) noexcept nogil:
    """The doubles that `try_random_subsets` needs."""
    return (1 + (n_levels + GROUP - 1) // GROUP * GROUP_SUBSETS) * width


cdef inline void add_up_groups(const Criterion* criterion, const Table* table, double* sums) noexcept nogil:
    cdef int group, place, subset, width = table.width
    cdef double* tally
    for group in range((table.size + GROUP - 1) // GROUP):
        clear(criterion, sums)
        for place in range(GROUP):
            for subset in range(1 << place):
                tally = sums + ((1 << place) + subset) * width
                memcpy(tally, sums + subset * width, width * sizeof(double))
                if group * GROUP + place < table.size:
                    merge(criterion, tally, entry(table, group * GROUP + place), 1)
        sums += GROUP_SUBSETS * width


cdef inline double try_random_subsets(
    const Criterion* criterion, const Table* table, uint64_t* state, double* room, int* sides
) noexcept nogil:
    """Toss a coin for each level, many times. Return the best gain, with 2 * level + side in `sides`."""
    cdef double* low = room
    cdef double* sums = room + table.width
    cdef double gained, most = -1, base = base_of(criterion, table.total)
    cdef uint64_t before, coins = 0, best = 0
    cdef Py_ssize_t i, width = table.width
    cdef int _
    add_up_groups(criterion, table, sums)
    for _ in range(RANDOM_SUBSETS):
        before = state[0]
        clear(criterion, low)
        for i in range((table.size + GROUP - 1) // GROUP):
            coins = coins >> GROUP if i % (64 // GROUP) else next_word(state)
            merge(criterion, low, sums + (i * GROUP_SUBSETS + <int>(coins % GROUP_SUBSETS)) * width, 1)
        if 0 < low[COUNT] < table.total[COUNT]:
            gained = gain(criterion, low, table.total, base)
            if gained > most:
                most, best = gained, before
    for i in range(table.size):  # the winning tosses again
        coins = coins >> 1 if i % 64 else next_word(&best)
        sides[i] = 2 * <int>table.values[i] + (LOW if coins & 1 else HIGH)
    return most
