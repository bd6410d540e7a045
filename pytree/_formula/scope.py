"""The variables and functions of the code that called pytree."""

from __future__ import annotations

import inspect
import os
import sys
from collections import ChainMap
from collections.abc import Iterator, Mapping
from functools import cached_property
from types import FrameType
from typing import Any

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep


def caller_scope() -> Mapping[str, Any]:
    """The names that the first frame outside pytree can see, Python's builtins excepted.

    It holds that frame, so pass it on and do not keep it.
    """
    frame = sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        frame = frame.f_back
    return _Scope(frame)


class _Scope(Mapping[str, Any]):
    """Reads the frame only on the first look-up, which most formulas never make."""

    def __init__(self, frame: FrameType) -> None:
        self._frame = frame

    @cached_property
    def maps(self) -> list[Any]:
        """The namespaces, innermost first, as a `ChainMap` has them."""
        frame = self._frame
        layers: list[Any] = [frame.f_locals]
        # A comprehension or inner function captures only the names in its code, and not those in a string.
        # Other code may stand between it and the function that holds it, as in `groups.apply(lambda ...)`.
        outer = frame.f_back
        while outer:
            if id(frame.f_code) in map(id, outer.f_code.co_consts):
                frame = outer
                layers.append(frame.f_locals)
            elif not frame.f_code.co_flags & inspect.CO_NESTED:
                break
            outer = outer.f_back
        return [*layers, frame.f_globals]

    @cached_property
    def _names(self) -> Mapping[str, Any]:
        return ChainMap(*self.maps)

    def __getitem__(self, name: str) -> Any:
        return self._names[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)
