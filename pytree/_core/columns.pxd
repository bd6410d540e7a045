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
    double greatest  # where the last bin ends, though a value may lie beyond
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


cdef inline double scale_of(const Column* column, int b) noexcept nogil:
    """The places in a bin for each unit of value."""
    cdef double gap = (column.knots[b + 1] if b + 1 < column.n_bins else column.greatest) - column.knots[b]
    return 256 / gap if gap > 0 else 0


cdef inline double clamp(double value, double greatest) noexcept nogil:
    """NaN gives 0."""
    value = value if value > 0 else 0
    return value if value < greatest else greatest


cdef inline int key_of(const Column* column, double value) noexcept nogil:
    """The key that a row with this value would have."""
    cdef int half, b = 0, count = column.n_bins
    while count > 1:
        half = count >> 1
        b += half & -<int>(column.knots[b + half] <= value)
        count -= half
    return b << 8 | <int>clamp((value - column.knots[b]) * scale_of(column, b), 255)


cdef inline int bin_of(const Column* column, int row) noexcept nogil:
    return column.keys[row] >> 8


cdef inline bint is_missing(const Column* column, int row) noexcept nogil:
    return bin_of(column, row) == column.n_bins


cdef inline bint differ(const Column* column, int row, int other) noexcept nogil:
    """Whether two rows that have values have different ones."""
    if column.keys[row] != column.keys[other]:
        return True
    return column.mixed[bin_of(column, row)] and column.values[row] != column.values[other]
