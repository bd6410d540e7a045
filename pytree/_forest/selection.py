"""Choosing a forest's predictors by cross-validation."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pytree._checks import flag, number, whole
from pytree._forest.growth import Drawn
from pytree._forest.importance import importance
from pytree._forest.predict import consult
from pytree._forest.scores import Doubles, label_predictions, winners
from pytree._forest.settings import MOST_TREES
from pytree._forest.trials import Trials, with_columns
from pytree._frame.schema import Design
from pytree._model import record
from pytree._parallel import map_tasks
from pytree._progress import Progress
from pytree._r.layout import format_named
from pytree._r.random import Stream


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
    trials = Trials.of("rfcv", trainx, trainy, kwargs, seed, n_jobs, "train")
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
        totals, cutoff = consult(forest, with_columns(held, kept), trials.n_jobs), forest.settings.cutoff
        predictions.append(totals if cutoff is None else winners(totals, cutoff))
        if ranks:
            ranked = kept[np.argsort(-importance(forest, type=1).to_numpy()[:, 0], kind="stable")]
    return predictions
