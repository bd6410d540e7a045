"""How R's tree values a node, decides whether to split it, and chooses among equal cuts."""

from libc.math cimport INFINITY, ceil, log
from libc.string cimport memset

from pytree._core.columns cimport Column, is_missing
from pytree._core.criteria cimport GINI, SQUARES, Criterion, weight_of
from pytree._core.finder cimport Cut
from pytree._core.grow cimport Grower, midpoint, span_at, split_at, stats_at
from pytree._core.memory cimport hold
from pytree._core.rows cimport Rows, Span
from pytree._core.split cimport HIGH, LOW, NUMERIC, Split
from pytree._core.target cimport Target
from pytree._split cimport MISSING_STAY, Splitter
from pytree._tree.rounding cimport shortest_between
from pytree._tree.ties cimport Sides, add_to, shell_sort, start_sides, tie_score


cdef enum:  # the numbers of a node; the value is its mean, or the weight of each class
    WEIGHT
    DEVIANCE
    VALUE

cdef enum:
    MOST_ROWS_SCORED = 10000


cdef class TreeGrower(Grower):
    """`root_deviance` is negative unless the rows are those of a subtree."""

    cdef double root_deviance
    cdef Criterion* criterion
    cdef double minsize, mindev, impurity, required, lowest_score
    cdef double* logs
    cdef double* level_sums
    cdef char* ordered
    cdef int* present
    cdef Sides sides
    cdef Cut chosen
    cdef list memory

    def __init__(
        self, Rows rows, Target target, ordered, double mincut, double minsize, double mindev,
        double root_deviance,
    ):
        cdef int j, n_sums = target.criterion.n_sums
        super().__init__(Splitter(rows, target, min_weight=mincut), VALUE + n_sums)
        self.splitter.missing_rule = MISSING_STAY
        self.criterion, self.root_deviance = &target.criterion, root_deviance
        self.minsize, self.mindev = minsize, mindev
        if target.weights is None:
            self.fewest_to_split = <int>min(ceil(max(minsize, 2 * mincut)), rows.capacity + 1.0)
        self.memory = []
        self.logs = <double*>hold(self.memory, 4 * n_sums * sizeof(double))
        self.level_sums = self.logs + n_sums
        self.sides.left, self.sides.whole = self.logs + 2 * n_sums, self.logs + 3 * n_sums
        self.present = <int*>hold(self.memory, min(rows.capacity, MOST_ROWS_SCORED) * sizeof(int))
        self.ordered = <char*>hold(self.memory, len(ordered))
        for j in range(len(ordered)):
            self.ordered[j] = bool(ordered[j])

    cdef bint assess(self, int node) except -1 nogil:
        cdef const Span* span = span_at(self, node)
        cdef double* stats = stats_at(self, node)
        cdef int k, count = span.end - span.start
        if self.criterion.classes:
            assess_classes(self.criterion, self.rows.rows + span.start, count, stats, self.logs)
        else:
            assess_response(self.criterion, self.rows.rows + span.start, count, stats)
        if self.root_deviance < 0:
            self.root_deviance = stats[DEVIANCE]
        self.impurity, self.required = stats[DEVIANCE], self.mindev * self.root_deviance
        if self.criterion.kind == GINI:
            self.impurity, self.required = 2 * stats[WEIGHT], 0
            for k in range(self.criterion.n_sums):
                self.impurity -= 2 * stats[VALUE + k] * (stats[VALUE + k] / stats[WEIGHT])
        if count < self.fewest_to_split or stats[WEIGHT] < self.minsize or stats[DEVIANCE] == 0:
            return False
        return self.impurity - self.required > 1e-6 * self.root_deviance

    cdef bint choose(self, int node) except -1 nogil:
        cdef Span* span = span_at(self, node)
        cdef Split* split = split_at(self, node)
        cdef double unit = 1 if self.criterion.kind == SQUARES else 2  # R's gain over the splitter's
        cdef double tolerance = 1e-10 * self.impurity / unit, required = self.required / unit
        cdef bint scored = self.criterion.kind != GINI and span.end - span.start <= MOST_ROWS_SCORED
        self.splitter.tolerance, self.splitter.floor = tolerance, required - tolerance
        self.splitter.load(span, stats_at(self, node)[VALUE])
        if not self.splitter.search(NULL, self.rows.columns.n_columns):
            return False
        cdef bint marginal = self.splitter.most <= required + tolerance
        if marginal and not scored:
            return False
        self.chosen = self.splitter.cuts[self.splitter.best[0]]
        if marginal or self.chosen.tied or self.splitter.n_best > 1:
            self.settle_ties(node, scored)
        if marginal and not self.lowest_score < self.impurity - self.required:
            return False
        split.column = self.chosen.column
        if self.is_factor(split.column):
            self.list_levels(split, self.splitter.sides, self.left_levels(&self.chosen))
        else:
            split.kind = NUMERIC
            split.threshold = shortest_between(midpoint(&self.chosen), self.chosen.lower, self.chosen.upper)
        return True

    cdef inline bint is_factor(self, int column) noexcept nogil:
        return self.ordered[column] or self.rows.columns.column[column].n_levels

    cdef int left_levels(self, const Cut* cut) except -1 nogil:
        """As the splitter's `level_sides`, with R's left side low."""
        cdef int i, count = self.splitter.level_sides(cut)
        cdef int* sides = self.splitter.sides
        if (count == 2 or cut.subset) and sides[0] & 1 == HIGH:
            for i in range(count):
                sides[i] ^= 1
        return count

    cdef int settle_ties(self, int node, bint scored) except -1 nogil:
        """Choose the lowest score, then the first column, then the first cut in R's order."""
        cdef int i, column, count
        self.lowest_score = INFINITY
        for i in range(self.splitter.n_best if scored else 1):
            column = self.splitter.best[i]
            count = self.splitter.list_cuts(column, self.splitter.most - self.splitter.tolerance)
            if not scored:
                self.take_first(self.splitter.tied, count)
            elif self.is_factor(column):
                self.score_factor(node, self.splitter.tied, count)
            else:
                self.score_numeric(node, self.splitter.tied, count)
        return 0

    cdef void take_first(self, const Cut* cuts, int count) noexcept nogil:
        cdef int i
        self.chosen = cuts[0]
        for i in range(1, count):
            if self.comes_sooner(&cuts[i]):
                self.chosen = cuts[i]

    cdef bint comes_sooner(self, const Cut* cut) noexcept nogil:
        """Whether R tries `cut` before the chosen one, though the splitter found it later.

        R counts through the subsets that hold the first level, in binary. The splitter's never hold the
        last level, so one without the first stands for its complement, which comes after all of them.
        """
        cdef int this = cut.subset, that = self.chosen.subset
        if not this or cut.column != self.chosen.column:
            return False
        return <unsigned int>(this if this & 1 else ~this) < <unsigned int>(that if that & 1 else ~that)

    cdef void weigh(self, const Cut* cut, double score) noexcept nogil:
        if score < self.lowest_score or (score == self.lowest_score and self.comes_sooner(cut)):
            self.chosen, self.lowest_score = cut[0], score

    cdef int rows_with_value(self, int node, const Column* column) noexcept nogil:
        """List them in `present`, and find the deviance of the others."""
        cdef const Span* span = span_at(self, node)
        cdef double miss, mean = stats_at(self, node)[VALUE], staying = 0
        cdef int i, row, count = 0
        for i in range(span.start, span.end):
            row = self.rows.rows[i]
            if not (column.has_missing and is_missing(column, row)):
                self.present[count] = row
                count += 1
            elif self.criterion.classes:
                staying -= 2 * weight_of(self.criterion, row) * self.logs[self.criterion.classes[row]]
            else:
                miss = self.criterion.response[row] - mean
                staying += weight_of(self.criterion, row) * miss * miss
        self.sides.staying = staying
        return count

    cdef void score_numeric(self, int node, const Cut* cuts, int n_cuts) noexcept nogil:
        cdef const Column* column = &self.rows.columns.column[cuts[0].column]
        cdef const int* rows = self.present
        cdef int i, moved = 0, count = self.rows_with_value(node, column)
        cdef double weight
        if self.criterion.classes:  # class weights do not depend on the order among equal values
            self.splitter.sorted_rows(cuts[0].column, &rows)
        else:
            shell_sort(self.present, count, column.values)
        start_sides(&self.sides, self.criterion, rows, count)
        for i in range(n_cuts):
            while column.values[rows[moved]] <= cuts[i].lower:
                weight = add_to(self.criterion, self.sides.left, rows[moved])
                self.sides.left_weight += weight
                self.sides.right_weight -= weight
                moved += 1
            self.weigh(&cuts[i], tie_score(self.criterion, &self.sides, 0, False))

    cdef int score_factor(self, int node, const Cut* cuts, int n_cuts) except -1 nogil:
        cdef const Column* column = &self.rows.columns.column[cuts[0].column]
        cdef const int* rows
        cdef int i, k, level, n_levels, place, count = self.rows_with_value(node, column)
        cdef double weight, right_sum = 0
        for i in range(n_cuts):
            start_sides(&self.sides, self.criterion, self.present, count)
            n_levels = self.left_levels(&cuts[i])
            self.splitter.sorted_rows(cuts[i].column, &rows)
            place = 0
            for level in range(n_levels):
                memset(self.level_sums, 0, self.criterion.n_sums * sizeof(double))
                weight = 0
                while place < count and column.values[rows[place]] == self.splitter.sides[level] >> 1:
                    weight += add_to(self.criterion, self.level_sums, rows[place])
                    place += 1
                if self.splitter.sides[level] & 1 != LOW:
                    right_sum = self.level_sums[0]
                    continue
                self.sides.left_weight += weight
                self.sides.right_weight -= weight
                for k in range(self.criterion.n_sums):
                    self.sides.left[k] += self.level_sums[k]
            self.weigh(&cuts[i], tie_score(self.criterion, &self.sides, right_sum, n_levels == 2))
        return 0


