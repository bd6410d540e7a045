"""The classes of a computed boolean response compare as both R's and Python's users type them."""

import pickle

import pandas as pd

from pytree import datasets, tree


def test_they_equal_booleans_and_their_printed_names():
    seats = datasets.load("Carseats")
    predicted = tree("factor(Sales > 8) ~ Price + ShelveLoc", seats).predict(seats, type="class")
    high = predicted.astype(bool)
    assert 0 < high.sum() < len(seats)
    for held in (predicted, pickle.loads(pickle.dumps(predicted)), seats.assign(p=predicted)["p"].iloc[::1]):
        for truth in (True, "TRUE"):
            pd.testing.assert_series_equal(held == truth, high, check_names=False)
            pd.testing.assert_series_equal(held != truth, ~high, check_names=False)
        pd.testing.assert_series_equal(held == "FALSE", ~high, check_names=False)
    assert (predicted == (seats["Sales"] > 8)).equals(high == (seats["Sales"] > 8))
    assert pd.crosstab(predicted, high).to_numpy().trace() == len(seats)
