"""How a forest's tree values a node, draws its columns, and chooses among their cuts."""

from libc.math cimport INFINITY, NAN, nextafter
from libc.stdint cimport uint64_t
from libc.string cimport memcpy, memmove, memset

from pytree._core.columns cimport Column
from pytree._core.criteria cimport COUNT, SUMS, WEIGHT, Criterion, add_row, base_of, gain, impurity
from pytree._core.finder cimport Cut
from pytree._core.grow cimport Grower, span_at, split_at, stats_at
from pytree._core.memory cimport Buffer, address, hold
from pytree._core.rows cimport Rows, Span
from pytree._core.sides cimport mark_by_key
from pytree._core.split cimport FACTOR, HIGH, LEAF, LOW, NEITHER, NUMERIC, Split, leaf_at, side_of
from pytree._core.table cimport Table
from pytree._core.target cimport Target
from pytree._forest.draws cimport below, draw_next
from pytree._forest.left_out cimport route_left_out
from pytree._forest.sampler cimport Sampler
from pytree._forest.subsets cimport MOST_LEVELS_IN_FULL, room_for_subsets, try_random_subsets
from pytree._split cimport Splitter

import numpy as np

from pytree._core.nodes import SPLIT, Nodes


cdef enum:  # the numbers of a node
    VALUE  # its mean, or its class
    SIZE  # its weight
    GAIN  # of its split
    BELOW  # the rows on either side of its cut, while its threshold is NaN
    ABOVE
    N_NUMBERS

cdef enum:
    MOST_TRIES = 30
    CENTRED_FROM = 300  # rows
    FEW_ROWS = 4


class NoSplit(Exception):
    """No sample gave a classification tree with a split."""


