"""Grow a forest's trees from arrays, in batches that may run anywhere."""

from __future__ import annotations

import math
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytree._core.columns import Columns
from pytree._core.nodes import Nodes
from pytree._core.route import Router
from pytree._core.rows import Rows
from pytree._core.target import Target
from pytree._forest.grower import ForestGrower, NoSplit
from pytree._forest.sampler import Sampler, with_made_up_rows
from pytree._forest.settings import UNSUPERVISED, Settings, grown_response
from pytree._forest.shuffler import Shuffler
from pytree._frame.schema import Design
from pytree._model import rank_columns
from pytree._parallel import count_workers, map_tasks
from pytree._r.random import Stream

Seeds = NDArray[np.uint64]

_ROWS_IN_A_BATCH = 400_000  # over all its trees
_LOCAL_CELLS_IN_A_BATCH = 2_000_000


@dataclass(frozen=True, eq=False)
class Plan:
    """All that a batch needs but its seeds."""

    settings: Settings
    columns: Columns
    response: NDArray[Any]
    members: NDArray[np.int32]
    starts: NDArray[np.int32]
    chances: NDArray[np.float64] | None


@dataclass(frozen=True, eq=False)
class Batch:
    """Some trees. Each array but `values`, which is by node, has the trees as its first axis.

    `stops` is the leaf of each row that the tree left out, and -1 for a row that it drew.
    """

    nodes: Nodes
    values: NDArray[Any]
    draws: NDArray[np.int32] | None
    stops: NDArray[np.int32]
    gains: NDArray[np.float64]
    rises: NDArray[np.float64] | None
    local: NDArray[np.float64] | None


class Drawn:
    """Draws that were taken from a stream beforehand, for forests that may grow in another process."""

    def __init__(self, draws: NDArray[np.float64]) -> None:
        self.left = draws

    def uniform(self, n: int) -> NDArray[np.float64]:
        taken, self.left = self.left[:n], self.left[n:]
        return taken


def tree_seeds(stream: Stream | Drawn, count: int, skip: int = 0) -> Seeds:
    """A seed for each tree, from two draws of `stream`. More trees leave the first ones as they were."""
    words = (stream.uniform(2) * 2**32).astype(np.uint32)
    return np.random.SeedSequence(words).generate_state(skip + count, np.uint64)[skip:].astype(np.uint64)


def grow_batches(
    design: Design, settings: Settings, seeds: Seeds, n_jobs: int | None
) -> Generator[Batch, None, None]:
    """The trees in order. Each depends on its seed alone."""
    plan = _make_plan(design, settings, n_jobs)
    n_rows, n_trees, threads = len(plan.response), len(seeds), count_workers(n_jobs)
    most = _ROWS_IN_A_BATCH // max(n_rows, len(design.columns) * (settings.n_classes + 1))
    if settings.local_imp:
        most = min(most, _LOCAL_CELLS_IN_A_BATCH // (n_rows * len(design.columns)))
    rounds = max(math.ceil(n_trees / max(most, 1) / threads), 3 if threads > 1 else 1)
    count = n_trees if settings.type == UNSUPERVISED else min(n_trees, rounds * threads)
    draws = int(settings.sampsize.sum())
    work = n_trees * (
        20.0 * min(draws, n_rows) * (settings.mtry + 8) * settings.n_perm + 5 * (n_rows + draws)
    )
    try:
        batches = np.array_split(seeds, count)
        yield from map_tasks(grow_batch, plan, batches, n_jobs=n_jobs, work=work, portable=True)
    except NoSplit:
        raise ValueError(
            "30 samples in a row gave a tree with no split: either they held one class, or the columns "
            "drawn did not vary; drop constant predictors, raise mtry, or give sampsize for each class"
        ) from None


def _make_plan(design: Design, settings: Settings, n_jobs: int | None) -> Plan:
    response, weights = grown_response(design), design.weights
    # Sorting a column pays if trees draw it often, since their large nodes then sort nothing.
    ranked = rank_columns(design, n_jobs, presort=64 * settings.mtry >= len(design.columns))
    members = np.arange(len(response)) if weights is None else np.flatnonzero(weights)
    starts = np.array([0, len(members)])
    if settings.strata is not None:
        members = members[np.argsort(settings.strata[members], kind="stable")]
        starts = np.searchsorted(settings.strata[members], np.arange(len(settings.sampsize) + 1))
    chances = None if weights is None else weights[members] / weights.max()
    if chances is not None and chances.min() == 1:
        chances = None
    return Plan(settings, ranked, response, members.astype(np.int32), starts.astype(np.int32), chances)


def _sort_below(settings: Settings, n_columns: int) -> int:
    """The size of node that sorts all its columns for its subtree, which pays only if most are drawn."""
    return 2000 if 5 * settings.mtry >= 2 * n_columns and settings.maxnodes is None else 0


def grow_batch(plan: Plan, seeds: Seeds) -> Batch:
    """An unsupervised tree makes up rows of its own, so it must be alone in its batch."""
    settings, columns, n_rows = plan.settings, plan.columns, len(plan.response)
    if settings.type == UNSUPERVISED:
        columns = Columns(with_made_up_rows(columns.values, seeds[0]), n_rows, columns.n_levels, 1)
    if settings.n_classes > 2:
        target = Target("gini", plan.response, settings.n_classes, np.empty(n_rows))
    else:
        response = 1.0 - plan.response if settings.n_classes else plan.response
        target = Target("squares", response, weights=np.empty(n_rows))
    grower = ForestGrower(
        Rows(columns),
        target,
        Sampler(n_rows, plan.members, plan.starts, settings.sampsize, plan.chances, settings.replace),
        plan.response if settings.n_classes else None,
        settings.class_weights,
        settings.mtry,
        settings.nodesize,
        -1 if settings.maxnodes is None else settings.maxnodes - 1,
        _sort_below(settings, columns.n_columns),
    )
    nodes, values, draws, stops, gains = grower.grow_trees(seeds)
    rises = local = None
    if settings.importance:
        router = Router(nodes, columns.values, n_rows)
        shuffler = Shuffler(router, values, plan.response, settings.n_classes, settings.n_perm)
        rises, local = shuffler.measure(stops, seeds, settings.local_imp)
    return Batch(nodes, values, draws if settings.keep_inbag else None, stops, gains, rises, local)
