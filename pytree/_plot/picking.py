"""Choosing the nodes of a drawn tree with the mouse."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib import pyplot as plt
from matplotlib.backend_bases import MouseButton

from pytree._plot.canvas import caption, ink, paper
from pytree._plot.dendrogram import Dendrogram, draw_branches, find_tree
from pytree._view.layout import branch_lines

_REACH = 30  # points from a node within which a click chooses it


def choose_nodes(fit: Any, argument: str) -> list[int]:
    """The positions of the nodes that the user clicks in the drawing of `fit`, which is made if need be."""
    if not can_click():
        raise ValueError(
            f"say which nodes to snip, as in {argument}=[4, 7]; print(fit) shows their numbers. "
            "Choosing them by clicking needs a matplotlib window, as after %matplotlib qt or tk"
        )
    drawn = find_tree(fit.nodes, None) or find_tree(fit.nodes, fit.text())
    assert drawn is not None
    return pick_nodes(drawn)


def can_click() -> bool:
    """Whether matplotlib's backend opens windows that can wait for a click."""
    figure = plt.figure()
    interactive = figure.canvas.required_interactive_framework is not None
    plt.close(figure)
    return interactive


def pick_nodes(drawn: Dendrogram) -> list[int]:
    """The positions of the inner nodes that the user clicks before Enter, a right click or closing."""
    ax, nodes, canvas = drawn.ax, drawn.nodes, drawn.ax.figure.canvas
    inner = np.flatnonzero(~nodes.is_leaf)
    lines = branch_lines(nodes, drawn.x, drawn.y, drawn.branch)
    chosen: set[int] = set()
    style = {"color": ink(ax, "red"), "linestyle": ":", "linewidth": 2, "gapcolor": paper(ax), "zorder": 2.1}
    marks = [draw_branches(ax, lines[:0], style)]

    def click(event: Any) -> None:
        if event.button == MouseButton.RIGHT:
            canvas.stop_event_loop()
        elif event.inaxes is ax and not canvas.widgetlock.locked():  # the lock is held to zoom or pan
            places = ax.transData.transform(np.column_stack([drawn.x[inner], drawn.y[inner]]))
            distance = np.hypot(*(places - (event.x, event.y)).T) * 72 / ax.figure.dpi
            if distance.min(initial=np.inf) <= _REACH:
                chosen.symmetric_difference_update({int(inner[distance.argmin()])})
                cut = np.zeros(len(nodes), bool)
                for node in chosen:
                    cut[node : nodes.ends[node]] = True
                marks.pop().remove()
                marks.append(draw_branches(ax, lines[cut[inner]], style))
                canvas.draw_idle()

    def press(event: Any) -> None:
        if event.key in ("enter", "escape"):
            canvas.stop_event_loop()

    title = ax.get_title()
    caption(ax, main="Click a split to snip or restore it; press Enter to finish")
    connections = [
        canvas.mpl_connect("button_press_event", click),
        canvas.mpl_connect("key_press_event", press),
        canvas.mpl_connect("close_event", lambda _: canvas.stop_event_loop()),
    ]
    if canvas.manager:
        canvas.manager.show()
    canvas.draw_idle()
    try:
        canvas.start_event_loop(0)
    finally:
        for connection in connections:
            canvas.mpl_disconnect(connection)
    caption(ax, main=title)
    canvas.draw_idle()
    return sorted(chosen)
