"""Grow one large tree on several threads: its top as a team, and then each subtree as a task."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pytree._core.columns import Columns
from pytree._core.grow import Grower
from pytree._core.nodes import SPLIT, Nodes, concatenate, renumber
from pytree._core.rows import Rows
from pytree._core.target import Target
from pytree._core.team import Team
from pytree._parallel import count_threads, helpers, map_tasks, run_task

# Which nodes become tasks depends on the size of the data alone, so threads never change a result.
_CELLS_WORTH_PARTING = 200_000
_LARGEST_PART, _SMALLEST_PART = 12, 400  # as fractions of the rows
_CELLS_IN_A_SMALL_NODE = 4000
_TYPICAL_DEPTH = 20


@dataclass(frozen=True)
class Grown:
    """A tree, its grower's numbers for each node, and the node at which each of `rows` stops."""

    nodes: Nodes
    statistics: NDArray[np.float64]
    rows: NDArray[np.int32]
    stops: NDArray[np.int32]
    approximated: list[int]

    @classmethod
    def by(cls, grower: Grower) -> Grown:
        approximated = grower.splitter.approximated_columns()
        return cls(grower.nodes(), grower.statistics(), grower.rows.array(), grower.stops(), approximated)


def grow_in_parts(
    make_grower: Callable[[Rows, Target, NDArray[np.float64] | None], Grower],
    columns: Columns,
    target: Target,
    rows: NDArray[np.int32] | None,
    n_jobs: int | None,
    most_leaves: float,
) -> Grown:
    """Grow depth first with growers whose choice at a node depends only on that node's rows.

    `make_grower` takes the rows, their target and, for a subtree, the statistics of the whole tree's
    root. `most_leaves` may be rough: it only says whether nodes will get too small for a team to share.
    """
    size = columns.n_rows if rows is None else len(rows)
    cells = size * columns.n_columns
    deep = cells < _CELLS_IN_A_SMALL_NODE * most_leaves

    def grow_whole(grower: Grower) -> Grown:
        grower.grow()
        return Grown.by(grower)

    def grow_part(root: NDArray[np.float64], chosen: NDArray[np.int32]) -> Grown:
        # On a copy of its rows, a subtree works within the processor's cache.
        return grow_whole(make_grower(Rows(columns.take(chosen)), target.take(chosen), root))

    def grow_top() -> tuple[Grown, list[tuple[int, int, int]]]:
        team = Team(min(count_threads(n_jobs), columns.n_columns))
        grower = make_grower(Rows(columns, rows, team), target, None)
        with helpers(team):
            grower.grow(size // _SMALLEST_PART, size // _LARGEST_PART if deep else 0)
        return Grown.by(grower), grower.deferred()

    if cells < _CELLS_WORTH_PARTING:
        # Trying every subset of a factor's levels takes long even on few rows.
        subsets = size << min(max(columns.n_levels, default=0), 24) >> 8
        work = cells * _TYPICAL_DEPTH + subsets
        return run_task(lambda: grow_whole(make_grower(Rows(columns, rows), target, None)), work=work)
    top, deferred = run_task(grow_top, work=cells * _TYPICAL_DEPTH)
    if not deferred:
        return top
    deferred.sort(key=lambda part: part[1] - part[2])  # the largest first, so that threads end together
    chosen = [top.rows[start:end] for _, start, end in deferred]
    parts = list(map_tasks(grow_part, top.statistics[0], chosen, n_jobs=n_jobs, work=cells * _TYPICAL_DEPTH))
    return _graft(top, deferred, parts)


def _graft(top: Grown, deferred: list[tuple[int, int, int]], parts: list[Grown]) -> Grown:
    """Put each part in place of its leaf of `top`."""
    sizes = np.ones(len(top.nodes), np.intp)
    sizes[[node for node, _, _ in deferred]] = [len(part.nodes) for part in parts]
    starts = np.cumsum(sizes) - sizes
    pieces = [top, *parts]
    places = [starts, *(starts[node] + np.arange(sizes[node]) for node, _, _ in deferred)]
    moved = np.concatenate(places)
    source = np.empty(sizes.sum(), np.intp)
    source[starts] = np.arange(len(starts))
    source[moved[len(starts) :]] = np.arange(len(starts), len(moved))
    joined = concatenate([piece.nodes for piece in pieces])
    splits = renumber(joined.splits.view(f"V{SPLIT.itemsize}")[source].view(SPLIT), moved)
    rows, stops = top.rows, starts.astype(np.int32)[top.stops]
    for (node, start, end), part in zip(deferred, parts, strict=True):
        rows[start:end], stops[start:end] = rows[start:end][part.rows], part.stops + starts[node]
    statistics = np.concatenate([piece.statistics for piece in pieces])[source]
    approximated = sorted({column for piece in pieces for column in piece.approximated})
    return Grown(Nodes(splits, joined.levels), statistics, rows, stops, approximated)
