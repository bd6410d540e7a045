"""The splits of other predictors that best mimic a node's primary split.

Along a column, let the lead be the weight so far that the primary sends low, less what it sends high.
A cut there agrees on `lead + high` if low goes with low, and on `low - lead` if the sides are crossed, so
the search is for the extremes of one running sum. In a large node, bins bound it and few are scanned.
"""

cimport cython
from libc.math cimport fabs
from libc.string cimport memset

from pytree._core.columns cimport BINS, Column, bin_of, differ
from pytree._core.histogram cimport add_pair, fill_two
from pytree._core.memory cimport hold
from pytree._core.rows cimport Scratch
from pytree._core.screen cimport gather
from pytree._core.split cimport HIGH, LOW, NEITHER


cdef enum:
    SLICES = 16  # of a bin, by the next four bits of a key
    SLICE_FROM = 10000  # rows in live bins


cdef inline double lead_of(const Entry* entry) noexcept nogil:
    return entry.side[LOW].first - entry.side[HIGH].first


cdef inline double rows_of(const Entry* entry) noexcept nogil:
    return entry.side[LOW].second + entry.side[HIGH].second


cdef inline void add_vote(Entry* entry, double vote) noexcept nogil:
    entry.side[vote < 0].first += fabs(vote)
    entry.side[vote < 0].second += vote != 0


cdef inline double agreement_at(const Mimic* mimic, double lead) noexcept nogil:
    return max(lead + mimic.weight[HIGH], mimic.weight[LOW] - lead)


cdef inline bint is_allowed(const Mimic* mimic, double seen) noexcept nogil:
    return 2 <= seen <= mimic.count - 2


cdef inline void take(Mimic* mimic, double lead, double lower, double upper) noexcept nogil:
    mimic.agreement, mimic.lower, mimic.upper = agreement_at(mimic, lead), lower, upper
    mimic.crossed, mimic.adj = mimic.agreement != lead + mimic.weight[HIGH], 1


cdef inline void tabulate_bins(Desk* desk, const Column* column, const Entry* bins) noexcept nogil:
    cdef int b
    desk.size = 0
    for b in range(column.n_bins):
        desk.entries[desk.size], desk.values[desk.size] = bins[b], column.knots[b]
        desk.size += rows_of(&bins[b]) > 0


cdef void search_part(void* context, int part, int member) noexcept nogil:
    cdef int pairs = ((<SurrogateSearch>context).n_binned + 1) // 2
    cdef const int* unbinned = (<SurrogateSearch>context).queue + (<SurrogateSearch>context).n_binned
    if (<SurrogateSearch>context).splitter.rows.stop[0]:
        return
    if part < pairs:
        (<SurrogateSearch>context).search_pair(2 * part, member)
    else:
        (<SurrogateSearch>context).search_sorted(unbinned[part - pairs], member)


