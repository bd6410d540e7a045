# The scan of rows in a column's order. Each criterion keeps running sums that tell, without a division or
# a loop over classes, whether the cut after a row can reach the bar. Only then is its gain computed.

from libc.math cimport M_SQRT1_2, sqrt

from pytree._core.columns cimport Column, differ
from pytree._core.criteria cimport (
    COUNT,
    ENTROPY,
    GINI,
    POISSON,
    SQUARES,
    SUMS,
    WEIGHT,
    Criterion,
    add_row,
    gain,
    weight_of,
    xlogx,
)
from pytree._core.finder cimport Finder, offer


cdef struct Squares:
    double mean
    double excess  # the low side's sum, less its share; the gain is excess^2 * weight / (low * high)

cdef struct Rates:  # the gain never exceeds Pearson's statistic, which is that of Squares over the mean
    double mean
    double events

cdef struct Gini:
    double low_squares, high_squares  # of the class weights
    double whole  # the same of all rows, over their weight
    double slack  # for the drift of running sums

cdef struct Triangle:  # Gini for three classes: least squares on the corners of a triangle in the plane
    double corners[6]  # less their mean
    double across, up  # the low side's excess

cdef struct Entropy:
    double* terms  # for each class, xlogx of its weight on the low side plus that on the high side
    double total
    double whole

cdef struct Plain:  # any criterion, with no test before the gain
    char unused

ctypedef fused Running:
    Squares
    Rates
    Gini
    Triangle
    Entropy
    Plain


cdef inline void begin(Running* run, const Finder* finder, const double* low, double* spare) noexcept nogil:
    cdef const Criterion* criterion = finder.criterion
    cdef const double* total = finder.total
    cdef double weight = total[WEIGHT]
    cdef int k
    if Running is Squares:
        run.mean = total[SUMS] * finder.base
        run.excess = low[SUMS] - low[WEIGHT] * run.mean
    elif Running is Rates:
        run.mean, run.events = total[SUMS] / weight, low[SUMS]
    elif Running is Gini:
        run.low_squares = run.high_squares = run.whole = 0
        for k in range(SUMS, criterion.width):
            run.low_squares += low[k] * low[k]
            run.high_squares += (total[k] - low[k]) * (total[k] - low[k])
            run.whole += total[k] * total[k] * finder.base
        run.slack = 1e-13 * weight * weight * weight
    elif Running is Triangle:
        run.across = run.up = 0
        for k in range(3):
            run.corners[2 * k] = M_SQRT1_2 * (
                (k == 0) - (k == 1) - (total[SUMS] - total[SUMS + 1]) * finder.base
            )
            run.corners[2 * k + 1] = sqrt(1.5) * ((k == 2) - total[SUMS + 2] * finder.base)
            run.across += low[SUMS + k] * run.corners[2 * k]
            run.up += low[SUMS + k] * run.corners[2 * k + 1]
    elif Running is Entropy:
        run.terms, run.total = spare, 0
        for k in range(SUMS, criterion.width):
            spare[k] = xlogx(criterion, low[k]) + xlogx(criterion, total[k] - low[k])
            run.total += spare[k]
        run.whole = finder.base + 1e-12 * (weight + abs(xlogx(criterion, weight)))


cdef inline void move(
    Running* run, const Criterion* criterion, const double* total, double* low, const double* amounts,
    int row, double weight,
) noexcept nogil:
    """Move a row to the low side."""
    cdef double before, term
    cdef int k
    if Running is Squares:
        run.excess += amounts[row] - weight * run.mean
    elif Running is Rates:
        run.events += amounts[row]
    elif Running is Triangle:
        corner = &run.corners[2 * <Py_ssize_t>criterion.classes[row]]
        run.across += weight * corner[0]
        run.up += weight * corner[1]
    elif Running is Plain:
        add_row(criterion, low, amounts, row)
    else:
        k = SUMS + criterion.classes[row]
        before = low[k]
        low[k] = before + weight
        if Running is Gini:
            run.low_squares += weight * (2 * before + weight)
            run.high_squares -= weight * (2 * (total[k] - before) - weight)
        else:
            term = xlogx(criterion, before + weight) + xlogx(criterion, total[k] - (before + weight))
            run.total += term - run.terms[k]
            run.terms[k] = term


