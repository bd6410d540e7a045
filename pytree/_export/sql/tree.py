"""The tree as nested CASE expressions.

The engines limit how deeply expressions nest, but not how many branches a CASE has. So each CASE follows
one path down the tree, with a branch for each subtree that leaves the path, and the path goes on into the
child that would nest deeper. The nesting is then the tree's Strahler number, at most log2 of its leaves.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from typing import Any

import numpy as np

from pytree._core.nodes import HIGH, LOW, NEITHER
from pytree._export.sql.dialects import FALSE, TRUE, Dialect, NoSqlForm, double
from pytree._export.sql.terms import Translator, among
from pytree._view import TreeView
from pytree._view.conditions import split_sides

# Before version 3.46, SQLite's parser holds 100 symbols. These leave room for a query around ours.
_SQLITE_SYMBOLS, _SYMBOLS_FOR_A_SPLIT = 90, 8
_SYMBOLS = {"CASE": 6, "(": 3}
_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|\bCASE\b|\bEND\b|[()]""")
_MOST_ARGUMENTS = 100


def tree_sql(view: TreeView, dialect: str | None, table: str | None) -> str:
    """One expression for the prediction of each row."""
    return _Writer(view, Dialect(dialect, table)).write()


class _Writer:
    def __init__(self, view: TreeView, dialect: Dialect) -> None:
        self.view, self.dialect = view, dialect
        self.splits = view.nodes.splits[["column", "threshold", "low", "high", "fallback"]].tolist()
        self.orders = _strahler_numbers(self.splits)
        self.predictors: dict[int, tuple[str, list[str | None]]] = {}
        self.cuts: dict[int, dict[float, str]] = {}
        self._translate()
        self.classes = _class_literals(view, dialect)

    def _translate(self) -> None:
        schema, dialect = self.view.schema, self.dialect
        translator, predictors, cuts = Translator(schema, dialect), self.predictors, defaultdict(set)
        for splits in (self.view.nodes.splits[self.view.inner], self.view.nodes.surrogates):
            for column, threshold in splits[["column", "threshold"]].tolist():
                cuts[column].add(threshold)
        for column in cuts:
            variable = schema.predictors[column]
            try:
                if variable.is_factor:
                    predictors[column] = translator.predictor(variable)
                else:
                    sql, moved = translator.compared(variable, list(cuts[column]))
                    predictors[column] = sql, []
                    self.cuts[column] = {cut: dialect.number(there) for cut, there in moved.items()}
            except NoSqlForm as reason:
                raise ValueError(
                    f"{variable.name!r} has no SQL form: {reason}. You can also compute it as a column of "
                    "numbers or text, and fit to that"
                ) from None
        spellings = Counter(name.encode(errors="replace").lower() for name in translator.columns)
        if dialect.name != "postgres" and (twins := [name for name in spellings if spellings[name] > 1]):
            raise ValueError(
                f"several columns are called {twins[0].decode()!r} but for their case, which SQLite and "
                "DuckDB ignore; rename one, or give dialect='postgres'"
            )
        deepest = max((_symbols(sql) for sql, _ in predictors.values()), default=0)
        symbols = _SYMBOLS["CASE"] * self.orders[0] + _SYMBOLS_FOR_A_SPLIT + deepest
        if dialect.covers("sqlite") and symbols > _SQLITE_SYMBOLS:
            raise ValueError(
                "the SQL of this tree and its terms would nest too deeply for SQLite; prune the tree, "
                "compute the terms as columns, or give dialect='duckdb' or 'postgres'"
            )

    def write(self) -> str:
        parts = []
        # A text to write, or a subtree with its indent and the columns known to have a value there.
        waiting: list[Any] = [(0, "\n", 0)]
        while waiting:
            entry = waiting.pop()
            if isinstance(entry, str):
                parts.append(entry)
            elif self.orders[entry[0]]:
                waiting += reversed(self._case(*entry))
            else:
                parts.append(self._prediction(entry[0]))
        return "".join(parts) if self.classes else double("".join(parts))

    def _case(self, node: int, indent: str, present: int) -> list[Any]:
        """The pieces of the CASE that follows the deepest path from `node`."""
        inner, pieces = indent + "  ", list[Any](["CASE"])
        while self.orders[node]:
            column, _, low, high, fallback = self.splits[node]
            leaving, staying = (low, high) if self.orders[low] <= self.orders[high] else (high, low)
            default = {LOW: low, HIGH: high}.get(fallback)
            known = bool(present >> column & 1)
            leaves, lost = self._tests(node, leaving, default == leaving, known)
            if default is None and not len(self.view.nodes.surrogates_of(node)):
                present |= 1 << column
            pieces += [f"{inner}WHEN {leaves} THEN ", (leaving, inner, present)]
            if fallback == NEITHER and lost:
                pieces.append(f"{inner}WHEN {lost} THEN {self._prediction(node)}")
            node = staying
        return [*pieces, f"{inner}ELSE {self._prediction(node)}{indent}END"]

    def _prediction(self, node: int) -> str:
        value = self.view.value[node]
        return self.classes[int(value)] if self.classes else self.dialect.number(value)

    def _tests(self, node: int, child: int, by_default: bool, known: bool) -> tuple[str, str | None]:
        """Whether a row goes to `child`, and whether one that does not has no way to go."""
        nodes, (column, threshold, low, _, _) = self.view.nodes, self.splits[node]
        value, literals = self.predictors[column]
        if len(surrogates := nodes.surrogates_of(node)):
            votes = [self._vote(split, child) for split in (nodes.splits[node], *surrogates)]
            return _first_known(votes + [TRUE] * by_default), f"{_first_known(votes)} IS NULL"
        gap = f"{value} IS NULL"
        if not literals:
            test = self._comparison(column, threshold, child == low)
            return f"{gap} OR {test}" if by_default else test, None if known else gap
        own, other = self._levels(nodes.splits[node], child)
        not_other = f"{gap} OR NOT {among(value, other)}"
        return not_other if by_default else among(value, own), not_other

    def _vote(self, split: np.void, child: int) -> str:
        """Whether one split sends a row to `child`. It is NULL if the split cannot place the row."""
        value, literals = self.predictors[int(split["column"])]
        if not literals:
            return self._comparison(int(split["column"]), float(split["threshold"]), split["low"] == child)
        own, other = self._levels(split, child)
        return f"CASE WHEN {among(value, own)} THEN {TRUE} WHEN {among(value, other)} THEN {FALSE} END"

    def _comparison(self, column: int, threshold: float, low: bool) -> str:
        return f"{self.predictors[column][0]} {'<' if low else '>='} {self.cuts[column][threshold]}"

    def _levels(self, split: np.void, child: int) -> list[list[str | None]]:
        """The literals of the levels that go to `child`, and of those that go to the other child."""
        literals = self.predictors[int(split["column"])][1]
        sides = [[literals[level] for level in side.levels or ()] for side in split_sides(self.view, split)]
        return sides if split["low"] == child else sides[::-1]


