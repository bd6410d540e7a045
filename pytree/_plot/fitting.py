"""The geometry of keeping labels apart: the largest text that fits, and small moves where that helps.

A label is tied to a point in data coordinates, and its box is measured from there in ems. So a size of
text and a size of axes together fix the `unit`: how much of each data axis one em covers.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

SMALLEST = 1.0  # matplotlib draws no smaller text
_MARGIN = 0.25  # ems around the whole drawing
_TOUCH = 1e-6  # boxes may share an edge
_MOVES = np.arange(0, 4.3, 0.35)  # ems by which a label may move
_SPARE = 1.3  # ems kept free above and below for labels that move
_TINY, _LEGIBLE = 5.0, 8.0  # points; where text is tiny, labels with room to spare grow until legible
_MOST_GROWN = 2500  # growing compares every pair of labels
_MOST_MOVED = 250  # more labels than this are too small to read wherever they stand


class Fit(NamedTuple):
    """A size of text in points, the unit and limits of both axes, and each label's upward move in ems."""

    size: float
    unit: Floats
    limits: Floats
    moves: Floats
    clear: bool


@dataclass(frozen=True)
class Boxes:
    """The `anchor` of each label, the `low` and `high` corners of its box, and the way that it may `move`.

    `bounds` are the low and high corners of the rest of the drawing, in data coordinates. A drawing that
    was laid out in ems has a `most_unit` of 1, so that larger text does not eat up its gaps.
    """

    anchor: Floats
    low: Floats
    high: Floats
    move: Floats
    bounds: Floats
    most_unit: float = np.inf

    def largest(self, room: Floats, most: float, view: Floats | None = None) -> Fit:
        """The best fit on axes of `room` points, at a size up to `most`. `view` fixes their limits."""
        best = self.at(room, most, view)
        if best.clear:
            return best
        best, too_large = self.at(room, min(SMALLEST, most), view), most
        while best.clear and too_large > 1.02 * best.size:
            trial = self.at(room, np.sqrt(best.size * too_large), view)
            best, too_large = (trial, too_large) if trial.clear else (best, trial.size)
        size = 0.8 * most  # moved labels are harder to follow, so they must be a good deal larger
        while size > 1.12 * best.size and self.movable:
            if (trial := self.at(room, size, view, moving=True)).clear:
                return trial
            size *= 0.93
        return best

    def exactly(self, room: Floats, size: float, view: Floats | None = None) -> Fit:
        """The best fit at one size."""
        still = self.at(room, size, view)
        if still.clear or not self.movable:
            return still
        moved = self.at(room, size, view, moving=True)
        return moved if moved.moves.any() else still

    @property
    def movable(self) -> bool:
        return len(self.move) <= _MOST_MOVED and bool(self.move.any())

    def _may_grow(self, size: float) -> bool:
        return size < _TINY and len(self.move) <= _MOST_GROWN and bool(self.move.any())

    def growth(self, fit: Fit) -> Floats:
        """How many times larger each label can be, so that the top of a crowded tree can still be read.

        Labels with one anchor grow about it together. Each stops where it would touch another that grew
        as much, or leave the axes.
        """
        if not self._may_grow(fit.size) or fit.moves.any():
            return np.ones(len(self.move))
        anchors, group = np.unique(self.anchor, axis=0, return_inverse=True)
        place, group = (anchors - fit.limits[:, 0]) / fit.unit, group.ravel()
        before, after = np.full(place.shape, _TOUCH), np.full(place.shape, _TOUCH)
        np.maximum.at(before, group, -self.low)
        np.maximum.at(after, group, self.high)
        apart = np.zeros((len(place), len(place)))
        for axis in range(2):
            ratio = (place[:, axis] - place[:, axis, None]) / (after[:, axis, None] + before[:, axis])
            np.maximum(apart, np.maximum(ratio, ratio.T), out=apart)
        np.fill_diagonal(apart, np.inf)
        inside = np.minimum(place / before, (np.ptp(fit.limits, axis=1) / fit.unit - place) / after)
        return np.clip(np.minimum(apart.min(axis=1), inside.min(axis=1)), 1, _LEGIBLE / fit.size)[group]

    def at(self, room: Floats, size: float, view: Floats | None = None, moving: bool = False) -> Fit:
        """The fit at one size, whether or not it is `clear` of overlaps."""
        ems = room / size
        if view is None:
            spare = _SPARE * (1 if moving else self._may_grow(size) * _LEGIBLE / size)
            across, up = self._limits(0, ems[0], _MARGIN), self._limits(1, ems[1], _MARGIN + spare)
            limits, inside = np.array([across[:2], up[:2]]), across[2] and up[2]
        else:
            limits, inside = view, True
        unit = (limits[:, 1] - limits[:, 0]) / ems
        place = (self.anchor - limits[:, 0]) / unit
        low, high = place + self.low, place + self.high
        if moving:
            moves, apart = _make_way(low, high, self.move, (0, ems[1]) if view is None else (-np.inf, np.inf))
        else:
            moves, apart = np.zeros(len(low)), not _any_overlap(low, high)
        return Fit(float(size), unit, limits, moves, inside and apart and unit.max() <= self.most_unit)

    def _limits(self, axis: int, ems: float, margin: float) -> tuple[float, float, bool]:
        """The tightest limits that hold everything on an axis `ems` long, and whether any do."""
        at = np.r_[self.anchor[:, axis], self.bounds[:, axis]]
        low, high = np.r_[self.low[:, axis], 0, 0] - margin, np.r_[self.high[:, axis], 0, 0] + margin
        unit = np.ptp(at) / ems
        while True:  # the unit grows until the two outermost boxes stay the same
            first, last = np.argmin(at + unit * low), np.argmax(at + unit * high)
            free = ems - (high[last] - low[first])
            needed = (at[last] - at[first]) / free if free > 0 else 0
            if needed <= unit * (1 + 1e-9):
                return at[first] + unit * low[first], at[last] + unit * high[last], bool(free > 0)
            unit = needed


