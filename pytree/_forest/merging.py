"""Forests with the trees of several, or with more trees."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pytree._checks import flag, warn, whole
from pytree._core.nodes import concatenate
from pytree._forest.assembly import grow_forest, with_results
from pytree._forest.growth import tree_seeds
from pytree._forest.model import Forest, checked_forest
from pytree._forest.proximity import leaves_of
from pytree._forest.scores import Scorer
from pytree._forest.settings import MOST_TREES, grown_response
from pytree._frame.schema import Design
from pytree._progress import Progress
from pytree._r.random import stream_for

_ROWS_IN_A_BATCH = 4_000_000


def combine(*fits: Forest, n_jobs: int | None = None) -> Forest:
    """One forest with the trees of all, and the settings of the first.

    Forests on the same rows give the out-of-bag results, importance and proximity that one forest of
    those trees would. Others keep only their trees and the gain of each column.

    Parameters
    ----------
    *fits
        Forests of one type, with the same predictors and levels.
    n_jobs
        The number of cores to use; all by default.

    Examples
    --------
    >>> from pytree import datasets, random_forest
    >>> cars = datasets.load("mtcars")
    >>> both = combine(random_forest("mpg ~ .", cars, ntree=30), random_forest("mpg ~ .", cars, ntree=20))
    >>> both.ntree, len(both.mse)
    (50, 50)
    """
    if not fits:
        raise TypeError("combine() needs at least one forest")
    trees = [checked_forest("combine", fit).trees("combine()") for fit in fits]
    first = fits[0]
    for other in fits[1:]:
        _check_alike(first, other)
    settings = replace(first.settings, takes_missing=all(fit.settings.takes_missing for fit in fits))
    forest = Forest(
        call=first.call,
        design=first.design,
        settings=settings,
        ntree=sum(fit.ntree for fit in fits),
        nodes=concatenate([nodes for nodes, _ in trees]),
        values=np.concatenate([values for _, values in trees]),
        gains=np.sum([fit.gains for fit in fits], axis=0),
    )
    if not all(fit.left_out is not None and _same_rows(first.design, fit.design) for fit in fits):
        if settings.corr_bias:
            raise ValueError("corr_bias needs forests on the same rows; fit these with corr_bias=False")
        if not all(fit.design.columns for fit in fits):
            warn(
                "a forest that was saved without its rows cannot be scored again, so the result has no "
                "out-of-bag results; save it with keep_data=True"
            )
        return forest

    def gathered(name: str, join: Any) -> Any:
        parts = [getattr(fit, name) for fit in fits]
        return None if any(part is None for part in parts) else join(parts, axis=0)

    forest = replace(
        forest,
        left_out=gathered("left_out", np.concatenate),
        draws=gathered("draws", np.concatenate),
        rises=gathered("rises", np.sum),
        local_rises=gathered("local_rises", np.sum),
    )
    return _scored_again(forest, _common_test(fits), n_jobs)


def _check_alike(first: Forest, other: Forest) -> None:
    if first.type != other.type:
        raise ValueError(f"a forest for {first.type} cannot be combined with one for {other.type}")
    if first.schema.names != other.schema.names:
        raise ValueError("forests must have the same predictors, in the same order, to be combined")
    if first.classes != other.classes:
        raise ValueError(
            f"forests must have the same classes to be combined, not {first.classes} and {other.classes}"
        )
    for one, another in zip(first.schema.predictors, other.schema.predictors, strict=True):
        if (one.levels, one.kind, one.zone) != (another.levels, another.kind, another.zone):
            raise ValueError(
                f"{one.name!r} differs in its type or levels between the forests; "
                "give it the same categorical dtype in each table before fitting"
            )
    learned = [(fit.schema.memory.learned, fit.schema.memory.constants) for fit in (first, other)]
    if not _equal(*learned):
        raise ValueError(
            "the forests' formulas took different constants from their data, as scale() and poly() do; "
            "compute such columns before fitting"
        )


def _equal(one: Any, other: Any) -> bool:
    """Compare nested dicts, sequences, records and arrays."""
    if hasattr(one, "__dataclass_fields__") and type(one) is type(other):
        return all(_equal(getattr(one, name), getattr(other, name)) for name in one.__dataclass_fields__)
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_equal(one[key], other[key]) for key in one)
    if isinstance(one, (list, tuple)) and isinstance(other, (list, tuple)):
        return len(one) == len(other) and all(map(_equal, one, other))
    floats = all(np.asarray(value).dtype.kind == "f" for value in (one, other))
    return one is other or np.array_equal(one, other, equal_nan=floats)


def _same_rows(one: Design, other: Design) -> bool:
    return bool(one.columns) and _equal((one.columns, one.response), (other.columns, other.response))


def _common_test(fits: Sequence[Forest]) -> Design | None:
    tests = [fit.test.design for fit in fits if fit.test is not None]
    return tests[0] if tests and all(_same_rows(tests[0], test) for test in tests) else None


def _scored_again(forest: Forest, test: Design | None, n_jobs: int | None) -> Forest:
    design, (nodes, values) = forest.design, forest.trees("combine()")
    scorer = Scorer(grown_response(design)[: design.n_rows], forest.settings, test)
    step = max(1, _ROWS_IN_A_BATCH // design.n_rows)
    for first in range(0, forest.ntree, step):
        trees = range(first, min(first + step, forest.ntree))
        scorer.add(nodes, values, leaves_of(nodes, design, forest.left_out, n_jobs, trees), first)
    return with_results(forest, scorer, n_jobs)


def grow(
    fit: Forest, how_many: int, *, seed: int | None = None, n_jobs: int | None = None, progress: bool = True
) -> Forest:
    """A forest with the trees of `fit` and more, grown under the same settings.

    Parameters
    ----------
    fit
        A forest, which is not changed.
    how_many
        The number of trees to add.
    seed, n_jobs, progress
        As for `random_forest`. The forest's own seed gives the trees that a larger `ntree` would have.

    Examples
    --------
    >>> from pytree import datasets, random_forest
    >>> grow(random_forest("mpg ~ .", datasets.load("mtcars"), ntree=30), 50).ntree
    80
    """
    checked_forest("grow", fit).trees("grow()")
    how_many = whole("how_many", how_many, 1, MOST_TREES)
    if fit.left_out is None:
        raise ValueError(
            "this forest was combined from different rows; grow its parts, and combine them again"
        )
    design, settings = fit.training("grow()"), replace(fit.settings, proximity=False)
    seeds = tree_seeds(stream_for(seed), how_many, skip=fit.ntree)
    with Progress("grow", how_many, flag("progress", progress)) as bar:
        more = grow_forest(fit.call, design, settings, seeds, n_jobs, bar)
    return combine(fit, more, n_jobs=n_jobs)
