"""The loops that grow a tree, and the buffers of its nodes. Each learner has a subclass of `Grower`."""

from libc.string cimport memcpy

from pytree._core.memory cimport address
from pytree._core.rows cimport check_stop
from pytree._core.sides cimport mark_sides
from pytree._core.split cimport FACTOR, HIGH, LEAF, LOW, NEITHER, THIRD, leaf_at

import numpy as np

from pytree._core.nodes import SPLIT, Nodes


cdef class Grower:
    """Grows trees on the splitter's rows, and keeps `width` numbers of the learner's for each node.

    Nodes are passed by position, since the buffers move as they grow.
    """

    def __init__(self, Splitter splitter, int width):
        self.splitter, self.rows, self.width, self.fewest_to_split = splitter, splitter.rows, width, 2
        self.spans, self.pending = Buffer(f"V{sizeof(Span)}"), Buffer(f"V{sizeof(Span)}")
        self.splits, self.stats, self.levels = Buffer(SPLIT), Buffer(np.float64, 64 * width), Buffer(np.int32)

    cdef bint assess(self, int node) except -1 nogil:
        """Fill in the node's numbers, and say whether it may split."""
        return False

    cdef bint choose(self, int node) except -1 nogil:
        """Write the node's split, all but its children, or return False."""
        return False

    cdef int send(self, int node) except -1 nogil:
        """Set the side of each of the node's rows. Those that the split cannot place take its fallback."""
        cdef const Split* split = split_at(self, node)
        cdef const Span* span = span_at(self, node)
        mark_sides(
            &self.rows.columns.column[split.column], split, <int*>self.levels.data,
            self.rows.rows + span.start, span.end - span.start, self.rows.side,
        )
        return 0

    cdef int close(self, int node) except -1 nogil:
        """Depth first, this is called once a node's whole subtree is grown, and at once for a leaf."""
        return 0

    cdef int next_leaf(self) except -2 nogil:
        """Leaf by leaf, the next to split, once `examine` has passed it, or -1. By default the oldest."""
        while self.cursor < self.spans.size:
            self.cursor += 1
            if self.examine(self.cursor - 1):
                return self.cursor - 1
        return -1

    cdef bint examine(self, int node) except -1 nogil:
        """Assess a node and choose its split, if it has one."""
        check_stop(self.rows.stop)
        span_at(self, node).assessed = True
        span_at(self, node).listed = self.levels.size
        if self.assess(node) and self.choose(node):
            return True
        split_at(self, node)[0] = leaf_at(node)
        return False

    cdef int depth_first(self, int size) except -1 nogil:
        """Grow a tree on the first `size` rows. Its nodes stand in the order that they are reached."""
        cdef Span children[3]
        cdef Span* span
        cdef Span root = self.restart(size)
        cdef int node, first
        (<Span*>self.pending.push(1))[0] = root
        while self.pending.size:
            self.pending.size -= 1
            node = self.add(<Span*>self.pending.data + self.pending.size)
            span = span_at(self, node)
            span.deferred = self.defer_from <= span.end - span.start < self.defer_to
            if not span.deferred and self.examine(node):
                self.send(node)
                self.rows.divide(span, self.fewest_to_split, children)
                children[LOW].parent = children[HIGH].parent = node
                first = HIGH if span.high_first else LOW
                (<Span*>self.pending.push(1))[0] = children[1 - first]
                (<Span*>self.pending.push(1))[0] = children[first]
                continue
            self.close(node)
            while node and node != span_at(self, node).parent + 1:  # a second child ends its parent
                node = span_at(self, node).parent
                self.close(node)
        return 0

    cdef int leaf_by_leaf(self, int size, int max_splits) except -1 nogil:
        """Grow a tree by splitting the leaves that `next_leaf` names. Siblings stand together."""
        cdef Span children[3]
        cdef Span root = self.restart(size)
        cdef int node, side, _
        self.add(&root)
        if self.splitter.sort_below:
            self.rows.open_window(&root)  # leaves in any place may come back to their lists
        for _ in range(max_splits):
            node = self.next_leaf()
            if node < 0:
                break
            self.send(node)
            self.rows.divide(span_at(self, node), self.fewest_to_split, children)
            for side in range(3 if split_at(self, node).fallback == THIRD else 2):
                children[side].parent = node
                self.add(&children[side])
        for node in range(self.spans.size):
            if not span_at(self, node).assessed:
                self.assess(node)
            elif split_at(self, node).child[LOW] == node:
                split_at(self, node)[0] = leaf_at(node)
        return 0

    cdef Span restart(self, int size) noexcept nogil:
        self.spans.size = self.splits.size = self.stats.size = self.levels.size = self.pending.size = 0
        self.cursor = 0
        return self.rows.reset(size)

    cdef int add(self, const Span* span) except -1 nogil:
        cdef int node = self.spans.size
        (<Span*>self.spans.push(1))[0] = span[0]
        (<Split*>self.splits.push(1))[0] = leaf_at(node)
        self.stats.push(self.width)
        if node and span.side != NEITHER:
            split_at(self, span.parent).child[span.side] = node
        return node

    cdef void discard_children(self, int node) noexcept nogil:
        """From `close`, turn the node back into a leaf."""
        self.spans.size = self.splits.size = node + 1
        self.stats.size = (<Py_ssize_t>node + 1) * self.width
        self.levels.size = span_at(self, node).listed
        split_at(self, node)[0] = leaf_at(node)

    cdef int list_levels(self, Split* split, const int* sides, int count) except -1 nogil:
        """Make `split` a factor split, from 2 * level + side for each of some rising levels."""
        split.kind, split.threshold = FACTOR, self.levels.size
        cdef int* listed = <int*>self.levels.push(count + 1)
        listed[0] = count
        memcpy(listed + 1, sides, count * sizeof(int))
        return 0

    def grow(self, int defer_from=0, int defer_to=0):
        """Grow depth first on all the rows. Nodes with a size in the given range are left for later."""
        self.defer_from, self.defer_to = defer_from, defer_to
        with nogil:
            self.depth_first(self.rows.size)

    def nodes(self):
        """The tree last grown."""
        return Nodes(self.splits.array(), self.levels.array())

    def statistics(self):
        """The learner's numbers, nodes by `width`."""
        return self.stats.array().reshape(-1, self.width)

    def deferred(self):
        """Each node that was left for later, with its range in `rows.array()`."""
        return [
            (node, span_at(self, node).start, span_at(self, node).end)
            for node in range(self.spans.size)
            if span_at(self, node).deferred
        ]

    def stops(self):
        """The node at which each of `rows.array()` stops."""
        stops = np.empty(self.rows.size, np.int32)
        cdef int* out = <int*>address(stops, np.int32, self.rows.size)
        cdef const Span* span
        cdef int node, i
        for node in range(self.spans.size):  # a third child comes later, and so overwrites its parent
            span = span_at(self, node)
            for i in range(span.start if split_at(self, node).kind == LEAF else span.rest, span.end):
                out[i] = node
        return stops
