# Stable sorts of rows.

from libc.stdint cimport uint16_t, uint64_t
from libc.string cimport memcpy, memset

from pytree._core.columns cimport Column


cdef enum:
    SORT_BYTES = 10  # scratch for each row
    FEW_ROWS = 80
    LANES = 8


cdef inline void insertion_sort(int* items, int count, const double* values) noexcept nogil:
    cdef int i, j, item
    cdef double value
    for i in range(1, count):
        item, j = items[i], i
        value = values[item]
        while j and values[items[j - 1]] > value:
            items[j] = items[j - 1]
            j -= 1
        items[j] = item


cdef inline void sort_by_value(int* items, int count, const double* values, int* spare) noexcept nogil:
    """Order `items` by `values[item]`. `spare` has room for half of them."""
    if count <= 16:
        insertion_sort(items, count, values)
        return
    cdef int half = count >> 1, i = 0, j = half
    cdef bint later
    sort_by_value(items, half, values, spare)
    sort_by_value(items + half, count - half, values, spare)
    if values[items[half - 1]] <= values[items[half]]:
        return
    memcpy(spare, items, half * sizeof(int))
    while i < half and j < count:
        later = values[items[j]] < values[spare[i]]
        items[i + j - half] = items[j] if later else spare[i]
        j += later
        i += not later
    memcpy(items + i + j - half, spare + i, (half - i) * sizeof(int))


cdef inline void rank_keys(
    const uint16_t* keys, const int* rows, int count, int* out, uint16_t* out_keys
) noexcept nogil:
    """Place each of a few rows by counting the lower keys, which vectorises and has no branch to miss."""
    cdef short own[FEW_ROWS + LANES]  # signed, as vector comparisons are
    cdef short lower[FEW_ROWS]
    cdef char taken[FEW_ROWS]
    cdef int copied[FEW_ROWS]
    cdef short a, b, c, d
    cdef Py_ssize_t i, j, place, padded = (count + LANES - 1) // LANES * LANES
    for i in range(count):
        copied[i], own[i] = rows[i], keys[rows[i]] - 0x8000
    for i in range(LANES):
        own[count + i] = 0x7FFF
    for i in range(padded):  # each row's count starts with the first key's
        lower[i] = own[0] < own[i]
    memset(taken, 0, sizeof(taken))
    for j in range(1, count, 4):
        a, b, c, d = own[j], own[j + 1], own[j + 2], own[j + 3]
        for i in range(padded):
            lower[i] += (a < own[i]) + (b < own[i]) + (c < own[i]) + (d < own[i])
    for i in range(count):
        place = lower[i] + taken[lower[i]]
        taken[lower[i]] += 1
        out[place], out_keys[place] = copied[i], own[i] + 0x8000


cdef inline void radix_sort_keys(
    const uint16_t* keys, const int* rows, int count, int* out, uint16_t* out_keys, uint64_t* packed
) noexcept nogil:
    cdef int low[256]
    cdef int high[256]
    cdef int i, place, low_sum = 0, high_sum = 0
    cdef uint64_t key
    memset(low, 0, sizeof(low))
    memset(high, 0, sizeof(high))
    for i in range(count):
        key = out_keys[i] = keys[rows[i]]
        low[key & 255] += 1
        high[key >> 8] += 1
    for i in range(256):
        low[i], low_sum = low_sum, low_sum + low[i]
        high[i], high_sum = high_sum, high_sum + high[i]
    for i in range(count):
        key = out_keys[i]
        place = low[key & 255]
        low[key & 255] = place + 1
        packed[place] = <uint64_t>rows[i] << 16 | key
    for i in range(count):
        key = packed[i]
        place = high[key >> 8 & 255]
        high[key >> 8 & 255] = place + 1
        out[place] = <int>(key >> 16)
        out_keys[place] = <uint16_t>key


cdef inline void sort_rows(
    const Column* column, const int* rows, int count, int* out, void* scratch
) noexcept nogil:
    """Write `rows` to `out`, which may be the same, by rising value, with the missing last."""
    cdef uint16_t* keys = <uint16_t*>(<uint64_t*>scratch + count)
    cdef Py_ssize_t start, i = 1
    cdef short repeats = 0
    if count <= FEW_ROWS:
        rank_keys(column.keys, rows, count, out, keys)
    else:
        radix_sort_keys(column.keys, rows, count, out, keys, <uint64_t*>scratch)
    if column.exact:
        return
    for start in range(1, count):  # mostly there are none, which this finds a vector at a time
        repeats |= keys[start] == keys[start - 1]
    while repeats and i < count:
        if keys[i] == keys[i - 1]:
            start = i - 1
            while i < count and keys[i] == keys[start]:
                i += 1
            if column.mixed[keys[start] >> 8]:
                sort_by_value(out + start, i - start, column.values, <int*>scratch)
        i += 1
