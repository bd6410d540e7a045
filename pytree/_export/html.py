"""What a notebook shows for a model: HTML without scripts, in the colours of the page around it."""

from __future__ import annotations

import heapq
from collections.abc import Mapping, Sequence
from html import escape

import numpy as np
import pandas as pd

from pytree._r.numbers import format_number, format_numbers, r_round
from pytree._view import TreeView
from pytree._view.conditions import split_sides
from pytree._view.palette import BLUE, class_colors
from pytree._view.wording import relation, shorten

_MOST_NODES, _OPEN_NODES, _DEEPEST = 501, 41, 30
_MOST_ROWS, _MOST_COLUMNS, _MOST_CLASSES, _LONGEST_TEXT = 60, 30, 12, 200

_STYLE = """<style>
.pytree{font-size:13px;line-height:1.5;max-width:62em;overflow-x:auto;font-variant-numeric:tabular-nums}
.pytree .pt-note{opacity:.75;margin:.1em 0 .4em}
.pytree .pt-tree{min-width:38em}
.pytree .pt-row{display:flex;align-items:baseline;gap:.7em;padding:.1em .3em;list-style:none}
.pytree .pt-row:hover{background:rgba(128,128,128,.14)}
.pytree .pt-row::-webkit-details-marker{display:none}
.pytree .pt-row::before{content:"\\2022";flex:none;width:.7em;opacity:.6}
.pytree summary.pt-row{cursor:pointer}
.pytree summary.pt-row::before{content:"\\25B8"}
.pytree details[open]>summary.pt-row::before{content:"\\25BE"}
.pytree .pt-head{font-weight:600;border-bottom:1px solid rgba(128,128,128,.5)}
.pytree .pt-head::before{content:""}
.pytree .pt-kids{margin-left:.6em;padding-left:.4em;border-left:1px solid rgba(128,128,128,.35)}
.pytree .pt-split{flex:1;min-width:0;overflow-wrap:anywhere}
.pytree .pt-split small{opacity:.65;margin-right:.4em;font-size:inherit}
.pytree .pt-cell{flex:none;width:6.5em;text-align:right;overflow-wrap:anywhere}
.pytree .pt-leaf .pt-value{font-weight:700}
.pytree .pt-bar{flex:none;display:flex;width:8em;height:.75em;border-radius:2px;overflow:hidden}
.pytree .pt-leaf .pt-bar,.pytree summary .pt-bar{background:rgba(128,128,128,.18)}
.pytree .pt-key{display:inline-block;width:.75em;height:.75em;border-radius:2px;margin:0 .3em 0 .9em}
.pytree table{border-collapse:collapse;margin:.3em 0;color:inherit;font-size:inherit;width:auto}
.pytree th,.pytree td{padding:.1em .8em;text-align:right;border-bottom:1px solid rgba(128,128,128,.25)}
.pytree tbody th,.pytree .pt-facts td{text-align:left}
</style>"""


def _text(value: object) -> str:
    """Text that neither the browser nor the notebook's mathematics renderer will interpret."""
    plain = escape(shorten(str(value), _LONGEST_TEXT))
    return plain.replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")


def _page(title: str, note: str, body: str) -> str:
    noted = f'<div class="pt-note">{note}</div>' if note else ""
    classes = "pytree tex2jax_ignore mathjax_ignore"
    return f'<div class="{classes}">{_STYLE}<div><b>{_text(title)}</b></div>{noted}{body}</div>'


def _counted(count: float, one: str, many: str) -> str:
    return f"{_amount(count)} {one if count == 1 else many}"


def _amount(count: float) -> str:
    return f"{r_round(count, 2):,.2f}".rstrip("0").rstrip(".") if count >= 1 else format_number(count, 3)


def tree_html(view: TreeView, labels: Sequence[str] | None = None) -> str:
    """A tree whose branches fold. `labels` are the learner's own conditions, one for each node.

    Only the heaviest few hundred nodes are listed, and only the heaviest few dozen start unfolded.
    """
    rank = _heaviest_splits(view)
    ends, colors = view.nodes.ends, class_colors(len(view.classes))
    heads = "".join(
        f'<span class="pt-cell">{_text(name)}</span>' for name in ("n", view.risk_name, "prediction")
    )
    heads = f'<span class="pt-split">node</span>{heads}<span class="pt-bar"></span>'
    parts = [f'<div class="pt-row pt-head">{heads}</div>']
    span = float(view.value.min()), float(view.value.max())
    waiting: list[tuple[int, int] | None] = [(0, 1)]
    while waiting:
        if (entry := waiting.pop()) is None:
            parts.append("</div></details>")
            continue
        node, number = entry
        label = _text(labels[node] if labels is not None else _condition(view, node))
        if node not in rank and (hidden := ends[node] - node - 1):
            label += f" <small>… {hidden:,} more nodes</small>"
        bar = _class_bar(view, node, colors) if view.classes else _value_bar(float(view.value[node]), *span)
        row = f'<span class="pt-split"><small>{number})</small>{label}</span>{_figures(view, node)}{bar}'
        if node in rank:
            state = " open" * (2 * rank[node] + 3 <= _OPEN_NODES)
            parts.append(f'<details{state}><summary class="pt-row">{row}</summary><div class="pt-kids">')
            waiting += [None, (int(ends[node + 1]), 2 * number + 1), (node + 1, 2 * number)]
        else:
            parts.append(f'<div class="pt-row{" pt-leaf" * int(ends[node] == node + 1)}">{row}</div>')
    body = f'<div class="pt-tree">{"".join(parts)}</div>'
    return _page(f"{view.title} for {view.response_name}", _tree_note(view, 2 * len(rank) + 1, colors), body)


