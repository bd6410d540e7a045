"""A forest's predictions for the rows that its trees left out, or for a test set, and their errors."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pytree._core.nodes import Nodes
from pytree._core.route import Router
from pytree._forest.running import RunningMeans, RunningVotes
from pytree._forest.settings import REAL_OR_MADE_UP, Settings
from pytree._frame.schema import Design, Variable
from pytree._model import Model, record

Doubles = NDArray[np.float64]


@record
class Scores:
    """What the trees say of some rows.

    Attributes
    ----------
    fitted
        Each row's prediction or class number, or NaN if no tree predicts it.
    votes
        Rows by classes, as counts. None in regression.
    times
        The number of trees that predict each row.
    errors
        After each tree, the mean squared error, or the error rate and then that of each class.
        None if the response is not known.
    """

    fitted: Doubles
    votes: Doubles | None
    times: NDArray[np.int32]
    errors: Doubles | None
    norm_votes: bool


def winners(votes: Doubles, cutoff: Doubles) -> Doubles:
    """The class with the most votes for its cutoff, the first of equals, or NaN for a row with none."""
    return np.where(votes.any(axis=1), (votes / cutoff).argmax(axis=1), np.nan)


def divide(totals: Any, counts: Any) -> Any:
    """A ratio that is NaN, without a warning, where there is nothing to divide by."""
    return totals / np.where(counts, counts, np.nan)


def shares_of(votes: Doubles) -> Doubles:
    return divide(votes, votes.sum(axis=1, keepdims=True))


def incomplete_rows(columns: list[Doubles]) -> NDArray[np.bool_]:
    """Whether each row lacks a value."""
    if len(columns[0]) < 500:  # one call, since each costs more than these few values do
        return np.logical_or.reduce(np.isnan(np.array(columns)))
    lacking = np.zeros(len(columns[0]), bool)
    for column in columns:
        lacking |= np.isnan(column)
    return lacking


class Scorer:
    """Takes trees in order, and follows their errors out of bag and on the `test` rows."""

    def __init__(self, response: NDArray[Any], settings: Settings, test: Design | None) -> None:
        self.settings, self.test = settings, test
        self.centre = 0.0 if settings.n_classes else float(response.mean())
        self.responses = [response]
        if test is not None:
            known = np.zeros(test.n_rows) if test.response is None else test.response
            self.responses.append(known.astype(response.dtype))
        self.running: list[RunningMeans | RunningVotes] = [
            RunningMeans(known, self.centre)
            if settings.cutoff is None
            else RunningVotes(known, settings.cutoff)
            for known in self.responses
        ]
        self.history: list[list[Doubles]] = [[] for _ in self.running]

    def add(self, nodes: Nodes, values: NDArray[Any], stops: NDArray[np.int32], first: int = 0) -> None:
        """Add the trees of `nodes` from `first` on, whose `stops` are -1 for the rows that they drew."""
        self.history[0].append(self.running[0].add(values, stops))
        if self.test is not None:
            router = Router(nodes, self.test.columns, self.test.n_rows)
            reached = router.stops(range(first, first + len(stops)), n_jobs=1)
            self.history[1].append(self.running[1].add(values, reached))

    def curves(self, latest: bool = False) -> list[Doubles]:
        """The errors after each tree, or each of the latest batch: out of bag, and then of any `ytest`."""
        sums = [parts[-1] if latest else np.concatenate(parts) for parts in self.history]
        if self.test is not None and self.test.response is None:
            sums.pop()
        if self.settings.n_classes:
            return [_error_rates(*np.hsplit(counts, 2)) for counts in sums]
        line = _best_line(sums[0]) if self.settings.corr_bias else (0.0, 1.0)
        return [_mean_squares(moments, *line)[:, None] for moments in sums]

    def coefs(self) -> Doubles | None:
        """The intercept and slope of the bias correction."""
        if not self.settings.corr_bias:
            return None
        shift, slope = _best_line(self.history[0][-1][-1])
        return np.array([shift + self.centre * (1 - slope), slope])

    def scores(self) -> list[Scores]:
        """Out of bag, and then for any test set."""
        coefs, cutoff, norm_votes = self.coefs(), self.settings.cutoff, self.settings.norm_votes
        results = []
        for running, errors in zip(self.running, [*self.curves(), None], strict=False):
            totals, times = running.totals, running.times
            if cutoff is None:
                fitted, votes = corrected(divide(totals[:, 0], times), coefs), None
            else:
                fitted, votes = winners(totals, cutoff), totals
            results.append(
                Scores(fitted=fitted, votes=votes, times=times, errors=errors, norm_votes=norm_votes)
            )
        return results


def corrected(predictions: Doubles, coefs: Doubles | None) -> Doubles:
    return predictions if coefs is None else coefs[0] + coefs[1] * predictions


def _error_rates(seen: Doubles, wrong: Doubles) -> Doubles:
    return np.column_stack([divide(wrong.sum(axis=1), seen.sum(axis=1)), divide(wrong, seen)])


def _best_line(moments: Doubles) -> tuple[Any, Any]:
    """The regression of the centred response on its centred prediction. It is level if that is constant."""
    count, y, yy, e, ey, ee = moments.T
    count = np.maximum(count, 1)
    spread = yy + 2 * ey + ee - (y + e) ** 2 / count
    varies = spread > 1e-12 * (yy + ee)
    slope = varies * (yy + ey - y * (y + e) / count) / np.where(varies, spread, 1)
    return (y - slope * (y + e)) / count, slope


def _mean_squares(moments: Doubles, shift: Any, slope: Any) -> Doubles:
    """Under the line, a row's error is ``shift + slope * e + (slope - 1) * y``."""
    count, y, yy, e, ey, ee = moments.T
    tilt = slope - 1
    squares = (
        slope**2 * ee
        + tilt * (tilt * yy + 2 * slope * ey)
        + shift * (2 * (slope * e + tilt * y) + shift * count)
    )
    return divide(np.maximum(squares, 0), count)


