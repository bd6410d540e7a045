"""A tree as lines, and the labels that a second call adds to them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.text import Text

from pytree._core.nodes import Nodes
from pytree._plot.canvas import caption, current_axes, find, get_axes, ink, keywords, paper
from pytree._plot.lettering import Lettering
from pytree._plot.sheet import Label, Sheet, answer_tags
from pytree._view.layout import Floats, branch_lines
from pytree._view.wording import wrap_levels

# A notebook closes its figure after each cell, and labels in the next cell need the same tree again.
_last_drawn: WeakKeyDictionary[Nodes, tuple[Floats, Floats, float, float]] = WeakKeyDictionary()


def draw_branches(ax: Axes, lines: Floats, style: Mapping[str, Any]) -> Line2D:
    """Draw many short lines as one, which is far quicker than a collection of them."""
    points = np.concatenate([lines, np.full((len(lines), 1, 2), np.nan)], axis=1).reshape(-1, 2)
    width = float(np.clip(9 / np.sqrt(len(lines) + 1), 0.3, 1.1))
    usual = {"color": ink(ax), "linewidth": width, "linestyle": "-", "solid_joinstyle": "miter"}
    return ax.add_line(Line2D(points[:, 0], points[:, 1], **{**usual, **style}))


class Dendrogram(Sheet):
    """A tree on its axes: where its nodes stand, and the conditions and values written so far."""

    def __init__(self, ax: Axes, nodes: Nodes, x: Floats, y: Floats, branch: float, margin: float) -> None:
        super().__init__(ax, x, y, margin)
        self.nodes, self.x, self.y, self.branch = nodes, x, y, branch
        self._conditions: list[Label] = []
        self._values: list[Label] = []

    def label(
        self,
        conditions: Sequence[str] | None,
        values: Mapping[int, str],
        style: Mapping[str, Any],
        fancy: bool = False,
    ) -> None:
        """Write the `conditions` that lead to each node, and `values` at the nodes that have one.

        A left child's condition goes above its parent, and a value below its node. If `fancy`, each
        branch shows its own condition, and values stand in ovals and boxes.
        """
        lettering = Lettering(style, color=ink(self.ax))
        if conditions is not None:
            self._conditions = (self._on_branches if fancy else self._above_splits)(conditions, lettering)
        if values:
            place = self._framed if fancy else self._below
            self._values = [place(node, text, lettering) for node, text in values.items()]
        self.size = lettering.fixed_size
        self.write(self._conditions + self._values)
        widest = max((label.width for label in self._values), default=2.0)
        tallest = sum(max((b.height for b in part), default=0) for part in (self._conditions, self._values))
        self.make_room(np.array([np.ptp(self.x) * 0.8 * widest, (self.nodes.depth.max() + 1) * tallest]))

    def _backed(self, text: str, lettering: Lettering, x: float, y: float) -> Label:
        label = Label.around(text, lettering, x, y)
        color = to_rgba(paper(self.ax))
        label.face = (*color[:3], 0.85 * color[3])
        return label

    def _above_splits(self, conditions: Sequence[str], lettering: Lettering) -> list[Label]:
        labels = []
        for node in np.flatnonzero(~self.nodes.is_leaf).tolist():
            label = self._backed(wrap_levels(conditions[node + 1]), lettering, self.x[node], self.y[node])
            label.dy, label.move = label.height / 2 + 0.12, int(node > 0)
            labels.append(label)
        return labels + (answer_tags(self.ax, labels[0]) if labels else [])

    def _on_branches(self, conditions: Sequence[str], lettering: Lettering) -> list[Label]:
        labels = []
        for node, parent in enumerate(self.nodes.parent[1:].tolist(), 1):
            x = self.x[node] + (1 - self.branch) * (self.x[parent] - self.x[node]) / 2
            y = (self.y[node] + self.y[parent]) / 2
            labels.append(self._backed(wrap_levels(conditions[node]), lettering, x, y))
            labels[-1].move = 1
        return labels

    def _below(self, node: int, text: str, lettering: Lettering) -> Label:
        label = self._backed(text, lettering, self.x[node], self.y[node])
        label.dy, label.move = -label.height / 2 - 0.15, -1
        return label

    def _framed(self, node: int, text: str, lettering: Lettering) -> Label:
        label = Label.around(text, lettering, self.x[node], self.y[node], (0.35, 0.2))
        label.face, label.edge, label.radius, label.move = paper(self.ax), ink(self.ax), 0.0, -1
        if self.nodes.splits["column"][node] >= 0:
            label.width, label.height, label.radius = 1.25 * label.width, 1.25 * label.height, np.inf
        return label


def draw_tree(
    nodes: Nodes,
    x: Floats,
    y: Floats,
    ax: Axes | None,
    given: Mapping[str, Any],
    *,
    branch: float = 1.0,
    margin: float = 0.0,
) -> Dendrogram:
    """Draw the branches of a tree whose nodes stand at `x`, `y`, with the user's keywords `given`."""
    captions, style = keywords("plot", given, Line2D)
    if not np.isfinite(y).all():
        raise ValueError("some nodes have no finite deviance to set their height; draw a uniform tree")
    ax = get_axes(ax, blank=True)
    drawn = Dendrogram(ax, nodes, x, y, branch, margin)
    if len(nodes) == 1:
        ax.add_line(Line2D(x, y, **{"color": ink(ax), "marker": "o", "markersize": 3, "zorder": 4, **style}))
    else:
        draw_branches(ax, branch_lines(nodes, x, y, branch), style)
    caption(ax, captions)
    _last_drawn[nodes] = (x, y, branch, margin)
    return drawn


def find_tree(nodes: Nodes, ax: Axes | None) -> Dendrogram | None:
    """This tree's drawing on `ax` or the current axes, if it is there."""
    drawn = find(ax if isinstance(ax, Axes) else None if ax is not None else current_axes(), Dendrogram)
    if drawn is None or np.array_equal(drawn.nodes.splits, nodes.splits):
        return drawn
    if ax is not None:
        raise ValueError("ax shows another tree; draw this one with fit.plot(ax=ax) on axes of its own")
    return None


def label_tree(
    nodes: Nodes,
    usual: tuple[Floats, Floats],
    conditions: Sequence[str] | None,
    values: Mapping[int, str],
    ax: Axes | None,
    given: Mapping[str, Any],
    fancy: bool = False,
) -> Axes:
    """Label a tree's drawing. If it is not there, draw it as it was last drawn, or at the `usual` places."""
    captions, style = keywords("text", given, Text)
    drawn = find_tree(nodes, ax)
    if drawn is None:
        x, y, branch, margin = _last_drawn.get(nodes, (*usual, 1.0, 0.0))
        drawn = draw_tree(nodes, x, y, ax, {}, branch=branch, margin=margin)
    drawn.label(conditions, values, style, fancy)
    return caption(drawn.ax, captions)
