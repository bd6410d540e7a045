"""The five learners behind one signature, and random tables for them."""

import numpy as np
import pandas as pd

import pytree as pt


def _gbm(data, **settings):
    distribution = "gaussian" if data["y"].dtype.kind in "fiu" else "multinomial"
    usual = {"n_trees": 4, "interaction_depth": 3, "seed": 1}
    return pt.gbm("y ~ .", data, distribution, **usual | settings)


LEARNERS = {
    "tree": lambda data, **settings: pt.tree("y ~ .", data, **settings),
    "rpart": lambda data, **settings: pt.rpart("y ~ .", data, **{"xval": 3, "seed": 1} | settings),
    "dec_tree": lambda data, **settings: pt.dec_tree("y ~ .", data, **{"print": 0, "seed": 1} | settings),
    "forest": lambda data, **settings: pt.random_forest("y ~ .", data, **{"ntree": 4, "seed": 1} | settings),
    "gbm": _gbm,
}
SINGLE = ("tree", "rpart", "dec_tree")
WEIGHTED = ("tree", "rpart", "forest", "gbm")


def table(rows=300, classes=0, seed=0, extra=0):
    """Numbers with and without ties, a flag and a factor, and a response that depends on them."""
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(
        {
            "x": rng.normal(size=rows).astype(np.float32).astype(float),
            "count": rng.integers(0, 9, rows),
            "flag": rng.random(rows) < 0.3,
            "group": rng.choice(list("pqrst"), rows),
            **{f"noise{k}": rng.normal(size=rows) for k in range(extra)},
        }
    )
    y = 2 * data["x"] + 2 * (data["group"] == "q") + np.sin(data["count"]) + data["flag"]
    y += rng.normal(size=rows)
    return data.assign(y=pd.qcut(y, classes, labels=False).map("c{:04}".format) if classes else y)


def nodes_of(fit):
    if hasattr(fit, "train_error"):
        return fit.trees.nodes
    return fit.nodes


def predictions(fit, data, **settings):
    return np.asarray(fit.predict(data, **settings))


def assert_same_splits(first, second):
    np.testing.assert_array_equal(nodes_of(first).splits, nodes_of(second).splits)
    np.testing.assert_array_equal(nodes_of(first).levels, nodes_of(second).levels)


def assert_same(first, second, data):
    assert_same_splits(first, second)
    np.testing.assert_array_equal(predictions(first, data), predictions(second, data))
    for name in ("cptable", "importance", "predicted", "train_error", "oobag_improve", "cv_error", "fimport"):
        if getattr(first, name, None) is not None:
            one, other = (pd.DataFrame(getattr(fit, name)).reset_index(drop=True) for fit in (first, second))
            assert one.equals(other), name