class Scored:
    """The tables of a forest, and of its test set. One that does not apply is None, as R's is NULL."""

    design: Design
    scores: Scores | None
    proximities: Doubles | None
    _ERROR_NAME = "OOB"

    @property
    def _classes(self) -> Variable:
        return self.design.schema.response or REAL_OR_MADE_UP

    def _errors(self, classes: bool) -> Doubles | None:
        scores = self.scores
        return scores.errors if scores is not None and (scores.votes is not None) == classes else None

    @property
    def predicted(self) -> Any:
        """Each row's prediction, from the trees that did not draw it."""
        if self.scores is None or self.design.schema.response is None:
            return None
        return label_predictions(self.scores.fitted.copy(), self.design)

    @property
    def votes(self) -> Any:
        """Rows by classes: shares of the votes, or their numbers under ``norm_votes=False``."""
        if self.scores is None or self.scores.votes is None:
            return None
        return label_votes(self.scores.votes, self.scores.norm_votes, self.design)

    @property
    def mse(self) -> Any:
        """The mean squared error after each tree."""
        errors = self._errors(classes=False)
        return None if errors is None else errors[:, 0].copy()

    @property
    def rsq(self) -> Any:
        """The share of the response's variance that is explained, after each tree."""
        mse, response = self.mse, self.design.response
        return None if mse is None or response is None else 1 - divide(mse, response.var())

    @property
    def err_rate(self) -> Any:
        """The error rate after each tree, over all rows and within each class."""
        errors = self._errors(classes=True)
        if errors is None:
            return None
        return pd.DataFrame(errors, columns=[self._ERROR_NAME, *self._classes.levels], copy=True)

    @property
    def confusion(self) -> Any:
        """True classes by predicted ones, and each class's error rate."""
        errors = self._errors(classes=True)
        if errors is None or self.scores is None or self.design.response is None:
            return None
        levels, seen = list(self._classes.levels), self.scores.times > 0
        cells = (self.design.response[seen] * len(levels) + self.scores.fitted[seen]).astype(np.intp)
        counts = np.bincount(cells, minlength=len(levels) ** 2).reshape(len(levels), -1)
        table = pd.DataFrame(counts, levels, levels)
        table.insert(len(levels), "class.error", errors[-1, 1:].copy(), allow_duplicates=True)
        return table


def label_predictions(fitted: Doubles, design: Design) -> pd.Series:
    response = design.schema.response
    assert response is not None
    return design.pad(design.classes(fitted) if response.is_factor else design.series(fitted))


def label_votes(votes: Doubles, as_shares: bool, design: Design) -> pd.DataFrame:
    levels = (design.schema.response or REAL_OR_MADE_UP).levels
    return Model.labelled(shares_of(votes) if as_shares else votes.astype(np.int64), design, levels)


def label_proximities(shares: Doubles, rows: pd.Index, columns: pd.Index) -> pd.DataFrame:
    """The matrix is too large to copy for each caller, so they get it read-only."""
    view = shares.view()
    view.flags.writeable = False
    return pd.DataFrame(view, rows, columns, copy=False)


@record
class HeldOut(Scored):
    """The results on a test set: `predicted`, `votes`, `proximity` and, given `ytest`, the errors."""

    design: Design
    scores: Scores
    proximities: Doubles | None
    training_index: pd.Index
    _ERROR_NAME = "Test"

    @property
    def proximity(self) -> pd.DataFrame | None:
        """The test rows by the test rows and then the training rows."""
        if self.proximities is None:
            return None
        return label_proximities(
            self.proximities, self.design.index, self.design.index.append(self.training_index)
        )

    def __repr__(self) -> str:
        names = ("predicted", "votes", "mse", "rsq", "err_rate", "confusion", "proximity")
        held = ", ".join(name for name in names if getattr(self, name) is not None)
        return f"Results on {self.design.n_rows:,} test rows: {held}"
