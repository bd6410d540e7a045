import numpy as np
import pandas as pd
import pytest

from pytree import datasets, set_seed


@pytest.fixture(autouse=True)
def unseeded_stream():
    set_seed(None)


@pytest.fixture
def seats():
    return datasets.load("Carseats")


@pytest.fixture
def iris():
    return datasets.load("iris")


@pytest.fixture
def random_table():
    def make(seed, classes=0, missing=0.0, size=90):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame(
            {
                "a": rng.normal(size=size).round(2),
                "b": rng.integers(0, 5, size).astype(float),
                "g": pd.Categorical.from_codes(rng.integers(0, 5, size), list("pqrst")),
                "o": pd.Categorical.from_codes(rng.integers(0, 4, size), list("wxyz"), ordered=True),
            }
        )
        y = table.a + np.sin(table.b) + table.g.cat.codes % 2 + table.o.cat.codes / 2 + rng.normal(size=size)
        table = table.mask(rng.random(table.shape) < missing)
        return table.assign(y=pd.qcut(y, classes, list("ABC")[:classes]).cat.as_unordered() if classes else y)

    return make
