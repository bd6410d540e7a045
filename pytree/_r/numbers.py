"""R's rounding, number formats and quantiles.

NaN stands for R's NA, and prints as ``NA``. An integer type stands for R's integer, which prints in full.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pytree._r import digits as kernel


def signif(x: ArrayLike, digits: int = 6) -> Any:
    """R's ``signif``: a float for a number, and otherwise an array of the same shape."""
    if isinstance(x, (float, int)):
        return kernel.signif_one(x, digits)
    values = np.array(x, np.float64, order="C")
    kernel.signif_all(values.reshape(-1), digits)
    return values[()]


def r_round(x: ArrayLike, digits: int = 0) -> Any:
    """R's ``round``: a float for a number, and otherwise an array of the same shape."""
    if isinstance(x, (float, int)):
        return kernel.round_one(x, digits)
    values = np.array(x, np.float64, order="C")
    kernel.round_all(values.reshape(-1), digits)
    return values[()]


def zapsmall(x: ArrayLike, digits: int = 7) -> NDArray[np.float64]:
    """Round away what is tiny beside the largest finite value."""
    values = np.asarray(x, np.float64)
    largest = np.abs(values[np.isfinite(values)]).max(initial=0)
    return r_round(values, math.floor(max(0, digits - math.log10(largest)) + 0.5) if largest else digits)


def format_number(x: float, digits: int = 7, nsmall: int = 0) -> str:
    """R's ``format`` of one number. ``cat`` uses 7 digits; ``paste`` and ``as.character`` use 15."""
    if not isinstance(x, float) and isinstance(x, (int, np.integer)):
        return str(int(x))
    return kernel.format_one(x, digits, nsmall)


def format_numbers(values: ArrayLike, digits: int = 7, nsmall: int = 0) -> list[str]:
    """R's ``format`` of a vector, or of a matrix row by row: one notation, decimal count and width."""
    flat = np.ravel(values)
    if flat.dtype.kind in "iu" and flat.size:
        width = max(len(str(flat.min())), len(str(flat.max())))
        return [str(value).rjust(width) for value in flat.tolist()]
    return kernel.format_together(flat.astype(np.float64, copy=False), digits, nsmall)


def format_each(values: ArrayLike, digits: int = 7, nsmall: int = 0) -> list[str]:
    """`format_number` of each value alone, so without padding."""
    flat = np.ravel(values)
    if flat.dtype.kind in "iu":
        return list(map(str, flat.tolist()))
    return kernel.format_apart(flat.astype(np.float64, copy=False), digits, nsmall)


def quantile(values: ArrayLike, probs: ArrayLike = (0, 0.25, 0.5, 0.75, 1)) -> Any:
    """R's default ``quantile``, to the last bit, of the values that are not missing."""
    ordered = np.sort(np.asarray(values, np.float64), axis=None)
    count = int(np.searchsorted(ordered, np.nan))
    if not count:
        return np.full(np.shape(probs), np.nan)[()]
    position = 1 + (count - 1) * np.asarray(probs, np.float64)  # R counts from 1, which affects the rounding
    below = np.floor(position)
    low, high = ordered[below.astype(np.intp) - 1], ordered[np.ceil(position).astype(np.intp) - 1]
    fraction = position - below
    with np.errstate(invalid="ignore"):
        return np.where(low == high, low, (1 - fraction) * low + fraction * high)[()]


def mean(values: ArrayLike) -> float:
    """R's ``mean``: added in order in extended precision, and then corrected by the mean residual."""
    wide = np.ravel(values).astype(np.longdouble)
    if not wide.size:
        return math.nan
    with np.errstate(invalid="ignore"):
        first = np.cumsum(wide)[-1] / wide.size
    return float(first + np.cumsum(wide - first)[-1] / wide.size if np.isfinite(first) else first)


def six_numbers(values: ArrayLike) -> NDArray[np.float64]:
    """Minimum, first quartile, median, mean, third quartile and maximum of the values not missing."""
    present = np.asarray(values, np.float64)
    present = present[~np.isnan(present)]
    quartiles = quantile(present).tolist()
    return np.array([*quartiles[:3], mean(present), *quartiles[3:]])