def _heaviest_splits(view: TreeView) -> dict[int, int]:
    """The inner nodes whose children are listed, each with its rank by weight."""
    rank: dict[int, int] = {}
    ends, queue = view.nodes.ends, [(0.0, 0, 0)]
    while queue and 2 * len(rank) + 1 < _MOST_NODES:
        _, depth, node = heapq.heappop(queue)
        if ends[node] > node + 1 and depth < _DEEPEST:
            rank[node] = len(rank)
            for child in (node + 1, int(ends[node + 1])):
                heapq.heappush(queue, (-float(view.weight[child]), depth + 1, child))
    return rank


def _condition(view: TreeView, node: int) -> str:
    if not node:
        return "root"
    split = view.nodes.splits[view.nodes.parent[node]]
    condition = split_sides(view, split)[int(split["high"] == node)]
    variable = view.schema.predictors[condition.column]
    return f"{variable.name} {relation(variable, condition, view.inclusive)}"


def _figures(view: TreeView, node: int) -> str:
    value = view.classes[int(view.value[node])] if view.classes else format_number(view.value[node], 4)
    return (
        f'<span class="pt-cell">{_amount(float(view.rows[node]))}</span>'
        f'<span class="pt-cell">{format_number(view.risk[node], 4)}</span>'
        f'<span class="pt-cell pt-value">{_text(shorten(value, 60))}</span>'
    )


def _segment(share: float, color: str, hint: str = "") -> str:
    title = f' title="{escape(hint)}"' if hint else ""
    return f'<span style="width:{100 * share:.1f}%;background:{color}"{title}></span>'


def _class_bar(view: TreeView, node: int, colors: Sequence[str]) -> str:
    assert view.probabilities is not None
    shares = view.probabilities[node]
    largest = np.sort(np.argsort(-shares, kind="stable")[:_MOST_CLASSES])
    segments = (
        _segment(shares[code], colors[code], f"{shorten(view.classes[code], 30)}: {shares[code]:.1%}")
        for code in largest[shares[largest] > 0].tolist()
    )
    return f'<span class="pt-bar">{"".join(segments)}</span>'


def _value_bar(value: float, least: float, greatest: float) -> str:
    start = min(least, 0.0)
    return f'<span class="pt-bar">{_segment((value - start) / ((greatest - start) or 1), BLUE)}</span>'


def _tree_note(view: TreeView, listed: int, colors: Sequence[str]) -> str:
    facts = [_counted(len(view.leaves), "leaf", "leaves"), f"n = {_amount(float(view.rows[0]))}"]
    if view.dropped:
        facts.append(f"{_counted(view.dropped, 'row', 'rows')} dropped for missing values")
    if listed < len(view):
        facts.append(f"showing {listed:,} of {len(view):,} nodes; print() lists them all")
    keys = [
        f'<span class="pt-key" style="background:{color}"></span>{_text(name)}'
        for name, color in zip(view.classes[:_MOST_COLUMNS], colors, strict=False)
    ]
    return " · ".join(facts) + " ".join(keys) + " …" * (len(view.classes) > _MOST_COLUMNS)


def _table(frame: pd.DataFrame, digits: int) -> str:
    """A table with its index, unless that merely counts, and without the middle rows if it is long."""
    half, size = _MOST_ROWS // 2, len(frame)
    shown = frame.iloc[np.r_[:half, size - half : size] if size > _MOST_ROWS else slice(None), :_MOST_COLUMNS]
    columns = [
        format_numbers(values.to_numpy(), digits) if values.to_numpy().dtype.kind in "fiu" else list(values)
        for _, values in shown.items()
    ]
    indexed = not frame.index.equals(pd.RangeIndex(size)) or frame.index.name is not None
    heads = [frame.index.name or ""] * indexed + list(shown.columns)
    rows = [
        f"<th>{_text(label)}</th>" * indexed + "".join(f"<td>{_text(cell)}</td>" for cell in cells)
        for label, *cells in zip(shown.index, *columns, strict=True)
    ]
    if size > _MOST_ROWS:
        rows.insert(half, f'<td colspan="{len(heads)}">… {size - _MOST_ROWS:,} more rows</td>')
    if (unseen := frame.shape[1] - _MOST_COLUMNS) > 0:
        heads.append(f"… {unseen:,} more columns")
    head = "".join(f"<th>{_text(name)}</th>" for name in heads)
    return f"<table><thead><tr>{head}</tr></thead><tbody><tr>{'</tr><tr>'.join(rows)}</tr></tbody></table>"


def table_html(frame: pd.DataFrame, title: str, digits: int = 7) -> str:
    """A table under a title, with numbers as R prints them at `digits`."""
    return _page(title, "", _table(frame, digits))


def card_html(
    title: str,
    facts: Mapping[str, object],
    tables: Mapping[str, pd.DataFrame] | None = None,
    note: str = "",
    digits: int = 4,
) -> str:
    """A model that is not one tree: a `note` such as its call, named `facts`, and titled `tables`."""
    rows = "".join(
        f"<tr><th>{_text(name)}</th>"
        f"<td>{_text(format_number(value, digits) if isinstance(value, float) else value)}</td></tr>"
        for name, value in facts.items()
    )
    folds = "".join(
        f"<details open><summary>{_text(name)}</summary>{_table(frame, digits)}</details>"
        for name, frame in (tables or {}).items()
    )
    return _page(title, _text(note), f'<table class="pt-facts"><tbody>{rows}</tbody></table>{folds}')
