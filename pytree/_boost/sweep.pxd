# Following every fitted row through a small tree as it grows, one split at a time.
#
# Each row has a byte, its mark: twice its node, plus 1 if it is in the bag. A row's bin settles its side
# unless the cut lies inside that bin, so a sweep reads only bins, has no branch and is vectorised. The
# marks then serve the splitter, the partition of the bag and the update of the fit alike.

from libc.stdint cimport uint8_t
from libc.string cimport memchr, memset

from pytree._core.columns cimport BINS, Column
from pytree._core.split cimport HIGH, LOW, NEITHER, Split, side_of


cdef enum:
    MOST_SWEEPS = 40  # splits; beyond this, following each row is quicker, and marks outgrow a byte
    DOUBTFUL = 3  # a side that the row's bin does not settle

cdef struct Sweep:
    const Column* column
    const Split* split
    const int* levels
    int node, first_child
    uint8_t last_low  # the last bin that may hold a number which goes low
    uint8_t* sides  # for a factor, of each level and then of a missing value


cdef inline uint8_t mark_of(int node) noexcept nogil:
    """The mark of a node's rows in the bag."""
    return 2 * node + 1


cdef inline void plan_sweep(Sweep* sweep) noexcept nogil:
    cdef const Column* column = sweep.column
    cdef int b = 0, step = BINS // 2
    cdef const int* listed = sweep.levels + <Py_ssize_t>sweep.split.threshold if column.n_levels else NULL
    if listed:
        memset(sweep.sides, HIGH, column.n_levels)
        sweep.sides[column.n_levels] = NEITHER
        for b in range(1, listed[0] + 1):
            sweep.sides[listed[b] >> 1] = LOW
        return
    while step:
        b += step * (column.knots[b + step] < sweep.split.threshold)
        step >>= 1
    sweep.last_low = b


cdef inline void sweep_rows(
    const Sweep* sweep, Py_ssize_t start, Py_ssize_t end, uint8_t* marks, uint8_t* sides
) noexcept nogil:
    """Move the node's rows in a range to its children, and write their `sides`."""
    cdef const uint8_t* bins = sweep.column.bins
    cdef const uint8_t* by_level = sweep.sides
    cdef const double* values = sweep.column.values
    cdef double n_levels = sweep.column.n_levels
    cdef uint8_t own = mark_of(sweep.node), to_low = 2 * (sweep.first_child - sweep.node)
    cdef uint8_t missing = sweep.column.n_bins, last_low = sweep.last_low, beside, b, side, here
    cdef Py_ssize_t i
    if n_levels >= BINS:
        for i in range(start, end):
            sides[i] = by_level[<int>(values[i] if values[i] < n_levels else n_levels)]
    elif n_levels:  # its bins are its levels
        for i in range(start, end):
            sides[i] = by_level[bins[i]]
    else:
        beside = DOUBTFUL if sweep.column.mixed[last_low] else LOW
        for i in range(start, end):
            b = bins[i]
            side = (b > last_low) + (b == missing)
            sides[i] = beside if b == last_low else side
    for i in range(start, end):
        here = -(<uint8_t>(marks[i] | 1) == own)
        side = sides[i] & here
        sides[i], marks[i] = side, marks[i] + (<uint8_t>(to_low + side + side) & here)
    cdef uint8_t* left = <uint8_t*>memchr(sides + start, DOUBTFUL, end - start)
    while left:
        i = left - sides
        sides[i] = side_of(sweep.split, sweep.levels, values[i])
        marks[i] -= 2 * (DOUBTFUL - sides[i])
        left = <uint8_t*>memchr(left, DOUBTFUL, end - i)
