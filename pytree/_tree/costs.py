"""What some rows cost at each node of a tree, judged by the node's own prediction."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pytree._core.sums import class_sums, squared_errors, subtree_sums
from pytree._frame.schema import Design

if TYPE_CHECKING:
    from pytree._tree.model import Tree

Floats = NDArray[np.float64]


class Outcome(NamedTuple):
    """The response less any offset, and the weights (None for ones). Both are 0 for a missing response."""

    response: Floats
    weights: Floats | None


class Costs(NamedTuple):
    """The cost at each node of the rows that stop there, and of all that pass through."""

    stay: Floats
    through: Floats


def modelled_response(design: Design) -> Floats:
    """The response less any offset, with NaN for missing."""
    if design.response is None:
        return np.full(len(design.index), np.nan)
    return design.response if design.offset is None else design.response - design.offset


def outcome_of(design: Design, weights: Floats | None) -> Outcome:
    response = modelled_response(design)
    missing = np.isnan(response)
    if not missing.any():
        return Outcome(response, weights)
    return Outcome(
        np.where(missing, 0.0, response), np.where(missing, 0.0, 1.0 if weights is None else weights)
    )


def deviances(fit: Tree, stops: NDArray[np.int32], outcome: Outcome, eps: float) -> Costs:
    """Squared errors, or minus twice the log likelihood, in which a probability of 0 counts as `eps`."""
    if fit.probabilities is None:
        return Costs(*squared_errors(fit.nodes, stops, outcome.response, outcome.weights, fit.values))
    with np.errstate(divide="ignore"):
        prices = -2 * np.log(np.where(fit.probabilities > 0, fit.probabilities, eps))
    return _priced(fit, stops, outcome, prices)


def misclassifications(
    fit: Tree, stops: NDArray[np.int32], outcome: Outcome, loss: Floats | None = None
) -> Costs:
    """The weight of rows that are not of the node's class, each times ``loss[true, predicted]``."""
    prices = np.arange(len(fit.classes)) != fit.values[:, None] if loss is None else loss.T[fit.values]
    return _priced(fit, stops, outcome, prices)


def _priced(fit: Tree, stops: NDArray[np.int32], outcome: Outcome, prices: NDArray[np.generic]) -> Costs:
    stopped = class_sums(fit.nodes, stops, outcome.response, len(fit.classes), outcome.weights)
    totals = []
    for sums in (stopped, subtree_sums(fit.nodes, stopped)):
        totals.append(np.multiply(sums, prices, out=np.zeros_like(sums), where=sums > 0).sum(axis=1))
    return Costs(*totals)
