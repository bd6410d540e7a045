"""Boosting on arrays: the order of the rows, one run of the loop, and cross-validation."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytree._boost.booster import Booster
from pytree._boost.distribution import Distribution
from pytree._boost.ensemble import Ensemble
from pytree._boost.losses.base import Loss
from pytree._boost.losses.classification import AdaBoost, Bernoulli, Huberized, Multinomial
from pytree._boost.losses.ranking import Pairwise
from pytree._boost.losses.regression import Gaussian, Laplace, Poisson, Quantile, StudentT
from pytree._boost.losses.survival import Cox
from pytree._core.columns import Columns
from pytree._core.team import Team
from pytree._frame.schema import Design
from pytree._parallel import count_threads, helpers, map_tasks, run_task
from pytree._progress import Progress
from pytree._r.random import Stream

Doubles = NDArray[np.float64]
Positions = NDArray[np.intp]

_LOSSES: dict[str, Any] = {
    "gaussian": Gaussian,
    "laplace": Laplace,
    "tdist": StudentT,
    "quantile": Quantile,
    "bernoulli": Bernoulli,
    "adaboost": AdaBoost,
    "huberized": Huberized,
    "poisson": Poisson,
    "coxph": Cox,
    "multinomial": Multinomial,
    "pairwise": Pairwise,
}
_CELLS_IN_A_BATCH = 50_000_000  # between two reports of progress
_CELLS_WORTH_A_TEAM = 50_000


@dataclass(frozen=True)
class Settings:
    """How each tree is grown and added. `var_monotone` is empty if no column is constrained."""

    distribution: Distribution
    interaction_depth: int
    n_minobsinnode: int
    shrinkage: float
    bag_fraction: float
    var_monotone: tuple[int, ...]
    verbose: bool


@dataclass(frozen=True)
class Cases:
    """The rows to fit, of which `n_train` train. `groups` numbers pairwise's groups in the order drawn."""

    columns: list[Doubles]
    n_levels: list[int]
    response: Doubles
    weights: Doubles | None
    offset: Doubles | None
    groups: Positions | None
    n_classes: int
    n_train: int

    @classmethod
    def of(cls, design: Design, n_train: int, groups: Positions | None, distribution: Distribution) -> Cases:
        assert design.schema.response is not None and design.response is not None
        n_levels = [len(v.levels) if v.kind == "factor" else 0 for v in design.schema.predictors]
        n_classes = len(design.schema.response.levels) if distribution.name == "multinomial" else 1
        return cls(
            design.columns,
            n_levels,
            design.response,
            design.weights,
            design.offset,
            groups,
            n_classes,
            n_train,
        )

    def __len__(self) -> int:
        return len(self.response)

    def take(self, rows: Positions | slice) -> Cases:
        per_row = {name: getattr(self, name) for name in ("response", "weights", "offset", "groups")}
        taken = {name: values[rows] for name, values in per_row.items() if values is not None}
        return replace(self, columns=[column[rows] for column in self.columns], **taken)

    def order(self) -> Positions | slice:
        """The order in which R divides the rows, and draws from them."""
        if self.groups is not None:
            return np.argsort(self.groups, kind="stable")
        if self.response.ndim == 2:
            return np.lexsort((-self.response[:, 0], np.arange(len(self)) >= self.n_train))
        if self.n_classes > 1:
            firsts = np.unique(self.response, return_index=True)[1]
            return np.r_[firsts, np.delete(np.arange(len(self)), firsts)]
        return slice(None)

    def training_rows(self) -> Positions:
        """The rows that cross-validation divides."""
        everything = np.arange(len(self)) if self.groups is None else np.argsort(self.groups, kind="stable")
        return everything[: self.n_train]

    def work(self, settings: Settings) -> float:
        """A rough count of the cells that one iteration reads."""
        levels = 1 + math.log2(settings.interaction_depth)
        return (len(self) + 100) * (len(self.columns) + 10) * self.n_classes * levels


@dataclass(frozen=True)
class Run:
    """Trees, the fit that they leave (classes by rows), and a row of `Booster`'s errors for each."""

    trees: Ensemble
    fits: Doubles
    errors: Doubles


@dataclass(frozen=True)
class Folds:
    """The mean error after each iteration, and at its minimum the fit (classes by rows) of `rows`."""

    count: int
    error: Doubles
    rows: Positions
    fits: Doubles


