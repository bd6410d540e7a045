"""Conditions as text that belongs to no one learner, and long labels made to fit."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Callable
from typing import TYPE_CHECKING

from pytree._r.numbers import format_number
from pytree._view.conditions import Condition

if TYPE_CHECKING:
    from pytree._frame.schema import Variable

_LINE_WIDTH, _MOST_LINES, _NAME_WIDTH = 26, 5, 18
_AFTER_COMMA = re.compile(r"(?<=,)(?![^(\[,]*[)\]])")  # not the comma of an interval such as (1,2]


def relation(
    variable: Variable,
    condition: Condition,
    inclusive: bool = False,
    number: Callable[[float], str] = format_number,
) -> str:
    """A condition without its predictor's name: ``< 2.5``, ``>= 1 & < 3`` or ``= Bad,Medium``."""
    if condition.levels is not None:
        return "= " + ",".join(variable.levels[level] for level in condition.levels)
    bounds = zip((">", "<=") if inclusive else (">=", "<"), (condition.lower, condition.upper), strict=True)
    return " & ".join(
        f"{sign} {variable.format_cut(cut, number(cut))}" for sign, cut in bounds if cut is not None
    )


def shorten(text: str, length: int) -> str:
    """`text`, cut short with an ellipsis if it has more than `length` characters."""
    return text if len(text) <= length else text[: length - 1] + "…"


def wrap_name(name: str) -> str:
    """Break a long name between its words, since the widest label sets the size of all."""
    if len(name) <= _NAME_WIDTH:
        return name
    width = max(_NAME_WIDTH, len(name) // 3)
    return textwrap.fill(name, width, break_long_words=False, break_on_hyphens=False)


def wrap_levels(text: str) -> str:
    """Break a long list of levels after its commas, and count those that a few lines cannot hold."""
    if len(text) <= _LINE_WIDTH:
        return text
    items = [shorten(item, 4 * _LINE_WIDTH) for item in _AFTER_COMMA.split(text)]
    width = max(_LINE_WIDTH, min(len(text) // _MOST_LINES + 8, 2 * _LINE_WIDTH), len(items[0]))
    lines = [items[0]]
    for place, item in enumerate(items[1:], 1):
        if len(lines[-1]) + len(item) <= width:
            lines[-1] += item
        elif len(lines) < _MOST_LINES or place == len(items) - 1:
            lines.append(item)
        else:
            lines.append(f"… and {len(items) - place:,} more")
            break
    return "\n".join(lines)
