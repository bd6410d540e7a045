"""The majestic rule: resamples of a node vote on its column, and on where to divide it."""

cimport cython
from libc.math cimport NAN, rint
from libc.string cimport memset

from pytree._core.criteria cimport WEIGHT, Criterion, impurity, merge, side_impurity
from pytree._core.memory cimport address, hold
from pytree._core.rows cimport check_stop
from pytree._core.sort cimport sort_by_value
from pytree._core.split cimport HIGH, LOW, NEITHER
from pytree._core.table cimport Table, entry
from pytree._r.twister cimport next_uniform

import numpy as np


@cython.final
cdef class Resampler:
    """Resamples the node that `whole` has loaded.

    `part` searches other rows of the same columns, and its target's weights take the counts of a resample.
    """

    def __init__(
        self, NodeSearch whole, NodeSearch part, Generator generator, int fewest_rows, int repeats,
        double share, int n_drawn, double min_left, double max_right,
    ):
        self.whole, self.part, self.rows, self.generator = whole, part, part.splitter.rows, generator
        self.fewest_rows, self.repeats, self.share, self.n_drawn = fewest_rows, repeats, share, n_drawn
        self.min_left, self.max_right = min_left, max_right
        n_levels, memory = self.rows.columns.n_levels, []
        cdef Py_ssize_t j, p = len(n_levels)
        self.memory = memory
        self.counts = <double*>address(part.splitter.target.weights, np.float64, self.rows.columns.n_rows)
        self.sides = <int*>hold(memory, max(n_levels, default=0) * sizeof(int))
        self.winners = <int*>hold(memory, 2 * repeats * sizeof(int))
        self.order = self.winners + repeats
        self.thresholds = <double*>hold(memory, repeats * sizeof(double))
        self.drawn = <int*>hold(memory, p * sizeof(int))
        self.tallies = <double*>hold(memory, 2 * whole.splitter.criterion.width * sizeof(double))
        self.ballots = <Ballot*>hold(memory, p * sizeof(Ballot))
        cdef int* counters = <int*>hold(memory, 2 * sum(n_levels) * sizeof(int))
        for j in range(p):
            self.ballots[j].present = counters
            self.ballots[j].left = counters + self.rows.columns.column[j].n_levels
            counters += 2 * self.rows.columns.column[j].n_levels

    cdef bint elect(self) except -1 nogil:
        """Set `elected`, all but its gain, or return False if the resamples name no two sides."""
        cdef int repeat, j, column = 0, p = self.rows.columns.n_columns
        cdef Py_ssize_t cells
        cdef double lead
        if not self.whole.node.sorted:
            self.whole.splitter.rows.sort(self.whole.node)
        for j in range(p):
            self.ballots[j].wins, self.ballots[j].gain = 0, 0
        for repeat in range(self.repeats):
            check_stop(self.rows.stop)
            self.root = self.rows.reset(self.draw_rows())
            self.draw_columns()
            self.part.load(&self.root)
            self.winners[repeat] = -1
            if not self.part.score > 0:
                continue
            self.rows.open_window(&self.root)
            cells = <Py_ssize_t>self.root.end * self.n_drawn
            self.rows.team.run(filter_pass, <void*>self, self.n_drawn, cells)
            self.root.sorted = True
            check_stop(self.rows.stop)
            if self.part.search(self.drawn, self.n_drawn, 0):
                self.count_vote(repeat)
        for j in range(1, p):
            lead = self.ballots[j].wins - self.ballots[column].wins
            if not lead:
                lead = self.ballots[j].gain - self.ballots[column].gain - self.whole.splitter.tolerance
            if lead > 0:
                column = j
        self.elected, self.wins = Division(0, NAN, column, -1, 0), self.ballots[column].wins
        if not self.wins:
            return False
        if self.rows.columns.column[column].n_levels:
            return self.place_levels(column)
        self.elected.threshold = self.median_threshold(column)
        return True

    cdef int draw_rows(self) noexcept nogil:
        """Draw with replacement, list the rows that were drawn, and count those."""
        cdef const int* rows = self.whole.splitter.rows.rows + self.whole.node.start
        cdef int i, size = 0, count = self.whole.node.end - self.whole.node.start
        cdef Py_ssize_t _
        for i in range(count):
            self.counts[rows[i]] = 0
        for _ in range(<Py_ssize_t>max(2, rint(self.share * count))):
            self.counts[rows[<int>(next_uniform(&self.generator.twister) * count)]] += 1
        for i in range(count):
            self.rows.rows[size] = rows[i]
            size += self.counts[rows[i]] > 0
        return size

    cdef void draw_columns(self) noexcept nogil:
        """Draw without replacement and in rising order: each column has the chance wanted / left."""
        cdef int j, taken = 0, p = self.rows.columns.n_columns
        for j in range(p):
            self.drawn[taken] = j
            if self.n_drawn == p or next_uniform(&self.generator.twister) * (p - j) < self.n_drawn - taken:
                taken += 1

    cdef void filter_list(self, int column) noexcept nogil:
        """A resample's sorted rows are the node's, less those that were not drawn."""
        cdef const double* counts = self.counts
        cdef const int* rows
        if self.rows.list_of[column] < 0 or self.rows.stop[0]:
            return
        cdef int* out = self.rows.sorted_list(self.rows.list_of[column], &self.root)
        cdef int i, count = self.whole.splitter.sorted_rows(column, &rows)
        for i in range(count):
            out[0] = rows[i]
            out += counts[rows[i]] > 0

    cdef void count_vote(self, int repeat) noexcept nogil:
        cdef int i, level, column = self.part.best.column
        cdef int n_levels = self.rows.columns.column[column].n_levels
        cdef Ballot* ballot = &self.ballots[column]
        cdef const int* sides = self.part.levels.sides
        cdef Py_ssize_t agreement = 0
        self.winners[repeat], self.thresholds[repeat] = column, self.part.best.threshold
        if not ballot.wins:
            memset(ballot.present, 0, 2 * n_levels * sizeof(int))
        ballot.wins += 1
        ballot.gain += self.part.best.gain
        if not n_levels:
            return
        # With three classes or more, either side may come out as the left. Turn it to suit the votes so far.
        for i in range(self.part.levels.n_sides if self.part.splitter.criterion.n_sums > 2 else 0):
            level = sides[i] >> 1
            agreement += (1 - 2 * (sides[i] & 1)) * (2 * ballot.left[level] - ballot.present[level])
        for i in range(self.part.levels.n_sides):
            ballot.present[sides[i] >> 1] += 1
            ballot.left[sides[i] >> 1] += sides[i] & 1 == (HIGH if agreement < 0 else LOW)

    cdef double median_threshold(self, int column) noexcept nogil:
        cdef int repeat, count = 0
        for repeat in range(self.repeats):
            self.order[count] = repeat
            count += self.winners[repeat] == column
        sort_by_value(self.order, count, self.thresholds, self.winners)
        cdef double lower = self.thresholds[self.order[(count - 1) // 2]]
        cdef double upper = self.thresholds[self.order[count // 2]]
        return min(max(lower / 2 + upper / 2, lower), upper)

    cdef int verdict(self, const Ballot* ballot, int level) noexcept nogil:
        """The side whose limit the level meets, or NEITHER if it meets both or none, or was never drawn."""
        if not ballot.present[level]:
            return NEITHER
        cdef double share = <double>ballot.left[level] / ballot.present[level]
        if (share >= self.min_left) == (share <= self.max_right):
            return NEITHER
        return LOW if share >= self.min_left else HIGH

    cdef bint place_levels(self, int column) except -1 nogil:
        """An undecided level joins the side of decided ones whose impurity it raises less."""
        cdef const Criterion* criterion = self.whole.splitter.criterion
        cdef const Table* table = self.whole.splitter.tabulate(column)
        cdef double* low = self.tallies
        cdef double* high = self.tallies + table.width
        cdef double margin
        cdef int i, side
        memset(low, 0, 2 * table.width * sizeof(double))
        for i in range(table.size):
            side = self.verdict(&self.ballots[column], <int>table.values[i])
            if side != NEITHER:
                merge(criterion, low if side == LOW else high, entry(table, i), 1)
        if not (low[WEIGHT] and high[WEIGHT]):
            return False
        for i in range(table.size):
            side = self.verdict(&self.ballots[column], <int>table.values[i])
            if side == NEITHER:
                margin = side_impurity(criterion, low, entry(table, i), 1) - impurity(criterion, low)
                margin -= side_impurity(criterion, high, entry(table, i), 1) - impurity(criterion, high)
                side = HIGH if margin > self.whole.splitter.tolerance else LOW
            self.sides[i] = 2 * <int>table.values[i] + side
        self.n_sides = table.size
        return True


cdef void filter_pass(void* context, int place, int member) noexcept nogil:
    (<Resampler>context).filter_list((<Resampler>context).drawn[place])