def make_loss(cases: Cases, distribution: Distribution, fits: Doubles) -> Loss:
    """The loss of rows that are in their `order`."""
    weights = cases.weights
    if weights is not None and cases.groups is None:  # R leaves the weights of groups as they are
        weights = weights * len(cases) / math.fsum(weights.tolist())
        weights = None if (weights == 1).all() else weights
    parameters = {key: value for key, value in distribution.as_dict().items() if key not in ("name", "group")}
    if cases.groups is not None:
        parameters["starts"] = np.flatnonzero(np.diff(cases.groups, prepend=-1, append=-1)).astype(np.int32)
    response = cases.response if cases.response.ndim == 1 else cases.response[:, 1].copy()
    return _LOSSES[distribution.name](response, weights, cases.offset, fits, cases.n_train, **parameters)


def deviance_of(cases: Cases, distribution: Distribution, fits: Doubles) -> float:
    """The deviance of all the rows, at a fit of classes by rows."""
    cases = replace(cases, columns=[], n_train=len(cases))
    order = cases.order()
    return make_loss(cases.take(order), distribution, np.ascontiguousarray(fits[:, order])).whole_deviance()


def boost(
    cases: Cases,
    settings: Settings,
    n_trees: int,
    stream: Stream,
    n_jobs: int | None,
    progress: Progress | None = None,
    earlier: Run | None = None,
) -> Run:
    """Make `n_trees` iterations, from the start or after an `earlier` run, where Ctrl-C can stop them."""

    def task() -> Run:
        with stream.lock:
            return _boost(cases, settings, n_trees, stream, n_jobs, progress, earlier)

    return run_task(task, work=cases.work(settings) * n_trees, progress=progress)


def _boost(
    cases: Cases,
    settings: Settings,
    n_trees: int,
    stream: Stream,
    n_jobs: int | None,
    progress: Progress | None,
    earlier: Run | None,
) -> Run:
    order = cases.order()
    cases = cases.take(order)
    fits = np.zeros((cases.n_classes, len(cases)))
    loss = make_loss(cases, settings.distribution, fits)
    initial = earlier.trees.initial if earlier else _initial_value(loss, settings)
    fits[:] = earlier.fits[:, order] if earlier else initial
    columns = Columns(cases.columns, len(cases), cases.n_levels, n_jobs, presort=True)
    team = Team(count_threads(n_jobs) if len(cases) * len(cases.columns) >= _CELLS_WORTH_A_TEAM else 1)
    booster = Booster(
        columns,
        loss,
        stream,
        team,
        np.array(settings.var_monotone, np.int32) if settings.var_monotone else None,
        min(settings.interaction_depth, cases.n_train),
        settings.n_minobsinnode,
        settings.shrinkage,
        settings.bag_fraction,
    )
    errors, done = np.empty((n_trees, 3)), len(earlier.errors) if earlier else 0
    batch = max(1, int(_CELLS_IN_A_BATCH / cases.work(settings)))
    with helpers(team):
        for start in range(0, n_trees, batch):
            made = range(start, min(start + batch, n_trees))
            booster.advance(errors[start : made.stop], made.stop < n_trees)
            if not start:
                _check_finite(errors[0, 0], settings)
            if settings.verbose:
                _print_progress(errors, made, done, settings.shrinkage)
            if progress:
                progress.advance(len(made))
    fits[:, order] = fits.copy()
    trees = Ensemble(initial, cases.n_classes, *booster.trees())
    if earlier:
        return Run(earlier.trees.followed_by(trees), fits, np.r_[earlier.errors, errors])
    return Run(trees, fits, errors)


def _initial_value(loss: Loss, settings: Settings) -> float:
    initial = loss.initial_value()
    if not math.isfinite(initial):
        raise ValueError(
            f"{settings.distribution.name} has no finite value to start from: the training rows, "
            "or those of a fold, hold only one class, no counts or no weight; shuffle the rows, "
            "raise train_fraction or set class_stratify_cv"
        )
    return initial


def _check_finite(deviance: float, settings: Settings) -> None:
    if not math.isfinite(deviance):
        needs = {"coxph": "an event", "pairwise": "a group with unequal responses"}
        need = needs.get(settings.distribution.name)
        remedy = f"check that the training rows have {need}" if need else "scale the response down"
        raise ValueError(f"the training deviance is {deviance}; {remedy}, or lower the shrinkage")