# A mean often falls on a rounding boundary of the printout, so these sums run in the order of the data.

cdef void assess_response(
    const Criterion* criterion, const int* rows, int count, double* stats
) noexcept nogil:
    cdef const double* response = criterion.response
    cdef double weight, miss, total_weight = 0, total = 0, deviance = 0, mean = response[rows[0]]
    cdef bint varies = False
    cdef int i
    for i in range(count):
        weight = weight_of(criterion, rows[i])
        total_weight += weight
        total += weight * response[rows[i]]
        varies |= response[rows[i]] != mean
    if varies:
        mean = total / total_weight
        for i in range(count):
            miss = response[rows[i]] - mean
            deviance += weight_of(criterion, rows[i]) * miss * miss
    stats[WEIGHT], stats[DEVIANCE], stats[VALUE] = total_weight, deviance, mean


cdef void assess_classes(
    const Criterion* criterion, const int* rows, int count, double* stats, double* logs
) noexcept nogil:
    """`logs` is left with the logarithm of each class's share."""
    cdef double total_weight = 0, total = 0
    cdef int i
    memset(stats + VALUE, 0, criterion.n_sums * sizeof(double))
    for i in range(count):
        total_weight += add_to(criterion, stats + VALUE, rows[i])
    for i in range(criterion.n_sums):
        logs[i] = log(stats[VALUE + i] / total_weight) if stats[VALUE + i] > 0 else 0
    for i in range(count):
        total -= weight_of(criterion, rows[i]) * logs[criterion.classes[rows[i]]]
    stats[WEIGHT], stats[DEVIANCE] = total_weight, 2 * total