def _any_overlap(low: Floats, high: Floats) -> bool:
    order = np.argsort(low[:, 0])
    low, high = low[order], high[order] - _TOUCH
    first = np.arange(len(low))
    for step in range(1, len(low)):  # each box against its next neighbour, while they share some width
        first = first[first + step < len(low)]
        first = first[low[first + step, 0] < high[first, 0]]
        if not len(first):
            break
        if ((low[first, 1] < high[first + step, 1]) & (low[first + step, 1] < high[first, 1])).any():
            return True
    return False


def _make_way(low: Floats, high: Floats, move: Floats, span: tuple[float, float]) -> tuple[Floats, bool]:
    """Move each label by the least that clears those before it. Also say whether all found a place.

    Labels that cannot move come first, then those that rise, from the bottom, and those that sink.
    """
    moves, placed, apart = np.zeros(len(low)), np.zeros(len(low), bool), True
    beside = (low[:, None, 0] < high[:, 0] - _TOUCH) & (low[:, 0] < high[:, None, 0] - _TOUCH)
    bottom, top = low[:, 1].copy(), high[:, 1] - _TOUCH
    for label in np.lexsort((move * bottom, move < 0, move != 0)).tolist():
        others = beside[label] & placed
        tried = move[label] * _MOVES
        lows, highs = bottom[label] + tried, top[label] + tried
        blocked = ((lows[:, None] < top[others]) & (bottom[others] < highs[:, None])).any(axis=1)
        blocked |= (lows < span[0]) | (highs > span[1])
        choice = blocked.argmin()
        apart = apart and not blocked[choice]
        moves[label], bottom[label], top[label] = tried[choice], lows[choice], highs[choice]
        placed[label] = True
    return moves, apart
