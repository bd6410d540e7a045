"""Checks of the arguments of `gbm` and `gbm_fit`, and their conversion to what the loop takes."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pytree._boost.distribution import Distribution
from pytree._boost.training import Settings
from pytree._checks import flag, nearest, number, warn, whole
from pytree._formula.syntax import Name
from pytree._formula.vector import Vector, listed
from pytree._frame.schema import Design, Variable
from pytree._frame.screening import screen_classes
from pytree._frame.tables import read_table

Positions = NDArray[np.intp]

_NOT_ECHOED = ("unknown", "n_jobs", "n_cores", "progress")


def changed(function: Callable[..., Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments after the first that differ from their defaults, for the text of the call."""
    return {
        name: given[name]
        for name, default in _defaults(function)
        if not (isinstance(given[name], (int, float, str)) and given[name] == default)
    }


@cache
def _defaults(function: Callable[..., Any]) -> list[tuple[str, Any]]:
    parameters = list(inspect.signature(function).parameters.values())[1:]
    return [(each.name, each.default) for each in parameters if each.name not in _NOT_ECHOED]


def read_settings(design: Design, distribution: Distribution, given: Mapping[str, Any]) -> Settings:
    shrinkage = number("shrinkage", given["shrinkage"], low=0)
    if shrinkage == math.inf:
        raise ValueError("shrinkage must be finite; values from 0.001 to 0.1 are usual")
    return Settings(
        distribution,
        whole("interaction_depth", given["interaction_depth"], low=1),
        whole("n_minobsinnode", given["n_minobsinnode"], low=1),
        shrinkage,
        number("bag_fraction", given["bag_fraction"], 0, 1),
        _read_signs(given["var_monotone"], design.schema.predictors),
        flag("verbose", given["verbose"]),
    )


def count_training_rows(n_rows: int, train_fraction: Any) -> int:
    return math.floor(number("train_fraction", train_fraction, 0, 1) * n_rows)


def _read_signs(given: Any, predictors: tuple[Variable, ...]) -> tuple[int, ...]:
    if given is None:
        return ()
    names = [variable.name for variable in predictors]
    if isinstance(given, Mapping) or (isinstance(given, pd.Series) and given.index.inferred_type == "string"):
        for name in set(given.keys()) - set(names):
            raise ValueError(f"var_monotone names {name!r}, which is not a predictor.{nearest(name, names)}")
        given = [given.get(name, 0) for name in names]
    values = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    signs = [whole("each value of var_monotone", value, -1, 1) for value in values]
    if len(signs) != len(names):
        raise ValueError(
            f"var_monotone has {len(signs)} values, but there are {len(names)} predictors ({listed(names)}); "
            "give one for each, or a dict by name"
        )
    for at, variable in enumerate(predictors):
        if signs[at] and variable.kind == "factor":
            warn(
                f"var_monotone does not apply to {variable.name!r}, whose levels have no order; use ordered()"
            )
            signs[at] = 0
    return tuple(signs) if any(signs) else ()


def column_ranges(design: Design) -> NDArray[np.float64]:
    """The least and the greatest finite value of each predictor. A column with no value is refused."""
    ranges = np.array([(np.fmin.reduce(column), np.fmax.reduce(column)) for column in design.columns])
    for at in np.flatnonzero(~np.isfinite(ranges).all(axis=1)).tolist():
        if np.isnan(ranges[at, 0]):
            raise ValueError(
                f"the predictor {design.schema.names[at]!r} is missing in every row; leave it out"
            )
        finite = design.columns[at][np.isfinite(design.columns[at])]
        ranges[at] = (finite.min(), finite.max()) if len(finite) else 0
    return ranges


def with_classes(design: Design) -> Design:
    """The design with its response as a factor."""
    response = design.schema.response
    assert response is not None and design.response is not None
    if response.is_factor or design.response.ndim == 2:
        return design
    if response.kind != "boolean" and (design.response != np.floor(design.response)).any():
        raise ValueError(f"multinomial needs classes, and the response {response.name!r} has fractions")
    factor = response.vector(design.response).as_factor()
    screen_classes(response.name, factor)
    schema = replace(design.schema, response=Variable.of(response.name, factor, response.expression))
    return replace(design, schema=schema, response=factor.doubles().values)


def with_status(design: Design, misc: Any) -> Design:
    """The design with `misc` as the status beside its times."""
    if misc is None:
        return design
    assert design.schema.response is not None and design.response is not None
    if design.response.ndim == 2:
        raise ValueError("y already has a column for the status; leave misc out")
    response = replace(design.schema.response, kind="surv", columns=("time", "status"))
    both = np.column_stack([design.response, design.per_row("misc", misc).numbers("misc")])
    return replace(design, schema=replace(design.schema, response=response), response=both)


def renamed(design: Design, var_names: Any, response_name: Any) -> Design:
    """The design with other names. New data is still matched to the columns as they were given."""
    schema = design.schema
    if var_names is not None:
        names = [var_names] if isinstance(var_names, str) else list(map(str, var_names))
        if not len(names) == len(set(names)) == len(schema.predictors):
            raise ValueError(
                f"var_names must hold {len(schema.predictors)} different names, one for each column"
            )
        pairs = zip(schema.predictors, names, strict=True)
        variables = [
            replace(v, name=name, expression=Name(name) if schema.positional else v.expression)
            for v, name in pairs
        ]
        schema = replace(schema, predictors=tuple(variables))
    if response_name is not None and schema.response:
        schema = replace(schema, response=replace(schema.response, name=str(response_name)))
    return replace(design, schema=schema)


def groups_from_data(
    design: Design, distribution: Distribution, data: Any, scope: Mapping[str, Any]
) -> Positions | None:
    """Number the groups that the distribution's columns of `data` define together."""
    if distribution.name != "pairwise":
        return None
    if not distribution.group:
        raise ValueError('pairwise needs a group: distribution={"name": "pairwise", "group": "query"}')
    table = read_table(data, "data")
    for name in distribution.group:
        if name not in table and name not in scope:
            raise ValueError(f"the group {name!r} is not a column of data.{nearest(name, table.names)}")
    columns = [
        table.read(name) if name in table else design.per_row("group", scope[name])
        for name in distribution.group
    ]
    return _number_groups(design, columns)


def groups_from_labels(design: Design, distribution: Distribution, group: Any) -> Positions | None:
    """Number the groups that `gbm_fit` is given."""
    if (distribution.name == "pairwise") != (group is not None):
        raise ValueError("group and distribution='pairwise' go together; give both or neither")
    return None if group is None else _number_groups(design, [design.per_row("group", group)])


def _number_groups(design: Design, columns: list[Vector]) -> Positions:
    keys = np.column_stack([column.doubles().values for column in columns])
    if np.isnan(keys).any():
        rows = design.index[np.isnan(keys).any(axis=1)].tolist()
        raise ValueError(
            f"the group is missing in rows {listed(rows)}; drop those rows, or give them a group"
        )
    _, firsts, groups = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    groups = groups.reshape(-1)
    if design.weights is not None and (design.weights != design.weights[firsts][groups]).any():
        raise ValueError("pairwise weighs whole groups, so the weights must be equal within each group")
    return groups
