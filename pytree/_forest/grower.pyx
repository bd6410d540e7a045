"""How a forest's tree values a node, draws its columns, and chooses among their cuts."""

from libc.math cimport INFINITY, nextafter
from libc.stdint cimport uint64_t
from libc.string cimport memcpy, memmove, memset

from pytree._core.criteria cimport COUNT, Criterion, add_row, base_of, gain
from pytree._core.finder cimport Cut
from pytree._core.grow cimport Grower, span_at, split_at, stats_at
from pytree._core.memory cimport Buffer, address, hold
from pytree._core.rows cimport Rows, Span
from pytree._core.split cimport FACTOR, HIGH, LEAF, LOW, NEITHER, NUMERIC, Split, leaf_at, side_of
from pytree._core.table cimport Table
from pytree._core.target cimport Target
from pytree._forest.draws cimport below, draw_next
from pytree._forest.sampler cimport Sampler
from pytree._forest.subsets cimport MOST_LEVELS_IN_FULL, room_for_subsets, try_random_subsets
from pytree._split cimport Splitter

import numpy as np

from pytree._core.nodes import SPLIT, Nodes


cdef enum:  # the numbers of a node
    VALUE  # its mean, or its class
    SIZE  # its weight
    GAIN  # of its split
    N_NUMBERS

cdef enum:
    MOST_TRIES = 30


class NoSplit(Exception):
    """No sample gave a classification tree with a split."""


