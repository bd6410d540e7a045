"""Time every public call at three sizes, and the learners on shapes of data that they were not tuned to.

Each cell is the best of a few runs, in milliseconds. A call is left out at sizes where its own output, or
the number of fits that it makes, is what takes the time.
"""

from __future__ import annotations

import argparse
import contextlib
import io
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import pandas as pd

import pytree as pt
from benchmarks.data import as_matrix, as_target, mixed, numeric
from benchmarks.report import table

SIZES = (300, 30_000, 1_000_000)
SMALL, MEDIUM, LARGE = SIZES
TREES = 10


class Fits:
    """Mixed data, and models of it that are fitted off the clock when a call first needs them."""

    def __init__(self, rows: int, folder: Path) -> None:
        self.rows, self.path = rows, folder / "model.zip"
        self.data, self.classes = mixed(rows), mixed(rows, classes=3)
        self.x, self.y, self.row = self.data.drop(columns="y"), self.data["y"], self.data.iloc[:1]
        self.gaps = mixed(rows, missing=0.05)

    tree = cached_property(lambda f: pt.tree("y ~ .", f.data, mindev=0))
    class_tree = cached_property(lambda f: pt.tree("y ~ .", f.classes, mindev=0))
    plane = cached_property(lambda f: pt.tree("y ~ x1 + x2", f.data))
    rpart = cached_property(lambda f: pt.rpart("y ~ .", f.data, cp=1e-5, xval=2))
    small = cached_property(lambda f: f.rpart.prune(0.01))
    forest = cached_property(lambda f: pt.random_forest("y ~ .", f.data, ntree=TREES))
    voters = cached_property(lambda f: pt.random_forest("y ~ .", f.classes, ntree=TREES))
    near = cached_property(lambda f: pt.random_forest("y ~ .", f.classes, proximity=True))
    gbm = cached_property(lambda f: pt.gbm("y ~ .", f.data, "gaussian", interaction_depth=3))
    dec = cached_property(lambda f: pt.dec_tree("y ~ x1 + x2", f.data, maxdepth=5, print=0))
    saved = cached_property(lambda f: (pt.save(f.tree, f.path), f.path)[1])


# Each call, as it is evaluated with the public names and `f`, the `Fits`; and the most rows to try it on.
# A copy of a fit has none of its cached tables.
CALLS = {
    LARGE: """
        tree("y ~ .", f.data) | tree("y ~ .", f.data, mindev=0) | tree_control(mincut=2) | str(f.tree)
        copy(f.tree).frame | str(f.tree.summary()) | f.tree.labels()
        f.tree.predict(f.data) | f.tree.predict(f.row)
        f.class_tree.predict(f.data, type="class") | f.tree.predict(f.gaps, split=True) | f.tree.residuals()
        f.tree.model_frame() | prune_tree(f.tree) | prune_tree(f.tree, best=9) | prune_misclass(f.class_tree)
        prune_tree(f.tree, newdata=f.data) | snip_tree(f.tree, 2) | misclass_tree(f.class_tree)
        cv_tree(f.plane) | cases_tree(f.tree, 2) | break_factor(f.data["f5"], f.y, 3)
        na_tree_replace(f.gaps[["y", "f5"]]) | f.tree._repr_html_() | f.tree.rules() | f.plane.explain(f.data)
        f.tree.to_sql() | f.tree.to_dot() | save(f.tree, f.path) | load(f.saved) | f.tree.plot()
        partition_tree(f.plane) | cplot(f.plane) | tile_tree(f.plane, f.data["f1"])
        rpart("y ~ .", f.gaps, xval=0) | rpart_control(cp=0) | str(f.rpart) | str(f.rpart.summary())
        copy(f.rpart).frame | f.rpart.predict(f.gaps) | f.rpart.predict(f.row) | prune_rpart(f.rpart, 0.001)
        snip_rpart(f.rpart, 2) | printcp(f.rpart) | path_rpart(f.rpart, 2) | str(rpart_rules(f.rpart))
        xpred_rpart(f.small, 2) | rpart_plot(f.small) | plotcp(f.small)
        rsq_rpart(f.small) | meanvar(f.small)
        random_forest("y ~ .", f.data, ntree=TREES) | f.forest.predict(f.data) | f.forest.predict(f.row)
        str(f.voters) | importance(f.forest) | var_imp_plot(f.forest)
        get_tree(f.forest) | treesize(f.forest)
        var_used(f.forest) | margin(f.voters) | na_roughfix(f.gaps) | combine(f.forest, f.forest)
        grow(f.forest, 1) | partial_plot(f.forest, f.data, "x1", plot=False)
        gbm("y ~ .", f.data, "gaussian", interaction_depth=3) | gbm_fit(f.x, f.y, distribution="gaussian")
        gbm_more(f.gbm, 10) | f.gbm.predict(f.data) | f.gbm.predict(f.row) | gbm_perf(f.gbm, False)
        relative_influence(f.gbm) | f.gbm.plot([0, 1], return_grid=True) | interact_gbm(f.gbm, f.data, [0, 1])
        pretty_gbm_tree(f.gbm) | basehaz_gbm(f.data["x1"], f.data["n1"] > 0, f.y / 9)
        calibrate_plot(f.data["n1"] > 0, f.data["x1"] / (1 + f.data["x1"]))
        dec_tree(f.y, f.x, print=0) | f.dec.predict(f.data) | plot_dt(f.dec) | plot2d_dt(f.dec)
        sample(f.rows, seed=1) | runif(f.rows) | rnorm(f.rows) | set_seed(1)
    """,
    MEDIUM: """
        permutation_test_gbm(f.gbm) | rfcv(f.x, f.y, ntree=TREES) | tune_rf(f.x, f.y, ntree_try=TREES)
    """,
    SMALL: """
        outlier(f.near) | mds_plot(f.near) | class_center(f.x.iloc[:, :10], f.classes["y"], f.near.proximity)
        rf_impute("y ~ .", f.gaps, iter=1)
    """,
}


