cimport cython


cdef enum:  # the methods
    ANOVA
    CLASS
    RATE

cdef enum:  # what `Scorer.assess` writes; TALLY starts the events, or the class weights and then Σ w·u[y]
    WEIGHT
    RISK
    VALUE
    TALLY


@cython.final
cdef class Scorer:
    cdef int method, n_classes
    cdef readonly int width
    cdef const double* response  # or the events
    cdef const double* exposure
    cdef const int* classes
    cdef const double* weights  # NULL if all are 1
    cdef const double* losses  # true class by predicted class, or NULL if each mistake loses 1
    cdef const double* risk_factors
    cdef const double* search_factors
    cdef double prior_events, prior_exposure
    cdef bint information, root_error
    cdef list memory

    cdef void start_tree(self, const int* rows, int count) noexcept nogil
    cdef void assess(self, const int* rows, int count, double* stats) noexcept nogil
    cdef void assess_mean(self, const int* rows, int count, double* stats) noexcept nogil
    cdef void assess_classes(self, const int* rows, int count, double* stats) noexcept nogil
    cdef double class_risk(self, const double* tally, Py_ssize_t predicted) noexcept nogil
    cdef void assess_rate(self, const int* rows, int count, double* stats) noexcept nogil
    cdef void add_events(self, const int* rows, int count, double* sums) noexcept nogil
    cdef double loss(self, int row, double value) noexcept nogil


cdef inline double weight_at(Scorer scorer, int row) noexcept nogil:
    return scorer.weights[row] if scorer.weights else 1
