"""Losses of a class. Products are written in R's order, since their rounding decides later ties."""

cimport cython
from libc.math cimport exp, fabs, log

from pytree._boost.losses.base cimport BLOCK_ROWS, Data, Leaf, Loss, link_at, offset_at, ratio, weight_at


cdef inline void take_logs(double* values, Py_ssize_t count) noexcept nogil:
    """C libraries branch on whether a number is near 1, which is hard to predict, so move them away."""
    cdef Py_ssize_t i
    for i in range(count):
        values[i] = log(4 * values[i]) - log(4)


@cython.final
cdef class Bernoulli(Loss):
    def __init__(self, *data):
        Loss.__init__(self, *data)
        self.improvement_scale = 0.5

    cdef double initial(self) noexcept nogil:
        cdef const Data* data = &self.data
        cdef double value = 0, above = 0, below = 0, chance
        cdef int row, _
        if not data.offset:
            for row in range(self.n_train):
                above += weight_at(data, row) * data.response[row]
                below += weight_at(data, row)
            return log(above / (below - above))
        for _ in range(1000):
            above = below = 0
            for row in range(self.n_train):
                chance = 1 / (1 + exp(-(data.offset[row] + value)))
                above += weight_at(data, row) * (data.response[row] - chance)
                below += weight_at(data, row) * chance * (1 - chance)
            value += above / below
            if not fabs(above / below) > 1e-4:
                break
        return value

    cdef void evaluate(self, Py_ssize_t start, Py_ssize_t count, double* losses) noexcept nogil:
        cdef Data data = self.data
        cdef double* gradient = data.gradient + start
        cdef double link, chance
        cdef Py_ssize_t i
        for i in range(count):  # the calls have loops to themselves, so that the rest is vectorised
            losses[i] = exp(-link_at(&data, start + i))
        for i in range(count):
            chance = 1 / (1 + losses[i])
            gradient[i], losses[i] = data.response[start + i] - chance, 0.5 + fabs(chance - 0.5)
        take_logs(losses, count)
        for i in range(count):
            # log(1 + e^f) is max(f, 0) less the log of the likelier outcome's chance, which cannot overflow.
            link = link_at(&data, start + i)
            losses[i] = link + fabs(link) - 2 * (data.response[start + i] * link + losses[i])

    cdef double leaf_value(self, const Leaf* leaf) noexcept nogil:
        cdef Data data = self.data
        cdef double above = 0, below = 0, weight, outcome, slope
        cdef int i, row
        for i in range(leaf.count):
            row = leaf.rows[i]
            weight, outcome, slope = weight_at(&data, row), data.response[row], data.gradient[row]
            above += weight * slope
            below += weight * (outcome - slope) * (1 - outcome + slope)
        return ratio(above, below)


@cython.final
cdef class AdaBoost(Loss):
    def __init__(self, *data):
        Loss.__init__(self, *data)
        self.direction = -1

    cdef double initial(self) noexcept nogil:
        cdef double ones = 0, zeros = 0
        cdef int row
        for row in range(self.n_train):
            if self.data.response[row]:
                ones += weight_at(&self.data, row) * exp(-offset_at(&self.data, row))
            else:
                zeros += weight_at(&self.data, row) * exp(offset_at(&self.data, row))
        return 0.5 * log(ones / zeros)

    cdef void evaluate(self, Py_ssize_t start, Py_ssize_t count, double* losses) noexcept nogil:
        cdef Data data = self.data
        cdef double sign
        cdef Py_ssize_t i
        for i in range(count):
            sign = 2 * data.response[start + i] - 1
            losses[i] = exp(-sign * link_at(&data, start + i))
            data.gradient[start + i] = -sign * losses[i]

    cdef double leaf_value(self, const Leaf* leaf) noexcept nogil:
        cdef double above = 0, below = 0, amount
        cdef int i
        for i in range(leaf.count):
            amount = weight_at(&self.data, leaf.rows[i]) * self.data.gradient[leaf.rows[i]]
            above -= amount
            below += fabs(amount)
        return ratio(above, below)


cdef inline double hinge(double weight, double margin) noexcept nogil:
    if margin < -1:
        return -4 * weight * margin
    return 0 if margin > 1 else weight * (1 - margin) * (1 - margin)


@cython.final
cdef class Huberized(Loss):
    def __init__(self, *data):
        Loss.__init__(self, *data)
        self.direction = -1

    cdef double initial(self) noexcept nogil:
        cdef double ones = 0, zeros = 0
        cdef int row
        for row in range(self.n_train):
            ones += weight_at(&self.data, row) * self.data.response[row]
            zeros += weight_at(&self.data, row) * (1 - self.data.response[row])
        return ones / zeros

    cdef void evaluate(self, Py_ssize_t start, Py_ssize_t count, double* losses) noexcept nogil:
        cdef Data data = self.data
        cdef double sign, margin
        cdef Py_ssize_t i
        for i in range(count):
            sign = 2 * data.response[start + i] - 1
            margin = sign * link_at(&data, start + i)
            data.gradient[start + i], losses[i] = -2 * sign * min(max(1 - margin, 0), 2), hinge(1, margin)

    cdef double leaf_value(self, const Leaf* leaf) noexcept nogil:
        cdef Data data = self.data
        cdef double above = 0, below = 0
        cdef int i, row
        for i in range(leaf.count):
            row = leaf.rows[i]
            above -= weight_at(&data, row) * data.gradient[row]
            below += hinge(weight_at(&data, row), (2 * data.response[row] - 1) * link_at(&data, row))
        return ratio(above, below)


@cython.final
cdef class Multinomial(Loss):
    """The response holds class numbers, and there is no offset."""

    cdef void evaluate(self, Py_ssize_t start, Py_ssize_t count, double* losses) noexcept nogil:
        cdef const double* fit = self.data.fit + start
        cdef const double* classes = self.data.response + start
        cdef double* gradient = self.data.gradient + start
        cdef double* totals = losses
        cdef double shifts[BLOCK_ROWS]
        cdef Py_ssize_t i, k, stride = self.n_rows
        for i in range(count):
            shifts[i], totals[i] = fit[i], 0
        for k in range(1, self.n_classes):
            for i in range(count):
                shifts[i] = max(shifts[i], fit[k * stride + i])
        for i in range(count):  # R does not shift, so do it only where the powers would be out of range
            shifts[i] = shifts[i] if fabs(shifts[i]) > 600 else 0
        for k in range(self.n_classes):
            for i in range(count):
                gradient[k * stride + i] = exp(fit[k * stride + i] - shifts[i])
                totals[i] += gradient[k * stride + i]
        for k in range(self.n_classes):
            for i in range(count):
                gradient[k * stride + i] = -gradient[k * stride + i] / totals[i]
        take_logs(totals, count)
        for i in range(count):
            k = <Py_ssize_t>classes[i]
            gradient[k * stride + i] += 1
            losses[i] = totals[i] + shifts[i] - fit[k * stride + i]

    cdef double leaf_value(self, const Leaf* leaf) noexcept nogil:
        cdef const double* gradient = self.data.gradient + <Py_ssize_t>self.working.which * self.n_rows
        cdef double above = 0, below = 0, weight, slope
        cdef int i
        for i in range(leaf.count):
            weight, slope = weight_at(&self.data, leaf.rows[i]), gradient[leaf.rows[i]]
            above += weight * slope
            below += weight * fabs(slope) * (1 - fabs(slope))
        return above / (below if below > 0 else 1e-8)
