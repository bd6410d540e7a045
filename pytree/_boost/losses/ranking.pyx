"""LambdaMART (Burges, 2010): each pair in a group pulls apart by what a swap would do to the metric."""

cimport cython
from libc.math cimport NAN, exp, fabs, log2
from libc.stdint cimport uint8_t
from libc.string cimport memset

from pytree._boost.losses.base cimport Leaf, Loss, draw_share, link_at, ratio, weight_at
from pytree._core.memory cimport address, hold
from pytree._core.sort cimport sort_by_value
from pytree._r.twister cimport Twister, next_uniform

import numpy as np


cdef enum:
    NDCG
    CONC
    MAP
    MRR

METRICS = ("ndcg", "conc", "map", "mrr")


cdef inline void count_in(int* counts, int size, int grade) noexcept nogil:
    """Add one to a Fenwick tree of the grades seen."""
    grade += 1
    while grade <= size:
        counts[grade] += 1
        grade += grade & -grade


cdef inline int count_below(const int* counts, int grade) noexcept nogil:
    cdef int total = 0
    while grade:
        total += counts[grade]
        grade &= grade - 1
    return total


@cython.final
cdef class Pairwise(Loss):
    """Each group is a run of rows, and `starts` (int32) has the first row of each and then the end."""

    cdef int metric, n_groups, n_train_groups
    cdef const int* starts
    cdef int* grades  # the place of each row's response among the distinct ones of its group
    cdef double* ideals  # what each group's metric is divided by, or 0 if it has no pair to order
    cdef double* jitter  # breaks ties, so that the order of the rows does not pass for a ranking
    cdef double* curvature
    cdef double* scores
    cdef double* discounts  # by rank from 0, and 0 beyond `max_rank`
    cdef int* ranked
    cdef int* spare
    cdef uint8_t* chosen

    def __init__(self, *data, starts, str metric, int max_rank):
        Loss.__init__(self, *data)
        cdef Py_ssize_t n = self.n_rows, largest = np.diff(starts).max()
        cdef int i
        self.joint, self.metric, self.n_groups = True, METRICS.index(metric), len(starts) - 1
        self.n_train_groups = np.searchsorted(starts, self.n_train)
        self.memory.append(starts)
        self.starts = <int*>address(starts, np.int32, self.n_groups + 1)
        self.jitter = <double*>hold(self.memory, (3 * n + largest + self.n_groups) * sizeof(double))
        self.curvature, self.scores = self.jitter + n, self.jitter + 2 * n
        self.discounts, self.ideals = self.jitter + 3 * n, self.jitter + 3 * n + largest
        self.grades = <int*>hold(self.memory, (n + 2 * largest + 1) * sizeof(int))
        self.ranked, self.spare = self.grades + n, self.grades + n + largest
        self.chosen = <uint8_t*>hold(self.memory, self.n_groups)
        for i in range(n):
            self.jitter[i] = i * 0.6180339887498949 % 1
        for i in range(largest):
            self.discounts[i] = (not 0 < max_rank <= i) / (log2(i + 2) if self.metric == NDCG else i + 1.0)
        for i in range(self.n_groups):
            self.grade(i)

    cdef int order_group(self, int group) noexcept nogil:
        """List a group's rows in `ranked` by rising score, and count them."""
        cdef int i, size = self.starts[group + 1] - self.starts[group]
        for i in range(size):
            self.ranked[i] = self.starts[group] + i
        sort_by_value(self.ranked, size, self.scores, self.spare)
        return size

    cdef void grade(self, int group) noexcept nogil:
        cdef const double* response = self.data.response
        cdef const int* ranked = self.ranked
        cdef int i, grade = 0
        for i in range(self.starts[group], self.starts[group + 1]):
            self.scores[i] = -response[i]
        cdef int size = self.order_group(group)
        for i in range(size - 1, -1, -1):
            grade += i + 1 < size and response[ranked[i]] > response[ranked[i + 1]]
            self.grades[ranked[i]] = grade
        self.ideals[group] = self.merit(size) if grade else 0

    cdef int rank(self, int group) noexcept nogil:
        cdef int row
        for row in range(self.starts[group], self.starts[group + 1]):
            self.scores[row] = -link_at(&self.data, row) + 1e-10 * self.jitter[row]
        return self.order_group(group)

    cdef double merit(self, int size) noexcept nogil:
        """The metric of the rows in `ranked`, before it is divided by the best possible."""
        cdef double total = 0, found = 0, label
        cdef int i, grade
        memset(self.spare, 0, (size + 1) * sizeof(int))
        for i in range(size):
            label, grade = self.data.response[self.ranked[i]], self.grades[self.ranked[i]]
            if self.metric == NDCG:
                total += label * self.discounts[i]
            elif self.metric == CONC:
                total += i - count_below(self.spare, grade + 1)
                count_in(self.spare, size, grade)
            elif label and self.metric == MRR:
                return self.discounts[i]
            elif label:
                found += 1
                total += found / (i + 1)
        return total

    cdef int largest_bag(self, double fraction) noexcept nogil:
        return self.n_train

    cdef int draw(self, Twister* twister, double fraction, int* bag, uint8_t* in_bag) noexcept nogil:
        cdef int group, row, count = 0, wanted = max(1, <int>(fraction * self.n_train_groups))
        draw_share(twister, self.n_train_groups, wanted, bag, self.chosen)
        for group in range(self.n_train_groups):
            for row in range(self.starts[group], self.starts[group + 1]):
                bag[count], in_bag[row] = row, self.chosen[group]
                count += in_bag[row]
        return count

    cdef void prepare(self, const uint8_t* in_bag, Twister* twister) noexcept nogil:
        """As in R, a group pulls by the mean of its pairs, so that large groups do not swamp the rest."""
        cdef double scale
        cdef int row, group
        for row in range(self.n_rows):
            self.jitter[row], self.data.gradient[row], self.curvature[row] = next_uniform(twister), 0, 0
        for group in range(self.n_train_groups):
            if in_bag[self.starts[group]] and self.ideals[group]:
                scale = self.ideals[group] * max(self.pull_pairs(self.rank(group)), 1)
                for row in range(self.starts[group], self.starts[group + 1]):
                    self.data.gradient[row] /= scale
                    self.curvature[row] /= scale

    cdef double pull_pairs(self, int size) noexcept nogil:
        """Add the pull of each pair of `ranked` whose swap changes the metric, and count those pairs."""
        cdef const double* response = self.data.response
        cdef const double* discounts = self.discounts
        cdef double pairs = 0, above = 0, between, reciprocals, first_between, change, label, other
        cdef int upper, lower, one, two, least, most
        for upper in range(size):
            if self.stop[0] or not discounts[upper] or (self.metric == MRR and above):
                break
            one, between, reciprocals, first_between = self.ranked[upper], 0, 0, -1
            label = response[one]
            memset(self.spare, 0, (size + 1) * sizeof(int) if self.metric == CONC else 0)
            for lower in range(upper + 1, size):
                two = self.ranked[lower]
                other = response[two]
                if self.metric == NDCG:
                    change = fabs(label - other) * (discounts[upper] - discounts[lower])
                elif self.metric == CONC:
                    least = min(self.grades[one], self.grades[two])
                    most = max(self.grades[one], self.grades[two])
                    change = 1 + count_below(self.spare, most) + count_below(self.spare, most + 1)
                    change -= count_below(self.spare, least) + count_below(self.spare, least + 1)
                    count_in(self.spare, size, self.grades[two])
                elif self.metric == MAP:
                    change = (above + 1) / (upper + 1) - (above + between + 1) / (lower + 1) + reciprocals
                    between, reciprocals = between + other, reciprocals + other / (lower + 1)
                else:
                    change = discounts[upper] - (discounts[lower] if first_between < 0 else first_between)
                    if other and first_between < 0:
                        first_between = discounts[lower]
                if label != other and change > 0:
                    pairs += 1
                    self.pull(one if label > other else two, two if label > other else one, change)
            above += label
        return pairs

    cdef inline void pull(self, int better, int worse, double change) noexcept nogil:
        cdef double chance = 1 / (1 + exp(link_at(&self.data, better) - link_at(&self.data, worse)))
        self.data.gradient[better] += change * chance
        self.data.gradient[worse] -= change * chance
        self.curvature[better] += change * chance * (1 - chance)
        self.curvature[worse] += change * chance * (1 - chance)

    cdef double leaf_value(self, const Leaf* leaf) noexcept nogil:
        cdef double below = 0
        cdef int i
        for i in range(leaf.count):
            below += weight_at(&self.data, leaf.rows[i]) * self.curvature[leaf.rows[i]]
        return ratio(leaf.total, below)

    cdef double deviance(self, int start, int end, const uint8_t* skipped) noexcept nogil:
        cdef double total = 0, weight = 0
        cdef int group, first
        for group in range(self.n_groups):
            first = self.starts[group]
            if start <= first < end and self.ideals[group] and not (skipped and skipped[first]):
                total += weight_at(&self.data, first) * self.merit(self.rank(group)) / self.ideals[group]
                weight += weight_at(&self.data, first)
        return 1 - total / weight if weight else NAN
