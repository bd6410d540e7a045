"""R's printed layout of vectors, matrices and data frames. Each function gives text with no final newline."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pytree._r.numbers import format_numbers, signif, six_numbers, zapsmall
from pytree._r.text import display_width, escape, pad

LINE_WIDTH = 80
SUMMARY_NAMES = ("Min.", "1st Qu.", "Median", "Mean", "3rd Qu.", "Max.")


def format_vector(values: Any, digits: int = 7, quote: bool = True) -> str:
    """A plain vector, each line led by the position of its first element."""
    cells, is_text = _cells(values, digits, quote)
    if not cells:
        return "character(0)" if is_text else "numeric(0)"
    cells = pad(cells, right=not is_text)
    margin = len(f"[{len(cells)}]")
    step = max(1, (LINE_WIDTH - margin) // (display_width(cells[0]) + 1))
    return "\n".join(
        " ".join([f"[{start + 1}]".rjust(margin), *cells[start : start + step]])
        for start in range(0, len(cells), step)
    )


def format_named(names: Iterable[object], values: Any, digits: int = 7, quote: bool = True) -> str:
    """A named vector: lines of names above lines of values. Values already formatted want ``quote=False``."""
    cells, is_text = _cells(values, digits, quote)
    if not cells:
        return "named character(0)" if is_text else "named numeric(0)"
    padded = pad([*_labels(names), *cells], right=True)
    step = max(1, LINE_WIDTH // (display_width(padded[0]) + 1))
    lines = padded[: len(cells)], padded[len(cells) :]
    return "\n".join(
        " ".join(line[start : start + step]) + " " for start in range(0, len(cells), step) for line in lines
    )


def format_matrix(
    values: Any,
    row_names: Iterable[object] | None = None,
    column_names: Iterable[object] | None = None,
    digits: int = 7,
    quote: bool = True,
    right: bool = False,
    na_print: str | None = None,
) -> str:
    """A matrix, from a 2-D array or from a `DataFrame`, whose labels are then the default names.

    `quote` and `right` apply to text, and `na_print` replaces the word for a missing value.
    """
    if isinstance(values, pd.DataFrame):
        row_names = values.index if row_names is None else row_names
        column_names = values.columns if column_names is None else column_names
        columns = [column for _, column in values.items()]
    else:
        values = np.asarray(values)
        columns = list(values.T)
    if row_names is None:
        rows = pad([f"[{row + 1},]" for row in range(len(values))], len(f"[{len(values) + 1},]"), right=True)
    else:
        rows = _labels(row_names)
    if column_names is None:
        column_names = [f"[,{column + 1}]" for column in range(len(columns))]
    padded = []
    for heading, column in zip(_labels(column_names), columns, strict=True):
        cells, is_text = _cells(column, digits, quote, na_print)
        padded.append(pad([heading, *cells], right=right or not is_text))
    return _blocks(pad(["", *rows]), padded)


def format_frame(frame: pd.DataFrame, digits: int = 7, row_names: Iterable[object] | None = None) -> str:
    """A data frame. Its rows are labelled by its index unless `row_names` is given."""
    if not len(frame.columns):
        return f"data frame with 0 columns and {len(frame)} rows"
    if not len(frame):
        return (
            format_vector(list(map(str, frame.columns)), quote=False) + "\n<0 rows> (or 0-length row.names)"
        )
    return format_matrix(frame, row_names, digits=digits, quote=False, right=True)


def format_summary(values: ArrayLike, digits: int | None = None) -> str:
    """R's ``print(summary(values, digits=digits))`` of numbers."""
    values = np.asarray(values, np.float64)
    six = six_numbers(values)
    missing = np.count_nonzero(np.isnan(values))
    # R counts the number missing among the magnitudes that decide what is tiny.
    cells = format_numbers(zapsmall([*(six if digits is None else signif(six, digits)), missing], 8)[:6], 4)
    if missing:
        return format_named([*SUMMARY_NAMES, "NA's"], [*cells, str(missing)], quote=False)
    return format_named(SUMMARY_NAMES, cells, quote=False)


def _labels(names: Iterable[Any]) -> list[str]:
    return [escape(str(name)) for name in (names.tolist() if isinstance(names, pd.Index) else names)]


def _cells(values: Any, digits: int, quote: bool, na_print: str | None = None) -> tuple[list[str], bool]:
    """The text of each element, and whether the elements are strings."""
    if isinstance(getattr(values, "dtype", None), pd.CategoricalDtype):
        array = np.asarray(values.astype(object))
    else:
        array = np.asarray(values)
    is_text = array.dtype.kind not in "biuf"
    if is_text:
        cells = [escape(str(value), quote) for value in array.tolist()]
    elif array.dtype.kind == "b":
        cells = ["TRUE" if value else "FALSE" for value in array.tolist()]
    else:
        cells = format_numbers(array, digits)
    if is_text or na_print is not None:
        word = na_print if na_print is not None else "NA" if quote else "<NA>"
        for position in np.flatnonzero(pd.isna(array)).tolist():
            cells[position] = word
    return cells, is_text or (not cells and isinstance(values, (list, tuple)))


def _blocks(labels: list[str], columns: Sequence[list[str]]) -> str:
    """Set padded columns side by side, starting again below whenever the line is full."""
    margin = display_width(labels[0])
    blocks: list[list[list[str]]] = [[]]
    used = margin
    for column in columns:
        width = display_width(column[0]) + 1
        if blocks[-1] and used + width >= LINE_WIDTH:  # unlike a vector, a matrix leaves the last column free
            blocks.append([])
            used = margin
        blocks[-1].append(column)
        used += width
    return "\n".join(" ".join(line) for block in blocks for line in zip(labels, *block, strict=True))
