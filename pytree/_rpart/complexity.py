"""The table of complexities, with its cross-validated errors, and the folds that give them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytree._core.nodes import Nodes
from pytree._frame.schema import Design
from pytree._r.random import stream_for
from pytree._rpart.growth import VALUE, Fold, Job
from pytree._rpart.methods import Doubles
from pytree._rpart.scoring import Scorer

COLUMNS = ("CP", "nsplit", "rel error", "xerror", "xstd")
CP, NSPLIT, ERROR, XERROR, XSTD = range(5)


def assign_folds(
    xval: Any, design: Design, seed: int | None, data: Any = None, scope: Mapping[str, Any] | None = None
) -> NDArray[np.intp] | None:
    """Each row's fold, from 1: drawn as R draws them for a number, or else read from labels."""
    rows, stream = design.n_rows, stream_for(seed)
    if isinstance(xval, int):
        return (stream.sample(rows) % min(xval, rows) + 1).astype(np.intp) if xval > 1 else None
    labels = design.per_row("xval", xval, data, scope).values
    if labels.ndim != 1 or np.isnan(labels).any():
        raise ValueError("xval needs one fold label for each row, with none missing")
    folds = np.unique(labels, return_inverse=True)[1] + 1
    if folds.max() < 2:
        raise ValueError("xval puts every row in one fold; use two or more labels, or xval=0 for no folds")
    return folds


def require_fold(fold: Fold | None) -> Fold:
    if fold is None:
        raise ValueError("one fold of xval holds all the rows that have weight; give other folds, or xval=0")
    return fold


def tabulate(nodes: Nodes, risks: Doubles, complexity: Doubles, penalty: float) -> tuple[Doubles, Doubles]:
    """The first three columns of the table, in units of risk, and `complexity` with near ties merged."""
    inner = np.flatnonzero(~nodes.is_leaf)
    if not len(inner):
        return np.array([[complexity[0], 0, risks[0]]]), complexity
    inner = inner[np.argsort(-complexity[inner], kind="stable")]
    falling = complexity[inner]
    is_first = np.ones(len(inner) + 1, bool)
    is_first[1:-1] = falling[:-1] - falling[1:] > 1e-10 * np.maximum(
        np.abs(falling[:-1]), np.abs(falling[1:])
    )
    starts = np.flatnonzero(is_first)
    table = np.empty((len(starts), 3))
    table[:, NSPLIT], table[:-1, CP], table[-1, CP] = starts, falling[starts[:-1]], penalty
    merged = complexity.copy()
    merged[inner] = np.repeat(table[:-1, CP], np.diff(starts))
    # Adding up from the whole tree keeps an error of 0 exact.
    saved = risks[inner] - (risks[nodes.splits["low"][inner]] + risks[nodes.splits["high"][inner]])
    table[:, ERROR] = np.cumsum(np.append(saved, risks[nodes.is_leaf].sum())[::-1])[::-1][starts]
    table[0, ERROR] = risks[0]
    return table, merged


def _unit(size: float) -> float:
    """A power of two near `size`. Dividing by it rounds nothing, and keeps squares of risks in range."""
    return math.ldexp(1, math.frexp(size)[1] - 1)


def between(penalties: Doubles, first: float) -> Doubles:
    """A penalty typical of each row: `first`, then the geometric mean with the row above, if it has one."""
    typical, unit = np.empty(len(penalties)), _unit(penalties[0])
    scaled = penalties / unit
    typical[0], typical[1:] = first, np.sqrt(np.maximum(scaled[1:] * scaled[:-1], 0)) * unit
    usable = np.count_nonzero((penalties[1:] >= 0) | (penalties[:-1] == 0))
    typical[usable + 1 :] = typical[usable]
    return typical


def held_out_errors(job: Job, folds: Iterable[Fold | None], penalties: Doubles) -> Doubles:
    """The held-out loss and its standard error, in units of risk, for each row of the table."""
    scorer, weights = Scorer(job.outcome), job.outcome.weights
    rising = -between(penalties, 10 * penalties[0])
    weight = job.columns.n_rows if weights is None else weights.sum()
    unit = _unit(job.root_risk / weight)
    sums = np.zeros((len(penalties), 2))
    for fold in map(require_fold, folds):
        opens = np.searchsorted(rising * fold.share, -fold.complexity, "right")
        values = fold.statistics[:, VALUE]
        sums += scorer.held_out_losses(fold.rows, fold.stops, fold.parent, values, opens, len(sums), unit)
    with np.errstate(invalid="ignore"):  # a rate of 0 has an infinite loss on a row with events
        sums[:, 1] = np.sqrt(np.maximum(sums[:, 1] - sums[:, 0] * sums[:, 0] / weight, 0))
    return sums * unit
