"""The limits on formulas and tables. Input past one is refused before it costs time or memory."""

from __future__ import annotations

FORMULA_LENGTH = 1_000_000
NESTING = 64
# Terms that `*`, `:`, `/`, `^` and `%in%` may form in one formula, before repeats are merged.
PRODUCTS = 100_000
# Values that ranges such as `1:10`, `seq()` and `c()` may hold in one formula.
CONSTANT_VALUES = 10_000_000
DEGREE = 25
TERM_COLUMNS = 200
INTERVALS = 10_000
# Kernels number the rows with 32-bit integers.
ROWS = 2**31 - 1
CLASSES = 10_000
# A response with more classes than this is an identifier if most of them are single rows.
IDENTIFIER_CLASSES = 1_000
# Gains multiply the cube of a sum of weights by the square of a response, and must fit in a double.
# The inverse of each is a limit too.
RESPONSE_SIZE = 1e100
LARGEST_WEIGHT = 1e25
# A weight this many times lighter than another loses most of its digits in their sum.
WEIGHT_RATIO = 1e12


def check(what: str, size: float, limit: int, remedy: str = "") -> None:
    """Refuse a `size` above `limit`."""
    if size > limit:
        shown = f"{int(size):,}" if size < 1e15 else "far too large"
        raise ValueError(f"{what} is {shown}, and the limit is {limit:,}" + (f"; {remedy}" if remedy else ""))
