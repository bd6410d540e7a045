# The threshold of a numeric cut, which is the number that its printout shows.

from libc.math cimport fabs, floor, isfinite, log10, pow, rint
from libc.stdio cimport snprintf
from libc.stdlib cimport strtod


cdef inline double to_digits(double value, int digits) noexcept nogil:
    """What `value` reads back as, once written with so many significant digits."""
    cdef char text[40]
    cdef double scale, scaled
    cdef int decimals = digits - 1 - <int>floor(log10(fabs(value)))
    if digits <= 12 and 0 <= decimals <= 22:
        # The power and the rounded digits are exact, so one division rounds as reading the text would.
        scale = pow(10, decimals)
        scaled = value * scale
        if fabs(fabs(scaled - rint(scaled)) - 0.5) > 1e-3:
            return rint(scaled) / scale
    snprintf(text, sizeof(text), "%.*g", digits, value)
    return strtod(text, NULL)


cdef inline double shortest_between(double middle, double lower, double upper) noexcept nogil:
    """`middle` at six digits, or as many more as keep it above `lower` and not above `upper`."""
    cdef double rounded
    cdef int digits
    for digits in range(6, 17 if middle != 0 and isfinite(middle) else 0):
        rounded = to_digits(middle, digits)
        if lower < rounded <= upper:
            return rounded
    return middle
