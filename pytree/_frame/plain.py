"""A `Schema` as data that JSON can hold, and back. Reading checks all it is given, and runs nothing.

Saved models hold this layout, so a field may be added to it, but never changed or removed.
"""

from __future__ import annotations

import datetime
import math
import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from pytree._formula import dates
from pytree._formula.functions import FUNCTIONS
from pytree._formula.memory import Memory
from pytree._formula.parse import parse_expression
from pytree._formula.syntax import Call, Node
from pytree._formula.vector import Vector, level_label, listed
from pytree._frame.schema import Schema, Variable

_PREDICTOR_KINDS = ("numeric", "boolean", "date", "duration", "factor", "ordered")
_KINDS = (*_PREDICTOR_KINDS, "matrix", "surv")
# pandas would open any file named after "dateutil/".
_ZONE = re.compile(r"(?!dateutil/)[A-Za-z][\w+\-:/]*")
_STATE_TYPES: dict[str, Any] = {
    **dict.fromkeys(("center", "scale", "shift"), float),
    **dict.fromkeys(("right", "include_lowest", "intercept"), bool),
    **dict.fromkeys(("breaks", "alpha", "norms2", "knots", "bounds"), list),
    **dict.fromkeys(("levels", "labels"), (list, type(None))),
    "degree": int,
}
_STATE_KEYS = [
    *(set(), {"levels"}, {"levels", "labels"}, {"center", "scale"}, {"shift"}, {"alpha", "norms2"}),
    *({"breaks", "right", "include_lowest", "labels"}, {"knots", "bounds", "degree", "intercept"}),
]


class _LacksFunctions(ValueError):
    """The data is sound, but the caller must supply functions."""


def schema_to_data(schema: Schema) -> dict[str, Any]:
    """Dicts, lists, strings and finite numbers. Of the caller's own functions, only the names are kept."""
    memory = schema.memory
    return {
        "predictors": [_write_variable(variable) for variable in schema.predictors],
        "response": schema.response and _write_variable(schema.response),
        "offsets": [node.text for node in schema.offsets],
        "formula": schema.formula,
        "positional": schema.positional,
        "constants": {text: _write_vector(vector) for text, vector in memory.constants.items()},
        "inputs": {text: _write_vector(vector) for text, vector in memory.inputs.items()},
        "learned": {
            text: {key: value_to_data(value) for key, value in state.items()}
            for text, state in memory.learned.items()
        },
        "renamed": dict(memory.renamed),
        "objects": {text: value_to_data(value, text) for text, value in memory.objects.items()},
    }


def schema_from_data(data: Any, functions: Mapping[str, Callable[..., Any]] | None = None) -> Schema:
    """The schema that `schema_to_data` wrote, or a ValueError.

    A call resolves only in the table of formula functions, or in `functions`.
    """
    try:
        return _read_schema(data, functions or {})
    except _LacksFunctions as error:
        raise ValueError(str(error)) from None
    except (ValueError, TypeError, LookupError, ArithmeticError, AttributeError, RecursionError) as error:
        raise ValueError(
            f"the saved description of the model's variables is damaged ({error!r:.200})"
        ) from None


def _read_schema(data: Any, functions: Mapping[str, Callable[..., Any]]) -> Schema:
    predictors = tuple(_read_variable(each, _PREDICTOR_KINDS) for each in _typed(data["predictors"], list))
    response = None if data["response"] is None else _read_variable(data["response"], _KINDS)
    offsets = tuple(map(parse_expression, _strings(data["offsets"])))
    _require(all(variable.expression for variable in predictors), "a predictor has no expression")
    _require(len({variable.name for variable in predictors}) == len(predictors), "a name is repeated")
    memory = Memory(
        {text: _read_vector(each) for text, each in data["constants"].items()},
        {text: _read_state(each) for text, each in data["learned"].items()},
        {text: _read_vector(each) for text, each in data["inputs"].items()},
        {text: _typed(name, str) for text, name in data["renamed"].items()},
        objects={text: value_from_data(each) for text, each in data["objects"].items()},
    )
    expressions = [variable.expression for variable in (*predictors, response) if variable]
    _resolve_calls([*filter(None, expressions), *offsets], memory, functions)
    inputs = memory.variables(node for node in expressions if isinstance(node, Call))
    _require(all(node.text in memory.inputs for node in inputs), "the kind of a column is lost")
    formula = _typed(data["formula"], (str, type(None)))
    return Schema(predictors, response, offsets, formula, memory, _typed(data["positional"], bool))


