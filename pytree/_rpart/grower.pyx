"""How rpart ranks a node's splits, places the rows that lack a value, and finds each node's complexity."""

from libc.limits cimport INT_MAX
from libc.math cimport INFINITY, NAN, fabs
from libc.stdint cimport uint8_t
from libc.string cimport memset

from pytree._core.columns cimport Column, is_missing
from pytree._core.criteria cimport impurity
from pytree._core.finder cimport Cut
from pytree._core.grow cimport Grower, midpoint, span_at, split_at, stats_at
from pytree._core.memory cimport Buffer, address, hold
from pytree._core.rows cimport Rows, Span
from pytree._core.sort cimport sort_rows
from pytree._core.split cimport HIGH, LEAF, LOW, NEITHER, NUMERIC, Split, leaf_at
from pytree._core.target cimport Target
from pytree._rpart.placing cimport (
    COMPETITOR,
    PRIMARY,
    SURROGATE,
    Candidate,
    assign_sides,
    follow_surrogates,
    orient,
)
from pytree._rpart.scoring cimport ANOVA, CLASS, RATE, RISK, TALLY, VALUE, Scorer
from pytree._rpart.surrogates cimport Mimic, SurrogateSearch
from pytree._rpart.ties cimport MOST_ROWS_SCORED, Balance, score_factor, score_ordered
from pytree._split cimport Splitter

import numpy as np

from pytree._core.nodes import SPLIT


cdef struct State:  # of a node; it follows the scorer's numbers
    double complexity, bound
    double branch_risk, branch_splits
    int size, first_candidate
    Span riders

CANDIDATE = np.dtype(
    [
        ("split", SPLIT), ("improve", np.float64), ("adj", np.float64), ("node", np.int32),
        ("count", np.int32), ("role", np.uint8), ("low_is_left", np.bool_),
    ],
    align=True,
)


cdef inline bint exceeds(double one, double other) noexcept nogil:
    return one - other > 1e-10 * max(fabs(one), fabs(other))


