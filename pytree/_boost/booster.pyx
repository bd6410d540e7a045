"""The boosting loop: draw a bag, grow a tree for each class, add it to the fit, and measure the fit."""

cimport cython
from libc.math cimport NAN
from libc.stdint cimport uint8_t
from libc.string cimport memcpy, memset

from pytree._boost.grower cimport BoostGrower, Facts, facts_at
from pytree._boost.losses.base cimport BLOCK_ROWS, Leaf, Loss, Tree
from pytree._boost.monotone cimport breaks_constraint, clamp
from pytree._core.columns cimport Columns
from pytree._core.grow cimport span_at, split_at
from pytree._core.memory cimport Buffer, address, hold
from pytree._core.route cimport Feed, Paths, descend
from pytree._core.rows cimport Rows, Span, check_stop
from pytree._core.split cimport FACTOR, HIGH, LEAF, LOW, NEITHER, Split
from pytree._core.target cimport Target
from pytree._core.team cimport Team
from pytree._r.twister cimport Generator

import numpy as np

from pytree._core.nodes import SPLIT, Nodes


cdef enum:
    ROUNDED_ROWS = 10000  # up to this many training rows, ties are settled by R's rounding

cdef struct Totals:  # of a block of rows
    double loss
    double fall, weight  # outside the bag


