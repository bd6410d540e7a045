"""A tree as R shows it: labels, the node table, the printout and the summary."""

from __future__ import annotations

import string
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pytree._checks import whole
from pytree._frame.schema import Variable
from pytree._model import LEAF_TEXT, Printed, record
from pytree._r.layout import format_summary, format_vector
from pytree._r.numbers import format_each, format_number, format_numbers, r_round, signif
from pytree._r.text import abbreviate
from pytree._tree.costs import misclassifications
from pytree._tree.predict import residuals
from pytree._view.conditions import split_sides

if TYPE_CHECKING:
    from pytree._tree.model import Tree

Texts = NDArray[np.object_]

_LEVEL_CODES = string.ascii_lowercase + "012345"


def cut_text(cut: float) -> str:
    """A cut with six digits, or with all that it has if it has more."""
    text = f"{cut:.6g}"
    if float(text) != cut:
        text = next(text for digits in range(7, 18) if float(text := f"{cut:.{digits}g}") == cut)
    return text.replace("inf", "Inf")


def _conditions(fit: Tree, pretty: int | None, named: bool) -> Texts:
    """The text of the condition that leads to each node, with the predictor's name if `named`."""
    view, splits, levels = fit.view(), fit.nodes.splits, fit.nodes.levels
    texts = np.full(len(splits), "root", object)
    order = np.argsort(splits["column"], kind="stable")
    bounds = np.searchsorted(splits["column"][order], np.arange(len(fit.schema.predictors) + 1))
    for column in np.flatnonzero(np.diff(bounds)):
        variable, own = fit.schema.predictors[column], splits[order[bounds[column] : bounds[column + 1]]]
        if variable.is_factor:
            word = _level_wording(variable, pretty, named)
            worded: dict[bytes, list[str]] = {}  # a large tree divides the same levels many times
            for place, start in enumerate(own["threshold"].astype(np.intp).tolist()):
                listed = levels[start : start + 1 + levels[start]].tobytes()
                if listed not in worded:
                    worded[listed] = [word(side.levels or ()) for side in split_sides(view, own[place])]
                texts[own["low"][place]], texts[own["high"][place]] = worded[listed]
        else:
            write = variable.format_cut if variable.is_time else cut_text
            cuts = np.array(list(map(write, own["threshold"].tolist())), object)
            texts[own["low"]] = (f"{variable.name} < " if named else "<") + cuts
            texts[own["high"]] = (f"{variable.name} > " if named else ">") + cuts
    return texts


def _level_wording(variable: Variable, pretty: int | None, named: bool) -> Callable[[Sequence[int]], str]:
    name = variable.name if named else ""
    if pretty is None and len(variable.levels) <= len(_LEVEL_CODES):
        return lambda levels: f"{name}:" + "".join([_LEVEL_CODES[level] for level in levels])
    labels = abbreviate(variable.levels, pretty) if pretty else variable.levels
    start = f"{name}:" if pretty is None else f"{name}: "
    return lambda levels: start + ",".join([labels[level] for level in levels])


def node_labels(fit: Tree, pretty: Any) -> Texts:
    if pretty is not None:
        pretty = int(pretty) if isinstance(pretty, (bool, np.bool_)) else whole("pretty", pretty, low=0)
    return _conditions(fit, pretty, named=True)


def _by_side(fit: Tree, conditions: Texts, at_leaves: str) -> list[Texts]:
    nodes = fit.nodes
    return [np.where(nodes.is_leaf, at_leaves, conditions[child]) for child in (nodes.left, nodes.right)]


def side_labels(fit: Tree, labels: Texts) -> pd.DataFrame:
    left, right = _by_side(fit, labels, LEAF_TEXT)
    return pd.DataFrame({"left": left, "right": right}, fit.node_numbers)


