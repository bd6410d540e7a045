"""The colours of classes, which plots and the HTML view share."""

from __future__ import annotations

import colorsys

BLUE, GREEN, RED, GREY = "#6BAED6", "#74C476", "#FB6A4A", "#A6A6A6"
_ORANGE, _PURPLE = "#FDAE4B", "#A995D6"
_FEW = {1: [BLUE], 2: [BLUE, GREEN], 3: [RED, GREY, GREEN], 4: [RED, GREY, BLUE, GREEN]}
_MANY = [RED, _ORANGE, GREY, BLUE, GREEN, _PURPLE, "#F28EC1", "#45C4B8", "#BC8F6F", "#D3CE45"]


def class_colors(count: int) -> list[str]:
    """A colour for each class. Each shows on white and on black, and takes dark text."""
    extra = (colorsys.hls_to_rgb(place * 0.618 % 1, 0.65, 0.55) for place in range(count - len(_MANY)))
    more = ["#" + bytes(round(255 * part) for part in color).hex() for color in extra]
    return list(_FEW.get(count, _MANY[:count] + more))
