"""The labels of a drawn tree, which are fitted again whenever their axes change size or are zoomed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.typing import ColorType

from pytree._plot.canvas import Picture, find, ink, paper
from pytree._plot.fitting import SMALLEST, Boxes, Fit, Floats
from pytree._plot.lettering import Lettering

_ROOMY_FIGURE, _LARGEST_FIGURE = np.array([13.0, 8.0]), np.array([24.0, 14.0])  # inches
_EDGES = np.array([[0.1, 0.1], [0.1, 0.45]])  # inches left and right, below and above; a title needs room
_SHADOW = np.array([0.2, -0.2])  # ems
_ARC = np.linspace(0, np.pi / 2, 7)


@dataclass(slots=True, eq=False)
class Label:
    """Text tied to the point `x`, `y`, in a box whose size and offset from there are in ems.

    The box is filled with `face` and has corners of `radius`, which is infinite for an oval. A label
    that `move`s may rise (1) or sink (-1) to make way for others.
    """

    text: str
    lettering: Lettering
    x: float
    y: float
    width: float
    height: float
    dx: float = 0.0
    dy: float = 0.0
    face: ColorType = "none"
    edge: ColorType = "none"
    radius: float = 0.2
    move: int = 0
    shadow: ColorType | None = None

    @classmethod
    def around(
        cls, text: str, lettering: Lettering, x: float, y: float, pad: tuple[float, float] = (0.2, 0.03)
    ) -> Label:
        """A label whose box is its text with `pad` on each side."""
        width, height = lettering.measure(text)
        return cls(text, lettering, x, y, width + 2 * pad[0], height + 2 * pad[1])


def answer_tags(ax: Axes, question: Label) -> list[Label]:
    """A "yes" on the left of a condition and a "no" on its right."""
    lettering = Lettering({}, 0.75, color=ink(ax), fontstyle="italic")
    question.width += 0.3
    tags = []
    for side, text in ((-1, "yes"), (1, "no")):
        tag = Label.around(text, lettering, question.x, question.y, (0.3, 0.06))
        tag.dx, tag.dy = question.dx + side * (question.width + tag.width) / 2, question.dy
        tag.face, tag.edge, tag.radius = paper(ax), ink(ax, "grey"), 0.35
        tags.append(tag)
    return tags


class Sheet(Picture):
    """Keeps the labels on its axes as large as they can be without overlapping or being cut off.

    It is drawn before everything else on the axes, which is when their final size is known.
    """

    def __init__(self, ax: Axes, x: Floats, y: Floats, margin: float = 0.0) -> None:
        mark = find(ax, Picture)
        super().__init__(mark is not None and mark.own_figure)
        self.ax = ax
        bounds = np.array([[x.min(), y.min()], [x.max(), y.max()]], np.float64)
        span, extreme = bounds[1] - bounds[0], np.abs(bounds).max(axis=0)
        flat = span <= 1e-9 * extreme
        self.bounds = bounds + np.outer([-1, 1], np.where(flat, 0.5 * np.maximum(extreme, 1), margin * span))
        self.labels: list[Label] = []
        self.texts: list[Text] = []
        self.size: float | None = None
        self.largest = float(mpl.rcParams["font.size"])
        self.tweak, self.most_unit = 1.0, np.inf
        self._limits: Floats | None = None
        self._fitted_to: list[float] = []
        self._frames = PolyCollection([], zorder=2.5)
        self._shadows = PolyCollection([], edgecolors="none", zorder=2.4)
        self._leaders = LineCollection([], colors=ink(ax, "blue"), linestyles=":", zorder=2.2)
        ax.set_axis_off()
        ax.add_artist(self)
        for collection in (self._frames, self._leaders, self._shadows):
            ax.add_collection(collection, autolim=False)
        self.resize_figure(np.zeros(2))
        self.write([])

    def write(self, labels: Sequence[Label]) -> None:
        """Show these labels in place of any others."""
        for text in self.texts:
            text.remove()
        self.labels = list(labels)
        self.texts = [
            self.ax.add_artist(Text(label.x, label.y, label.text, **label.lettering.style))  # type: ignore[misc]
            for label in labels
        ]
        for text in self.texts:
            text.set_in_layout(False)
        fields = [(b.x, b.y, b.dx, b.dy, b.width / 2, b.height / 2, b.move, b.radius) for b in labels]
        table = np.array(fields, np.float64).reshape(-1, 8)
        self._centre, self._half, self._radius = table[:, 2:4], table[:, 4:6], table[:, 7:]
        low, high = self._centre - self._half, self._centre + self._half
        self._boxes = Boxes(table[:, :2], low, high, table[:, 6], self.bounds, self.most_unit)
        self._frames.set(facecolor=[b.face for b in labels], edgecolor=[b.edge for b in labels])
        self._shadows.set(facecolor=[b.shadow for b in labels if b.shadow])
        self._fitted_to = []
        if not labels:
            self.refit()

    def resize_figure(self, inches: Floats, most: Floats = _LARGEST_FIGURE) -> bool:
        """Enlarge a figure of our own making so that the axes measure `inches`. Say whether it grew."""
        figure = self.ax.figure
        if not (self.own_figure and isinstance(figure, Figure) and len(figure.axes) == 1):
            return False
        before = figure.get_size_inches()
        size = np.maximum(before, np.minimum(inches + _EDGES.sum(axis=1), most))
        figure.set_size_inches(*size)
        (left, right), (bottom, top) = _EDGES / size[:, None]
        figure.subplots_adjust(left, bottom, 1 - right, 1 - top)
        return bool((size > before).any())

    def make_room(self, ems: Floats) -> None:
        """Fit the labels, first enlarging a figure of our own for a drawing that needs about `ems`."""
        wanted = self.size or 0.8 * float(mpl.rcParams["font.size"])
        self.resize_figure(ems * wanted / 72)
        # Up to a point a larger figure is better than labels that have to move.
        for fit, most in ((self._boxes.at, _ROOMY_FIGURE), (self._boxes.exactly, _LARGEST_FIGURE)):
            while self.own_figure and not fit(self.room(), wanted).clear:
                if not self.resize_figure(self.room() * 1.1 / 72, most):
                    break
        self.refit()

    def widen(self, left: float) -> None:
        """Keep everything from `left` in view, after something else has drawn on the same scale."""
        self.bounds[0, 0] = min(self.bounds[0, 0], left)
        self._limits, self._fitted_to = None, []
        self.refit()

    def room(self) -> Floats:
        """The width and height of the axes in points."""
        return np.maximum(np.array(self.ax.bbox.size) * 72 / self.ax.figure.dpi, 1)

    def _view(self) -> Floats:
        return np.array([self.ax.get_xlim(), self.ax.get_ylim()])

    def refit(self) -> None:
        """Size and place the labels for the axes as they now are. Limits that the user has set stay."""
        room, view = self.room(), self._view()
        if len(self._fitted_to) and np.allclose([*room, *view.flat], self._fitted_to, rtol=1e-9, atol=0):
            return
        zoomed = self._limits is not None and not np.array_equal(view, self._limits)
        fixed = view if zoomed else None
        if self.size:
            fit = self._boxes.exactly(room, self.size * self.tweak, fixed)
        else:
            fit = self._boxes.largest(room, self.largest, fixed)
            if self.tweak != 1:
                fit = self._boxes.exactly(room, fit.size * self.tweak, fixed)
        if not zoomed:
            self.ax.set(xlim=fit.limits[0], ylim=fit.limits[1])
            self._limits = self._view()
        self._fitted_to = [*room, *self._view().flat]
        self._place(fit)

    def _place(self, fit: Fit) -> None:
        anchor = self._boxes.anchor
        growth = np.ones((len(anchor), 1)) if self.size else self._boxes.growth(fit)[:, None]
        centre = anchor + (self._centre * growth + np.outer(fit.moves, [0, 1])) * fit.unit
        sizes = (fit.size * growth.ravel()).tolist()
        for text, label, position, size in zip(self.texts, self.labels, centre.tolist(), sizes, strict=True):
            text.set_position(position)
            text.set_fontsize(max(size * label.lettering.scale, SMALLEST))
        outlines = _rounded(self._half, np.minimum(self._radius, self._half)) * growth[:, None]
        outlines = centre[:, None] + outlines * fit.unit
        self._frames.set_verts(outlines)  # type: ignore[arg-type]
        self._shadows.set_verts(list(outlines[[bool(b.shadow) for b in self.labels]] + _SHADOW * fit.unit))
        self._frames.set_linewidth(min(0.075 * fit.size, 0.9))
        self._leaders.set_segments(list(np.stack([anchor, centre], axis=1)[np.abs(fit.moves) > 0.5]))
        self._leaders.set_linewidth(0.12 * fit.size)

    def draw(self, renderer: RendererBase) -> None:
        self.refit()


def _rounded(half: Floats, radius: Floats) -> Floats:
    """The outlines, about the origin, of boxes with these half sizes and corner radii."""
    arc = np.column_stack([np.cos(_ARC), np.sin(_ARC)])
    corner = (half - radius)[:, None] + radius[:, None] * arc
    back = corner[:, ::-1]
    return np.concatenate([corner, back * [-1, 1], -corner, back * [1, -1]], axis=1)
