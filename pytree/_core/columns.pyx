"""The predictors, each ranked once into 16-bit keys that all folds and trees share.

A key is an approximate rank: its bin, one of up to 255 cut at quantiles of a sample, and then its place
within the bin. It takes no sort of the column to compute. Keys only speed the search up. Where two are
equal the values decide, so a poor sample costs time and never changes a split.
"""

from libc.math cimport INFINITY, M_PI, NAN, nextafter, sin
from libc.stdint cimport uint8_t, uint16_t
from libc.string cimport memset

from pytree._core.memory cimport address, hold
from pytree._core.sort cimport SORT_BYTES, sort_rows

import numpy as np

from pytree._parallel import map_tasks


cdef enum:
    SAMPLE_SIZE = 8192
    LANES = 8
    GUIDE_CELLS = 4096

cdef struct Guide:  # equal cells across a column's range, each with the first bin that it can hold
    double origin, scale, last
    uint8_t first_bin[GUIDE_CELLS]


cdef class Columns:
    """Columns of doubles, with NaN for a missing value and level numbers for a factor.

    `presort` also keeps all rows in the order of each column, which pays when many trees are grown.
    """

    def __init__(self, values, int n_rows, n_levels, n_jobs=None, bint presort=False):
        cdef Column* column
        cdef int j
        cdef Py_ssize_t n = n_rows, p = len(values)
        self.values, self.n_levels = list(values), list(n_levels)
        self.n_rows, self.n_columns, self.presorted = n_rows, p, presort
        self.memory = []
        self.column = <Column*>hold(self.memory, p * sizeof(Column))
        cdef uint16_t* keys = <uint16_t*>hold(self.memory, p * n * sizeof(uint16_t))
        cdef double* knots = <double*>hold(self.memory, p * BINS * sizeof(double))
        cdef uint8_t* mixed = <uint8_t*>hold(self.memory, p * BINS)
        cdef int* order = <int*>hold(self.memory, presort * p * (n + BINS + 1) * sizeof(int))
        cdef uint8_t* bins = <uint8_t*>hold(self.memory, presort * p * n)
        for j in range(p):
            column = &self.column[j]
            column.bins = bins + j * n if presort else NULL
            column.values = <double*>address(self.values[j], np.float64, n)
            column.n_levels = self.n_levels[j]
            column.keys, column.knots, column.mixed = keys + j * n, knots + j * BINS, mixed + j * BINS
            column.order = order + j * (n + BINS + 1) if presort else NULL
            column.bin_start = column.order + n if presort else NULL
        # Short columns go in batches, since a task costs as much as ranking some thousands of rows.
        batch = max(1, 50_000 // max(n, 1))
        batches = [range(j, min(j + batch, p)) for j in range(0, p, batch)]
        for _ in map_tasks(_rank, self, batches, n_jobs=n_jobs, work=n * p * (20 if presort else 4)):
            pass

    def take(self, chosen):
        """The int32 rows `chosen`, side by side in memory, with the keys that they have here."""
        cdef Py_ssize_t i, j, n = len(chosen), p = self.n_columns
        cdef const int* rows = <int*>address(chosen, np.int32, n)
        cdef Columns taken = Columns.__new__(Columns)
        copied = np.empty((p, n))
        taken.values, taken.n_levels, taken.n_rows, taken.n_columns = list(copied), self.n_levels, n, p
        taken.memory = [self]
        taken.column = <Column*>hold(taken.memory, p * sizeof(Column))
        cdef double* values = <double*>address(copied, np.float64, p * n)
        cdef uint16_t* keys = <uint16_t*>hold(taken.memory, p * n * sizeof(uint16_t))
        cdef Column column
        with nogil:
            for j in range(p):
                column = self.column[j]
                for i in range(n):
                    keys[j * n + i] = column.keys[rows[i]]
                for i in range(n):
                    values[j * n + i] = column.values[rows[i]]
                column.keys, column.values = keys + j * n, values + j * n
                column.order, column.bins = NULL, NULL
                taken.column[j] = column
        return taken

    def __reduce__(self):
        return Columns, (self.values, self.n_rows, self.n_levels, 1, self.presorted)


def _rank(Columns columns, batch):
    cdef Column* column
    cdef const double* sample
    cdef int n = columns.n_rows, size, j
    cdef list memory = []
    cdef void* scratch = hold(memory, columns.presorted * SORT_BYTES * <Py_ssize_t>n)
    step = 1 if columns.presorted else n // SAMPLE_SIZE | 1
    for j in batch:
        column = &columns.column[j]
        drawn = columns.values[j][::step].copy()
        drawn.sort()
        size = len(drawn)
        sample = <double*>address(drawn, np.float64, size)
        with nogil:
            while size and sample[size - 1] != sample[size - 1]:
                size -= 1
            place_knots(column, sample, size)
            column.greatest = sample[size - 1] if size else 0
            assign_keys(column, n)
            if column.order:
                presort(column, n, scratch)


cdef void place_knots(Column* column, const double* sample, int size) noexcept nogil:
    """Give each distinct value of the sorted sample a bin if there is room, and else use its quantiles."""
    cdef double* knots = column.knots
    cdef double share, value, previous = NAN
    cdef int i, count = 0
    if 0 < column.n_levels < BINS:
        count = column.n_levels
        for i in range(count):
            knots[i] = i
    else:
        for i in range(size):
            if count < BINS and (i == 0 or sample[i] != sample[i - 1]):
                knots[count] = sample[i]
                count += 1
    if count == BINS:
        count = 0
        for i in range(BINS - 1):
            # Bins narrow toward both ends, where one row moves a gain most and so bounds are loosest.
            share = sin(M_PI / 2 * i / (BINS - 1))
            value = sample[<int>(share * share * size)]
            # A value that fills a whole bin gets one to itself.
            knots[count] = nextafter(value, INFINITY) if value == previous else value
            count += count == 0 or knots[count] > knots[count - 1]
            previous = value
    if count == 0:
        knots[0], count = 0, 1
    column.n_bins = count
    for i in range(count, BINS):
        knots[i] = NAN


cdef int make_guide(Guide* guide, const Column* column, int n_rows) noexcept nogil:
    """Fill the guide, and return the first step of a binary search that covers any of its cells."""
    cdef const double* knots = column.knots
    cdef int b, cell, filled = 0, crowd = 0, step = 0, n_bins = column.n_bins
    guide.last = min(n_rows, GUIDE_CELLS - 1)
    guide.origin = knots[min(1, n_bins - 1)]
    guide.scale = guide.last / (knots[n_bins - 1] - guide.origin)
    for b in range(1, n_bins + 1):
        cell = <int>(clamp((knots[b] - guide.origin) * guide.scale, guide.last) if b < n_bins else guide.last)
        crowd = 1 if cell >= filled else crowd + (b < n_bins)
        while filled <= cell:
            guide.first_bin[filled] = b - 1
            filled += 1
        while 2 * step <= crowd:
            step = max(1, 2 * step)
    return step


cdef void assign_keys(Column* column, int n_rows) noexcept nogil:
    cdef Guide guide
    cdef const double* values
    cdef uint16_t* keys = column.keys
    cdef double knots[2 * BINS]  # NaN after the last stops the searches
    cdef double scale[BINS]
    cdef double padded[LANES]
    cdef Py_ssize_t bins[LANES]
    cdef uint8_t mixed[BINS]
    cdef Py_ssize_t n_bins = column.n_bins, start = 0, lanes, step, i, b
    cdef int first_step = make_guide(&guide, column, n_rows)
    cdef bint has_missing = False
    for b in range(2 * BINS):
        knots[b] = column.knots[b] if b < n_bins else NAN
    for b in range(n_bins):
        scale[b] = scale_of(column, b)
    memset(mixed, 0, BINS)
    while start < n_rows:
        values, lanes = column.values + start, min(LANES, n_rows - start)
        if lanes < LANES:
            for i in range(LANES):
                padded[i] = values[min(i, lanes - 1)]
            values = padded
        for i in range(LANES):
            bins[i] = guide.first_bin[<int>clamp((values[i] - guide.origin) * guide.scale, guide.last)]
        step = first_step
        while step:  # several binary searches run abreast, without branches
            for i in range(LANES):
                bins[i] += step & -<Py_ssize_t>(knots[bins[i] + step] <= values[i])
            step >>= 1
        for i in range(lanes):
            if values[i] != values[i]:
                keys[start + i] = n_bins << 8
                has_missing = True
                continue
            b = bins[i]
            if not mixed[b] and values[i] != knots[b]:
                mixed[b] = True
            keys[start + i] = b << 8 | <int>clamp((values[i] - knots[b]) * scale[b], 255)
        start += lanes
    column.has_missing, column.exact = has_missing, True
    for b in range(BINS):
        column.mixed[b] = mixed[b]
        column.exact &= not mixed[b]


cdef void presort(Column* column, int n_rows, void* scratch) noexcept nogil:
    cdef int row, b
    memset(column.bin_start, 0, (BINS + 1) * sizeof(int))
    for row in range(n_rows):
        column.order[row], column.bins[row] = row, bin_of(column, row)
        column.bin_start[bin_of(column, row) + 1] += 1
    for b in range(BINS):
        column.bin_start[b + 1] += column.bin_start[b]
    sort_rows(column, column.order, n_rows, column.order, scratch)
