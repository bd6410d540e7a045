# Which way a split sends rows of the ranked columns. It reads their keys, which a node's search has just
# brought into the cache, and a value only where its key cannot tell.

from libc.stdint cimport uint8_t, uint16_t
from libc.string cimport memcpy

from pytree._core.columns cimport BINS, Column, key_of
from pytree._core.split cimport FACTOR, HIGH, NEITHER, Split, side_of


cdef inline void mark_by_key(
    const Column* column, int edge, double threshold, int fallback, const int* rows, int count, uint8_t* sides
) noexcept nogil:
    """Keys above `edge` go high. At the edge `threshold` decides, unless it is NaN, which sends them low."""
    cdef const uint16_t* keys = column.keys
    cdef int key, doubtful = edge if threshold == threshold else -1, missing = column.n_bins << 8
    cdef Py_ssize_t i, row
    for i in range(count):
        row = rows[i]
        key = keys[row]
        sides[row] = key > edge
        if key == doubtful:
            sides[row] = column.values[row] >= threshold
    for i in range(count if column.has_missing else 0):
        row = rows[i]
        sides[row] += (keys[row] == missing) * (fallback - HIGH)


cdef inline void mark_by_level(
    const Column* column, const int* listed, int unlisted, int fallback, const int* rows, int count,
    uint8_t* sides,
) noexcept nogil:
    """For a column whose bins are its levels."""
    cdef const uint16_t* keys = column.keys
    cdef uint8_t of_level[BINS]
    cdef Py_ssize_t i
    for i in range(column.n_bins):
        of_level[i] = fallback if unlisted == NEITHER else unlisted
    of_level[column.n_bins] = fallback
    for i in range(1, listed[0] + 1):
        of_level[listed[i] >> 1] = listed[i] & 1
    for i in range(count):
        sides[rows[i]] = of_level[keys[rows[i]] >> 8]


cdef inline void mark_sides(
    const Column* column, const Split* split, const int* levels, const int* rows, int count, uint8_t* sides
) noexcept nogil:
    """Set `sides[row]` for each of `rows`. Those that the split cannot place take its fallback."""
    cdef int i, side, fallback = min(split.fallback, NEITHER)
    if split.kind != FACTOR:
        mark_by_key(column, key_of(column, split.threshold), split.threshold, fallback, rows, count, sides)
    elif 0 < column.n_levels < BINS:
        levels += <Py_ssize_t>split.threshold
        mark_by_level(column, levels, split.unlisted, fallback, rows, count, sides)
    else:
        for i in range(count):
            side = side_of(split, levels, column.values[rows[i]])
            sides[rows[i]] = fallback if side == NEITHER else side


cdef inline int bring_forward(
    int* rows, int count, const uint8_t* side, int which, int* spare
) noexcept nogil:
    """Move the rows on side `which` to the front, stably and without branches, and count them."""
    cdef Py_ssize_t i, kept = 0
    cdef int row
    for i in range(count):
        row = rows[i]
        rows[kept] = spare[i - kept] = row
        kept += side[row] == which
    memcpy(rows + kept, spare, (count - kept) * sizeof(int))
    return kept
