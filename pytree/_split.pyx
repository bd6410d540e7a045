"""The exact search for a node's best cuts, shared by all learners.

Each column takes the cheapest of three passes, and all give the same cut:

- few distinct values: count the rows into a table, and cut the table;
- a large node: count the rows into bins, bound the gain inside each, and scan only bins that could win;
- a small node: scan its rows in order, from lists that were sorted once and then partitioned.
"""

cimport cython
from libc.math cimport INFINITY, NAN, ceil, fabs
from libc.string cimport memcpy, memset

from pytree._core.bench cimport furnish
from pytree._core.columns cimport BINS, Column, is_missing
from pytree._core.criteria cimport (
    COUNT,
    POISSON,
    SUMS,
    WEIGHT,
    add_row,
    base_of,
    clear,
    gain,
    gain_of_refitting,
    merge,
    weight_of,
)
from pytree._core.finder cimport Finder, aim, name_values
from pytree._core.histogram cimport SCREEN_CLASSES, add_bin, fill_two, fill_two_from, pack
from pytree._core.memory cimport hold
from pytree._core.rows cimport Scratch, check_stop
from pytree._core.scan cimport scan_rows
from pytree._core.screen cimport bound_bins, gather, mark_alive, scan_alive
from pytree._core.sort cimport sort_rows
from pytree._core.split cimport HIGH, LOW
from pytree._core.subsets cimport try_subsets
from pytree._core.table cimport (
    collect_bins,
    collect_rows,
    score_by_component,
    score_by_mean,
    sort_entries,
    try_prefixes,
)

import numpy as np


cdef enum:
    SCREEN_FROM = 120  # rows for each pair in a bin; in smaller nodes the bounds cost more than a sort
    SHARE_BAR_BELOW = 8000  # cells; under the least that a team shares, so threads never race for the bar
    LISTED_SUBSETS = 4096
    PACKED_ROWS = 4096  # in one part of the team's job


