"""Seeded synthetic problems. The response is always the column ``y``."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True)
class Problem:
    """Rows to fit, and other rows to predict and score."""

    train: pd.DataFrame
    test: pd.DataFrame

    def error(self, predicted: ArrayLike) -> float:
        """Mean squared error on the test rows, or the share misclassified by labels or level numbers."""
        truth, guess = self.test["y"], np.asarray(predicted).ravel()
        if not isinstance(truth.dtype, pd.CategoricalDtype):
            return float(np.mean((truth.to_numpy() - guess) ** 2))
        return float(np.mean(np.asarray(truth.cat.codes if guess.dtype.kind in "iuf" else truth) != guess))


def problem(
    generate: Callable[..., pd.DataFrame], rows: int, test_rows: int = 20_000, **settings: Any
) -> Callable[[float], Problem]:
    """A workload's `data`: from a scale to a problem with that share of the rows, and at least 200."""

    def scaled(scale: float) -> Problem:
        train, test = (max(200, round(count * scale)) for count in (rows, test_rows))
        return Problem(generate(train, seed=1, **settings), generate(test, seed=2, **settings))

    return scaled


def numeric(
    rows: int, columns: int = 20, classes: int = 0, missing: float = 0, seed: int = 1
) -> pd.DataFrame:
    """Friedman's first function of five uniform columns. The other columns are noise."""
    generator = np.random.default_rng(seed)
    x = generator.random((columns, rows))
    signal = 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]
    predictors = {f"x{number}": column for number, column in enumerate(x, 1)}
    return _table(predictors, signal, classes, missing, generator)


def mixed(rows: int, classes: int = 0, missing: float = 0, seed: int = 1) -> pd.DataFrame:
    """Ten skewed columns, five small counts, and five factors of 2 to 12 levels."""
    generator = np.random.default_rng(seed)
    logs = generator.normal(size=(10, rows))
    counts = [generator.poisson(mean, rows) for mean in (0.5, 1, 2, 4, 8)]
    levels = (2, 3, 5, 8, 12)
    codes = [generator.integers(count, size=rows) for count in levels]
    signal = 2 * logs[0] + 2 * np.sin(2 * logs[1]) + logs[2] * (2 * codes[0] - 1) + 0.8 * counts[2]
    signal += 1.5 * np.sin(2.4 * codes[2]) + 2 * np.cos(2.4 * codes[4])
    predictors: dict[str, Any] = {f"x{number}": np.exp(column) for number, column in enumerate(logs, 1)}
    predictors |= {f"n{number}": column for number, column in enumerate(counts, 1)}
    for number, (column, count) in enumerate(zip(codes, levels, strict=True), 1):
        predictors[f"f{number}"] = pd.Categorical.from_codes(column, list("abcdefghijkl"[:count]))
    return _table(predictors, signal, classes, missing, generator)


def as_matrix(
    table: pd.DataFrame, dtype: type = np.float32, order: Any = "F", scored_on: pd.DataFrame | None = None
) -> NDArray[Any]:
    """The predictors for a peer that takes only numbers, with NaN for a gap.

    A factor gives its level numbers or, so that ordered cuts can group levels well, each level's mean
    response in `scored_on`.
    """
    names = table.columns.drop("y")
    matrix = np.empty((len(table), len(names)), dtype, order)
    for position, name in enumerate(names):
        column = table[name]
        if not isinstance(column.dtype, pd.CategoricalDtype):
            matrix[:, position] = column
            continue
        scores = np.arange(len(column.cat.categories))
        if scored_on is not None:
            scores = pd.Series(as_target(scored_on)).groupby(scored_on[name].array, observed=False).mean()
        matrix[:, position] = np.append(scores, np.nan)[column.cat.codes]
    return matrix


def as_target(table: pd.DataFrame) -> NDArray[Any]:
    """The response as numbers."""
    y = table["y"]
    return (y.cat.codes if isinstance(y.dtype, pd.CategoricalDtype) else y).to_numpy()


def _table(
    predictors: dict[str, Any],
    signal: NDArray[np.float64],
    classes: int,
    missing: float,
    generator: np.random.Generator,
) -> pd.DataFrame:
    """Add unit noise, cut the response into classes of equal size, and blank a share of each predictor."""
    y = signal + generator.normal(size=len(signal))
    table = pd.DataFrame(predictors)
    if missing:
        table = table.mask(generator.random(table.shape) < missing)
    labels = [f"c{number}" for number in range(classes)]
    table.insert(0, "y", pd.qcut(y, classes, labels=labels).as_unordered() if classes else y)
    return table
