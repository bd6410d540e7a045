"""What `na_action` does to the rows of a design that have a missing value."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pytree._checks import choice
from pytree._formula.levels import match
from pytree._formula.reading import read_vector
from pytree._formula.vector import level_label, listed
from pytree._frame.gather import keep_rows
from pytree._frame.schema import Design, Variable, frame_columns

_ACTIONS = ("omit", "exclude", "pass", "fail", "rpart")
Mask = NDArray[np.bool_]


def apply_na_action(design: Design, na_action: Any, removed: dict[str, Any]) -> Design:
    """Settle the missing values of a new design, whose list of columns is reused.

    `removed` has the variables that the formula names and then takes away, which count as in R.
    """
    if callable(na_action):
        return _apply_function(design, na_action, removed)
    if isinstance(na_action, str):
        na_action = na_action.removeprefix("na.").removeprefix("na_")
    action = choice("na_action", na_action, _ACTIONS)
    if action == "pass":
        return design
    outcomes, others = _gaps(design, removed)
    gaps = outcomes | others
    if not gaps:
        return design
    if action == "fail":
        raise ValueError(
            f"there are missing values in {listed(list(gaps), 10)}; set na_action to 'omit' to drop those "
            "rows, to na_roughfix to fill the gaps, or to 'pass' to keep them"
        )
    masks = list(gaps.values())
    if action == "rpart":
        # R counts the weights and the offset among the predictors, so a row that has either is kept.
        masks = list(outcomes.values())
        bare = design.weights is None and design.offset is None
        if bare and others and len(others) == len(design.columns) + len(removed):
            masks.append(np.logical_and.reduce(list(others.values())))
    dropped = np.logical_or.reduce(masks)
    if not dropped.any():
        return design
    if dropped.all():
        worst = sorted(gaps, key=lambda name: -gaps[name].sum())[:5]
        counts = ", ".join(f"{name!r} in {gaps[name].sum():,}" for name in worst)
        raise ValueError(
            f"no rows are left, since each of the {design.n_rows:,} has a missing value ({counts}); "
            "drop such columns from the data or fill them"
        )
    return _keep(design, np.flatnonzero(~dropped), action == "exclude")


def _gaps(design: Design, removed: dict[str, Any]) -> tuple[dict[str, Mask], dict[str, Mask]]:
    """Where each variable that has gaps has them: the response and offset, and then the rest."""
    outcomes: dict[str, Any] = {}
    others: dict[str, Any] = {}
    if design.schema.response and design.response is not None and _has_gap(design.response):
        outcomes[design.schema.response.name] = (
            np.isnan(design.response).reshape(design.n_rows, -1).any(axis=1)
        )
    if design.offset is not None and _has_gap(design.offset):
        outcomes[design.offset_name] = np.isnan(design.offset)
    for variable, column in zip(design.schema.predictors, design.columns, strict=True):
        if _has_gap(column):
            others[variable.name] = np.isnan(column)
    for name, values in removed.items():
        mask = np.asarray(pd.isna(values)).reshape(design.n_rows, -1).any(axis=1)
        if mask.any():
            others[name] = mask
    return outcomes, others


def _has_gap(values: NDArray[np.float64]) -> bool:
    # argmin stops at the first NaN, allocates nothing, and has little overhead.
    return math.isnan(values.item(values.argmin()))


def _keep(design: Design, kept: NDArray[np.intp], exclude: bool = False) -> Design:
    response, weights, offset = (
        None if values is None else values[kept]
        for values in (design.response, design.weights, design.offset)
    )
    columns = keep_rows(design.columns, kept)
    origin = replace(design.origin, kept=kept, exclude=exclude)
    return Design(design.schema, columns, response, weights, offset, design.index[kept], origin)


def _apply_function(
    design: Design, function: Callable[[pd.DataFrame], Any], removed: dict[str, Any]
) -> Design:
    """Give the model frame to a function, which may drop rows, fill gaps and add levels."""
    labels = design.index if design.index.is_unique else pd.RangeIndex(design.n_rows)
    frame = design.model_frame().set_axis(labels)
    needed = list(frame.columns)
    if removed:
        frame = pd.concat([frame, pd.DataFrame(removed, labels)], axis=1)
    schema = design.schema
    outcomes = []
    if schema.response and design.response is not None:
        outcomes = [name for name, _ in frame_columns(schema.response, design.response[:0])]
    frame.attrs["outcomes"] = [*outcomes, design.offset_name]
    result = function(frame)
    kept = _returned_rows(result, labels, needed)
    if not np.array_equal(kept, np.arange(design.n_rows)):
        design = _keep(design, kept)

    def numbers(name: str) -> NDArray[np.float64]:
        return np.array(read_vector(name, result[name]).numbers(name))

    pairs = [_read_back(*pair, result) for pair in zip(schema.predictors, design.columns, strict=True)]
    response, outcome = schema.response, design.response
    if response and outcome is not None and outcome.ndim == 1:
        response, outcome = _read_back(response, outcome, result)
    elif outcomes:
        outcome = np.column_stack([numbers(name) for name in outcomes])
    return replace(
        design,
        schema=replace(schema, predictors=tuple(variable for variable, _ in pairs), response=response),
        columns=[column for _, column in pairs],
        response=outcome,
        weights=None if design.weights is None else numbers("(weights)"),
        offset=None if design.offset is None else numbers(design.offset_name),
    )


def _returned_rows(result: Any, labels: pd.Index, needed: list[str]) -> NDArray[np.intp]:
    if not isinstance(result, pd.DataFrame):
        raise TypeError(f"na_action must return the model frame as a DataFrame, not {type(result).__name__}")
    lacking = [name for name in needed if name not in result.columns]
    if lacking:
        raise ValueError(f"na_action must keep the columns of the model frame, but dropped {listed(lacking)}")
    if not len(result):
        raise ValueError("na_action leaves no rows to fit")
    kept = labels.get_indexer(result.index) if result.index.nlevels == labels.nlevels else np.array([-1])
    if (kept < 0).any() or not result.index.is_unique:
        raise ValueError("na_action must keep the index of the rows that it returns")
    return kept


def _read_back(variable: Variable, before: NDArray[np.float64], frame: pd.DataFrame) -> tuple[Variable, Any]:
    vector = read_vector(variable.name, frame[variable.name])
    if variable.is_factor:
        vector = vector.as_factor()
        is_new = np.isnan(match(vector.levels, variable.values))
        values = (*variable.values, *(level for level, new in zip(vector.levels, is_new, strict=True) if new))
        variable = replace(variable, values=values, levels=tuple(map(level_label, values)))
    column = np.array(variable.encode(vector), dtype=np.float64)
    if variable.is_time:
        # pandas holds microseconds, so only the gaps are taken from it unless it changed a value.
        column = np.where(np.abs(column - before) < 1e-10, before, column)
    if "NA" in variable.levels:
        level, filled = variable.levels.index("NA"), column[np.isnan(before)]
        if len(filled) and (filled == level).all():
            variable = replace(variable, missing_level=level)
    return variable, column


def na_tree_replace(frame: pd.DataFrame) -> pd.DataFrame:
    """Give each factor with gaps a last level ``"NA"``, as R's ``na.tree.replace`` does.

    As the `na_action` of a fit, it also drops the rows whose response or weight is missing, and missing
    values in new data then take the level ``"NA"`` too.

    Parameters
    ----------
    frame : pandas.DataFrame
        A model frame, or any table. It is not changed.

    Returns
    -------
    pandas.DataFrame
        A copy without gaps.

    Raises
    ------
    ValueError
        If a predictor that is not a factor has a gap.

    Examples
    --------
    >>> import pandas as pd
    >>> from pytree import na_tree_replace
    >>> na_tree_replace(pd.DataFrame({"vote": ["yes", None, "no"]}))["vote"].tolist()
    ['yes', 'NA', 'no']
    """
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"frame must be a pandas DataFrame, not {type(frame).__name__}")
    outcomes = [name for name in [*frame.attrs.get("outcomes", ()), "(weights)"] if name in frame.columns]
    frame = frame.dropna(subset=outcomes).copy()
    for at in np.flatnonzero(frame.isna().any()).tolist():
        name = frame.columns[at]
        vector = read_vector(str(name), frame.iloc[:, at])
        if not vector.is_factor:
            raise ValueError(
                f"the continuous variable {name!r} has missing values, and only a factor can gain the level "
                "'NA'; use na_action='pass' or 'omit', or cut() it"
            )
        levels = vector.levels if "NA" in vector.levels else (*vector.levels, "NA")
        codes = np.where(np.isnan(vector.values), levels.index("NA"), vector.values)
        frame.isetitem(at, replace(vector, values=codes, levels=levels, text=False).to_array())
    return frame
