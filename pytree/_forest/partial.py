"""Partial dependence: a forest's mean prediction as one predictor is varied."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from pytree._checks import flag, nearest, whole
from pytree._core.route import Router
from pytree._forest.model import Forest, checked_forest
from pytree._forest.scores import Doubles, corrected, incomplete_rows
from pytree._forest.settings import UNSUPERVISED, find_level
from pytree._forest.walks import sweep_column
from pytree._frame.model_frame import caller_scope
from pytree._frame.schema import Design, Variable
from pytree._model import record
from pytree._parallel import map_tasks
from pytree._progress import Progress

_USUAL_POINTS, _MOST_POINTS = 51, 100_000
_CELLS_IN_A_BLOCK = 100_000


@record
class PartialDependence:
    """The values `x` that the predictor was set to, and the mean prediction `y` at each."""

    x: Any
    y: Doubles

    def __repr__(self) -> str:
        return repr(pd.DataFrame({"x": self.x, "y": self.y}))


def partial_plot(
    fit: Forest,
    pred_data: Any,
    x_var: str | int,
    which_class: Any = None,
    w: Any = None,
    plot: bool = True,
    add: bool = False,
    n_pt: int | None = None,
    rug: bool = True,
    *,
    ax: Any = None,
    n_jobs: int | None = None,
    progress: bool = True,
    **kwargs: Any,
) -> PartialDependence:
    """Draw, and return, the mean prediction over some rows with one predictor set to each of some values.

    For classes it is the mean of the log of a class's share of votes, less the mean log of all shares.

    Parameters
    ----------
    fit
        A forest.
    pred_data
        The rows to average over, or None for the fitted rows.
    x_var
        The predictor's name or position.
    which_class
        The class to follow; the first by default.
    w
        A weight for each row.
    plot, add, rug
        Whether to draw, whether over the current plot, and whether to mark the predictor's deciles.
    n_pt
        The number of even steps over a number's range: by default its distinct values, up to 51.
        A factor takes each of its levels.
    ax
        The axes to draw on; the current ones by default.
    n_jobs, progress
        As for `random_forest`.
    **kwargs
        `main`, `xlab`, `ylab`, `xlim`, `ylim`, and the properties of a matplotlib line or bar.

    Examples
    --------
    >>> from pytree import datasets, random_forest
    >>> cars = datasets.load("mtcars")
    >>> curve = partial_plot(random_forest("mpg ~ .", cars, seed=1), cars, "wt", plot=False)
    >>> bool(curve.y[0] > curve.y[-1])
    True
    """
    checked_forest("partial_plot", fit).trees("partial_plot()")
    if fit.type == UNSUPERVISED:
        raise ValueError("an unsupervised forest cannot predict, so it has no partial dependence")
    if which_class is not None and fit.classes is None:
        raise ValueError("which_class needs classes, and this is a regression; leave it out")
    chosen = 0 if which_class is None else find_level("which_class", which_class, fit.response)
    plot, add, rug = flag("plot", plot), flag("add", add), flag("rug", rug)
    column, design = _find_column(fit, x_var), fit.encode(pred_data, n_jobs=n_jobs)
    variable, values = fit.schema.predictors[column], design.columns[column]
    weights = (
        np.ones(design.n_rows) if w is None else design.per_row_weights("w", w, pred_data, caller_scope())
    )
    grid = _grid(variable, values, n_pt)
    with Progress("partial_plot", design.n_rows, flag("progress", progress)) as bar:
        means = _means(fit, design, weights, column, grid, chosen, n_jobs, bar)
    x = np.asarray(variable.decode(grid)) if variable.is_factor or variable.is_time else grid
    if plot:
        from pytree._forest.plots import plot_dependence

        plot_dependence(variable, x, means, values if rug else None, ax, add, kwargs)
    elif kwargs:
        raise TypeError(f"partial_plot() has no argument {next(iter(kwargs))!r} when plot=False")
    return PartialDependence(x=x, y=means)


def _find_column(fit: Forest, x_var: Any) -> int:
    names = fit.schema.names
    if not isinstance(x_var, str):
        return whole("x_var", x_var, 0, len(names) - 1)
    for name in (x_var, f"`{x_var}`"):
        if name in names:
            return names.index(name)
    hint = nearest(x_var, names) or f" It has {', '.join(map(repr, names[:20]))}."
    raise ValueError(f"x_var={x_var!r} is not a predictor of this forest.{hint}")


def _grid(variable: Variable, values: Doubles, n_pt: int | None) -> Doubles:
    count = None if n_pt is None else whole("n_pt", n_pt, 1, _MOST_POINTS)
    if variable.is_factor:
        return np.arange(len(variable.levels), dtype=np.float64)
    distinct = np.unique(values[np.isfinite(values)])
    if not len(distinct):
        raise ValueError(f"pred_data has no finite value of {variable.name!r} to take a range from")
    return np.linspace(distinct[0], distinct[-1], count or min(len(distinct), _USUAL_POINTS))


def _means(
    fit: Forest,
    design: Design,
    weights: Doubles,
    column: int,
    grid: Doubles,
    chosen: int,
    n_jobs: int | None,
    progress: Progress,
) -> Doubles:
    nodes, values = fit.trees("partial_plot()")
    n_rows, n_classes = design.n_rows, fit.settings.n_classes
    if not fit.settings.takes_missing:
        others = [np.zeros(n_rows) if at == column else held for at, held in enumerate(design.columns)]
        weights = weights * ~incomplete_rows(others)
    if not weights.any():
        raise ValueError("pred_data has no row that is complete and has a positive weight")
    router = Router(nodes, design.columns, n_rows)

    def weighted_sum(_: None, rows: range) -> Doubles:
        totals = sweep_column(router, values, n_classes, column, grid, rows) / fit.ntree
        if n_classes:
            totals = np.log(np.where(totals > 0, totals, 2.0**-52))
            totals = totals[:, :, [chosen]] - totals.mean(axis=2, keepdims=True)
        return (weights[rows.start : rows.stop, None] * totals[:, :, 0]).sum(axis=0)

    size = max(1, min(_CELLS_IN_A_BLOCK // (len(grid) * max(n_classes, 1)), max(64, n_rows // 8 + 1)))
    blocks = [range(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]
    total = np.zeros(len(grid))
    sums = map_tasks(weighted_sum, None, blocks, n_jobs=n_jobs, work=100.0 * n_rows * fit.ntree)
    for rows, part in zip(blocks, sums, strict=True):
        total += part
        progress.advance(len(rows))
    return corrected(total / weights.sum(), fit.coefs)
