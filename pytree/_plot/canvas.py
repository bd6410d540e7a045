"""Axes to draw on, colours that suit the style in use, and the keywords that every plot takes."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import matplotlib as mpl
import numpy as np
from matplotlib import cbook
from matplotlib import pyplot as plt
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import to_rgb, to_rgba
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.typing import ColorType
from numpy.typing import ArrayLike

from pytree._checks import nearest, number, whole

#: Keywords for any matplotlib call that makes text, so that ``$`` and ``_`` are shown as they are.
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}

_CAPTIONS = ("main", "sub", "xlab", "ylab", "xlim", "ylim")
_R_NAMES = {"col": "color", "lwd": "linewidth", "lty": "linestyle", "srt": "rotation", "pch": "marker"}
_R_LINE_TYPES = {0: "none", 1: "-", 2: "--", 3: ":", 4: "-.", 5: (0, (8, 3)), 6: (0, (2, 2, 6, 2))}
_R_PALETTE = ("#DF536B", "#61D04F", "#2297E6", "#28E2E5", "#CD0BBC", "#F5C710", "#9E9E9E")  # from colour 2
_R_GREY = re.compile(r"gr[ae]y(100|\d\d?)")
_R_MARKERS = dict(enumerate("so^+xDv")) | {8: "*"} | dict(enumerate("so^Do.osD^v", 15))
_ON_LIGHT = {"red": "#D62728", "green": "#2A9438", "blue": "#1F66C1", "orange": "#E07B00", "grey": "#777777"}
_ON_DARK = {"red": "#FF6B6B", "green": "#5FD068", "blue": "#64A8FF", "orange": "#FFB347", "grey": "#AAAAAA"}


class Picture(Artist):
    """An unseen mark on axes that hold one of our plots. Clearing the axes removes it."""

    zorder = -math.inf

    def __init__(self, own_figure: bool = False) -> None:
        super().__init__()
        self.own_figure = own_figure
        self.set_in_layout(False)


Found = TypeVar("Found", bound=Picture)


def find(ax: Axes | None, kind: type[Found]) -> Found | None:
    """The latest mark of this kind on `ax`."""
    marks = [] if ax is None else [artist for artist in ax.artists if isinstance(artist, kind)]
    return marks[-1] if marks else None


def current_axes() -> Axes | None:
    """The current axes, without making any."""
    return plt.gca() if plt.get_fignums() and plt.gcf().axes else None


def get_axes(
    ax: Axes | None = None, *, add: bool = False, blank: bool = False, size: tuple[float, float] | None = None
) -> Axes:
    """The axes for a plot: `ax`, or else the current ones.

    Where R would start a new page this starts a new figure: when the current axes hold one of our plots
    already, unless the plot is to `add` to it, and when they hold anything if it needs them `blank`.
    A figure made here is `size` inches wide and high.
    """
    own = False
    if ax is None:
        ax = current_axes()
        taken = ax is not None and not add and bool(find(ax, Picture) or (blank and ax.has_data()))
        own = taken or not plt.get_fignums()
        ax = plt.figure(figsize=size, layout="none" if blank else "tight").gca() if own else plt.gca()
    elif not isinstance(ax, Axes):
        raise TypeError(f"ax must be one matplotlib Axes, such as plt.gca(), not {type(ax).__name__}")
    ax.add_artist(Picture(own))
    return ax


def get_panels(count: int, ax: Any = None, *, columns: int | None = None, share: bool = False) -> list[Axes]:
    """Axes for a plot of `count` panels, in rows of `columns`, with common scales if they `share`.

    `ax` is None, one Axes whose place the panels take, or a sequence of `count` Axes.
    """
    if ax is not None and not isinstance(ax, Axes):
        given = list(np.ravel(ax))
        if len(given) != count:
            raise ValueError(f"this plot has {count} panels, so ax must hold {count} Axes, not {len(given)}")
        return [get_axes(panel) for panel in given]
    if count == 1:
        return [get_axes(ax)]
    columns = columns or (count if count <= 3 else math.ceil(math.sqrt(count)))
    rows = math.ceil(count / columns)
    width, height = mpl.rcParams["figure.figsize"]
    entire = get_axes(ax, size=(width * (0.3 + 0.55 * columns), height * (0.4 + 0.5 * rows)))
    figure, place = entire.figure, entire.get_subplotspec()
    if place is None:
        raise ValueError(f"this plot has {count} panels; give ax as a list of {count} Axes")
    grid = place.subgridspec(rows, columns, wspace=0.1 if share else 0.5, hspace=0.4)
    if place.get_geometry()[:2] == (1, 1):  # layout engines space only the figure's own grid
        grid = figure.add_gridspec(rows, columns)  # type: ignore[assignment]
    entire.remove()
    panels = [figure.add_subplot(grid[0])]
    first = panels[0] if share else None
    panels += [figure.add_subplot(grid[at], sharex=first, sharey=first) for at in range(1, count)]
    return [get_axes(panel) for panel in panels]


def paper(ax: Axes) -> ColorType:
    """The colour behind whatever is drawn on `ax`."""
    own = ax.get_facecolor()
    return own if ax.axison and to_rgba(own)[3] else ax.figure.get_facecolor()


def is_dark(color: ColorType) -> bool:
    return float(np.dot(to_rgb(color), (0.299, 0.587, 0.114))) < 0.45


def ink(ax: Axes, name: str = "black") -> ColorType:
    """A colour that shows on `ax`: "red", "green", "blue", "orange", "grey", or "black" for that of text."""
    dark = is_dark(paper(ax))
    if name != "black":
        return (_ON_DARK if dark else _ON_LIGHT)[name]
    usual = mpl.rcParams["text.color"]
    return usual if is_dark(usual) != dark else "white" if dark else "black"


def series_colors(count: int) -> list[ColorType]:
    """A colour for each of several curves or groups: the style's own, if it has enough."""
    cycle = mpl.rcParams["axes.prop_cycle"].by_key().get("color", [])
    if count <= len(cycle):
        return cycle[:count]
    return [tuple(color) for color in mpl.colormaps["turbo"](np.linspace(0.08, 0.92, count))]