@cython.final
cdef class Splitter:
    """Finds cuts of `rows` that leave at least `min_count` rows, and `min_weight`, on each side."""

    def __init__(self, Rows rows, Target target, int min_count=0, double min_weight=0):
        cdef Py_ssize_t n = rows.columns.n_rows, p = rows.columns.n_columns, size = rows.capacity, i
        if target.n_rows != n:
            raise ValueError("the target and the columns differ in length")
        self.rows, self.columns, self.target, self.criterion = rows, rows.columns, target, &target.criterion
        self.min_count, self.min_weight = min_count, min_weight
        self.level_class, self.level_direction, self.max_exact_levels, self.sort_below = 1, 1, 24, 3000
        self.count_rows = min_count > 0 and self.criterion.weights and not self.criterion.classes
        self.packed.stride = self.criterion.n_sums if self.criterion.classes else 2 + self.count_rows
        self.can_screen = self.criterion.kind != POISSON and self.packed.stride <= SCREEN_CLASSES
        cdef Py_ssize_t histogram = BINS * self.packed.stride, tally = self.criterion.width * sizeof(double)
        self.histogram_size = p * histogram
        memory = self.memory = []
        self.total = <double*>hold(memory, tally)
        self.amounts = <double*>hold(memory, 0 if self.criterion.classes else n * sizeof(double))
        self.packed.pairs = <Pair*>hold(memory, size * sizeof(Pair))
        self.packed.slots = <int*>hold(memory, size * sizeof(int))
        self.cuts = <Cut*>hold(memory, p * sizeof(Cut))
        self.best = <int*>hold(memory, 2 * p * sizeof(int))
        self.every = self.best + p
        for i in range(p):
            self.every[i] = i
        self.approximated = <char*>memset(hold(memory, p), 0, p)
        self.marks = <char*>hold(memory, n * self.columns.presorted)
        self.stored = <Pair*>hold(memory, self.can_screen * min(p, BLOCK) * histogram * sizeof(Pair))
        cdef double* bounds = <double*>hold(memory, min(p, BLOCK) * BINS * sizeof(double))
        for i in range(min(p, BLOCK)):
            self.screened[i].bounds = bounds + i * BINS
        self.tied_buffer = Buffer(np.uint8)
        self.benches = <Bench*>hold(memory, rows.team.size * sizeof(Bench))
        for i in range(rows.team.size):
            furnish(&self.benches[i], self.criterion, histogram, rows.stop, memory)
        self.make_tables(max(BINS, min(size, max(self.columns.n_levels, default=0))))

    cdef int make_tables(self, int room) except -1 with gil:
        cdef Py_ssize_t size = room + 1
        cdef Table* table
        for member in range(self.rows.team.size):
            table = &self.benches[<int>member].table
            table.tallies = <double*>hold(self.memory, size * (table.width + 4) * sizeof(double))
            table.values = table.tallies + size * table.width
            table.scores = table.values + size
            table.order = <int*>(table.scores + size)
            table.spare = table.order + size
        self.table_room, self.sides = room, self.benches[0].table.spare + size
        return 0

    def approximated_columns(self):
        """The factors that had too many levels, at some node, for every subset to be tried."""
        return [j for j in range(self.columns.n_columns) if self.approximated[j]]

    cdef void load(self, Span* node, double centre) noexcept nogil:
        """Make `node` the one that is searched. A response is taken less `centre`, to keep its digits."""
        cdef Criterion criterion = self.criterion[0]
        cdef const int* rows = self.rows.rows + node.start
        cdef int i, count = node.end - node.start
        cdef double weight, amount, total_weight = 0, total = 0, spread = 0, lightest = INFINITY
        clear(&criterion, self.total)
        for i in range(count):
            weight = weight_of(&criterion, rows[i])
            total_weight += weight
            lightest = min(lightest, weight)
            if criterion.classes:
                self.total[SUMS + criterion.classes[rows[i]]] += weight
            else:
                amount = self.amounts[rows[i]] = weight * (criterion.response[rows[i]] - centre)
                total += amount
                spread += fabs(amount)
        self.resume(node, total_weight, self.total[SUMS] + total, lightest)
        self.spread = spread / total_weight

    cdef void resume(self, Span* node, double weight, double total, double lightest) noexcept nogil:
        """As `load` without its pass, for a response whose sums are known. An ancestor's centre holds."""
        self.node = node
        self.packed.rows, self.packed.count = self.rows.rows + node.start, node.end - node.start
        self.is_packed, self.stamp, self.given, self.lightest = False, 0, NULL, lightest
        self.total[COUNT], self.total[WEIGHT], self.total[SUMS] = self.packed.count, weight, total

    cdef int search(self, const int* columns, int count, Pair* histograms=NULL) except -1 nogil:
        """Search `columns` (NULL for the first `count`) and return `n_best`, which is 0 if none has a cut.

        `histograms`, from `fill`, spare the pass over the rows. They need a node that is never sorted.
        """
        cdef int i, column, size = self.packed.count
        cdef bint wants_order = size <= self.sort_below or self.node.noisy or not self.can_screen
        if not columns:
            columns = self.every
        if self.sort_below and wants_order and not self.node.sorted:
            self.rows.sort(self.node)
        self.given, self.bar, self.slack = histograms, self.floor, self.tolerance
        for i in range(count if self.costs else 0):
            self.slack = max(self.slack if i else 0, self.tolerance / self.costs[columns[i]])
        for i in range((count + BLOCK - 1) // BLOCK):
            self.search_block(columns + i * BLOCK, min(BLOCK, count - i * BLOCK))
        check_stop(self.rows.stop)
        self.most, self.n_best = -INFINITY, 0
        for i in range(count):
            if self.cuts[columns[i]].column >= 0:
                self.most = max(self.most, self.cuts[columns[i]].gain)
        for i in range(count):
            column = columns[i]
            if self.cuts[column].column >= 0 and self.cuts[column].gain >= self.most - self.slack:
                self.best[self.n_best] = column
                self.n_best += 1
        return self.n_best

    cdef void search_block(self, const int* columns, int count) noexcept nogil:
        cdef Py_ssize_t cells = <Py_ssize_t>self.packed.count * count, scanned = 0
        cdef Py_ssize_t histogram = BINS * self.packed.stride
        cdef int i, column, n_screened = 0
        self.n_binned = self.n_unbinned = 0
        for i in range(count):
            column = columns[i]
            self.cuts[column].column = -1
            if not self.is_binned(column):
                self.unbinned[self.n_unbinned] = column
                self.n_unbinned += 1
                continue
            self.binned[self.n_binned] = -1
            if not self.columns.column[column].exact:
                self.binned[self.n_binned] = n_screened
                n_screened += 1
            self.screened[self.n_binned].column = column
            self.n_binned += 1
        if self.given:
            cells = max(cells, 8 * BINS * count)
        elif self.n_binned:
            self.ensure_packed()
        for i in range(self.n_binned):
            if self.given:
                self.screened[i].cells = self.given + self.screened[i].column * histogram
            elif self.binned[i] >= 0:
                self.screened[i].cells = self.stored + self.binned[i] * histogram
            else:
                self.screened[i].cells = NULL
        self.share_bar = cells < SHARE_BAR_BELOW and not self.runners_up
        self.rows.team.run(first_pass, <void*>self, (self.n_binned + 1) // 2 + self.n_unbinned, cells)
        if self.rows.stop[0]:
            return
        self.raise_bar(columns, count)
        if not n_screened:
            return
        if self.columns.presorted and not self.stamp:
            mark_rows(self)
        self.rows.team.run(second_pass, <void*>self, self.n_binned, cells)
        for i in range(self.n_binned):
            scanned += self.screened[i].scanned
        self.node.noisy |= 4 * scanned > <Py_ssize_t>self.packed.count * n_screened

    cdef void raise_bar(self, const int* columns, int count) noexcept nogil:
        """After a block's first pass, ask for a gain that the winner and all runners-up are sure of."""
        cdef double sure[BLOCK]
        cdef int i, best, _, size = 0
        for i in range(count):
            if self.cuts[columns[i]].column >= 0:
                sure[size] = self.cuts[columns[i]].gain
                size += 1
        for i in range(self.n_binned):
            if self.binned[i] >= 0:
                sure[size] = self.screened[i].edge
                size += 1
        if size <= self.runners_up:
            return
        for _ in range(self.runners_up + 1):
            best = 0
            for i in range(1, size):
                best = i if sure[i] > sure[best] else best
            size -= 1
            sure[size], sure[best] = sure[best], sure[size]
        self.bar = max(self.bar, sure[size] - self.slack)

    cdef void ensure_packed(self) noexcept nogil:
        cdef int count = self.packed.count
        if not self.is_packed:
            self.rows.team.run(pack_pass, <void*>self, (count - 1) // PACKED_ROWS + 1, count)
            self.is_packed = True

    cdef bint is_binned(self, int number) noexcept nogil:
        """Whether a column is searched through its histogram."""
        cdef const Column* column = &self.columns.column[number]
        cdef Py_ssize_t size = self.packed.count, stride = self.packed.stride
        if column.exact and self.node.sorted and self.rows.list_of[number] >= 0:
            return column.n_bins * 8 <= size  # else the scan of its list is the cheaper
        if column.exact:
            return self.given or column.n_bins * stride <= 3 * size + 16
        if column.n_levels or self.node.sorted or not self.can_screen:
            return False
        return size >= SCREEN_FROM * stride or (self.given and size >= BINS // 2)

    cdef void fill(self, Pair* histograms, Pair* parents) noexcept nogil:
        """Fill `histogram_size` pairs with the loaded node's histograms, and take them from `parents`.

        `parents`, unless NULL, is left with the histograms of its other rows. Both need the same centre,
        and rows that are counted: no weights, or a `min_count`.
        """
        cdef Py_ssize_t p = self.columns.n_columns
        if self.criterion.weights or self.criterion.classes or not self.columns.presorted:
            self.ensure_packed()
        self.given, self.subtracted = histograms, parents
        self.rows.team.run(fill_pass, <void*>self, (p + 1) // 2, (self.packed.count + 4 * BINS) * p)

    cdef void search_binned(self, int first, Bench* bench) noexcept nogil:
        """Count and search one or two of the block's binned columns."""
        cdef int i, count = min(2, self.n_binned - first)
        cdef const Column* columns[2]
        cdef Pair* cells[2]
        for i in range(2):
            columns[i] = &self.columns.column[self.screened[first + min(i, count - 1)].column]
            cells[i] = self.screened[first + i].cells if i < count else NULL
            if not cells[i]:
                cells[i] = bench.cells + i * BINS * self.packed.stride
        if not self.given:
            fill_two(&self.packed, self.count_rows, columns[0], cells[0], columns[1], cells[1])
        for i in range(count):
            self.screened[first + i].scanned = 0
            if not columns[i].exact:
                self.screen(&self.screened[first + i], bench)
                continue
            collect_bins(&bench.table, self.criterion, columns[i], cells[i], self.packed.stride)
            if bench.table.size > 1 and self.begin(bench, self.screened[first + i].column):
                self.search_table(bench)

    cdef void search_unbinned(self, int number, int member) noexcept nogil:
        cdef const Column* column = &self.columns.column[number]
        cdef Bench* bench = &self.benches[member]
        cdef const int* rows
        cdef int count = self.tally_rows(number, &rows, member)
        if count < 2 or not self.begin(bench, number):
            return
        if column.n_levels:
            collect_rows(&bench.table, self.criterion, column, self.amounts, rows, count)
            self.search_table(bench)
            return
        clear(self.criterion, bench.low)
        scan_rows(&bench.finder, column, self.amounts, rows, count, bench.low, bench.spare)
        if self.rows_for_values and not bench.finder.listed:
            bench.finder.best.lower = bench.finder.best.upper = NAN
        else:
            name_values(&bench.finder, column.values)
        self.finish(bench)

    cdef void search_table(self, Bench* bench) noexcept nogil:
        cdef Table* table = &bench.table
        cdef bint part_equals
        if not self.columns.column[bench.finder.column].n_levels:
            try_prefixes(&bench.finder, table, NULL, NULL, bench.low)
            name_values(&bench.finder, table.values)
        elif self.order_levels(bench, bench.finder.column):
            part_equals = self.part_equal_levels or table.size == 2
            try_prefixes(&bench.finder, table, table.order, NULL if part_equals else table.scores, bench.low)
        else:
            try_subsets(&bench.finder, table)
        self.finish(bench)

    cdef bint order_levels(self, Bench* bench, int column) noexcept nogil:
        """Order a factor's table so that a prefix is the best subset, unless all must be tried."""
        cdef Table* table = &bench.table
        if self.criterion.n_sums <= 2:
            score_by_mean(table, min(self.level_class, self.criterion.n_sums - 1), self.level_direction)
        elif table.size <= self.max_exact_levels:
            return False
        else:
            self.approximated[column] = True
            score_by_component(table, bench.spare)
        sort_entries(table, self.spread)
        return True

    cdef void screen(self, Screened* screened, Bench* bench) noexcept nogil:
        cdef const Column* column = &self.columns.column[screened.column]
        screened.edge = -INFINITY
        if self.begin_screened(screened, bench):
            bound_bins(screened, bench, column, self.packed.stride, self.lightest)

    cdef void refine(self, Screened* screened, int member) noexcept nogil:
        cdef const Column* column = &self.columns.column[screened.column]
        cdef Bench* bench = &self.benches[member]
        cdef Scratch* scratch = &self.rows.scratch[member]
        cdef char alive[BINS]
        if self.begin_screened(screened, bench) and mark_alive(screened, bench, column.n_bins, alive):
            screened.scanned = gather(column, alive, &self.packed, self.marks, self.stamp, scratch)
            scan_alive(screened, bench, column, alive, self.packed.stride, self.amounts, scratch.rows)
            self.finish(bench)

    cdef int sorted_rows(self, int number, const int** rows, int member=0) noexcept nogil:
        """Point at the node's rows by value and then row, missing last, and count those with a value.

        The rows may stand in the member's scratch, which the next call to the splitter reuses.
        """
        cdef const Column* column = &self.columns.column[number]
        cdef int count = self.packed.count
        if self.node.sorted and self.rows.list_of[number] >= 0:
            rows[0] = self.rows.sorted_list(self.rows.list_of[number], self.node)
        else:
            rows[0] = self.rows.scratch[member].rows
            sort_rows(column, self.packed.rows, count, <int*>rows[0], self.rows.scratch[member].sorting)
        while column.has_missing and count and is_missing(column, rows[0][count - 1]):
            count -= 1
        return count

    cdef int tally_rows(self, int column, const int** rows, int member) noexcept nogil:
        """As `sorted_rows`, and set the tallies of the rows with a value and without."""
        cdef Table* table = &self.benches[member].table
        cdef int i, count = self.sorted_rows(column, rows, member)
        clear(self.criterion, table.missing)
        clear(self.criterion, table.total)
        merge(self.criterion, table.total, self.total, 1)
        if count < self.packed.count:
            for i in range(count, self.packed.count):
                add_row(self.criterion, table.missing, self.amounts, rows[0][i])
            merge(self.criterion, table.total, table.missing, -1)
        return count

    cdef bint begin_screened(self, const Screened* screened, Bench* bench) noexcept nogil:
        cdef int stride = self.packed.stride, n_bins = self.columns.column[screened.column].n_bins
        cdef Table* table = &bench.table
        clear(self.criterion, table.missing)
        add_bin(self.criterion, table.missing, screened.cells + n_bins * stride, stride)
        memcpy(table.total, self.total, table.width * sizeof(double))
        merge(self.criterion, table.total, table.missing, -1)
        return self.begin(bench, screened.column)

    cdef bint begin(self, Bench* bench, int column) noexcept nogil:
        """Aim the finder at the table's total, and say whether that is heavy enough to cut."""
        cdef Finder* finder = &bench.finder
        cdef const double* present = bench.table.total
        # Sums of weights carry rounding, which should neither block a cut nor pass for a side.
        cdef double dust = 1e-13 * self.total[WEIGHT]
        finder.column, finder.best.column, finder.tolerance = column, -1, self.tolerance
        finder.min_weight, finder.min_count = max(self.min_weight - 10 * dust, dust), self.min_count
        if not self.criterion.weights:
            finder.min_count = max(finder.min_count, ceil(self.min_weight))
        if not present[WEIGHT] > 1.5 * finder.min_weight:
            return False
        finder.sign = self.signs[column] if self.signs and not self.columns.column[column].n_levels else 0
        bench.cost = self.costs[column] if self.costs else 1
        bench.bonus = 0
        if bench.table.missing[WEIGHT] > dust and self.missing_rule == MISSING_STAY:
            bench.bonus = gain_of_refitting(self.criterion, present, self.total)
        elif bench.table.missing[WEIGHT] > dust and self.missing_rule == MISSING_APART:
            bench.bonus = gain(self.criterion, present, self.total, base_of(self.criterion, self.total))
        finder.bar = self.bar * bench.cost - bench.bonus
        aim(finder, present)
        return True

    cdef void finish(self, Bench* bench) noexcept nogil:
        cdef Finder* finder = &bench.finder
        cdef int i
        if finder.listed:
            for i in range(finder.n_listed):
                finder.listed[i].gain = (finder.listed[i].gain + bench.bonus) / bench.cost
        elif finder.best.column >= 0:
            finder.best.gain = (finder.best.gain + bench.bonus) / bench.cost
            self.cuts[finder.column] = finder.best
            if self.share_bar:
                self.bar = max(self.bar, finder.best.gain - self.slack)

    cdef int list_cuts(self, int column, double floor) except -1 nogil:
        """Point `tied` at each cut of a searched column that gains at least `floor`, and count them."""
        cdef Finder* finder = &self.benches[0].finder
        self.tied = &self.cuts[column]
        if not self.tied.tied:
            return 1
        finder.room = max(self.packed.count, LISTED_SUBSETS if self.columns.column[column].n_levels else 0)
        self.tied_buffer.reserve(finder.room * sizeof(Cut))
        finder.listed, finder.n_listed, self.bar = <Cut*>self.tied_buffer.data, 0, floor
        self.search_unbinned(column, 0)
        finder.listed = NULL
        if not finder.n_listed:  # this pass rounds otherwise, and all fell just short
            return 1
        self.tied = <Cut*>self.tied_buffer.data
        return finder.n_listed

    cdef int level_sides(self, const Cut* cut) except -1 nogil:
        """Set `sides` to 2 * level + side for each level in the node, rising, and count them."""
        cdef Table* table = self.tabulate(cut.column)
        cdef int i
        for i in range(table.size):
            self.sides[i] = 2 * <int>table.values[i]
        if not self.columns.column[cut.column].n_levels:
            for i in range(table.size):
                self.sides[i] += table.values[i] > cut.lower
        elif cut.subset:
            for i in range(table.size):
                self.sides[i] += LOW if cut.subset >> i & 1 else HIGH
        else:
            self.order_levels(&self.benches[0], cut.column)
            for i in range(cut.above, table.size):
                self.sides[table.order[i]] += HIGH
        return table.size

    cdef Table* tabulate(self, int number) except NULL nogil:
        """One tally for each distinct value in the node. It lasts until the splitter is next called."""
        cdef const Column* column = &self.columns.column[number]
        cdef Bench* bench = &self.benches[0]
        cdef Pair* cells = bench.cells
        cdef Pair* unused = bench.cells + BINS * self.packed.stride
        cdef const int* rows
        cdef int count
        if column.exact and self.is_binned(number):
            if self.given:
                cells = self.given + <Py_ssize_t>number * BINS * self.packed.stride
            else:
                self.ensure_packed()
                fill_two(&self.packed, self.count_rows, column, cells, column, unused)
            collect_bins(&bench.table, self.criterion, column, cells, self.packed.stride)
            return &bench.table
        count = self.tally_rows(number, &rows, 0)
        if count > self.table_room and not (column.exact or column.n_levels):
            self.make_tables(max(count, min(2 * self.table_room, self.rows.capacity)))
        collect_rows(&bench.table, self.criterion, column, self.amounts, rows, count)
        return &bench.table

    cdef Cut best_prefix(self, const Table* table, int column, bint by_score) noexcept nogil:
        """The best cut, at `floor` or more, of the table from `tabulate`, which a grower may have merged.

        With `by_score` the entries are taken in the table's `order`, and equal scores stay together.
        """
        cdef Bench* bench = &self.benches[0]
        self.bar, self.share_bar, self.cuts[column].column = self.floor, False, -1
        if self.begin(bench, column):
            if by_score:
                try_prefixes(&bench.finder, table, table.order, table.scores, bench.low)
            else:
                try_prefixes(&bench.finder, table, NULL, NULL, bench.low)
                name_values(&bench.finder, table.values)
            self.finish(bench)
        return self.cuts[column]

    cdef Cut best_subset(self, const Table* table, int column) noexcept nogil:
        """The best subset, at `floor` or more, of the table from `tabulate`, of at most 31 entries."""
        cdef Bench* bench = &self.benches[0]
        self.bar, self.share_bar, self.cuts[column].column = self.floor, False, -1
        if table.size > 1 and self.begin(bench, column):
            try_subsets(&bench.finder, table)
            self.finish(bench)
        return self.cuts[column]


cdef void mark_rows(Splitter splitter) noexcept nogil:
    """Give the node's rows a mark that no other row has."""
    cdef const int* rows = splitter.packed.rows
    cdef char* marks = splitter.marks
    cdef int i
    if splitter.last_stamp == 0:
        memset(marks, 0, splitter.columns.n_rows)
    cdef char stamp = splitter.last_stamp + 1
    splitter.stamp, splitter.last_stamp = stamp, stamp % 127
    for i in range(splitter.packed.count):
        marks[rows[i]] = stamp


cdef void pack_pass(void* context, int part, int member) noexcept nogil:
    cdef Packed* packed = &(<Splitter>context).packed
    cdef int start = part * PACKED_ROWS, end = start + min(PACKED_ROWS, packed.count - start)
    pack(packed, (<Splitter>context).criterion, (<Splitter>context).amounts, start, end)


cdef void first_pass(void* context, int part, int member) noexcept nogil:
    cdef int pairs = ((<Splitter>context).n_binned + 1) // 2
    if (<Splitter>context).rows.stop[0]:
        return
    if part < pairs:
        (<Splitter>context).search_binned(2 * part, &(<Splitter>context).benches[member])
    else:
        (<Splitter>context).search_unbinned((<Splitter>context).unbinned[part - pairs], member)


cdef void second_pass(void* context, int part, int member) noexcept nogil:
    if (<Splitter>context).binned[part] >= 0 and not (<Splitter>context).rows.stop[0]:
        (<Splitter>context).refine(&(<Splitter>context).screened[part], member)


cdef void fill_pass(void* context, int part, int member) noexcept nogil:
    fill_pair(<Splitter>context, 2 * part, member)


cdef void fill_pair(Splitter splitter, int first, int member) noexcept nogil:
    cdef Py_ssize_t i, j, histogram = BINS * splitter.packed.stride
    cdef const Column* one = &splitter.columns.column[first]
    cdef Pair* cells = splitter.given + first * histogram
    cdef Pair* parents = splitter.subtracted
    cdef int count = min(2, splitter.columns.n_columns - first)
    cdef Pair* others = cells + histogram if count == 2 else splitter.benches[member].cells
    if splitter.is_packed:
        fill_two(&splitter.packed, splitter.count_rows, one, cells, one + count - 1, others)
    else:
        fill_two_from(&splitter.packed, splitter.amounts, one, cells, one + count - 1, others)
    for j in range(first, first + count if parents else 0):
        cells = splitter.given + j * histogram
        for i in range((splitter.columns.column[j].n_bins + 1) * splitter.packed.stride):
            parents[j * histogram + i].first -= cells[i].first
            parents[j * histogram + i].second -= cells[i].second
