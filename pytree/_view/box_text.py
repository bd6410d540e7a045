"""The words and numbers of a tree drawn as boxes, as rpart.plot has them."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from pytree._checks import choice, warn, whole
from pytree._r.numbers import format_each, format_number
from pytree._r.text import abbreviate
from pytree._view.conditions import Condition, leaf_conditions, node_conditions
from pytree._view.tree_view import TreeView
from pytree._view.wording import relation, wrap_name

_WITHOUT_CLASS = (5, 7, 11)
_SECOND_CLASS = (6, 7, 10, 11)


def short_number(value: float, digits: int) -> str:
    """A number alone at `digits`, and as ``16e+3`` outside 0.001 to 9999 unless `digits` is negative."""
    if digits < 0 or not math.isfinite(value) or value == 0 or 0.001 <= abs(value) <= 9999:
        return format_number(value, abs(digits))
    mantissa, exponent = f"{value:.15e}".split("e")
    places = int(exponent) % 3
    return f"{format_number(float(f'{mantissa}e{places}'), digits)}e{int(exponent) - places:+d}"


def chosen_extra(view: TreeView, extra: int | str) -> int:
    """Check `extra` against the kind of tree, and settle "auto"."""
    count = len(view.classes)
    if isinstance(extra, str):
        choice("extra", extra, ("auto",))
        return 106 if count == 2 else 104 if count else 100 if view.events is None else 101
    extra = whole("extra", extra, 0)
    kind, last = ("classes", 11) if count else ("means", 1) if view.events is None else ("rates", 2)
    if extra >= 200 or extra % 100 > last:
        raise ValueError(
            f"extra must be from 0 to {last} for a tree of {kind}, plus 100 for percentages, not {extra}"
        )
    if extra % 100 in _SECOND_CLASS and count != 2:
        if count < 2:
            raise ValueError(f"extra={extra} shows the second class, and this tree has one; try extra=104")
        warn(f"extra={extra} shows only the second of {count} classes; extra=104 shows them all")
    return extra


def box_lines(view: TreeView, extra: int, digits: int, under: bool) -> tuple[list[str], list[str]]:
    """For each node, its prediction and the further text that `extra` asks for."""
    kind = extra % 100
    if view.classes:
        heads, details = (
            list(map(wrap_name, view.predicted_classes())),
            _class_details(view, kind, abs(digits)),
        )
    else:
        heads = [short_number(value, digits) for value in view.value.astype(np.float64).tolist()]
        details = _other_details(view, kind, abs(digits))
    if kind in _WITHOUT_CLASS:
        heads, details = details, [""] * len(view)
    if extra >= 100:
        between = "  " if under or not (view.classes or view.events is not None) else "\n"
        shares = (f"{100 * share:.{max(abs(digits) - 2, 0)}f}%" for share in view.share.tolist())
        details = [between.join(filter(None, pair)) for pair in zip(details, shares, strict=True)]
    return heads, details


def counts(values: np.ndarray, digits: int) -> list[str]:
    """Counts or weights, each alone, and in full those that are whole but for rounding."""
    flat = np.ravel(values).astype(np.float64)
    flat = np.where(np.abs(flat - np.rint(flat)) < 1e-13 * flat.max(), np.abs(np.rint(flat)), flat)
    texts = zip(flat.tolist(), format_each(flat, digits), strict=True)
    return [f"{value:.0f}" if value.is_integer() and value < 1e15 else text for value, text in texts]


def in_rows(texts: list[str], width: int, between: str) -> list[str]:
    """Join each run of `width` texts."""
    return [between.join(texts[start : start + width]) for start in range(0, len(texts), width)]


def _other_details(view: TreeView, kind: int, digits: int) -> list[str]:
    if kind == 0:
        return [""] * len(view)
    if view.events is None:
        return [f"n={rows}" for rows in counts(view.rows, digits)]
    if kind == 2:
        return counts(view.events, digits)
    return in_rows(counts(np.column_stack([view.events, view.rows]), digits), 2, " / ")


def _class_details(view: TreeView, kind: int, digits: int) -> list[str]:
    weights, shares, width = view.class_weights, view.probabilities, len(view.classes)
    assert weights is not None and shares is not None
    fitted = np.arange(len(view)), view.value.astype(np.intp)
    if kind == 0:
        return [""] * len(view)
    if kind == 1:
        return in_rows(counts(weights, digits), width, "  ")
    if kind in (2, 3):
        total = weights.sum(axis=1)
        part = weights[fitted] if kind == 2 else total - weights[fitted]
        return in_rows(counts(np.column_stack([part, total]), digits), 2, " / ")
    if kind >= 9:
        shares = shares * view.share[:, None]
    if kind in (4, 5, 9):
        texts = [f"{share:.{digits}f}".removeprefix("0") for share in shares.ravel().tolist()]
        return in_rows(texts, width, "  ")
    return [f"{share:.{digits}f}" for share in (shares[fitted] if kind == 8 else shares[:, 1]).tolist()]


def branch_texts(
    view: TreeView, digits: int, varlen: int, faclen: int, roundint: bool, clip_facs: bool = False
) -> dict[int, tuple[str, str]]:
    """For each node but the root, the predictor's name and the relation that lead to it.

    With `clip_facs`, a factor has its levels alone.
    """
    predictors = view.schema.predictors
    names = dict(zip(view.used, _shortened([predictors[at].name for at in view.used], varlen), strict=True))
    variables = {
        at: replace(predictors[at], levels=tuple(_shortened(predictors[at].levels, faclen))) for at in names
    }
    rounded = {at: kind for at in names if (kind := rounding(view, at, roundint))}
    precision = _cut_digits(view, digits, rounded)
    texts = {}
    for node, condition in node_conditions(view).items():
        variable, kind = variables[condition.column], rounded.get(condition.column)
        number = partial(_cut_text, digits=precision[condition.column])
        if kind == "binary":
            text = f"= {int(condition.upper is None)}"
        else:
            shown = _to_whole(condition, view.inclusive) if kind else condition
            text = relation(variable, shown, view.inclusive, number)
        clipped = clip_facs and variable.is_factor
        texts[node] = ("", text.removeprefix("= ")) if clipped else (names[condition.column], text)
    return texts


def _cut_text(cut: float, digits: int) -> str:
    return short_number(cut * (1 + 1e-15), digits)  # so that a half rounds up


def _cut_digits(view: TreeView, digits: int, rounded: Mapping[int, str | None]) -> dict[int, int]:
    """For each predictor, `digits` or as many more as keep the two ends of a leaf's interval apart."""
    precision = dict.fromkeys(view.used, digits)
    for condition in dict.fromkeys(
        condition for path in leaf_conditions(view) for condition in path.values()
    ):
        column, lower, upper, _ = (
            _to_whole(condition, view.inclusive) if rounded.get(condition.column) else condition
        )
        while lower is not None and upper is not None and abs(shown := precision[column]) < 15:
            if _cut_text(lower, shown) != _cut_text(upper, shown):
                break
            precision[column] += 1 if digits > 0 else -1
    return precision


def _shortened(labels: Sequence[str], length: int) -> list[str]:
    """Labels abbreviated to a positive `length`, or cut to a negative one as far as they stay distinct."""
    if length > 0:
        return abbreviate(labels, length)
    for kept in range(-length, max(map(len, labels), default=0)) if length else ():
        if len(set(cut := [label[:kept] for label in labels])) == len(set(labels)):
            return cut
    return list(labels)


def rounding(view: TreeView, at: int, roundint: bool) -> str | None:
    """Whether a predictor's cuts are shown as "binary", as "whole" numbers, or as they are."""
    variable = view.schema.predictors[at]
    if variable.kind == "boolean":
        return "binary"
    if variable.is_factor or variable.is_time or not (roundint and view.design and len(view.design.columns)):
        return None
    column = view.design.columns[at]
    values = column[np.isfinite(column)]
    if (values != np.rint(values)).any():
        return None
    return "binary" if len(values) and (values.min(), values.max()) == (0, 1) else "whole"


def _to_whole(condition: Condition, inclusive: bool) -> Condition:
    nearest = np.floor if inclusive else np.ceil
    lower, upper = (
        None if cut is None else float(nearest(cut)) for cut in (condition.lower, condition.upper)
    )
    return Condition(condition.column, lower, upper)
