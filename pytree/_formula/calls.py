"""Matching a call's arguments to a function of the table, and naming the call in its errors."""

from __future__ import annotations

import keyword
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pytree._checks import nearest
from pytree._formula.functions import Function
from pytree._formula.syntax import Call, Name, Node, brief


@contextmanager
def inside(node: Call) -> Iterator[None]:
    """Name the call in any error that its function raises."""
    try:
        yield
    except (TypeError, ValueError, LookupError, ArithmeticError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"in {brief(node.text)}: {error}") from None


def bind(node: Call, function: Function) -> Any:
    """Match a call's arguments to parameters, by name or its start and then by position, as R does."""
    parameters = function.signature.parameters
    positional: list[Node] = []
    named: dict[str, Node] = {}
    with inside(node):
        for given, argument in zip(
            node.keywords or [None] * len(node.arguments), node.arguments, strict=True
        ):
            if given is None or node.function in ("c", "cbind"):
                positional.append(argument)
                continue
            name = given.lower().replace(".", "_")
            name += "_" * keyword.iskeyword(name)
            starting = [full for full in parameters if full.startswith(name)]
            if name not in parameters and len(starting) == 1:
                name = starting[0]
            if name not in parameters or name in named:
                raise TypeError(f"the argument {given!r} is unknown or repeated.{nearest(name, parameters)}")
            named[name] = argument
        if named and all(each.kind != each.VAR_POSITIONAL for each in parameters.values()):
            for name, parameter in parameters.items():
                if positional and name not in named and parameter.kind != parameter.KEYWORD_ONLY:
                    named[name] = positional.pop(0)
        bound = function.signature.bind(*positional, **named)
        for name, given in bound.arguments.items():
            required = parameters[name].default is parameters[name].empty and node.function != "np.clip"
            if required and isinstance(given, Node) and given.text == "NULL":
                raise TypeError(f"{name.rstrip('_')} must not be NULL")
        return bound


def column_names(node: Call) -> tuple[str, ...]:
    """What `cbind` calls its columns: by keyword or by name, and otherwise by number."""
    keywords = node.keywords or [None] * len(node.arguments)
    names = [
        given or (argument.name if isinstance(argument, Name) else str(at + 1))
        for at, (given, argument) in enumerate(zip(keywords, node.arguments, strict=True))
    ]
    return tuple(names if len(set(names)) == len(names) else (str(at + 1) for at in range(len(names))))
