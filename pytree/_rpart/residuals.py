"""The residuals of an rpart tree's fitted rows."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from pytree._rpart.methods import Doubles

if TYPE_CHECKING:
    from pytree._rpart.model import Rpart


def residuals(fit: Rpart, kind: str) -> Doubles:
    outcome, fitted = fit.outcome, fit.values[fit.stops]
    with np.errstate(divide="ignore", invalid="ignore"):
        if outcome.exposure is not None:
            return _of_counts(outcome.response, fitted * outcome.exposure, kind)
        if not outcome.n_classes:
            return outcome.response - fitted
        if kind == "usual":
            wrong = outcome.response != fitted
            return wrong * 1.0 if outcome.loss is None else outcome.loss[outcome.response, fitted]
        right = fit.probabilities[fit.stops, outcome.response]
        return (1 - right) / right if kind == "pearson" else -2 * np.log(right)


def _of_counts(events: Doubles, expected: Doubles, kind: str) -> Doubles:
    excess = events - expected
    if kind == "usual":
        return excess
    if kind == "pearson":
        return np.where(excess == 0, 0, excess / np.sqrt(expected))
    deviance = 2 * (np.where(events > 0, events * np.log(events / expected), 0) - excess)
    return np.sign(excess) * np.sqrt(np.maximum(deviance, 0))
