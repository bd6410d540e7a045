"""Checks of the arguments that users pass, with messages that name the argument and the remedy."""

from __future__ import annotations

import difflib
import math
import numbers
import reprlib
import sys
import warnings
from collections.abc import Collection, Iterable
from types import FrameType

import numpy as np


def warn(message: str) -> None:
    """Issue a `UserWarning` that points at the first line outside pytree."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and str(frame.f_globals.get("__name__")).partition(".")[0] == "pytree":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, UserWarning, stacklevel=level)


def nearest(name: object, options: Iterable[object]) -> str:
    """A " Did you mean ...?" hint for a misspelt name, or "" if no option is close."""
    spellings = {_plain(option): option for option in reversed(list(options))}
    close = difflib.get_close_matches(_plain(name), spellings, n=1)
    return f" Did you mean {str(spellings[close[0]])!r}?" if close else ""


def choice(argument: str, value: object, options: Collection[str]) -> str:
    """The option that `value` names in full or, as in R, by a prefix that only one option has."""
    if isinstance(value, str):
        if value in options:
            return str(value)
        matches = [option for option in options if value and option.startswith(value)]
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise ValueError(f"{argument}={value!r} could be any of {_listed(matches)}; spell it out")
    message = f"{argument} must be one of {_listed(options)}, not {reprlib.repr(value)}."
    if isinstance(value, str):
        raise ValueError(message + nearest(value, options))
    raise TypeError(message)


def number(argument: str, value: object, low: float | None = None, high: float | None = None) -> float:
    """`value` as a float from `low` to `high` inclusive. Infinity passes unless a limit excludes it."""
    real = _real(argument, value, "a number", low, high)
    try:
        return float(real)
    except OverflowError:
        raise ValueError(f"{argument} is too large for a float; give a smaller number") from None


def whole(argument: str, value: object, low: float | None = None, high: float | None = None) -> int:
    """`value` as an int from `low` to `high` inclusive. A float such as ``1e3`` passes if it is whole."""
    real = _real(argument, value, "a whole number", low, high)
    if isinstance(real, float) and not real.is_integer():
        raise ValueError(f"{argument} must be a whole number{_span(low, high)}, not {real!r}")
    return int(real)


def flag(argument: str, value: object) -> bool:
    """`value` as a bool. As in R, 0 and 1 pass; text such as ``"FALSE"``, which Python holds true, fails."""
    if isinstance(value, (bool, np.bool_, int, np.integer)) and value in (0, 1):
        return bool(value)
    raise TypeError(f"{argument} must be True or False, not {reprlib.repr(value)}")


def reject_unknown(function_name: str, given: Iterable[str], known: Collection[str]) -> None:
    """Refuse the first keyword in `given` that is not in `known`."""
    for name in given:
        if name not in known:
            hint = nearest(name, known) or (f" It takes {_listed(known)}." if known else "")
            raise TypeError(f"{function_name}() has no argument {name!r}.{hint}")


def _real(argument: str, value: object, kind: str, low: float | None, high: float | None) -> float:
    real: float
    if type(value) is int or type(value) is float:
        real = value
    elif isinstance(value, np.ndarray) and value.ndim == 0 and value.dtype.kind in "iuf":
        real = value.item()
    elif isinstance(value, (bool, np.timedelta64)) or not isinstance(value, numbers.Real):
        raise TypeError(f"{argument} must be {kind}{_span(low, high)}, not {reprlib.repr(value)}")
    else:
        real = int(value) if isinstance(value, numbers.Integral) else float(value)
    if not (-math.inf if low is None else low) <= real <= (math.inf if high is None else high):
        raise ValueError(f"{argument} must be {kind}{_span(low, high)}, not {reprlib.repr(real)}")
    return real


def _span(low: float | None, high: float | None) -> str:
    if low is None:
        return "" if high is None else f" of at most {high}"
    return f" of at least {low}" if high is None else f" from {low} to {high}"


def _listed(options: Iterable[str]) -> str:
    return ", ".join(map(repr, options))


def _plain(name: object) -> str:
    return str(name).casefold().replace(".", "_")
