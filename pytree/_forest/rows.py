"""The rows that a forest is fitted to and tested on, from a formula or from `x` and `y`."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from pytree._checks import warn
from pytree._formula.vector import listed
from pytree._frame.missing import apply_na_action
from pytree._frame.model_frame import formula_design, matrix_design
from pytree._frame.schema import Design
from pytree._frame.tables import read_table

_NO_RESPONSE = "no.response"


def passes_missing(na_action: Any) -> bool:
    """Whether `na_action`, which has been checked, leaves gaps for the trees to place."""
    if not isinstance(na_action, str):
        return False
    action = na_action.removeprefix("na.").removeprefix("na_")
    return "pass".startswith(action) or "rpart".startswith(action)


def read_rows(
    x: Any,
    y: Any,
    weights: Any,
    subset: Any,
    na_action: Any,
    scope: Mapping[str, Any],
    n_jobs: int | None,
    prefix: str = "",
) -> Design:
    """`x` and `y` are a formula and its data, or the predictors and the response.

    Errors put `prefix` before their names, as in `trainx`.
    """
    if not isinstance(x, str):
        design = matrix_design(
            x,
            y,
            weights,
            subset,
            na_action,
            scope,
            argument=f"{prefix}x",
            y_argument=f"{prefix}y",
            n_jobs=n_jobs,
        )
    elif x.lstrip().startswith("~"):
        design = _without_response(x, y, weights, subset, na_action, scope)
    else:
        design = formula_design(x, y, weights, subset, na_action, scope, interactions=True, n_jobs=n_jobs)
    if not design.columns:
        raise ValueError("the formula has no predictors; name some after ~, or use . for all")
    if design.offset is not None:
        raise ValueError("a forest cannot use an offset; subtract it from the response instead")
    response = design.schema.response
    if response is None or design.response is None:
        if design.weights is not None:
            raise ValueError(
                "an unsupervised forest draws made-up rows too, so it takes no weights; drop them"
            )
        return design
    if np.isnan(design.response).any():
        design = apply_na_action(design, lambda frame: frame.dropna(subset=[response.name]), {})
    return _with_checked_response(design)


def _without_response(
    formula: str, data: Any, weights: Any, subset: Any, na_action: Any, scope: Mapping[str, Any]
) -> Design:
    if data is None:
        raise ValueError("a formula without a response needs data")
    stand_in = {_NO_RESPONSE: np.zeros(read_table(data, "data").n_rows)}
    names: Any = ChainMap(stand_in, scope)  # type: ignore[arg-type]
    design = formula_design(
        f"{_NO_RESPONSE} {formula}", data, weights, subset, na_action, names, interactions=True
    )
    return replace(design, schema=replace(design.schema, response=None, formula=formula), response=None)


def _with_checked_response(design: Design) -> Design:
    design = design.drop_unused_levels(predictors=False)
    response, values = design.schema.response, design.response
    assert response is not None and values is not None
    if response.is_factor:
        if len(response.levels) < 2:
            raise ValueError(
                f"the response {response.name!r} has only the class {response.levels[0]!r}, "
                "and a forest needs rows of at least two"
            )
    elif len(np.unique(values[:100])) <= 5 and len(np.unique(values)) <= 5:
        warn(
            f"the response {response.name!r} has five or fewer distinct values, and this is a regression; "
            f"for classes, fit factor({response.name}) or make the column categorical"
        )
    return design


def check_gaps(design: Design, argument: str, remedy: str) -> None:
    names = zip(design.schema.names, design.columns, strict=True)
    if gaps := [name for name, column in names if np.isnan(column).any()]:
        raise ValueError(f"{argument} has missing values or unseen levels in {listed(gaps, 10)}; {remedy}")


def read_test_rows(design: Design, xtest: Any, ytest: Any, takes_missing: bool) -> Design | None:
    if xtest is None:
        if ytest is not None:
            raise ValueError("ytest needs xtest, the predictors of the same rows")
        return None
    if design.schema.response is None:
        raise ValueError("an unsupervised forest cannot predict, so it takes no xtest; give y too")
    test = design.schema.encode(xtest, y=ytest, argument="xtest", y_argument="ytest")
    if not test.n_rows:
        raise ValueError("xtest has no rows; leave it out")
    if not takes_missing:
        check_gaps(test, "xtest", "drop or fill those rows, or set na_action='pass'")
    if test.response is not None and not np.isfinite(test.response).all():
        raise ValueError(
            "ytest has values that are missing, infinite or of a class that the training rows lack; "
            "drop those rows from xtest and ytest"
        )
    response = None if test.response is None else np.array(test.response, np.float64)
    return replace(test, columns=[column.copy() for column in test.columns], response=response)
