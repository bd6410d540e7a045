"""DecTree's stopping rules, and its choice between the plain search and the majestic rule."""

from libc.math cimport NAN
from libc.string cimport memcpy

from pytree._core.criteria cimport SUMS, WEIGHT, Criterion, add_row, base_of, clear, gain
from pytree._core.grow cimport Grower, span_at, split_at, stats_at
from pytree._core.memory cimport hold
from pytree._core.rows cimport Span
from pytree._core.split cimport LEAF, LOW, NUMERIC, Split
from pytree._dectree.levels cimport Division
from pytree._dectree.majestic cimport Resampler
from pytree._dectree.search cimport NodeSearch


cdef enum:  # the numbers of a node, as growth.py reads them; the value is its mean, or the rows of each class
    ROWS
    SCORE
    ENDING
    THRESHOLD
    NUMBER
    QUANTIFICATIONS
    WINS
    VALUE

cdef enum:  # why a node is a leaf, in the order of `ENDINGS` in growth.py
    DIVIDED
    PURE
    FEW_ROWS
    DEEP
    NO_DIVISIONS_LEFT
    SMALL_GAIN
    EMPTY_SIDE

cdef enum:
    PROGRESS_STEPS = 200


cdef class DecTreeGrower(Grower):
    """`resampler` is None unless the tree is majestic. `advance` is told of rows as they reach leaves."""

    cdef NodeSearch search
    cdef Resampler resampler
    cdef double eps
    cdef int max_depth, divisions_left, settled
    cdef bint switch
    cdef int* every
    cdef double* low
    cdef object advance
    cdef list memory

    def __init__(
        self, NodeSearch search, Resampler resampler, double eps, int minnobs, int maxdepth, int maxdivide,
        bint switch, advance,
    ):
        cdef int j, p = search.splitter.columns.n_columns
        super().__init__(search.splitter, VALUE + search.splitter.criterion.n_sums)
        self.search, self.resampler, self.advance = search, resampler, advance
        self.eps, self.switch = eps, switch
        self.fewest_to_split, self.max_depth, self.divisions_left = minnobs + 1, maxdepth, maxdivide
        self.memory = []
        self.low = <double*>hold(self.memory, search.splitter.criterion.width * sizeof(double))
        self.every = <int*>hold(self.memory, p * sizeof(int))
        for j in range(p):
            self.every[j] = j

    cdef bint assess(self, int node) except -1 nogil:
        cdef Span* span = span_at(self, node)
        cdef double* stats = stats_at(self, node)
        self.search.load(span)
        stats[ROWS], stats[SCORE], stats[VALUE] = span.end - span.start, self.search.score, self.search.mean
        stats[THRESHOLD], stats[NUMBER], stats[QUANTIFICATIONS], stats[WINS] = NAN, -1, 0, 0
        if self.splitter.criterion.classes:
            memcpy(stats + VALUE, self.splitter.total + SUMS, (self.width - VALUE) * sizeof(double))
        stats[ENDING] = (
            PURE if not stats[SCORE] > 0
            else FEW_ROWS if stats[ROWS] < self.fewest_to_split
            else DEEP if span.depth >= self.max_depth
            else NO_DIVISIONS_LEFT if not self.divisions_left
            else DIVIDED
        )
        return stats[ENDING] == DIVIDED

    cdef bint choose(self, int node) except -1 nogil:
        cdef double* stats = stats_at(self, node)
        cdef Division chosen
        if self.resampler is not None and stats[ROWS] >= self.resampler.fewest_rows:
            if not self.resampler.elect():
                stats[ENDING] = EMPTY_SIDE if self.resampler.wins else SMALL_GAIN
                return False
            chosen, stats[WINS] = self.resampler.elected, self.resampler.wins
            self.write_split(node, &chosen, self.resampler.sides, self.resampler.n_sides)
            Grower.send(self, node)
            if self.tally_sides(node) < self.search.least_gain(self.eps):
                stats[ENDING], self.levels.size = SMALL_GAIN, span_at(self, node).listed
                return False
        elif self.search.search(self.every, self.rows.columns.n_columns, self.eps):
            chosen = self.search.best
            self.write_split(node, &chosen, self.search.levels.sides, self.search.levels.n_sides)
        else:
            stats[ENDING] = SMALL_GAIN
            return False
        stats[THRESHOLD] = chosen.threshold
        stats[NUMBER], stats[QUANTIFICATIONS] = chosen.number, chosen.count
        self.divisions_left -= 1
        return True

    cdef int write_split(self, int node, const Division* chosen, const int* sides, int count) except -1 nogil:
        cdef Split* split = split_at(self, node)
        split.column = chosen.column
        if self.rows.columns.column[chosen.column].n_levels:
            return self.list_levels(split, sides, count)
        split.kind, split.threshold = NUMERIC, chosen.threshold
        return 0

    cdef double tally_sides(self, int node) noexcept nogil:
        """Tally in `low` the rows that were sent low, and return the gain."""
        cdef const Criterion* criterion = self.splitter.criterion
        cdef int i
        clear(criterion, self.low)
        for i in range(span_at(self, node).start, span_at(self, node).end):
            if self.rows.side[self.rows.rows[i]] == LOW:
                add_row(criterion, self.low, self.splitter.amounts, self.rows.rows[i])
        return gain(criterion, self.low, self.splitter.total, base_of(criterion, self.splitter.total))

    cdef int send(self, int node) except -1 nogil:
        cdef Span* span = span_at(self, node)
        cdef const double* total = self.splitter.total
        cdef double excess = 0
        cdef int k
        Grower.send(self, node)
        if span.depth + 1 >= self.max_depth:
            span.sorted = False  # its children are leaves, which need no sorted lists
        if self.switch:  # the side with the lower mean, or mean class number, goes on the left
            self.tally_sides(node)
            for k in range(SUMS, self.splitter.criterion.width):
                excess += (k - SUMS + 1) * (self.low[k] * total[WEIGHT] - total[k] * self.low[WEIGHT])
            span.high_first = excess > 0
        return 0

    cdef int close(self, int node) except -1 nogil:
        if split_at(self, node).kind == LEAF:
            self.settled += <int>stats_at(self, node)[ROWS]
        if self.settled > max(self.rows.size // PROGRESS_STEPS, PROGRESS_STEPS):
            with gil:
                self.advance(self.settled)
            self.settled = 0
        return 0
