"""From a formula and data, or from `x` and `y`, to the `Design` that a learner fits."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pytree._formula import limits
from pytree._formula.evaluate import Evaluator
from pytree._formula.scope import caller_scope
from pytree._formula.syntax import Name, Node
from pytree._formula.terms import read_terms
from pytree._formula.vector import Vector
from pytree._frame import screening
from pytree._frame.gather import gather
from pytree._frame.missing import apply_na_action
from pytree._frame.rows import (
    Origin,
    checked_weights,
    evaluate_argument,
    read_per_row,
    read_subset,
    total_offset,
)
from pytree._frame.schema import Design, Schema, Variable
from pytree._frame.tables import ArrayTable, Table, read_predictors, read_table

__all__ = ["NaAction", "caller_scope", "formula_design", "matrix_design"]

NaAction = str | Callable[[pd.DataFrame], pd.DataFrame]


def formula_design(
    formula: str,
    data: Any = None,
    weights: Any = None,
    subset: Any = None,
    na_action: NaAction = "omit",
    scope: Mapping[str, Any] | None = None,
    *,
    interactions: bool = False,
    matrix_response: bool = False,
    separator: str = ".",
    n_jobs: int | None = None,
) -> Design:
    """Evaluate a formula on all of `data`, and then apply `subset` and `na_action`, as R does.

    Parameters
    ----------
    scope
        The caller's variables, from `caller_scope()`.
    interactions
        Whether `a:b` stands for its variables, as in randomForest and gbm. If not, it is an error.
    matrix_response
        Whether the response may have columns (`cbind`, `Surv`). If not, that is an error.
    separator
        What joins a term to its column: tree has `poly(x, 2).1`, and rpart has `poly(x, 2)1`.
    """
    if not isinstance(formula, str):
        raise TypeError(
            f"formula must be a string such as 'y ~ x1 + x2', not {type(formula).__name__}; "
            "the formula comes first and the data second"
        )
    table = read_table(data, "data")
    terms = read_terms(formula, table.names, interactions)
    screening.screen_terms(terms)
    table.expect(1 + len(terms.predictors))
    evaluator = Evaluator(table, scope={} if scope is None else scope)
    parts = _Parts(table)
    parts.set_response(terms.response.label, evaluator.term(terms.response), terms.response, matrix_response)
    for node in terms.predictors:
        parts.add_predictor(node, evaluator.term(node), separator)
    parts.offsets = [evaluator.term(node) for node in terms.offsets]
    parts.removed = {node.label: evaluator.removed(node) for node in terms.removed}
    memory = evaluator.remember([terms.response, *terms.predictors, *terms.offsets])
    del evaluator
    schema = Schema(parts.variables(), parts.response, terms.offsets, terms.text, memory)
    return parts.finish(schema, weights, subset, na_action, scope, n_jobs)


def matrix_design(
    x: Any,
    y: Any = None,
    weights: Any = None,
    subset: Any = None,
    na_action: NaAction = "pass",
    scope: Mapping[str, Any] | None = None,
    *,
    offset: Any = None,
    matrix_response: bool = False,
    prefix: str = "X",
    argument: str = "x",
    y_argument: str = "y",
    n_jobs: int | None = None,
) -> Design:
    """Take each column of `x`, a table or an array, as a predictor of `y`, which may be None.

    A Series given as `y`, `weights` or `offset` is aligned on the index of a pandas `x`.

    Parameters
    ----------
    prefix
        The columns of an array are called X1, X2 and so on, with this in place of X.
    argument, y_argument
        What errors call `x` and `y`.
    """
    table = read_predictors(x, argument, prefix)
    if not table.names:
        raise ValueError(f"{argument} has no columns; give at least one predictor")
    table.expect(len(table.names))
    parts = _Parts(table)
    if y is not None:
        name = _own_name(y) or "y"
        while name in table:
            name = f"({name})"
        parts.set_response(name, read_per_row(y_argument, y, table), None, matrix_response)
    for name in table.names:
        parts.add_predictor(Name(name), table.read(name), ".")
    if offset is not None:
        parts.offsets = [read_per_row("offset", offset, table)]
    schema = Schema(parts.variables(), parts.response, positional=isinstance(table, ArrayTable))
    return parts.finish(schema, weights, subset, na_action, scope, n_jobs)


def _own_name(y: Any) -> str | None:
    """The name of a Series, or of a frame's only column."""
    names = list(y.columns) if hasattr(type(y), "columns") else [getattr(y, "name", None)]
    return names[0] if len(names) == 1 and isinstance(names[0], str) else None


