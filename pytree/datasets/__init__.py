"""The tables that R's tree courses use, with R's level order and row names.

Each keeps the licence of the R package it comes from. `catalogue` gives the credits.
"""

from __future__ import annotations

import csv
import functools
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pytree._checks import nearest

__all__ = ["catalogue", "load", "names"]

_FOLDER = Path(__file__).with_name("tables")


def names() -> list[str]:
    """List the names that `load` takes.

    Examples
    --------
    >>> from pytree import datasets
    >>> datasets.names()[:3]
    ['airquality', 'biopsy', 'Boston']
    """
    return sorted((path.stem for path in _FOLDER.glob("*.json")), key=str.lower)


def catalogue() -> pd.DataFrame:
    """Describe and credit each table.

    Returns
    -------
    DataFrame
        By name: what the table is `about`, its original `source`, and its R `package` with that
        package's `licence`.

    Examples
    --------
    >>> from pytree import datasets
    >>> datasets.catalogue().loc["mtcars", "source"]
    'Henderson and Velleman (1981), Biometrics 37, 391-411'
    """
    entries = pd.DataFrame.from_dict({name: _entry(name) for name in names()}, orient="index")
    return entries[["about", "source", "package", "licence"]]


def load(name: str) -> pd.DataFrame:
    """Load a bundled table.

    Parameters
    ----------
    name
        One of `names`. Letter case does not matter, and an underscore may stand for a dot.

    Returns
    -------
    DataFrame
        A fresh copy. R's factors are categoricals, and R's row names, if any, are the index.

    Examples
    --------
    >>> from pytree import datasets
    >>> datasets.load("mtcars").iloc[:2, :3]
                    mpg  cyl   disp
    Mazda RX4      21.0    6  160.0
    Mazda RX4 Wag  21.0    6  160.0
    """
    if not isinstance(name, str):
        raise TypeError(f"name must be a string such as 'iris', not a {type(name).__name__}")
    known = _spellings().get(_plain(name))
    if known is None:
        raise ValueError(
            f"no data set is named {name!r}.{nearest(name, names())} The names are {', '.join(names())}."
        )
    entry = _entry(known)
    with (_FOLDER / f"{known}.csv").open(encoding="utf-8", newline="") as file:
        cells = {heading: column for heading, *column in zip(*csv.reader(file), strict=True)}
    index = cells.pop("") if entry["row_names"] else None
    columns = {heading: _column(texts, entry["factors"].get(heading)) for heading, texts in cells.items()}
    return pd.DataFrame(columns, index)


def _column(texts: list[str], factor: dict[str, Any] | None) -> Any:
    """Python parses the numbers, since pandas 2 can miss by the last bit and so move a printed cut."""
    if factor:
        codes = {level: code for code, level in enumerate(factor["levels"])} | {"": -1}
        return pd.Categorical.from_codes([codes[text] for text in texts], factor["levels"], factor["ordered"])
    if all(text.lstrip("-").isdigit() for text in texts):
        return np.array(list(map(int, texts)), np.int64)
    return np.array([float(text or "nan") for text in texts])


@functools.cache
def _spellings() -> dict[str, str]:
    return {_plain(name): name for name in names()} | {"solder_balance": "solder"}


def _plain(name: str) -> str:
    return name.strip().lower().replace(".", "_")


def _entry(name: str) -> dict[str, Any]:
    return json.loads((_FOLDER / f"{name}.json").read_text("utf-8"))
