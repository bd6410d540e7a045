"""What all fitted models share, and what those that are one tree share besides.

A model is a frozen dataclass of arrays, `Nodes`, a `Design`, small dataclasses and scalars. Tables and
text are made when asked for, and each caller gets a copy, so that changing one leaves the model alone.
"""

from __future__ import annotations

import reprlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from decimal import Decimal
from functools import cached_property
from inspect import isfunction
from numbers import Real
from typing import Any, TypeVar, dataclass_transform

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pytree._checks import warn, whole
from pytree._core.columns import Columns
from pytree._core.nodes import Nodes
from pytree._core.route import route
from pytree._frame.schema import Design, Schema, Variable, with_predictors
from pytree._view import TreeView

Record = TypeVar("Record")

LEAF_TEXT = "<leaf>"
# A notebook stores a plain text twin of each HTML view, which past this size would swamp its file.
_NODES_IN_A_NOTEBOOK = 2000


@dataclass_transform(eq_default=False, kw_only_default=True, frozen_default=True)
def record(cls: type[Record]) -> type[Record]:
    """Declare a model or a result: a frozen dataclass that keeps the `repr` of its base."""
    return dataclass(frozen=True, eq=False, repr=False, kw_only=True)(cls)


class Verbatim(str):
    """An argument of `describe_call` that is already written as code."""


def describe_call(function: str, first: object, scope: Mapping[str, Any], /, **arguments: object) -> str:
    """The text of a call, for printouts. Arguments that are None are left out.

    A table or an array goes by the name that it has in `scope`, or by its type, never by its contents.
    """
    given = (f"{name}={_describe(value, scope)}" for name, value in arguments.items() if value is not None)
    return f"{function}({', '.join([_describe(first, scope), *given])})"


def _describe(value: object, scope: Mapping[str, Any]) -> str:
    if isinstance(value, Verbatim):
        return value
    if isinstance(value, str):
        return repr(str(value)) if '"' in value else f'"{value}"'
    if isinstance(value, (int, float, np.generic)):
        return str(value)
    if isinstance(value, Model):
        return value.call
    for names in getattr(scope, "maps", [scope]):
        for name, held in list(names.items()):
            if held is value and not name.startswith("_"):
                return name
    if isinstance(value, (list, tuple)) and all(type(item) is int and item < 1 << 99 for item in value[:9]):
        return reprlib.repr(value)
    return value.__name__ if isfunction(value) else f"<{type(value).__name__}>"


def rank_columns(design: Design, n_jobs: int | None = None, presort: bool = False) -> Columns:
    """The predictors as the growers read them. Build it once for a fit, or with `presort` for all folds."""
    n_levels = [len(v.levels) if v.kind == "factor" else 0 for v in design.schema.predictors]
    return Columns(design.columns, design.n_rows, n_levels, n_jobs, presort)


def warn_of_approximation(schema: Schema, columns: Iterable[int]) -> None:
    """Warn of the factors, if any, whose subsets were not all tried."""
    if names := [schema.predictors[column].name for column in columns]:
        warn(
            f"{', '.join(map(repr, names))} has too many levels to try every subset with three or more "
            "classes, so its splits may not be the best; the search is exact up to 24 levels"
        )


class Printed:
    """A result whose `repr` is its printout, as at R's prompt. Subclasses define `__str__`."""

    def __str__(self) -> str:
        raise NotImplementedError

    def __repr__(self) -> str:
        return str(self)


@record
class Model(Printed):
    """A fitted model.

    Attributes
    ----------
    call
        The text of the call that made it.
    design
        The fitted rows. A model that was saved without its data has no `design.columns`, so read those
        through `encode(None)` or `training`.
    """

    call: str
    design: Design

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # not what is cached

    @property
    def schema(self) -> Schema:
        return self.design.schema

    @property
    def na_action(self) -> pd.Index:
        """The labels of the rows that were left out for missing values."""
        return self.design.omitted

    def training(self, purpose: str) -> Design:
        """The fitted rows with their predictors, which `purpose` cannot do without."""
        return with_predictors(self.design, purpose)

    def encode(self, newdata: Any, response: bool = False, n_jobs: int | None = None) -> Design:
        """`newdata` as arrays, or the fitted rows for None. A `Design` is returned as it is."""
        if newdata is None:
            return self.training("this call, without newdata,")
        if isinstance(newdata, Design):
            return newdata
        return self.schema.encode(newdata, response, used=self.routed_columns, n_jobs=n_jobs)

    @property
    def routed_columns(self) -> Collection[int] | None:
        """The predictors that `encode` must read, or None for all."""
        return None

    def model_frame(self) -> pd.DataFrame:
        """The fitted rows, with a column for each term of the formula.

        Examples
        --------
        >>> from pytree import datasets, tree
        >>> list(tree("log(mpg) ~ wt + hp", datasets.load("mtcars")).model_frame())
        ['log(mpg)', 'wt', 'hp']
        """
        return self.training("model_frame()").model_frame()

    @staticmethod
    def labelled(values: Any, design: Design, columns: Any = None) -> Any:
        """Label a result that has an entry or a row for each row of `design`, and pad it for "exclude".

        The result takes `values` without a copy, so they must not be an array that the model keeps.
        """
        if values.ndim == 2:
            return design.pad(design.table(values, columns))
        return design.pad(design.series(values))

    @property
    def response(self) -> Variable:
        """The response's name, kind and levels. Its `categorical` turns class numbers into classes."""
        assert self.schema.response is not None
        return self.schema.response


