"""Choosing a forest's `mtry` by the out-of-bag error."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import pandas as pd

from pytree._checks import flag, number, whole
from pytree._forest.settings import MOST_TREES, checked_mtry
from pytree._forest.trials import Trials
from pytree._frame.model_frame import caller_scope
from pytree._model import describe_call
from pytree._progress import Progress
from pytree._r.numbers import format_number, r_round


def tune_rf(
    x: Any,
    y: Any,
    mtry_start: int | None = None,
    ntree_try: int = 50,
    step_factor: float = 2,
    improve: float = 0.05,
    trace: bool = True,
    plot: bool = True,
    do_best: bool = False,
    *,
    ntree: int | None = None,
    ax: Any = None,
    seed: int | None = None,
    n_jobs: int | None = None,
    progress: bool = True,
    **kwargs: Any,
) -> Any:
    """Search down and then up from one `mtry` while the out-of-bag error keeps falling.

    Parameters
    ----------
    x, y
        The predictors and the response, or a formula and its data.
    mtry_start
        Where to start; by default at `random_forest`'s default.
    ntree_try
        The trees in each trial.
    step_factor
        What `mtry` is divided or multiplied by at each step.
    improve
        The share by which the error must fall for the search to go on.
    trace, plot, ax
        Whether to print each trial, whether to draw the errors, and where.
    do_best, ntree
        Whether to return a forest at the best `mtry`, and its trees (500 by default).
    seed, n_jobs, progress, **kwargs
        As for `random_forest`.

    Returns
    -------
    pandas.DataFrame or Forest
        The columns `mtry` and `OOBError`, or with `do_best` the forest.

    Examples
    --------
    >>> from pytree import datasets
    >>> iris = datasets.load("iris")
    >>> tune_rf(iris.iloc[:, :4], iris["Species"], trace=False, plot=False, seed=1)["mtry"].tolist()
    [1, 2, 4]
    """
    if "mtry" in kwargs:
        raise TypeError("tune_rf() chooses mtry; give mtry_start to say where it begins")
    trace, plot, do_best = flag("trace", trace), flag("plot", plot), flag("do_best", do_best)
    if ntree is not None and not do_best:
        raise TypeError("ntree is for the forest of do_best=True; give ntree_try for the trees in each trial")
    ntree, ntree_try = (
        whole("ntree", 500 if ntree is None else ntree, 1, MOST_TREES),
        whole("ntree_try", ntree_try, 1, MOST_TREES),
    )
    step_factor, improve = number("step_factor", step_factor, 0), number("improve", improve, 0)
    if not 1 < step_factor < math.inf:
        raise ValueError(f"step_factor must be above 1, not {step_factor}")
    trials, progress = Trials.of("tune_rf", x, y, kwargs, seed, n_jobs), flag("progress", progress)
    assert trials.design.schema.response is not None
    n_columns, classes = len(trials.design.columns), trials.design.schema.response.is_factor

    def error_at(mtry: int) -> float:
        with Progress(f"tune_rf, mtry={mtry}", ntree_try, progress) as bar:
            scores = trials.grow(
                ntree_try, bar, mtry=mtry, keep_forest=False, proximity=False, oob_prox=False
            ).scores
        assert scores is not None and scores.errors is not None
        return float(scores.errors[-1, 0])

    def show(error: float) -> str:
        return f"{format_number(r_round(100 * error, 2))}%" if classes else format_number(error)

    start = checked_mtry(mtry_start, n_columns, classes)
    errors = _search(error_at, start, n_columns, step_factor, improve, show if trace else None)
    labels = [f"{mtry}.OOB" if classes else str(mtry) for mtry in errors]
    table = pd.DataFrame({"mtry": list(errors), "OOBError": list(errors.values())}, labels)
    if plot:
        from pytree._forest.plots import plot_tuning

        plot_tuning(table, ax)
    if not do_best:
        return table
    best, scope = min(errors, key=errors.__getitem__), caller_scope()
    call = describe_call(
        "random_forest", x, scope, **{"data" if isinstance(x, str) else "y": y}, mtry=best, **kwargs
    )
    with Progress("random_forest", ntree, progress) as bar:
        return trials.grow(ntree, bar, call, mtry=best)


def _search(
    error_at: Callable[[int], float],
    start: int,
    n_columns: int,
    factor: float,
    improve: float,
    show: Callable[[float], str] | None,
) -> dict[int, float]:
    """The error at each `mtry` tried, by rising `mtry`."""
    errors = {start: error_at(start)}
    best = errors[start]
    if show:
        print(f"mtry = {start}  OOB error = {show(best)} ")
    for direction in ("left", "right"):
        if show:
            print(f"Searching {direction} ...")
        mtry = start
        while True:
            mtry = (
                math.ceil(mtry / factor) if direction == "left" else min(math.floor(mtry * factor), n_columns)
            )
            if mtry in errors:
                break
            errors[mtry] = error_at(mtry)
            fall = 1 - errors[mtry] / best if best else 0.0
            if show:
                print(f"mtry = {mtry} \tOOB error = {show(errors[mtry])} ")
                print(f"{format_number(fall)} {format_number(improve)} ")
            if not fall >= improve:
                break
            best = errors[mtry]
    return dict(sorted(errors.items()))
