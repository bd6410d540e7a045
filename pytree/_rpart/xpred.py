"""The held-out predictions of an rpart tree's nested trees."""

from __future__ import annotations

import reprlib
from contextlib import closing
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from pytree._checks import flag, number
from pytree._frame.model_frame import caller_scope
from pytree._model import rank_columns
from pytree._progress import Progress
from pytree._r.numbers import format_numbers
from pytree._rpart.complexity import CP, assign_folds, between, require_fold
from pytree._rpart.control import checked_xval
from pytree._rpart.growth import VALUE, Fold, Job, grow_trees
from pytree._rpart.methods import Doubles
from pytree._rpart.report import require_rpart

if TYPE_CHECKING:
    from pytree._rpart.model import Rpart


def xpred_rpart(
    fit: Rpart,
    xval: Any = 10,
    cp: Any = None,
    return_all: bool = False,
    *,
    seed: int | None = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> Any:
    """Each fitted row's prediction by a tree that was grown without it, at several complexities.

    Parameters
    ----------
    fit
        From `rpart`.
    xval
        The number of folds, or a fold label for each row.
    cp
        The complexities to prune at; by default one that is typical of each row of `cptable`.
    return_all
        For classes and rates, give an array of rows by `cp` by values: the class, the class weights and
        the weight under the prior, or the rate and the events.
    seed, n_jobs, progress
        As in `rpart`.

    Returns
    -------
    DataFrame
        `yval`, with a column for each `cp`.

    Examples
    --------
    >>> from pytree import datasets, rpart
    >>> cars = datasets.load("mtcars")
    >>> xpred_rpart(rpart("mpg ~ wt", cars), cp=[0.5, 0.01], seed=1).columns.tolist()
    ['0.50', '0.01']
    """
    require_rpart("xpred_rpart", fit)
    design, cps = fit.training("xpred_rpart"), _read_cps(fit, cp)
    width = 1 + fit.tallies.shape[1] * flag("return_all", return_all)
    folds = assign_folds(checked_xval(xval), design, seed, scope=caller_scope())
    if folds is None:
        raise ValueError(f"xval must be 2 or more folds, or a fold label for each row, not {xval}")
    job = Job(rank_columns(design, n_jobs, presort=True), fit.outcome, fit.settings, fit.costs, folds, n_jobs)
    numbers, values = range(1, job.n_folds + 1), np.empty((design.n_rows, len(cps), width))
    bar = Progress("xpred_rpart", len(numbers), flag("progress", progress))
    with bar, closing(grow_trees(job, numbers, bar)) as trees:
        for fold in map(require_fold, trees):
            stops = _pruned_stops(fold, cps * job.root_risk * fold.share)
            values[fold.rows] = fold.statistics[:, VALUE : VALUE + width][stops]
    values[:, :, 0] += bool(fit.classes)
    return values if width > 1 else design.table(values[:, :, 0], format_numbers(cps))


def _read_cps(fit: Rpart, cp: Any) -> Doubles:
    if cp is None:
        penalties = np.nan_to_num(fit.table[:, CP])
        return between(penalties, (1 + penalties[0]) / 2)
    cps = [number("cp", value) for value in np.ravel(np.asarray(cp, object))]
    if not cps:
        raise ValueError(f"cp must hold at least one number, not {reprlib.repr(cp)}")
    return np.array(cps)


def _pruned_stops(fold: Fold, penalties: Doubles) -> NDArray[np.intp]:
    """The node where each held-out row stops at each penalty: the last at or before its own that is left."""
    reached = np.append(np.inf, fold.complexity[fold.parent[1:]])
    positions = np.arange(len(reached))
    return np.column_stack(
        [np.maximum.accumulate(positions * (reached > penalty))[fold.stops] for penalty in penalties]
    )
