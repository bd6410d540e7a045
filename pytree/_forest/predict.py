"""A forest's predictions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pytree._checks import choice, flag
from pytree._core.route import Router
from pytree._forest.proximity import check_size, leaves_of, proximities
from pytree._forest.scores import Doubles, corrected, incomplete_rows, label_predictions, label_votes, winners
from pytree._forest.settings import UNSUPERVISED, checked_cutoff
from pytree._frame.schema import Design
from pytree._model import record

if TYPE_CHECKING:
    from pytree._forest.model import Forest


@record
class Prediction:
    """A forest's prediction, with the details that were asked for. The others are None."""

    predicted: Any
    individual: pd.DataFrame | None = None
    proximity: pd.DataFrame | None = None
    nodes: pd.DataFrame | None = None

    @property
    def aggregate(self) -> Any:
        """R's name for `predicted` beside `individual`."""
        return self.predicted

    def __repr__(self) -> str:
        return "\n\n".join(f"{name}\n{part}" for name, part in vars(self).items() if part is not None)


def predict(
    fit: Forest,
    newdata: Any,
    kind: str,
    norm_votes: bool,
    predict_all: bool,
    proximity: bool,
    nodes: bool,
    cutoff: Any,
    n_jobs: int | None,
) -> Any:
    kind, norm_votes = (
        choice("type", kind, ("response", "prob", "vote", "class")),
        flag("norm_votes", norm_votes),
    )
    details = flag("predict_all", predict_all), flag("proximity", proximity), flag("nodes", nodes)
    if fit.type == UNSUPERVISED:
        raise ValueError("an unsupervised forest cannot predict; use its proximity, or fit with a response")
    if fit.settings.cutoff is None and (kind != "response" or cutoff is not None):
        asked = "cutoff" if kind == "response" else f"type={kind!r}"
        raise ValueError(
            f"{asked} needs classes, and this is a regression; fit factor({fit.response.name}) ~ ..."
        )
    cutoff = fit.settings.cutoff if cutoff is None else checked_cutoff(cutoff, fit.response)
    design = fit.design if newdata is None else fit.encode(newdata, n_jobs=n_jobs)
    if proximity:
        check_size(design.n_rows, design.n_rows)
    totals = _out_of_bag(fit) if newdata is None else consult(fit, design, n_jobs)
    predicted: Any
    if kind in ("prob", "vote"):
        predicted = label_votes(totals, kind == "prob" or norm_votes, design)
        if newdata is not None and not totals.any(axis=1).all():
            predicted = predicted.mask(np.broadcast_to(totals.sum(axis=1, keepdims=True) == 0, totals.shape))
    else:
        predicted = label_predictions(totals if cutoff is None else winners(totals, cutoff), design)
    return (
        _with_details(fit, predicted, design, newdata is None, *details, n_jobs)
        if any(details)
        else predicted
    )


def _out_of_bag(fit: Forest) -> Doubles:
    if fit.scores is None:
        raise ValueError(
            "forests that were combined from different rows have no out-of-bag results; give newdata"
        )
    return fit.scores.fitted.copy() if fit.scores.votes is None else fit.scores.votes


def consult(fit: Forest, design: Design, n_jobs: int | None) -> Doubles:
    """All the trees' mean for each row, or their votes. A row that cannot be predicted has NaN, or none."""
    nodes, values = fit.trees("predict()")
    router, n_classes = Router(nodes, design.columns, design.n_rows), fit.settings.n_classes
    totals = np.zeros((design.n_rows, n_classes) if n_classes else design.n_rows)
    if n_classes:
        router.add(totals, slots=values, n_jobs=n_jobs)
    else:
        router.add(totals, values, n_jobs=n_jobs)
        totals = corrected(totals / fit.ntree, fit.coefs)
    if not fit.settings.takes_missing:
        totals[incomplete_rows(design.columns)] = 0 if n_classes else np.nan
    return totals


def _with_details(
    fit: Forest,
    predicted: Any,
    design: Design,
    out_of_bag: bool,
    predict_all: bool,
    proximity: bool,
    nodes: bool,
    n_jobs: int | None,
) -> Prediction:
    details = {}
    if proximity and out_of_bag and fit.proximities is not None:
        details["proximity"] = fit.proximity
        if not (predict_all or nodes):
            return Prediction(predicted=predicted, **details)
    trees, values = fit.trees("predict()")
    rows = fit.encode(None) if out_of_bag else design
    stops = leaves_of(trees, rows, fit.left_out if out_of_bag else None, n_jobs)
    lacking = np.zeros(design.n_rows, bool) if fit.settings.takes_missing else incomplete_rows(rows.columns)
    stops[:, lacking] = -1
    if proximity and not details:
        shares = proximities(stops, stops, len(trees), n_jobs)
        shares[lacking] = shares[:, lacking] = np.nan
        details["proximity"] = design.table(shares, design.index)
    if predict_all and fit.settings.n_classes:
        labels = np.asarray(fit.response.categorical(np.arange(fit.settings.n_classes)), object)
        details["individual"] = _by_tree(labels[values[stops]], stops, design)
    elif predict_all:
        details["individual"] = _by_tree(corrected(values[stops], fit.coefs), stops, design)
    if nodes:
        details["nodes"] = _by_tree(fit.node_numbers[stops], stops, design)
    return Prediction(predicted=predicted, **details)


def _by_tree(cells: NDArray[Any], stops: NDArray[np.int32], design: Design) -> pd.DataFrame:
    if stops.min(initial=0) < 0:
        cells = np.where(stops < 0, np.nan, cells)
    return design.pad(pd.DataFrame(cells.T, design.index, dtype=cells.dtype, copy=False))