@cython.final
cdef class Booster:
    """Adds trees to the `loss`'s fit. `signs` is None, or an int32 for each column that is 1, 0 or -1."""

    cdef Loss loss
    cdef BoostGrower grower
    cdef Columns columns
    cdef Team team
    cdef Generator stream
    cdef double shrinkage, bag_fraction
    cdef const int* signs
    cdef int* bag
    cdef uint8_t* in_bag
    cdef uint8_t* in_next_bag
    cdef int bag_size, next_size  # the latter is -1 until the next bag is drawn
    cdef int n_blocks, n_train_blocks, current_class
    cdef bint measures, draws
    cdef double* row_losses
    cdef const double* steps
    cdef Totals* totals
    cdef int* stops
    cdef Feed* feeds
    cdef Paths paths
    cdef Buffer leaves, places, splits, levels, roots, values, gains, weights
    cdef list memory

    def __init__(
        self, Columns columns, Loss loss, Generator stream, Team team, signs, int max_splits, int fewest,
        double shrinkage, double bag_fraction,
    ):
        cdef Py_ssize_t n = loss.n_rows, n_train = loss.n_train, p = columns.n_columns
        self.columns, self.loss, self.stream, self.team = columns, loss, stream, team
        self.shrinkage, self.bag_fraction, self.next_size = shrinkage, bag_fraction, -1
        rows = Rows(columns, np.arange(loss.largest_bag(bag_fraction), dtype=np.int32), team)
        target = Target("squares", loss.gradients[0], weights=loss.weights)
        self.grower = BoostGrower(rows, target, fewest, max_splits, n_train <= ROUNDED_ROWS)
        memory = self.memory = []
        if signs is not None:
            memory += [signs, signs * np.int32(loss.direction)]
            self.signs = <int*>address(memory[0], np.int32, p)
            self.grower.splitter.signs = <int*>address(memory[1], np.int32, p)
        self.bag = <int*>hold(memory, (n_train + 1) * sizeof(int))
        self.in_bag = <uint8_t*>memset(hold(memory, 2 * n), 0, 2 * n)
        self.in_next_bag = self.in_bag + n
        self.n_train_blocks = (n_train + BLOCK_ROWS - 1) // BLOCK_ROWS
        self.n_blocks = self.n_train_blocks + (n - n_train + BLOCK_ROWS - 1) // BLOCK_ROWS
        self.totals = <Totals*>hold(memory, self.n_blocks * sizeof(Totals))
        self.row_losses = <double*>memset(hold(memory, n * sizeof(double)), 0, n * sizeof(double))
        self.stops = <int*>hold(memory, loss.reads_places * n * sizeof(int))
        self.feeds = <Feed*>hold(memory, (p + 1) * sizeof(Feed)) + 1
        (self.feeds - 1)[0] = Feed(<char*>&self.shrinkage, 0)  # leaves read any number
        for j in range(p):
            self.feeds[j] = Feed(<char*>columns.column[j].values, sizeof(double))
        self.leaves, self.places = Buffer(f"V{sizeof(Leaf)}"), Buffer(np.int32)
        self.splits, self.levels, self.roots = Buffer(SPLIT), Buffer(np.int32), Buffer(np.int32)
        self.values, self.gains, self.weights = Buffer(np.float64), Buffer(np.float64), Buffer(np.float64)
        for j in range(0 if loss.joint else self.n_blocks):
            self.measure(j)

    def advance(self, errors, bint more):
        """Make an iteration for each row of `errors`: the two deviances, and the fall outside the bag.

        If `more` iterations follow, the last of these draws the next bag.
        """
        cdef int i, count = len(errors)
        cdef double* out = <double*>address(errors, np.float64, 3 * count)
        with nogil:
            for i in range(count):
                self.iterate(out + 3 * i, more or i + 1 < count)

    def trees(self):
        """All the trees, and for each node its shrunken value, its gain and its weight in the bag."""
        nodes = Nodes(self.splits.array(), self.levels.array(), self.roots.array())
        return nodes, self.values.array(), self.gains.array(), self.weights.array()

    cdef int iterate(self, double* errors, bint more) except -1 nogil:
        cdef double before = 0
        cdef int k
        if self.next_size < 0:
            self.draw()
        self.in_bag, self.in_next_bag = self.in_next_bag, self.in_bag
        self.bag_size, self.next_size = self.next_size, -1
        if self.loss.joint:
            self.loss.prepare(self.in_bag, &self.stream.twister)
            before = self.loss.deviance(0, self.loss.n_train, self.in_bag)
        for k in range(self.loss.n_classes):
            self.current_class = k
            self.grow()
            self.keep_tree()
            self.measures = k + 1 == self.loss.n_classes and not self.loss.joint
            self.draws = k + 1 == self.loss.n_classes and more
            self.team.run(update, <void*>self, 1 + self.n_blocks, 4 * <Py_ssize_t>self.loss.n_rows)
        if self.loss.joint:
            errors[0] = self.loss.deviance(0, self.loss.n_train, NULL)
            errors[1] = self.loss.deviance(self.loss.n_train, self.loss.n_rows, NULL)
            errors[2] = before - self.loss.deviance(0, self.loss.n_train, self.in_bag)
        else:
            self.add_totals(errors)
        errors[2] *= self.loss.improvement_scale
        return check_stop(self.grower.rows.stop)

    cdef void draw(self) noexcept nogil:
        self.next_size = self.loss.draw(&self.stream.twister, self.bag_fraction, self.bag, self.in_next_bag)

    cdef int grow(self) except -1 nogil:
        """Grow the current class's tree, and set the value of each node."""
        cdef Py_ssize_t first = <Py_ssize_t>self.current_class * self.loss.n_rows
        self.grower.grow_tree(self.loss.data.gradient + first, self.bag, self.bag_size, self.in_bag)
        self.paths.splits, self.paths.levels = <Split*>self.grower.splits.data, <int*>self.grower.levels.data
        self.fit_leaves()
        fill_in(self.grower)
        if self.signs and breaks_constraint(self.grower, self.signs):
            clamp(self.grower, self.signs)
            fill_in(self.grower)
        return 0

    cdef int fit_leaves(self) except -1 nogil:
        """Have the loss give a value to each leaf that has enough rows, in the order of R's list."""
        cdef int node, i, n_nodes = self.grower.spans.size
        cdef const Span* span
        cdef Facts* facts
        self.leaves.reserve(self.grower.n_leaves)
        self.places.reserve(n_nodes)
        cdef int* places = <int*>self.places.data
        cdef Tree tree = Tree(<Leaf*>self.leaves.data, 0, self.stops, places, self.in_bag, self.current_class)
        for node in range(n_nodes):
            span, facts = span_at(self.grower, node), facts_at(self.grower, node)
            facts.value, places[node] = 0, -1
            if split_at(self.grower, node).kind == LEAF:
                tree.leaves[facts.place] = Leaf(
                    node if has_own_value(self.grower, node) else -1, self.grower.rows.rows + span.start,
                    span.start, span.end - span.start, facts.sums.weight, facts.sums.total, 0,
                )
        for i in range(self.grower.n_leaves):
            if tree.leaves[i].node >= 0:
                tree.leaves[tree.n_leaves], places[tree.leaves[i].node] = tree.leaves[i], tree.n_leaves
                tree.n_leaves += 1
        if self.loss.reads_places:
            self.team.run(locate, <void*>self, self.n_train_blocks, self.loss.n_train)
        self.loss.fit_leaves(&tree, self.team)
        for i in range(tree.n_leaves):
            facts_at(self.grower, tree.leaves[i].node).value = tree.leaves[i].value
        return 0

    cdef int keep_tree(self) except -1 nogil:
        """Append the tree to the model's."""
        cdef int node, first = self.splits.size, count = self.grower.spans.size
        cdef const int* listed
        cdef const Span* span
        cdef Facts* facts
        (<int*>self.roots.push(1))[0] = first
        cdef Split* splits = <Split*>self.splits.push(count)
        cdef double* values = <double*>self.values.push(count)
        cdef double* gains = <double*>self.gains.push(count)
        cdef double* weights = <double*>self.weights.push(count)
        for node in range(count):
            facts, span = facts_at(self.grower, node), span_at(self.grower, node)
            splits[node] = self.paths.splits[node]
            splits[node].child[LOW] += first
            splits[node].child[HIGH] += first
            if splits[node].kind == FACTOR:
                listed = self.paths.levels + <Py_ssize_t>splits[node].threshold
                splits[node].threshold = self.levels.size
                memcpy(self.levels.push(listed[0] + 1), listed, (listed[0] + 1) * sizeof(int))
            values[node] = self.shrinkage * facts.value
            gains[node] = 0 if splits[node].kind == LEAF else facts.gain
            weights[node] = facts.sums.weight if span.end > span.start or not node else weights[span.parent]
        self.steps = values
        return 0

    cdef int block_rows(self, int block, int* start) noexcept nogil:
        """Find a block's first row, and count its rows. No block has both training and validation rows."""
        if block < self.n_train_blocks:
            start[0] = block * BLOCK_ROWS
            return min(BLOCK_ROWS, self.loss.n_train - start[0])
        start[0] = self.loss.n_train + (block - self.n_train_blocks) * BLOCK_ROWS
        return min(BLOCK_ROWS, self.loss.n_rows - start[0])

    cdef void route(self, int start, int count, int* stops) noexcept nogil:
        cdef const uint8_t* marks = self.grower.marks
        cdef Py_ssize_t i
        if not marks:
            descend(&self.paths, self.feeds, 0, NULL, start, count, stops)
        for i in range(count if marks else 0):
            stops[i] = marks[start + i] >> 1

    cdef void step(self, int block) noexcept nogil:
        """Add the tree to the fit of a block."""
        cdef int stops[BLOCK_ROWS]
        cdef int start
        cdef Py_ssize_t i, count = self.block_rows(block, &start)
        cdef double* fit = self.loss.data.fit + <Py_ssize_t>self.current_class * self.loss.n_rows + start
        cdef const double* steps = self.steps
        self.route(start, count, stops)
        for i in range(count):
            fit[i] += steps[stops[i]]

    cdef void measure(self, int block) noexcept nogil:
        """Renew the gradient of a block, and total its loss."""
        cdef double losses[BLOCK_ROWS]
        cdef double outside[BLOCK_ROWS]
        cdef int start
        cdef Py_ssize_t i, count = self.block_rows(block, &start)
        cdef const uint8_t* in_bag = self.in_bag + start
        cdef const double* weights = self.loss.data.weights + start if self.loss.data.weights else NULL
        cdef double* before = self.row_losses + start
        cdef Totals* totals = &self.totals[block]
        self.loss.evaluate(start, count, losses)
        for i in range(count if weights else 0):
            losses[i] *= weights[i]
        totals.loss = add_up(losses, count)
        if block >= self.n_train_blocks:
            return
        for i in range(count):
            outside[i] = 1 - in_bag[i]
        for i in range(count):
            before[i], losses[i] = losses[i], (before[i] - losses[i]) * outside[i]
        for i in range(count if weights else 0):
            outside[i] *= weights[i]
        totals.fall, totals.weight = add_up(losses, count), add_up(outside, count)

    cdef void add_totals(self, double* errors) noexcept nogil:
        cdef double weight = 0
        cdef int block
        errors[0] = errors[1] = errors[2] = 0
        for block in range(self.n_train_blocks):
            errors[0] += self.totals[block].loss
            errors[2] += self.totals[block].fall
            weight += self.totals[block].weight
        for block in range(self.n_train_blocks, self.n_blocks):
            errors[1] += self.totals[block].loss
        errors[0] /= self.loss.train_weight
        errors[1] = errors[1] / self.loss.valid_weight if self.loss.valid_weight else NAN
        errors[2] = errors[2] / weight if weight else NAN


