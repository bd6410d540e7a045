"""Random problems, a runner for R, and a comparison of answers, for each learner's `compare_*.py`.

R is `Rscript` on the path, or the program that the environment variable RSCRIPT names. It needs jsonlite
and the package under comparison.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import tempfile
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

Answers = dict[str, Any]


@dataclass
class Problem:
    """A table with the response `y`, new rows like it, and whatever `settings` a learner adds."""

    seed: int
    data: pd.DataFrame
    newdata: pd.DataFrame
    settings: dict[str, Any] = field(default_factory=dict)


def random_problem(
    seed: int,
    *,
    classes: int = 0,
    missing: float = 0.0,
    kinds: Sequence[str] = ("rounded", "continuous", "count", "boolean", "factor", "ordered"),
    rows: tuple[int, int] = (30, 400),
) -> Problem:
    """Up to six predictors of the given `kinds`, each with gaps in a share `missing` of its rows or none.

    The response is a factor with `classes` levels, or for 0 a number.
    """
    rng = np.random.default_rng(seed)
    fitted = int(rng.integers(*rows))
    size = fitted + fitted // 2
    columns, signal = {}, np.zeros(size)
    for place in range(1, rng.integers(2, 8)):
        column, effect = _predictor(rng, str(rng.choice(kinds)), size)
        signal += rng.exponential() * effect
        if missing and rng.random() < 0.6 and column.dtype != bool:
            column = column.mask(rng.random(size) < missing)
        columns[f"x{place}"] = column
    response: Any = signal / (signal.std() or 1) + rng.normal(0, rng.uniform(0.2, 1.2), size)
    if classes:
        edges = np.quantile(response, np.arange(1, classes) / classes + rng.uniform(-0.3, 0.3) / classes)
        codes = rng.permutation(classes)[np.searchsorted(edges, response)]
        response = pd.Categorical.from_codes(codes, [f"c{k}" for k in range(classes)])
    else:
        response = np.round(10 + 3 * response, rng.choice([0, 1, 2, 12]))
    table = pd.DataFrame({"y": response, **columns})
    return Problem(seed, table.iloc[:fitted], table.iloc[fitted:].reset_index(drop=True))


def _predictor(rng: np.random.Generator, kind: str, size: int) -> tuple[pd.Series, Any]:
    """A column, and its effect on the response."""
    if kind in ("factor", "ordered"):
        count = int(rng.integers(2, 9))
        codes = rng.choice(count, size, p=rng.dirichlet(np.full(count, 3)))
        labels = [f"level{k}" for k in range(count)]
        column = pd.Categorical.from_codes(codes, labels, ordered=kind == "ordered")
        return pd.Series(column), rng.normal(size=count)[codes]
    values = {
        "rounded": np.round(rng.normal(20, 8, size), 1),
        "continuous": rng.random(size),
        "count": rng.poisson(2, size).astype(float),
        "boolean": rng.random(size) < 0.4,
    }[kind]
    standard = (values - values.mean()) / (values.std() or 1)
    return pd.Series(values), np.sin(standard * rng.uniform(0.5, 2) + rng.uniform(0, 3))


# Numbers travel as hexadecimal text, since R does not always read a decimal as the nearest double.
_R_PROGRAM = """
options(width = 80, digits = 7, warn = -1)
read_table <- function(columns) as.data.frame(lapply(columns, function(column) {
  values <- as.numeric(unlist(column$values))
  values[is.nan(values)] <- NA
  levels <- unlist(column$levels)
  switch(column$kind, number = values, boolean = values == 1,
         factor(levels[values + 1], levels, ordered = column$kind == "ordered"))
}))
printed <- function(x) paste(capture.output(x), collapse = "\\n")
paths <- commandArgs(trailingOnly = TRUE)
source(paths[1])
answers <- lapply(jsonlite::read_json(paths[2]), function(p) tryCatch(
  answer(read_table(p$data), read_table(p$newdata), p$settings, p$seed),
  error = function(e) list(error = conditionMessage(e))))
