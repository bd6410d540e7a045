"""Cutting an rpart tree back."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pytree._checks import choice, number
from pytree._rpart.complexity import CP, XERROR, XSTD
from pytree._rpart.report import require_rpart

if TYPE_CHECKING:
    from pytree._rpart.model import Rpart


def prune(fit: Rpart, cp: Any) -> Rpart:
    if isinstance(cp, (pd.Series, np.ndarray)) and cp.size == 1:  # as a mask on `cptable` leaves it
        cp = cp.item()
    cp = _chosen_cp(fit, choice("cp", cp, ("min", "1se"))) if isinstance(cp, str) else number("cp", cp)
    tossed = np.flatnonzero((fit.complexity <= cp) & ~fit.nodes.is_leaf)
    if not len(tossed):
        return fit
    table = fit.table[: np.count_nonzero(fit.table[:, CP] > cp) + 1].copy()
    table[-1, CP] = cp
    return replace(fit.collapsed(tossed), table=table)


def _chosen_cp(fit: Rpart, rule: str) -> float:
    table = fit.table
    if table.shape[1] <= XERROR:
        raise ValueError(
            f"prune({rule!r}) needs cross-validated errors; fit again with xval=10, or give a cp"
        )
    row = table[:, XERROR].argmin()
    if rule == "1se":
        row = (table[:, XERROR] <= table[row, XERROR] + np.nan_to_num(table[row, XSTD])).argmax()
    return float(table[row, CP])


def prune_rpart(tree: Rpart, cp: float | str) -> Rpart:
    """The tree without the splits whose complexity is `cp` or less; the same as ``tree.prune(cp)``.

    Examples
    --------
    >>> from pytree import datasets, rpart
    >>> prune_rpart(rpart("O3 ~ .", datasets.load("ozone")), 0.1).frame.index.tolist()
    [1, 2, 3]
    """
    require_rpart("prune_rpart", tree)
    return prune(tree, cp)


def snip_rpart(x: Rpart, toss: Any = None) -> Rpart:
    """A copy of the tree in which the nodes numbered `toss` are leaves. Its `cptable` is unchanged.

    Without `toss`, click on them in the tree's plot; that needs an interactive matplotlib backend.

    Examples
    --------
    >>> from pytree import datasets, rpart
    >>> snip_rpart(rpart("O3 ~ .", datasets.load("ozone")), [2, 6, 7]).frame.index.tolist()
    [1, 2, 3, 6, 7]
    """
    require_rpart("snip_rpart", x)
    positions = list(x.find_nodes("toss", x.clicked_nodes("toss") if toss is None else toss).values())
    return x.collapsed(positions) if positions else x
