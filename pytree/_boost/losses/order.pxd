# Medians and quantiles of a leaf's residuals.

from pytree._core.sort cimport sort_by_value


cdef struct Sample:
    double* values
    const double* weights  # NULL if all are 1
    int count
    double* room  # as many doubles, or twice as many integers


cdef inline int bring_below(double* values, int count, double pivot, bint or_equal) noexcept nogil:
    """Move the values below `pivot` to the front, without branches, and count them."""
    cdef Py_ssize_t i, below = 0
    cdef double value
    for i in range(count):
        value = values[i]
        values[i], values[below] = values[below], value
        below += value <= pivot if or_equal else value < pivot
    return below


cdef inline double select(double* values, int count, int position) noexcept nogil:
    """The value at `position` in rising order. It is left there, with none smaller after it."""
    cdef unsigned int state = count
    cdef double picks[3]
    cdef double pivot
    cdef int i, below
    while count > 1:
        for i in range(3):  # scattered picks, so that no order of the rows is slow
            state = state * 1664525U + 1013904223U
            picks[i] = values[<unsigned long long>state * count >> 32]
        pivot = max(min(picks[0], picks[1]), min(max(picks[0], picks[1]), picks[2]))
        below = bring_below(values, count, pivot, False)
        if position < below:
            count = below
            continue
        if not below:
            below = bring_below(values, count, pivot, True)
            if position < below or not below:
                return pivot
        values, count, position = values + below, count - below, position - below
    return values[0]


cdef inline double unweighted_at(const Sample* sample, int position) noexcept nogil:
    cdef int i
    for i in range(sample.count):
        sample.room[i] = sample.values[i]
    return select(sample.room, sample.count, position)


cdef inline double sort_sample(const Sample* sample) noexcept nogil:
    """Put the positions by rising value in the sample's room, and return the total weight."""
    cdef int* order = <int*>sample.room
    cdef double total = 0
    cdef int i
    for i in range(sample.count):
        order[i] = i
    sort_by_value(order, sample.count, sample.values, order + sample.count)
    for i in range(sample.count):
        total += sample.weights[order[i]]
    return total


cdef inline double median(const Sample* sample) noexcept nogil:
    """The first value whose running weight reaches half, or at exactly half its mean with the next."""
    cdef const int* order = <int*>sample.room
    cdef double lower, upper, half, running = 0
    cdef int i, at = 0, count = sample.count
    if not sample.weights:
        lower = unweighted_at(sample, (count - 1) // 2)
        if count & 1:
            return lower
        upper = sample.room[count - 1]
        for i in range(count // 2, count):
            upper = min(upper, sample.room[i])
        return 0.5 * (lower + upper)
    half = 0.5 * sort_sample(sample)
    for at in range(count):
        running += sample.weights[order[at]]
        if running >= half:
            break
    for i in range(at + 1, count if running == half else 0):
        if sample.weights[order[i]] > 0:
            return 0.5 * (sample.values[order[at]] + sample.values[order[i]])
    return sample.values[order[at]]


cdef inline double quantile(const Sample* sample, double alpha) noexcept nogil:
    """The first value whose running weight exceeds `alpha` of the total, or else the last that has weight."""
    cdef const int* order = <int*>sample.room
    cdef double running = 0, found = 0, share
    cdef int i
    if not sample.weights:
        return unweighted_at(sample, min(<int>(sample.count * alpha), sample.count - 1))
    share = alpha * sort_sample(sample)
    for i in range(sample.count):
        if sample.weights[order[i]] > 0:
            running, found = running + sample.weights[order[i]], sample.values[order[i]]
            if running > share:
                break
    return found
