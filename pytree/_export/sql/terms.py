"""The formula's terms as SQL over the original columns.

A factor is written as the value of its level, a text or a number. The interpreter, run on no rows, tells
each part's kind and levels and the value of each constant, so those rules stand only there.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pytree._export.sql.dialects import FALSE, TRUE, Dialect, NoSqlForm, defined, double
from pytree._export.sql.inverse import find_rising, plain_name, unwrapped
from pytree._export.sql.mathematics import Mathematics, bounded
from pytree._formula import operators
from pytree._formula.calls import bind
from pytree._formula.evaluate import Evaluator
from pytree._formula.functions import FUNCTIONS
from pytree._formula.levels import match
from pytree._formula.reading import read_vector
from pytree._formula.syntax import Call, Member, Name, Node
from pytree._formula.vector import EXACT, Vector, level_label
from pytree._frame.schema import Schema, Variable
from pytree._frame.tables import Table

NUMBER, TEXT, TRUTH = "number", "text", "truth"
_COMPARISONS = {"==": "=", "!=": "<>", "<": "<", "<=": "<=", ">": ">", ">=": ">="}
_TWINS = {
    **dict.fromkeys(("C", "as.factor", "ordered", "as.ordered", "relevel", "droplevels"), "factor"),
    **{"(": "I", "stats::poly": "poly"},
    **{"as.double": "as.numeric", "where": "ifelse", "isin": "%in%", "minimum": "pmin", "maximum": "pmax"},
    **{"isnan": "is.na", "isfinite": "is.finite", "isinf": "is.infinite", "power": "^", "mod": "%%"},
}
_LONGEST_RUN = 400  # each operand is a level of the engines' expression trees, which may have 1,000


class Term(NamedTuple):
    """A piece of SQL and its type. A constant has only its value, until it is clear what it goes with."""

    sql: str
    type: str
    constant: Vector | None = None


class _NoRows(Table):
    def __init__(self, kinds: dict[str, Vector]) -> None:
        super().__init__("the table", kinds)
        self.kinds = kinds

    def read(self, name: str) -> Vector:
        return self.kinds[name]


class Translator:
    """Writes the predictors of one schema. `columns` collects the names that it has read."""

    def __init__(self, schema: Schema, dialect: Dialect) -> None:
        self.memory, self.dialect, self.math = schema.memory, dialect, Mathematics(dialect)
        self.columns: set[str] = set()
        inputs = self.memory.variables(variable.expression for variable in schema.predictors)
        known = self.memory.inputs
        self.kinds = {self.memory.column(node): known[node.text] for node in inputs if node.text in known}
        self.evaluator = Evaluator(_NoRows(self.kinds), self.memory)

    def predictor(self, variable: Variable) -> tuple[str, list[str | None]]:
        """Its SQL, and for a factor the literal of each level, or None for one that cannot occur."""
        node, levels = variable.expression, variable.values or variable.levels
        assert node is not None
        self._refuse_own_functions(node)
        if variable.part is not None:
            term = Term(self._part(node, variable.part), NUMBER)
        elif isinstance(node, (Name, Member)):
            real = [level for at, level in enumerate(levels) if at != variable.missing_level]
            term = self._column(node, _stored_kind(real) if variable.is_factor else variable.kind)
        else:
            term = self.term(node)
        if not variable.is_factor:
            return self.number(term), []
        if variable.missing_level is None:
            return self.value(term), self.literals(levels, term.type)
        codes = [str(at) for at in range(len(levels))]
        gaps = f"WHEN {term.sql} IS NULL THEN {variable.missing_level}"
        return f"CASE {gaps} ELSE {self._look_up(term, levels, codes)} END", list(codes)

    def compared(self, variable: Variable, cuts: list[float]) -> tuple[str, dict[float, float]]:
        """The SQL to compare in place of a numeric predictor, and what each of its cuts is on that scale."""
        assert variable.expression is not None
        self._refuse_own_functions(variable.expression)
        if (rising := find_rising(variable.expression, self.evaluator)) is None:
            return self.predictor(variable)[0], dict(zip(cuts, cuts, strict=True))
        x, bounds = self.number(self.term(rising.argument)), ((">=", rising.low), ("<=", rising.high))
        inside = " AND ".join(f"{x} {sign} {end}" for sign, end in bounds if math.isfinite(end))
        moved = dict(zip(cuts, rising.invert(np.array(cuts)).tolist(), strict=True))
        return f"CASE WHEN {inside} THEN {x} END" if inside else x, moved

    def _refuse_own_functions(self, node: Node) -> None:
        for part in node.walk(self.memory.constants):
            own = isinstance(part, Call) and part.function in self.memory.functions
            if own and part.text not in self.memory.constants:
                raise NoSqlForm("it calls a function of your own")

    def literals(self, levels: Iterable[Any], type: str) -> list[str | None]:
        """Each level as a value of this type would hold it. Levels match by value, or else by label."""
        if type == TEXT:
            return [self.dialect.text(level_label(level)) for level in levels]
        numbers = map(_as_number, levels)
        return [None if number is None else self.dialect.number(number) for number in numbers]

    def term(self, node: Node) -> Term:
        if next(self.memory.variables([node]), None) is None:
            value = self._sample(node)
            return Term(
                "", TEXT if value.is_factor and _stored_kind(value.levels) == "factor" else NUMBER, value
            )
        if isinstance(node, (Name, Member)):
            vector = self.kinds[self.memory.column(node)]
            return self._column(node, _stored_kind(vector.levels) if vector.is_factor else vector.kind)
        assert isinstance(node, Call)
        term = self._call(node) if node.function in FUNCTIONS else self._operation(node)
        bounded(term.sql)
        return term

    def number(self, term: Term) -> str:
        if term.constant is not None:
            return self.value(term, NUMBER)
        return double(f"CAST({term.sql} AS INTEGER)") if term.type == TRUTH else term.sql

    def truth(self, term: Term) -> str:
        return term.sql if term.type == TRUTH else f"({self.number(term)} <> 0)"

    def value(self, term: Term, type: str | None = None) -> str:
        """The term as a text or a number."""
        if term.constant is None:
            if type and (type == TEXT) != (term.type == TEXT):
                raise NoSqlForm("it mixes text with numbers")
            return self.number(term)
        (literal,) = self.literals(_items(term.constant), type or term.type) or [None]
        return literal or ("CAST(NULL AS TEXT)" if type == TEXT else double("NULL"))

    def _sample(self, node: Node) -> Vector:
        return self.evaluator.value(node)[0]

    def _column(self, node: Name | Member, kind: str) -> Term:
        self.columns.add(name := self.memory.column(node))
        return Term(self.dialect.column(name, kind), TEXT if kind == "factor" else NUMBER)

    def _look_up(self, term: Term, levels: Sequence[Any], results: Sequence[str | None]) -> str:
        pairs = zip(self.literals(levels, term.type), results, strict=True)
        cases = "".join(f" WHEN {level} THEN {result}" for level, result in pairs if level and result)
        return f"CASE {self.value(term)}{cases} END" if cases else "NULL"

    def _alike(self, nodes: Sequence[Node]) -> list[Term]:
        """Terms that are compared or pooled. Beside a date, a text is a date."""
        terms, samples = [self.term(node) for node in nodes], [self._sample(node) for node in nodes]
        if not any(sample.kind in ("date", "duration") for sample in samples):
            return terms
        if any(term.type == TEXT and term.constant is None for term in terms):
            raise NoSqlForm("it reads dates from a column of text")
        pairs = zip(terms, operators.unite(samples), strict=True)
        return [term if term.constant is None else Term("", NUMBER, days) for term, days in pairs]

    def _operation(self, node: Call) -> Term:
        operator, arguments = node.function, node.arguments
        if len(arguments) > _LONGEST_RUN:
            raise NoSqlForm(f"it has over {_LONGEST_RUN} operands in a row")
        if operator in _COMPARISONS:
            return self._comparison(node)
        terms = self._alike(arguments) if operator == "-" else [self.term(each) for each in arguments]
        if operator == "!":
            return Term(f"(NOT {self.truth(terms[0])})", TRUTH)
        if operator in ("&", "|"):
            return Term(f"({(' AND ' if operator == '&' else ' OR ').join(map(self.truth, terms))})", TRUTH)
        if len(terms) == 1:  # SQLite's own minus turns 0 into 0, and not into -0
            return Term(f"({self.number(terms[0])} * {operator}1)", NUMBER)
        return self._arithmetic(operator, terms)

    def _arithmetic(self, operator: str, terms: list[Term]) -> Term:
        # PostgreSQL would work on two constants as decimals.
        result = self.number(terms[0]) if terms[0].constant is None else double(self.number(terms[0]))
        if operator in ("+", "-", "*"):
            return Term(self.math.run(operator, [result, *map(self.number, terms[1:])]), NUMBER)
        math = self.math
        step = {"/": math.divide, "^": math.power, "%%": math.modulo, "%/%": math.quotient}[operator]
        for term in terms[1:]:
            known = None if term.constant is None else float(term.constant.values[0])
            result = bounded(step(result, self.number(term), known))
        return Term(result, NUMBER)

    def _comparison(self, node: Call) -> Term:
        sign, sides = _COMPARISONS[node.function], node.arguments
        if len(sides) > 2:
            raise NoSqlForm("it chains comparisons")
        terms, samples = self._alike(sides), [self._sample(side) for side in sides]
        ordered = next((sample for sample in samples if sample.kind == "ordered"), None)
        if sign not in ("=", "<>") and ordered is not None:
            left, right = (self._rank(term, ordered.levels) for term in terms)
            return Term(f"({left} {sign} {right})", TRUTH)
        type = next(term.type for term in terms if term.constant is None)
        if sign not in ("=", "<>") and type == TEXT:
            raise NoSqlForm("each engine puts texts in its own order")
        for term, other in (terms, terms[::-1]):
            if term.constant is not None and self.literals(_items(term.constant), type) == [None]:
                return Term(
                    f"CASE WHEN {other.sql} IS NOT NULL THEN {FALSE if sign == '=' else TRUE} END", TRUTH
                )
        left, right = (self.value(term, type) for term in terms)
        return Term(f"({left} {sign} {right})", TRUTH)

    def _rank(self, term: Term, levels: Sequence[Any]) -> str:
        if term.constant is not None:
            return self.dialect.number(np.append(match(_items(term.constant), levels), np.nan)[0])
        return double(self._look_up(term, levels, [str(at) for at in range(len(levels))]))

    def _call(self, node: Call) -> Term:
        name = plain_name(node)
        name = _TWINS.get(name, name)
        given = bind(node, FUNCTIONS[node.function]).arguments
        state = self.memory.learned.get(node.text, {})
        self._sample(node)  # raises unless what the call learned, which may come from a file, suits it
        if name == "ifelse":
            return self._choice(*given.values())
        if name == "xor":
            return Term(f"({' <> '.join(self.truth(self.term(each)) for each in given.values())})", TRUTH)
        if name == "%in%":
            return self._membership(*self._alike(list(given.values())))
        if name in ("pmin", "pmax"):
            values = [self.number(term) for term in self._alike(given["values"])]
            skip = bool(self._setting(given, "na_rm", 0))
            return Term(self.math.extreme("<=" if name == "pmin" else ">=", values, skip), NUMBER)
        if name in ("^", "%%"):
            return self._arithmetic(name, [self.term(each) for each in given.values()])
        if "x" not in given:
            raise NoSqlForm(f"SQL has no {node.function}()")
        x = self.term(given["x"])
        if name in ("I", "as.character"):
            return x
        if name == "is.na":
            return Term(f"({x.sql} IS NULL)", TRUTH)
        if name == "as.logical":
            return Term(self.truth(x), TRUTH)
        if name == "factor":
            return self._relabelled(x, state["levels"], state["labels"]) if state else x
        if name in ("as.numeric", "as.integer") and state["levels"] is not None:
            return Term(f"({self._rank(x, state['levels'])} + 1)", NUMBER)
        if x.type == TEXT or (name == "as.Date" and self._sample(given["x"]).zone):
            raise NoSqlForm(f"each engine has its own {node.function}() of text and of time zones")
        if name in ("is.finite", "is.infinite"):
            sign = "<" if name == "is.finite" else "="
            return Term(f"COALESCE(ABS({self.number(x)}) {sign} {self.math.inf}, {FALSE})", TRUTH)
        if name == "cut":
            return self._intervals(self.number(x), state)
        return Term(self._numeric(node, name, self.number(x), given), NUMBER)

    def _numeric(self, node: Call, name: str, x: str, given: dict[str, Node]) -> str:
        state = self.memory.learned.get(node.text, {})
        if name in ("as.numeric", "as.integer", "as.Date"):
            return x if name == "as.numeric" else self.math.call("floor" if name == "as.Date" else "trunc", x)
        if name == "log":
            return self.math.log(x, self._setting(given, "base", math.e))
        if node.function == "round":
            return self.math.round_as_r(x, int(self._setting(given, "digits", 0)))
        if name == "round":
            return self.math.round_as_numpy(x, int(self._setting(given, "decimals", 0)))
        if name == "scale":
            centred = defined(f"{x} - {self.dialect.number(state['center'])}")
            return self.math.divide(centred, self.dialect.number(state["scale"]), state["scale"])
        if name == "poly":
            return self._part(node, 0)
        if name == "clip":
            for sign, end in ((">=", given["a_min"]), ("<=", given["a_max"])):
                if end.text != "NULL":
                    x = self.math.extreme(sign, [x, self.number(self.term(end))], False)
            return x
        if not self.math.has(name):
            raise NoSqlForm(f"SQL has no {node.function}()")
        others = [self.number(self.term(each)) for key, each in given.items() if key != "x"]
        return self.math.call(name, x, *others)

    def _setting(self, given: dict[str, Node], name: str, default: float) -> float:
        absent = name not in given or given[name].text == "NULL"
        return default if absent else float(self._sample(given[name]).values[0])

    def _part(self, node: Node, part: int) -> str:
        """One column of a term that has several."""
        node = unwrapped(node)
        if not isinstance(node, Call) or node.function not in ("poly", "stats::poly", "cbind"):
            raise NoSqlForm("of the terms with several columns, SQL has only poly() and cbind()")
        if node.function == "cbind":
            return self.number(self.term(node.arguments[part]))
        x = self.number(self.term(bind(node, FUNCTIONS["poly"]).arguments["x"]))
        state = self.memory.learned[node.text]
        return self.math.polynomial(x, part + 1, state) if state else f"POWER({x}, {part + 1})"

    def _choice(self, test: Node, yes: Node, no: Node) -> Term:
        holds, options = self.truth(self.term(test)), self._alike([yes, no])
        type = TEXT if any(option.type == TEXT for option in options) else NUMBER
        first, second = (self.value(option, type) for option in options)
        # The test stands once, so that nested choices do not double.
        sql = f"CASE CAST({holds} AS INTEGER) WHEN 1 THEN {first} WHEN 0 THEN {second} END"
        return Term(sql if type == TEXT else double(sql), type)

    def _membership(self, x: Term, table: Term) -> Term:
        assert table.constant is not None
        found = among(self.value(x), self.literals(_items(table.constant), x.type))
        return Term(f"COALESCE({found}, {TRUE if np.isnan(table.constant.values).any() else FALSE})", TRUTH)

    def _relabelled(self, x: Term, levels: list[Any], labels: list[Any]) -> Term:
        if labels == levels:
            known = among(self.value(x), self.literals(levels, x.type))
            return Term(f"CASE WHEN {known} THEN {self.value(x)} END", TEXT if x.type == TEXT else NUMBER)
        type = TEXT if _stored_kind(labels) == "factor" else NUMBER
        sql = self._look_up(x, levels, self.literals(labels, type))
        return Term(sql if type == TEXT else double(sql), type)

    def _intervals(self, x: str, state: dict[str, Any]) -> Term:
        edges = [self.dialect.number(edge) for edge in state["breaks"]]
        labels = state["labels"] or range(1, len(edges))
        type = TEXT if _stored_kind(labels) == "factor" else NUMBER
        signs = ["<=" if state["right"] else "<"] * len(edges)
        if state["include_lowest"]:
            signs[0], signs[-1] = "<", "<="
        steps = zip(signs, edges, ["NULL", *self.literals(labels, type)], strict=True)
        sql = f"CASE{''.join(f' WHEN {x} {sign} {edge} THEN {label}' for sign, edge, label in steps)} END"
        return Term(sql if type == TEXT else double(sql), type)


def among(value: str, literals: Iterable[str | None]) -> str:
    """Whether `value` is one of `literals`. It is NULL where the value is."""
    listed = ", ".join(filter(None, literals))
    return f"{value} IN ({listed})" if listed else f"{value} <> {value}"


def _items(constant: Vector) -> list[Any]:
    """The values of a constant that are not missing."""
    present = constant.holding(constant.values[~np.isnan(constant.values)])
    if constant.is_factor:
        return [constant.levels[code] for code in present.codes()]
    return (present.values == 1 if constant.kind == "boolean" else present.values).tolist()


def _stored_kind(levels: Sequence[Any]) -> str:
    """The kind of column that holds these levels: "factor" stands for text."""
    if not levels or any(isinstance(level, (str, tuple)) for level in levels):
        return "factor"
    too_long = any(isinstance(level, int) and abs(level) >= EXACT for level in levels)
    return "factor" if too_long else read_vector("levels", list(levels)).kind


def _as_number(level: Any) -> float | None:
    if isinstance(level, str):
        try:
            number = float({"TRUE": "1", "FALSE": "0"}.get(level, level))
        except ValueError:
            return None
        return number if level in (level_label(number), "TRUE", "FALSE") else None
    if isinstance(level, int) and abs(level) >= EXACT:
        raise NoSqlForm(
            f"doubles cannot tell {level} from its neighbours, unless the column is a categorical"
        )
    vector = read_vector("level", [level])
    return None if vector.is_factor else float(vector.values[0])
