# The state of one column's search: what a cut must meet, and the best so far.

from pytree._core.criteria cimport COUNT, SUMS, WEIGHT, Criterion, base_of, gain


cdef struct Cut:
    double gain
    double lower, upper  # the neighbouring values, for a cut of an ordered column
    int column  # -1 if there is no cut
    int below, above  # the rows, or places in a table's order, on either side; `above` is a prefix's length
    int subset  # if not 0, one bit for each entry of the table that goes low
    bint tied  # a later cut of this column is as good

cdef struct Finder:
    const Criterion* criterion
    const double* total  # the tally of the rows that have a value
    const char* stop
    double base
    double bar  # a cut that gains less is of no interest
    double tolerance  # gains that differ by no more are equal
    double min_weight, min_count  # on each side
    int sign  # 1 if the high side must have the greater mean, -1 the lesser, or 0
    int column
    Cut best  # the first of the best
    Cut* listed  # if not NULL, every cut that reaches the bar is written here instead
    int n_listed, room


cdef inline void aim(Finder* finder, const double* total) noexcept nogil:
    finder.total = total
    finder.base = base_of(finder.criterion, total)


cdef inline void offer(Finder* finder, double gained, int below, int above, int subset) noexcept nogil:
    """Take note of a cut that has reached the bar."""
    cdef Cut* cut = &finder.best
    if finder.listed:
        if finder.n_listed == finder.room:
            return
        cut = &finder.listed[finder.n_listed]
        finder.n_listed += 1
    elif cut.column >= 0 and gained <= cut.gain + finder.tolerance:
        cut.tied = True
        return
    else:
        finder.bar = max(finder.bar, gained - finder.tolerance)
    cut.gain, cut.column, cut.tied = gained, finder.column, False
    cut.below, cut.above, cut.subset = below, above, subset


cdef inline bint allowed(const Finder* finder, const double* low) noexcept nogil:
    cdef const double* total = finder.total
    if min(low[WEIGHT], total[WEIGHT] - low[WEIGHT]) < finder.min_weight:
        return False
    if finder.min_count and min(low[COUNT], total[COUNT] - low[COUNT]) < finder.min_count:
        return False
    return not finder.sign or finder.sign * (low[WEIGHT] * total[SUMS] - low[SUMS] * total[WEIGHT]) > 0


cdef inline void consider(Finder* finder, const double* low, int below, int above, int subset) noexcept nogil:
    cdef double gained
    if allowed(finder, low):
        gained = gain(finder.criterion, low, finder.total, finder.base)
        if gained >= finder.bar:
            offer(finder, gained, below, above, subset)


cdef inline void name_values(Finder* finder, const double* values) noexcept nogil:
    """Look up the values on either side of the cuts found, which the scans leave until they are over."""
    cdef Cut* cuts = finder.listed if finder.listed else &finder.best
    cdef int i
    for i in range(finder.n_listed if finder.listed else finder.best.column >= 0):
        cuts[i].lower, cuts[i].upper = values[cuts[i].below], values[cuts[i].above]