cdef class RpartGrower(Grower):
    """Grows on `rows`, and carries `riders` down beside them: rows of weight 0, and rows that are held out.

    `held` marks the latter among all rows, or is None for the fit itself, which alone keeps competitors
    and keeps the surrogates that no row needs.
    """

    cdef Scorer scorer
    cdef SurrogateSearch surrogates
    cdef Rows riders
    cdef Buffer candidates
    cdef Balance balance
    cdef const uint8_t* held
    cdef int* rider_stops  # by row of the data
    cdef int* lacking  # the node's rows and riders that the primary split leaves to the surrogates
    cdef double* scores  # for each column, its tie score, or NaN until that is needed
    cdef double* costs
    cdef double penalty, highest_cost, lowest_cost
    cdef int minsplit, maxdepth, maxcompete, maxsurrogate, usesurrogate
    cdef object stop_array
    cdef list memory

    def __init__(
        self, Rows rows, Rows riders, held, Target target, Scorer scorer, control, costs, double penalty
    ):
        cdef Py_ssize_t n = rows.columns.n_rows, p = rows.columns.n_columns
        cdef int minbucket = max(1, min(control.minbucket, n))
        cdef int numbers = scorer.width + sizeof(State) // sizeof(double)
        super().__init__(Splitter(rows, target, minbucket), numbers)
        self.scorer, self.riders, self.penalty, self.fewest_to_split = scorer, riders, penalty, 2 * minbucket
        self.minsplit, self.maxdepth = min(control.minsplit, n + 1), min(control.maxdepth, n)
        self.maxcompete = min(control.maxcompete, p) if held is None else 0
        self.maxsurrogate, self.usesurrogate = min(control.maxsurrogate, p), control.usesurrogate
        self.stop_array, self.candidates = np.empty(n, np.int32), Buffer(CANDIDATE)
        self.memory = [held, costs]
        self.held = NULL if held is None else <uint8_t*>address(held, np.bool_, n)
        self.rider_stops = <int*>address(self.stop_array, np.int32, n)
        self.lacking = <int*>hold(self.memory, n * sizeof(int))
        self.scores = <double*>hold(self.memory, p * sizeof(double))
        self.highest_cost = self.lowest_cost = 1
        if costs is not None:
            self.splitter.costs = self.costs = <double*>address(costs, np.float64, p)
            self.highest_cost, self.lowest_cost = costs.max(), costs.min()
        self.splitter.runners_up, self.splitter.part_equal_levels = self.maxcompete, True
        self.splitter.level_class, self.splitter.level_direction = 0, -1 if scorer.method == RATE else 1
        self.surrogates = SurrogateSearch(self.splitter, control.surrogatestyle)
        self.surrogates.weights = scorer.weights
        cdef int width = 1 + max(1, scorer.n_classes)
        cdef double* sums = <double*>hold(self.memory, 4 * width * sizeof(double))
        cdef int* room = <int*>hold(self.memory, (min(n, MOST_ROWS_SCORED) + 1) * sizeof(int))
        self.balance = Balance(sums, sums + width, sums + 2 * width, sums + 3 * width, 0, width, room)
        scorer.start_tree(rows.rows, rows.size)

    cdef inline State* state(self, int node) noexcept nogil:
        return <State*>(stats_at(self, node) + self.scorer.width)

    cdef inline double risk(self, int node) noexcept nogil:
        return stats_at(self, node)[RISK]

    cdef inline double cost(self, int column) noexcept nogil:
        return self.costs[column] if self.costs else 1

    cdef inline bint is_held(self, int row) noexcept nogil:
        return self.held and self.held[row]

    cdef bint assess(self, int node) except -1 nogil:
        cdef const Span* span = span_at(self, node)
        cdef State* state = self.state(node)
        cdef int i, count = span.end - span.start
        self.scorer.assess(self.summing_order(span), count, stats_at(self, node))
        memset(state, 0, sizeof(State))
        state.first_candidate, state.size = self.candidates.size, count
        state.bound, state.riders.end = self.risk(node), self.riders.size
        if node:
            self.inherit(node, span.parent, span.side)
        for i in range(state.riders.start, state.riders.end):
            state.size += not self.is_held(self.riders.rows[i])
        if state.size < self.minsplit or count < self.fewest_to_split or span.depth >= self.maxdepth:
            return False
        return exceeds(min(self.risk(node), state.bound), self.penalty)

    cdef const int* summing_order(self, const Span* span) noexcept nogil:
        """The node's rows in the order that R adds them up, which shows when a printed digit is half way.

        Below the root, that is by the first predictor if it is numeric. R leaves equal and missing values
        in no order that we can know, so those nodes keep the order of the data.
        """
        cdef const Column* first = self.rows.columns.column
        cdef const int* rows = self.rows.rows + span.start
        cdef int* ordered = self.rows.scratch[0].rows
        cdef int i, count = span.end - span.start
        if self.held or not span.depth or count > MOST_ROWS_SCORED or first.n_levels:
            return rows
        if first.exact and count > first.n_bins:
            return rows
        if self.scorer.classes and not self.splitter.criterion.weights:  # counts add up alike in any order
            return rows
        sort_rows(first, rows, count, ordered, self.rows.scratch[0].sorting)
        for i in range(1, count):
            if not first.values[ordered[i - 1]] < first.values[ordered[i]]:
                return rows
        return ordered

    cdef void inherit(self, int node, int parent, int side) noexcept nogil:
        """Take the node's riders from its parent, and the most that its complexity can be."""
        cdef State* state = self.state(node)
        cdef const State* above = self.state(parent)
        cdef const State* left = self.state(parent + 1)
        cdef double risk = self.risk(parent), most = risk
        if node != parent + 1:
            most = max((risk - left.branch_risk) / (left.branch_splits + 1), risk - self.risk(parent + 1))
        state.bound = min(above.bound, most) - self.penalty
        state.riders.start = above.riders.start if side == LOW else above.riders.middle
        state.riders.end = above.riders.middle if side == LOW else above.riders.rest

    cdef bint choose(self, int node) except -1 nogil:
        cdef Span* span = span_at(self, node)
        cdef const double* stats = stats_at(self, node)
        cdef int place, column, p = self.rows.columns.n_columns, method = self.scorer.method
        cdef double scale = stats[RISK]  # of the gains, in the splitter's units
        self.splitter.load(span, stats[VALUE] if method == ANOVA else 0)
        if method != ANOVA:
            scale = impurity(self.splitter.criterion, self.splitter.total)
            scale = scale if method == CLASS else (stats[RISK] + stats[TALLY]) / 2
        if not scale > 0 or (method == CLASS and self.is_pure(stats)):
            return False
        self.splitter.tolerance = 1e-10 * scale
        self.splitter.floor = self.splitter.tolerance / self.highest_cost
        if not self.splitter.search(NULL, p):
            return False
        for column in range(p):
            self.scores[column] = NAN
            if self.splitter.cuts[column].gain * self.cost(column) <= self.splitter.tolerance:
                self.splitter.cuts[column].column = -1
        for place in range(1 + self.maxcompete):
            column = self.next_best(method != RATE and span.end - span.start <= MOST_ROWS_SCORED)
            if column < 0:
                return place > 0
            self.keep_cut(node, &self.splitter.cuts[column], COMPETITOR if place else PRIMARY)
            self.splitter.cuts[column].column = -1
        return True

    cdef bint is_pure(self, const double* stats) noexcept nogil:
        cdef int k, present = 0
        for k in range(self.scorer.n_classes):
            present += stats[TALLY + k] * self.scorer.search_factors[k] > 0
        return present < 2

    cdef int next_best(self, bint scored) except -2 nogil:
        """The column with the best cut of those not yet kept, or -1."""
        cdef const Cut* cuts = self.splitter.cuts
        cdef double bar = -INFINITY
        cdef int column, best = -1
        for column in range(self.rows.columns.n_columns):
            if cuts[column].column >= 0:
                bar = max(bar, cuts[column].gain)
        bar -= self.splitter.tolerance / self.lowest_cost
        for column in range(self.rows.columns.n_columns):
            if cuts[column].column < 0 or cuts[column].gain < bar:
                continue
            if best < 0 or (scored and self.tie_score(column) > self.tie_score(best)):
                best = column
        return best

    cdef double tie_score(self, int column) except? -1 nogil:
        cdef const Cut* cut = &self.splitter.cuts[column]
        if self.scores[column] != self.scores[column]:
            if self.rows.columns.column[column].n_levels:
                self.scores[column] = score_factor(&self.balance, self.scorer, self.splitter, cut)
            else:
                self.scores[column] = score_ordered(&self.balance, self.scorer, self.splitter, cut)
            self.scores[column] /= self.cost(column)
        return self.scores[column]

    cdef Candidate* add_candidate(self, int node, int column, int role) except NULL nogil:
        cdef Candidate* candidate = <Candidate*>self.candidates.push(1)
        memset(candidate, 0, sizeof(Candidate))
        candidate.split, candidate.node, candidate.role = leaf_at(node), node, role
        candidate.split.column, candidate.split.kind = column, NUMERIC
        return candidate

    cdef int keep_cut(self, int node, const Cut* cut, int role) except -1 nogil:
        cdef Candidate* candidate = self.add_candidate(node, cut.column, role)
        if self.rows.columns.column[cut.column].n_levels:
            self.list_levels(&candidate.split, self.splitter.sides, self.splitter.level_sides(cut))
        else:
            candidate.split.threshold = midpoint(cut)
        candidate.improve = cut.gain * (2 if self.scorer.method == RATE else 1)
        if self.scorer.method == ANOVA:
            candidate.improve /= self.risk(node)
        cdef const Span* span = span_at(self, node)
        cdef const int* rows = self.rows.rows + span.start
        cdef int count = span.end - span.start
        cdef uint8_t* sides = self.rows.side if role == PRIMARY else self.riders.side  # which is idle now
        assign_sides(&candidate.split, <int*>self.levels.data, self.rows.columns.column, rows, count, sides)
        orient(candidate, self.splitter.criterion, self.splitter.amounts, rows, count, sides)
        if role == PRIMARY:
            split_at(self, node)[0] = candidate.split
            span_at(self, node).high_first = not candidate.low_is_left
        return 0

    cdef int send(self, int node) except -1 nogil:
        cdef Span children[3]
        cdef Span* riders = &self.state(node).riders
        cdef int i, count = self.find_lacking(node)
        cdef bint needed = count and self.usesurrogate
        if needed or not self.held:
            self.surrogates.cast_votes()
            i = self.keep_surrogates(node, count) if self.maxsurrogate else 0
            if needed:
                self.place_lacking(count, i, not span_at(self, node).high_first)
        for i in range(riders.start, riders.end):
            self.riders.side[self.riders.rows[i]] = self.rows.side[self.riders.rows[i]]
        self.riders.divide(riders, INT_MAX, children)
        return 0

    cdef int find_lacking(self, int node) noexcept nogil:
        """Apply the primary split to the riders, and list the rows that are left to the surrogates.

        A row of weight 0 whose level the split does not list stays at the node, as in R.
        """
        cdef const Split* split = split_at(self, node)
        cdef const Column* columns = self.rows.columns.column
        cdef const Span* riders = &self.state(node).riders
        cdef const int* rows = self.rows.rows
        cdef uint8_t* sides = self.rows.side
        cdef int* lacking = self.lacking
        cdef int i, row, size = riders.end - riders.start, count = 0
        if columns[split.column].has_missing:
            for i in range(span_at(self, node).start, span_at(self, node).end):
                row = lacking[count] = rows[i]
                count += sides[row] == NEITHER
        rows = self.riders.rows + riders.start
        assign_sides(split, <int*>self.levels.data, columns, rows, size, sides)
        for i in range(size):
            row = lacking[count] = rows[i]
            if sides[row] == NEITHER:
                count += self.is_held(row) or is_missing(&columns[split.column], row)
        return count

    cdef void place_lacking(self, int count, int n_surrogates, bint low_is_left) noexcept nogil:
        cdef Candidate* surrogates = <Candidate*>self.candidates.data + self.candidates.size - n_surrogates
        cdef const int* levels = <int*>self.levels.data
        cdef int i, row, side, majority = self.surrogates.heavier_side() if self.maxsurrogate else NEITHER
        for i in range(count):
            row = self.lacking[i]
            side = follow_surrogates(
                surrogates, n_surrogates, levels, self.rows.columns.column, row, low_is_left
            )
            if side == NEITHER and self.usesurrogate == 2:
                side = majority
                if side == NEITHER and self.is_held(row):
                    side = HIGH if low_is_left else LOW
            self.rows.side[row] = side

    cdef int keep_surrogates(self, int node, int n_lacking) except -1 nogil:
        """Add the node's surrogates to the candidates, and count them."""
        cdef const Span* riders = &self.state(node).riders
        cdef bint low_is_left = not span_at(self, node).high_first
        cdef int place, n_levels
        cdef int count = self.surrogates.search(split_at(self, node).column, low_is_left, self.maxsurrogate)
        cdef const Mimic* mimic
        cdef Candidate* candidate
        cdef Cut cut
        for place in range(count):
            cut.column = self.surrogates.ranked[place]
            mimic = &self.surrogates.mimics[cut.column]
            candidate = self.add_candidate(node, cut.column, SURROGATE)
            candidate.improve, candidate.adj = mimic.agree, mimic.adj
            candidate.low_is_left = low_is_left != mimic.crossed
            if self.rows.columns.column[cut.column].n_levels:
                n_levels = self.surrogates.level_sides(cut.column)
                self.list_levels(&candidate.split, self.surrogates.sides, n_levels)
                continue
            cut.lower, cut.upper = mimic.lower, mimic.upper
            self.narrow(&cut, self.lacking, n_lacking)
            self.narrow(&cut, self.riders.rows + riders.start, riders.end - riders.start)
            candidate.split.threshold = midpoint(&cut)
        return count

    cdef void narrow(self, Cut* cut, const int* rows, int count) noexcept nogil:
        """Rows that had no vote still divide a surrogate's gap, and the lowest part of it wins."""
        cdef const double* values = self.rows.columns.column[cut.column].values
        cdef int i
        for i in range(count):
            if (cut.lower < values[rows[i]]) & (values[rows[i]] < cut.upper) and not self.is_held(rows[i]):
                cut.upper = values[rows[i]]

    cdef int close(self, int node) except -1 nogil:
        cdef State* state = self.state(node)
        cdef int i, first_staying = state.riders.rest
        state.complexity = self.penalty
        if split_at(self, node).kind != LEAF:
            self.weigh_branch(node)
            if state.complexity <= self.penalty + 1e-10 * self.risk(node):
                self.discard_children(node)
        if split_at(self, node).kind == LEAF:
            self.candidates.size, first_staying = state.first_candidate, state.riders.start
            state.branch_risk, state.branch_splits = self.risk(node), 0
        for i in range(first_staying, state.riders.end):
            self.rider_stops[self.riders.rows[i]] = node
        return 0

    cdef void weigh_branch(self, int node) noexcept nogil:
        """Find the risk saved for each split. A child that would be pruned sooner counts as a leaf."""
        cdef State* state = self.state(node)
        cdef const Split* split = split_at(self, node)
        cdef int[2] children = [node + 1, max(split.child[LOW], split.child[HIGH])]
        cdef double[2] risks, splits
        cdef int turn, which
        for which in range(2):
            risks[which] = self.state(children[which]).branch_risk
            splits[which] = self.state(children[which]).branch_splits
        which = not exceeds(self.state(children[1]).complexity, self.state(children[0]).complexity)
        for turn in range(3):
            state.branch_risk, state.branch_splits = risks[0] + risks[1], splits[0] + splits[1] + 1
            state.complexity = (self.risk(node) - state.branch_risk) / state.branch_splits
            if turn == 2 or not exceeds(state.complexity, self.state(children[which]).complexity):
                break
            risks[which], splits[which] = self.risk(children[which]), 0
            which = 1 - which

    def outline(self):
        """Each node's parent, its number of rows, and its complexity, which is at most its parent's."""
        cdef int node, size = self.spans.size
        arrays = np.empty(size, np.int32), np.empty(size, np.intp), np.empty(size)
        cdef int* parent = <int*>address(arrays[0], np.int32, size)
        cdef Py_ssize_t* sizes = <Py_ssize_t*>address(arrays[1], np.intp, size)
        cdef double* complexity = <double*>address(arrays[2], np.float64, size)
        for node in range(size):
            parent[node], sizes[node] = span_at(self, node).parent, self.state(node).size
            complexity[node] = self.state(node).complexity
            if node:
                complexity[node] = min(complexity[node], complexity[parent[node]])
        return arrays

    def kept(self):
        """The `CANDIDATE` records of all nodes, depth first."""
        return self.candidates.array()

    def carried_stops(self):
        """The node at which each rider stops, by row of the data. Other rows' entries mean nothing."""
        return self.stop_array
