"""Losses of a number: squared, absolute, Student's t, quantile and Poisson."""

cimport cython
from libc.math cimport INFINITY, exp, fabs, log

from pytree._boost.losses.base cimport (
    Data,
    Leaf,
    Loss,
    Tree,
    link_at,
    offset_at,
    ratio,
    residual_at,
    weight_at,
)
from pytree._boost.losses.order cimport Sample, median, quantile
from pytree._core.memory cimport Buffer, hold
from pytree._core.team cimport Team

import numpy as np


@cython.final
cdef class Gaussian(Loss):
    cdef double initial(self) noexcept nogil:
        cdef double total = 0, weight = 0
        cdef int row
        for row in range(self.n_train):
            total += weight_at(&self.data, row) * residual_at(&self.data, row)
            weight += weight_at(&self.data, row)
        return total / weight

    cdef void evaluate(self, Py_ssize_t start, Py_ssize_t count, double* losses) noexcept nogil:
        cdef Data data = self.data
        cdef double residual
        cdef Py_ssize_t i
        for i in range(count):
            residual = data.gradient[start + i] = residual_at(&data, start + i)
            losses[i] = residual * residual

    cdef int fit_leaves(self, const Tree* tree, Team team) except -1 nogil:
        cdef int i
        for i in range(tree.n_leaves):  # too little work to share
            tree.leaves[i].value = self.leaf_value(&tree.leaves[i])
        return 0


cdef class Located(Loss):
    """A loss whose initial value and leaf values are a centre of the residuals."""

    cdef double* scratch

    def __init__(self, *data):
        Loss.__init__(self, *data)
        self.scratch = <double*>hold(self.memory, 4 * <Py_ssize_t>self.n_train * sizeof(double))

    cdef double centre(self, const Sample* sample) noexcept nogil:
        return median(sample)

    cdef double initial(self) noexcept nogil:
        cdef Leaf everything = Leaf(0, NULL, 0, self.n_train, 0, 0, 0)
        return self.leaf_value(&everything)

    cdef double leaf_value(self, const Leaf* leaf) noexcept nogil:
        cdef Data data = self.data
        cdef Py_ssize_t i, count = leaf.count
        cdef const int* rows = leaf.rows
        cdef double* values = self.scratch + 4 * <Py_ssize_t>leaf.start
        cdef double* weights = values + count if data.weights else NULL
        for i in range(count):
            values[i] = residual_at(&data, rows[i] if rows else i)
        for i in range(count if weights else 0):
            weights[i] = data.weights[rows[i] if rows else i]
        cdef Sample sample = Sample(values, weights, count, values + 2 * count)
        return self.centre(&sample)


@cython.final
cdef class Laplace(Located):
    cdef void evaluate(self, Py_ssize_t start, Py_ssize_t count, double* losses) noexcept nogil:
        cdef Data data = self.data
        cdef double residual
        cdef Py_ssize_t i
        for i in range(count):
            residual = residual_at(&data, start + i)
            data.gradient[start + i], losses[i] = 1.0 if residual > 0 else -1.0, fabs(residual)


@cython.final
cdef class Quantile(Located):
    cdef double alpha

    def __init__(self, *data, double alpha):
        Located.__init__(self, *data)
        self.alpha = alpha

    cdef double centre(self, const Sample* sample) noexcept nogil:
        return quantile(sample, self.alpha)

    cdef void evaluate(self, Py_ssize_t start, Py_ssize_t count, double* losses) noexcept nogil:
        cdef Data data = self.data
        cdef double slope, above = self.alpha, below = -(1 - self.alpha)
        cdef Py_ssize_t i
        for i in range(count):
            slope = above if data.response[start + i] > link_at(&data, start + i) else below
            data.gradient[start + i], losses[i] = slope, slope * residual_at(&data, start + i)


@cython.final
cdef class StudentT(Located):
    cdef double df

    def __init__(self, *data, double df):
        Located.__init__(self, *data)
        self.df = df

    cdef double centre(self, const Sample* sample) noexcept nogil:
        """Reweighted means, from the median, at a scale fixed by the median deviation."""
        cdef Sample deviations = Sample(sample.room + sample.count, sample.weights, sample.count, sample.room)
        cdef double centre = median(sample), before, scale, distance, share, total, weight
        cdef int i, _
        for i in range(sample.count):
            deviations.values[i] = fabs(sample.values[i] - centre)
        scale = max(1.4826 * median(&deviations), 1e-8)
        for _ in range(0 if self.stop[0] else 50):
            total = weight = 0
            for i in range(sample.count):
                distance = max(fabs(sample.values[i] - centre) / scale, 1e-8)
                share = (sample.weights[i] if sample.weights else 1) * (1 / (self.df + distance * distance))
                total += share * sample.values[i]
                weight += share
            before, centre = centre, ratio(total, weight)
            if fabs(centre - before) < 1e-8 * max(1, fabs(before)):
                break
        return centre

    cdef void evaluate(self, Py_ssize_t start, Py_ssize_t count, double* losses) noexcept nogil:
        cdef Data data = self.data
        cdef double residual, spread
        cdef Py_ssize_t i
        for i in range(count):
            residual = residual_at(&data, start + i)
            spread = self.df + residual * residual
            data.gradient[start + i], losses[i] = 2 * residual / spread, log(spread)


@cython.final
cdef class Poisson(Loss):
    cdef Buffer ranges

    def __init__(self, *data):
        Loss.__init__(self, *data)
        self.improvement_scale, self.reads_places = 0.5, not self.data.offset
        self.ranges = Buffer(np.float64)

    cdef double initial(self) noexcept nogil:
        cdef double events = 0, expected = 0
        cdef int row
        for row in range(self.n_train):
            events += weight_at(&self.data, row) * self.data.response[row]
            expected += weight_at(&self.data, row) * exp(offset_at(&self.data, row))
        return log(events / expected)

    cdef void evaluate(self, Py_ssize_t start, Py_ssize_t count, double* losses) noexcept nogil:
        cdef Data data = self.data
        cdef double link, mean
        cdef Py_ssize_t i
        for i in range(count):
            link = link_at(&data, start + i)
            mean = exp(link)
            data.gradient[start + i] = data.response[start + i] - mean
            losses[i] = -2 * (data.response[start + i] * link - mean)

    cdef double leaf_value(self, const Leaf* leaf) noexcept nogil:
        cdef Data data = self.data
        cdef double events = 0, expected = 0
        cdef int i, row
        for i in range(leaf.count):
            row = leaf.rows[i]
            events += weight_at(&data, row) * data.response[row]
            expected += weight_at(&data, row) * exp(link_at(&data, row))
        if events == 0:
            return -19
        return log(events / expected) if expected else 0

    cdef int fit_leaves(self, const Tree* tree, Team team) except -1 nogil:
        """Without an offset, no step may take a training row's fit beyond 19 in size."""
        Loss.fit_leaves(self, tree, team)
        if not self.reads_places:
            return 0
        self.ranges.reserve(2 * tree.n_leaves + 2)
        cdef double* least = <double*>self.ranges.data + 1
        cdef double* most = least + tree.n_leaves + 1
        cdef int i, row
        for i in range(-1, tree.n_leaves):
            least[i], most[i] = INFINITY, -INFINITY
        for row in range(self.n_train):
            i = tree.places[tree.stops[row]]
            least[i], most[i] = min(least[i], self.data.fit[row]), max(most[i], self.data.fit[row])
        for i in range(tree.n_leaves):
            tree.leaves[i].value = max(min(tree.leaves[i].value, 19 - most[i]), -19 - least[i])
        return 0
