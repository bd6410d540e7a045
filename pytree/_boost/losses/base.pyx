"""What the boosting loop asks of a distribution."""

from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memset

from pytree._core.memory cimport address
from pytree._r.twister cimport BLOCK, take_words

import numpy as np

from pytree._parallel import stop_flag


cdef class Loss:
    """A loss over some rows, of which the first `n_train` train. It changes `fits`, classes by rows.

    `response`, `weights` and `offset` are float64, and the last two may be None.
    """

    def __init__(self, response, weights, offset, fits, int n_train):
        self.n_classes, self.n_rows = fits.shape
        self.n_train, self.direction, self.improvement_scale = n_train, 1, 1
        self.fits, self.gradients, self.weights = fits, np.zeros_like(fits), weights
        stop = stop_flag()
        self.memory, self.stop = [response, offset, stop], stop
        self.data.response = <double*>address(response, np.float64, self.n_rows)
        self.data.fit = <double*>address(fits, np.float64, fits.size)
        self.data.gradient = <double*>address(self.gradients, np.float64, fits.size)
        self.train_weight, self.valid_weight = n_train, self.n_rows - n_train
        if weights is not None:
            self.data.weights = <double*>address(weights, np.float64, self.n_rows)
            self.train_weight, self.valid_weight = weights[:n_train].sum(), weights[n_train:].sum()
        if offset is not None:
            self.data.offset = <double*>address(offset, np.float64, self.n_rows)

    def initial_value(self):
        """The constant that boosting starts from. The fit must still be 0."""
        cdef double value
        with nogil:
            value = self.initial()
        return value

    def whole_deviance(self):
        """The deviance of all the rows."""
        if self.joint:
            return self.deviance(0, self.n_rows, NULL)
        losses = np.empty(self.n_rows)
        cdef double* out = <double*>address(losses, np.float64, self.n_rows)
        cdef Py_ssize_t start
        for start in range(0, self.n_rows, <Py_ssize_t>BLOCK_ROWS):
            self.evaluate(start, min(BLOCK_ROWS, self.n_rows - start), out + start)
        return float(np.average(losses, weights=self.weights))

    cdef double initial(self) noexcept nogil:
        return 0

    cdef int largest_bag(self, double fraction) noexcept nogil:
        return <int>(fraction * self.n_train)

    cdef int draw(self, Twister* twister, double fraction, int* bag, uint8_t* in_bag) noexcept nogil:
        """List and mark the rows of a new bag, and count them."""
        return draw_share(twister, self.n_train, self.largest_bag(fraction), bag, in_bag)

    cdef void evaluate(self, Py_ssize_t start, Py_ssize_t count, double* losses) noexcept nogil:
        """Write the loss of each of these rows, without its weight, and renew its gradient."""

    cdef void prepare(self, const uint8_t* in_bag, Twister* twister) noexcept nogil:
        """Write the gradient of the bag."""

    cdef double deviance(self, int start, int end, const uint8_t* skipped) noexcept nogil:
        """The deviance of a range of rows, without those that `skipped` marks unless it is NULL."""
        return 0

    cdef int fit_leaves(self, const Tree* tree, Team team) except -1 nogil:
        self.working = tree
        team.run(fit_leaf, <void*>self, tree.n_leaves, self.n_train)
        return 0

    cdef double leaf_value(self, const Leaf* leaf) noexcept nogil:
        return ratio(leaf.total, leaf.weight)


cdef void fit_leaf(void* context, int part, int member) noexcept nogil:
    cdef Leaf* leaf = &(<Loss>context).working.leaves[part]
    leaf.value = (<Loss>context).leaf_value(leaf)


cdef int draw_share(Twister* twister, int size, int wanted, int* chosen, uint8_t* marks) noexcept nogil:
    """Choose `wanted` of `size` items as R does, with one uniform for each. `chosen` has a spare place.

    An item enters if its uniform times the items left is below the places left. Places are whole, so the
    product may be rounded down first, and only a comparison of integers waits for the item before.
    """
    cdef const uint32_t* words
    cdef uint32_t spots[BLOCK]
    cdef uint32_t left
    cdef Py_ssize_t i, count, done = 0
    cdef size_t places = wanted
    while done < size:
        count, left = take_words(twister, size - done, &words), size - done
        for i in range(count):
            spots[i] = <uint64_t>words[i] * <uint32_t>(left - <uint32_t>i) >> 32
        for i in range(count):
            chosen[wanted - places] = done + i
            places -= spots[i] < places
        done += count
    memset(marks, 0, size)
    for i in range(wanted):
        marks[chosen[i]] = 1
    return wanted
