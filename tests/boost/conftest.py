import pytest

from pytree import datasets, gbm


@pytest.fixture(scope="session")
def seats():
    return datasets.load("Carseats")


@pytest.fixture(scope="session")
def fit(seats):
    return gbm("Sales ~ .", seats, "gaussian", n_trees=60, interaction_depth=3, cv_folds=3, seed=1)
