import numpy as np
import pandas as pd
import pytest

from pytree import datasets


@pytest.fixture
def iris():
    return datasets.load("iris")


@pytest.fixture
def seats():
    return datasets.load("Carseats")


@pytest.fixture
def make_table():
    """Columns of every kind, and a response `y` that is a number or has so many classes."""

    def make(rows, classes=0, missing=0.0, seed=0):
        random = np.random.default_rng(seed)
        table = pd.DataFrame(
            {
                "smooth": random.normal(size=rows),
                "skewed": np.exp(3 * random.normal(size=rows)),
                "close": 1 + random.integers(400, size=rows) * 1e-13 + (random.random(rows) < 0.02),
                "count": random.poisson(2, rows).astype(float),
                "few": pd.Categorical.from_codes(random.integers(4, size=rows), list("abcd")),
                "more": pd.Categorical.from_codes(random.integers(7, size=rows), list("abcdefg")),
                "rank": pd.Categorical.from_codes(random.integers(5, size=rows), list("vwxyz"), ordered=True),
            }
        )
        y = (
            table["smooth"]
            + np.cos(2 * table["more"].cat.codes)
            + 0.3 * table["count"]
            + random.normal(size=rows)
        )
        table = table.mask(random.random(table.shape) < missing)
        return table.assign(y=pd.qcut(y, classes, labels=list("ABCDE"[:classes])) if classes else y)

    return make