cdef class ForestGrower(Grower):
    """Grows trees one after another. It writes each tree's weights into the target.

    `class_weights` is None in regression, and `max_splits` is negative if there is no limit.
    """

    cdef Sampler sampler
    cdef Criterion* criterion
    cdef Buffer kept_splits, kept_levels, kept_values
    cdef uint64_t state
    cdef int mtry, nodesize, max_splits
    cdef double whole_mean
    cdef const double* class_weights
    cdef double* weights
    cdef double* tallies  # of the low side, the high side and the rows that lack a value
    cdef double* subset_room
    cdef int* pool  # the columns, with the drawn ones first
    cdef int* together  # the drawn columns that the splitter can compare
    cdef char* apart  # whether a column needs more than the splitter's search
    cdef list memory

    def __init__(
        self, Rows rows, Target target, Sampler sampler, class_weights, int mtry, int nodesize,
        int max_splits, int sort_below,
    ):
        cdef int j, p = rows.columns.n_columns, width = target.criterion.width, most_levels = 0
        super().__init__(Splitter(rows, target), N_NUMBERS)
        self.criterion, self.sampler, self.memory = &target.criterion, sampler, [class_weights]
        self.mtry, self.nodesize, self.max_splits = mtry, nodesize, max_splits
        self.weights = <double*>address(target.weights, np.float64, target.n_rows)
        self.splitter.sort_below, self.splitter.level_class = sort_below, 0
        if self.criterion.classes:
            self.class_weights = <double*>address(class_weights, np.float64, self.criterion.n_sums)
            self.splitter.part_equal_levels, self.fewest_to_split = True, max(2, nodesize)
        else:
            self.whole_mean = target.response.mean()
        self.tallies = <double*>hold(self.memory, 3 * width * sizeof(double))
        self.pool = <int*>hold(self.memory, 2 * p * sizeof(int))
        self.together, self.apart = self.pool + p, <char*>hold(self.memory, p)
        for j in range(p):
            self.apart[j] = rows.columns.column[j].has_missing or self.has_many_levels(j)
            if self.has_many_levels(j):
                most_levels = max(most_levels, min(rows.columns.column[j].n_levels, rows.capacity))
        self.subset_room = <double*>hold(self.memory, room_for_subsets(most_levels, width) * sizeof(double))

    def grow_trees(self, seeds):
        """Return the trees' `Nodes`, each node's value, draws (trees by rows) and gains (trees by columns)."""
        cdef Py_ssize_t tree, n_trees = len(seeds)
        cdef Py_ssize_t n = self.rows.columns.n_rows, p = self.rows.columns.n_columns
        draws, gains = np.empty((n_trees, n), np.int32), np.zeros((n_trees, p))
        roots = np.empty(n_trees, np.int32)
        cdef const uint64_t* seed = <uint64_t*>address(seeds, np.uint64, n_trees)
        cdef int* counts = <int*>address(draws, np.int32, n_trees * n)
        cdef int* root = <int*>address(roots, np.int32, n_trees)
        cdef double* gained = <double*>address(gains, np.float64, n_trees * p)
        self.kept_splits, self.kept_levels = Buffer(SPLIT), Buffer(np.int32)
        self.kept_values = Buffer(np.int32 if self.criterion.classes else np.float64)
        with nogil:
            for tree in range(n_trees):
                self.grow_one(seed[tree], counts + tree * n)
                if tree == 0:
                    self.kept_splits.reserve(self.splits.size * n_trees * 9 // 8)
                    self.kept_values.reserve(self.splits.size * n_trees * 9 // 8)
                root[tree] = self.kept_splits.size
                self.keep(gained + tree * p)
        nodes = Nodes(contents(self.kept_splits), self.kept_levels.array(), roots)
        return nodes, contents(self.kept_values), draws, gains

    cdef int grow_one(self, uint64_t seed, int* counts) except -1 nogil:
        cdef int j, size, _
        self.state = seed
        for j in range(self.rows.columns.n_columns):
            self.pool[j] = j
        for _ in range(MOST_TRIES):
            self.sampler.draw(&self.state, counts)
            size = self.weigh_rows(counts)
            if self.max_splits < 0:
                self.depth_first(size)
            else:
                self.leaf_by_leaf(size, self.max_splits)
            if self.splits.size > 1 or not self.criterion.classes:
                return 0
        with gil:
            raise NoSplit

    cdef int weigh_rows(self, const int* counts) noexcept nogil:
        """Give the tree the rows that were drawn, each weighing as often as it was, and count them."""
        cdef const int* classes = self.criterion.classes
        cdef int* rows = self.rows.rows
        cdef int row, size = 0
        for row in range(self.rows.columns.n_rows):
            self.weights[row] = counts[row] * (self.class_weights[classes[row]] if classes else 1)
            rows[size] = row
            size += counts[row] > 0
        return size

    cdef int keep(self, double* gains) except -1 nogil:
        """Append the tree to those kept, and add up the gain of each column."""
        cdef int node, first = self.kept_splits.size, listed = self.kept_levels.size, count = self.splits.size
        cdef Split* kept = <Split*>self.kept_splits.push(count)
        cdef void* values = self.kept_values.push(count)
        cdef Split* split
        memcpy(kept, self.splits.data, count * sizeof(Split))
        memcpy(self.kept_levels.push(self.levels.size), self.levels.data, self.levels.size * sizeof(int))
        for node in range(count):
            split = &kept[node]
            if self.criterion.classes:
                (<int*>values)[node] = <int>stats_at(self, node)[VALUE]
            else:
                (<double*>values)[node] = stats_at(self, node)[VALUE]
            if split.kind != LEAF:
                gains[split.column] += stats_at(self, node)[GAIN]
                if split.fallback == NEITHER:
                    split.fallback = stats_at(self, split.child[HIGH])[SIZE] > stats_at(self, split.child[LOW])[SIZE]
                if split.kind == FACTOR:
                    split.threshold += listed
            split.child[LOW] += first
            split.child[HIGH] += first
        return 0

    cdef bint assess(self, int node) except -1 nogil:
        cdef const Span* span = span_at(self, node)
        cdef const int* rows = self.rows.rows + span.start
        cdef double* stats = stats_at(self, node)
        cdef int count = span.end - span.start
        if self.criterion.classes:
            return self.assess_classes(rows, count, stats) and (count > self.nodesize or node == 0)
        return self.assess_response(rows, count, stats) and (stats[SIZE] > self.nodesize or node == 0)

    cdef bint assess_response(self, const int* rows, int count, double* stats) noexcept nogil:
        """Find the mean, and say whether the response varies."""
        cdef const double* response = self.criterion.response
        cdef double shift, weight = 0, total = 0, spread = 0, first = response[rows[0]]
        cdef int i
        for i in range(count):
            shift = response[rows[i]] - first
            weight += self.weights[rows[i]]
            total += self.weights[rows[i]] * shift
            spread += abs(shift)
        stats[VALUE], stats[SIZE] = first + total / weight, weight
        return spread > 0

    cdef bint assess_classes(self, const int* rows, int count, double* stats) noexcept nogil:
        """Find the heaviest class, and say whether there is any other."""
        cdef const int* classes = self.criterion.classes
        cdef double* sums = self.tallies
        cdef double weight = 0, heaviest = 0
        cdef int i, ties = 0, others = 0, first = classes[rows[0]]
        for i in range(count):
            weight += self.weights[rows[i]]
            others |= classes[rows[i]] ^ first
        stats[VALUE], stats[SIZE] = first, weight
        if not others:
            return False
        memset(sums, 0, self.criterion.n_sums * sizeof(double))
        for i in range(count):
            sums[classes[rows[i]]] += self.weights[rows[i]]
        for i in range(self.criterion.n_sums):
            heaviest = max(heaviest, sums[i])
        for i in range(self.criterion.n_sums):
            if sums[i] >= heaviest * (1 - 1e-12):
                ties += 1
                if ties == 1 or below(&self.state, ties) == 0:
                    stats[VALUE] = i
        return True

    cdef bint choose(self, int node) except -1 nogil:
        """The columns are drawn in random order, so the first of equals is a random one."""
        cdef double* stats = stats_at(self, node)
        cdef Split* split = split_at(self, node)
        cdef int i, column, n_together = 0, winner = -1, ties = 0
        for i in range(self.mtry):
            column = self.together[n_together] = draw_next(&self.state, self.pool, self.rows.columns.n_columns, i)
            n_together += not self.apart[column]
        self.splitter.load(span_at(self, node), stats[VALUE])
        self.splitter.tolerance = 1e-12 * stats[SIZE]
        if not self.criterion.classes:
            self.splitter.tolerance *= self.splitter.spread * self.splitter.spread
        stats[GAIN] = self.splitter.floor = self.least_gain()
        if n_together and self.splitter.search(self.together, n_together):
            winner, ties, stats[GAIN] = self.splitter.best[0], self.splitter.n_best, self.splitter.most
        for i in range(self.mtry if n_together < self.mtry else 0):
            if self.apart[self.pool[i]] and self.challenge(node, self.pool[i], &ties):
                winner = -1
        if winner >= 0:
            self.levels.size = span_at(self, node).listed
            self.describe(node, self.any_best_cut(winner), split)
        return ties > 0

    cdef inline double least_gain(self) noexcept nogil:
        return -self.splitter.tolerance if self.criterion.classes else self.splitter.tolerance

    cdef inline bint has_many_levels(self, int column) noexcept nogil:
        return self.criterion.n_sums > 2 and self.rows.columns.column[column].n_levels > MOST_LEVELS_IN_FULL

    cdef const Cut* any_best_cut(self, int column) except NULL nogil:
        cdef const Cut* cut = &self.splitter.cuts[column]
        if not cut.tied:
            return cut
        cdef int count = self.splitter.list_cuts(column, cut.gain - self.splitter.tolerance)
        return &self.splitter.tied[below(&self.state, count)]

    cdef bint challenge(self, int node, int column, int* ties) except -1 nogil:
        """Search one column, and make its cut the node's split if it beats the `ties` best so far."""
        cdef Split trial = leaf_at(node)
        cdef double* stats = stats_at(self, node)
        cdef double tolerance = self.splitter.tolerance
        cdef bint has_missing = self.rows.columns.column[column].has_missing
        cdef int listed = self.levels.size, first = span_at(self, node).listed
        self.splitter.floor = -tolerance if has_missing else stats[GAIN] - tolerance
        cdef double gained = self.search_alone(node, column, &trial)
        if trial.kind != LEAF and has_missing:
            gained = self.place_missing(node, &trial)
        if trial.kind == LEAF or gained < max(stats[GAIN] - tolerance, self.least_gain()):
            self.levels.size = listed
            return False
        ties[0] = 1 if gained > stats[GAIN] + tolerance else ties[0] + 1
        if below(&self.state, ties[0]):
            self.levels.size = listed
            return False
        cdef int* levels = <int*>self.levels.data
        memmove(levels + first, levels + listed, (self.levels.size - listed) * sizeof(int))
        self.levels.size -= listed - first
        if trial.kind == FACTOR:
            trial.threshold = first
        split_at(self, node)[0], stats[GAIN] = trial, gained
        return True

    cdef double search_alone(self, int node, int column, Split* split) except? -2 nogil:
        """Describe in `split` the column's best cut of the rows that have a value, and return its gain."""
        cdef const Table* table
        cdef double gained
        if self.has_many_levels(column):
            table = self.splitter.tabulate(column)
            if table.size > MOST_LEVELS_IN_FULL:
                gained = try_random_subsets(
                    self.criterion, table, &self.state, self.subset_room, self.splitter.sides
                )
                if gained >= 0:
                    split.column, split.unlisted = column, below(&self.state, 2)
                    self.list_levels(split, self.splitter.sides, table.size)
                return gained
        if not self.splitter.search(&column, 1):
            return -1
        self.describe(node, self.any_best_cut(column), split)
        return self.splitter.most

    cdef double place_missing(self, int node, Split* split) noexcept nogil:
        """Send the rows that lack a value to the side that gains more, and return the gain over all rows."""
        cdef const double* values = self.rows.columns.column[split.column].values
        cdef const double* total = self.splitter.total
        cdef const int* rows = self.rows.rows
        cdef int i, side, width = self.criterion.width
        cdef double* missing = self.tallies + NEITHER * width
        cdef double base = base_of(self.criterion, total)
        memset(self.tallies, 0, 3 * width * sizeof(double))
        for i in range(span_at(self, node).start, span_at(self, node).end):
            side = side_of(split, <int*>self.levels.data, values[rows[i]])
            add_row(self.criterion, self.tallies + side * width, self.splitter.amounts, rows[i])
        cdef double if_high = gain(self.criterion, self.tallies, total, base)
        if not missing[COUNT]:
            return if_high
        cdef double if_low = gain(self.criterion, self.tallies + HIGH * width, total, base)
        if abs(if_high - if_low) <= self.splitter.tolerance:
            split.fallback = below(&self.state, 2)
        else:
            split.fallback = HIGH if if_high > if_low else LOW
        return max(if_low, if_high)

    cdef int describe(self, int node, const Cut* found, Split* split) except -1 nogil:
        cdef Cut cut = found[0]
        cdef double middle
        split.column, split.fallback = cut.column, NEITHER
        if self.rows.columns.column[cut.column].n_levels:
            return self.describe_levels(node, &cut, split)
        middle = cut.lower / 2 + cut.upper / 2
        split.kind, split.unlisted = NUMERIC, NEITHER
        split.threshold = nextafter(middle if cut.lower <= middle < cut.upper else cut.lower, INFINITY)
        return 0

    cdef int describe_levels(self, int node, const Cut* cut, Split* split) except -1 nogil:
        """List the sides of the levels in the node, and place the absent ones as R does."""
        cdef int i, count = self.splitter.level_sides(cut)
        cdef int* sides = self.splitter.sides
        cdef const Table* table = &self.splitter.benches[0].table
        cdef double middle
        if not self.criterion.classes:
            middle = (table.scores[table.order[cut.above - 1]] + table.scores[table.order[cut.above]]) / 2
            split.unlisted = HIGH if self.whole_mean - stats_at(self, node)[VALUE] > middle else LOW
        elif self.rows.columns.column[cut.column].n_levels <= MOST_LEVELS_IN_FULL:
            split.unlisted = HIGH
            if sides[count - 1] & 1 == LOW:
                for i in range(count):
                    sides[i] ^= 1
        else:
            split.unlisted = LOW if self.criterion.n_sums == 2 else below(&self.state, 2)
        return self.list_levels(split, sides, count)


cdef object contents(Buffer buffer):
    """The records of a buffer that will not be written again."""
    return buffer.storage[:buffer.size * buffer.item_size].view(buffer.dtype)
