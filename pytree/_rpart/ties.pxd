# R ranks predictors of equal gain by the rounding error of its running sums. These are the same sums.

from libc.math cimport log
from libc.string cimport memset

from pytree._core.columns cimport Column, is_missing
from pytree._core.finder cimport Cut
from pytree._core.split cimport LOW
from pytree._rpart.scoring cimport CLASS, Scorer, weight_at
from pytree._split cimport Splitter


cdef enum:
    MOST_ROWS_SCORED = 10000

cdef struct Balance:  # each array has the weight, and then the centred sum or each class's weight
    double* whole
    double* near  # what has been moved
    double* far  # what has not
    double* term
    double mean
    int width
    int* rows  # room for MOST_ROWS_SCORED + 1


cdef inline void add_rows(
    const Balance* balance, Scorer scorer, double* sums, const int* rows, int count, double sign
) noexcept nogil:
    cdef double weight
    cdef int i, k
    for i in range(count):
        weight = sign * weight_at(scorer, rows[i])
        if scorer.method == CLASS:
            k = scorer.classes[rows[i]]
            sums[0] += scorer.search_factors[k] * weight
            sums[1 + k] += weight
        else:
            sums[0] += weight
            sums[1] += (scorer.response[rows[i]] - balance.mean) * weight


cdef inline void start(Balance* balance, Scorer scorer, const int* rows, int count) noexcept nogil:
    cdef int k
    balance.mean = 0
    memset(balance.whole, 0, balance.width * sizeof(double))
    add_rows(balance, scorer, balance.whole, rows, count, 1)
    balance.mean = balance.whole[1] / balance.whole[0]
    for k in range(balance.width):
        balance.near[k], balance.far[k] = 0, balance.whole[k]


cdef inline double class_term(Scorer scorer, const double* sums, int k) noexcept nogil:
    cdef double share = scorer.search_factors[k] * sums[1 + k] / sums[0]
    if scorer.information:
        return sums[0] * (-share * log(share)) if share > 0 else 0
    return sums[0] * (share * (1 - share))


cdef inline double finish(const Balance* balance, Scorer scorer) noexcept nogil:
    cdef double before = 0, after = 0, moved = balance.near[1]
    cdef int k
    if scorer.method != CLASS:
        return moved * moved / balance.near[0] + moved * moved / balance.far[0]
    for k in range(scorer.n_classes):
        before += class_term(scorer, balance.whole, k)
        after += class_term(scorer, balance.near, k)
        after += class_term(scorer, balance.far, k)
    return before - after


cdef inline double score_ordered(
    Balance* balance, Scorer scorer, Splitter splitter, const Cut* cut
) noexcept nogil:
    cdef const double* values = splitter.columns.column[cut.column].values
    cdef const int* rows
    cdef int below = 0, count = splitter.sorted_rows(cut.column, &rows)
    start(balance, scorer, rows, count)
    while values[rows[below]] <= cut.lower:
        below += 1
    add_rows(balance, scorer, balance.near, rows, below, 1)
    add_rows(balance, scorer, balance.far, rows, below, -1)
    return finish(balance, scorer)


cdef inline double score_factor(
    Balance* balance, Scorer scorer, Splitter splitter, const Cut* cut
) except? -1 nogil:
    cdef const Column* column = &splitter.columns.column[cut.column]
    cdef const int* rows = splitter.rows.rows
    cdef int* starts = balance.rows
    cdef int i, k, place, count = 0
    for i in range(splitter.node.start, splitter.node.end):
        balance.rows[count] = rows[i]
        count += not is_missing(column, rows[i])
    start(balance, scorer, balance.rows, count)
    cdef int n_levels = splitter.level_sides(cut)
    splitter.sorted_rows(cut.column, &rows)
    place = 0
    for i in range(count):
        if i == 0 or column.values[rows[i]] != column.values[rows[i - 1]]:
            starts[place] = i
            place += 1
    starts[place] = count
    for i in range(n_levels):
        place = i if cut.subset else splitter.benches[0].table.order[i]
        if splitter.sides[place] & 1 == LOW:
            memset(balance.term, 0, balance.width * sizeof(double))
            count = starts[place + 1] - starts[place]
            add_rows(balance, scorer, balance.term, rows + starts[place], count, 1)
            for k in range(balance.width):
                balance.near[k] += balance.term[k]
                balance.far[k] -= balance.term[k]
    return finish(balance, scorer)
