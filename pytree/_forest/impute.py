"""Filling missing values: roughly, or from the rows that a forest finds alike."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pytree._checks import flag, whole
from pytree._forest.fit import formula_or_table, trace_interval
from pytree._forest.proximity import leaves_of
from pytree._forest.scores import Doubles
from pytree._forest.settings import MOST_ROUNDS, MOST_TREES
from pytree._forest.sharing import Occupants
from pytree._forest.trials import Trials
from pytree._formula.reading import read_vector
from pytree._frame.schema import Design
from pytree._frame.tables import read_table
from pytree._parallel import map_tasks
from pytree._progress import Progress

_CELLS_IN_A_BLOCK = 500_000


def _has_levels(kind: str) -> bool:
    return kind in ("factor", "ordered", "boolean")


def typical(values: Doubles, kind: str) -> float:
    """The median, or the first of the commonest levels. It is NaN if there is no value."""
    present = values[~np.isnan(values)]
    if not len(present):
        return np.nan
    return float(np.bincount(present.astype(np.intp)).argmax() if _has_levels(kind) else np.median(present))


def _filling(name: str, values: Doubles, kind: str) -> float:
    if np.isnan(filling := typical(values, kind)):
        raise ValueError(f"{name!r} has no value to fill its gaps with; drop the column")
    return filling


def na_roughfix(data: Any) -> Any:
    """A copy with each gap filled by its column's median, or by its commonest level.

    It also serves as the `na_action` of a fit.

    Parameters
    ----------
    data
        A table, a Series or an array of numbers. It is not changed. Any table comes back as a pandas one.

    Examples
    --------
    >>> import pandas as pd
    >>> na_roughfix(pd.DataFrame({"x": [1, None, 2, 9], "g": ["b", "b", None, "a"]})).to_dict("list")
    {'x': [1.0, 2.0, 2.0, 9.0], 'g': ['b', 'b', 'b', 'a']}
    """
    if isinstance(data, pd.Series):
        return _filled(str(data.name or "data"), data)
    if isinstance(data, np.ndarray) and data.ndim in (1, 2) and not data.dtype.names:
        return na_roughfix(pd.DataFrame(data)).to_numpy(copy=True).reshape(data.shape)
    if not isinstance(data, pd.DataFrame):
        table = read_table(data, "data")
        data = pd.DataFrame({name: table.read(name).to_array() for name in table.names}, table.index)
    frame = data.copy()
    for at in np.flatnonzero(frame.isna().any()).tolist():
        frame.isetitem(at, _filled(str(frame.columns[at]), frame.iloc[:, at]).array)
    return frame


def _filled(name: str, column: pd.Series) -> pd.Series:
    """Where the filling is one of the column's own values, the column keeps its type."""
    vector = read_vector(name, column).doubles()
    gaps = np.isnan(vector.values)
    if not gaps.any():
        return column.copy()
    filling = _filling(name, vector.values, vector.kind)
    if len(holders := np.flatnonzero(vector.values == filling)):
        return column.take(np.where(gaps, holders[0], np.arange(len(column)))).set_axis(column.index)
    return pd.Series(
        vector.holding(np.where(gaps, filling, vector.values)).to_array(), column.index, name=column.name
    )