def _strahler_numbers(splits: list[tuple[Any, ...]]) -> list[int]:
    orders = [0] * len(splits)
    for node in reversed(range(len(splits))):
        column, _, low, high, _ = splits[node]
        if column >= 0:
            orders[node] = max(orders[low], orders[high]) + (orders[low] == orders[high])
    return orders


def _class_literals(view: TreeView, dialect: Dialect) -> list[str]:
    """The classes as the user holds them if all are booleans or numbers, and otherwise as their labels."""
    values = view.schema.response.values[: len(view.classes)] if view.schema.response else ()
    types = set(map(type, values))
    if types == {bool}:
        return [TRUE if value else FALSE for value in values]
    if types == {int}:
        return list(map(str, values))
    if types and types <= {int, float}:
        return [double(dialect.number(value)) for value in values]
    return list(map(dialect.text, view.classes))


def _first_known(votes: list[str]) -> str:
    while len(votes) > _MOST_ARGUMENTS:
        votes = [
            _first_known(votes[at : at + _MOST_ARGUMENTS]) for at in range(0, len(votes), _MOST_ARGUMENTS)
        ]
    return f"COALESCE({', '.join(votes)})" if len(votes) > 1 else votes[0]


def _symbols(sql: str) -> int:
    """About the most symbols that SQLite's parser holds while it reads `sql`."""
    held, most = [0], 0
    for token in _TOKEN.findall(sql):
        if token in _SYMBOLS:
            held.append(held[-1] + _SYMBOLS[token])
            most = max(most, held[-1])
        elif token in ("END", ")"):
            held.pop()
    return most
