"""Choosing a forest's predictors by cross-validation, and its `mtry` by the out-of-bag error."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pytree._checks import flag, number, reject_unknown, whole
from pytree._forest.assembly import grow_forest
from pytree._forest.fit import GROWTH_ARGUMENTS
from pytree._forest.growth import Drawn, tree_seeds
from pytree._forest.importance import importance
from pytree._forest.model import Forest
from pytree._forest.predict import consult
from pytree._forest.rows import passes_missing, read_rows
from pytree._forest.scores import Doubles, label_predictions, winners
from pytree._forest.settings import MOST_TREES, checked_mtry, settle
from pytree._frame.model_frame import caller_scope
from pytree._frame.schema import Design
from pytree._model import describe_call, record
from pytree._parallel import map_tasks
from pytree._progress import Progress
from pytree._r.layout import format_named
from pytree._r.numbers import format_number, r_round
from pytree._r.random import Stream, stream_for

_PASSED_ON = (*GROWTH_ARGUMENTS, "weights", "subset", "na_action")


@dataclass(frozen=True)
class Trials:
    """Grows forests on the same rows, or parts of them, under the arguments that a user passed on."""

    design: Design
    takes_missing: bool
    growth: dict[str, Any]
    stream: Stream | Drawn
    n_jobs: int | None

    @classmethod
    def of(
        cls, function: str, x: Any, y: Any, given: dict[str, Any], seed: int | None, n_jobs: int | None
    ) -> Trials:
        reject_unknown(function, given, _PASSED_ON)
        growth, scope = dict(given), caller_scope()
        na_action = growth.pop("na_action", "fail")
        design = read_rows(
            x, y, growth.pop("weights", None), growth.pop("subset", None), na_action, scope, n_jobs
        )
        if design.response is None:
            raise ValueError(f"{function}() needs a response")
        if growth.get("strata") is not None:
            growth["strata"] = design.per_row(
                "strata", growth["strata"], y if isinstance(x, str) else x, scope
            )
        return cls(design, passes_missing(na_action), growth, stream_for(seed), n_jobs)

    def on_rows(self, rows: NDArray[np.bool_]) -> Trials:
        strata = self.growth.get("strata")
        growth = (
            self.growth if strata is None else self.growth | {"strata": strata.holding(strata.values[rows])}
        )
        return replace(self, design=self.design.take(rows), growth=growth)

    def on_columns(self, columns: NDArray[np.intp]) -> Trials:
        return replace(self, design=_with_columns(self.design, columns))

    def grow(self, ntree: int, progress: Progress, call: str = "", trace: int = 0, **changes: Any) -> Forest:
        settings = settle(self.design, self.takes_missing, **(self.growth | changes))
        return grow_forest(
            call, self.design, settings, tree_seeds(self.stream, ntree), self.n_jobs, progress, None, trace
        )


def _with_columns(design: Design, columns: NDArray[np.intp]) -> Design:
    schema = replace(design.schema, predictors=tuple(design.schema.predictors[at] for at in columns))
    return replace(design, schema=schema, columns=[design.columns[at] for at in columns])


@record
class FeatureCurve:
    """The result of `rfcv`.

    Attributes
    ----------
    n_var
        The numbers of predictors that were tried.
    error_cv
        The cross-validated mean squared error, or error rate, for each.
    predicted
        The cross-validated predictions, with a column for each.
    """

    n_var: NDArray[np.int64]
    error_cv: pd.Series
    predicted: pd.DataFrame

    def __repr__(self) -> str:
        return "Cross-validated error by number of predictors\n" + format_named(self.n_var, self.error_cv)


def rfcv(
    trainx: Any,
    trainy: Any,
    cv_fold: int = 5,
    scale: str = "log",
    step: float = 0.5,
    mtry: Callable[[int], float] | None = None,
    recursive: bool = False,
    *,
    ntree: int = 500,
    seed: int | None = None,
    n_jobs: int | None = None,
    progress: bool = True,
    **kwargs: Any,
) -> FeatureCurve:
    """Cross-validate forests on fewer and fewer predictors, which each fold ranks by shuffling.

    Parameters
    ----------
    trainx, trainy
        The predictors and the response, or a formula and its data.
    cv_fold
        The number of folds.
    scale, step
        With "log", each forest keeps the share `step` of the predictors. With any other scale, `step` is
        the negative number that is added to their count.
    mtry
        A function of the number of predictors; by default its square root, even in regression.
    recursive
        Whether to rank the predictors again after each step.
    ntree, seed, n_jobs, progress, **kwargs
        As for `random_forest`.

    Examples
    --------
    >>> from pytree import datasets
    >>> iris = datasets.load("iris")
    >>> rfcv(iris.drop(columns="Species"), iris["Species"], ntree=50, seed=1).n_var.tolist()
    [4, 2, 1]
    """
    if mtry is not None and not callable(mtry):
        raise TypeError(
            "mtry must be a function of the number of predictors, such as lambda p: max(1, p // 3)"
        )
    if "importance" in kwargs:
        raise TypeError("rfcv() has no argument 'importance', since it always measures it")
    trials = Trials.of("rfcv", trainx, trainy, kwargs, seed, n_jobs)
    design, recursive = trials.design, flag("recursive", recursive)
    ntree, cv_fold = whole("ntree", ntree, 1, MOST_TREES), whole("cv_fold", cv_fold, 2, design.n_rows)
    counts = _predictor_counts(len(design.columns), scale, step)
    assert isinstance(trials.stream, Stream)
    folds = _balanced_folds(design, cv_fold, trials.stream)
    draws = trials.stream.uniform(2 * len(counts) * cv_fold).reshape(cv_fold, -1)
    fitted = np.empty((len(counts), design.n_rows))
    with Progress("rfcv", cv_fold * len(counts) * ntree, flag("progress", progress)) as bar:
        shared = (
            replace(trials, stream=Drawn(draws)),
            folds,
            counts,
            mtry or math.isqrt,
            recursive,
            ntree,
            bar,
        )
        # Here the folds take turns, and each forest uses every core. A cluster takes whole folds.
        results = map_tasks(_try_fold, shared, list(enumerate(draws)), n_jobs=n_jobs, work=0, portable=True)
        for fold, predictions in enumerate(results):
            fitted[:, folds == fold] = predictions
            bar.advance((fold + 1) * len(counts) * ntree - bar.done)
    assert design.schema.response is not None and design.response is not None
    losses = (
        fitted != design.response if design.schema.response.is_factor else (fitted - design.response) ** 2
    )
    labelled = [label_predictions(row, design) for row in fitted]
    predicted = pd.DataFrame(
        {count: row.array for count, row in zip(counts, labelled, strict=True)}, labelled[0].index
    )
    errors = pd.Series(losses.mean(axis=1), pd.Index(counts, name="n_var"))
    return FeatureCurve(n_var=np.array(counts, np.int64), error_cv=errors, predicted=predicted)


def _predictor_counts(n_columns: int, scale: str, step: float) -> list[int]:
    if not isinstance(scale, str):
        raise TypeError(f"scale must be 'log' or 'linear', not {scale!r}")
    step = number("step", step)
    if scale.lower() == "log":
        if not 0 < step <= 0.9999:
            raise ValueError(
                f"with scale='log', step is the share kept, above 0 and up to 0.9999, not {step}"
            )
        steps = math.floor(math.log(n_columns) / math.log(1 / step))
        counts = [round(n_columns * step**i) for i in range(steps)]
    elif step <= -1 and step.is_integer():
        return list(range(n_columns, 0, int(step)))
    else:
        raise ValueError(f"with scale={scale!r}, step must be a negative whole number such as -1, not {step}")
    return list(dict.fromkeys([n_columns, *counts, 1]))


def _balanced_folds(design: Design, n_folds: int, stream: Stream) -> NDArray[np.intp]:
    """Deal the rows of each class, or of each fifth of the ranks, to the folds in turn."""
    assert design.schema.response is not None and design.response is not None
    groups: NDArray[Any] = design.response
    if not design.schema.response.is_factor:
        groups = np.argsort(np.argsort(groups, kind="stable")) % 5
    folds = np.empty(design.n_rows, np.intp)
    folds[np.lexsort((stream.uniform(design.n_rows), groups))] = np.arange(design.n_rows) % n_folds
    return folds


def _try_fold(shared: tuple[Any, ...], task: tuple[int, Doubles]) -> list[Doubles]:
    trials, folds, *options = shared
    held = folds == task[0]
    rest = replace(trials.on_rows(~held), stream=Drawn(task[1]))
    return _held_out_predictions(rest, trials.design.take(held), *options)


def _held_out_predictions(
    trials: Trials,
    held: Design,
    counts: list[int],
    mtry: Callable[[int], float],
    recursive: bool,
    ntree: int,
    progress: Progress,
) -> list[Doubles]:
    ranked, predictions = np.arange(counts[0]), []
    for count in counts:
        kept, ranks = ranked[:count], count == counts[0] or (recursive and count > counts[-1])
        shuffling = {"importance": True} if ranks else {"n_perm": 1}
        forest = trials.on_columns(kept).grow(
            ntree, progress, mtry=mtry(count), keep_forest=True, **shuffling
        )
        totals, cutoff = consult(forest, _with_columns(held, kept), trials.n_jobs), forest.settings.cutoff
        predictions.append(totals if cutoff is None else winners(totals, cutoff))
        if ranks:
            ranked = kept[np.argsort(-importance(forest, type=1).to_numpy()[:, 0], kind="stable")]
    return predictions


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
