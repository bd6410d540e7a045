from libc.stdint cimport uint8_t, uint16_t


cdef enum:
    BINS = 256  # the most, with the bin of missing values

cdef struct Column:
    const double* values
    # A key never falls as the value rises. Its high byte is the bin, and bin `n_bins` means missing.
    uint16_t* keys
    double* knots  # where each bin starts
    uint8_t* mixed  # whether a bin holds any value but its knot
    int* order  # all rows by value, then by row, with the missing last; NULL unless presorted
    uint8_t* bins  # the keys' high bytes, which take half the cache; NULL unless presorted
    int* bin_start  # where each bin starts in `order`
    int n_bins
    int n_levels  # 0 unless it is an unordered factor
    bint exact  # no bin is mixed
    bint has_missing


cdef class Columns:
    cdef readonly int n_rows, n_columns
    cdef readonly bint presorted
    cdef readonly list values, n_levels
    cdef Column* column
    cdef list memory


cdef inline int bin_of(const Column* column, int row) noexcept nogil:
    return column.keys[row] >> 8


cdef inline bint is_missing(const Column* column, int row) noexcept nogil:
    return bin_of(column, row) == column.n_bins


cdef inline bint differ(const Column* column, int row, int other) noexcept nogil:
    """Whether two rows that have values have different ones."""
    if column.keys[row] != column.keys[other]:
        return True
    return column.mixed[bin_of(column, row)] and column.values[row] != column.values[other]
