"""The division of a factor's levels: by cutting numbers that stand for them, or by trying every subset."""

cimport cython
from libc.math cimport NAN, copysign, sqrt
from libc.string cimport memcpy, memset

from pytree._core.criteria cimport SUMS, WEIGHT
from pytree._core.finder cimport Cut
from pytree._core.memory cimport address, hold
from pytree._core.rows cimport check_stop
from pytree._core.split cimport HIGH, LOW
from pytree._core.table cimport entry, score_by_mean, sort_entries

import numpy as np


cdef enum:  # the values of `method`
    DUMMIES
    FIRST_VARIATE
    TWO_VARIATES
    ONE_AGAINST_REST
    EVERY_DICHOTOMY

cdef double NEGLIGIBLE = 1e-12  # as a share of a variance


@cython.final
cdef class LevelSearch:
    """Divides factors in the splitter's loaded node. Of equal divisions the first found wins."""

    def __init__(self, Splitter splitter, int method, bint exhaustive):
        cdef Py_ssize_t room = max(splitter.columns.n_levels, default=0)
        self.splitter, self.method, self.exhaustive = splitter, method, exhaustive
        self.memory, self.seen = [], Buffer(np.uint64)
        self.sides = <int*>hold(self.memory, room * sizeof(int))
        self.classes = <int*>hold(self.memory, splitter.criterion.n_sums * sizeof(int))
        self.sums = <double*>hold(self.memory, 3 * room * sizeof(double))
        self.variates = self.sums + room

    cdef bint search(self, int column, double spread) except -1 nogil:
        """Set `found`, if a division reaches the splitter's floor. `spread` is the scale of a response."""
        cdef int k, n_sums = self.splitter.criterion.n_sums
        self.column, self.found = column, Division(0, NAN, -1, -1, 0)
        self.table = self.splitter.tabulate(column)
        if self.table.size < 2:
            return False
        self.n_classes = 0
        for k in range(n_sums):
            self.classes[self.n_classes] = SUMS + k
            self.n_classes += self.table.total[SUMS + k] > 0
        if self.exhaustive:
            self.try_subsets()
        elif n_sums <= 2:
            score_by_mean(self.table, n_sums - 1, 1)
            self.try_scores(spread if n_sums == 1 else 0)
        elif self.table.size == 2:
            self.table.scores[0], self.table.scores[1] = 0, 1
            self.try_scores(0)
        elif self.method == DUMMIES:
            self.try_dummies()
        elif self.method <= TWO_VARIATES:
            self.try_variates()
        else:
            self.try_dichotomies()
        check_stop(self.splitter.rows.stop)
        return self.found.column >= 0

    cdef void keep(self, double gain, double threshold, int number) noexcept nogil:
        self.found = Division(gain, threshold, self.column, number, self.found.count)
        self.n_sides = self.table.size
        self.splitter.floor = gain + self.splitter.tolerance

    cdef inline void place(self, int i, int side) noexcept nogil:
        self.sides[i] = 2 * <int>self.table.values[i] + side

    cdef void try_scores(self, double scale) noexcept nogil:
        """Cut the quantification that stands in the table's scores, unless it is constant."""
        cdef Table* table = self.table
        cdef int i
        sort_entries(table, scale)
        if table.scores[table.order[0]] == table.scores[table.order[table.size - 1]]:
            return
        self.found.count += 1
        cdef Cut cut = self.splitter.best_prefix(table, self.column, True)
        if cut.column >= 0:
            self.keep(cut.gain, table.scores[table.order[cut.above]], self.found.count - 1)
            for i in range(table.size):
                self.place(table.order[i], i >= cut.above)

    cdef void try_subsets(self) noexcept nogil:
        """The low side has the lower mean or, with three classes or more, the first level."""
        cdef Table* table = self.table
        cdef Cut cut = self.splitter.best_subset(table, self.column)
        cdef int i, last = table.width - 1
        cdef double excess = 0
        if cut.column < 0:
            return
        for i in range(table.size):
            if cut.subset >> i & 1:
                excess += entry(table, i)[last] * table.total[WEIGHT]
                excess -= entry(table, i)[WEIGHT] * table.total[last]
        cdef bint subset_is_low = cut.subset & 1 if last > SUMS + 1 else excess < 0
        self.keep(cut.gain, NAN, -1)
        for i in range(table.size):
            self.place(i, LOW if (cut.subset >> i & 1) == subset_is_low else HIGH)

    cdef void try_dummies(self) noexcept nogil:
        """A level against the rest is the only prefix of a table of two entries that starts at the level."""
        cdef Table pair = self.table[0]
        cdef Cut cut
        cdef int i
        pair.size, self.found.count = 2, self.table.size
        for i in range(self.table.size):
            pair.tallies = entry(self.table, i)
            cut = self.splitter.best_prefix(&pair, self.column, False)
            if cut.column >= 0:
                self.keep(cut.gain, 1, i)
        for i in range(self.table.size if self.found.column >= 0 else 0):
            self.place(i, i == self.found.number)

    cdef int try_variates(self) except -1 nogil:
        """The first canonical variate, and perhaps the second, their sum and their difference."""
        cdef int i, turn, size = self.table.size, count = self.find_variates()
        cdef double first, second
        for turn in range(4 if count == 2 else count):
            for i in range(size):
                first, second = self.variates[i], self.variates[(count - 1) * size + i]
                self.table.scores[i] = (
                    first if turn == 0 else second if turn == 1 else first + second if turn == 2
                    else first - second
                )
            self.try_scores(1)
        return 0

    cdef int find_variates(self) except -1 with gil:
        """Fill `variates` with as many as the method uses and exist, and count them.

        A discriminant analysis on dummies is the singular value decomposition of the table's standardised
        residuals, and the singular values are the canonical correlations. Each variate has mean 0 and a
        pooled variance within classes of 1, and the first level that it moves lies below 0.
        """
        cdef const Table* table = self.table
        cdef Py_ssize_t i, k, size = table.size, width = self.n_classes, rank = min(size, width)
        cdef double observed, expected, explained, scale, sign, along, whole = table.total[WEIGHT]
        cdef const double* axis
        matrix = np.empty((size, width))
        cdef double* residuals = <double*>address(matrix, np.float64, size * width)
        for i in range(size):
            for k in range(width):
                expected = entry(table, i)[WEIGHT] * table.total[self.classes[k]] / whole
                observed = entry(table, i)[self.classes[k]]
                residuals[i * width + k] = (observed - expected) / sqrt(expected * whole)
        # The smaller product has the squares as eigenvalues, and takes a fraction of the time to decompose.
        squares, vectors = np.linalg.eigh(matrix.T @ matrix if width < size else matrix @ matrix.T)
        for k in range(self.method):
            explained, vector = squares[rank - 1 - k], vectors[:, rank - 1 - k]
            if explained < NEGLIGIBLE:
                return k
            vector = matrix @ vector / sqrt(explained) if width < size else vector.copy()
            axis = <double*>address(vector, np.float64, size)
            scale, sign = max(whole - width, 1) / max(1 - explained, NEGLIGIBLE), 0
            for i in range(size):
                along = axis[i]
                if not sign and along * along > NEGLIGIBLE:
                    sign = -copysign(1, along)
                self.variates[k * size + i] = sign * along * sqrt(scale / entry(table, i)[WEIGHT])
        return self.method

    cdef int try_dichotomies(self) except -1 nogil:
        """The share of each class, or of each set of classes that leaves out the last, in Gray code order."""
        cdef const Table* table = self.table
        cdef bint singly = self.method == ONE_AGAINST_REST
        cdef int i, k, step, count = self.n_classes if singly else (1 << (self.n_classes - 1)) - 1
        cdef double times
        self.seen.size = 0
        memset(self.seen.push(2 * count + 1), 0, (2 * count + 1) * sizeof(uint64_t))
        memset(self.sums, 0, table.size * sizeof(double))
        for step in range(1, count + 1):
            check_stop(self.splitter.rows.stop)
            if singly:
                for i in range(table.size):
                    self.sums[i] = entry(table, i)[self.classes[step - 1]]
            else:
                k = 0
                while not step >> k & 1:
                    k += 1
                times = -1 if step >> (k + 1) & 1 else 1
                for i in range(table.size):
                    self.sums[i] += times * entry(table, i)[self.classes[k]]
            self.try_shares()
        return 0

    cdef void try_shares(self) noexcept nogil:
        """Cut `sums` as shares of each level's rows, unless they, or one less them, have been tried."""
        cdef Table* table = self.table
        cdef uint64_t own = 0, mirrored = 0
        cdef double weight
        cdef int i
        for i in range(table.size):  # the counts are whole, so equal shares are equal to the bit
            weight = entry(table, i)[WEIGHT]
            table.scores[i] = self.sums[i] / weight
            own = stirred(own, table.scores[i])
            mirrored = stirred(mirrored, (weight - self.sums[i]) / weight)
        if self.is_new((own + mirrored) | 1):
            self.try_scores(0)

    cdef bint is_new(self, uint64_t fingerprint) noexcept nogil:
        """Add a fingerprint, which is not 0, to the hash set `seen`."""
        cdef uint64_t* slots = <uint64_t*>self.seen.data
        cdef Py_ssize_t slot = (fingerprint >> 32) * self.seen.size >> 32
        while slots[slot] and slots[slot] != fingerprint:
            slot = slot + 1 if slot + 1 < self.seen.size else 0
        cdef bint vacant = not slots[slot]
        slots[slot] = fingerprint
        return vacant


cdef inline uint64_t stirred(uint64_t state, double value) noexcept nogil:
    """One more number into a fingerprint, by the mixing function of SplitMix64."""
    cdef uint64_t bits
    memcpy(&bits, &value, sizeof(bits))
    state = (state ^ bits) + 0x9e3779b97f4a7c15ULL
    state = (state ^ state >> 30) * 0xbf58476d1ce4e5b9ULL
    state = (state ^ state >> 27) * 0x94d049bb133111ebULL
    return state ^ state >> 31
