"""Cox's partial likelihood. Rows stand by falling time, so a row's risk set is itself and those before."""

cimport cython
from libc.math cimport NAN, exp, fabs, log
from libc.stdint cimport uint8_t
from libc.string cimport memset

from pytree._boost.losses.base cimport Data, Loss, Tree, link_at, weight_at
from pytree._core.memory cimport Buffer, hold
from pytree._core.rows cimport check_stop
from pytree._core.team cimport Team
from pytree._r.twister cimport Twister

import numpy as np


@cython.final
cdef class Cox(Loss):
    """The response is the event flag."""

    cdef double* risks  # of the rows in the bag
    cdef Buffer system

    def __init__(self, *data):
        Loss.__init__(self, *data)
        self.joint, self.reads_places, self.improvement_scale = True, True, 0.5
        self.risks = <double*>hold(self.memory, self.n_train * sizeof(double))
        self.system = Buffer(np.float64)

    cdef void prepare(self, const uint8_t* in_bag, Twister* twister) noexcept nogil:
        cdef Data data = self.data
        cdef double running = 0, hazard = 0
        cdef int row
        for row in range(self.n_train):
            if in_bag[row]:
                self.risks[row] = exp(link_at(&data, row))
                running += weight_at(&data, row) * self.risks[row]
                data.gradient[row] = running
        for row in range(self.n_train - 1, -1, -1):
            if in_bag[row]:
                if data.response[row] and weight_at(&data, row):
                    hazard += weight_at(&data, row) / data.gradient[row]
                data.gradient[row] = data.response[row] - self.risks[row] * hazard

    cdef double deviance(self, int start, int end, const uint8_t* skipped) noexcept nogil:
        cdef Data data = self.data
        cdef double running = 0, total = 0, events = 0, weight, link
        cdef int row
        for row in range(start, end):
            if skipped and skipped[row]:
                continue
            weight, link = weight_at(&data, row), link_at(&data, row)
            running += weight * exp(link)
            if data.response[row] and weight:
                total += weight * (link - log(running))
                events += weight
        return -2 * total / events if events else NAN

    cdef int fit_leaves(self, const Tree* tree, Team team) except -1 nogil:
        """One Newton step for all the leaves together, with the last held at 0."""
        cdef Py_ssize_t i, j, own, size = tree.n_leaves - 1, width = size + 1
        if size < 1:
            return 0
        self.system.reserve(width * width)
        cdef double* system = <double*>memset(self.system.data, 0, width * width * sizeof(double))
        cdef double* shares = system + size * width  # each leaf's part of the risk set
        cdef double running = 0, weight, share
        cdef int row
        for row in range(self.n_train):
            own, weight = tree.places[tree.stops[row]], weight_at(&self.data, row)
            if not tree.in_bag[row] or own < 0 or not weight:
                continue
            shares[own] += weight * self.risks[row]
            running += weight * self.risks[row]
            if not self.data.response[row]:
                continue
            check_stop(self.stop)
            for i in range(size):
                share = shares[i] / running
                system[i * width + size] += weight * ((i == own) - share)
                system[i * width + i] += weight * share * (1 - share)
                for j in range(i):
                    system[i * width + j] -= weight * share * shares[j] / running
        if solve(system, size):
            for i in range(size):
                tree.leaves[i].value = system[i * width + size]
        return 0


cdef bint solve(double* system, Py_ssize_t size) noexcept nogil:
    """Solve in place, by Cholesky's method without roots, or return False if the matrix is singular.

    Each row has the lower triangle of a positive semi-definite matrix, and then the right-hand side.
    """
    cdef Py_ssize_t i, j, k, width = size + 1
    cdef double* row
    cdef double whole, factor
    for i in range(size):
        row = system + i * width
        whole = row[i]
        for j in range(i):
            for k in range(j):
                row[j] -= row[k] * system[j * width + k]
        for j in range(i):
            factor = row[j] / system[j * width + j]
            row[i] -= factor * row[j]
            row[size] -= factor * system[j * width + size]
            row[j] = factor
        if not row[i] > 1e-12 * fabs(whole):
            return False
    for i in range(size - 1, -1, -1):
        system[i * width + size] /= system[i * width + i]
        for j in range(i + 1, size):
            system[i * width + size] -= system[j * width + i] * system[j * width + size]
    return True
