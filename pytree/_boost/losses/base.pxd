from libc.stdint cimport uint8_t

from pytree._core.team cimport Team
from pytree._r.twister cimport Twister


cdef enum:
    BLOCK_ROWS = 1024  # the most that are evaluated together, while they are in the cache

cdef struct Data:
    const double* response
    const double* weights  # NULL if all are 1
    const double* offset  # NULL if there is none
    double* fit  # without the offset; all the rows of one class, and then the next
    double* gradient  # laid out as `fit`

cdef struct Leaf:
    int node
    const int* rows  # those of the bag, rising
    int start  # where they stand in the bag, and so the leaf's own part of any scratch
    int count
    double weight, total  # the sums of weight, and of weight times gradient
    double value

cdef struct Tree:
    Leaf* leaves  # those that take a value of their own
    int n_leaves
    const int* stops  # the node of each training row, for a loss that `reads_places`
    const int* places  # the position of each node in `leaves`, or -1
    const uint8_t* in_bag
    int which  # class


cdef class Loss:
    cdef readonly int n_rows, n_train, n_classes
    cdef readonly object fits, gradients, weights
    cdef Data data
    cdef double train_weight, valid_weight
    cdef bint joint  # a row's loss depends on others, so `prepare` and `deviance` stand in for `evaluate`
    cdef bint reads_places
    cdef int direction  # -1 where R's gradient points against the step
    cdef double improvement_scale
    cdef const Tree* working
    cdef const char* stop
    cdef list memory

    cdef double initial(self) noexcept nogil
    cdef int largest_bag(self, double fraction) noexcept nogil
    cdef int draw(self, Twister* twister, double fraction, int* bag, uint8_t* in_bag) noexcept nogil
    cdef void evaluate(self, Py_ssize_t start, Py_ssize_t count, double* losses) noexcept nogil
    cdef void prepare(self, const uint8_t* in_bag, Twister* twister) noexcept nogil
    cdef double deviance(self, int start, int end, const uint8_t* skipped) noexcept nogil
    cdef int fit_leaves(self, const Tree* tree, Team team) except -1 nogil
    cdef double leaf_value(self, const Leaf* leaf) noexcept nogil


cdef int draw_share(Twister* twister, int size, int wanted, int* chosen, uint8_t* marks) noexcept nogil


cdef inline double weight_at(const Data* data, Py_ssize_t row) noexcept nogil:
    return data.weights[row] if data.weights else 1


cdef inline double offset_at(const Data* data, Py_ssize_t row) noexcept nogil:
    return data.offset[row] if data.offset else 0


cdef inline double link_at(const Data* data, Py_ssize_t row) noexcept nogil:
    return data.fit[row] + data.offset[row] if data.offset else data.fit[row]


cdef inline double residual_at(const Data* data, Py_ssize_t row) noexcept nogil:
    return (data.response[row] - data.offset[row] if data.offset else data.response[row]) - data.fit[row]


cdef inline double ratio(double above, double below) noexcept nogil:
    return above / below if below != 0 else 0
