"""One tree of a boosted model: least squares on the gradient, the leaf that gains most first."""

cimport cython
from libc.limits cimport INT_MAX
from libc.math cimport NAN, fabs
from libc.string cimport memcpy, memmove, memset

from pytree._boost.rounding cimport scan_levels, scan_values
from pytree._boost.sweep cimport MOST_SWEEPS, mark_of, plan_sweep, sweep_rows
from pytree._core.columns cimport BINS, Column
from pytree._core.criteria cimport SUMS, WEIGHT, weight_of
from pytree._core.finder cimport Cut
from pytree._core.grow cimport midpoint, span_at, split_at
from pytree._core.memory cimport hold
from pytree._core.rows cimport Rows
from pytree._core.split cimport HIGH, LOW, NUMERIC, THIRD, Split
from pytree._core.target cimport Target
from pytree._split cimport MISSING_APART, Splitter

import numpy as np


cdef enum:
    SORTED_BAG = 1500  # a bag up to this size keeps sorted lists, and a larger one keeps histograms
    WORTH_HISTOGRAMS = 300  # rows in a node
    HISTOGRAM_BYTES = 1 << 27
    SWEPT_ROWS = 8192  # in one part of the team's job


cdef inline int size_of(BoostGrower grower, int node) noexcept nogil:
    return span_at(grower, node).end - span_at(grower, node).start