cdef inline double add_up(const double* values, Py_ssize_t count) noexcept nogil:
    """A sum in several lanes, which need not wait for each other."""
    cdef double lanes[8]
    cdef Py_ssize_t i, lane, whole = count & ~7
    for lane in range(8):
        lanes[lane] = values[whole + lane] if whole + lane < count else 0
    for i in range(0, whole, 8):
        for lane in range(8):
            lanes[lane] += values[i + lane]
    return lanes[0] + lanes[1] + lanes[2] + lanes[3] + lanes[4] + lanes[5] + lanes[6] + lanes[7]


cdef inline bint has_own_value(BoostGrower tree, int node) noexcept nogil:
    """False for a leaf of missing values with too few rows, which takes the value of its parent."""
    cdef const Span* span = span_at(tree, node)
    if split_at(tree, node).kind != LEAF:
        return True
    return span.end - span.start >= tree.fewest and facts_at(tree, node).sums.weight > 0


cdef void fill_in(BoostGrower tree) noexcept nogil:
    """Give each inner node the weighted mean of its children."""
    cdef double weight, total
    cdef int node, first, child
    cdef bint all_three
    for node in range(tree.spans.size - 1, -1, -1):
        if split_at(tree, node).kind == LEAF:
            continue
        first, weight, total = split_at(tree, node).child[LOW], 0, 0
        all_three = has_own_value(tree, first + NEITHER)
        for child in range(first, first + 2 + all_three):
            weight += facts_at(tree, child).sums.weight
            total += facts_at(tree, child).sums.weight * facts_at(tree, child).value
        facts_at(tree, node).value = total / weight
        if not all_three:
            facts_at(tree, first + NEITHER).value = total / weight


cdef void locate(void* context, int block, int member) noexcept nogil:
    cdef int start, count = (<Booster>context).block_rows(block, &start)
    (<Booster>context).route(start, count, (<Booster>context).stops + start)


cdef void update(void* context, int part, int member) noexcept nogil:
    """The next bag does not depend on this tree, so one member draws it while others update the fit."""
    if part:
        (<Booster>context).step(part - 1)
        if (<Booster>context).measures:
            (<Booster>context).measure(part - 1)
    elif (<Booster>context).draws:
        (<Booster>context).draw()