@dataclass
class _Parts:
    """The values of a model frame on all the rows given, many of them still views of the user's data."""

    table: Table
    response: Variable | None = None
    outcome: Vector | None = None
    predictors: list[Variable] = field(default_factory=list)
    columns: list[Any] = field(default_factory=list)
    offsets: list[Vector] = field(default_factory=list)
    removed: dict[str, Any] = field(default_factory=dict)

    def set_response(self, name: str, vector: Vector, node: Node | None, matrix: bool) -> None:
        if vector.values.ndim == 2 and not matrix:
            raise ValueError(
                f"the response {name!r} has {len(vector.names)} columns, but this model takes one; "
                "fit each column apart, or use rpart for rates and survival times"
            )
        if vector.levels:
            screening.screen_levels(name, vector)
            screening.screen_classes(name, vector)
        self.response, self.outcome = Variable.of(name, vector, node), vector

    def add_predictor(self, node: Node, vector: Vector, separator: str) -> None:
        if vector.values.ndim == 2:
            for part, name in enumerate(vector.names):
                self.predictors.append(Variable(node.label + separator + name, expression=node, part=part))
                self.columns.append(vector.values[:, part])
            return
        if vector.levels:
            screening.screen_levels(node.label, vector, predictor=True)
        self.predictors.append(Variable.of(node.label, vector, node))
        self.columns.append(vector.values)

    def variables(self) -> tuple[Variable, ...]:
        """The predictors, once it is sure that each has a name of its own."""
        seen = {self.response.name} if self.response else set()
        for variable in self.predictors:
            if variable.name in seen:
                raise ValueError(f"two terms of the model are called {variable.name!r}; rename the column")
            seen.add(variable.name)
        return tuple(self.predictors)

    def finish(
        self,
        schema: Schema,
        weights: Any,
        subset: Any,
        na_action: NaAction,
        scope: Mapping[str, Any] | None,
        n_jobs: int | None,
    ) -> Design:
        """Copy out the rows of `subset`, apply `na_action`, and check what is left."""
        table = self.table
        limits.check("the number of rows", table.n_rows, limits.ROWS)
        if not table.n_rows:
            raise ValueError(f"{table.argument} has no rows to fit")
        if isinstance(weights, str):
            weights = evaluate_argument("weights", weights, table, scope)
        if weights is not None:
            weights = read_per_row("weights", weights, table)
        rows = None if subset is None else read_subset(subset, table, scope)

        def own(values: Any) -> Any:
            return np.array(values if rows is None else values[rows], dtype=np.float64, order="C")

        offset = total_offset(self.offsets)
        design = Design(
            schema,
            gather(self.columns, rows, own=True, n_jobs=n_jobs),
            None if self.outcome is None else own(self.outcome.values),
            None if weights is None else own(weights.numbers("weights")),
            None if offset is None else own(offset),
            table.index if rows is None else table.index[rows],
            Origin(table.index, table.labelled, rows),
        )
        removed = {name: values if rows is None else values[rows] for name, values in self.removed.items()}
        design = apply_na_action(design, na_action, removed)
        screening.screen_response(design)
        weights = design.weights
        if weights is not None and not checked_weights("weights", Vector(weights), design.index).any():
            raise ValueError("all the weights are 0, which leaves no rows to fit")
        screening.screen_scale(design)
        return design
