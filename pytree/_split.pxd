cimport cython

from pytree._core.bench cimport Bench
from pytree._core.columns cimport Columns
from pytree._core.criteria cimport Criterion
from pytree._core.finder cimport Cut
from pytree._core.histogram cimport Packed, Pair
from pytree._core.memory cimport Buffer
from pytree._core.rows cimport Rows, Span
from pytree._core.screen cimport Screened
from pytree._core.table cimport Table
from pytree._core.target cimport Target


cdef enum:  # how the rows that lack a column count in its gain
    MISSING_LEFT_OUT  # not at all
    MISSING_STAY  # they keep the node's fit, and the others are measured against it
    MISSING_APART  # as a third child

cdef enum:
    BLOCK = 32  # columns that are bounded together


@cython.final
cdef class Splitter:
    cdef Columns columns
    cdef Target target
    cdef Rows rows
    cdef Criterion* criterion

    # Settings, which a grower may change between nodes.
    cdef double min_weight  # on each side
    cdef double floor  # cuts that gain less are of no interest; the higher, the faster
    cdef double tolerance  # gains that differ by no more are equal
    cdef int missing_rule
    cdef const double* costs  # NULL, or what each column's gains are divided by
    cdef const int* signs  # NULL, or for each ordered column 1 (-1) if the mean must rise (fall)
    cdef int runners_up  # find the best cuts of so many more columns, besides those that could win
    cdef bint rows_for_values  # a scan's cut may have NaN for its values, which its rows can give later
    cdef int sort_below  # nodes up to this size sort all columns once, for their whole subtree
    cdef int level_class  # of two classes, the one whose share orders a factor's levels
    cdef double level_direction  # 1 for rising, -1 for falling
    cdef bint part_equal_levels  # cut between levels of equal score too, as is always done if there are two
    cdef int max_exact_levels  # with more classes, try every subset of up to this many levels (at most 31)

    # Results.
    cdef double* total  # the tally of the loaded node
    cdef double* amounts  # weight * (response - centre), by row of the data
    cdef Cut* cuts  # for each column searched; one that cannot win may be left without a cut
    cdef int* best  # the columns whose cuts tie for the most gain, in the order searched
    cdef int n_best
    cdef double most  # that gain
    cdef Cut* tied  # from `list_cuts`
    cdef int* sides  # from `level_sides`
    cdef char* approximated  # whether a column has had more levels than the exact search takes

    cdef readonly Py_ssize_t histogram_size  # in pairs, for all columns
    cdef Span* node
    cdef Packed packed
    cdef Bench* benches
    cdef Screened screened[BLOCK]
    cdef int binned[BLOCK]  # for each of `screened`, its place in `stored`, or -1 if its bins are exact
    cdef int unbinned[BLOCK]
    cdef int n_binned, n_unbinned, min_count, stamp, last_stamp, table_room
    cdef int* every
    cdef char* marks  # the node's rows have `stamp`; a grower that marks them itself sets both after loading
    cdef Pair* stored
    cdef Pair* given
    cdef Pair* subtracted
    cdef double bar, slack, lightest, spread
    cdef bint is_packed, count_rows, can_screen, share_bar
    cdef Buffer tied_buffer
    cdef list memory

    cdef void load(self, Span* node, double centre) noexcept nogil
    cdef void resume(self, Span* node, double weight, double total, double lightest) noexcept nogil
    cdef int search(self, const int* columns, int count, Pair* histograms=*) except -1 nogil
    cdef void fill(self, Pair* histograms, Pair* parents) noexcept nogil
    cdef int list_cuts(self, int column, double floor) except -1 nogil
    cdef int level_sides(self, const Cut* cut) except -1 nogil
    cdef int sorted_rows(self, int column, const int** rows, int member=*) noexcept nogil
    cdef Table* tabulate(self, int column) except NULL nogil
    cdef Cut best_prefix(self, const Table* table, int column, bint by_score) noexcept nogil
    cdef Cut best_subset(self, const Table* table, int column) noexcept nogil

    cdef int make_tables(self, int room) except -1 with gil
    cdef void raise_bar(self, const int* columns, int count) noexcept nogil
    cdef void ensure_packed(self) noexcept nogil
    cdef bint is_binned(self, int column) noexcept nogil
    cdef void search_block(self, const int* columns, int count) noexcept nogil
    cdef void search_binned(self, int first, Bench* bench) noexcept nogil
    cdef void search_unbinned(self, int column, int member) noexcept nogil
    cdef void search_table(self, Bench* bench) noexcept nogil
    cdef void screen(self, Screened* screened, Bench* bench) noexcept nogil
    cdef void refine(self, Screened* screened, int member) noexcept nogil
    cdef int tally_rows(self, int column, const int** rows, int member) noexcept nogil
    cdef bint begin_screened(self, const Screened* screened, Bench* bench) noexcept nogil
    cdef bint order_levels(self, Bench* bench, int column) noexcept nogil
    cdef bint begin(self, Bench* bench, int column) noexcept nogil
    cdef void finish(self, Bench* bench) noexcept nogil
