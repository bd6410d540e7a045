"""Grow rpart's tree, and the trees of its folds, from arrays."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pytree._core.columns import Columns
from pytree._core.nodes import Nodes
from pytree._core.rows import Rows
from pytree._core.target import Target
from pytree._core.team import Team
from pytree._parallel import count_threads, helpers, map_tasks
from pytree._progress import Progress
from pytree._rpart.control import Control
from pytree._rpart.grower import RpartGrower
from pytree._rpart.methods import Doubles
from pytree._rpart.outcome import Outcome
from pytree._rpart.scoring import Scorer

Positions = NDArray[np.int32]

# The columns of a tree's statistics; scoring.pxd has the same numbers.
WEIGHT, RISK, VALUE, TALLY = range(4)
WHOLE = 0  # in place of a fold's number, for the fit itself
_PASSES = 25  # over each cell, in a tree of usual depth
_CELLS_WORTH_A_TEAM = 200_000


@dataclass(frozen=True, eq=False)
class Job:
    """What a fit and its folds share. `folds` has each row's fold, from 1, with no number skipped."""

    columns: Columns
    outcome: Outcome
    control: Control
    costs: Doubles | None
    folds: NDArray[np.intp] | None
    n_jobs: int | None

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "target"}

    @cached_property
    def target(self) -> Target:
        return self.outcome.target()

    @cached_property
    def weighty(self) -> NDArray[np.bool_]:
        """Which rows take part in the search."""
        weights = self.outcome.weights
        return np.ones(self.columns.n_rows, bool) if weights is None else weights > 0

    @cached_property
    def root_risk(self) -> float:
        return Scorer(self.outcome).root_risk(_positions(self.weighty))

    @property
    def n_folds(self) -> int:
        return 0 if self.folds is None else int(self.folds.max())

    def share(self, searched: NDArray[np.bool_]) -> float:
        """The share of the weight that these rows have."""
        weights = self.outcome.weights
        if weights is None:
            return np.count_nonzero(searched) / len(searched)
        return float(weights[searched].sum() / weights.sum())


class Grown(NamedTuple):
    """The fit's own tree. `candidates` has the grower's records of splits."""

    nodes: Nodes
    statistics: Doubles
    sizes: NDArray[np.intp]
    complexity: Doubles
    candidates: NDArray[np.void]
    stops: Positions
    approximated: list[int]


class Fold(NamedTuple):
    """A tree grown without `rows`, the node at which each of them stops, and the others' share of weight."""

    parent: Positions
    statistics: Doubles
    complexity: Doubles
    rows: Positions
    stops: Positions
    share: float


def _positions(mask: NDArray[np.bool_]) -> Positions:
    return mask.nonzero()[0].astype(np.int32)


def grow_trees(
    job: Job, numbers: Sequence[int], progress: Progress | None = None
) -> Generator[Any, None, None]:
    """A `Grown` for `WHOLE`, and for each fold's number a `Fold`, or None if it leaves no row to fit."""
    rows, columns = job.columns.n_rows, job.columns
    work = rows * columns.n_columns * _PASSES
    if job.outcome.n_classes > 2:  # trying every subset of a factor's levels takes long even on few rows
        work += rows << min(max(columns.n_levels, default=0), 24) >> 6
    yield from map_tasks(
        _grow,
        job,
        numbers,
        n_jobs=job.n_jobs,
        work=work * len(numbers),
        progress=progress,
        portable=len(numbers) > 1,
    )


def _grow(job: Job, number: int) -> Grown | Fold | None:
    return _grow_whole(job) if number == WHOLE else _grow_fold(job, number)


def _run(
    job: Job, searched: NDArray[np.bool_], held: NDArray[np.bool_] | None, share: float, threads: int = 1
) -> tuple[RpartGrower, Doubles]:
    team, scorer = Team(threads), Scorer(job.outcome)
    rows, riders = Rows(job.columns, _positions(searched), team), Rows(job.columns, _positions(~searched))
    penalty = job.control.cp * job.root_risk * share
    grower = RpartGrower(rows, riders, held, job.target, scorer, job.control, job.costs, penalty)
    with helpers(team):
        grower.grow()
    return grower, grower.statistics()[:, : scorer.width].copy()


def _grow_whole(job: Job) -> Grown:
    columns = job.columns
    large = columns.n_rows * columns.n_columns >= _CELLS_WORTH_A_TEAM
    threads = min(count_threads(job.n_jobs), columns.n_columns) if large else 1
    grower, statistics = _run(job, job.weighty, None, 1, threads)
    _, sizes, complexity = grower.outline()
    stops = grower.carried_stops()
    stops[grower.rows.array()] = grower.stops()
    approximated = grower.splitter.approximated_columns()
    return Grown(grower.nodes(), statistics, sizes, complexity, grower.kept(), stops, approximated)


def _grow_fold(job: Job, number: int) -> Fold | None:
    held = np.asarray(job.folds == number, np.bool_)
    searched = job.weighty & ~held
    if not (share := job.share(searched)):
        return None
    grower, statistics = _run(job, searched, held, share)
    parent, _, complexity = grower.outline()
    rows = _positions(held)
    return Fold(parent, statistics, complexity, rows, grower.carried_stops()[rows], share)
