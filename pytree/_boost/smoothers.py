"""The smoothers behind R's diagnostics for boosting: loess, the super smoother and a natural spline."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.float64]

_SPANS = np.array([0.05, 0.2, 0.5])


def loess(values: Doubles) -> Doubles:
    """Smooth a value for each iteration: local quadratics at knots, joined by cubic Hermite pieces."""
    count = len(values)
    if count < 5:  # too few points in a window to fit a quadratic
        return values.copy()
    x = np.arange(1.0, count + 1)
    span = 3.6 / min(max(4, count / 10), 50)
    knots = _knots(count, max(1, math.floor(count * (span * 0.2))))
    nearest = math.floor(count * span + 1e-5)
    heights, slopes = np.transpose([_local_quadratic(x - knot, values, nearest) for knot in knots])
    piece = np.searchsorted(knots, x) - 1
    width = np.diff(knots)[piece]
    along = (x - knots[piece]) / width
    start = (1 + 2 * along) * heights[piece] + along * width * slopes[piece]
    end = (3 - 2 * along) * heights[piece + 1] - (1 - along) * width * slopes[piece + 1]
    return (1 - along) ** 2 * start + along**2 * end


def _knots(count: int, most: int) -> Doubles:
    margin = 0.005 * (count - 1)
    knots, runs = [1 - margin, count + margin], [(1, count)]
    while runs:
        first, last = runs.pop()
        if last - first + 1 > most:
            knots.append(middle := (first + last) // 2)
            runs += [(first, middle), (middle + 1, last)]
    return np.unique(knots)


def _local_quadratic(offsets: Doubles, values: Doubles, nearest: int) -> tuple[float, float]:
    radius = np.partition(np.abs(offsets), nearest - 1)[nearest - 1]
    inside = np.abs(offsets) < radius
    scaled = offsets[inside] / radius
    roots = (1 - np.abs(scaled) ** 3) ** 1.5
    terms = np.vander(scaled, 3, increasing=True) * roots[:, None]
    height, slope, _ = np.linalg.lstsq(terms, values[inside] * roots, rcond=None)[0]
    return height, slope / radius


def super_smooth(x: Doubles, y: Doubles) -> Doubles:
    """Friedman's (1984) smoother, at rising and distinct `x`.

    Of running lines with three spans, each point takes the span whose left-out errors are least nearby.
    """
    if len(x) < 3:
        return y.copy()
    fits, errors = np.transpose([_running_line(x, y, span) for span in _SPANS], (1, 0, 2))
    smoothed = [_running_line(x, error, _SPANS[1])[0] for error in errors]
    spans = _running_line(x, _SPANS[np.argmin(smoothed, axis=0)], _SPANS[1])[0]
    shares = np.array([np.interp(spans, _SPANS, corner) for corner in np.eye(3)])
    return _running_line(x, (shares * fits).sum(axis=0), _SPANS[0])[0]


def _running_line(x: Doubles, y: Doubles, span: float) -> tuple[Doubles, Doubles]:
    """The least squares line through each point's neighbours, and its error with the point left out."""
    count = len(x)
    half = max(2, int(0.5 * span * count + 0.5))
    size = min(2 * half + 1, count)
    starts = np.clip(np.arange(count) - half, 0, count - size)
    sums = np.empty((4, count - size + 1))
    for first in range(0, sums.shape[1], size):  # sums about a near centre keep their digits
        part = slice(first, first + 2 * size - 1)
        near = x[part] - x[first]
        totals = np.cumsum(
            [np.r_[0, near], np.r_[0, y[part]], np.r_[0, near * near], np.r_[0, near * y[part]]], axis=1
        )
        across, up, squares, products = totals[:, size:] - totals[:, :-size]
        sums[:, first : first + size] = (
            across / size + x[first],
            up / size,
            squares - across * across / size,
            products - across * up / size,
        )
    centre, level, spread, products = sums[:, starts]
    quartile = max(count // 4, 1)
    flat = spread <= (1e-3 * (x[min(3 * quartile, count) - 1] - x[quartile - 1])) ** 2
    reach = np.where(flat, 0, (x - centre) / np.where(flat, 1, spread))
    fit = level + reach * products
    return fit, np.abs(y - fit) / np.maximum(1 - 1 / size - reach * (x - centre), 1e-12)


def natural_spline(x: Doubles, knots: Doubles) -> Doubles:
    """A basis, with the constant, of the cubic splines that are straight beyond the first and last knots."""
    x, knots = ((values - knots[0]) / (knots[-1] - knots[0]) for values in (x, knots))
    cubes = np.maximum(x[:, None] - knots, 0) ** 3
    slopes = (cubes[:, :-1] - cubes[:, -1:]) / (1 - knots[:-1])
    return np.column_stack([np.ones(len(x)), x, slopes[:, :-1] - slopes[:, -1:]])
