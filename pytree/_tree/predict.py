"""What a tree says of rows, given the nodes at which they stop."""

from __future__ import annotations

import operator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from pytree._checks import number
from pytree._core.sums import subtree_sums
from pytree._frame.model_frame import caller_scope
from pytree._frame.schema import Design
from pytree._frame.screening import screen_response
from pytree._frame.tables import read_new_table
from pytree._parallel import map_tasks
from pytree._r.random import stream_for
from pytree._tree.costs import deviances, modelled_response, outcome_of
from pytree._tree.spread import spread

if TYPE_CHECKING:
    from pytree._tree.model import Tree

Floats = NDArray[np.float64]
Stops = NDArray[np.int32]

# A row that lacks every predictor reads every node. This many reads keep Ctrl-C prompt.
_CELLS_IN_A_TASK = 10_000_000


def vector(fit: Tree, design: Design, stops: Stops, split: bool, n_jobs: int | None) -> Floats:
    """Each row's mean, or its class probabilities."""
    table = fit.values if fit.probabilities is None else fit.probabilities
    predicted = table.take(stops, axis=0)
    if split and len(rows := np.flatnonzero(~fit.nodes.is_leaf[stops])):
        if design is fit.design:
            fit.training("predict(split=True) without newdata")
        matrix, size = table.reshape(len(table), -1), max(1, _CELLS_IN_A_TASK // table.size)
        task = partial(spread, fit.nodes, design.columns, design.n_rows, sizes=fit.sizes, table=matrix)
        blocks = [rows[start : start + size] for start in range(0, len(rows), size)]
        means = map_tasks(operator.call, task, blocks, n_jobs=n_jobs, work=len(rows) * table.size)
        predicted[rows] = np.concatenate(list(means)).reshape(len(rows), *table.shape[1:])
    return predicted


def classes(
    fit: Tree, design: Design, stops: Stops, split: bool, seed: int | None, n_jobs: int | None
) -> NDArray[np.intp]:
    """Each row's most probable class. A tie is drawn if the stream is seeded, and else goes to `yval`."""
    assert fit.probabilities is not None
    stream = stream_for(seed)
    chosen = fit.values.take(stops)
    if not split and not stream.seeded:
        return chosen
    # Rows that share a node share its ties, unless they are spread over several.
    shares, own = (vector(fit, design, stops, split, n_jobs), None) if split else (fit.probabilities, stops)
    if own is not None and len(own) < len(shares):
        shares, own = shares[own], None
    best = shares == shares.max(axis=1, keepdims=True)
    if split:
        chosen = np.where(best[np.arange(len(chosen)), chosen], chosen, best.argmax(axis=1))
    counts = best.sum(axis=1)
    if stream.seeded and (counts > 1).any():
        rows = np.flatnonzero(counts > 1 if own is None else (counts > 1)[own])
        places = rows if own is None else own[rows]
        sizes = counts[places]
        runs = np.split(sizes, np.flatnonzero(np.diff(sizes)) + 1)
        draws = [stream.sample(int(run[0]), len(run), replace=True) for run in runs if len(run)]
        if draws:
            chosen[rows] = np.nonzero(best)[1][(np.cumsum(counts) - counts)[places] + np.concatenate(draws)]
    return chosen


def residuals(fit: Tree, type: str) -> Floats:
    response = modelled_response(fit.design)
    if fit.probabilities is None:
        return response - fit.values[fit.stops]
    true = fit.outcome.response.astype(np.intp)
    share = fit.probabilities[fit.stops, true]
    with np.errstate(divide="ignore"):
        if type == "usual":
            errors = (true != fit.values[fit.stops]).astype(np.float64)
        else:
            errors = (1 - share) / share if type == "pearson" else 0 - 2 * np.log(share)
    return np.where(np.isnan(response), np.nan, errors)


def held_out_rows(fit: Tree, newdata: Any, nwts: Any) -> Design:
    """New rows with their response, and with `nwts` as their weights. A `Design` has its own."""
    if isinstance(newdata, Design):
        return newdata
    design = fit.encode(newdata, response=True)
    if np.isnan(modelled_response(design)).all():
        raise ValueError(
            f"newdata has no row with a value of {fit.response.name!r}, so it cannot test the trees"
        )
    screen_response(design)
    return _weighted(design, nwts, newdata)


def _weighted(design: Design, nwts: Any, table: Any) -> Design:
    if nwts is None:
        return design
    weights = design.per_row_weights("nwts", nwts, table, caller_scope())
    return replace(design, weights=np.array(weights, np.float64))


def rescored(fit: Tree, newdata: Any, nwts: Any, eps: float, n_jobs: int | None) -> Tree:
    """The same tree, with the count and the deviance of new rows at each node."""
    eps = number("eps", eps, low=0, high=1)
    if newdata is None and nwts is None:
        return fit
    if newdata is None:
        design, stops = _weighted(fit.design, nwts, None), fit.stops
    else:
        # The result is a model, so it needs every predictor, in arrays of its own.
        design = fit.schema.encode(newdata, _has_response(fit, newdata), n_jobs=n_jobs)
        if not np.isnan(modelled_response(design)).all():
            screen_response(design)
        design = _weighted(design, nwts, newdata)
        design, stops = fit.locate(design.take(np.arange(design.n_rows)), n_jobs)
    nodes = fit.nodes
    risks = deviances(fit, stops, outcome_of(design, design.weights), eps).through
    unknown = np.bincount(stops, np.isnan(modelled_response(design)), len(nodes))
    risks[subtree_sums(nodes, unknown) > 0] = np.nan
    sizes = subtree_sums(nodes, np.bincount(stops, minlength=len(nodes)))
    call = f'{fit.call}.predict(newdata, type="tree")'
    return replace(fit, call=call, design=design, stops=stops, sizes=sizes, risks=risks)


def _has_response(fit: Tree, newdata: Any) -> bool:
    table = read_new_table(newdata, "newdata", fit.schema.sources)
    expression = fit.response.expression
    return expression is not None and all(name in table for name in fit.schema.memory.sources([expression]))