def _resolve_calls(roots: list[Node], memory: Memory, functions: Mapping[str, Callable[..., Any]]) -> None:
    lacking = set()
    for node in (node for root in roots for node in root.walk(memory.constants)):
        if not isinstance(node, Call) or node.is_operator or node.text in memory.constants:
            continue
        if node.function in FUNCTIONS:
            known = FUNCTIONS[node.function]
            _require(not known.learns or node.text in memory.learned, "what a call learned is lost")
            _require(not known.summary or node.function == "c", "the value of a summary is lost")
        elif callable(functions.get(node.function)):
            memory.functions[node.function] = functions[node.function]
        else:
            lacking.add(node.function)
    if lacking:
        names = sorted(lacking)
        raise _LacksFunctions(
            f"the model's formula calls {listed(names)}, and a saved model holds no code; "
            f"give each such function, as in functions={{{names[0]!r}: ...}}"
        )


def _require(holds: Any, problem: str) -> None:
    if not holds:
        raise ValueError(problem)


def _typed(value: Any, kinds: Any) -> Any:
    _require(isinstance(value, kinds), f"{type(value).__name__} is the wrong type")
    return value


def _strings(value: Any) -> tuple[str, ...]:
    return tuple(_typed(each, str) for each in _typed(value, list))


def read_zone(zone: Any) -> str | None:
    """The name of a time zone, once it is sure to be only that."""
    if zone is not None:
        _require(_ZONE.fullmatch(zone), "a time zone is not valid")
        pd.Timestamp(0, tz=zone)
    return zone


def _read_levels(value: Any) -> tuple[Any, ...]:
    levels = tuple(value_from_data(_typed(value, list)))
    _require(len(set(levels)) == len(levels) and not any(pd.isna(each) for each in levels), "bad levels")
    return levels


def _write_variable(variable: Variable) -> dict[str, Any]:
    """Fields at their defaults are left out, which keeps a wide model's file short."""
    optional = {
        "levels": list(variable.levels),
        "values": [] if variable.values == variable.levels else value_to_data(list(variable.values)),
        "expression": variable.expression and variable.expression.text,
        "part": variable.part,
        "columns": list(variable.columns),
        "zone": variable.zone,
        "missing_level": variable.missing_level,
        "categories": value_to_data(list(variable.categories)),
    }
    given = {key: value for key, value in optional.items() if value not in (None, [])}
    return {"name": variable.name, "kind": variable.kind, **given}


def _read_variable(data: Any, kinds: tuple[str, ...]) -> Variable:
    levels = _strings(data.get("levels", []))
    variable = Variable(
        _typed(data["name"], str),
        data["kind"],
        levels,
        _read_levels(data.get("values", list(levels))),
        parse_expression(_typed(data["expression"], str)) if "expression" in data else None,
        _typed(data.get("part"), (int, type(None))),
        _strings(data.get("columns", [])),
        read_zone(data.get("zone")),
        _typed(data.get("missing_level"), (int, type(None))),
        _read_levels(data.get("categories", [])),
    )
    _require(variable.kind in kinds and (variable.is_factor or not levels), "a kind is not valid")
    _require(bool(variable.columns) == (variable.kind in ("matrix", "surv")), "columns are not valid")
    _require(len(variable.values) == len(levels) == len(set(levels)), "the levels do not agree")
    _require(not variable.categories or set(variable.values) <= set(variable.categories), "a level is lost")
    _require(variable.missing_level in (None, *range(len(levels))), "the level for gaps is out of range")
    _require((variable.part or 0) >= 0, "a column is out of range")
    return variable


