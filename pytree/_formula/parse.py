"""Text to a syntax tree, with R's grammar and precedence and with Python's spellings too."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple, NoReturn

from pytree._formula import limits, syntax
from pytree._formula.syntax import PRECEDENCE, Call, Literal, Member, Name, Node

_TOKEN = re.compile(
    rf"""(?P<space>\s+|(?<!\S)\#[^\n]*)
    |(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?L?)
    |(?P<name>{syntax.NAME}(?:::{syntax.NAME}(?=\())?)
    |(?P<quoted>`(?:[^`\\]|\\.)*+`)
    |(?P<string>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|\u201c[^\u201d]*+\u201d|\u2018[^\u2019]*+\u2019)
    |(?P<mark>%in%|%/%|%%|\*\*|//|&&|\|\||[=!<>]=|.)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\([0-7]{1,3}|x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{4}|.)", re.DOTALL)
_CONTROLS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
# The last four are what a formula copied from typeset notes has.
_SPELLINGS = {"**": "^", "&&": "&", "||": "|", "\u223c": "~", "\u02dc": "~", "\u2212": "-", "\u02c6": "^"}
# Python's own operators keep Python's precedence, and become R's with the brackets that this needs.
_PYTHON = {
    "or": ("|", 1),
    "and": ("&", 2),
    "in": ("%in%", syntax.COMPARISON),
    "not": ("%in%", syntax.COMPARISON),
    "%": ("%%", syntax.PRODUCT),
    "//": ("%/%", syntax.PRODUCT),
}


class _Token(NamedTuple):
    kind: str
    text: str
    start: int


@lru_cache(maxsize=64)
def parse_formula(text: str) -> tuple[Node, Node]:
    """The two sides of `response ~ terms`."""
    parser = _Parser(text)
    if not any(token[:2] == ("mark", "~") for token in parser.tokens):
        raise ValueError(f"the formula {syntax.brief(text)!r} has no ~; write it as 'y ~ x1 + x2'")
    if parser.sees("~"):
        raise ValueError("the formula has no response on the left of ~; write it as 'y ~ x1 + x2'")
    left = parser.expression()
    parser.expect("~")
    right = parser.expression()
    parser.finish()
    return left, right


def unquoted(text: str) -> str:
    """A formula without its strings, back-quoted names and comments."""
    return _TOKEN.sub(lambda found: "`" if found[0][0] in "`'\"#" else found[0], text)


def parse_expression(text: str) -> Node:
    """One expression, such as `age > 30`."""
    parser = _Parser(text)
    node = parser.expression()
    parser.finish()
    return node


class _Parser:
    """Precedence climbing over a list of tokens."""

    def __init__(self, text: str) -> None:
        limits.check("the formula's length", len(text), limits.FORMULA_LENGTH, "use '.' for all columns")
        self.text = text
        self.tokens: list[_Token] = []
        for found in _TOKEN.finditer(text):
            kind, word = str(found.lastgroup), found[0]
            if kind == "mark" and word in "`'\"\u2018\u201c":
                self.fail("this quote is never closed", _Token(kind, word, found.start()))
            if kind != "space":
                self.tokens.append(_Token(kind, _SPELLINGS.get(word, word), found.start()))
        self.tokens += [_Token("end", "", len(text))] * 2
        self.at = 0
        self.depth = -1

    def fail(self, problem: str, token: _Token | None = None) -> NoReturn:
        start = (token or self.tokens[self.at]).start
        before, after = self.text[max(0, start - 40) : start], self.text[start : start + 40]
        line = re.sub(r"\s", " ", before + after)
        raise ValueError(f"cannot read the formula: {problem}\n    {line}\n    {' ' * len(before)}^")

    def sees(self, mark: str, ahead: int = 0) -> bool:
        return self.tokens[self.at + ahead].text == mark

    def accept(self, mark: str) -> bool:
        found = self.sees(mark)
        self.at += found
        return found

    def expect(self, mark: str) -> None:
        if not self.accept(mark):
            self.unexpected(f"expected {mark!r}")

    def finish(self) -> None:
        if self.tokens[self.at].kind != "end":
            self.unexpected("expected an operator")

    def unexpected(self, wanted: str) -> NoReturn:
        token = self.tokens[self.at]
        if token.kind == "end":
            self.fail(f"{wanted}, but it ends")
        hint = "; put a name with spaces or symbols in back quotes, as in `my column`"
        hint = {"=": "; use == to compare", ",": "; join terms with +", "~": ""}.get(token.text, hint)
        self.fail(f"{wanted}, not {syntax.brief(token.text)!r}{hint}")

    def operator(self) -> tuple[str, int]:
        """The binary operator that comes next, and its precedence, which is 0 if there is none."""
        text = self.tokens[self.at].text
        if text == "not" and not self.sees("in", 1):
            return text, 0
        return _PYTHON.get(text) or (text, PRECEDENCE.get(text, 0))

    def expression(self, above: int = 0) -> Node:
        """The longest expression whose operators bind more tightly than `above`."""
        self.depth += 1
        syntax.check_nesting(self.depth)
        node = self.operand()
        while (found := self.operator())[1] > above:
            operator, precedence = found
            if precedence != PRECEDENCE[operator]:
                node = self.python_operation(node, operator, precedence)
            elif operator == "^" or precedence == syntax.COMPARISON:
                self.at += 1
                node = Call(operator, (node, self.expression(precedence - (operator == "^"))))
            else:
                run = [node]
                while self.operator() == found:
                    self.at += 1
                    run.append(self.expression(precedence))
                node = Call(operator, tuple(run))
            if precedence == syntax.COMPARISON == self.operator()[1]:
                self.fail("comparisons do not chain; write 1 < x & x < 5")
        self.depth -= 1
        return node

    def python_operation(self, left: Node, operator: str, precedence: int) -> Node:
        negated = self.accept("not")
        self.at += 1
        node = Call(operator, (_bracketed(left), _bracketed(self.expression(precedence))))
        return Call("!", (node,)) if negated else node

    def operand(self) -> Node:
        kind, text, _ = self.tokens[self.at]
        if kind == "end" or (kind == "mark" and text not in ("(", "[", "-", "+", "!", "~")):
            self.unexpected("expected a name, a number or a call")
        self.at += 1
        if kind == "number":
            return Literal(float(text.rstrip("L")))
        if kind == "string":
            return Literal(_unescape(text))
        if kind == "quoted":
            return self.named(_unescape(text))
        if text in ("-", "+"):
            return Call(text, (self.expression(syntax.SIGN),))
        if text == "~":
            return Call("(", (Call("!", (self.expression(syntax.SIGN),)),))
        starts_operand = self.tokens[self.at].kind not in ("mark", "end") or self.sees("(")
        if text == "!" or (text == "not" and starts_operand):
            return Call("!", (self.expression(syntax.NOT),))
        if text == "[":
            return self.call("c", "]")
        if text == "(":
            return self.brackets()
        if text in syntax.WORDS:
            return Literal(syntax.WORDS[text])
        if not self.accept("("):
            return self.named(text)
        return self.named(self.string_until(")")) if text == "Q" else self.call(text, ")")

    def brackets(self) -> Node:
        """An expression in brackets, or a Python tuple."""
        inner = self.call("c", ")")
        if not inner.arguments or inner.keywords:
            self.fail("brackets must hold an expression; use == to compare", self.tokens[self.at - 1])
        is_tuple = len(inner.arguments) > 1 or self.sees(",", -2)
        return inner if is_tuple else Call("(", inner.arguments)

    def named(self, name: str) -> Node:
        """A name, or the column that `$x`, `["x"]`, `[["x"]]` or `[, "x"]` takes from it."""
        if self.accept("$"):
            kind, text, _ = self.tokens[self.at]
            if kind not in ("name", "quoted", "string"):
                self.unexpected("expected a column's name after $")
            self.at += 1
            return Member(name, text if kind == "name" else _unescape(text))
        if not self.accept("["):
            return Name(name)
        doubled = not self.accept(",") and self.accept("[")
        column = self.string_until("]")
        if doubled:
            self.expect("]")
        return Member(name, column)

    def string_until(self, closer: str) -> str:
        kind, text, _ = self.tokens[self.at]
        if kind != "string":
            self.fail("expected a column's name in quotes; to choose rows, use subset=")
        self.at += 1
        self.expect(closer)
        return _unescape(text)

    def call(self, function: str, closer: str) -> Call:
        arguments: list[Node] = []
        keywords: list[str | None] = []
        while not self.accept(closer):
            kind, text, _ = self.tokens[self.at]
            if kind in ("name", "quoted") and self.sees("=", 1):
                keywords.append(text if kind == "name" else _unescape(text))
                self.at += 2
            else:
                keywords.append(None)
            arguments.append(self.expression())
            if not self.accept(","):
                self.expect(closer)
                break
        return Call(function, tuple(arguments), () if set(keywords) <= {None} else tuple(keywords))


def _bracketed(node: Node) -> Node:
    return Call("(", (node,)) if isinstance(node, Call) and node.is_operator else node


def _unescape(quoted: str) -> str:
    def character(found: re.Match[str]) -> str:
        code = found[1]
        if code[0] in "01234567":
            return chr(int(code, 8))
        return chr(int(code[1:], 16)) if len(code) > 1 else _CONTROLS.get(code, code)

    return _ESCAPE.sub(character, quoted[1:-1])