@cython.final
cdef class SurrogateSearch:
    """Searches the node that `splitter` has just searched, whose rows have their sides from the primary."""

    def __init__(self, Splitter splitter, bint among_present):
        cdef Py_ssize_t size = splitter.rows.capacity, p = splitter.columns.n_columns, i
        cdef Py_ssize_t room = 1 + max(BINS, min(size, max(splitter.columns.n_levels, default=0)))
        cdef Py_ssize_t slices = BINS * SLICES if size >= SLICE_FROM else 0
        self.splitter, self.among_present = splitter, among_present
        memory = self.memory = []
        self.votes = <double*>hold(memory, splitter.columns.n_rows * sizeof(double))
        self.packed.pairs = <Pair*>hold(memory, size * sizeof(Pair))
        self.packed.slots = <int*>hold(memory, 2 * size * sizeof(int))
        self.packed.rows = self.voters = self.packed.slots + size
        self.packed.stride = 2
        self.mimics = <Mimic*>hold(memory, p * sizeof(Mimic))
        self.queue = <int*>hold(memory, (2 * p + room) * sizeof(int))
        self.ranked, self.sides = self.queue + p, self.queue + 2 * p
        self.desks = <Desk*>hold(memory, splitter.rows.team.size * sizeof(Desk))
        for i in range(splitter.rows.team.size):
            self.desks[i].bins = <Entry*>hold(memory, (2 * BINS + slices + room) * sizeof(Entry))
            self.desks[i].slices = self.desks[i].bins + 2 * BINS
            self.desks[i].entries = self.desks[i].slices + slices
            self.desks[i].values = <double*>hold(memory, room * sizeof(double))

    cdef int search(self, int primary, bint low_is_left, int most) noexcept nogil:
        """List in `ranked` up to `most` columns that beat the majority, best first, and count them."""
        cdef int column, p = self.splitter.columns.n_columns, end = p - 1
        self.low_is_left, self.n_binned = low_is_left, 0
        for column in range(p):
            self.mimics[column].adj = 0
            if column == primary:
                continue
            if self.splitter.is_binned(column):
                self.queue[self.n_binned] = column
                self.n_binned += 1
            else:
                end -= 1
                self.queue[end] = column
        cdef int parts = p - 1 - self.n_binned // 2
        self.splitter.rows.team.run(search_part, <void*>self, parts, <Py_ssize_t>self.packed.count * p)
        return self.rank(p, most)

    cdef void cast_votes(self) noexcept nogil:
        """Take note of the primary split, which comes before all else."""
        cdef const int* rows = self.splitter.rows.rows
        cdef const unsigned char* sides = self.splitter.rows.side
        cdef const double* weights = self.weights
        cdef double* votes = self.votes
        cdef Packed packed = self.packed
        cdef double[3] signs = [1, -1, 0], lows = [1, 0, 0], highs = [0, 1, 0]
        cdef double weight, low = 0, high = 0
        cdef int i, row, side, count = 0
        for i in range(self.splitter.node.start, self.splitter.node.end):
            row = self.voters[count] = rows[i]
            side, weight = sides[row], weights[row] if weights else 1
            votes[row], packed.slots[count], packed.pairs[count] = signs[side] * weight, side, Pair(weight, 1)
            low += lows[side] * weight
            high += highs[side] * weight
            count += side != NEITHER
        self.packed.count, self.weight[LOW], self.weight[HIGH] = count, low, high
        self.tolerance = 1e-10 * (low + high)

    cdef int heavier_side(self) noexcept nogil:
        cdef double lead = self.weight[LOW] - self.weight[HIGH]
        return NEITHER if fabs(lead) <= self.tolerance else lead < 0

    cdef int rank(self, int count, int most) noexcept nogil:
        cdef Mimic* mimic
        cdef const double* weight
        cdef double total, majority
        cdef int column, place, size = 0
        for column in range(count):
            mimic = &self.mimics[column]
            if not mimic.adj:
                continue
            weight = &mimic.weight[0] if self.among_present else &self.weight[0]
            total = weight[LOW] + weight[HIGH]
            mimic.agree, majority = mimic.agreement / total, self.majority(mimic) / total
            mimic.adj = (mimic.agree - majority) / (1 - majority)
            place = size
            while place and mimic.agree > self.mimics[self.ranked[place - 1]].agree + 1e-10:
                self.ranked[place] = self.ranked[place - 1]
                place -= 1
            self.ranked[place] = column
            size = min(size + 1, most)
        return size

    cdef double majority(self, const Mimic* mimic) noexcept nogil:
        if self.among_present:
            return max(mimic.weight[LOW], mimic.weight[HIGH])
        return max(self.weight[LOW], self.weight[HIGH])

    cdef void begin(self, Mimic* mimic, const Entry* missing) noexcept nogil:
        """Set the totals of the rows that have a value, and the agreement to beat."""
        mimic.weight[LOW] = self.weight[LOW] - missing.side[LOW].first
        mimic.weight[HIGH] = self.weight[HIGH] - missing.side[HIGH].first
        mimic.count = self.packed.count - rows_of(missing)
        mimic.agreement = self.majority(mimic)

    cdef void search_pair(self, int first, int member) noexcept nogil:
        cdef Desk* desk = &self.desks[member]
        cdef const Column* columns = self.splitter.columns.column
        cdef const Entry* bins
        cdef int i, column, count = min(2, self.n_binned - first)
        cdef const Column* one = &columns[self.queue[first]]
        cdef const Column* other = &columns[self.queue[first + count - 1]]
        fill_two(&self.packed, False, one, <Pair*>desk.bins, other, <Pair*>(desk.bins + BINS))
        for i in range(count):
            column, bins = self.queue[first + i], desk.bins + i * BINS
            self.begin(&self.mimics[column], &bins[columns[column].n_bins])
            if columns[column].exact:
                tabulate_bins(desk, &columns[column], bins)
                self.search_table(column, desk)
            else:
                self.search_bins(column, bins, member)

    cdef void search_sorted(self, int column, int member) noexcept nogil:
        cdef const int* rows
        cdef Entry missing
        cdef int i, count
        if self.splitter.columns.column[column].n_levels:
            self.tabulate_rows(column, &self.desks[member], member)
            self.search_table(column, &self.desks[member])
            return
        count = self.splitter.sorted_rows(column, &rows, member)
        memset(&missing, 0, sizeof(Entry))
        for i in range(count, self.splitter.node.end - self.splitter.node.start):
            add_vote(&missing, self.votes[rows[i]])
        self.begin(&self.mimics[column], &missing)
        self.scan(column, rows, count, 0, 0)

    cdef void tabulate_rows(self, int number, Desk* desk, int member) noexcept nogil:
        """Make the desk's table of a factor from its sorted rows, and `begin` its search."""
        cdef const double* values = self.splitter.columns.column[number].values
        cdef const int* rows
        cdef Entry missing
        cdef int i, size = 0, count = self.splitter.sorted_rows(number, &rows, member)
        memset(&missing, 0, sizeof(Entry))
        for i in range(count, self.splitter.node.end - self.splitter.node.start):
            add_vote(&missing, self.votes[rows[i]])
        self.begin(&self.mimics[number], &missing)
        for i in range(count):
            if not self.votes[rows[i]]:
                continue
            if not size or values[rows[i]] != desk.values[size - 1]:
                memset(&desk.entries[size], 0, sizeof(Entry))
                desk.values[size] = values[rows[i]]
                size += 1
            add_vote(&desk.entries[size - 1], self.votes[rows[i]])
        desk.size = size

    cdef void scan(self, int number, const int* rows, int count, double lead, double seen) noexcept nogil:
        """Try the cuts between sorted `rows`, which come after `seen` voters with this `lead`."""
        cdef const Column* column = &self.splitter.columns.column[number]
        cdef const double* votes = self.votes
        cdef Mimic* mimic = &self.mimics[number]
        cdef double vote, bar = mimic.agreement + self.tolerance
        cdef double ceiling = bar - mimic.weight[HIGH], floor = mimic.weight[LOW] - bar
        cdef int i, counted = 0
        for i in range(count - 1):
            vote = votes[rows[i]]
            lead += vote
            if floor <= lead <= ceiling:
                continue
            while counted <= i:
                seen += votes[rows[counted]] != 0
                counted += 1
            if is_allowed(mimic, seen) and differ(column, rows[i], rows[i + 1]):
                take(mimic, lead, column.values[rows[i]], column.values[rows[i + 1]])
                bar = mimic.agreement + self.tolerance
                ceiling, floor = bar - mimic.weight[HIGH], mimic.weight[LOW] - bar

    cdef double mark_alive(self, int number, const Entry* cells, int slices, char* alive) noexcept nogil:
        """Mark the bins in which the lead could reach that of the best cut between cells; count their rows.

        A bin has `slices` cells. The agreement to beat rises to just below that cut's.
        """
        cdef Mimic* mimic = &self.mimics[number]
        cdef int i, n_bins = self.splitter.columns.column[number].n_bins
        cdef double reach, lead = 0, seen = 0, live = 0
        for i in range(n_bins * slices):
            lead += lead_of(&cells[i])
            seen += rows_of(&cells[i])
            if is_allowed(mimic, seen):
                mimic.agreement = max(mimic.agreement, agreement_at(mimic, lead) - 2 * self.tolerance)
        memset(alive, 0, n_bins + 1)
        lead = 0
        for i in range(n_bins * slices):
            reach = agreement_at(mimic, lead + cells[i].side[LOW].first)
            reach = max(reach, agreement_at(mimic, lead - cells[i].side[HIGH].first))
            if reach > mimic.agreement + self.tolerance / 2:
                alive[i // slices] = True
                live += rows_of(&cells[i])
            lead += lead_of(&cells[i])
        return live

    cdef void search_bins(self, int number, const Entry* bins, int member) noexcept nogil:
        """Scan each run of live bins. A column that is mere noise leaves many, so those are sliced first."""
        cdef const Column* column = &self.splitter.columns.column[number]
        cdef Entry* slices = self.desks[member].slices
        cdef Packed node = self.packed
        cdef char alive[BINS]
        cdef double lead = 0, seen = 0, live = self.mark_alive(number, bins, 1, alive)
        cdef int i, end, start = 0, b = 0
        if not live:
            return
        if live >= max(SLICE_FROM, node.count // 8):
            memset(slices, 0, BINS * SLICES * sizeof(Entry))
            for i in range(node.count):
                add_pair(&slices[column.keys[node.rows[i]] >> 4].side[node.slots[i]], node.pairs[i])
            self.mark_alive(number, slices, SLICES, alive)
        cdef Scratch* scratch = &self.splitter.rows.scratch[member]
        cdef const int* rows = scratch.rows
        cdef const char* marks = self.splitter.marks  # the splitter marks any node whose columns it bins
        cdef int count = gather(column, alive, &node, marks, self.splitter.stamp, scratch)
        while start < count:
            for i in range(b, bin_of(column, rows[start])):
                lead += lead_of(&bins[i])
                seen += rows_of(&bins[i])
            b = i = bin_of(column, rows[start])
            while alive[i]:
                i += 1
            end = start
            while end < count and bin_of(column, rows[end]) < i:
                end += 1
            self.scan(number, rows + start, end - start, lead, seen)
            start = end

    cdef void search_table(self, int column, const Desk* desk) noexcept nogil:
        cdef Mimic* mimic = &self.mimics[column]
        cdef const Pair* agreeing
        cdef double lead = 0, seen = 0, agreement = 0
        cdef int i
        if self.splitter.columns.column[column].n_levels:
            for i in range(desk.size):
                agreeing = &desk.entries[i].side[self.side_for(mimic, &desk.entries[i])]
                agreement += agreeing.first
                seen += agreeing.second
            if is_allowed(mimic, seen) and agreement > mimic.agreement + self.tolerance:
                mimic.agreement, mimic.crossed, mimic.adj = agreement, False, 1
            return
        for i in range(desk.size - 1):
            lead += lead_of(&desk.entries[i])
            seen += rows_of(&desk.entries[i])
            if agreement_at(mimic, lead) > mimic.agreement + self.tolerance and is_allowed(mimic, seen):
                take(mimic, lead, desk.values[i], desk.values[i + 1])

    cdef int side_for(self, const Mimic* mimic, const Entry* entry) noexcept nogil:
        """A level's heavier side. An even level takes the heavier of all levels, or else R's right."""
        cdef double lead = lead_of(entry)
        if fabs(lead) <= self.tolerance:
            lead = mimic.weight[LOW] - mimic.weight[HIGH]
        if fabs(lead) <= self.tolerance:
            return HIGH if self.low_is_left else LOW
        return lead < 0

    cdef int level_sides(self, int number) noexcept nogil:
        """Set `sides` to 2 * level + side for a ranked factor, and count them."""
        cdef const Column* column = &self.splitter.columns.column[number]
        cdef Desk* desk = &self.desks[0]
        cdef int i
        if self.splitter.is_binned(number):
            fill_two(&self.packed, False, column, <Pair*>desk.bins, column, <Pair*>(desk.bins + BINS))
            tabulate_bins(desk, column, desk.bins)
        else:
            self.tabulate_rows(number, desk, 0)
        for i in range(desk.size):
            self.sides[i] = 2 * <int>desk.values[i] + self.side_for(&self.mimics[number], &desk.entries[i])
        return desk.size