def shapes(rows: int) -> Iterator[tuple[str, Any, pd.DataFrame, Any]]:
    """Each shape's name, its table as pytree gets it and as pandas holds it, and its weights."""
    generator = np.random.default_rng(1)
    plain = numeric(rows)
    levels = generator.integers(max(40, rows // 100), size=rows)
    noise = generator.normal(size=levels.max() + 1)[levels]
    tables = {
        "wide (1,000 columns, 1/50 of the rows)": numeric(max(rows // 50, 100), columns=1000),
        "50 classes": numeric(rows, classes=50),
        "many levels": plain.assign(y=plain["y"] + 3 * noise, x20=pd.Categorical(levels)),
        "10% gaps": numeric(rows, missing=0.1),
        "heavy ties": plain.round(1),
        "sorted columns": plain.apply(np.sort).assign(y=plain["y"].sort_values().to_numpy() + noise),
    }
    for name, frame in tables.items():
        yield name, frame, frame, None
    yield "weights", plain, plain, generator.uniform(0.5, 2, rows)
    frame = mixed(rows)
    strings = frame.astype(dict.fromkeys(frame.select_dtypes("category"), object))
    yield "string columns", strings, frame, None
    with contextlib.suppress(ImportError):
        import polars

        yield "Polars", polars.from_pandas(plain), plain, None


def learners(data: Any, frame: pd.DataFrame, weights: Any) -> dict[str, Callable[[], Any]]:
    """Trees of about 100 leaves or more, so that scikit-learn's too ends in seconds."""
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    classify = isinstance(frame["y"].dtype, pd.CategoricalDtype)
    peer = (DecisionTreeClassifier if classify else DecisionTreeRegressor)(max_depth=8, min_samples_leaf=5)
    limits = {"maxdepth": 8, "minbucket": 5, "minsplit": 10, "cp": 0, "xval": 0}
    loss = "multinomial" if classify else "gaussian"
    return {
        "scikit-learn, depth 8": lambda: peer.fit(as_matrix(frame), as_target(frame), weights),
        "`rpart`, depth 8": lambda: pt.rpart("y ~ .", data, weights, maxcompete=0, maxsurrogate=0, **limits),
        "`dec_tree`, depth 8": lambda: pt.dec_tree("y ~ .", data, maxdepth=8, method=3, print=0),
        "`tree`, `mindev=0`": lambda: pt.tree("y ~ .", data, weights, na_action="pass", mindev=0),
        "forest, 2 trees": lambda: pt.random_forest(
            "y ~ .", data, ntree=2, weights=weights, na_action="pass"
        ),
        "`gbm`, 10 stumps": lambda: pt.gbm("y ~ .", data, loss, weights, n_trees=10),
    }


def milliseconds(run: Callable[[], object]) -> str:
    import matplotlib.pyplot as plt

    times: list[float] = []
    while len(times) < 5 and sum(times) < 0.3:
        with contextlib.redirect_stdout(io.StringIO()):
            start = time.perf_counter()
            run()
            times.append(time.perf_counter() - start)
        plt.close("all")
    return f"{float(f'{1000 * min(times):.2g}'):,g}"


def time_calls(sizes: list[int], folder: Path) -> str:
    calls = [
        (call.strip(), most)
        for most, text in CALLS.items()
        for line in text.strip().splitlines()
        for call in line.split("|")
    ]
    rows = [[f"`{call}`"] for call, _ in calls]
    for size in sizes:
        fits = Fits(size, folder)
        names = {name: getattr(pt, name) for name in pt.__all__} | {"f": fits, "copy": copy, "TREES": TREES}
        for row, (call, most) in zip(rows, calls, strict=True):
            code = compile(call, call, "eval")
            if size > most:
                row.append("")
                continue
            for name in set(code.co_names) & set(vars(Fits)):
                getattr(fits, name)
            row.append(milliseconds(lambda code=code, names=names: eval(code, names)))
    return table(["call", *(f"{size:,} rows" for size in sizes)], rows)


def time_shapes(sizes: list[int]) -> str:
    rows, headings = [], []
    for size in sizes:
        for name, *shape in shapes(size):
            runs = learners(*shape)
            headings = list(runs)
            rows.append([name, f"{size:,}", *map(milliseconds, runs.values())])
    return table(["shape", "rows", *headings], rows)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sweep", description=__doc__)
    parser.add_argument("what", choices=["calls", "shapes"])
    parser.add_argument("--rows", type=int, nargs="+", default=list(SIZES))
    arguments = parser.parse_args()
    matplotlib.use("Agg")
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        calls = arguments.what == "calls"
        print(time_calls(arguments.rows, Path(folder)) if calls else time_shapes(arguments.rows))


if __name__ == "__main__":
    main()
