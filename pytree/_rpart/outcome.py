"""The response of an rpart fit, as the kernels read it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytree._core.target import Target
from pytree._frame.schema import Design
from pytree._r.numbers import quantile
from pytree._rpart.methods import Doubles, Parameters, class_totals, refuse_rows

_MOST_KNOTS = 1000
_MOST_CLASSES_ROUNDED = 100  # with more, equal losses are not spelt out as a matrix


@dataclass(frozen=True, eq=False)
class Outcome:
    """The response of the fitted rows.

    Attributes
    ----------
    response
        Numbers less any offset, int32 classes from 0, or events.
    risk_factors, search_factors
        What each class's weights are multiplied by: in a risk, for the prior, and in the search for
        splits, for the prior and the loss.
    prior_events
        The events that each node's rate borrows from the root's.
    root_error
        Whether held-out counts are scored on the square-root scale.
    """

    criterion: str
    response: NDArray[Any]
    weights: Doubles | None
    n_classes: int = 0
    loss: Doubles | None = None
    risk_factors: Doubles | None = None
    search_factors: Doubles | None = None
    exposure: Doubles | None = None
    prior_events: float = 0
    root_error: bool = False

    def target(self) -> Target:
        """What the splitter searches: priors, losses and exposures are all weights there."""
        response, factors = self.response, None
        if self.exposure is not None:
            response, factors = response / self.exposure, self.exposure
        elif self.search_factors is not None:
            present = self.search_factors[self.risk_factors != 0]
            if len(present) < self.n_classes or np.abs(present - 1).max() > 1e-12:
                factors = self.search_factors[response]
        if factors is None or self.weights is None:
            return Target(
                self.criterion, response, self.n_classes, self.weights if factors is None else factors
            )
        return Target(self.criterion, response, self.n_classes, factors * self.weights)


def outcome_of(method: str, parameters: Parameters, design: Design) -> Outcome:
    """The response of `design`, which `choose_method` has passed."""
    response, weights, variable = design.response, design.weights, design.schema.response
    assert response is not None and variable is not None
    if method == "class":
        return _class_outcome(parameters, design)
    if method == "anova":
        response = response + 1 if variable.is_factor else response  # R's level codes
        return Outcome("squares", response if design.offset is None else response - design.offset, weights)
    exposure, events = (np.ones(len(response)), response) if response.ndim == 1 else response.T.copy()
    where = f"of {variable.name!r}"
    refuse_rows(
        exposure <= 0, design, f"the time or exposure {where} is not above 0", "leave them out with subset"
    )
    refuse_rows(
        events < 0, design, f"the count of events {where} is negative", "correct them, or use method='anova'"
    )
    if method == "exp":
        exposure = cumulative_hazard(exposure, events)
    if design.offset is not None:
        with np.errstate(over="ignore"):
            exposure = exposure * np.exp(design.offset)
        extreme = (exposure == 0) | np.isinf(exposure)
        refuse_rows(extreme, design, "exp(offset) is out of range", "an offset is the log of an exposure")
    borrowed = 1 / parameters.shrink / parameters.shrink if parameters.shrink else 0
    return Outcome(
        "poisson",
        events,
        weights,
        exposure=exposure,
        prior_events=borrowed,
        root_error=parameters.method == 2,
    )


def _class_outcome(parameters: Parameters, design: Design) -> Outcome:
    prior, loss = parameters.prior, parameters.loss
    assert prior is not None and design.response is not None
    classes, totals = design.response.astype(np.int32), class_totals(design, len(prior))
    shares = np.where(totals > 0, totals / totals.sum(), np.inf)
    risk_factors = search_factors = prior / shares
    if (weights := design.weights) is not None:  # here R adds in plain doubles, which decides tied classes
        sums = np.bincount(classes, weights, len(prior))
        risk_factors = prior / np.where(sums > 0, sums / weights.cumsum()[-1], np.inf)
    if loss is not None or 1 < len(prior) <= _MOST_CLASSES_ROUNDED:
        stakes = (1 - np.eye(len(prior)) if loss is None else loss) * prior[:, None]
        # cumsum adds in order, as R does, and ties between predictors depend on that rounding.
        search_factors = stakes.cumsum(axis=1)[:, -1] / ((stakes.cumsum()[-1] or 1) * shares)
    return Outcome(
        "gini" if parameters.split == 1 else "entropy",
        classes,
        weights,
        len(prior),
        loss,
        risk_factors,
        search_factors,
    )


def cumulative_hazard(times: Doubles, events: Doubles) -> Doubles:
    """Each time on the scale where the hazard of all the rows is 1, with a knot at each event."""
    knots = np.unique(times[events > 0])
    if not len(knots):
        raise ValueError("the status has no events, so there is no hazard to model; check how it is coded")
    if len(knots) > _MOST_KNOTS:
        knots = quantile(knots, np.arange(_MOST_KNOTS + 1) / _MOST_KNOTS)
    knots = np.r_[0, knots[:-1], times.max()]
    widths, interval = np.diff(knots), np.searchsorted(knots, times) - 1
    into = times - knots[interval]
    beyond = len(times) - np.bincount(interval, minlength=len(widths)).cumsum()
    at_risk = beyond * widths + np.bincount(interval, into, len(widths))
    hazard = np.bincount(interval, events, len(widths)) / np.where(at_risk > 0, at_risk, 1)
    return np.r_[0, np.cumsum(hazard * widths)][interval] + hazard[interval] * into
