"""Cuts of a term such as `log(x)`, as cuts of `x`.

An engine's logarithm may differ from NumPy's in the last digit, which would send a row that lies on a cut the
wrong way. The function rises, so a search over the doubles finds the cut of `x` that parts the same rows.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pytree._formula import operators
from pytree._formula.calls import bind
from pytree._formula.evaluate import Evaluator
from pytree._formula.functions import FUNCTIONS
from pytree._formula.syntax import Call, Node
from pytree._formula.vector import Vector

Doubles = NDArray[np.float64]

_DOMAINS: dict[str, tuple[float, float]] = {
    **dict.fromkeys(("log", "log2", "log10", "sqrt", "^"), (0, math.inf)),
    **dict.fromkeys(("exp", "exp2", "expm1", "plogis"), (-math.inf, math.inf)),
    **dict.fromkeys(("atan", "sinh", "tanh", "asinh"), (-math.inf, math.inf)),
    **{"log1p": (-1, math.inf), "acosh": (1, math.inf), "qlogis": (0, 1), "asin": (-1, 1), "atanh": (-1, 1)},
}


class Rising(NamedTuple):
    """A function that rises with its `argument` from `low` to `high`, and is missing elsewhere."""

    function: Callable[..., Vector]
    constants: list[Vector]
    argument: Node
    low: float
    high: float

    def at(self, values: Doubles) -> Doubles:
        with np.errstate(all="ignore"):
            return self.function(Vector(values), *self.constants).values

    def invert(self, cuts: Doubles) -> Doubles:
        """For each cut, the least argument whose value is not below it."""
        first, last = _rank(np.array([[self.low], [self.high]], float).view(np.int64)).repeat(
            len(cuts), axis=1
        )
        while (first < last).any():
            middle = (first >> 1) + (last >> 1) + (first & last & 1)
            below = (self.at(_rank(middle).view(np.float64)) < cuts) & (first < last)
            first, last = np.where(below, middle + 1, first), np.where(below, last, middle)
        return _rank(first).view(np.float64)


def _rank(bits: NDArray[np.int64]) -> NDArray[np.int64]:
    """From the bits of doubles to integers in the same order, and back."""
    return bits ^ ((bits >> 63) & (2**63 - 1))


def plain_name(call: Call) -> str:
    """R's name for a function of NumPy's, where they differ only in form."""
    return call.function.removeprefix("np.").replace("arc", "a")


def unwrapped(node: Node) -> Node:
    """The expression inside any brackets and `I()`."""
    while isinstance(node, Call) and node.function in ("I", "("):
        node = node.arguments[0]
    return node


def find_rising(node: Node, evaluator: Evaluator) -> Rising | None:
    """The outermost call of a term, if it rises with one argument and the others are constant."""
    call = unwrapped(node)
    if not isinstance(call, Call) or plain_name(call) not in _DOMAINS:
        return None
    given = call.arguments if call.is_operator else bind(call, FUNCTIONS[call.function]).arguments.values()
    argument, *others = given
    if any(evaluator.memory.variables(others)) or len(others) > 1:
        return None
    function = operators.BINARY["^"] if call.is_operator else FUNCTIONS[call.function].run
    constants = [evaluator.value(other)[0] for other in others if other.text != "NULL"]
    rising = Rising(function, constants, argument, *_DOMAINS[plain_name(call)])
    # A whole power has values below 0 too, and a power or a base may make the call fall.
    outside, least, greatest = rising.at(np.array([rising.low - 1, rising.low, rising.high]))
    return rising if least < greatest and (math.isnan(outside) or rising.low == -math.inf) else None
