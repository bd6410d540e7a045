"""What a node predicts and risks under each of rpart's methods, and what a held-out row loses.

A value often falls on a rounding boundary of the printout, so sums run in the order of the rows given.
"""

cimport cython
from libc.math cimport INFINITY, log, sqrt
from libc.string cimport memset

from pytree._core.memory cimport address, hold

import numpy as np


cdef inline double rate_deviance(double events, double expected) noexcept nogil:
    if events > 0:
        return 2 * (events * log(events / expected) - (events - expected))
    return 2 * expected


cdef inline double loss_for(Scorer scorer, Py_ssize_t actual, Py_ssize_t predicted) noexcept nogil:
    return scorer.losses[actual * scorer.n_classes + predicted] if scorer.losses else actual != predicted


cdef const double* doubles(array) except? NULL:
    return NULL if array is None else <double*>address(array, np.float64, array.size)


cdef inline void add_to_range(double* sums, int size, int start, int end, double w, double e) noexcept nogil:
    """Add w·e and w·e² to a range of a segment tree. Nothing is subtracted, so a loss of 0 stays 0."""
    start, end = start + size, end + size
    while start < end:
        if start & 1:
            sums[2 * start] += w * e
            sums[2 * start + 1] += w * e * e
        if end & 1:
            sums[2 * end - 2] += w * e
            sums[2 * end - 1] += w * e * e
        start, end = (start + 1) >> 1, end >> 1


