# The search of every subset of a table's entries, by branch and bound.
#
# Entries are placed from the last to the first. Joining rows never lowers an impurity, so no subset can
# gain more than the placed entries do with each unplaced one as a group of its own.

from libc.math cimport fabs

from pytree._core.criteria cimport COUNT, GINI, SUMS, WEIGHT, Criterion, clear, impurity
from pytree._core.finder cimport Finder, consider
from pytree._core.table cimport Table, entry


cdef enum:
    MOST_ENTRIES = 31

cdef struct Branching:
    Finder* finder
    const Table* table
    double reach[MOST_ENTRIES + 1]  # the bound with so many entries unplaced, before the sides' impurities

cdef struct Side:
    const double* tally
    double impurity


cdef inline Side joined(
    const Criterion* criterion, Side side, const double* tally, double* room
) noexcept nogil:
    cdef double amount, squares = 0
    cdef int k
    room[COUNT], room[WEIGHT] = side.tally[COUNT] + tally[COUNT], side.tally[WEIGHT] + tally[WEIGHT]
    for k in range(SUMS, criterion.width):
        amount = room[k] = side.tally[k] + tally[k]
        squares += amount * amount
    if criterion.kind == GINI and room[WEIGHT] > 0:  # the usual case, without a second loop
        return Side(room, room[WEIGHT] - squares / room[WEIGHT])
    return Side(room, impurity(criterion, room))


cdef inline void branch(
    const Branching* search, int unplaced, int subset, bint low_first, Side low, Side high
) noexcept nogil:
    cdef Finder* finder = search.finder
    cdef Side grown
    cdef int turn, next_entry = unplaced - 1
    if search.reach[unplaced] - low.impurity - high.impurity < finder.bar or finder.stop[0]:
        return
    if not unplaced:
        if subset:
            consider(finder, low.tally, 0, 0, subset)
        return
    cdef const double* tally = entry(search.table, next_entry)
    cdef double* room = search.table.partial + unplaced * search.table.width
    for turn in range(2):
        if turn != low_first:
            grown = joined(finder.criterion, low, tally, room)
            branch(search, next_entry, subset | 1 << next_entry, turn, grown, high)
        else:
            grown = joined(finder.criterion, high, tally, room)
            branch(search, next_entry, subset, turn, low, grown)


cdef inline void try_subsets(Finder* finder, const Table* table) noexcept nogil:
    """Offer the subsets that leave out the last entry and could reach the bar, in Gray code order."""
    cdef const Criterion* criterion = finder.criterion
    cdef const double* last = entry(table, table.size - 1)
    cdef Branching search
    cdef double own, scale = finder.total[WEIGHT] if criterion.classes else 0
    cdef int i
    search.finder, search.table = finder, table
    search.reach[0] = impurity(criterion, finder.total)
    for i in range(table.size):
        own = impurity(criterion, entry(table, i))
        search.reach[i + 1] = search.reach[i] - own
        scale += fabs(own)
    for i in range(table.size):
        search.reach[i] += 1e-12 * scale  # rounding must not rule a subset out
    clear(criterion, table.partial)
    branch(&search, table.size - 1, 0, False, Side(table.partial, 0), Side(last, impurity(criterion, last)))