def rf_impute(
    x: Any = None,
    y: Any = None,
    iter: int = 5,
    ntree: int = 300,
    *,
    formula: str | None = None,
    data: Any = None,
    do_trace: int | None = None,
    seed: int | None = None,
    n_jobs: int | None = None,
    progress: bool = True,
    **kwargs: Any,
) -> pd.DataFrame:
    """Fill the gaps in the predictors from the rows that are near in a forest.

    It starts from `na_roughfix`. Each round grows a forest and refills each gap from the rows that have
    a value: with their mean, weighted by proximity, or with the level whose mean proximity is highest.

    Parameters
    ----------
    x, y
        The predictors and the response, or a formula and its data. The response may have no gaps.
    iter
        The number of rounds.
    ntree
        The trees in each round.
    do_trace
        As for `random_forest`. By default each round prints its final error, as in R; False is silent.
    formula, data, seed, n_jobs, progress, **kwargs
        As for `random_forest`.

    Returns
    -------
    pandas.DataFrame
        The response and then the filled predictors.

    Examples
    --------
    >>> from pytree import datasets
    >>> filled = rf_impute("Wind ~ .", datasets.load("airquality"), do_trace=False, seed=1)
    >>> int(filled.isna().sum().sum())
    0
    """
    x, y = formula_or_table("rf_impute", x, y, formula, data)
    rounds, ntree = whole("iter", iter, 1, MOST_ROUNDS), whole("ntree", ntree, 1, MOST_TREES)
    trace = ntree if do_trace is None else trace_interval(do_trace)
    if fixed := kwargs.keys() & {"na_action", "proximity", "keep_forest"}:
        raise TypeError(f"rf_impute() has no argument {min(fixed)!r}, since it sets that itself")
    out_of_bag = flag("oob_prox", kwargs.pop("oob_prox", True))
    trials = Trials.of("rf_impute", x, y, kwargs | {"na_action": "pass"}, seed, n_jobs)
    design = trials.design
    if len(design.omitted):
        raise ValueError(
            "the response has missing values, and only predictors can be filled; drop those rows"
        )
    gaps = {at: gap for at, column in enumerate(design.columns) if (gap := np.isnan(column)).any()}
    for at, gap in gaps.items():
        variable = design.schema.predictors[at]
        design.columns[at][gap] = _filling(variable.name, design.columns[at], variable.kind)
    with Progress("rf_impute", rounds * ntree, flag("progress", progress) and not trace) as bar:
        for _ in range(rounds if gaps else 0):
            forest = trials.grow(ntree, bar, trace=trace)
            nodes, _values = forest.trees("rf_impute()")
            stops = leaves_of(nodes, design, forest.left_out if out_of_bag else None, n_jobs)
            refill(design, gaps, stops, len(nodes), n_jobs)
    return replace(design, weights=None).model_frame()


def refill(
    design: Design,
    gaps: dict[int, NDArray[np.bool_]],
    stops: NDArray[np.int32],
    n_nodes: int,
    n_jobs: int | None,
) -> None:
    """Fill the `gaps` of each column in place. Only a few rows of the proximity matrix exist at a time."""
    occupants = Occupants(stops, n_nodes)
    lacking = np.flatnonzero(np.logical_or.reduce(list(gaps.values())))
    size = max(1, _CELLS_IN_A_BLOCK // design.n_rows)

    def fill_block(_: None, rows: NDArray[np.intp]) -> None:
        shares = np.zeros((len(rows), design.n_rows))
        occupants.fill(shares, np.ascontiguousarray(stops[:, rows].T))
        places, others = np.nonzero(shares)
        near = shares[places, others]
        for at, gap in gaps.items():
            pairs, column = gap[rows][places] & ~gap[others], design.columns[at]
            reached, place = np.unique(places[pairs], return_inverse=True)
            donors = column[others[pairs]]
            if at in level_sizes:
                totals = np.zeros((len(reached), len(level_sizes[at])))
                np.add.at(totals, (place, donors.astype(np.intp)), near[pairs])
                column[rows[reached]] = (totals / np.maximum(level_sizes[at], 1)).argmax(axis=1)
            else:
                column[rows[reached]] = np.bincount(place, near[pairs] * donors) / np.bincount(
                    place, near[pairs]
                )

    level_sizes = {
        at: np.bincount(design.columns[at][~gap].astype(np.intp))
        for at, gap in gaps.items()
        if _has_levels(design.schema.predictors[at].kind)
    }
    blocks = [lacking[start : start + size] for start in range(0, len(lacking), size)]
    for _ in map_tasks(fill_block, None, blocks, n_jobs=n_jobs, work=5.0 * len(lacking) * design.n_rows):
        pass
