"""Term algebra: which expressions of a formula are predictors, offsets or removed."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from pytree._checks import warn
from pytree._formula import limits
from pytree._formula.parse import parse_formula, unquoted
from pytree._formula.syntax import Call, Literal, Member, Name, Node, brief

# An ordered set of terms. A term is the texts of its variables, under a key that ignores their order.
_TermSet = dict[frozenset[str], tuple[str, ...]]
_CROSSINGS = {"*": "*", ":": ":", "/": "/", "^": "^", "%in%": "in"}
_SEVERAL_WORDS = re.compile(r"\w[\w.]*+[- /:+]++\w")


@dataclass(frozen=True)
class Terms:
    """A formula with its `.` expanded. A `removed` variable still counts for `na_action`, as in R."""

    text: str
    response: Node
    predictors: tuple[Node, ...]
    offsets: tuple[Node, ...]
    removed: tuple[Node, ...]
    repeats_response: bool


def read_terms(formula: str, columns: tuple[str, ...], interactions: bool) -> Terms:
    """The terms of `formula`, where `.` draws on `columns`.

    With `interactions`, an interaction adds its variables after the main effects. Without, it is an error.
    """
    for name in _lacking_quotes(formula, columns):
        warn(f"the formula reads {name} as an expression; for the column of that name, write `{name}`")
    terms = _read_terms(formula, columns, interactions)
    if terms.repeats_response:
        warn(f"the response {terms.response.label!r} is also on the right of ~, where it is dropped")
    return terms


@lru_cache(maxsize=64)
def _lacking_quotes(formula: str, columns: tuple[str, ...]) -> list[str]:
    """The columns such as `hours-per-week` whose names stand in the formula without back quotes."""
    names = [name for name in columns if _SEVERAL_WORDS.match(name) and name in formula]
    bare = unquoted(formula) if names else ""
    return [name for name in names if re.search(rf"(?<![\w.]){re.escape(name)}(?![\w.])", bare)]


@lru_cache(maxsize=64)
def _read_terms(formula: str, columns: tuple[str, ...], interactions: bool) -> Terms:
    response, right = parse_formula(formula)
    used = {node.name for node in response.walk() if isinstance(node, (Name, Member))}
    algebra = _Algebra([name for name in columns if name not in used] if columns else None)
    terms = sorted(algebra.expand(right).values(), key=len)
    if terms and len(terms[-1]) > 1 and not interactions:
        first = ":".join(next(term for term in terms if len(term) > 1))
        raise ValueError(
            f"trees cannot handle interaction terms such as {brief(first)}, and find interactions by "
            "themselves; join the predictors with +, or put arithmetic inside I()"
        )
    kept = dict.fromkeys(text for term in terms for text in term)
    others = {text: node for text, node in algebra.variables.items() if text != response.text}
    return Terms(
        f"{response.text} ~ {right.text}",
        response,
        tuple(others[text] for text in kept if text in others),
        tuple(algebra.offsets),
        tuple(node for text, node in others.items() if text not in kept),
        response.text in kept,
    )


class _Algebra:
    """Expands the right side of one formula, and notes each variable and offset that it meets."""

    def __init__(self, dot: list[str] | None) -> None:
        self.dot = dot
        self.variables: dict[str, Node] = {}
        self.offsets: dict[Node, None] = {}
        self.products = 0
        self.dots = 0

    def expand(self, node: Node) -> _TermSet:
        if isinstance(node, Literal):
            if node.value not in (0, 1):
                raise ValueError(
                    f"{brief(node.text)} is not a term; put such a column's name in back quotes, "
                    "and arithmetic inside I()"
                )
            return {}
        if node.text == ".":
            return self.all_columns()
        if not isinstance(node, Call):
            return self.variable(node)
        function, (first, *rest) = node.function, node.arguments or (node,)
        if function == "offset":
            if len(node.arguments) != 1:
                raise ValueError("offset() takes one argument, as in offset(log(time))")
            self.offsets[first] = None
            return {}
        if function not in ("(", "+", "-", *_CROSSINGS):
            return self.variable(node)
        terms = self.expand(first)
        for other in rest:
            if function == "+":
                terms.update({key: term for key, term in self.expand(other).items() if key not in terms})
            elif function == "-":
                for key in self.expand(other):
                    terms.pop(key, None)
            else:
                terms = self.cross(function, terms, other)
        return {} if function == "-" and not rest else terms

    def variable(self, node: Node) -> _TermSet:
        self.variables[node.text] = node
        return {frozenset((node.text,)): (node.text,)}

    def all_columns(self) -> _TermSet:
        if self.dot is None:
            raise ValueError("'.' in a formula stands for the columns of data, but there are none; give data")
        if self.dots:
            self.count(len(self.dot))
        self.dots += 1
        return {key: term for name in self.dot for key, term in self.variable(Name(name)).items()}

    def count(self, products: float) -> None:
        self.products += int(min(products, 1e15))
        limits.check(
            "the number of interaction terms", self.products, limits.PRODUCTS, "join the predictors with +"
        )

    def cross(self, operator: str, left: _TermSet, other: Node) -> _TermSet:
        """One step of `*`, `:`, `/`, `^` or `%in%`, taken by formulaic."""
        from formulaic.parser.types import Factor, OrderedSet, Term, Token

        def convert(terms: _TermSet) -> Any:
            return OrderedSet(Term(map(Factor, term)) for term in terms.values())

        if operator == "^":
            power = min(_power(other), len(left))
            if power <= 1:
                return left
            self.count(len(left) ** min(power, 64))
            token = Token(str(power), kind="value")
            right = OrderedSet([Term([Factor(token.token, eval_method="literal", token=token)])])
        else:
            terms = self.expand(other)
            if not (left and terms):
                return left | terms
            # Each variable of a long product is copied, so it counts as one more term.
            self.count(len(left) * len(terms) + sum(map(len, left.values())) + sum(map(len, terms.values())))
            right = convert(terms)
        crossed = _operators()[_CROSSINGS[operator]].to_terms(convert(left), right)
        texts = (tuple(factor.expr for factor in term.factors) for term in crossed)
        return {frozenset(term): term for term in texts}


def _power(node: Node) -> int:
    value = node.value if isinstance(node, Literal) else None
    if not (isinstance(value, float) and value >= 1 and value.is_integer()):
        raise ValueError(
            f"^{brief(node.text)} is not a valid power of terms; put arithmetic inside I(), as in I(x^0.5)"
        )
    return int(value)


@cache
def _operators() -> dict[str, Any]:
    from formulaic.parser import DefaultOperatorResolver

    return {each.symbol: each for each in DefaultOperatorResolver().operators if each.arity == 2}