@cython.final
cdef class BoostGrower(Grower):
    """Grows trees of up to `max_splits` splits, with at least `fewest` rows to the left and the right.

    With `rounds_as_r`, R's arithmetic decides between cuts that gain nearly the same.
    """

    def __init__(self, Rows rows, Target target, int fewest, int max_splits, bint rounds_as_r):
        cdef Splitter splitter = Splitter(rows, target, fewest)
        Grower.__init__(self, splitter, sizeof(Facts) // sizeof(double))
        splitter.missing_rule, splitter.part_equal_levels = MISSING_APART, True
        splitter.sort_below = INT_MAX if rows.capacity <= SORTED_BAG else 0
        self.fewest, self.max_splits, self.rounds_as_r = fewest, max_splits, rounds_as_r
        # R lets rounding give weight to a side that has none, which the splitter never does.
        self.screens = target.weights is None or target.weights.all()
        self.waiting = Buffer(np.int32)
        memory = self.memory = []
        cdef Py_ssize_t size = splitter.histogram_size * sizeof(Pair)
        if not splitter.sort_below:
            self.n_slots = min(2 * <Py_ssize_t>max_splits - 1, HISTOGRAM_BYTES // size)
        self.histograms = <Pair*>hold(memory, self.n_slots * size)
        self.free_slots = <int*>hold(memory, self.n_slots * sizeof(int))
        if max_splits <= MOST_SWEEPS:
            self.marks = <uint8_t*>hold(memory, rows.columns.n_rows)
            splitter.marks = <char*>self.marks
        n_levels = rows.columns.n_levels
        self.sweep.sides = <uint8_t*>hold(memory, max(BINS, *n_levels) + 1)
        self.ordered, self.n_ordered = <int*>hold(memory, len(n_levels) * sizeof(int)), n_levels.count(0)
        for at, column in enumerate(np.argsort(np.array(n_levels) > 0, kind="stable").tolist()):
            self.ordered[<int>at] = column
        size = max(n_levels)
        self.tally.sums = <Sums*>hold(memory, size * sizeof(Sums))
        self.tally.means = <double*>hold(memory, size * sizeof(double))
        self.tally.counts = <int*>hold(memory, 4 * size * sizeof(int))
        self.tally.order, self.tally.spare = self.tally.counts + size, self.tally.counts + 2 * size
        self.listed, self.goes_left = self.tally.counts + 3 * size, <char*>hold(memory, size)

    cdef int grow_tree(
        self, double* gradient, const int* bag, int size, const uint8_t* in_bag
    ) except -1 nogil:
        """Grow a tree on the `size` rows of the bag, and leave each node with its sums, gain and place."""
        cdef int slot
        memcpy(self.rows.rows, bag, size * sizeof(int))
        if self.marks:
            memcpy(self.marks, in_bag, self.rows.columns.n_rows)
        self.splitter.criterion.response = gradient
        if not self.splitter.criterion.weights:  # with a centre of 0 they are the same
            self.splitter.amounts = gradient
        for slot in range(self.n_slots):
            self.free_slots[slot] = self.n_slots - 1 - slot
        self.n_free, self.remaining, self.last = self.n_slots, self.max_splits, -1
        self.waiting.size = 0
        self.leaf_by_leaf(size, self.max_splits)
        if self.last >= 0:
            self.open_children(self.last)
        return 0

    cdef int next_leaf(self) except -2 nogil:
        if self.last < 0:
            self.open_root()
        else:
            self.open_children(self.last)
        self.last = -1
        if self.waiting.size:
            self.waiting.size -= 1
            self.remaining -= 1
            self.last = (<int*>self.waiting.data)[self.waiting.size]
            self.fewest_to_split = 2 * self.fewest if self.remaining else INT_MAX
        return self.last

    cdef int send(self, int node) except -1 nogil:
        cdef int n_rows = self.rows.columns.n_rows
        if not self.marks:
            return Grower.send(self, node)
        self.sweep.split, self.sweep.levels = split_at(self, node), <int*>self.levels.data
        self.sweep.column = &self.rows.columns.column[self.sweep.split.column]
        self.sweep.node, self.sweep.first_child = node, self.spans.size
        plan_sweep(&self.sweep)
        self.rows.team.run(sweep_pass, <void*>self, (n_rows - 1) // SWEPT_ROWS + 1, n_rows // 64)
        return 0

    cdef int open_root(self) except -1 nogil:
        cdef Facts* root = facts_at(self, 0)
        root.sums, root.place, root.slot, self.n_leaves, self.lightest = Sums(0, 0), 0, -1, 1, 1
        self.take_slot(0)
        if self.splitter.criterion.weights or not (self.cells(0) or self.rounds_as_r):
            self.splitter.load(span_at(self, 0), 0)
            self.lightest = self.splitter.lightest
        else:
            self.resume(0)
        if self.cells(0):
            self.splitter.fill(self.cells(0), NULL)
        self.splitter.tolerance = 1e-9 * self.sum_root_as_r() if self.rounds_as_r else 1e-12 * self.sum_root()
        self.resume(0)
        return self.weigh(0)

    cdef double sum_root_as_r(self) noexcept nogil:
        """Give the root its sums, in row order, and return its sum of squares."""
        cdef const int* rows = self.rows.rows
        cdef const double* amounts = self.splitter.amounts
        cdef const double* gradient = self.splitter.criterion.response
        cdef Sums sums = Sums(0, 0)
        cdef double squares = 0
        cdef int i
        for i in range(size_of(self, 0)):
            sums.weight += weight_of(self.splitter.criterion, rows[i])
            sums.total += amounts[rows[i]]
            squares += amounts[rows[i]] * gradient[rows[i]]
        facts_at(self, 0).sums = sums
        return squares

    cdef double sum_root(self) noexcept nogil:
        """As `sum_root_as_r`, without a pass, and with a lower bound for the sum of squares."""
        cdef const Pair* cell = self.cells(0)
        cdef Sums sums = Sums(self.splitter.total[WEIGHT], self.splitter.total[SUMS])
        cdef double sizes = 0
        cdef int _
        if cell:
            sums = Sums(0, 0)
            for _ in range(self.rows.columns.column[0].n_bins + 1):
                sums.weight += cell[0].second + cell[1].second
                sums.total += cell[0].first + cell[1].first
                sizes += cell[1].first - cell[0].first
                cell += self.splitter.packed.stride
            self.splitter.spread = sizes / sums.weight
        facts_at(self, 0).sums = sums
        return sums.weight * self.splitter.spread * self.splitter.spread

    cdef int sum_children(self, int parent) noexcept nogil:
        """Give the children of a node just split their sums and places, and return the largest."""
        cdef Facts* facts = facts_at(self, parent)
        cdef Facts* child
        cdef int side, first = split_at(self, parent).child[LOW], largest = first
        cdef Sums rest = facts.sums
        for side in range(3):
            child = facts_at(self, first + side)
            child.sums, child.slot = facts.sides[side], -1
            child.place = self.n_leaves + side - 1 if side else facts.place
            if size_of(self, first + side) > size_of(self, largest):
                largest = first + side
        self.n_leaves += 2
        if self.rounds_as_r:
            return largest
        for side in range(3):
            if first + side != largest:
                self.splitter.load(span_at(self, first + side), 0)
                child = facts_at(self, first + side)
                child.sums = Sums(self.splitter.total[WEIGHT], self.splitter.total[SUMS])
                rest = Sums(rest.weight - child.sums.weight, rest.total - child.sums.total)
        facts_at(self, largest).sums = rest if rest.weight > 1e-13 * facts.sums.weight else Sums(0, 0)
        return largest

    cdef int open_children(self, int parent) except -1 nogil:
        """Search the children. The largest takes what is left of the histograms after the others."""
        cdef int node, first = split_at(self, parent).child[LOW], largest = self.sum_children(parent)
        if not self.remaining:
            return 0
        if size_of(self, largest) < WORTH_HISTOGRAMS or not self.n_free:
            self.release(parent)
        for node in range(first, first + 3):
            if node == largest or not size_of(self, node):
                continue
            self.resume(node)
            if self.cells(parent):
                self.n_free -= 1
                facts_at(self, node).slot = self.free_slots[self.n_free]
                self.splitter.fill(self.cells(node), self.cells(parent))
            self.weigh(node)
            if not self.n_free:  # its sibling will need room
                self.release(node)
        self.resume(largest)
        facts_at(self, largest).slot = facts_at(self, parent).slot
        if not self.cells(largest) and self.take_slot(largest) >= 0:
            self.splitter.fill(self.cells(largest), NULL)
        return self.weigh(largest)

    cdef int take_slot(self, int node) noexcept nogil:
        if self.n_free and size_of(self, node) >= WORTH_HISTOGRAMS:
            self.n_free -= 1
            facts_at(self, node).slot = self.free_slots[self.n_free]
        return facts_at(self, node).slot

    cdef void release(self, int node) noexcept nogil:
        if facts_at(self, node).slot >= 0:
            self.free_slots[self.n_free], facts_at(self, node).slot = facts_at(self, node).slot, -1
            self.n_free += 1

    cdef Pair* cells(self, int node) noexcept nogil:
        cdef int slot = facts_at(self, node).slot
        return NULL if slot < 0 else self.histograms + slot * self.splitter.histogram_size

    cdef void resume(self, int node) noexcept nogil:
        cdef Sums sums = facts_at(self, node).sums
        self.splitter.resume(span_at(self, node), sums.weight, sums.total, self.lightest)
        if self.marks:
            self.splitter.stamp = mark_of(node)

    cdef int weigh(self, int node) except -1 nogil:
        """Search the loaded leaf, and put it among those waiting if it may yet be split."""
        cdef const int* others = <int*>self.waiting.data
        cdef int low = 0, high = self.waiting.size, middle
        self.splitter.floor = 0
        if high >= self.remaining:  # it would have to pass one of the leaves that take the splits left
            self.splitter.floor = facts_at(self, others[high - self.remaining]).gain - self.splitter.tolerance
        if not self.examine(node):
            self.release(node)
            return 0
        while low < high:
            middle = (low + high) >> 1
            if self.precedes(node, others[middle]):
                low = middle + 1
            else:
                high = middle
        self.waiting.push(1)
        cdef int* place = <int*>self.waiting.data + low
        memmove(place + 1, place, (self.waiting.size - 1 - low) * sizeof(int))
        place[0] = node
        return 0

    cdef bint precedes(self, int node, int other) noexcept nogil:
        cdef double lead = facts_at(self, node).gain - facts_at(self, other).gain
        cdef double tolerance = 0 if self.rounds_as_r else self.splitter.tolerance
        if fabs(lead) > tolerance:
            return lead > 0
        return facts_at(self, node).place < facts_at(self, other).place

    cdef bint assess(self, int node) except -1 nogil:
        return size_of(self, node) >= 2 * self.fewest and facts_at(self, node).sums.weight > 0

    cdef bint choose(self, int node) except -1 nogil:
        cdef Facts* facts = facts_at(self, node)
        cdef Split* split = split_at(self, node)
        cdef Choice best
        cdef Cut cut
        memset(&best, 0, sizeof(Choice))
        best.column = -1
        cdef int count = self.choose_as_r(node, &best) if self.rounds_as_r else self.choose_first(node, &best)
        if best.column < 0:
            return False
        facts.gain = best.gain
        memcpy(facts.sides, best.sides, 3 * sizeof(Sums))
        split.column, split.fallback = best.column, THIRD
        if self.rows.columns.column[best.column].n_levels:
            split.unlisted = HIGH
            self.list_levels(split, self.listed, count)
        else:
            cut.lower, cut.upper = best.lower, best.upper
            split.kind, split.threshold = NUMERIC, midpoint(&cut)
        return True

    cdef int choose_first(self, int node, Choice* best) except -1 nogil:
        """Take the first of the best cuts. For a factor, list the levels that go left and count them."""
        self.splitter.floor = max(self.splitter.floor, self.splitter.tolerance)
        if not self.splitter.search(NULL, self.rows.columns.n_columns, self.cells(node)):
            return 0
        cdef Cut cut = self.splitter.cuts[self.splitter.best[0]]
        cdef int i, count = 0
        if not cut.gain > 0:
            return 0
        best.gain, best.column, best.lower, best.upper = cut.gain, cut.column, cut.lower, cut.upper
        if self.rows.columns.column[cut.column].n_levels:
            for i in range(self.splitter.level_sides(&cut)):
                self.listed[count] = self.splitter.sides[i]
                count += self.splitter.sides[i] & 1 == LOW
        return count

    cdef int choose_as_r(self, int node, Choice* best) except -1 nogil:
        """As `choose_first`, by R's scan of the columns that could win."""
        cdef Node scanned = Node(
            self.splitter.criterion, self.splitter.amounts, self.rows.rows + span_at(self, node).start,
            size_of(self, node), self.fewest, facts_at(self, node).sums,
        )
        cdef const Column* column
        cdef int i, number, n_listed = 0
        self.scan_ordered(&scanned, self.cells(node), best)
        # Rounding can reorder levels, and so change which prefixes have enough rows. Only a bound is safe.
        for i in range(self.n_ordered, self.rows.columns.n_columns):
            number = self.ordered[i]
            column = &self.rows.columns.column[number]
            if self.screens and self.cells(node) and column.exact:
                if self.ceiling(node, number) < max(self.splitter.floor, best.gain - self.splitter.tolerance):
                    continue
            if scan_levels(&scanned, column, number, &self.tally, best):
                n_listed = list_prefix(self, column.n_levels, best.prefix)
        if best.gain < self.splitter.floor:
            best.column = -1
        return n_listed

    cdef int scan_ordered(self, const Node* node, Pair* histograms, Choice* best) except -1 nogil:
        cdef const int* columns = self.ordered
        cdef const int* rows
        cdef const Cut* cut
        cdef int i, number, present, count = self.n_ordered
        cdef bint screened = self.screens and count
        if screened:
            self.splitter.search(self.ordered, count, histograms)
            # Where no gain stands above rounding, R's may be in any column.
            screened = max(self.splitter.floor, self.splitter.most) > self.splitter.tolerance
        if screened:
            columns, count = self.splitter.best, self.splitter.n_best
        for i in range(count):
            number = columns[i]
            cut, present = &self.splitter.cuts[number], self.splitter.sorted_rows(number, &rows)
            scan_values(
                node, &self.rows.columns.column[number], number, rows, present,
                self.splitter.signs[number] if self.splitter.signs else 0,
                cut.lower if screened and not cut.tied else NAN, best,
            )
        return 0

    cdef double ceiling(self, int node, int column) noexcept nogil:
        """What the node would gain if each of a factor's levels had a child to itself."""
        cdef Py_ssize_t stride = self.splitter.packed.stride
        cdef const Pair* cell = self.cells(node) + stride * BINS * column
        cdef Sums sums = facts_at(self, node).sums
        cdef double gain = 0, weight, excess
        cdef int _
        for _ in range(self.rows.columns.column[column].n_bins + 1):
            weight = cell[0].second + cell[1].second
            excess = cell[0].first + cell[1].first - weight * sums.total / sums.weight
            if weight > 0:
                gain += excess * excess / weight
            cell += stride
        return gain


cdef void sweep_pass(void* context, int part, int member) noexcept nogil:
    cdef Py_ssize_t start = <Py_ssize_t>part * SWEPT_ROWS
    cdef Py_ssize_t end = min(start + SWEPT_ROWS, (<BoostGrower>context).rows.columns.n_rows)
    cdef uint8_t* sides = (<BoostGrower>context).rows.side
    sweep_rows(&(<BoostGrower>context).sweep, start, end, (<BoostGrower>context).marks, sides)


cdef int list_prefix(BoostGrower grower, int n_levels, int prefix) noexcept nogil:
    """List, by rising level, the first `prefix` of the levels that `scan_levels` has ordered."""
    cdef int i, count = 0
    memset(grower.goes_left, 0, n_levels)
    for i in range(prefix):
        grower.goes_left[grower.tally.order[i]] = True
    for i in range(n_levels):
        grower.listed[count] = 2 * i + LOW
        count += grower.goes_left[i]
    return count
