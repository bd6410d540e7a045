"""The colour of each node's box."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.colors import Colormap, LinearSegmentedColormap, is_color_like, to_rgba_array

from pytree._checks import nearest
from pytree._plot.canvas import r_color
from pytree._view import TreeView
from pytree._view.layout import Floats
from pytree._view.palette import BLUE, GREEN, RED, class_colors

# rpart.plot's palettes run from pale to a middle tone. Two of the short names joined, as in "BuGn", diverge.
_RAMPS = {
    ("Blues", "Bu"): ("#F7FBFF", BLUE),
    ("Greens", "Gn"): ("#F7FCF5", GREEN),
    ("Reds", "Rd"): ("#FFF5F0", RED),
    ("Oranges", "Or"): ("#FFF5EB", "#FD8D3C"),
    ("Purples", "Pu"): ("#FCFBFD", "#9E9AC8"),
    ("Browns", "Bn"): ("#FBF5EE", "#C9A06B"),
    ("Grays", "Greys", "Gy"): ("#F7F7F7", "#A6A6A6"),
}
_PLAIN = {name: colors for names, colors in _RAMPS.items() for name in names}
_DIVERGING = {
    low[-1] + high[-1]: (*_RAMPS[low][::-1], *_RAMPS[high])
    for low in _RAMPS
    for high in _RAMPS
    if low != high
}


def _colormap(palette: Any) -> tuple[Colormap, bool]:
    """The colours that a user's palette names, and whether they diverge from a pale middle."""
    if isinstance(palette, Colormap):
        return palette, False
    colors = palette
    if isinstance(palette, str):
        name, step = palette.removeprefix("-"), -1 if palette.startswith("-") else 1
        if name in _PLAIN or name in _DIVERGING:
            stops = {**_PLAIN, **_DIVERGING}[name][::step]
            return LinearSegmentedColormap.from_list(name, list(stops)), name in _DIVERGING
        if name in mpl.colormaps and not is_color_like(palette):
            return mpl.colormaps[name] if step > 0 else mpl.colormaps[name].reversed(), False
    if is_color_like(palette):
        colors = [palette]
    if not _is_list(colors) or not all(map(is_color_like, colors)):
        hint = nearest(palette, [*_PLAIN, *_DIVERGING, *mpl.colormaps])
        raise ValueError(
            f'box_palette must be "auto", a name such as "Blues", or colours, not {palette!r}.{hint}'
        )
    return mpl.colors.ListedColormap(list(colors)), False


def _is_list(palette: Any) -> bool:
    return isinstance(palette, (Sequence, np.ndarray)) and not isinstance(palette, str) and len(palette) > 0


def _ranks(values: Floats) -> Floats:
    """The place of each value among the distinct ones, from 0 to 1."""
    distinct, place = np.unique(values, return_inverse=True)
    return place / (len(distinct) - 1) if len(distinct) > 1 else np.full(len(values), 0.5)


def shadow_color(given: Any) -> Any:
    """The colour of shadows, or None for R's 0."""
    if given is None or (isinstance(given, int) and given == 0):
        return None
    if not is_color_like(color := r_color(given)):
        raise ValueError(f"shadow_col must be a colour such as 'gray', or 0 for none, not {given!r}")
    return color


def box_colors(view: TreeView, palette: Any) -> tuple[Floats | None, Floats | None]:
    """The RGBA colour of each node, or None for no fill, and of each class if they need a legend."""
    if palette is None or (isinstance(palette, int) and palette == 0):
        return None, None
    auto, count = isinstance(palette, str) and palette.lower() == "auto", len(view.classes)
    if view.probabilities is not None and count != 2:
        return _by_class(view, view.probabilities, class_colors(count) if auto else palette)
    colormap, diverging = _colormap(("BuGn" if count else "Blues") if auto else palette)
    if view.probabilities is None:
        return colormap(_ranks(view.value.astype(np.float64))), None
    second = np.nan_to_num(view.probabilities[:, 1], nan=0.5)
    if diverging:  # a tint even at one half, so that the side is plain
        second = 0.5 + np.where(second > 0.5, 1, -1) * (0.16 + 0.68 * np.abs(second - 0.5))
    return colormap(second), None


def _by_class(view: TreeView, probabilities: Floats, palette: Any) -> tuple[Floats, Floats]:
    """A hue for each class, deeper where the node is surer of it."""
    count, fitted = len(view.classes), view.value.astype(np.intp)
    if _is_list(palette) and not is_color_like(palette):
        if len(palette) < count:
            raise ValueError(
                f"box_palette needs a colour for each of the {count} classes, not {len(palette)}"
            )
        hues = np.array([_colormap(entry)[0](1.0) for entry in palette[:count]])
    else:
        hues = _colormap(palette)[0](np.linspace(0, 1, count))
    sure = np.nan_to_num(probabilities[np.arange(len(view)), fitted])
    depth = 0.25 + 0.75 * np.clip((sure - 1 / count) / ((1 - 1 / count) or 1), 0, 1)[:, None]
    return depth * hues[fitted] + (1 - depth) * to_rgba_array("white"), hues
