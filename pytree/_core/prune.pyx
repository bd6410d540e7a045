"""Weakest-link pruning of a single tree.

A link's strength is the cost that its branch saves for each extra leaf. Collapsing the weakest link
can only strengthen its ancestors, so their old strengths stay valid as lower bounds and are brought up
to date only when they are the least. Each update is a step of Dinkelbach's iteration, of which a node
needs few, and takes logarithmic time in a segment tree. No step walks from a node to the root.
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY, fabs


cdef struct Span:
    # A range of positions: the saving and the count of its remaining splits, and its least bound.
    double saving
    double splits
    double bound
    Py_ssize_t weakest


cdef struct Branch:
    double cost
    double leaves
    Py_ssize_t step  # when the two were computed


@cython.final
@cython.internal
cdef class Pruner:
    cdef const double[::1] cost, stay
    cdef const Py_ssize_t[::1] ends
    cdef unsigned char[::1] is_open
    cdef Py_ssize_t[::1] steps, walk, candidates
    cdef double[::1] penalties
    cdef object memory
    cdef Span* spans
    cdef Branch* branches
    cdef Py_ssize_t size
    cdef double tolerance, floor

    def __init__(self, nodes, cost, stay, double tolerance, double floor):
        self.size = len(nodes)
        self.cost, self.stay, self.ends = cost, stay, nodes.ends
        self.tolerance, self.floor = tolerance, floor
        self.is_open = (~nodes.is_leaf).view(np.uint8)
        self.steps = np.zeros(self.size, np.intp)
        self.walk, self.candidates = np.empty((2, self.size), np.intp)
        self.penalties = np.full(self.size // 2 + 1, -np.inf)
        self.memory = np.zeros(self.size * (2 * sizeof(Span) + sizeof(Branch)), np.uint8)
        cdef unsigned char[::1] memory = self.memory
        self.spans = <Span*>&memory[0]
        self.branches = <Branch*>(self.spans + 2 * self.size)

    cdef void start(self) noexcept nogil:
        cdef Py_ssize_t node
        cdef Span* own = self.spans + self.size
        for node in range(self.size - 1, -1, -1):
            own[node] = Span(0, 0, INFINITY, node)
            self.branches[node] = Branch(self.cost[node], 1, 0)
            if self.is_open[node]:
                self.join(node, 0)
                own[node] = Span(self.saving(node), 1, self.strength(node), node)
        for node in range(self.size - 1, 0, -1):
            self.combine(node)

    cdef inline double saving(self, Py_ssize_t node) noexcept nogil:
        return self.cost[node] - (self.stay[node] + self.cost[node + 1] + self.cost[self.ends[node + 1]])

    cdef inline void join(self, Py_ssize_t node, Py_ssize_t step) noexcept nogil:
        """Add up a branch in R's order, since penalties are later compared exactly."""
        cdef Branch left = self.branches[node + 1], right = self.branches[self.ends[node + 1]]
        self.branches[node] = Branch(
            self.stay[node] + left.cost + right.cost, left.leaves + right.leaves, step
        )

    cdef inline double strength(self, Py_ssize_t node) noexcept nogil:
        return (self.cost[node] - self.branches[node].cost) / (self.branches[node].leaves - 1)

    cdef inline void combine(self, Py_ssize_t place) noexcept nogil:
        cdef Span* pair = self.spans + 2 * place
        cdef Span* least = pair + (pair[1].bound < pair[0].bound)
        self.spans[place] = Span(
            pair[0].saving + pair[1].saving, pair[0].splits + pair[1].splits, least.bound, least.weakest
        )

    cdef void set_bound(self, Py_ssize_t node, double bound) noexcept nogil:
        cdef Py_ssize_t place = self.size + node
        self.spans[place].bound = bound
        while place > 1:
            place >>= 1
            self.combine(place)

    cdef double estimate(self, Py_ssize_t node) noexcept nogil:
        """The node's strength but for rounding, without a walk of its branch."""
        cdef Py_ssize_t first = self.size + node, end = self.size + self.ends[node]
        cdef double saving = 0, splits = 0
        while first < end:
            if first & 1:
                saving += self.spans[first].saving
                splits += self.spans[first].splits
            if end & 1:
                saving += self.spans[end - 1].saving
                splits += self.spans[end - 1].splits
            first, end = (first + 1) >> 1, end >> 1
        return saving / splits

    cdef Py_ssize_t list_splits(self, Py_ssize_t top, Py_ssize_t step) noexcept nogil:
        """Put in `walk` the remaining splits of a branch, but for branches added up at `step`."""
        cdef Py_ssize_t node = top, count = 0
        while node < self.ends[top]:
            if self.is_open[node] and self.branches[node].step != step:
                self.walk[count] = node
                count += 1
                node += 1
            else:
                node = self.ends[node]
        return count

    cdef double measure(self, Py_ssize_t top, Py_ssize_t step) noexcept nogil:
        """The node's exact strength. The walk is paid for by the collapse that nearly always follows."""
        cdef Py_ssize_t i
        for i in range(self.list_splits(top, step) - 1, -1, -1):
            self.join(self.walk[i], step)
        return self.strength(top)

    cdef void collapse(self, Py_ssize_t top, Py_ssize_t step) noexcept nogil:
        cdef Py_ssize_t i, node
        for i in range(self.list_splits(top, -1)):
            node = self.walk[i]
            self.is_open[node] = False
            self.steps[node] = step
            self.spans[self.size + node].saving = self.spans[self.size + node].splits = 0
            self.set_bound(node, INFINITY)
        self.branches[top] = Branch(self.cost[top], 1, step)

    cdef inline double margin(self, double penalty) noexcept nogil:
        return self.tolerance * (self.floor + fabs(penalty))

    cdef bint advance(self, Py_ssize_t step) noexcept nogil:
        """Collapse the weakest links, and tell whether there were any."""
        cdef double penalty = INFINITY, strength
        cdef Py_ssize_t count = 0, i, node
        while self.spans[1].bound < INFINITY:
            if count and self.spans[1].bound > penalty + self.margin(penalty):
                break
            node = self.spans[1].weakest
            strength = self.estimate(node)
            if strength > self.spans[1].bound:
                self.set_bound(node, strength)
                continue
            penalty = min(penalty, self.measure(node, step))
            self.set_bound(node, INFINITY)
            self.candidates[count] = node
            count += 1
        for i in range(count):
            node = self.candidates[i]
            if self.is_open[node]:
                strength = self.strength(node)
                if strength == penalty or strength - penalty < self.margin(penalty):
                    self.collapse(node, step)
                else:
                    self.set_bound(node, strength)
        self.penalties[step] = penalty
        return count > 0

    def run(self):
        cdef Py_ssize_t step = 1
        with nogil:
            self.start()
            while self.is_open[0] and step < self.penalties.shape[0] and self.advance(step):
                step += 1
        return np.asarray(self.steps), np.asarray(self.penalties)[:step]


def weakest_links(nodes, cost, stay, tolerance, floor):
    """Prune a tree back to its root.

    `cost` is each node's cost as a leaf, and `stay` that of the rows that stop at it; both are finite.
    Links within ``tolerance * (floor + abs(penalty))`` of the weakest collapse along with it.

    Returns the step from which each node no longer splits (0 for a leaf), and the penalty of each
    step, which is -inf for step 0.
    """
    return Pruner(nodes, cost, stay, tolerance, floor).run()


def sequence_costs(nodes, steps, n_steps, cost, stay):
    """The whole tree's cost at each step, given the `cost` and `stay` of any rows, such as held-out ones."""
    inner = np.flatnonzero(steps)
    rises = cost[inner] - (stay[inner] + cost[inner + 1] + cost[nodes.ends[inner + 1]])
    whole = np.where(steps, stay, cost).sum()
    return whole + np.cumsum(np.bincount(steps[inner], rises, n_steps))
