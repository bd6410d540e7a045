# What a set of rows adds up to, and what dividing it gains.
#
# A tally is an array of doubles: the number of rows, their weight, and then one sum for each class (its
# weight) or a single sum (of weight times response). Gains are in these units:
#
#   SQUARES   the fall in the weighted sum of squares
#   GINI      the fall in weight * (1 - sum of p * p)
#   ENTROPY   the fall in weight * -(sum of p * log p), which is half the deviance
#   MISCLASS  the fall in the weight outside the heaviest class
#   POISSON   the rise in sum * log(sum / weight), with exposure as weight and rate as response

from libc.math cimport log


cdef enum:
    SQUARES
    POISSON
    GINI
    ENTROPY
    MISCLASS

cdef enum:
    COUNT
    WEIGHT
    SUMS

cdef struct Criterion:
    int kind
    int n_sums
    int width  # of a tally
    const double* response  # NULL for classes
    const int* classes
    const double* weights  # NULL if all are 1
    const double* xlogx  # v * log(v) for the whole numbers below `n_xlogx`
    double n_xlogx  # 0 if weights are not whole


cdef inline double weight_of(const Criterion* criterion, int row) noexcept nogil:
    return criterion.weights[row] if criterion.weights else 1


cdef inline void clear(const Criterion* criterion, double* tally) noexcept nogil:
    cdef int k
    tally[COUNT] = tally[WEIGHT] = tally[SUMS] = 0
    for k in range(SUMS + 1, criterion.width):
        tally[k] = 0


cdef inline void merge(
    const Criterion* criterion, double* tally, const double* other, double times
) noexcept nogil:
    """Add `other` if `times` is 1, or take it away if it is -1."""
    cdef int k
    tally[COUNT] += times * other[COUNT]
    tally[WEIGHT] += times * other[WEIGHT]
    tally[SUMS] += times * other[SUMS]
    for k in range(SUMS + 1, criterion.width):
        tally[k] += times * other[k]


cdef inline void add_row(
    const Criterion* criterion, double* tally, const double* amounts, int row
) noexcept nogil:
    cdef double weight = weight_of(criterion, row)
    tally[COUNT] += 1
    tally[WEIGHT] += weight
    if criterion.classes:
        tally[SUMS + criterion.classes[row]] += weight
    else:
        tally[SUMS] += amounts[row]


cdef inline double xlogx(const Criterion* criterion, double value) noexcept nogil:
    if value < criterion.n_xlogx and value >= 0:
        return criterion.xlogx[<int>value]
    return value * log(value) if value > 0 else 0


cdef inline bint is_quadratic(const Criterion* criterion) noexcept nogil:
    return criterion.kind == SQUARES or criterion.kind == GINI


cdef inline double side_impurity(
    const Criterion* criterion, const double* base, const double* tally, double times
) noexcept nogil:
    """The impurity of `base + times * tally`. For a response it lacks a term that no cut changes."""
    cdef double weight = base[WEIGHT] + times * tally[WEIGHT], total = 0, amount
    cdef int k
    if not weight > 0:
        return 0
    if is_quadratic(criterion):
        for k in range(SUMS, criterion.width):
            amount = base[k] + times * tally[k]
            total += amount * amount
        return (weight if criterion.classes else 0) - total / weight
    for k in range(SUMS, criterion.width):
        amount = base[k] + times * tally[k]
        if criterion.kind == ENTROPY:
            total += xlogx(criterion, amount)
        elif criterion.kind == MISCLASS:
            total = max(total, amount)
        elif amount > 0:
            total += amount * log(amount / weight)
    if not criterion.classes:
        return -total
    return (xlogx(criterion, weight) if criterion.kind == ENTROPY else weight) - total


cdef inline double impurity(const Criterion* criterion, const double* tally) noexcept nogil:
    return side_impurity(criterion, tally, tally, 0)


cdef inline double base_of(const Criterion* criterion, const double* total) noexcept nogil:
    """The part of `gain` that is the same for every cut of `total`."""
    return 1 / total[WEIGHT] if is_quadratic(criterion) else impurity(criterion, total)


cdef inline double gain(
    const Criterion* criterion, const double* low, const double* total, double base
) noexcept nogil:
    """The gain from parting `low` from the rest of `total`. Both sides have weight."""
    cdef double share, excess, squares = 0
    cdef int k
    if not is_quadratic(criterion):
        return base - impurity(criterion, low) - side_impurity(criterion, total, low, -1)
    # Gini is least squares on the classes' indicators. Each sum counts by its excess over its share.
    share = low[WEIGHT] * base
    for k in range(SUMS, criterion.width):
        excess = low[k] - share * total[k]
        squares += excess * excess
    return squares / (share * (total[WEIGHT] - low[WEIGHT]))


cdef inline double gain_of_refitting(
    const Criterion* criterion, const double* part, const double* total
) noexcept nogil:
    """What `part` gains from a fit of its own in place of the fit to `total`, in squares or entropy."""
    cdef double shift, gained = 0
    cdef int k
    if criterion.kind == SQUARES:
        shift = part[SUMS] / part[WEIGHT] - total[SUMS] / total[WEIGHT]
        return part[WEIGHT] * shift * shift
    for k in range(SUMS, criterion.width):
        if part[k] > 0:
            gained += part[k] * log(part[k] / part[WEIGHT] * total[WEIGHT] / total[k])
    return gained
