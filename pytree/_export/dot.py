"""A tree in the language of Graphviz."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable
from functools import partial

from pytree._r.numbers import format_each, format_number
from pytree._view import TreeView
from pytree._view.conditions import node_conditions
from pytree._view.palette import BLUE, class_colors
from pytree._view.wording import relation, shorten, wrap_levels

# Graphviz refuses very long strings and very wide boxes.
_LONGEST_TEXT, _WIDTH = 400, 60
# It reads a backslash and an ampersand as the start of an escape, and copies control characters into SVG.
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_HEAD = """digraph tree {
  graph [ordering=out];
  node [shape=box, style="rounded,filled", fillcolor=white, fontname=Helvetica];
  edge [fontname=Helvetica];"""


def tree_dot(view: TreeView, digits: int) -> str:
    """A box for each node, with the predictor that divides it, and an arrow with each condition."""
    predictors, columns = view.schema.predictors, view.nodes.column.tolist()
    values = view.predicted_classes() if view.classes else format_each(view.value, digits)
    palette = class_colors(len(view.classes))
    colors = [palette[int(code)] for code in view.value.tolist()] if view.classes else [BLUE] * len(view)
    figures = zip(values, format_each(view.rows, 7), view.share.tolist(), columns, colors, strict=True)
    conditions, parents = node_conditions(view), view.nodes.parent.tolist()
    number, lines = partial(format_number, digits=digits), [_HEAD]
    for node, (value, rows, share, column, color) in enumerate(figures):
        texts = [value, f"n = {rows} ({share:.1%})", *([] if column < 0 else [predictors[column].name])]
        fill = f', fillcolor="{color}"' if column < 0 else ""
        lines.append(f"  {node} [label={_label(texts)}{fill}];")
        if node:
            condition = conditions[node]
            text = relation(predictors[condition.column], condition, view.inclusive, number)
            lines.append(f"  {parents[node]} -> {node} [label={_label([' ' + wrap_levels(text)])}];")
    return "\n".join([*lines, "}\n"])


def _label(texts: Iterable[str]) -> str:
    lines = []
    for text in texts:
        for line in _UNPRINTABLE.sub("\ufffd", shorten(text, _LONGEST_TEXT)).split("\n"):
            lines += [line] if len(line) <= _WIDTH else textwrap.wrap(line, _WIDTH)
    return '"' + "\\n".join(line.translate(_ESCAPES) for line in lines) + '"'
