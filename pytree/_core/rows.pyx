"""The rows of each node, in data order and in each column's order, and their stable partition."""

cimport cython
from libc.string cimport memcpy, memset

from pytree._core.columns cimport Column
from pytree._core.memory cimport address, hold
from pytree._core.sides cimport bring_forward
from pytree._core.sort cimport SORT_BYTES, sort_rows
from pytree._core.split cimport HIGH, LOW, NEITHER

import numpy as np

from pytree._parallel import Stopped, stop_flag


cdef enum:
    FEW_VALUES = 32
    LIST_GAP = 16  # keeps threads off each other's cache lines, and takes a filter's last store


@cython.final
cdef class Rows:
    """The rows that a tree is grown on: the rising int32 `chosen`, or all.

    A learner that grows many trees writes new rows into `rows`, up to as many, and calls `reset`.
    """

    def __init__(self, Columns columns, chosen=None, Team team=None):
        cdef int i
        cdef Py_ssize_t size = columns.n_rows if chosen is None else len(chosen)
        self.columns, self.team, self.capacity = columns, team or Team(), size
        stop = stop_flag()
        self.memory, self.stop = [stop], stop
        self.rows = <int*>hold(self.memory, size * sizeof(int))
        if chosen is None:
            for i in range(size):
                self.rows[i] = i
        else:
            memcpy(self.rows, address(chosen, np.int32, size), size * sizeof(int))
        self.side = <uint8_t*>hold(self.memory, columns.n_rows)
        self.scratch = <Scratch*>hold(self.memory, self.team.size * sizeof(Scratch))
        for i in range(self.team.size):
            self.scratch[i].rows = <int*>hold(self.memory, (size + 1) * sizeof(int))
            self.scratch[i].sorting = hold(self.memory, size * SORT_BYTES)
        self.list_of = <int*>hold(self.memory, 2 * columns.n_columns * sizeof(int))
        self.listed = self.list_of + columns.n_columns
        for i in range(columns.n_columns):
            self.list_of[i] = -1
            if not (columns.column[i].exact and columns.column[i].n_bins <= FEW_VALUES):
                self.list_of[i], self.listed[self.n_lists] = self.n_lists, i
                self.n_lists += 1
        self.lists = Buffer(np.int32)
        self.reset(size)

    def array(self):
        """A copy of the rows, as they now stand."""
        rows = np.empty(self.size, np.int32)
        memcpy(address(rows, np.int32, self.size), self.rows, self.size * sizeof(int))
        return rows

    cdef Span reset(self, int size) noexcept nogil:
        """Start a tree on the first `size` rows, and return its root."""
        cdef Span root
        memset(&root, 0, sizeof(Span))
        root.end = root.middle = root.rest = self.size = size
        root.parent = -1
        self.window_start = self.window_end = 0
        return root

    cdef int open_window(self, const Span* node) except -1 nogil:
        """Give the lists room for this node's rows, and forget those of any node outside it."""
        if node.start < self.window_start or node.end > self.window_end:
            self.window_start, self.window_end = node.start, node.end
            self.lists.reserve(self.n_lists * (<Py_ssize_t>node.end - node.start + LIST_GAP))
        return 0

    cdef int* sorted_list(self, int number, const Span* node) noexcept nogil:
        cdef Py_ssize_t stride = <Py_ssize_t>self.window_end - self.window_start + LIST_GAP
        return <int*>self.lists.data + number * stride + (node.start - self.window_start)

    cdef int sort(self, Span* node) except -1 nogil:
        """List the node's rows in each column's order. Its descendants inherit that by partition."""
        cdef int i, count = node.end - node.start
        cdef Py_ssize_t cells = <Py_ssize_t>count * self.n_lists
        self.open_window(node)
        self.working, node.sorted = node, True
        if self.columns.presorted and count == self.size and count > self.columns.n_rows // 8:
            memset(self.side, 0, self.columns.n_rows)
            for i in range(count):
                self.side[self.rows[i]] = 1
            self.team.run(filter_list, <void*>self, self.n_lists, cells)
        else:
            self.team.run(sort_list, <void*>self, self.n_lists, 4 * cells)
        return check_stop(self.stop)

    cdef void divide(self, Span* node, int fewest_to_split, Span* children) noexcept nogil:
        """Partition the node by `side`, into the spans of three children: low, high and neither."""
        cdef int* spare = self.scratch[0].rows
        cdef int which, count = node.end - node.start
        node.middle = node.start + bring_forward(self.rows + node.start, count, self.side, LOW, spare)
        node.rest = node.middle
        while node.rest < node.end and self.side[self.rows[node.rest]] == HIGH:
            node.rest += 1
        if node.rest < node.end:
            node.rest += bring_forward(self.rows + node.rest, node.end - node.rest, self.side, HIGH, spare)
        memset(children, 0, 3 * sizeof(Span))
        children[LOW].start, children[LOW].end = node.start, node.middle
        children[HIGH].start, children[HIGH].end = node.middle, node.rest
        children[NEITHER].start, children[NEITHER].end = node.rest, node.end
        cdef int largest = max(node.middle - node.start, node.rest - node.middle, node.end - node.rest)
        cdef bint keep_order = node.sorted and largest >= fewest_to_split
        for which in range(3):
            children[which].middle = children[which].rest = children[which].end
            children[which].side, children[which].depth = which, node.depth + 1
            children[which].sorted, children[which].noisy = keep_order, node.noisy
        if keep_order:
            self.working = node
            self.team.run(divide_list, <void*>self, self.n_lists, <Py_ssize_t>count * self.n_lists)


cdef int check_stop(const char* stop) except -1 nogil:
    """Raise `Stopped` if the caller has left. Jobs skip their work once the flag is up."""
    if stop[0]:
        with gil:
            raise Stopped
    return 0


cdef void sort_list(void* context, int number, int member) noexcept nogil:
    cdef const Span* node = (<Rows>context).working
    if not (<Rows>context).stop[0]:
        sort_rows(
            &(<Rows>context).columns.column[(<Rows>context).listed[number]],
            (<Rows>context).rows + node.start,
            node.end - node.start,
            (<Rows>context).sorted_list(number, node),
            (<Rows>context).scratch[member].sorting,
        )


cdef void filter_list(void* context, int number, int member) noexcept nogil:
    cdef const Column* column = &(<Rows>context).columns.column[(<Rows>context).listed[number]]
    cdef const int* order = column.order
    cdef const uint8_t* chosen = (<Rows>context).side
    cdef int* out = (<Rows>context).sorted_list(number, (<Rows>context).working)
    cdef int i, row
    for i in range(0 if (<Rows>context).stop[0] else (<Rows>context).columns.n_rows):
        row = out[0] = order[i]
        out += chosen[row]


cdef void divide_list(void* context, int number, int member) noexcept nogil:
    cdef const Span* node = (<Rows>context).working
    cdef const uint8_t* side = (<Rows>context).side
    cdef int* rows = (<Rows>context).sorted_list(number, node)
    cdef int* spare = (<Rows>context).scratch[member].rows
    if (<Rows>context).stop[0]:
        return
    bring_forward(rows, node.end - node.start, side, LOW, spare)
    if node.rest < node.end:
        bring_forward(rows + node.middle - node.start, node.end - node.middle, side, HIGH, spare)
