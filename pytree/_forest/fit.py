"""Fitting a forest."""

from __future__ import annotations

import inspect
from typing import Any

import numpy as np

from pytree._checks import flag, reject_unknown, whole
from pytree._forest.assembly import grow_forest
from pytree._forest.growth import tree_seeds
from pytree._forest.model import Forest
from pytree._forest.rows import check_gaps, passes_missing, read_rows, read_test_rows
from pytree._forest.settings import MOST_TREES, settle
from pytree._frame.model_frame import caller_scope
from pytree._model import describe_call
from pytree._progress import Progress
from pytree._r.random import stream_for

#: The arguments that say how trees are grown, which `rfcv`, `tune_rf` and `rf_impute` pass on.
GROWTH_ARGUMENTS = tuple(settle.__kwdefaults__ or ())


def random_forest(
    x: Any = None,
    y: Any = None,
    xtest: Any = None,
    ytest: Any = None,
    ntree: int = 500,
    mtry: float | None = None,
    weights: Any = None,
    replace: bool = True,
    classwt: Any = None,
    cutoff: Any = None,
    strata: Any = None,
    sampsize: Any = None,
    nodesize: int | None = None,
    maxnodes: int | None = None,
    importance: bool = False,
    local_imp: bool = False,
    n_perm: int = 1,
    proximity: bool | None = None,
    oob_prox: bool | None = None,
    norm_votes: bool = True,
    do_trace: int = False,
    keep_forest: bool = True,
    corr_bias: bool = False,
    keep_inbag: bool = False,
    *,
    formula: str | None = None,
    data: Any = None,
    subset: Any = None,
    na_action: Any = "fail",
    seed: int | None = None,
    n_jobs: int | None = None,
    progress: bool = True,
    **unknown: Any,
) -> Forest:
    """Grow a random forest, the same estimator as R's ``randomForest``.

    Call it as ``random_forest(formula, data)`` or ``random_forest(x, y)``. A factor or text response gives
    classification, a numeric one regression, and none an unsupervised forest. The trees match R's in
    distribution, and not draw for draw. A value for each class is a list in level order, or a dict.

    Parameters
    ----------
    x, y
        A formula and its data, which may also be given as `formula` and `data`. Or a table or array of
        predictors, and the response.
    xtest, ytest
        Rows to predict as the forest grows, and their response. The results are in `test`.
    ntree
        The number of trees.
    mtry
        The columns drawn at each node: by default a third of them, or for classes their square root.
        All of them is bagging.
    weights
        Each row's chance of being drawn. They weigh nothing else.
    replace, sampsize
        How each tree draws its rows: by default n with replacement, or 0.632 n without.
    classwt
        The prior of each class. Equal values balance the classes.
    cutoff
        The class with the most votes for its cutoff wins.
    strata
        When `sampsize` has several values, the groups that they are drawn from; by default the classes.
    nodesize
        A node of at most this size is not split: by default 5, or 1 for classes. Leaves can be smaller.
    maxnodes
        The most leaves in a tree. Nodes are split level by level.
    importance, local_imp, n_perm
        Whether to measure the loss from shuffling each column, whether to do so for each row too, and
        the number of shuffles in each tree.
    proximity, oob_prox
        Whether to keep the share of trees in which each pair of rows meets, and whether only trees that
        drew neither count. An unsupervised forest keeps it by default.
    norm_votes
        Whether `votes` holds shares, and not counts.
    do_trace
        Print the errors after every so many trees.
    keep_forest, keep_inbag
        Whether to keep the trees, and how often each drew each row.
    corr_bias
        Whether to correct predictions by the regression of the response on those out of bag.
    subset
        The rows to fit: a mask, positions from 0, or an expression.
    na_action
        "fail", "omit", "exclude", a function such as `na_roughfix`, or "pass", under which each split
        learns where missing values go.
    seed
        Fixes the forest. By default the draws come from the stream of `set_seed`.
    n_jobs
        The number of cores to use; all by default. It never changes the result.
    progress
        Whether long work shows a progress bar.

    Examples
    --------
    >>> from pytree import datasets
    >>> fit = random_forest("Species ~ .", datasets.load("iris"), seed=1)
    >>> fit.mtry, int(fit.confusion.loc["setosa", "setosa"])
    (2, 50)
    """
    given = dict(locals())
    reject_unknown("random_forest", unknown, _DEFAULTS)
    x, y = formula_or_table("random_forest", x, y, formula, data)
    ntree, scope = whole("ntree", ntree, 1, MOST_TREES), caller_scope()
    trace = trace_interval(do_trace)
    design = read_rows(x, y, weights, subset, na_action, scope, n_jobs)
    takes_missing = passes_missing(na_action)
    if callable(na_action):
        check_gaps(design, "the result of na_action", "make it drop or fill them, or use na_action='pass'")
    growth = {name: given[name] for name in GROWTH_ARGUMENTS}
    if strata is not None:
        if design.response is None:
            raise ValueError(
                "an unsupervised forest draws made-up rows too, so it takes no strata; drop them"
            )
        growth["strata"] = design.per_row("strata", strata, y if isinstance(x, str) else x, scope)
    settings = settle(design, takes_missing, **growth)
    test = read_test_rows(design, xtest, ytest, takes_missing)
    shown = {"data" if isinstance(x, str) else "y": y} | {
        name: given[name]
        for name, usual in _DEFAULTS.items()
        if name not in _UNSHOWN and given[name] is not usual
    }
    call = describe_call("random_forest", x, scope, **shown)
    with Progress("random_forest", ntree, flag("progress", progress) and not trace) as bar:
        return grow_forest(
            call, design, settings, tree_seeds(stream_for(seed), ntree), n_jobs, bar, test, trace
        )


_DEFAULTS = {
    name: parameter.default
    for name, parameter in inspect.signature(random_forest).parameters.items()
    if name != "unknown"
}
_UNSHOWN = ("x", "y", "formula", "data", "n_jobs", "progress")


def trace_interval(do_trace: Any) -> int:
    return int(do_trace) if isinstance(do_trace, (bool, np.bool_)) else whole("do_trace", do_trace, 0)


def formula_or_table(function: str, x: Any, y: Any, formula: Any, data: Any) -> tuple[Any, Any]:
    """The first two arguments of a function that takes a formula and data, or `x` and `y`."""
    if formula is not None:
        if x is not None or not isinstance(formula, str):
            raise TypeError(f"{function}() takes either x or a formula, which is a string such as 'y ~ .'")
        x = formula
    if x is None:
        raise TypeError(f"{function}() needs a formula and data, or x and y")
    if data is not None:
        if y is not None or not isinstance(x, str):
            raise TypeError(f"data goes with a formula, as in {function}('y ~ .', data); x and y need none")
        y = data
    return x, y
