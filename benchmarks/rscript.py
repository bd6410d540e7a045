"""Contenders that run in R. One R process holds the data, so neither start-up nor loading is timed."""

from __future__ import annotations

import functools
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.data import Problem
from benchmarks.harness import Contender, Trial

VARIABLE = "PYTREE_RSCRIPT"


def executable() -> str | None:
    return shutil.which(os.environ.get(VARIABLE, "Rscript"))


@functools.cache
def version(package: str) -> str | None:
    """The version of an R package, or None if it or R is not installed."""
    if not (program := executable()):
        return None
    code = f"cat(format(packageVersion('{package}')))"
    return subprocess.run([program, "-e", code], capture_output=True, text=True).stdout or None


def r_contender(package: str, run: str, work: dict[str, str], setup: str = "", name: str = "") -> Contender:
    """Time the R code `run`, after `setup`. Both see the data frames ``train`` and ``test``.

    Each of `work`'s expressions sees `run`'s value as ``result``, and ``error(predicted)`` scores ``test``.
    """

    def prepare(data: Problem) -> Trial:
        server = Path(__file__).with_name("serve.R")
        process = subprocess.Popen(
            [str(executable()), server], stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
        )
        ask = functools.partial(_ask, process)
        with tempfile.TemporaryDirectory() as folder:
            for label, table in ("train", data.train), ("test", data.test):
                ask(f"{label} <- {_sent(table, Path(folder, label))}")
        ask(f"suppressMessages(library({package}))\n{setup}")
        return Trial(
            lambda: ask(f"result <- {{{run}}}"),
            lambda _: {
                figure: float(ask(f"cat(format({code}, digits = 15))")) for figure, code in work.items()
            },
            process.communicate,
        )

    return Contender(name or f"R {package}", f"R:{package}", prepare)


def _ask(process: subprocess.Popen[str], code: str) -> str:
    """Run code and return what it printed."""
    assert process.stdin and process.stdout
    print(json.dumps(code), file=process.stdin, flush=True)
    printed = ""
    for line in process.stdout:
        if line == "<done>\n":
            return printed
        printed += line
    raise RuntimeError(f"R stopped while running {code}")


def _sent(table: pd.DataFrame, path: Path) -> str:
    """Write a table as raw doubles, and return the R code that reads it."""
    levels = []
    with path.open("wb") as file:
        for name, column in table.items():
            is_factor = isinstance(column.dtype, pd.CategoricalDtype)
            (column.cat.codes if is_factor else column).to_numpy(np.float64).tofile(file)
            labels = [json.dumps(str(label)) for label in column.cat.categories] if is_factor else []
            levels.append(f"{json.dumps(name)} = c({', '.join(labels)})")
    return f"read_table({json.dumps(str(path))}, {len(table)}L, list({', '.join(levels)}))"