def _write_vector(vector: Vector) -> dict[str, Any]:
    return {
        "values": value_to_data(vector.values.ravel().tolist()),
        "kind": vector.kind,
        "levels": value_to_data(list(vector.levels)),
        "zone": vector.zone,
        "names": list(vector.names),
        "text": vector.text,
    }


def _read_vector(data: Any) -> Vector:
    values = np.array(
        [_typed(each, (int, float)) for each in value_from_data(data["values"])], dtype=np.float64
    )
    names = _strings(data["names"])
    vector = Vector(
        values.reshape(-1, len(names)) if names else values,
        data["kind"],
        _read_levels(data["levels"]),
        read_zone(data["zone"]),
        names,
        _typed(data["text"], bool),
    )
    _require(vector.kind in _KINDS and bool(names) == (vector.kind not in _PREDICTOR_KINDS), "a bad kind")
    present = values[~np.isnan(values)]
    _require(not vector.is_factor or np.isin(present, np.arange(len(vector.levels))).all(), "a bad level")
    return vector


def _read_state(data: Any) -> dict[str, Any]:
    state = {key: _typed(value_from_data(value), _STATE_TYPES[key]) for key, value in data.items()}
    _require(state.keys() in _STATE_KEYS, "what a call learned is incomplete")
    for key, value in state.items():
        if _STATE_TYPES[key] is list:
            _require(all(isinstance(each, (int, float)) for each in value), f"{key} must be numbers")
        elif isinstance(value, list):
            hash(tuple(value))
    return state


def value_to_data(value: Any, name: str | None = None) -> Any:
    """Plain data. A level of any other type is kept as its label, and the variable `name` is refused."""
    if isinstance(value, (np.number, np.bool_, np.str_)):
        value = value.item()
    if value is None or type(value) in (str, bool, int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else {"float": repr(value)}
    if isinstance(value, list):
        return [value_to_data(each, name) for each in value]
    for tag, (kind, parts, _) in _TAGGED.items():
        if isinstance(value, kind):
            return {tag: value_to_data(parts(value), name)}
    if name is None:
        return level_label(value)
    raise TypeError(
        f"the formula's variable {name!r} holds a {type(value).__name__}, which cannot be saved as data; "
        "use it inside your function, and do not pass it in the formula"
    )


def value_from_data(data: Any) -> Any:
    """The value that `value_to_data` wrote."""
    if isinstance(data, list):
        return [value_from_data(each) for each in data]
    if not isinstance(data, dict):
        return _typed(data, (str, int, float, type(None)))
    ((tag, parts),) = data.items()
    return _TAGGED[tag][2](value_from_data(parts))


def _read_moment(parts: list[Any]) -> pd.Timestamp:
    moment = pd.Timestamp(_typed(parts[0], str))
    return moment.tz_convert(read_zone(parts[1])) if parts[1] else moment


# For each tag: the type, its parts as plain data, and the way back.
_TAGGED: dict[str, tuple[Any, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "float": (float, repr, float),
    "tuple": (tuple, list, tuple),
    "set": ((set, frozenset), lambda items: sorted(items, key=repr), frozenset),
    "dict": (dict, lambda items: [list(pair) for pair in items.items()], dict),
    "array": (np.ndarray, np.ndarray.tolist, np.array),
    "series": (
        pd.Series,
        lambda items: [items.tolist(), items.index.tolist()],
        lambda both: pd.Series(both[0], both[1]),
    ),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "decimal": (Decimal, str, Decimal),
    "moment": (
        datetime.datetime,
        lambda moment: [moment.isoformat(), moment.tzinfo and dates.zone_name(moment.tzinfo)],
        _read_moment,
    ),
    "date": (datetime.date, datetime.date.isoformat, datetime.date.fromisoformat),
    "duration": (datetime.timedelta, lambda length: str(pd.Timedelta(length)), pd.Timedelta),
    "interval": (
        pd.Interval,
        lambda ends: [ends.left, ends.right, ends.closed],
        lambda ends: pd.Interval(*ends),
    ),
    "period": (pd.Period, lambda period: [str(period), period.freqstr], lambda both: pd.Period(*both[:2])),
}
