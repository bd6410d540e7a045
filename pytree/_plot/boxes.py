"""A tree as rounded boxes joined by square branches.

The tree is laid out in ems, so that its labels cannot overlap, and then stretched to fill its axes.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.typing import ColorType

from pytree._core.nodes import Nodes
from pytree._plot.canvas import caption, get_axes, ink, is_dark, keywords, paper
from pytree._plot.dendrogram import draw_branches
from pytree._plot.lettering import Lettering
from pytree._plot.sheet import Label, Sheet, answer_tags
from pytree._view.layout import Floats, branch_lines, packed
from pytree._view.wording import shorten, wrap_levels

_GAP, _DROP = 0.7, 0.9  # ems between neighbours, and of bare branch between rows
_FEW_LEAVES = 12  # a tree this small has room for bars wider than their conditions


@dataclass(frozen=True, kw_only=True)
class BoxTree:
    """What a drawing of boxes shows.

    Attributes
    ----------
    texts, notes, tags
        For each node, the text in its box, under it, and on a tag above it. The last two may be empty.
    branches
        For each node but the root, the name of the predictor and the relation that lead to it.
    faces
        The colour of each box, or None for no fill.
    shadow
        The colour of a shadow under each box, if any.
    key
        Names and colours for a legend.
    type
        rpart.plot's arrangement of boxes and conditions, from 0 to 5.
    name_right
        Whether a condition on a right branch repeats the predictor's name.
    """

    nodes: Nodes
    texts: Sequence[str]
    branches: Mapping[int, tuple[str, str]]
    notes: Sequence[str] = ()
    tags: Sequence[str] = ()
    faces: Floats | None = None
    shadow: ColorType | None = None
    key: Sequence[tuple[str, ColorType]] = ()
    type: int = 2
    name_right: bool = False
    fallen_leaves: bool = True


class _Stacks:
    """The labels of each node, stacked about the point where its bar would be, all measured in ems."""

    def __init__(self, tree: BoxTree, ax: Axes, style: Mapping[str, Any]) -> None:
        self.tree, self.ax, self.paper = tree, ax, paper(ax)
        self.plain = Lettering(style, color=ink(ax))
        self.on_light, self.on_dark = Lettering(style, color="#111111"), Lettering(style, color="white")
        self.bold = Lettering(style, color=ink(ax), fontweight="bold")
        self.small = Lettering(style, 0.85, color=ink(ax))
        self.tiny = Lettering(style, 0.7, color=ink(ax))
        self.is_leaf = tree.nodes.is_leaf.tolist()
        boxed = [leaf or tree.type in (1, 2, 4) for leaf in self.is_leaf]
        self.boxes = {node: self._box(node) for node in np.flatnonzero(boxed).tolist()}
        self._even_widths()
        self.stacks = [self._stack(node) for node in range(len(boxed))]
        self.branches = {node: self._branch(node) for node in tree.branches} if tree.type >= 3 else {}

    def _box(self, node: int) -> Label:
        face = None if self.tree.faces is None else tuple(self.tree.faces[node].tolist())
        lettering = self.plain if face is None else self.on_dark if is_dark(face) else self.on_light
        box = Label.around(self.tree.texts[node], lettering, 0, 0, (0.45, 0.3))
        box.face, box.radius, box.shadow = face or self.paper, 0.55, self.tree.shadow
        box.edge = ink(self.ax) if face is None else tuple(0.55 * part for part in face[:3])
        return box

    def _even_widths(self) -> None:
        """Give the boxes one width, but for any that are far wider than most."""
        widths = np.array([box.width for box in self.boxes.values()])
        common = widths[widths <= 1.35 * np.median(widths)].max()
        for box in self.boxes.values():
            box.width = max(box.width, common)

    def _backed(self, text: str, lettering: Lettering, pad: tuple[float, float] = (0.15, 0.05)) -> Label:
        label = Label.around(text, lettering, 0, 0, pad)
        label.face = self.paper
        return label

    def _outlined(self, text: str, lettering: Lettering, pad: tuple[float, float]) -> Label:
        label = self._backed(text, lettering, pad)
        label.edge = ink(self.ax, "grey")
        return label

    def _stack(self, node: int) -> list[Label]:
        """The labels of a node from the top down, offset so that the one on the bar is at 0."""
        tree, box = self.tree, self.boxes.get(node)
        note = [self._backed(tree.notes[node], self.small)] if box and tree.notes and tree.notes[node] else []
        stack, centre, question = [box, *note] if box else [], box, None
        if not self.is_leaf[node] and tree.type == 5:
            stack = [centre := self._outlined(tree.branches[node + 1][0], self.plain, (0.45, 0.25))]
        elif not self.is_leaf[node] and tree.type <= 2:
            question = self._backed(wrap_levels(" ".join(tree.branches[node + 1]).lstrip()), self.bold)
            stack, centre = ([question, *stack], box) if tree.type == 1 else ([*stack, question], question)
        if tree.tags:
            stack.insert(0, self._outlined(tree.tags[node], self.tiny, (0.25, 0.05)))
        level = 0.0
        for above, label in zip([None, *stack], stack, strict=False):
            level -= 0.3 * (above is not None and question in (above, label))
            label.dy, level = level - label.height / 2, level - label.height
        shift = centre.dy if centre else level / 2
        for label in stack:
            label.dy -= shift
        return stack + (answer_tags(self.ax, question) if question and node == 0 else [])

    def _branch(self, node: int) -> Label:
        name, relation = self.tree.branches[node]
        is_left = self.tree.nodes.parent[node] == node - 1
        named = name and (self.tree.type != 5 if is_left else self.tree.name_right)
        text = f"{name} {relation}" if named else relation.removeprefix("= ")
        return self._backed(wrap_levels(text), self.bold)

    def arrange(self) -> tuple[Floats, Floats]:
        """Place every label, and return where the branches meet each node."""
        nodes, leaf = self.tree.nodes, self.tree.nodes.is_leaf
        reach, above, below = np.array([_extent(stack) for stack in self.stacks]).T
        foot = float(reach[leaf].max())
        for node, label in self.branches.items():
            reach[node] = max(reach[node], label.width / 2)
        roomy = leaf.sum() <= _FEW_LEAVES and self.tree.type <= 2
        spread = 2 * reach + 1.2 if roomy else np.zeros(len(nodes))
        x = packed(nodes, reach, gap=_GAP, spread=spread, foot=foot if self.tree.fallen_leaves else None)
        top, bottom = above[~leaf].max(initial=0), below[~leaf].max(initial=0)
        lift = top - above[leaf].max()  # a row's leaves and inner nodes start at one height
        if not self.tree.fallen_leaves:
            bottom = max(bottom, below[leaf].max() - lift)
        between = _DROP + max((label.height + 0.4 for label in self.branches.values()), default=0)
        rows = np.where(leaf & self.tree.fallen_leaves, nodes.depth.max(), nodes.depth)
        y = -rows * (top + bottom + between) + lift * leaf
        for stack, across, up in zip(self.stacks, x.tolist(), y.tolist(), strict=True):
            for label in stack:
                label.x, label.y = across, up
        for node, label in self.branches.items():
            label.x, label.y = x[node], y[nodes.parent[node]] - bottom - between / 2
        return x, y


def _extent(stack: Sequence[Label]) -> tuple[float, float, float]:
    """How far labels reach sideways, above and below."""
    return (
        max((abs(label.dx) + label.width / 2 for label in stack), default=0.0),
        max((label.dy + label.height / 2 for label in stack), default=0.0),
        max((label.height / 2 - label.dy for label in stack), default=0.0),
    )


def _key(stacks: _Stacks, x: Floats, top: float) -> list[Label]:
    """A legend in rows above the tree. It is made of labels, so it scales with them and hides none."""
    entries = [
        (Label.around(shorten(name, 30), stacks.small, 0, 0), color) for name, color in stacks.tree.key
    ]
    pitch = max(label.width for label, _ in entries) + 1.8
    rows = math.ceil(len(entries) / max(int(np.ptp(x) / pitch), 3))
    labels = []
    for row in range(rows):
        line = entries[row * len(entries) // rows : (row + 1) * len(entries) // rows]
        at, dy = -sum(name.width + 1.8 for name, _ in line) / 2 + 0.45, top + 1.4 * (rows - row)
        for name, color in line:
            swatch = Label("", stacks.small, (x.min() + x.max()) / 2, 0, 0.85, 0.85, at + 0.425, dy, color)
            name.x, name.dx, name.dy = swatch.x, at + 0.9 + name.width / 2, dy
            labels += [swatch, name]
            at += name.width + 1.8
    return labels


def draw_boxes(
    tree: BoxTree,
    ax: Axes | None,
    given: Mapping[str, Any],
    function: str,
    tweak: float = 1.0,
    lines: Mapping[str, Any] | None = None,
) -> Axes:
    """Draw `tree`, with text `tweak` times as large as fits.

    `given` are the user's keywords to `function` for captions and text, and `lines` those for branches.
    """
    captions, style = keywords(function, given, Text)
    _, line_style = keywords(function, lines or {}, Line2D)
    ax = get_axes(ax, blank=True)
    stacks = _Stacks(tree, ax, style)
    x, y = stacks.arrange()
    labels = [label for stack in stacks.stacks for label in stack] + list(stacks.branches.values())
    if tree.key:
        labels += _key(stacks, x, _extent(stacks.stacks[0])[1])
    sheet = Sheet(ax, x, y)
    draw_branches(ax, branch_lines(tree.nodes, x, y), {"color": ink(ax, "grey"), **line_style})
    sheet.size, sheet.tweak = stacks.plain.fixed_size, tweak
    sheet.largest = 1.2 * mpl.rcParams["font.size"]
    sheet.most_unit = 1.0
    sheet.write(labels)
    sheet.make_room(
        1.15 * (np.array([np.ptp(x), np.ptp(y)]) + 2 * np.array(_extent(stacks.stacks[-1])[:2]) + 1)
    )
    return caption(ax, captions)
