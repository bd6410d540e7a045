# Routing the fitted rows through a small tree, one split at a time over a block of rows.
#
# A row's bin settles its side unless the cut lies inside that bin, so the loops read only keys, have no
# branch and are vectorised. A tree of 4 splits takes a tenth of the time that following each row does.

from libc.stdint cimport uint8_t, uint16_t
from libc.string cimport memchr, memset

from pytree._core.columns cimport BINS, Column
from pytree._core.split cimport FACTOR, LOW, Split, side_of


cdef enum:
    MOST_SWEEPS = 40  # beyond this, following each row is quicker; nodes must also fit in a byte
    SWEPT_ROWS = 2048

cdef struct Sweep:
    const Column* column
    const Split* split
    const int* levels
    uint8_t node
    uint8_t last_low  # the last bin that may hold a value which goes low
    uint8_t doubtful  # whether that bin may also hold one that does not
    bint tabled
    uint8_t children[BINS]  # of each bin, for a factor


cdef inline void plan_sweep(
    Sweep* sweep, int node, const Split* split, const int* levels, const Column* column
) noexcept nogil:
    cdef int b = 0, step = BINS // 2
    sweep.column, sweep.split, sweep.levels, sweep.node = column, split, levels, node
    sweep.tabled = split.kind == FACTOR
    if sweep.tabled:  # the rows of a bin with several levels stay, for a closer look
        for b in range(column.n_bins + 1):
            sweep.children[b] = node if column.mixed[b] else split.child[LOW] + side_of(split, levels, column.knots[b])
        return
    while step:
        b += step * (column.knots[b + step] < split.threshold)
        step >>= 1
    sweep.last_low, sweep.doubtful = b, column.mixed[b]


cdef inline void sweep_rows(const Sweep* sweep, int start, int count, uint8_t* at) noexcept nogil:
    """Move the rows that are `at` the sweep's node to its children."""
    cdef const uint16_t* keys = sweep.column.keys + start
    cdef const uint8_t* children = &sweep.children[0]
    cdef uint8_t to[SWEPT_ROWS]
    cdef uint8_t node = sweep.node, low = sweep.split.child[LOW], missing = sweep.column.n_bins
    cdef uint8_t last_low = sweep.last_low, beside = node if sweep.doubtful else low, b, child
    cdef Py_ssize_t i
    if sweep.tabled:
        for i in range(count):
            to[i] = children[keys[i] >> 8]
    else:
        for i in range(count):
            b = keys[i] >> 8
            child = low + (b > last_low) + (b == missing)
            to[i] = beside if b == last_low else child
    for i in range(count):
        b, child = at[i], to[i]
        at[i] = child if b == node else b
    cdef uint8_t* left = <uint8_t*>memchr(at, node, count)
    while left:
        i = left - at
        at[i] = low + side_of(sweep.split, sweep.levels, sweep.column.values[start + i])
        left = <uint8_t*>memchr(left, node, count - i)


cdef inline void sweep_tree(const Sweep* sweeps, int n_sweeps, int start, int count, int* stops) noexcept nogil:
    """Write the leaf of each of up to `SWEPT_ROWS` rows. Parents come before their children in `sweeps`."""
    cdef uint8_t at[SWEPT_ROWS]
    cdef int i
    memset(at, 0, count)
    for i in range(n_sweeps):
        sweep_rows(&sweeps[i], start, count, at)
    for i in range(count):
        stops[i] = at[i]