@record
class SingleTree(Model):
    """A model that is one tree, with its nodes listed depth first.

    Attributes
    ----------
    nodes
        The splits.
    stops
        The position of the node at which each fitted row stops.
    """

    nodes: Nodes
    stops: NDArray[np.int32]

    def view(self) -> TreeView:
        """The description of this tree that plots and exports read."""
        raise NotImplementedError

    def printed_labels(self) -> Sequence[str] | None:
        """The condition that leads to each node as the printout words it, or None for neutral wording."""
        return None

    @property
    def where(self) -> pd.Series:
        """The position in `frame` of the node at which each fitted row stops."""
        return pd.Series(self.stops.astype(np.intp), self.design.index, copy=False)

    @cached_property
    def routed_columns(self) -> Collection[int]:
        columns = np.r_[self.nodes.column, self.nodes.surrogates["column"]]
        return np.flatnonzero(np.bincount(columns[columns >= 0])).tolist()

    def locate(self, newdata: Any, n_jobs: int | None = None) -> tuple[Design, NDArray[np.int32]]:
        """The rows of `newdata`, or the fitted rows for None, and the node at which each stops."""
        if newdata is None:
            return self.design, self.stops
        design = self.encode(newdata, n_jobs=n_jobs)
        return design, route(self.nodes, design.columns, design.n_rows, n_jobs)

    @cached_property
    def node_numbers(self) -> pd.Index:
        """R's number for each node. They are Python integers in a tree too deep for 64 bits."""
        return pd.Index(self.nodes.numbers(), dtype=np.int64 if self.nodes.depth.max() < 63 else object)

    def number_texts(self) -> list[str]:
        """Each node's number as text."""
        numbers = self.node_numbers.tolist()
        # Python refuses to write an integer of over 4,300 digits, but not a Decimal.
        return list(map(str, numbers if self.nodes.depth.max() < 1000 else map(Decimal, numbers)))

    def find_node(self, number: int) -> int | None:
        """The position of the node with R's `number`, or None if the tree has no such node."""
        if number < 1:
            return None
        position, ends = 0, self.nodes.ends
        for turn in bin(number)[3:]:
            if ends[position] == position + 1:
                return None
            position = position + 1 if turn == "0" else int(ends[position + 1])
        return position

    def find_nodes(self, argument: str, numbers: Any) -> dict[int, int]:
        """The position of each node that the user's `argument` numbers. It warns of those that are absent."""
        found = {number: self.find_node(number) for number in node_numbers(argument, numbers)}
        if absent := [number for number, position in found.items() if position is None]:
            warn(f"{argument} {reprlib.repr(absent)} are not in this tree; print(fit) shows the numbers")
        return {number: position for number, position in found.items() if position is not None}

    def clicked_nodes(self, argument: str) -> list[int]:
        """The numbers of the nodes that the user clicks in the tree's plot, in place of giving `argument`."""
        from pytree._plot.picking import choose_nodes

        return self.node_numbers[choose_nodes(self, argument)].tolist()

    def outline(self, *cells: Iterable[str], spaces: int = 2) -> str:
        """R's line for each node: its indent, its number, its entry in each of `cells`, and a leaf's star."""
        texts = self.number_texts()
        widths = (self.nodes.depth * spaces + max(map(len, texts))).tolist()
        heads = [f"{text.rjust(width)})" for text, width in zip(texts, widths, strict=True)]
        stars = np.where(self.nodes.is_leaf, "*", " ").tolist()
        return "\n".join(map(" ".join, zip(heads, *cells, stars, strict=True)))

    def rules(self, digits: int = 15) -> pd.DataFrame:
        """A row for each leaf, indexed by node number: its `rule`, `rows`, `share` and `prediction`.

        A rule has the tightest bounds on each predictor, with cuts to at most `digits` significant digits.

        Examples
        --------
        >>> from pytree import datasets, rpart
        >>> rpart("Species ~ Petal.Length", datasets.load("iris")).rules()["rule"].tolist()
        ['Petal.Length < 2.45', '2.45 <= Petal.Length < 4.75', 'Petal.Length >= 4.75']
        """
        from pytree._export.rules import rule_table

        return rule_table(self.view(), self.node_numbers, whole("digits", digits, 1, 17))

    def explain(self, newdata: Any = None, digits: int = 15) -> pd.DataFrame:
        """Why each row of `newdata`, or each fitted row, gets its prediction.

        Returns
        -------
        DataFrame
            The `node` where the row stops, its `prediction`, the `conditions` that it met from the root
            down, and in `gaps` each node that could not place it and what decided there.

        Examples
        --------
        >>> from pytree import datasets, rpart
        >>> fit = rpart("Species ~ Petal.Length + Petal.Width", datasets.load("iris"))
        >>> fit.explain({"Petal.Length": None, "Petal.Width": 0.2}).loc[0, "gaps"]
        'node 1: Petal.Length is missing, so the surrogate Petal.Width < 0.8 decides'
        """
        from pytree._export.explain import explanations

        digits = whole("digits", digits, 1, 17)
        design, stops = (self.encode(None), self.stops) if newdata is None else self.locate(newdata)
        return explanations(self.view(), self.node_numbers, design, stops, digits)

    def to_sql(self, dialect: str | None = None, table: str | None = None) -> str:
        """One SQL expression over the original columns that equals `predict`, or for classes the class.

        It needs sqlglot, from the extra ``sql``.

        Parameters
        ----------
        dialect
            "sqlite", "duckdb" or "postgres". By default the SQL runs on all three, which rules out dates.
        table
            The name or alias of the table, to put before each column.

        Examples
        --------
        >>> from pytree import datasets, rpart
        >>> print(rpart("Species ~ Petal.Width", datasets.load("iris"), maxdepth=1).to_sql("sqlite"))
        CASE
          WHEN CAST("Petal.Width" AS DOUBLE PRECISION) < 0.8e0 THEN 'setosa'
          ELSE 'versicolor'
        END
        """
        from pytree._export.sql.tree import tree_sql

        return tree_sql(self.view(), dialect, table)

    def to_dot(self, digits: int = 7) -> str:
        """The tree as text for Graphviz, with numbers to `digits` significant digits.

        Examples
        --------
        >>> from pytree import datasets, rpart
        >>> dot = rpart("Species ~ Petal.Width", datasets.load("iris"), maxdepth=1).to_dot()
        >>> print(dot.splitlines()[6])
          0 -> 1 [label=" < 0.8"];
        """
        from pytree._export.dot import tree_dot

        return tree_dot(self.view(), whole("digits", digits, 1, 17))

    def _repr_html_(self) -> str:
        from pytree._export.html import tree_html

        return tree_html(self.view(), self.printed_labels())

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        size = len(self.nodes)
        brief = f"{self.call}\nA tree of {size:,} nodes; print() lists them all."
        printer.text(str(self) if size <= _NODES_IN_A_NOTEBOOK else brief)


class Framed:
    """A tree that has R's `frame`. Subclasses define `_node_table`."""

    def _node_table(self) -> pd.DataFrame:
        raise NotImplementedError

    @cached_property
    def _frame(self) -> pd.DataFrame:
        return self._node_table()

    @property
    def frame(self) -> pd.DataFrame:
        """A row for each node, depth first, indexed by node number."""
        return self._frame.copy()


def node_numbers(argument: str, numbers: Any) -> list[int]:
    """R's node numbers, from one or several whole numbers or their texts."""
    numbers = numbers.tolist() if isinstance(numbers, np.ndarray) else numbers
    given = numbers if isinstance(numbers, Iterable) and not isinstance(numbers, str) else [numbers]
    checked = []
    for number in given:
        if isinstance(number, str):
            whole = number.strip().isdecimal()
        else:
            whole = isinstance(number, Real) and not isinstance(number, bool) and number % 1 == 0
        if not whole:
            raise ValueError(f"{argument} takes node numbers, as print(fit) shows them, not {number!r}")
        checked.append(int(number))
    return checked
