"""Fitting a boosted model."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytree._boost import arguments
from pytree._boost.distribution import (
    Distribution,
    check_complete,
    check_response,
    guess_distribution,
    read_distribution,
)
from pytree._boost.influence import boosted
from pytree._boost.model import Gbm
from pytree._boost.training import Cases, Run, Settings, boost, check_bag, cross_validate
from pytree._checks import flag, reject_unknown, warn, whole
from pytree._frame.model_frame import caller_scope, formula_design, matrix_design
from pytree._frame.schema import Design
from pytree._model import describe_call
from pytree._progress import Progress
from pytree._r.random import Stream, stream_for

_MOST_TREES = 10_000_000


def gbm(
    formula: str,
    data: Any = None,
    distribution: str | Mapping[str, Any] | None = None,
    weights: Any = None,
    var_monotone: Any = None,
    n_trees: int = 100,
    interaction_depth: int = 1,
    n_minobsinnode: int = 10,
    shrinkage: float = 0.1,
    bag_fraction: float = 0.5,
    train_fraction: float = 1,
    cv_folds: int = 0,
    keep_data: bool = True,
    verbose: bool = False,
    class_stratify_cv: bool | None = None,
    n_cores: int | None = None,
    *,
    seed: int | None = None,
    n_jobs: int | None = None,
    progress: bool = True,
    **unknown: Any,
) -> Gbm:
    """Fit a gradient boosted model, as R's ``gbm`` does.

    Parameters
    ----------
    formula
        Such as ``"y ~ ."``, ``"claims ~ age + offset(log(holders))"`` or ``"Surv(time, status) ~ ."``.
    data
        A pandas, Polars or Arrow table, or a dict of arrays. Predictors may have missing values.
    distribution
        The loss: "gaussian", "laplace", "tdist", "quantile", "bernoulli", "adaboost", "huberized",
        "poisson", "coxph", "multinomial" or "pairwise". A dict adds parameters, as in
        ``{"name": "quantile", "alpha": 0.25}``. By default it is guessed from the response.
    weights
        An array, a Series or an expression.
    var_monotone
        For each predictor 1 if the fit must rise with it, -1 if it must fall, or 0; or a dict by name.
    n_trees
        The number of iterations.
    interaction_depth
        The most splits in a tree.
    n_minobsinnode
        The fewest rows of the bag on either side of a split.
    shrinkage
        The share of each tree that is added to the fit.
    bag_fraction
        The share of the training rows that is drawn for each tree.
    train_fraction
        The share of the rows, from the top, that train. The rest give `valid_error`.
    cv_folds
        The number of folds for `cv_error`, or 0.
    keep_data
        Whether the fit keeps its predictors, for `gbm_more`, `permutation_test_gbm` and `predict()`.
    verbose
        Whether to print the deviances as the trees are added.
    class_stratify_cv
        Whether each class is spread evenly over the folds; by default, only for multinomial.
    seed
        Seeds this call, in place of the shared stream.
    n_jobs, n_cores
        The number of cores to use, by either name; all by default. It never changes the result.
    progress
        Whether to show a progress bar during long work.

    Examples
    --------
    >>> from pytree import datasets
    >>> fit = gbm("Sales ~ .", datasets.load("Carseats"), "gaussian", interaction_depth=2, seed=1)
    >>> fit.n_trees, bool(fit.train_error[-1] < fit.train_error[0])
    (100, True)
    """
    given, scope = dict(locals()), caller_scope()
    reject_unknown("gbm", unknown, [name for name in given if name != "unknown"])
    if n_jobs is not None and n_cores not in (None, n_jobs):
        raise ValueError("n_cores is R's name for n_jobs; give only one of them")
    n_jobs = n_cores if n_jobs is None else n_jobs
    if isinstance(data, str):
        raise TypeError("data comes second, and distribution third: gbm(formula, data, distribution)")
    design = formula_design(
        formula, data, weights, None, "pass", scope, interactions=True, matrix_response=True, n_jobs=n_jobs
    )
    design, settings = _prepare(design, given)
    groups = arguments.groups_from_data(design, settings.distribution, data, scope)
    n_train = arguments.count_training_rows(design.n_rows, train_fraction)
    call = describe_call("gbm", formula, scope, **arguments.changed(gbm, given))
    return _fit(call, design, settings, n_train, groups, given | {"n_jobs": n_jobs})


def gbm_fit(
    x: Any,
    y: Any,
    offset: Any = None,
    misc: Any = None,
    distribution: str | Mapping[str, Any] | None = "bernoulli",
    w: Any = None,
    var_monotone: Any = None,
    n_trees: int = 100,
    interaction_depth: int = 1,
    n_minobsinnode: int = 10,
    shrinkage: float = 0.001,
    bag_fraction: float = 0.5,
    n_train: int | None = None,
    train_fraction: float | None = None,
    keep_data: bool = True,
    verbose: bool = True,
    var_names: Any = None,
    response_name: str | None = None,
    group: Any = None,
    *,
    seed: int | None = None,
    n_jobs: int | None = None,
    progress: bool = True,
    **unknown: Any,
) -> Gbm:
    """Fit a gradient boosted model without a formula, as R's ``gbm.fit`` does.

    Arguments that are not listed are those of `gbm`, but `shrinkage` and `verbose` have other defaults.

    Parameters
    ----------
    x
        A table or a matrix of predictors.
    y
        The response. For "coxph" it is two columns, of time and status, or the time alone.
    offset, w
        An offset and a weight for each row.
    misc
        For "coxph", the status of each row, if `y` is the time alone.
    n_train
        The number of rows, from the top, that train; all by default.
    var_names, response_name
        Names for the columns of a matrix `x`, and for `y`.
    group
        For "pairwise", the group of each row.

    Examples
    --------
    >>> from pytree import datasets
    >>> seats = datasets.load("Carseats")
    >>> gbm_fit(seats[["Price", "Age"]], seats["Sales"], distribution="gaussian", verbose=False).n_trees
    100
    """
    given, scope = dict(locals()), caller_scope()
    reject_unknown("gbm_fit", unknown, [name for name in given if name != "unknown"])
    if y is None:
        raise TypeError("y must have a value for each row of x, and not be None")
    design = matrix_design(x, y, w, offset=offset, matrix_response=True, scope=scope, n_jobs=n_jobs)
    design = arguments.with_status(arguments.renamed(design, var_names, response_name), misc)
    design, settings = _prepare(design, given)
    groups = arguments.groups_from_labels(design, settings.distribution, group)
    if n_train is not None and train_fraction is not None:
        raise ValueError("n_train and train_fraction say the same thing; give only one of them")
    if n_train is None:
        n_train = arguments.count_training_rows(
            design.n_rows, 1 if train_fraction is None else train_fraction
        )
    call = describe_call("gbm_fit", x, scope, **arguments.changed(gbm_fit, given))
    return _fit(call, design, settings, whole("n_train", n_train, 1, design.n_rows), groups, given)


def _prepare(design: Design, given: Mapping[str, Any]) -> tuple[Design, Settings]:
    """Check the response and the settings that `gbm` and `gbm_fit` share."""
    if not design.columns:
        raise ValueError("the model has no predictors; name at least one on the right of the formula")
    check_complete(design)
    design = design.drop_unused_levels()
    named = given["distribution"]
    distribution = guess_distribution(design) if named is None else read_distribution(named)
    if distribution.name == "multinomial":
        design = arguments.with_classes(design)
    check_response(design, distribution)
    return design, arguments.read_settings(design, distribution, given)


def _fit(
    call: str,
    design: Design,
    settings: Settings,
    n_train: int,
    groups: NDArray[np.intp] | None,
    given: Mapping[str, Any],
) -> Gbm:
    n_trees, n_jobs = whole("n_trees", given["n_trees"], 1, _MOST_TREES), given["n_jobs"]
    keep_data, stream = flag("keep_data", given["keep_data"]), stream_for(given["seed"])
    ranges, units = arguments.column_ranges(design), n_train
    if groups is not None:
        groups, units, n_train = _shuffle_groups(groups, n_train, stream)
    check_bag(n_train, settings)
    cases = Cases.of(design, n_train, groups, settings.distribution)
    count = whole("cv_folds", given.get("cv_folds", 0), 0, units)
    count *= count > 1
    stratify = _stratifies(given.get("class_stratify_cv"), settings.distribution)
    with Progress("gbm", n_trees * (count + 1), flag("progress", given["progress"])) as bar:
        folds = (
            cross_validate(cases, settings, n_trees, count, stratify, stream, n_jobs, bar) if count else None
        )
        run = boost(cases, settings, n_trees, stream, n_jobs, bar)
    _warn_of_overflow(run.errors[:, 0] + (folds.error if folds else 0))
    return Gbm(
        call=call,
        design=design if keep_data else replace(design, columns=[]),
        settings=settings,
        trees=run.trees,
        fits=run.fits,
        errors=run.errors,
        n_train=n_train,
        groups=groups,
        folds=folds,
        ranges=ranges,
    )


def _warn_of_overflow(deviances: NDArray[np.float64]) -> None:
    if not np.isfinite(deviances).all():
        warn(
            f"the deviance overflows at iteration {np.isfinite(deviances).argmin() + 1}, so only the trees "
            "before it are of use; lower the shrinkage, or raise n_minobsinnode"
        )


def _shuffle_groups(
    groups: NDArray[np.intp], n_train: int, stream: Stream
) -> tuple[NDArray[np.intp], int, int]:
    """Number the groups in a random order, and count the groups and the rows that train."""
    count = int(groups.max()) + 1
    groups = np.argsort(stream.sample(count))[groups]
    training = max(1, math.floor(count * n_train / len(groups) + 0.5))
    return groups, training, int(np.count_nonzero(groups < training))


def _stratifies(given: Any, distribution: Distribution) -> bool:
    if given is None:
        return distribution.name == "multinomial"
    if flag("class_stratify_cv", given) and distribution.name not in ("bernoulli", "multinomial"):
        warn("class_stratify_cv applies only to bernoulli and multinomial, so the folds are drawn without it")
        return False
    return bool(given)


def gbm_more(
    fit: Gbm,
    n_new_trees: int = 100,
    data: Any = None,
    weights: Any = None,
    offset: Any = None,
    verbose: bool | None = None,
    *,
    seed: int | None = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> Gbm:
    """A new model with more trees. On the same stream it equals one longer fit. `cv_error` is not extended.

    Parameters
    ----------
    data
        The rows that were fitted, which a model that did not keep them needs.
    weights, offset
        Values for each row that replace the model's own.
    verbose
        Whether to print the deviances; by default, as the first call did.

    Examples
    --------
    >>> from pytree import datasets
    >>> fit = gbm("Sales ~ .", datasets.load("Carseats"), "gaussian", n_trees=20)
    >>> gbm_more(fit, 30).n_trees
    50
    """
    n_trees = whole("n_new_trees", n_new_trees, 1, _MOST_TREES - boosted(fit).n_trees)
    design = fit.training("gbm_more, without data,") if data is None else _with_predictors(fit, data, n_jobs)
    if weights is not None:
        design = replace(
            design, weights=np.array(design.per_row_weights("weights", weights, data, caller_scope()))
        )
    if offset is not None:
        design = replace(design, offset=np.array(design.per_row("offset", offset).numbers("offset")))
        check_complete(design)
        check_response(design, fit.settings.distribution)
    settings = fit.settings if verbose is None else replace(fit.settings, verbose=flag("verbose", verbose))
    with Progress("gbm", n_trees, flag("progress", progress)) as bar:
        earlier = Run(fit.trees, fit.fits, fit.errors)
        run = boost(fit.cases(design), settings, n_trees, stream_for(seed), n_jobs, bar, earlier)
    _warn_of_overflow(run.errors[:, 0])
    return replace(
        fit,
        call=f"gbm_more({fit.call}, n_new_trees={n_trees})" if len(fit.call) < 500 else fit.call,
        design=replace(design, columns=fit.design.columns),
        trees=run.trees,
        fits=run.fits,
        errors=run.errors,
    )


def _with_predictors(fit: Gbm, data: Any, n_jobs: int | None) -> Design:
    columns = [np.ascontiguousarray(column) for column in fit.schema.encode(data, argument="data").columns]
    fits = fit.trees.predict(columns, [fit.n_trees], n_jobs)[0].T
    if fits.shape != fit.fits.shape or not np.allclose(fits, fit.fits):
        raise ValueError("data must hold the rows that the model was fitted to, in the same order")
    return replace(fit.design, columns=columns)