def keywords(
    function: str, given: Mapping[str, Any], *kinds: type[Artist]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Check a user's keywords, and divide them into captions for `caption` and a matplotlib style.

    The captions are R's `main`, `sub`, `xlab`, `ylab`, `xlim` and `ylim`. The style has the properties of
    the artists `kinds` under their full names; R's graphical parameters are translated.
    """
    known = {name[4:] for kind in kinds for name in dir(kind) if name.startswith("set_")}
    known |= {name for name, ours in _R_NAMES.items() if ours in known}
    known |= {"cex"} if known & {"fontsize", "markersize"} else set()
    for name in given.keys() - {*known, *_CAPTIONS, "xpd"}:
        options = [*_CAPTIONS, *sorted(known)]
        usual = [name for name in (*_CAPTIONS, *_R_NAMES, "cex") if name in options]
        hint = nearest(name, options) or f" It takes {', '.join(usual)} and matplotlib's keywords."
        raise TypeError(f"{function}() has no argument {name!r}.{hint}")
    style = {_R_NAMES.get(name, name): value for name, value in given.items() if value is not None}
    captions = {name: style.pop(name) for name in _CAPTIONS if name in style}
    _translate_values(style, given.get("pch"))
    for kind in kinds:
        style = cbook.normalize_kwargs(style, kind)
    if isinstance(style.get("linestyle"), int):
        style["linestyle"] = _R_LINE_TYPES.get(style["linestyle"], style["linestyle"])
    if "cex" in style:
        cex = number("cex", style.pop("cex"), 0.01, 100)
        if Text in kinds:
            style["fontsize"] = cex * mpl.rcParams["font.size"]
        else:
            style["markersize"] = cex * mpl.rcParams["lines.markersize"]
    return captions, style


def r_color(color: Any) -> Any:
    """A colour for matplotlib, from a number in R's palette or a name such as "gray40". Others stay."""
    if isinstance(color, (int, np.integer)) and color > 0:
        return (mpl.rcParams["text.color"], *_R_PALETTE)[(color - 1) % 8]
    grey = isinstance(color, str) and _R_GREY.fullmatch(color)
    return (int(grey[1]) / 100,) * 3 if grey else color


def _translate_values(style: dict[str, Any], pch: Any) -> None:
    """Turn R's numbered colours, symbols and fonts, and its `xpd`, into matplotlib's."""
    if "color" in style:
        style["color"] = r_color(style["color"])
    if isinstance(pch, int):
        if pch not in _R_MARKERS:
            raise ValueError(f"pch={pch} has no twin in matplotlib; pass marker= instead")
        style.update({"marker": _R_MARKERS[pch]} | ({} if 15 <= pch <= 20 else {"fillstyle": "none"}))
    if isinstance(style.get("font"), int):
        slanted, bold = divmod(whole("font", style.pop("font"), 1, 4) - 1, 2)
        style.update(fontweight="bold" if bold else "normal", fontstyle="italic" if slanted else "normal")
    if "xpd" in style:
        style["clip_on"] = not style.pop("xpd")


def style_for(kind: type[Artist], style: Mapping[str, Any]) -> dict[str, Any]:
    """The part of a style that applies to one kind of artist."""
    return {name: value for name, value in style.items() if hasattr(kind, f"set_{name}")}


def caption(ax: Axes, captions: Mapping[str, Any] | None = None, **defaults: Any) -> Axes:
    """Set the titles and the limits: from the user's `captions`, or else from `defaults`."""
    chosen = {**defaults, **(captions or {})}
    if chosen.get("sub") is not None:
        chosen["xlab"] = f"{chosen.get('xlab') or ''}\n{chosen['sub']}".lstrip("\n")
    for name, write in (("main", ax.set_title), ("xlab", ax.set_xlabel), ("ylab", ax.set_ylabel)):
        if chosen.get(name) is not None:
            write(str(chosen[name]), **PLAIN)
    for name, limit in (("xlim", ax.set_xlim), ("ylim", ax.set_ylim)):
        if chosen.get(name) is not None:
            limit(*chosen[name])
    return ax


def name_ticks(axis: Axis, positions: ArrayLike, labels: Sequence[object], most: int = 60) -> None:
    """Put ticks with plain labels on an axis, thinned evenly to at `most` that many."""
    step = math.ceil(len(labels) / most) or 1
    axis.set_ticks(np.asarray(positions)[::step], [str(label) for label in list(labels)[::step]], **PLAIN)


def legend(ax: Axes, handles: Sequence[Artist], labels: Sequence[object], **options: Any) -> Legend:
    """A legend whose labels and title stay plain text, even those that start with an underscore."""
    made = ax.legend(handles, [" "] * len(handles), **{"fontsize": "small", **options})
    for text, label in zip(made.get_texts(), labels, strict=True):
        text.set(text=str(label), **PLAIN)
    made.get_title().set(fontsize="small", **PLAIN)
    return made


def side_legend(
    ax: Axes, colors: Sequence[ColorType], labels: Sequence[object], title: str | None = None
) -> Legend:
    """A key of coloured dots to the right of the axes, where it hides nothing."""
    dots = [Line2D([], [], marker="o", linestyle="none", color=color) for color in colors]
    place = {"loc": "upper left", "bbox_to_anchor": (1, 1), "ncols": math.ceil(len(dots) / 20) or 1}
    return legend(ax, dots, labels, title=title, frameon=False, handletextpad=0.2, **place)
