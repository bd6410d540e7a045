"""Grow one DecTree from a design."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pytree._core.columns import Columns
from pytree._core.nodes import Nodes
from pytree._core.rows import Rows
from pytree._core.target import Target
from pytree._core.team import Team
from pytree._dectree.grower import DecTreeGrower
from pytree._dectree.majestic import Resampler
from pytree._dectree.search import NodeSearch
from pytree._dectree.settings import Settings
from pytree._frame.schema import Design
from pytree._parallel import count_threads, helpers, run_task
from pytree._progress import Progress
from pytree._r.random import Stream

#: The rule that made a node a leaf, if any.
ENDINGS = (None, "pure", "minnobs", "maxdepth", "maxdivide", "eps", "empty side")
_CELLS_WORTH_A_TEAM = 50_000
_TYPICAL_DEPTH = 10


@dataclass(frozen=True, eq=False)
class NodeFigures:
    """An entry for each node.

    Attributes
    ----------
    rows, score
        Its size, and its impurity times that size.
    ending
        Its place in `ENDINGS`.
    threshold, number, quantifications
        The cut of its column. For a factor, that is a cut of the quantification `number` of so many.
        Without one they are NaN, -1 and 0.
    wins
        The resamples that its column won, or 0 if it was not resampled.
    value
        A row with its mean, or with its count of each class.
    """

    rows: NDArray[np.int64]
    score: NDArray[np.float64]
    ending: NDArray[np.int64]
    threshold: NDArray[np.float64]
    number: NDArray[np.int64]
    quantifications: NDArray[np.int64]
    wins: NDArray[np.int64]
    value: NDArray[np.float64]


def grow(
    design: Design, settings: Settings, stream: Stream | None, n_jobs: int | None, progress: bool
) -> tuple[Nodes, NodeFigures, NDArray[np.int32]]:
    """The tree, the figures of its nodes, and the leaf of each row. A majestic tree needs a `stream`."""
    assert design.schema.response is not None
    n_levels = [len(variable.levels) for variable in design.schema.predictors]
    columns = Columns(design.columns, design.n_rows, n_levels, n_jobs)
    cells = design.n_rows * len(n_levels)
    threads = min(count_threads(n_jobs), len(n_levels))

    def task() -> DecTreeGrower:
        team = Team(threads if cells >= _CELLS_WORTH_A_TEAM else 1)
        grower = _make_grower(design, columns, team, settings, stream, bar)
        with helpers(team):
            grower.grow()
        return grower

    work = cells * min(design.n_rows, settings.maxdepth or design.n_rows)
    work += design.n_rows * _factor_work(n_levels, len(design.schema.response.levels), settings)
    with Progress("dec_tree", design.n_rows, progress) as bar:
        grower = run_task(task, work=work * (settings.nrep_m if stream else 1), progress=bar)
    stops = np.empty(design.n_rows, np.int32)
    stops[grower.rows.array()] = grower.stops()
    numbers = grower.statistics()
    rows, ending, number, count, wins = numbers.T[[0, 2, 4, 5, 6]].astype(np.int64)
    score, threshold = numbers.T[[1, 3]]
    figures = NodeFigures(rows, score, ending, threshold, number, count, wins, numbers[:, 7:].copy())
    return grower.nodes(), figures, stops


def _factor_work(n_levels: list[int], n_classes: int, settings: Settings) -> int:
    """A rough count of the cells, for each row, that dividing factors reads."""
    if settings.is_exhaustive(n_classes):
        return sum(2**count for count in n_levels if count)
    each = 2 ** min(n_classes, settings.maxapp, 30) if settings.method == 4 else n_classes**2
    return _TYPICAL_DEPTH * each * sum(map(bool, n_levels))


def _make_grower(
    design: Design, columns: Columns, team: Team, settings: Settings, stream: Stream | None, bar: Progress
) -> DecTreeGrower:
    assert design.response is not None and design.schema.response is not None
    n_classes = len(design.schema.response.levels)
    response = design.response.astype(np.int32) if n_classes else design.response

    def within(limit: int | None) -> int:
        """No limit can bind beyond the number of rows, which fits a C integer."""
        return design.n_rows + 1 if limit is None else min(limit, design.n_rows + 1)

    def search(weights: NDArray[np.float64] | None) -> NodeSearch:
        target = Target(settings.impfuncname, response, n_classes, weights)
        rows, exhaustive = Rows(columns, None, team), settings.is_exhaustive(n_classes)
        return NodeSearch(rows, target, within(settings.maxncut), settings.method, exhaustive)

    whole, resampler = search(None), None
    if stream and columns.n_columns:
        resampler = Resampler(
            whole,
            search(np.ones(design.n_rows)),
            stream,
            fewest_rows=within(settings.minnobs_m),
            repeats=settings.nrep_m,
            share=settings.psample_m / 100,
            n_drawn=settings.nxvar_m if settings.rf and settings.nxvar_m else columns.n_columns,
            min_left=settings.min_left_m,
            max_right=settings.max_right_m,
        )
    return DecTreeGrower(
        whole,
        resampler,
        eps=settings.eps,
        minnobs=within(settings.minnobs),
        maxdepth=within(settings.maxdepth),
        maxdivide=within(settings.maxdivide),
        switch=bool(settings.switch),
        advance=bar.advance,
    )
