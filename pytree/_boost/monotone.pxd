# Whether a tree's leaf values break a monotone constraint, and the clamp that mends them.
#
# A constrained split orders the means of its two sides, but a deeper leaf on one side can still pass a
# leaf on the other. That is a fault only if some row could reach both by changing that column alone.

from libc.math cimport INFINITY, NAN

from pytree._boost.grower cimport BoostGrower, Facts, facts_at
from pytree._core.grow cimport span_at, split_at
from pytree._core.split cimport HIGH, LEAF, LOW, NEITHER, side_of


cdef inline bint admits(BoostGrower tree, int leaf, int column, double value) noexcept nogil:
    """Whether `value` meets each condition on `column` along the path to `leaf`."""
    cdef int parent
    while leaf:
        parent = span_at(tree, leaf).parent
        if split_at(tree, parent).column == column:
            if side_of(split_at(tree, parent), <int*>tree.levels.data, value) != span_at(tree, leaf).side:
                return False
        leaf = parent
    return True


cdef inline bint both_admit(BoostGrower tree, int one, int other, int column, double value) noexcept nogil:
    return admits(tree, one, column, value) and admits(tree, other, column, value)


cdef inline bint share_value(BoostGrower tree, int one, int other, int column) noexcept nogil:
    """Whether any value of `column` suits both paths. If a number does, then so does one of the cuts."""
    cdef int level, node, turn, n_levels = tree.rows.columns.column[column].n_levels
    if both_admit(tree, one, other, column, NAN):
        return True
    if n_levels:
        for level in range(n_levels):
            if both_admit(tree, one, other, column, level):
                return True
        return False
    for turn in range(2):
        node = other if turn else one
        while node:
            node = span_at(tree, node).parent
            if split_at(tree, node).column == column:
                if both_admit(tree, one, other, column, split_at(tree, node).threshold):
                    return True
    return both_admit(tree, one, other, column, -INFINITY)


cdef inline bint meet(BoostGrower tree, int one, int other, int free) noexcept nogil:
    """Whether a row at the leaf `one` could come to `other` by a change in the column `free`."""
    cdef int turn, leaf, node, column
    for turn in range(2):
        leaf = node = other if turn else one
        while node:
            node = span_at(tree, node).parent
            column = split_at(tree, node).column
            if not share_value(tree, leaf, leaf if column == free else one + other - leaf, column):
                return False
    return True


cdef inline bint out_of_order(BoostGrower tree, const int* signs, int one, int other) noexcept nogil:
    cdef int up = one, across = other, parent
    while span_at(tree, up).parent != span_at(tree, across).parent:  # a later node is never an ancestor
        if up > across:
            up = span_at(tree, up).parent
        else:
            across = span_at(tree, across).parent
    cdef int side = span_at(tree, up).side, other_side = span_at(tree, across).side
    if side == NEITHER or other_side == NEITHER:
        return False
    parent = span_at(tree, up).parent
    cdef int column = split_at(tree, parent).column
    cdef double rise = (facts_at(tree, other).value - facts_at(tree, one).value) * (other_side - side)
    return signs[column] * rise < 0 and meet(tree, one, other, column)


cdef inline bint breaks_constraint(BoostGrower tree, const int* signs) noexcept nogil:
    cdef int one, other
    for one in range(tree.spans.size):
        if tree.rows.stop[0]:
            break
        for other in range(one if split_at(tree, one).kind == LEAF else 0):
            if split_at(tree, other).kind == LEAF and out_of_order(tree, signs, one, other):
                return True
    return False


cdef inline void clamp(BoostGrower tree, const int* signs) noexcept nogil:
    """Keep the two sides of each constrained split on either side of their weighted mean."""
    cdef Facts* facts = facts_at(tree, 0)
    cdef Facts* low
    cdef Facts* high
    cdef double middle
    cdef int node, side, first, sign
    facts.least, facts.most = -INFINITY, INFINITY
    for node in range(tree.spans.size):
        facts = facts_at(tree, node)
        if split_at(tree, node).kind == LEAF:
            facts.value = min(max(facts.value, facts.least), facts.most)
            continue
        first, sign = split_at(tree, node).child[LOW], signs[split_at(tree, node).column]
        for side in range(3):
            facts_at(tree, first + side).least = facts.least
            facts_at(tree, first + side).most = facts.most
        if sign:
            low, high = facts_at(tree, first + (sign < 0)), facts_at(tree, first + HIGH - (sign < 0))
            middle = low.sums.weight * low.value + high.sums.weight * high.value
            middle /= low.sums.weight + high.sums.weight
            low.most = high.least = min(max(middle, facts.least), facts.most)
