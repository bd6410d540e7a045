# Stable sorts of rows.

from libc.stdint cimport uint16_t, uint64_t
from libc.string cimport memcpy, memset

from pytree._core.columns cimport Column


cdef enum:
    SORT_BYTES = 10  # scratch for each row
    FEW_ROWS = 56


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
    """Place each of a few rows by counting those before it, which vectorises and has no branch to miss."""
    cdef int packed[FEW_ROWS]
    cdef int copied[FEW_ROWS]
    cdef int places[8]
    cdef int i, j, lane
    for i in range(count):
        copied[i] = rows[i]
        packed[i] = keys[rows[i]] << 8 | i
    for i in range(count, (count + 7) & ~7):
        packed[i] = 0
    for i in range(0, count, 8):
        for lane in range(8):
            places[lane] = 0
        for j in range(count):
            for lane in range(8):
                places[lane] += packed[j] < packed[i + lane]
        for lane in range(min(8, count - i)):
            out[places[lane]] = copied[i + lane]
            out_keys[places[lane]] = packed[i + lane] >> 8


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
    cdef int start, i = 1
    if count <= FEW_ROWS:
        rank_keys(column.keys, rows, count, out, keys)
    else:
        radix_sort_keys(column.keys, rows, count, out, keys, <uint64_t*>scratch)
    while i < count and not column.exact:
        if keys[i] == keys[i - 1]:
            start = i - 1
            while i < count and keys[i] == keys[start]:
                i += 1
            if column.mixed[keys[start] >> 8]:
                sort_by_value(out + start, i - start, column.values, <int*>scratch)
        i += 1
