"""R's rounding and number formats, one element at a time. `numbers.py` is the interface."""

from cpython.conversion cimport PyOS_double_to_string
from cpython.mem cimport PyMem_Free
from libc.math cimport ceil, copysign, fabs, floor, fmod, isfinite, isnan, log10, logb, rint
from libc.stdint cimport int64_t

cdef double[23] EXACT_POWERS = [float(10**power) for power in range(23)]


cdef struct Layout:
    # What the elements seen so far need.
    int places  # before the point in fixed notation, with the sign
    int decimals
    int significant
    int exponent_width
    int word_width  # of NA, Inf and -Inf
    bint negative


cpdef double signif_one(double x, int digits) noexcept nogil:
    if x == 0 or not isfinite(x) or digits > 22:
        return x
    cdef int shift = max(digits, 1) - 1 - <int>floor(log10(fabs(x)))
    cdef double rounded, extra
    if shift < 0:
        rounded = rint(x / ten_to(-shift)) * ten_to(-shift)
        return rounded if isfinite(rounded) else x
    extra = ten_to(max(shift - 308, 0))
    shift = min(shift, 308)
    return rint(x * ten_to(shift) * extra) / ten_to(shift) / extra


cpdef double round_one(double x, int digits) noexcept nogil:
    if digits == 0:
        return rint(x)
    if x == 0 or not isfinite(x) or digits + (logb(x) + 0.5) * log10(2.0) > 15:
        return x
    if digits < -308:
        return 0
    cdef double size = fabs(x), extra = ten_to(max(digits - 308, 0))
    cdef double scale = ten_to(min(digits, 308)) if digits > 0 else 1 / ten_to(-digits)
    cdef double scaled = size * scale * extra
    cdef double down = floor(scaled) / scale / extra, up = ceil(scaled) / scale / extra
    if size - down == up - size:
        return copysign(up if fmod(floor(scaled), 2) else down, x)
    return copysign(down if size - down < up - size else up, x)


def signif_all(double[::1] values, int digits):
    cdef Py_ssize_t i
    for i in range(values.shape[0]):
        values[i] = signif_one(values[i], digits)


def round_all(double[::1] values, int digits):
    cdef Py_ssize_t i
    for i in range(values.shape[0]):
        values[i] = round_one(values[i], digits)


cpdef str format_one(double x, int digits, int nsmall):
    return format_run(&x, 1, digits, nsmall)[0]


def format_apart(const double[::1] values, int digits, int nsmall):
    return [format_one(values[i], digits, nsmall) for i in range(values.shape[0])]


def format_together(const double[::1] values, int digits, int nsmall):
    return format_run(&values[0], values.shape[0], digits, nsmall) if values.shape[0] else []


cdef list format_run(const double* values, Py_ssize_t count, int digits, int nsmall):
    cdef Layout needs = Layout(0, 0, 0, 0, 0, False)
    cdef Py_ssize_t i
    if not 0 <= digits <= 22:
        raise ValueError(f"digits must be a whole number from 0 to 22, not {digits}")
    for i in range(count):
        widen(&needs, values[i], max(digits, 1))
    cdef int width = needs.negative + needs.significant + (needs.significant > 1) + needs.exponent_width
    cdef int decimals = needs.significant - 1
    cdef bint fixed = needs.places + needs.decimals + (needs.decimals > 0) <= width
    if fixed and needs.places:
        decimals = max(needs.decimals, nsmall)
        width = needs.places + decimals + (decimals > 0)
    width = max(width, needs.word_width)
    return [render(values[i], fixed, decimals, width) for i in range(count)]


cdef int widen(Layout* needs, double x, int digits) except -1:
    if not isfinite(x):
        needs.word_width = max(needs.word_width, len(word_for(x)))
        return 0
    cdef int exponent = 0, significant = 1
    if x != 0:
        significant = decompose(fabs(x), digits, &exponent)
    cdef int places = max(exponent + 1, 1)
    # Rounding may have carried up to a power of ten that fixed notation will not reach.
    if 0 < exponent <= 22 and fabs(x) < ten_to(exponent) - 0.5 / ten_to(max(digits - exponent, 0)):
        places -= 1
    needs.places = max(needs.places, places + (x < 0))
    needs.decimals = max(needs.decimals, significant - exponent - 1)
    needs.significant = max(needs.significant, significant)
    needs.exponent_width = max(needs.exponent_width, 4 if -100 < exponent < 100 else 5)
    needs.negative |= x < 0
    return 0


cdef int decompose(double size, int digits, int* exponent) except -1:
    """Round to `digits`, set the decimal exponent, and count the digits before the trailing zeros."""
    exponent[0] = <int>floor(log10(size))
    cdef int64_t mantissa = surely_rounded(size, digits - 1 - exponent[0])
    if digits > 12 or not ten_to(digits - 1) <= mantissa < ten_to(digits):
        text, _, power = printed(size, b"e", digits - 1).partition("e")
        exponent[0] = int(power)
        return len(text.replace(".", "").rstrip("0"))
    while mantissa % 10 == 0:
        mantissa //= 10
        digits -= 1
    return digits


cdef str render(double x, bint fixed, int decimals, int width):
    if not isfinite(x):
        return word_for(x).rjust(width)
    cdef int64_t scaled = surely_rounded(fabs(x), decimals) if fixed and width <= 40 else -1
    if scaled < 0:
        return printed(x if x else 0.0, b"f" if fixed else b"e", decimals).rjust(width)
    cdef char[48] text
    cdef int at = 48, written = 0
    while scaled or written <= decimals:
        if written == decimals != 0:
            at -= 1
            text[at] = b"."
        at -= 1
        text[at] = <char>(48 + scaled % 10)
        scaled //= 10
        written += 1
    if x < 0:
        at -= 1
        text[at] = b"-"
    while at > 48 - width:
        at -= 1
        text[at] = b" "
    return text[at:48].decode("ascii")


cdef inline int64_t surely_rounded(double size, int shift) noexcept nogil:
    """``size * 10**shift`` to the nearest integer, or -1 if the product's own rounding could decide it."""
    if not -22 <= shift <= 22:
        return -1
    cdef double scaled = size * ten_to(shift) if shift >= 0 else size / ten_to(-shift)
    if scaled >= 1e14 or fabs(scaled - floor(scaled) - 0.5) <= scaled * 1e-15:
        return -1
    return <int64_t>(scaled + 0.5)


cdef str printed(double x, char notation, int decimals):
    """C's exact ``%f`` or ``%e``, whatever the locale."""
    cdef char* text = PyOS_double_to_string(x, notation, decimals, 0, NULL)
    try:
        return text.decode("ascii")
    finally:
        PyMem_Free(text)


cdef inline str word_for(double x):
    return "NA" if isnan(x) else "Inf" if x > 0 else "-Inf"


cdef inline double ten_to(int power) noexcept nogil:
    """Past 10**22 a power is inexact, and R's is the one that repeated squaring gives."""
    if power <= 22:
        return EXACT_POWERS[power]
    cdef double result = 1, square = 10
    while power:
        if power & 1:
            result *= square
        square *= square
        power >>= 1
    return result
