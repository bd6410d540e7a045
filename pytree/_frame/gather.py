"""Copying columns into contiguous doubles, once each."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytree._parallel import map_tasks

# The columns of a row-major table share cache lines, so they are copied together, this many cells at a time.
_CELLS_IN_CACHE = 65_536
_COLUMNS_TOGETHER = 32
_BLOCKS_IN_TASK = 32
# Planning the copy of a column this short takes longer than making it.
_SHORT_COLUMN = 2_048


def gather(
    columns: list[NDArray[Any]], rows: NDArray[np.intp] | None = None, *, own: bool, n_jobs: int | None = None
) -> list[NDArray[np.float64]]:
    """Replace each entry of `columns` by its `rows` as doubles, and return the list.

    With `own`, a view is copied too. The list changes in place so that each source can be freed in turn.
    """
    if rows is not None:
        for at in range(len(columns)):
            columns[at] = columns[at][rows].astype(np.float64, copy=False)
        return columns
    stale = [
        at
        for at, column in enumerate(columns)
        if (own and not column.flags.owndata) or column.dtype != np.float64 or not column.flags.aligned
    ]
    if not stale or len(columns[0]) <= max(_SHORT_COLUMN, _CELLS_IN_CACHE // len(stale)):
        for at in stale:
            columns[at] = columns[at].astype(np.float64)
        return columns
    n_rows = len(columns[0])
    # One block takes half the time of separate arrays, since the system can give it large pages.
    pairs = list(zip([columns[at] for at in stale], np.empty((len(stale), n_rows)), strict=True))
    strided = [pair for pair in pairs if not pair[0].flags.c_contiguous]
    tasks = [([pair], 0, n_rows, n_rows) for pair in pairs if pair[0].flags.c_contiguous]
    for first in range(0, len(strided), _COLUMNS_TOGETHER):
        group = strided[first : first + _COLUMNS_TOGETHER]
        step = _CELLS_IN_CACHE // len(group)
        span = step * _BLOCKS_IN_TASK
        tasks += [(group, start, min(start + span, n_rows), step) for start in range(0, n_rows, span)]
    # A task must be long enough to repay its hand-off to a thread.
    work = n_rows * len(stale) if n_rows > _CELLS_IN_CACHE else 0
    for _ in map_tasks(_copy, None, tasks, n_jobs=n_jobs, work=work):
        pass
    for at, (_, target) in zip(stale, pairs, strict=True):
        columns[at] = target
    return columns


def keep_rows(columns: list[NDArray[np.float64]], rows: NDArray[np.intp]) -> list[NDArray[np.float64]]:
    """Cut columns that `gather` made its own down to `rows`, in place, so that no second copy is held."""
    for at, column in enumerate(columns):
        if column.flags.owndata:
            columns[at] = column[rows]
        else:
            column[: len(rows)] = column[rows]
            columns[at] = column[: len(rows)]
    return columns


def _copy(_: None, task: tuple[list[Any], int, int, int]) -> None:
    pairs, first, last, step = task
    for start in range(first, last, step):
        block = slice(start, min(start + step, last))
        for source, target in pairs:
            target[block] = source[block]