@cython.final
cdef class Scorer:
    """The kernels' view of an `Outcome`."""

    def __init__(self, outcome):
        self.memory = [outcome]
        self.n_classes, self.weights = outcome.n_classes, doubles(outcome.weights)
        self.method = CLASS if self.n_classes else ANOVA if outcome.exposure is None else RATE
        self.width = TALLY + self.n_classes + (self.method != ANOVA)
        if self.method == CLASS:
            self.classes = <int*>address(outcome.response, np.int32, len(outcome.response))
            self.losses, self.information = doubles(outcome.loss), outcome.criterion == "entropy"
            self.risk_factors = doubles(outcome.risk_factors)
            self.search_factors = doubles(outcome.search_factors)
        else:
            self.response, self.exposure = doubles(outcome.response), doubles(outcome.exposure)
            self.prior_events, self.root_error = outcome.prior_events, outcome.root_error

    cdef void start_tree(self, const int* rows, int count) noexcept nogil:
        """Rates shrink toward the rate of the tree's own root."""
        cdef double sums[3]
        if self.prior_events:
            self.add_events(rows, count, sums)
            self.prior_exposure = self.prior_events / (sums[1] / sums[2])

    cdef void assess(self, const int* rows, int count, double* stats) noexcept nogil:
        if self.method == ANOVA:
            self.assess_mean(rows, count, stats)
        elif self.method == CLASS:
            self.assess_classes(rows, count, stats)
        else:
            self.assess_rate(rows, count, stats)

    cdef void assess_mean(self, const int* rows, int count, double* stats) noexcept nogil:
        cdef const double* response = self.response
        cdef double miss, weight = 0, total = 0, risk = 0, mean = response[rows[0]]
        cdef bint varies = False
        cdef int i
        for i in range(count):
            weight += weight_at(self, rows[i])
            total += response[rows[i]] * weight_at(self, rows[i])
            varies |= response[rows[i]] != mean
        if varies:
            mean = total / weight
            for i in range(count):
                miss = response[rows[i]] - mean
                risk += miss * miss * weight_at(self, rows[i])
        stats[WEIGHT], stats[RISK], stats[VALUE] = weight, risk, mean

    cdef void assess_classes(self, const int* rows, int count, double* stats) noexcept nogil:
        cdef double* tally = stats + TALLY
        cdef double w, risk, weight = 0, mass = 0, heaviest = 0
        cdef Py_ssize_t i, k, size = self.n_classes
        memset(tally, 0, size * sizeof(double))
        for i in range(count):
            w, k = weight_at(self, rows[i]), self.classes[rows[i]]
            tally[k] += w
            weight += w
            mass += w * self.risk_factors[k]
        stats[WEIGHT], stats[RISK], stats[VALUE], tally[size] = weight, INFINITY, 0, mass
        for k in range(0 if self.losses else size):  # equal losses leave only the heaviest classes to try
            heaviest = max(heaviest, tally[k] * self.risk_factors[k])
        for k in range(size):
            if tally[k] * self.risk_factors[k] >= heaviest * (1 - 1e-9):
                risk = self.class_risk(tally, k)
                if risk < stats[RISK]:
                    stats[RISK], stats[VALUE] = risk, k

    cdef double class_risk(self, const double* tally, Py_ssize_t predicted) noexcept nogil:
        cdef double risk = 0
        cdef Py_ssize_t k
        for k in range(self.n_classes):
            risk += tally[k] * loss_for(self, k, predicted) * self.risk_factors[k]
        return risk

    cdef void add_events(self, const int* rows, int count, double* sums) noexcept nogil:
        """The rows' weight, events and exposure."""
        cdef double weight = 0, events = 0, exposure = 0
        cdef int i
        for i in range(count):
            weight += weight_at(self, rows[i])
            events += self.response[rows[i]] * weight_at(self, rows[i])
            exposure += self.exposure[rows[i]] * weight_at(self, rows[i])
        sums[0], sums[1], sums[2] = weight, events, exposure

    cdef void assess_rate(self, const int* rows, int count, double* stats) noexcept nogil:
        cdef double sums[3]
        cdef double risk = 0
        cdef int i, row
        self.add_events(rows, count, sums)
        cdef double rate = (sums[1] + self.prior_events) / (sums[2] + self.prior_exposure)
        for i in range(count):
            row = rows[i]
            risk += weight_at(self, row) * rate_deviance(self.response[row], rate * self.exposure[row])
        stats[WEIGHT], stats[RISK], stats[VALUE], stats[TALLY] = sums[0], max(risk, 0), rate, sums[1]

    cdef double loss(self, int row, double value) noexcept nogil:
        cdef double miss
        cdef Py_ssize_t k
        if self.method == CLASS:
            k = self.classes[row]
            return self.risk_factors[k] * loss_for(self, k, <int>value)
        if self.method == ANOVA:
            miss = self.response[row] - value
        elif self.root_error:
            miss = sqrt(self.response[row]) - sqrt(value * self.exposure[row])
        else:
            return rate_deviance(self.response[row], value * self.exposure[row])
        return miss * miss

    def root_risk(self, const int[::1] rows):
        """The risk of a root with these rows, which have positive weight."""
        cdef double* stats = <double*>hold(self.memory, self.width * sizeof(double))
        self.start_tree(&rows[0], rows.shape[0])
        self.assess(&rows[0], rows.shape[0], stats)
        return stats[RISK]

    def held_out_losses(
        self, const int[::1] rows, const int[::1] stops, const int[::1] parent, const double[:] values,
        const Py_ssize_t[::1] opens, int size, double unit,
    ):
        """Σ w·e and Σ w·e² of `rows` for each of `size` nested trees, as trees by 2, with e in `unit`s.

        A node is split in the trees from `opens[node]` on, and `stops` are the rows' nodes in the largest.
        """
        totals = np.zeros((2 * size, 2))
        cdef double* sums = <double*>address(totals, np.float64, 4 * size)
        cdef int i, node, start, end
        cdef double w
        with nogil:
            for i in range(rows.shape[0]):
                node, end, w = stops[i], size, weight_at(self, rows[i])
                while end and w:
                    start = opens[parent[node]] if node else 0
                    if start < end:
                        add_to_range(sums, size, start, end, w, self.loss(rows[i], values[node]) / unit)
                    node, end = parent[node], start
            for i in range(4, 4 * size):
                sums[i] += sums[2 * (i >> 2) + (i & 1)]
        return totals[size:]
