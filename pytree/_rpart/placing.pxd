# The record of a split that a node keeps, and the sides to which such splits send rows.

from libc.stdint cimport uint8_t

from pytree._core.columns cimport BINS, Column, bin_of
from pytree._core.criteria cimport Criterion, weight_of
from pytree._core.split cimport FACTOR, HIGH, LOW, NEITHER, Split, side_of


cdef enum:  # the roles; candidates.py has the same numbers
    PRIMARY
    COMPETITOR
    SURROGATE

cdef enum:
    BY_VALUE = 3  # in place of a side, for a bin that a split may divide

cdef struct Candidate:
    Split split
    double improve, adj
    int node, count
    uint8_t role, low_is_left


cdef inline void assign_sides(
    const Split* split, const int* levels, const Column* columns, const int* rows, int count, uint8_t* sides
) noexcept nogil:
    """Set each row's side. Most take their bin's, which needs no branch and a quarter of the memory."""
    cdef Column column = columns[split.column]
    cdef uint8_t by_bin[BINS]
    cdef int b, i, side
    if count < 2 * column.n_bins or (split.kind == FACTOR and not column.exact):
        for i in range(count):
            sides[rows[i]] = side_of(split, levels, column.values[rows[i]])
        return
    for b in range(column.n_bins):
        by_bin[b] = side_of(split, levels, column.knots[b])
        if column.mixed[b] and (b == 0 or by_bin[b] == LOW and not column.knots[b + 1] <= split.threshold):
            by_bin[b] = BY_VALUE
    by_bin[column.n_bins] = NEITHER
    for i in range(count):
        side = by_bin[bin_of(&column, rows[i])]
        if side == BY_VALUE:
            side = side_of(split, levels, column.values[rows[i]])
        sides[rows[i]] = side


cdef inline void orient(
    Candidate* candidate, const Criterion* criterion, const double* amounts, const int* rows, int count,
    const uint8_t* sides,
) noexcept nogil:
    """Count the rows that a split places, and find its left side: that with the lower mean."""
    cdef const int* classes = criterion.classes
    cdef double[3] sums = [0, 0, 0], weights = [0, 0, 0]
    cdef double weight, margin = 1e-10 if classes else 0
    cdef int i, row, lacking = 0
    for i in range(count):
        row = rows[i]
        weight = weight_of(criterion, row)
        sums[sides[row]] += weight * classes[row] if classes else amounts[row]
        weights[sides[row]] += weight
        lacking += sides[row] >> 1
    candidate.low_is_left = sums[LOW] / weights[LOW] < sums[HIGH] / weights[HIGH] - margin
    candidate.count = count - lacking


cdef inline int follow_surrogates(
    Candidate* surrogates, int count, const int* levels, const Column* columns, int row, bint low_is_left
) noexcept nogil:
    """The side of the primary split to which the first surrogate that can place the row sends it."""
    cdef int i, side
    for i in range(count):
        side = side_of(&surrogates[i].split, levels, columns[surrogates[i].split.column].values[row])
        if side != NEITHER:
            surrogates[i].count += 1
            return side ^ (surrogates[i].low_is_left != low_is_left)
    return NEITHER
