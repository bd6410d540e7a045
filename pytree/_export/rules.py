"""A tree's leaves as a table of rules."""

from __future__ import annotations

import math
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pytree._r.numbers import format_number
from pytree._view import TreeView
from pytree._view.conditions import Condition, leaf_conditions


def sentence(view: TreeView, digits: int, condition: Condition) -> str:
    """A condition with its predictor's name: ``1 <= x < 3``, ``g = a`` or ``g in {a, b}``."""
    variable = view.schema.predictors[condition.column]
    if condition.levels is not None:
        labels = [variable.levels[level] for level in condition.levels]
        listed = f"= {labels[0]}" if len(labels) == 1 else f"in {{{', '.join(labels)}}}"
        return f"{variable.name} {listed}"
    if variable.kind == "boolean":
        return f"{variable.name} = {'FALSE' if condition.lower is None else 'TRUE'}"
    lower, upper = (
        None if cut is None else variable.format_cut(cut, _number(cut, digits))
        for cut in (condition.lower, condition.upper)
    )
    if upper is None:
        return f"{variable.name} {'>' if view.inclusive else '>='} {lower}"
    above, below = ("<", "<=") if view.inclusive else ("<=", "<")
    return f"{'' if lower is None else f'{lower} {above} '}{variable.name} {below} {upper}"


def _number(cut: float, digits: int) -> str:
    text = f"{cut:.{digits}g}"
    return text if "e" not in text and math.isfinite(cut) else format_number(cut, digits)


def predictions(view: TreeView, positions: NDArray[np.integer]) -> Any:
    """What these nodes predict: numbers, or a categorical of the user's own classes."""
    values, response = view.value[positions], view.schema.response
    return response.categorical(values) if view.classes and response else values


def rule_table(view: TreeView, numbers: pd.Index, digits: int) -> pd.DataFrame:
    """A row for each leaf, from left to right. `numbers` has R's number for each node."""
    leaves, word = view.leaves, cache(partial(sentence, view, digits))
    columns = {
        "rule": [" & ".join(map(word, path.values())) or "all rows" for path in leaf_conditions(view)],
        "rows": view.rows[leaves],
        "share": view.share[leaves],
        "prediction": predictions(view, leaves),
    }
    return pd.DataFrame(columns, numbers[leaves].rename("node"))
