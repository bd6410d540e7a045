"""`tree` on tables as users hold them, and on jobs so small that reading the table is most of the work.

Each contender starts from the same table. scikit-learn gets strings through its own `OrdinalEncoder`.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import pytree
from benchmarks.data import mixed, numeric
from benchmarks.harness import Contender, Trial, Workload

MINDEV = 0.01


@dataclass(frozen=True)
class Job:
    """Tables to fit one after another, and the names of their columns of strings."""

    tables: list[Any]
    strings: list[str]


def our_fit(table: Any, strings: list[str]) -> Any:
    return pytree.tree("y ~ .", table, mindev=MINDEV)


def their_fit(table: Any, strings: list[str]) -> Any:
    from sklearn.compose import make_column_transformer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OrdinalEncoder
    from sklearn.tree import DecisionTreeRegressor

    y = table["y"].to_numpy()
    model = DecisionTreeRegressor(
        min_samples_leaf=5, min_samples_split=10, min_impurity_decrease=MINDEV * y.var()
    )
    if strings:
        model = make_pipeline(
            make_column_transformer((OrdinalEncoder(), strings), remainder="passthrough"), model
        )
    return model.fit(table[list(table.columns[1:])], y)


def fitting(fit: Callable[..., Any], job: Job) -> Trial:
    def work(models: list[Any]) -> dict[str, float]:
        table = job.tables[-1]
        predicted = np.asarray(models[-1].predict(table[list(table.columns[1:])]))
        return {"error": float(np.mean((table["y"].to_numpy() - predicted) ** 2))}

    return Trial(lambda: [fit(table, job.strings) for table in job.tables], work)


def predicting(fit: Callable[..., Any], job: Job) -> Trial:
    (table,) = job.tables
    model, row = fit(table, job.strings), table.iloc[:1, 1:].copy()
    return Trial(lambda: model.predict(row), lambda predicted: {"predictions": len(predicted)})


def rows(count: int, scale: float) -> int:
    return max(200, round(count * scale))


def with_strings(count: int, scale: float) -> Job:
    table = mixed(rows(count, scale))
    strings = list(table.select_dtypes("category"))
    return Job([table.astype(dict.fromkeys(strings, str))], strings)


def in_polars(scale: float) -> Job:
    import polars as pl

    job = with_strings(200_000, scale)
    return Job([pl.from_pandas(job.tables[0])], job.strings)


def row_major(scale: float) -> Job:
    table = numeric(rows(200_000, scale))
    return Job([pd.DataFrame(np.ascontiguousarray(table), columns=table.columns, copy=False)], [])


def wide(scale: float) -> Job:
    return Job([numeric(500, columns=rows(5_000, scale))], [])


def small_tables(scale: float) -> Job:
    return Job([numeric(100, columns=8, seed=seed) for seed in range(max(2, round(1_000 * scale)))], [])


def fits(name: str, title: str, data: Callable[[float], Job]) -> Workload:
    contenders = [
        Contender("pytree", "pytree", partial(fitting, our_fit)),
        Contender("scikit-learn", "sklearn", partial(fitting, their_fit)),
    ]
    # Cuts on the codes of strings group levels less well than subsets do.
    return Workload(name, title, data, contenders, 2, {"error": 0.2})


def one_row(name: str, title: str, data: Callable[[float], Job]) -> Workload:
    contenders = [
        Contender("pytree", "pytree", partial(predicting, our_fit)),
        Contender("scikit-learn", "sklearn", partial(predicting, their_fit)),
    ]
    return Workload(name, title, data, contenders, 2, {"predictions": 0})


WORKLOADS = [
    fits(
        "input-strings", "`tree`, 200,000 x 20 with five columns of strings", partial(with_strings, 200_000)
    ),
    fits("input-polars", "`tree`, the same table in Polars", in_polars),
    fits("input-row-major", "`tree`, 200,000 x 20 stored row by row", row_major),
    fits("input-wide", "`tree`, 500 x 5,000", wide),
    fits("input-loop", "1,000 calls of `tree`, each 100 x 8", small_tables),
    one_row("input-row", "`predict`, one row of 20 numbers", lambda _: Job([numeric(2_000)], [])),
    one_row("input-row-strings", "`predict`, one row with five strings", partial(with_strings, 2_000)),
]
