"""Tables with gaps and awkward names, and a fit of each kind of single tree."""

import warnings

import numpy as np
import pandas as pd
import pytest

import pytree

NAMES = ['a "b"', "select", "<i>&amp;</i>", "it's; --", "true", "a\\", "%s :x ? {0}"]
LEVELS = ["O'Neil", 'say "hi"', "<b>&lt;", "NULL", "back\\slash\\", "two\nlines", "", "é😀", "a", "A", "a "]


@pytest.fixture
def awkward():
    """Makes related columns of each kind with a share of gaps, and the responses `y` and `c`."""

    def make(seed, rows=300, gaps=0.15):
        rng = np.random.default_rng(seed)
        base = rng.normal(size=rows)

        def noisy():
            return base + rng.normal(size=rows)

        def codes(count):
            return np.clip((noisy() + 3) * count / 6, 0, count - 1).astype(int)

        columns = [
            noisy() * 10.0 ** rng.integers(-9, 9),
            pd.array(codes(20), "Int64"),
            np.array(LEVELS, object)[codes(len(LEVELS))],
            pd.Categorical.from_codes(codes(5), LEVELS[:5], ordered=True),
            pd.array(noisy() > 0, "boolean"),
            pd.Categorical.from_codes(codes(4), [8, 4, 6, -1]),
            noisy().round(1),
        ]
        table = pd.DataFrame(dict(zip(NAMES, columns, strict=True)))
        table = table.mask(rng.random(table.shape) < gaps)
        return table.assign(y=noisy(), c=np.array(LEVELS[:3], object)[codes(3)])

    return make


@pytest.fixture(params=["tree", "tree-replace", "rpart-0", "rpart-1", "rpart-2", "dec_tree"])
def grow(request):
    """Fits a bushy tree, with each way of treating gaps."""
    learner, _, variant = request.param.partition("-")

    def fill_factors(frame):
        return pytree.na_tree_replace(frame.dropna(subset=frame.select_dtypes(exclude="category").columns))

    def fit(formula, data):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)
            if learner == "tree":
                return pytree.tree(formula, data, na_action=fill_factors if variant else "pass", mindev=0)
            if learner == "rpart":
                return pytree.rpart(formula, data, cp=-1, minsplit=8, xval=0, usesurrogate=int(variant))
            return pytree.dec_tree(formula, data, print=0, switch=1)

    return fit