cdef class ForestGrower(Grower):
    """Grows trees one after another. It writes each tree's weights into the target.

    `classes` and `class_weights` are None in regression, and `max_splits` is negative if there is no limit.
    Two classes come as a target of squares, 1 for the first: that has half Gini's gain, and is quicker.
    """

    cdef Sampler sampler
    cdef Criterion* criterion
    cdef Buffer kept_splits, kept_levels, kept_values
    cdef uint64_t state
    cdef int n_classes, mtry, nodesize, max_splits
    cdef double whole_mean
    cdef double centre  # of the node in hand
    cdef const int* classes
    cdef const double* class_weights
    cdef double* weights
    cdef double* tallies  # of the low side, the high side and the rows that lack a value
    cdef double* subset_room
    cdef int* pool  # the columns, with the drawn ones first
    cdef int* together  # the drawn columns that the splitter can compare
    cdef list memory

    def __init__(
        self, Rows rows, Target target, Sampler sampler, classes, class_weights, int mtry, int nodesize,
        int max_splits, int sort_below,
    ):
        cdef int j, p = rows.columns.n_columns, width = target.criterion.width, most_levels = 0
        super().__init__(Splitter(rows, target), N_NUMBERS)
        self.criterion, self.sampler, self.memory = &target.criterion, sampler, [classes, class_weights]
        self.mtry, self.nodesize, self.max_splits = mtry, nodesize, max_splits
        self.weights = <double*>address(target.weights, np.float64, target.n_rows)
        self.splitter.sort_below, self.splitter.rows_for_values = sort_below, True
        if classes is not None:
            self.n_classes, self.classes = len(class_weights), <int*>address(classes, np.int32, target.n_rows)
            self.class_weights = <double*>address(class_weights, np.float64, self.n_classes)
            self.splitter.part_equal_levels, self.fewest_to_split = True, max(2, nodesize)
        else:
            self.whole_mean = target.response.mean()
        self.tallies = <double*>hold(self.memory, 3 * width * sizeof(double))
        self.pool = <int*>hold(self.memory, 2 * p * sizeof(int))
        self.together = self.pool + p
        for j in range(p):
            if self.has_many_levels(j):
                most_levels = max(most_levels, min(rows.columns.column[j].n_levels, rows.capacity))
        self.subset_room = <double*>hold(self.memory, room_for_subsets(most_levels, width) * sizeof(double))

    def grow_trees(self, seeds):
        """Return the trees' `Nodes`, each node's value, and for each tree its draws, stops and gains.

        A stop is the leaf of a row that the tree left out, or -1. Gains are by column.
        """
        cdef Py_ssize_t tree, n_trees = len(seeds)
        cdef Py_ssize_t n = self.rows.columns.n_rows, p = self.rows.columns.n_columns
        draws, gains = np.empty((n_trees, n), np.int32), np.zeros((n_trees, p))
        roots, stops = np.empty(n_trees, np.int32), np.full((n_trees, n), -1, np.int32)
        cdef int* stop = <int*>address(stops, np.int32, n_trees * n)
        cdef const uint64_t* seed = <uint64_t*>address(seeds, np.uint64, n_trees)
        cdef int* counts = <int*>address(draws, np.int32, n_trees * n)
        cdef int* root = <int*>address(roots, np.int32, n_trees)
        cdef double* gained = <double*>address(gains, np.float64, n_trees * p)
        self.kept_splits, self.kept_levels = Buffer(SPLIT), Buffer(np.int32)
        self.kept_values = Buffer(np.int32 if self.classes else np.float64)
        with nogil:
            for tree in range(n_trees):
                self.grow_one(seed[tree], counts + tree * n)
                self.fetch_thresholds()
                if tree == 0:
                    self.kept_splits.reserve(self.splits.size * n_trees * 9 // 8)
                    self.kept_values.reserve(self.splits.size * n_trees * 9 // 8)
                root[tree] = self.kept_splits.size
                self.keep(gained + tree * p)
                route_left_out(
                    self, <Split*>self.kept_splits.data, <int*>self.kept_levels.data, root[tree],
                    counts + tree * n, stop + tree * n,
                )
        nodes = Nodes(contents(self.kept_splits), self.kept_levels.array(), roots)
        return nodes, contents(self.kept_values), draws, stops, gains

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
            if self.splits.size > 1 or not self.classes:
                return 0
        with gil:
            raise NoSplit

    cdef int weigh_rows(self, const int* counts) noexcept nogil:
        """Give the tree the rows that were drawn, each weighing as often as it was, and count them."""
        cdef const int* classes = self.classes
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
            if self.classes:
                (<int*>values)[node] = <int>stats_at(self, node)[VALUE]
            else:
                (<double*>values)[node] = stats_at(self, node)[VALUE]
            if split.kind != LEAF:
                gains[split.column] += max(stats_at(self, node)[GAIN], 0) * (2 if self.n_classes == 2 else 1)
                if split.fallback == NEITHER:
                    low, high = stats_at(self, split.child[LOW]), stats_at(self, split.child[HIGH])
                    split.fallback = HIGH if high[SIZE] > low[SIZE] else LOW
                if split.kind == FACTOR:
                    split.threshold += listed
            split.child[LOW] += first
            split.child[HIGH] += first
        return 0

    cdef bint assess(self, int node) except -1 nogil:
        cdef Span* span = span_at(self, node)
        cdef double* stats = stats_at(self, node)
        cdef const double* total = self.splitter.total
        cdef int count = span.end - span.start, first = self.rows.rows[span.start]
        # Any of the node's responses keeps the digits. Only the bounds of a large node need the mean.
        self.centre = 0 if self.criterion.classes else self.criterion.response[first]
        self.splitter.load(span, self.centre)
        stats[SIZE], stats[VALUE] = total[WEIGHT], self.centre + total[SUMS] / total[WEIGHT]
        cdef bint varies = self.splitter.spread > 0
        if self.criterion.classes:
            varies = total[SUMS + self.classes[first]] < total[WEIGHT]
        elif varies and count >= CENTRED_FROM:
            self.centre = stats[VALUE]
            self.splitter.load(span, self.centre)
        if self.classes:
            stats[VALUE] = self.heaviest_class(stats[VALUE]) if varies else self.classes[first]
        return varies and ((count if self.classes else total[WEIGHT]) > self.nodesize or node == 0)

    cdef int heaviest_class(self, double mean) noexcept nogil:
        cdef const double* sums = self.splitter.total + SUMS
        cdef double heaviest = 0
        cdef int k, chosen = 0, ties = 0
        if self.n_classes == 2:
            return below(&self.state, 2) if abs(mean - 0.5) < 1e-12 else mean < 0.5
        for k in range(self.n_classes):
            heaviest = max(heaviest, sums[k])
        for k in range(self.n_classes):
            if sums[k] >= heaviest * (1 - 1e-12):
                ties += 1
                if ties == 1 or below(&self.state, ties) == 0:
                    chosen = k
        return chosen

    cdef bint choose(self, int node) except -1 nogil:
        """The columns are drawn in random order, so the first of equals is a random one."""
        cdef double* stats = stats_at(self, node)
        cdef int i, column, n_together = 0, winner = -1, ties = 0
        cdef int count = span_at(self, node).end - span_at(self, node).start
        cdef double scale = 1 if self.classes else self.splitter.spread
        self.splitter.tolerance = 1e-12 * stats[SIZE] * scale * scale
        stats[GAIN] = self.splitter.floor = self.least_gain()
        if count <= (FEW_ROWS if self.classes else 2):
            return self.choose_in_turn(node)
        for i in range(self.mtry):
            column = self.together[n_together] = self.draw_column(i)
            n_together += not self.is_apart(column, count)
        if n_together and self.splitter.search(self.together, n_together):
            winner, ties, stats[GAIN] = self.splitter.best[0], self.splitter.n_best, self.splitter.most
        for i in range(self.mtry if n_together < self.mtry else 0):
            if self.is_apart(self.pool[i], count) and self.challenge(node, self.pool[i], &ties):
                winner = -1
        if winner >= 0:
            self.levels.size = span_at(self, node).listed
            self.describe(self.any_best_cut(winner), split_at(self, node), stats)
        return ties > 0

    cdef bint choose_in_turn(self, int node) except -1 nogil:
        """Among a few rows, some column soon leaves no impurity, and the rest need not be drawn."""
        cdef const double* total = self.splitter.total
        cdef double whole = -INFINITY  # what such a split gains; any cut of two rows is one
        cdef int i, ties = 0
        if self.criterion.classes:
            whole = impurity(self.criterion, total)
        elif self.classes:
            whole = abs(total[SUMS]) * (1 - abs(total[SUMS]) / total[WEIGHT])
        for i in range(self.mtry):
            if self.challenge(node, self.draw_column(i), &ties):
                if stats_at(self, node)[GAIN] >= whole - self.splitter.tolerance:
                    break
        return ties > 0

    cdef inline int draw_column(self, int drawn) noexcept nogil:
        return draw_next(&self.state, self.pool, self.rows.columns.n_columns, drawn)

    cdef inline bint is_apart(self, int column, int count) noexcept nogil:
        """Whether a column needs more than the splitter's search, in a node of `count` rows."""
        return self.rows.columns.column[column].has_missing or (
            self.has_many_levels(column) and count > MOST_LEVELS_IN_FULL
        )

    cdef inline double least_gain(self) noexcept nogil:
        return -self.splitter.tolerance if self.classes else self.splitter.tolerance

    cdef inline bint has_many_levels(self, int column) noexcept nogil:
        return self.n_classes > 2 and self.rows.columns.column[column].n_levels > MOST_LEVELS_IN_FULL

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
        cdef double numbers[N_NUMBERS]
        cdef double gained = self.search_alone(column, &trial, numbers)
        if trial.kind != LEAF and has_missing:
            gained = self.place_missing(node, &trial)
        if trial.kind == LEAF or gained < max(stats[GAIN] - tolerance, self.least_gain()):
            self.levels.size = listed
            return False
        ties[0] = 1 if gained > stats[GAIN] + tolerance else ties[0] + 1
        if ties[0] > 1 and below(&self.state, ties[0]):
            self.levels.size = listed
            return False
        cdef int* levels = <int*>self.levels.data
        memmove(levels + first, levels + listed, (self.levels.size - listed) * sizeof(int))
        self.levels.size -= listed - first
        if trial.kind == FACTOR:
            trial.threshold = first
        elif trial.threshold != trial.threshold:
            stats[BELOW], stats[ABOVE] = numbers[BELOW], numbers[ABOVE]
        split_at(self, node)[0], stats[GAIN] = trial, gained
        return True

    cdef double search_alone(self, int column, Split* split, double* stats) except? -2 nogil:
        """Describe in `split` the column's best cut of the rows that have a value, and return its gain."""
        cdef const Table* table
        cdef double gained
        if self.has_many_levels(column) and self.splitter.total[COUNT] > MOST_LEVELS_IN_FULL:
            table = self.splitter.tabulate(column)
            if table.size > MOST_LEVELS_IN_FULL:
                gained = try_random_subsets(
                    self.criterion, table, &self.state, self.subset_room, self.splitter.sides
                )
                if gained >= 0:
                    split.column, split.unlisted = column, below(&self.state, 2)
                    self.list_levels(split, self.splitter.sides, table.size)
                return gained
            self.splitter.best_subset(table, column)
        else:
            self.splitter.search(&column, 1)
        if self.splitter.cuts[column].column < 0:
            return -1
        gained = self.splitter.cuts[column].gain
        self.describe(self.any_best_cut(column), split, stats)
        return gained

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

    cdef int describe(self, const Cut* found, Split* split, double* stats) except -1 nogil:
        """Values are slow to fetch one by one. Where keys can divide the rows, the threshold waits."""
        cdef Cut cut = found[0]
        cdef const Column* column = &self.rows.columns.column[cut.column]
        split.column, split.fallback = cut.column, NEITHER
        if column.n_levels:
            return self.describe_levels(&cut, split)
        split.kind, split.unlisted = NUMERIC, NEITHER
        if cut.lower == cut.lower:
            split.threshold = threshold_between(cut.lower, cut.upper)
        elif column.has_missing or column.keys[cut.below] == column.keys[cut.above]:
            split.threshold = threshold_between(column.values[cut.below], column.values[cut.above])
        else:
            split.threshold, stats[BELOW], stats[ABOVE] = NAN, cut.below, cut.above
        return 0

    cdef int send(self, int node) except -1 nogil:
        cdef const Split* split = split_at(self, node)
        cdef const Span* span = span_at(self, node)
        cdef const Column* column = &self.rows.columns.column[split.column]
        if split.threshold == split.threshold:
            return Grower.send(self, node)
        mark_by_key(
            column, column.keys[<int>stats_at(self, node)[BELOW]], NAN, NEITHER, self.rows.rows + span.start,
            span.end - span.start, self.rows.side,
        )
        return 0

    cdef void fetch_thresholds(self) noexcept nogil:
        cdef const double* values
        cdef const double* stats
        cdef int* waiting = self.rows.scratch[0].rows
        cdef int i, count = 0
        for i in range(self.splits.size):
            waiting[count] = i
            count += split_at(self, i).threshold != split_at(self, i).threshold
        for i in range(count):
            split, stats = split_at(self, waiting[i]), stats_at(self, waiting[i])
            values = self.rows.columns.column[split.column].values
            split.threshold = threshold_between(values[<int>stats[BELOW]], values[<int>stats[ABOVE]])

    cdef int describe_levels(self, const Cut* cut, Split* split) except -1 nogil:
        """List the sides of the levels in the node, and place the absent ones as R does."""
        cdef int i, count = self.splitter.level_sides(cut)
        cdef int* sides = self.splitter.sides
        cdef const Table* table = &self.splitter.benches[0].table
        cdef double middle
        if not self.classes:
            middle = (table.scores[table.order[cut.above - 1]] + table.scores[table.order[cut.above]]) / 2
            split.unlisted = HIGH if self.whole_mean - self.centre > middle else LOW
        elif self.rows.columns.column[cut.column].n_levels <= MOST_LEVELS_IN_FULL:
            split.unlisted = HIGH
            if sides[count - 1] & 1 == LOW:
                for i in range(count):
                    sides[i] ^= 1
        else:
            split.unlisted = LOW if self.n_classes == 2 else below(&self.state, 2)
        return self.list_levels(split, sides, count)


cdef inline double threshold_between(double lower, double upper) noexcept nogil:
    """R's rule is ``x <= middle``, so the threshold is the next double up."""
    cdef double middle = lower / 2 + upper / 2
    return nextafter(middle if lower <= middle < upper else lower, INFINITY)


cdef object contents(Buffer buffer):
    """The records of a buffer that will not be written again."""
    return buffer.storage[:buffer.size * buffer.item_size].view(buffer.dtype)
