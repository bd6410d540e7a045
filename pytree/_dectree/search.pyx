"""The best division of one node, or of one resample of it, over numeric columns and factors."""

cimport cython
from libc.math cimport sqrt
from libc.string cimport memset

from pytree._core.columns cimport Column, differ
from pytree._core.criteria cimport COUNT, SUMS, WEIGHT, Criterion, clear, impurity, weight_of
from pytree._core.finder cimport Finder, aim, name_values
from pytree._core.memory cimport hold
from pytree._core.rows cimport Rows, check_stop
from pytree._core.table cimport entry, try_prefixes
from pytree._core.target cimport Target


@cython.final
cdef class NodeSearch:
    """Searches `rows`, which have no missing values, with at most `max_cuts` cuts of a numeric column."""

    def __init__(self, Rows rows, Target target, int max_cuts, int method, bint exhaustive):
        cdef Py_ssize_t member, room, p = rows.columns.n_columns, width = target.criterion.width
        cdef Merger* merger
        self.splitter = Splitter(rows, target)
        self.levels = LevelSearch(self.splitter, method, exhaustive)
        self.most_entries, self.memory = max_cuts + 1, []
        room = self.most_entries if self.most_entries < rows.capacity else 0
        self.exact = <int*>hold(self.memory, 2 * p * sizeof(int))
        self.capped = self.exact + p
        self.cuts = <Cut*>hold(self.memory, p * sizeof(Cut))
        self.untied = <char*>memset(hold(self.memory, p), 0, p)
        self.mergers = <Merger*>hold(self.memory, rows.team.size * sizeof(Merger))
        for member in range(rows.team.size):
            merger = &self.mergers[member]
            merger.low = <double*>hold(self.memory, (width + room * (width + 1)) * sizeof(double))
            merger.table.width, merger.table.tallies = width, merger.low + width
            merger.table.values = merger.table.tallies + room * width
            merger.starts = <int*>hold(self.memory, (rows.capacity + 1 if room else 0) * sizeof(int))

    cdef void load(self, Span* node) noexcept nogil:
        """Make `node` the one that is searched, and find its mean and its score."""
        cdef const Criterion* criterion = self.splitter.criterion
        cdef const int* rows = self.splitter.rows.rows + node.start
        cdef int i, count = node.end - node.start
        cdef double first, miss, total = 0, weight = 0, score = 0
        self.node = node
        if criterion.classes:
            self.splitter.load(node, 0)
            self.score = impurity(criterion, self.splitter.total)
            self.splitter.tolerance = 1e-11 * self.score + 1e-13 * self.splitter.total[WEIGHT]
            return
        first = criterion.response[rows[0]]  # sums from here are exactly 0 for a constant response
        for i in range(count):
            weight += weight_of(criterion, rows[i])
            total += weight_of(criterion, rows[i]) * (criterion.response[rows[i]] - first)
        self.mean = first + total / weight
        for i in range(count):
            miss = criterion.response[rows[i]] - self.mean
            score += weight_of(criterion, rows[i]) * miss * miss
        self.splitter.load(node, self.mean)
        self.score, self.splitter.tolerance = score, 1e-11 * score

    cdef double least_gain(self, double eps) noexcept nogil:
        """The least that counts as more than the share `eps` of the score."""
        return eps * self.score + self.splitter.tolerance

    cdef bint search(self, const int* columns, int count, double eps) except -1 nogil:
        """Set `best` from `columns`, or return False. Of equal divisions the first column's wins."""
        cdef const Column* column
        cdef int i, n_exact = 0, n_capped = 0, size = self.node.end - self.node.start
        cdef double least = self.least_gain(eps), spread = sqrt(self.score / self.splitter.total[WEIGHT])
        for i in range(count):
            column = &self.splitter.columns.column[columns[i]]
            if column.n_levels:
                continue
            if size <= self.most_entries or (column.exact and column.n_bins <= self.most_entries):
                self.exact[n_exact] = columns[i]
                n_exact += 1
            else:
                self.capped[n_capped] = columns[i]
                n_capped += 1
        self.best.column, self.splitter.floor = -1, least
        if n_capped and not self.node.sorted:
            self.splitter.rows.sort(self.node)
        self.splitter.rows.team.run(capped_pass, <void*>self, n_capped, <Py_ssize_t>size * n_capped)
        check_stop(self.splitter.rows.stop)
        for i in range(n_capped):
            self.weigh(&self.cuts[i], least)
        if n_exact and self.splitter.search(self.exact, n_exact):
            self.weigh(&self.splitter.cuts[self.splitter.best[0]], least)
        for i in range(count):
            if self.splitter.columns.column[columns[i]].n_levels:
                self.splitter.floor = self.floor_for(columns[i], least)
                if self.levels.search(columns[i], spread):
                    self.best = self.levels.found
                    self.best.threshold += self.mean  # the table's means are about the node's
        return self.best.column >= 0

    cdef double floor_for(self, int column, double least) noexcept nogil:
        """What a column must gain to take the place of the best so far."""
        if self.best.column < 0:
            return least
        return max(least, self.best.gain + (-1 if column < self.best.column else 1) * self.splitter.tolerance)

    cdef void weigh(self, const Cut* cut, double least) noexcept nogil:
        if cut.column >= 0 and cut.gain >= self.floor_for(cut.column, least):
            self.best = Division(cut.gain, cut.upper, cut.column, -1, 0)

    cdef void merge_entries(self, int number, int member) noexcept nogil:
        """Make the member's table, whose entries share the node's distinct values as equally as they can."""
        cdef Criterion criterion = self.splitter.criterion[0]
        cdef Column column = self.splitter.columns.column[number]
        cdef Table* table = &self.mergers[member].table
        cdef int* starts = self.mergers[member].starts
        cdef const int* rows
        cdef Py_ssize_t i, end, start = 0, count = self.splitter.sorted_rows(number, &rows, member)
        cdef Py_ssize_t distinct = count
        if not self.untied[number]:
            distinct = 1
            for i in range(1, count):
                starts[distinct] = i
                distinct += differ(&column, rows[i - 1], rows[i])
            starts[distinct] = count
            self.untied[number] = distinct == self.splitter.columns.n_rows
        table.size = min(distinct, self.most_entries)
        for i in range(table.size):
            end = (i + 1) * distinct // table.size
            if distinct < count:
                end = starts[end]
            table.values[i] = column.values[rows[start]]
            tally_of(&criterion, entry(table, i), self.splitter.amounts, rows + start, end - start)
            start = end

    cdef void search_capped(self, int place, int member) noexcept nogil:
        cdef Merger* merger = &self.mergers[member]
        cdef Finder finder
        memset(&finder, 0, sizeof(Finder))
        finder.criterion, finder.column, finder.best.column = self.splitter.criterion, self.capped[place], -1
        finder.bar, finder.tolerance = self.splitter.floor, self.splitter.tolerance
        aim(&finder, self.splitter.total)
        self.merge_entries(finder.column, member)
        try_prefixes(&finder, &merger.table, NULL, NULL, merger.low)
        name_values(&finder, merger.table.values)
        self.cuts[place] = finder.best


cdef inline void tally_of(
    const Criterion* criterion, double* tally, const double* amounts, const int* rows, int count
) noexcept nogil:
    cdef double weight = 0, total = 0
    cdef int i
    clear(criterion, tally)
    for i in range(count):
        if criterion.weights:
            weight += criterion.weights[rows[i]]
        if criterion.classes:
            tally[SUMS + criterion.classes[rows[i]]] += weight_of(criterion, rows[i])
        else:
            total += amounts[rows[i]]
    tally[COUNT], tally[WEIGHT] = count, weight if criterion.weights else count
    tally[SUMS] += total


cdef void capped_pass(void* context, int place, int member) noexcept nogil:
    if not (<NodeSearch>context).splitter.rows.stop[0]:
        (<NodeSearch>context).search_capped(place, member)
