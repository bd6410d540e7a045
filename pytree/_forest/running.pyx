"""A forest's predictions and errors as its trees are added one by one."""

from pytree._core.memory cimport address, hold

import numpy as np


cdef inline int list_reached(const int* stops, int n_rows, int* rows) noexcept nogil:
    cdef int row, count = 0
    for row in range(n_rows):
        rows[count] = row
        count += stops[row] >= 0
    return count


cdef class RunningMeans:
    """Adds up predictions of `response` in `totals`, and the trees that made them in `times`."""

    cdef readonly object totals, times
    cdef int n_rows
    cdef double centre
    cdef const double* response
    cdef double* misses
    cdef int* rows
    cdef double count, total, squares  # of the centred response, in the rows that have a prediction
    cdef list memory

    def __init__(self, response, double centre):
        self.n_rows, self.centre = len(response), centre
        self.totals, self.times = np.zeros((self.n_rows, 1)), np.zeros(self.n_rows, np.int32)
        misses = np.zeros(self.n_rows)
        self.memory = [response, misses]
        self.response = <double*>address(response, np.float64, self.n_rows)
        self.misses = <double*>address(misses, np.float64, self.n_rows)
        self.rows = <int*>hold(self.memory, self.n_rows * sizeof(int))

    def add(self, node_values, stops):
        """Add trees by their `stops`, which are -1 for a row that a tree skips.

        Returns, after each tree, the sums of 1, y, y * y, e, e * y and e * e over the rows with a
        prediction, where y is the response less the centre and e is the prediction less the response.
        """
        cdef Py_ssize_t tree, n_trees = len(stops), n = self.n_rows
        moments = np.empty((n_trees, 6))
        cdef double* out = <double*>address(moments, np.float64, 6 * n_trees)
        cdef const double* values = <double*>address(node_values, np.float64, len(node_values))
        cdef const int* stop = <int*>address(stops, np.int32, n_trees * n)
        cdef double* totals = <double*>address(self.totals, np.float64, n)
        cdef int* times = <int*>address(self.times, np.int32, n)
        cdef int i, row
        cdef double y
        with nogil:
            for tree in range(n_trees):
                for i in range(list_reached(stop + tree * n, n, self.rows)):
                    row = self.rows[i]
                    if not times[row]:
                        y = self.response[row] - self.centre
                        self.count += 1
                        self.total += y
                        self.squares += y * y
                    times[row] += 1
                    totals[row] += values[stop[tree * n + row]]
                    self.misses[row] = totals[row] / times[row] - self.response[row]
                self.sum_up(out + 6 * tree)
        return moments

    cdef void sum_up(self, double* out) noexcept nogil:
        cdef double miss, total = 0, product = 0, squares = 0
        cdef int row
        for row in range(self.n_rows):
            miss = self.misses[row]
            total += miss
            product += miss * (self.response[row] - self.centre)
            squares += miss * miss
        out[0], out[1], out[2] = self.count, self.total, self.squares
        out[3], out[4], out[5] = total, product, squares


cdef class RunningVotes:
    """Adds up votes for the int32 `classes` in `totals`, and the trees that cast them in `times`."""

    cdef readonly object totals, times
    cdef object counts
    cdef int n_rows, n_classes
    cdef const int* classes
    cdef const double* cutoff
    cdef int* winners
    cdef int* rows
    cdef list memory

    def __init__(self, classes, cutoff):
        self.n_rows, self.n_classes, self.memory = len(classes), len(cutoff), [classes, cutoff]
        self.totals, self.times = np.zeros((self.n_rows, self.n_classes)), np.zeros(self.n_rows, np.int32)
        self.counts = np.zeros(2 * self.n_classes)
        self.classes = <int*>address(classes, np.int32, self.n_rows)
        self.cutoff = <double*>address(cutoff, np.float64, self.n_classes)
        self.winners = <int*>hold(self.memory, 2 * sizeof(int) * self.n_rows)
        self.rows = self.winners + self.n_rows

    def add(self, node_classes, stops):
        """Add trees by their `stops`, which are -1 for a row that a tree skips.

        Returns, after each tree, the rows of each class that have a prediction, and then those wrong.
        """
        cdef Py_ssize_t tree, n_trees = len(stops), n = self.n_rows, width = self.n_classes
        history = np.empty((n_trees, 2 * width))
        cdef double* out = <double*>address(history, np.float64, 2 * width * n_trees)
        cdef double* counts = <double*>address(self.counts, np.float64, 2 * width)
        cdef const int* values = <int*>address(node_classes, np.int32, len(node_classes))
        cdef const int* stop = <int*>address(stops, np.int32, n_trees * n)
        cdef double* totals = <double*>address(self.totals, np.float64, n * width)
        cdef int* times = <int*>address(self.times, np.int32, n)
        cdef int i, row, truth, chosen
        with nogil:
            for tree in range(n_trees):
                for i in range(list_reached(stop + tree * n, n, self.rows)):
                    row = self.rows[i]
                    truth = self.classes[row]
                    if not times[row]:
                        counts[truth] += 1
                        self.winners[row] = truth
                    times[row] += 1
                    chosen = values[stop[tree * n + row]]
                    counts[width + truth] += self.vote(row, totals + row * width, chosen)
                for i in range(2 * width):
                    out[2 * width * tree + i] = counts[i]
        return history

    cdef inline int vote(self, int row, double* votes, int chosen) noexcept nogil:
        """Count a vote, and return the change in the number of rows that are wrong."""
        cdef int before = self.winners[row], truth = self.classes[row]
        votes[chosen] += 1
        cdef double score = votes[chosen] / self.cutoff[chosen], best = votes[before] / self.cutoff[before]
        cdef int after = before + (chosen - before) * ((score > best) | ((score == best) & (chosen < before)))
        self.winners[row] = after
        return (after != truth) - (before != truth)
