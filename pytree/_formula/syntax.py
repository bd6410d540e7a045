"""The syntax tree of an expression. Each node knows its `text` as R writes it, which parses back to it."""

from __future__ import annotations

import math
import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field

from pytree._formula import limits
from pytree._r.numbers import format_number
from pytree._r.text import escape

# Any character past ASCII may be in a name, but for spaces and the marks that typeset notes use as operators.
_LETTER = r"[^\x00-\x40\x5b-\x60\x7b-\x7f\s\u2018\u2019\u201c\u201d\u223c\u02dc\u2212\u02c6]"
NAME = rf"(?:{_LETTER}|_|\.(?![0-9]))(?:{_LETTER}|[0-9_.])*"
WORDS: dict[str, float | bool | None] = {
    **{"TRUE": True, "True": True, "FALSE": False, "False": False, "NULL": None, "None": None},
    **{"NA": math.nan, "NaN": math.nan, "Inf": math.inf},
}
_RESERVED = {*WORDS, "not", "in", "if", "else", "for", "while", "repeat", "break", "next", "function"}
_is_name = re.compile(NAME).fullmatch

# R's precedence, loosest first. A sign binds between `:` and `^`, and `!` between `&` and the comparisons.
NOT, COMPARISON, PRODUCT, SPECIAL, SIGN = 3, 4, 6, 7, 9
PRECEDENCE = {
    **{"|": 1, "&": 2, "+": 5, "-": 5, "*": PRODUCT, "/": PRODUCT, ":": 8, "^": 10},
    **dict.fromkeys(("==", "!=", "<", "<=", ">", ">="), COMPARISON),
    **dict.fromkeys(("%%", "%/%", "%in%"), SPECIAL),
}
_UNSPACED = ("/", "^", ":", "%%", "%/%")


@dataclass(frozen=True, eq=False, repr=False)
class Node:
    """A piece of an expression. Two are equal if their `text` is."""

    text: str = field(init=False)

    @property
    def label(self) -> str:
        """What R calls it as a term."""
        return self.text

    def walk(self, stop: Container[str] = ()) -> Iterator[Node]:
        """This node and all below it, without entering a node whose text is in `stop`."""
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            if isinstance(node, Call) and node.text not in stop:
                waiting.extend(reversed(node.arguments))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and self.text == other.text

    def __hash__(self) -> int:
        return hash(self.text)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.text}>"

    def __deepcopy__(self, memo: object) -> Node:
        return self


@dataclass(frozen=True, eq=False, repr=False)
class Literal(Node):
    """A number, a string, TRUE or FALSE. NA is NaN, and NULL is None."""

    value: float | str | bool | None

    def __post_init__(self) -> None:
        value = self.value
        if isinstance(value, str):
            text = escape(value, quote=True)
        elif isinstance(value, float):
            text = "NA" if math.isnan(value) else format_number(value, 15)
            if math.isfinite(value) and float(text) != value:
                text = repr(value)
        else:
            text = "NULL" if value is None else str(value).upper()
        object.__setattr__(self, "text", text)


@dataclass(frozen=True, eq=False, repr=False)
class Name(Node):
    """A column, or a variable of the caller."""

    name: str

    def __post_init__(self) -> None:
        object.__setattr__(self, "text", _quoted(self.name))

    @property
    def label(self) -> str:
        return self.name


@dataclass(frozen=True, eq=False, repr=False)
class Member(Node):
    """`table$name`: a column of one of the caller's tables, or an entry of a dict."""

    table: str
    name: str

    def __post_init__(self) -> None:
        object.__setattr__(self, "text", f"{_quoted(self.table)}${_quoted(self.name)}")


@dataclass(frozen=True, eq=False, repr=False)
class Call(Node):
    """A function, an operator in R's spelling, or "(".

    A run of one operator, such as `a - b - c`, is a single call that folds from the left.
    `keywords` is empty, or has each argument's name or None.
    """

    function: str
    arguments: tuple[Node, ...]
    keywords: tuple[str | None, ...] = ()
    depth: int = field(init=False)

    def __post_init__(self) -> None:
        depth = 1 + max((node.depth for node in self.arguments if isinstance(node, Call)), default=0)
        check_nesting(depth)
        object.__setattr__(self, "depth", depth)
        object.__setattr__(self, "text", self._write())

    @property
    def is_operator(self) -> bool:
        """Whether it is written between or before its arguments."""
        return self.function in PRECEDENCE or self.function == "!"

    def _write(self) -> str:
        texts = [node.text for node in self.arguments]
        if self.function == "(":
            return f"({texts[0]})"
        if self.is_operator:
            if len(texts) == 1:
                return self.function + texts[0]
            return (self.function if self.function in _UNSPACED else f" {self.function} ").join(texts)
        for at, keyword in enumerate(self.keywords):
            if keyword is not None:
                texts[at] = f"{_quoted(keyword)} = {texts[at]}"
        return f"{self.function}({', '.join(texts)})"


def check_nesting(depth: int) -> None:
    """Refuse an expression that is nested deeply enough to strain Python's stack."""
    limits.check("the formula's nesting", depth, limits.NESTING, "compute part of it as a column")


def brief(text: str) -> str:
    """`text`, cut short for a message."""
    return text if len(text) <= 80 else text[:77] + "..."


def _quoted(name: str) -> str:
    if _is_name(name) and name not in _RESERVED:
        return name
    return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"
