"""How well a DecTree fits the rows that it was grown on. All of it follows from the leaves' figures."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.float64]
CLASS_MEASURES = ("accuracy", "precision", "recall", "specificity", "F1")


def cross_table(counts: Doubles) -> NDArray[np.int64]:
    """Observed by predicted classes, from each leaf's count of each class."""
    table = np.zeros((counts.shape[1], counts.shape[1]))
    np.add.at(table, counts.argmax(axis=1), counts)
    return table.T.astype(np.int64)


def class_measures(table: NDArray[np.int64]) -> Doubles:
    """`CLASS_MEASURES` for each class against the rest. A ratio of no rows to no rows is 0."""
    total, hits = table.sum(), table.diagonal()
    observed, predicted = table.sum(axis=1), table.sum(axis=0)
    rejections = total - observed - predicted + hits
    parts = np.column_stack([hits + rejections, hits, hits, rejections, 2 * hits])
    wholes = np.column_stack([0 * hits + total, predicted, observed, total - observed, observed + predicted])
    return parts / np.maximum(wholes, 1)


def gini(counts: Doubles) -> float:
    """The leaves' Gini impurities, averaged over the rows."""
    return float((counts * (1 - counts / counts.sum(axis=1, keepdims=True))).sum() / counts.sum())


def multinomial_loss(counts: Doubles, minp: float) -> float:
    """Minus the log likelihood, with no probability below `minp`."""
    shares, held = counts / counts.sum(axis=1, keepdims=True), counts > 0
    return abs(float((counts[held] * np.log(np.maximum(shares[held], minp))).sum()))


def normal_loss(squares: float, n: int) -> float:
    """Minus the log likelihood of normal errors, at the variance that makes it least."""
    return n / 2 * (math.log(2 * math.pi / n) + math.log(squares) + 1) if squares else -math.inf


def correlation(rows: NDArray[np.int64], means: Doubles, mean: float, squares: float) -> float:
    """Of the response with its leaf's mean, which is the root of the share of `squares` between leaves."""
    between = float((rows * (means - mean) ** 2).sum())
    return min(math.sqrt(between / squares), 1.0) if between else math.nan