jsonlite::write_json(answers, paths[3], digits = I(17), na = "string", null = "null")
"""


def run_r(code: str, problems: Sequence[Problem]) -> list[Answers]:
    """Call `answer(data, newdata, settings, seed)`, which the R `code` defines, on each problem.

    It returns a named list of vectors and matrices, and may call `printed(x)` for what R prints for `x`.
    An error in R gives ``{"error": [message]}``.
    """
    encoded = [
        {"data": _encode(p.data), "newdata": _encode(p.newdata), "settings": p.settings, "seed": p.seed}
        for p in problems
    ]
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("main.R", "answer.R", "in.json", "out.json")]
        for path, text in zip(paths, (_R_PROGRAM, code, json.dumps(encoded)), strict=False):
            path.write_text(text, encoding="utf-8")
        subprocess.run([os.environ.get("RSCRIPT", "Rscript"), *paths], check=True)
        return json.loads(paths[-1].read_text(encoding="utf-8"))


def _encode(table: pd.DataFrame) -> dict[str, Any]:
    columns = {}
    for name, column in table.items():
        kind, levels = "boolean" if column.dtype == bool else "number", []
        if isinstance(column.dtype, pd.CategoricalDtype):
            kind, levels = "ordered" if column.cat.ordered else "factor", column.cat.categories.tolist()
            column = column.cat.codes.mask(column.isna())
        values = [value.hex() for value in column.astype(float).tolist()]
        columns[str(name)] = {"kind": kind, "levels": levels, "values": values}
    return columns


def differences(got: Answers, want: Answers, rtol: float = 1e-9) -> Iterator[tuple[str, str]]:
    """The name of each of R's answers that pytree's does not match, and how. Lines may end in spaces."""
    for name, expected in want.items():
        ours, theirs = np.asarray(got[name], object).ravel(), np.asarray(expected, object).ravel()
        if len(ours) and isinstance(ours[0], str):
            ours, theirs = (_lines(texts) for texts in (ours, theirs))
        else:
            ours, theirs = ours.astype(float), np.where(theirs == "NA", np.nan, theirs).astype(float)
        if len(ours) != len(theirs):
            yield name, f"{len(ours)} entries, R has {len(theirs)}"
            continue
        if ours.dtype == object:
            same = ours == theirs
        else:
            scale = np.abs(theirs[np.isfinite(theirs)]).max(initial=0)
            same = np.isclose(ours, theirs, rtol=rtol, atol=1e-12 * max(scale, 1), equal_nan=True)
        if not same.all():
            at = int(same.argmin())
            yield name, f"{(~same).sum()} of {len(same)} differ; at {at}: {ours[at]}, R has {theirs[at]}"


def _lines(texts: Any) -> Any:
    return np.array([line.rstrip() for text in texts for line in str(text).strip("\n").split("\n")], object)


def main(make: Callable[[int], Problem], code: str, answer: Callable[[Problem], Answers]) -> int:
    """Compare `answer` with R's `code` on the problems that `make` builds from the command line's seeds."""
    parser = argparse.ArgumentParser(description="Compare pytree with R on random problems.")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=200, help="the number of problems")
    arguments = parser.parse_args()
    problems = [make(seed) for seed in range(arguments.first, arguments.first + arguments.count)]
    tally: Counter[str] = Counter()
    compared: Counter[str] = Counter()
    warnings.simplefilter("ignore", UserWarning)
    for problem, want in zip(problems, run_r(code, problems), strict=True):
        got = answer(problem)
        if "error" in want:
            outcome, notes = "stopped in R", [want["error"][0]]
        else:
            notes = [f"{name}: {how}" for name, how in differences(got, want)]
            outcome = "differ" if notes else "equal"
            compared.update(want.keys())
        tally[outcome] += 1
        if notes:
            print(f"seed {problem.seed} {problem.settings}: {outcome}", *notes[:3], sep="\n    ")
    print("compared:", ", ".join(f"{name} {count}" for name, count in compared.items()))
    print(", ".join(f"{count} {outcome}" for outcome, count in tally.items()))
    return int(tally["differ"] > 0)