def _print_progress(errors: Doubles, made: range, done: int, shrinkage: float) -> None:
    if not made.start:
        print("Iter   TrainDeviance   ValidDeviance   StepSize   Improve")
    for at in made:
        if at < 10 or (done + at + 1) % 20 == 0 or at + 1 == len(errors):
            train, valid, improve = errors[at]
            print(f"{done + at + 1:6d} {train:13.4f} {valid:15.4f} {shrinkage:10.4f} {improve:9.4f}")
    if made.stop == len(errors):
        print()


def cross_validate(
    cases: Cases,
    settings: Settings,
    n_trees: int,
    count: int,
    stratify: bool,
    stream: Stream,
    n_jobs: int | None,
    progress: Progress,
) -> Folds:
    """Fit `count` folds of the training rows side by side, each on a stream of its own."""
    rows = cases.training_rows()
    training = cases.take(rows if cases.groups is not None else slice(cases.n_train))
    with stream.lock:
        labels = _draw_folds(training, count, stratify, stream)
        seeds = -(2**31 - 1) + (2**32 - 1) * stream.uniform(count)
    shared = training, labels, replace(settings, verbose=False), n_trees, stream.sample_kind
    tasks = list(enumerate(map(int, seeds)))
    work = training.work(settings) * n_trees * count
    results = []
    for result in map_tasks(
        _fit_fold, shared, tasks, n_jobs=n_jobs, work=work, progress=progress, portable=True
    ):
        results.append(result)
        progress.advance(n_trees - 1)
    errors, sizes = np.array([error for _, error in results]), np.bincount(labels)
    judged = ~np.isnan(errors).all(axis=1)  # a fold may have no weight, no event or no pair
    if not judged.any():
        raise ValueError("no fold has rows that a deviance can be measured on; lower cv_folds")
    error = sizes[judged] @ errors[judged] / sizes[judged].sum()
    fits, best = np.empty((cases.n_classes, len(rows))), int(np.nanargmin(error)) + 1
    for fold, (trees, _) in enumerate(results):
        held = np.flatnonzero(labels == fold)
        fits[:, held] = trees.predict([column[held] for column in training.columns], [best], n_jobs)[0].T
    rising = np.argsort(rows)
    return Folds(count, error, rows[rising], fits[:, rising])


def _draw_folds(training: Cases, count: int, stratify: bool, stream: Stream) -> Positions:
    if training.groups is not None:
        return (stream.sample(int(training.groups[-1]) + 1) % count)[training.groups]
    if not stratify:
        return stream.sample(len(training)) % count
    labels = np.empty(len(training), np.intp)
    classes, sizes = np.unique(training.response, return_counts=True)
    if sizes.max() < count:
        raise ValueError(
            f"no class has a row for each of cv_folds={count}; lower it, or set class_stratify_cv=False"
        )
    for value, size in zip(classes, sizes.tolist(), strict=True):
        labels[training.response == value] = stream.sample(size) % count
    return labels


def _fit_fold(
    shared: tuple[Cases, Positions, Settings, int, str], task: tuple[int, int]
) -> tuple[Ensemble, Doubles]:
    training, labels, settings, n_trees, sample_kind = shared
    fold, seed = task
    held = labels == fold
    if training.groups is not None:
        training = replace(training, groups=training.groups + held * len(training))
    cases = replace(training.take(np.argsort(held, kind="stable")), n_train=int(np.count_nonzero(~held)))
    check_bag(cases.n_train, settings, "the training rows of a fold")
    run = boost(cases, settings, n_trees, Stream(seed, sample_kind), 1)
    return run.trees, run.errors[:, 1].copy()


def check_bag(n_train: int, settings: Settings, rows: str = "the training rows") -> None:
    """Refuse, as R does, a bag that is too small to split."""
    if n_train * settings.bag_fraction <= 2 * settings.n_minobsinnode + 1:
        raise ValueError(
            f"the data are too few: {rows} ({n_train}) times bag_fraction ({settings.bag_fraction:g}) "
            f"must exceed 2 * n_minobsinnode + 1 ({2 * settings.n_minobsinnode + 1}); lower n_minobsinnode, "
            "or raise bag_fraction or train_fraction"
        )
