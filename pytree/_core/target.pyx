"""The response and weights that a tree is grown on, with the criterion that judges a cut."""

from libc.math cimport log

from pytree._core.criteria cimport ENTROPY, GINI, MISCLASS, POISSON, SQUARES, SUMS
from pytree._core.memory cimport address, hold

import numpy as np

_KINDS = {"squares": SQUARES, "poisson": POISSON, "gini": GINI, "entropy": ENTROPY, "misclass": MISCLASS}
_LONGEST_TABLE = 65_536


cdef class Target:
    """A float64 response, or int32 class numbers, and float64 weights or None.

    The arrays are not copied, so a learner may write new values into them between trees. Under
    "entropy", weights that start as whole numbers must stay whole.
    """

    def __init__(self, str criterion, response, int n_classes=0, weights=None):
        cdef Criterion* made = &self.criterion
        self.response, self.weights, self.n_rows, self.memory = response, weights, len(response), []
        self.name, made.kind = criterion, _KINDS[criterion]
        if made.kind in (SQUARES, POISSON):
            made.n_sums = 1
            made.response = <double*>address(response, np.float64, self.n_rows)
        else:
            made.n_sums = n_classes
            made.classes = <int*>address(response, np.int32, self.n_rows)
        made.width = SUMS + made.n_sums
        if weights is not None:
            made.weights = <double*>address(weights, np.float64, self.n_rows)
        if made.kind == ENTROPY and (weights is None or (weights == np.floor(weights)).all()):
            tabulate_xlogx(self, min(self.n_rows if weights is None else weights.sum(), _LONGEST_TABLE) + 1)

    def take(self, chosen):
        """The target of the rows `chosen`."""
        weights = None if self.weights is None else self.weights[chosen]
        return Target(self.name, self.response[chosen], self.criterion.n_sums, weights)


cdef int tabulate_xlogx(Target target, double length) except -1:
    cdef double* table = <double*>hold(target.memory, <int>length * sizeof(double))
    cdef int i
    for i in range(<int>length):
        table[i] = i * log(i) if i else 0
    target.criterion.xlogx, target.criterion.n_xlogx = table, length
    return 0