cdef inline double hurdle_for(Running* run, const Finder* finder) noexcept nogil:
    """The bar, in the form that `may_reach` tests."""
    if Running is Squares or Running is Triangle:
        return finder.bar * finder.base
    elif Running is Rates:
        return finder.bar * run.mean / finder.total[WEIGHT]
    elif Running is Gini:
        return finder.bar + run.whole
    elif Running is Entropy:
        return finder.bar - run.whole
    else:
        return 0


cdef inline bint may_reach(
    Running* run, const Criterion* criterion, double low, double high, double hurdle
) noexcept nogil:
    if Running is Squares:
        return run.excess * run.excess >= hurdle * low * high
    elif Running is Rates:
        return (run.events - low * run.mean) * (run.events - low * run.mean) >= hurdle * low * high
    elif Running is Triangle:
        return run.across * run.across + run.up * run.up >= hurdle * low * high
    elif Running is Gini:
        return run.low_squares * high + run.high_squares * low + run.slack >= hurdle * low * high
    elif Running is Entropy:
        return run.total - xlogx(criterion, low) - xlogx(criterion, high) >= hurdle
    else:
        return True


cdef inline void scan_with(
    Running* run, Finder* finder, const Column* column, const double* amounts, const int* rows, int count,
    double* low, double* spare,
) noexcept nogil:
    cdef Criterion criterion = finder.criterion[0]  # a copy, which no store can alias
    cdef const double* total = finder.total
    cdef double low_weight = low[WEIGHT], whole = total[WEIGHT], weight, high_weight, hurdle, gained
    cdef int i, row, first = 0, end = count - 1
    if finder.min_count:
        first = <int>max(0, finder.min_count - low[COUNT] - 1)
        end = <int>min(end, total[COUNT] - finder.min_count - low[COUNT])
    if first >= end:
        return
    begin(run, finder, low, spare)
    hurdle = hurdle_for(run, finder)
    for i in range(first):
        weight = weight_of(&criterion, rows[i])
        move(run, &criterion, total, low, amounts, rows[i], weight)
        low_weight += weight
    for i in range(first, end):
        row = rows[i]
        weight = weight_of(&criterion, row)
        move(run, &criterion, total, low, amounts, row, weight)
        low_weight += weight
        high_weight = whole - low_weight
        if not may_reach(run, &criterion, low_weight, high_weight, hurdle):
            continue
        if min(low_weight, high_weight) < finder.min_weight or not differ(column, row, rows[i + 1]):
            continue
        if Running is Squares:
            if finder.sign and finder.sign * run.excess >= 0:
                continue
            gained = run.excess * run.excess * whole / (low_weight * high_weight)
        elif Running is Triangle:
            gained = (run.across * run.across + run.up * run.up) * whole / (low_weight * high_weight)
        else:
            low[WEIGHT] = low_weight
            if Running is Rates:
                low[SUMS] = run.events
            gained = gain(finder.criterion, low, total, finder.base)
        if gained >= finder.bar:
            offer(finder, gained, row, rows[i + 1], 0)
            hurdle = hurdle_for(run, finder)


cdef inline void scan_rows(
    Finder* finder, const Column* column, const double* amounts, const int* rows, int count,
    double* low, double* spare,
) noexcept nogil:
    """Offer the cuts between sorted `rows`. `low` tallies the rows before them, and is spoilt."""
    cdef Squares squares
    cdef Rates rates
    cdef Gini gini
    cdef Triangle triangle
    cdef Entropy entropy
    cdef Plain plain
    if finder.criterion.kind == SQUARES:
        scan_with(&squares, finder, column, amounts, rows, count, low, spare)
    elif finder.criterion.kind == POISSON:
        scan_with(&rates, finder, column, amounts, rows, count, low, spare)
    elif finder.criterion.kind == GINI and finder.criterion.n_sums == 3:
        scan_with(&triangle, finder, column, amounts, rows, count, low, spare)
    elif finder.criterion.kind == GINI:
        scan_with(&gini, finder, column, amounts, rows, count, low, spare)
    elif finder.criterion.kind == ENTROPY:
        scan_with(&entropy, finder, column, amounts, rows, count, low, spare)
    else:
        scan_with(&plain, finder, column, amounts, rows, count, low, spare)
