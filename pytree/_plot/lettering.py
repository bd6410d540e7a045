"""The size of text, found without drawing it."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache
from typing import Any

from matplotlib.font_manager import FontProperties
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from pytree._plot.canvas import PLAIN

LINE = 1.22  # the height of a line, in ems
_HINTING = 1.05  # fitting glyphs to the pixel grid widens small text by up to this much


class _Advances(dict[str, float]):
    """The width of each character of a font, in ems, measured when first needed."""

    def __init__(self, font: FontProperties) -> None:
        self.font = font

    def _width(self, text: str) -> float:
        width = text_to_path.get_text_width_height_descent(text, self.font, ismath=False)[0]
        return width / self.font.get_size_in_points()

    def __missing__(self, character: str) -> float:
        self[character] = self._width(f"|{character}|") - self._width("||")
        return self[character]


@lru_cache(maxsize=32)
def _advances(font: FontProperties) -> _Advances:
    return _Advances(font)


class Lettering:
    """One look of text: matplotlib's keywords for it, and its size relative to a plot's other text."""

    def __init__(self, style: Mapping[str, Any], scale: float = 1.0, **defaults: Any) -> None:
        centred = {"horizontalalignment": "center", "verticalalignment": "center"}
        self.style = {**PLAIN, **centred, **defaults, **style}
        self.scale = scale
        sample = Text(**self.style)
        self.fixed_size = float(sample.get_fontsize()) if self.style.pop("fontsize", None) else None
        self._font = sample.get_fontproperties().copy()
        self._angle = math.radians(sample.get_rotation())

    def measure(self, text: str) -> tuple[float, float]:
        """The width and height of `text`, in ems of the plot's text."""
        lines, advance = text.split("\n"), self._advance
        width = max(sum(map(advance, line)) for line in lines) * _HINTING * self.scale
        height = len(lines) * LINE * self.scale
        cos, sin = abs(math.cos(self._angle)), abs(math.sin(self._angle))
        return width * cos + height * sin, width * sin + height * cos

    @cached_property
    def _advance(self) -> Callable[[str], float]:
        return _advances(self._font).__getitem__