def node_table(fit: Tree) -> pd.DataFrame:
    names = np.array([LEAF_TEXT, *(variable.name for variable in fit.schema.predictors)], object)
    codes, levels = pd.factorize(names)  # a column may itself be named "<leaf>"
    left, right = _by_side(fit, _conditions(fit, None, named=False), "")
    columns: dict[str, Any] = {
        "var": pd.Categorical.from_codes(codes[fit.nodes.column + 1], pd.Index(levels)),
        "n": fit.sizes,
        "dev": fit.risks,
        "yval": pd.Categorical.from_codes(fit.values, pd.Index(fit.classes)) if fit.classes else fit.values,
        "splits.cutleft": left,
        "splits.cutright": right,
    }
    if fit.probabilities is not None:
        columns |= {
            f"yprob.{name}": shares for name, shares in zip(fit.classes, fit.probabilities.T, strict=True)
        }
    return pd.DataFrame(columns, fit.node_numbers)


def printout(fit: Tree, pretty: int | None = 0, spaces: int = 2, digits: int = 4) -> str:
    spaces, digits = whole("spaces", spaces, low=0, high=80), whole("digits", digits, low=1, high=22)
    sizes = format_each(r_round(fit.sizes, 2), 15)
    heading = "node), split, n, deviance, yval"
    if fit.probabilities is None:
        values = format_numbers(signif(fit.values, digits))
    else:
        heading += ", (yprob)"
        classes, count = fit.classes, len(fit.classes)
        shares = format_numbers(fit.probabilities.ravel(), digits)
        values = [
            f"{classes[code]} ( {' '.join(shares[node * count : (node + 1) * count])} )"
            for node, code in enumerate(fit.values.tolist())
        ]
    risks = format_numbers(signif(fit.risks, digits))
    lines = fit.outline(node_labels(fit, pretty).tolist(), sizes, risks, values, spaces=spaces)
    return f"{heading}\n      * denotes terminal node\n\n{lines}"


@record
class TreeSummary(Printed):
    """What a tree's `summary` returns.

    Attributes
    ----------
    size, df, dev
        The number of leaves, the weight of the rows less that, and the deviance of the leaves.
    used
        The predictors that the tree splits on, in order of first appearance.
    misclass
        For classes, the weight of the misclassified rows and of all rows.
    residuals
        For regression, the residual of each fitted row.
    """

    call: str
    size: int
    df: float
    dev: float
    used: NDArray[np.object_]
    uses_all: bool
    misclass: tuple[float, float] | None
    residuals: pd.Series | None

    def __str__(self) -> str:
        lines = ["", "Regression tree:" if self.misclass is None else "Classification tree:", self.call]
        if not self.uses_all:
            used = format_vector(self.used.tolist()) if len(self.used) else "character(0)"
            lines += ["Variables actually used in tree construction:", used]
        mean, dev, df = (_short(figure) for figure in (_ratio(self.dev, self.df), self.dev, self.df))
        lines += [
            f"Number of terminal nodes:  {self.size} ",
            f"Residual mean deviance:  {mean} = {dev} / {df} ",
        ]
        if self.misclass is None:
            lines += ["Distribution of residuals:", format_summary(np.asarray(self.residuals), digits=4)]
        else:
            wrong, total = map(format_number, self.misclass)
            lines.append(
                f"Misclassification error rate: {_short(_ratio(*self.misclass))} = {wrong} / {total} "
            )
        return "\n".join(lines)


def _ratio(top: float, bottom: float) -> float:
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(np.divide(top, bottom))


def _short(figure: float) -> str:
    return "NaN" if np.isnan(figure) else format_number(signif(figure, 4))


def summarise(fit: Tree) -> TreeSummary:
    size, weight = int(fit.nodes.is_leaf.sum()), float(fit.sizes[0])
    used = [fit.schema.predictors[column].name for column in fit.view().used]
    misclass = errors = None
    if fit.classes:
        misclass = (float(misclassifications(fit, fit.stops, fit.outcome).stay.sum()), weight)
    else:
        errors = pd.Series(residuals(fit, "usual"), fit.design.index)
    return TreeSummary(
        call=fit.call,
        size=size,
        df=weight - size,
        dev=fit.deviance(),
        used=np.array(used, object),
        uses_all=len(used) == len(fit.schema.predictors),
        misclass=misclass,
        residuals=errors,
    )
