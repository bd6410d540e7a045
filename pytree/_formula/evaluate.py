"""The interpreter. It reaches nothing but columns, variables and functions by name."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NoReturn, Protocol

import numpy as np
import pandas as pd

from pytree._checks import nearest, warn
from pytree._formula import limits, operators
from pytree._formula.calls import bind, column_names, inside
from pytree._formula.functions import CONSTANTS, FUNCTIONS, Function
from pytree._formula.levels import conform
from pytree._formula.memory import Memory
from pytree._formula.reading import is_sequence, read_vector
from pytree._formula.syntax import Call, Literal, Member, Name, Node, brief
from pytree._formula.transforms import State
from pytree._formula.vector import Vector, listed

# A value, and whether it has one entry for each row.
_Value = tuple[Vector, bool]


class Columns(Protocol):
    """What the interpreter asks of a table."""

    argument: str
    names: tuple[str, ...]
    n_rows: int

    @property
    def index(self) -> pd.Index: ...

    def __contains__(self, name: str) -> bool: ...

    def read(self, name: str) -> Vector: ...

    def unread(self, name: str) -> Any: ...

    def adopt(self, name: str, value: Any) -> Vector | None: ...


class Evaluator:
    """Evaluates expressions on one table: in training with the caller's `scope`, or later with a `memory`."""

    def __init__(
        self, table: Columns, memory: Memory | None = None, scope: Mapping[str, Any] | None = None
    ) -> None:
        self.table = table
        self.training = memory is None
        self.memory = Memory() if memory is None else memory
        self.scope = {} if scope is None else scope
        # Factors and matrices cost enough to compute only once.
        self._kept: dict[str, Vector] = {}
        self._constant_values = 0
        self._computed = False

    def term(self, node: Node) -> Vector:
        """A value for each row. A plain column of numbers keeps its own dtype."""
        if isinstance(node, (Name, Member)) and not self.training:
            vector = self.table.read(self.memory.column(node))
            return self._as_trained(node, vector) if vector.names else vector
        if isinstance(node, Name) and node.name in self.table and node.text not in self.memory.constants:
            return self.table.read(node.name)
        if isinstance(node, Call) and node.text in self._kept:
            return self._kept[node.text]
        vector, per_row = self.value(node)
        if not per_row:
            self._wrong_length(node, vector)
        if vector.names:
            self._kept[node.text] = vector
        return vector

    def removed(self, node: Node) -> Any:
        """A variable that only `na_action` sees, so that a column of any type will do."""
        if isinstance(node, Name) and node.name in self.table:
            return self.table.unread(node.name)
        vector = self.term(node)
        return vector.values.sum(axis=1) if vector.names else vector.to_array()

    def value(self, node: Node) -> _Value:
        """Any expression, and whether it has a value for each row."""
        self._computed = True
        with np.errstate(all="ignore"):
            return self._value(node, False)

    def require(self, names: Sequence[str]) -> None:
        """Refuse new data that lacks any of these columns."""
        lacking = [name for name in names if name not in self.table]
        if lacking:
            others = set(self.table.names).difference(names)
            raise ValueError(
                f"{self.table.argument} lacks the column{'s' * (len(lacking) > 1)} {listed(lacking)}, which "
                f"the model needs.{nearest(lacking[0], sorted(others)) or self._columns_hint()}"
            )

    def remember(self, nodes: Sequence[Node]) -> Memory:
        """The part of the memory that new rows will need for these expressions."""
        return self.memory.needed_by(nodes) if self._computed else self.memory

    def _value(self, node: Node, constant: bool) -> _Value:
        """`constant` marks a place, such as `breaks`, where a variable is a constant whatever its length."""
        if node.text in self.memory.constants:
            return self.memory.constants[node.text], False
        if isinstance(node, Literal):
            return read_vector(node.text, None if node.text == "NA" else node.value), False
        if isinstance(node, (Name, Member)):
            return self._variable(node, constant)
        assert isinstance(node, Call)
        if node.is_operator and node.function not in FUNCTIONS:
            return self._operation(node, constant)
        if node.function == "%in%" and len(node.arguments) > 2:
            raise ValueError(f"in {brief(node.text)}: %in% does not chain; add brackets")
        if node.function in FUNCTIONS:
            return self._builtin(node, FUNCTIONS[node.function], constant)
        return self._own_function(node)

    def _variable(self, node: Name | Member, constant: bool) -> _Value:
        if node.text in self._kept:
            return self._kept[node.text], True
        if not self.training:
            vector = self._as_trained(node, self.table.read(self.memory.column(node)))
        elif isinstance(node, Name) and node.name in self.table:
            vector = self.table.read(node.name)
        else:
            found = self._from_caller(node)
            adopted = None if constant and node.text not in self.memory.inputs else self._adopt(node, found)
            if adopted is None:
                vector = read_vector(node.label, found)
                return self._keep_constant(node, vector), False
            vector = adopted
            if node.name in self.table and np.array_equal(
                vector.values, self.table.read(node.name).values, True
            ):
                self.memory.renamed[node.text] = node.name
        vector = vector.doubles()
        if self.training:
            empty = vector.holding(np.empty((0, *vector.values.shape[1:])))
            self.memory.inputs[node.text] = replace(empty, levels=()) if vector.text else empty
        if vector.is_factor:
            self._kept[node.text] = vector
        return vector, True

    def _adopt(self, node: Node, found: Any) -> Vector | None:
        return self.table.adopt(node.label, found) if is_sequence(found) else None

    def _keep_constant(self, node: Node, vector: Vector) -> Vector:
        kept = vector.holding(vector.values.astype(np.float64))
        if self.training:
            self.memory.constants[node.text] = kept
        return kept

    def _as_trained(self, node: Name | Member, vector: Vector) -> Vector:
        trained = self.memory.inputs.get(node.text)
        if trained is None:
            return vector
        if trained.kind == "factor":
            vector = vector.as_factor()
            # A new level is still unequal to "a" in `g == "a"`, so it follows the training levels.
            factor = vector if trained.text else operators.unite([trained, vector])[1]
            return replace(factor, kind="factor", text=trained.text)
        return conform(node.label, vector, trained)

    def _from_caller(self, node: Name | Member) -> Any:
        name = node.name if isinstance(node, Name) else node.table
        if name in self.scope and not callable(self.scope[name]):
            found = self.scope[name]
        elif name in CONSTANTS:
            found = CONSTANTS[name]
        else:
            self._unknown(name)
        if isinstance(node, Name):
            return found
        keys = found if isinstance(found, Mapping) else getattr(found, "column_names", None)
        keys = getattr(found, "columns", None) if keys is None else keys
        if keys is None:
            raise TypeError(f"in {brief(node.text)}: {name!r} is a {type(found).__name__}, and not a table")
        names = {str(key): key for key in keys}
        if node.name not in names:
            raise ValueError(f"{name!r} has no column {node.name!r}.{nearest(node.name, names)}")
        return found[names[node.name]]

    def _unknown(self, name: str) -> NoReturn:
        if name == ".":
            raise ValueError("'.' stands for columns only among the terms, as in 'y ~ . - x'")
        table, _, column = name.partition(".")
        hint = nearest(name[:200], self.table.names)
        if name in self.table.index.names:
            hint = " It is in the data's index, which reset_index() turns into columns."
        elif column and hasattr(self.scope.get(table), "columns"):
            hint = f" Write {table}${column} for a column of {table}."
        place = "a column of data or a variable" if self.table.names else "a variable, and no data was given"
        raise ValueError(f"{brief(name)!r} is not {place}.{hint or self._columns_hint()}")

    def _columns_hint(self) -> str:
        return f" The columns are {listed(self.table.names, 10)}." if self.table.names else ""

    def _wrong_length(self, node: Node, vector: Vector) -> NoReturn:
        rows = f"each of the {self.table.n_rows:,} rows" if self.table.n_rows else "each row"
        has = "is a constant" if len(vector) == 1 else f"has {len(vector):,} values"
        if len(vector) > self.table.n_rows > 0:
            has += "; make it a column before taking rows from the data, or choose the rows with subset="
        raise ValueError(f"{brief(node.label)!r} must have a value for {rows}, but it {has}")

    def _check_lengths(self, nodes: Sequence[Node], values: Sequence[_Value]) -> bool:
        """Whether any value is per row. Nothing but a single value is recycled."""
        per_row = any(rows for _, rows in values)
        longest = max((len(vector) for vector, _ in values), default=1)
        for node, (vector, rows) in zip(nodes, values, strict=True):
            if per_row and not rows and len(vector) != 1:
                self._wrong_length(node, vector)
            if not per_row and len(vector) not in (1, longest):
                raise ValueError(f"{brief(node.text)} has {len(vector)} values, where {longest} are needed")
        return per_row

    def _operation(self, node: Call, constant: bool) -> _Value:
        result, per_row = self._value(node.arguments[0], constant)
        if len(node.arguments) == 1:
            with inside(node):
                result = operators.prefix(node.function, result)
        for argument in node.arguments[1:]:
            right = self._value(argument, constant)
            per_row = self._check_lengths([node.arguments[0], argument], [(result, per_row), right])
            with inside(node):
                result = operators.BINARY[node.function](result, right[0])
            self._spend(result, per_row)
        return result, per_row

    def _builtin(self, node: Call, function: Function, constant: bool) -> _Value:
        bound = bind(node, function)
        row_parameters = list(function.signature.parameters)[: function.rows]
        nodes: list[Node] = []
        values: list[_Value] = []

        def evaluate(argument: Node, rows: bool) -> Vector | None:
            if argument.text == "NULL" and (not rows or node.function == "np.clip"):
                return None
            vector, per_row = self._value(argument, constant or not rows)
            if per_row and not rows:
                raise ValueError(
                    f"in {brief(node.text)}: {brief(argument.text)} has a value for each row, where a "
                    "constant is needed; use a summary of it, such as unique() or quantile()"
                )
            if rows:
                nodes.append(argument)
                values.append((vector, per_row))
            return vector

        for name, given in bound.arguments.items():
            rows = name in row_parameters
            many = isinstance(given, tuple)
            bound.arguments[name] = (
                [evaluate(each, rows) for each in given] if many else evaluate(given, rows)
            )
        per_row = not function.summary and self._check_lengths(nodes, values)
        state = State(self.memory.learned.get(node.text, ()))
        state.call = brief(node.text)
        with inside(node):
            result = function.run(*([state] if function.learns else []), *bound.args, **bound.kwargs)
        if function.restricted:
            _warn_of_undefined(node, values[0][0], result)
        if function.learns and self.training:
            self.memory.learned[node.text] = dict(state)
        if node.function == "cbind" and result.names:
            result = replace(result, names=column_names(node))
        self._spend(result, per_row)
        if function.summary and (node.function != "c" or any(rows for _, rows in values)):
            result = self._keep_constant(node, result)
        return result, per_row

    def _spend(self, result: Vector, per_row: bool) -> None:
        if not per_row:
            self._constant_values += result.values.size
            limits.check("the number of constant values", self._constant_values, limits.CONSTANT_VALUES)

    def _own_function(self, node: Call) -> _Value:
        """Call a function of the caller's, with a Series for each argument that has a value per row."""
        name = node.function
        function = self.scope.get(name) if self.training else self.memory.functions.get(name)
        if not callable(function):
            hint = nearest(name[:200], FUNCTIONS)
            if name == "offset":
                hint = " offset() must be a term of its own."
            elif "." in name and not hint:
                hint = " Give a module's function a plain name first, as in f = module.function."
            raise ValueError(f"{brief(name)!r} is not a function of formulas or of the caller.{hint}")
        if self.training:
            self.memory.functions[name] = function
        given = [self._own_argument(argument) for argument in node.arguments]
        pairs = list(zip(node.keywords or [None] * len(given), (value for value, _ in given), strict=True))
        try:
            returned = function(
                *(v for k, v in pairs if k is None), **{k: v for k, v in pairs if k is not None}
            )
        except Exception as error:
            error.add_note(f"raised by {brief(node.text)} in the formula")
            raise
        result = read_vector(node.text, returned).doubles()
        if is_sequence(returned) and len(result) == self.table.n_rows and any(rows for _, rows in given):
            if isinstance(returned, pd.Series) and returned.index.sort_values().equals(
                pd.RangeIndex(len(result))
            ):
                result = result.holding(result.values[returned.index.argsort()])
            return result, True
        return self._keep_constant(node, result), False

    def _own_argument(self, node: Node) -> tuple[Any, bool]:
        if node.text in self.memory.objects:
            return self.memory.objects[node.text], False
        if self.training and isinstance(node, (Name, Member)) and node.label not in self.table:
            found = self._from_caller(node)
            if self._adopt(node, found) is None:
                is_data = isinstance(found, (list, dict, set, np.ndarray, pd.Series, pd.DataFrame))
                return self.memory.objects.setdefault(
                    node.text, copy.deepcopy(found) if is_data else found
                ), False
        if node.text == "NULL":
            return None, False
        vector, per_row = self._value(node, False)
        if vector.names:
            return vector.values.copy(), per_row
        if per_row:
            return pd.Series(vector.to_array(), name=node.label, copy=True), True
        items = vector.to_array().tolist()
        items = [int(item) if isinstance(item, float) and item.is_integer() else item for item in items]
        return items[0] if len(items) == 1 else items, False


def _warn_of_undefined(node: Call, given: Vector, result: Vector) -> None:
    undefined = given.values[np.isnan(result.values) & ~np.isnan(given.values)]
    if len(undefined):
        warn(
            f"{brief(node.text)} is undefined for {listed(undefined.tolist(), 3)}, and so counts as "
            "missing there; shift or correct those values"
        )
