# The score by which R's tree settles ties between cuts. It is the deviance after the cut, and what matters
# is its rounding, so every sum here is taken in the order in which R's results show that R takes it.

from libc.math cimport log

from pytree._core.criteria cimport Criterion, weight_of


cdef struct Sides:  # what the score is computed from
    double left_weight, right_weight
    double* left  # each class's weight, or the sum of weight * response
    double* whole
    double squares  # the sum of weight * response * response
    double staying  # the deviance of the rows that lack a value


cdef inline double h(double value) noexcept nogil:
    return value * log(value) if value > 0 else 0


cdef inline double tie_score(
    const Criterion* criterion, const Sides* sides, double right_sum, bint pair
) noexcept nogil:
    """`pair` is for a factor with two levels present, whose second level sums to `right_sum`."""
    cdef double a = sides.left[0], score = 0, low = sides.left_weight, high = sides.right_weight
    cdef int k
    if not criterion.classes:
        if pair:
            return sides.squares - (a * a / low + right_sum * right_sum / high) + sides.staying
        right_sum = sides.whole[0] - a
        return sides.squares - a * a / low - right_sum * right_sum / high + sides.staying
    if pair:
        for k in range(criterion.n_sums):
            score -= h(sides.left[k])
        score += h(low)
        for k in range(criterion.n_sums):
            score -= h(sides.whole[k] - sides.left[k])
        score += h(high)
    else:
        score = h(low) + h(high)
        for k in range(criterion.n_sums):
            score -= h(sides.left[k]) + h(sides.whole[k] - sides.left[k])
    return 2 * score + sides.staying


cdef inline double add_to(const Criterion* criterion, double* sums, int row) noexcept nogil:
    """Add a row to `sums`, and return its weight."""
    cdef double weight = weight_of(criterion, row)
    if criterion.classes:
        sums[criterion.classes[row]] += weight
    else:
        sums[0] += weight * criterion.response[row]
    return weight


cdef inline void start_sides(
    Sides* sides, const Criterion* criterion, const int* rows, int count
) noexcept nogil:
    """Sum `rows`, in the order given, all on the right."""
    cdef double weight
    cdef int i
    for i in range(criterion.n_sums):
        sides.left[i] = sides.whole[i] = 0
    sides.left_weight = sides.right_weight = sides.squares = 0
    for i in range(count):
        weight = add_to(criterion, sides.whole, rows[i])
        sides.right_weight += weight
        if criterion.response:
            sides.squares += weight * criterion.response[rows[i]] * criterion.response[rows[i]]


cdef inline void shell_sort(int* rows, int count, const double* values) noexcept nogil:
    """The order in which this leaves equal values is part of the score."""
    cdef int gap = 1, i, j, row
    while gap <= count // 9:
        gap = 3 * gap + 1
    while gap:
        for i in range(gap, count):
            row, j = rows[i], i
            while j >= gap and values[rows[j - gap]] > values[row]:
                rows[j] = rows[j - gap]
                j -= gap
            rows[j] = row
        gap //= 3
