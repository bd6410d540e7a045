"""Bars under the leaves of a drawn tree."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.collections import PolyCollection
from mpl_toolkits.axes_grid1 import make_axes_locatable  # type: ignore[import-untyped]
from numpy.typing import NDArray

from pytree._plot.canvas import get_axes, ink, name_ticks, series_colors
from pytree._plot.dendrogram import Dendrogram
from pytree._view.wording import shorten


def draw_tiles(drawn: Dendrogram, counts: NDArray[np.integer], levels: Sequence[str], axes: bool) -> None:
    """Draw `counts`, levels by leaves, in a strip that takes the foot of the tree's axes.

    As in R, bars run left from their leaf and the first level is lowest. `axes` adds the lines and names.
    """
    ax, x = drawn.ax, drawn.x[drawn.nodes.is_leaf]
    names = [shorten(level, 24) for level in levels]
    drawn.resize_figure(drawn.room() * [1.15, 1.4] / 72)
    if axes and drawn.own_figure:
        inches = 0.3 + 0.08 * max(map(len, names))
        ax.figure.subplots_adjust(left=inches * ax.figure.dpi / ax.figure.bbox.width)
    strip = get_axes(make_axes_locatable(ax).append_axes("bottom", "40%", pad=0.05, sharex=ax))
    level, leaf = np.nonzero(counts)
    lengths = 0.5 * counts[level, leaf] / max(counts.max(), 1)
    across = x[leaf, None] - np.outer(lengths, [0, 1, 1, 0])
    up = level[:, None] + np.array([-0.42, -0.42, 0.42, 0.42])
    colors = series_colors(len(levels))
    bars = PolyCollection(list(np.stack([across, up], axis=-1)), facecolors=[colors[at] for at in level])
    strip.add_collection(bars, autolim=False)
    strip.set(ylim=(-0.6, len(levels) - 0.4), frame_on=False, yticks=[])
    strip.grid(False)
    strip.xaxis.set_visible(False)
    if axes:
        strip.vlines(x, -0.5, len(levels) - 0.5, color=ink(strip, "grey"), linewidth=0.8)
        name_ticks(strip.yaxis, np.arange(len(levels)), names, most=10)
        strip.tick_params(length=0, labelsize="small")
    drawn.widen(x[0] - 0.55)
    ax.figure.sca(ax)
