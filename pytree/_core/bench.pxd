# The scratch that one thread searches a column with.

from libc.string cimport memset

from pytree._core.criteria cimport Criterion
from pytree._core.finder cimport Finder
from pytree._core.histogram cimport Pair
from pytree._core.memory cimport hold
from pytree._core.subsets cimport MOST_ENTRIES
from pytree._core.table cimport Table


cdef struct Bench:
    Finder finder
    Table table
    Pair* cells  # two histograms
    double* low
    double* before
    double* spare
    double bonus, cost  # of the column in hand: its cuts are worth (gain + bonus) / cost
    char gap[64]  # keeps members off each other's cache lines


cdef inline int furnish(
    Bench* bench, const Criterion* criterion, Py_ssize_t histogram, const char* stop, list memory
) except -1:
    cdef int width = criterion.width
    memset(bench, 0, sizeof(Bench))
    bench.finder.criterion, bench.finder.stop, bench.table.width = criterion, stop, width
    bench.cells = <Pair*>hold(memory, 2 * histogram * sizeof(Pair))
    bench.low = <double*>hold(memory, 5 * width * sizeof(double))
    bench.table.partial = <double*>hold(memory, MOST_ENTRIES * width * sizeof(double))
    bench.before, bench.spare = bench.low + width, bench.low + 2 * width
    bench.table.total, bench.table.missing = bench.low + 3 * width, bench.low + 4 * width
    return 0
