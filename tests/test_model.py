import copy
import pickle
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from pytree import cv_tree, datasets, prune_tree, snip_tree, tree


@pytest.fixture(params=["Sales ~ log(Price) + ShelveLoc", "US ~ Advertising + ShelveLoc"])
def fit(request):
    return tree(request.param, datasets.load("Carseats"), weights="Age / 50")


def everything(fit):
    results = [fit.frame, fit.where, fit.y, fit.weights, fit.predict(), fit.residuals(), fit.model_frame()]
    return [*results, fit.deviance(detail=True), fit.labels(), prune_tree(fit).dev]


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda fit: pickle.loads(pickle.dumps(fit))])
def test_a_copy_prints_and_predicts_the_same(fit, duplicate):
    seats, twin = datasets.load("Carseats"), duplicate(fit)
    assert repr(twin) == str(fit)
    assert twin.predict(seats).equals(fit.predict(seats))


def test_what_a_fit_has_cached_is_not_pickled(fit):
    _ = fit.frame
    assert "_frame" not in vars(copy.copy(fit))


def test_changing_a_result_leaves_the_model_alone(fit):
    before = copy.deepcopy(everything(fit))
    for result in everything(fit):
        if isinstance(result, np.ndarray):
            result[:] = result[::-1].copy()
        elif isinstance(result, pd.Series):
            result.iloc[:] = result.iloc[-1]
        else:
            for place in range(result.shape[1]):
                result.iloc[:, place] = result.iloc[-1, place]
    for got, want in zip(everything(fit), before, strict=True):
        assert np.array_equal(got, want)


def test_without_its_predictors_a_model_works_or_says_what_it_lacks(fit):
    bare = replace(fit, design=replace(fit.design, columns=[]))
    assert str(bare.summary()) == str(fit.summary())
    assert str(prune_tree(bare, best=3)) == str(prune_tree(fit, best=3))
    assert bare.predict().equals(fit.predict(datasets.load("Carseats")))
    for call in (bare.model_frame, lambda: cv_tree(bare)):
        with pytest.raises(ValueError, match="keep_data=True"):
            call()


def test_nodes_are_found_by_number(fit):
    positions = {number: position for position, number in enumerate(fit.frame.index)}
    assert [fit.find_node(number) for number in range(-1, 200)] == list(map(positions.get, range(-1, 200)))


def test_a_deep_tree_has_exact_node_numbers_and_a_short_text_in_notebooks():
    fit = tree("y ~ x", {"x": np.arange(1200), "y": list("ab") * 600}, mindev=0, minsize=2)
    frame = fit.frame
    deepest = max(frame.index)
    assert deepest.bit_length() > 1000
    assert [int(line.split(")")[0]) for line in str(fit).splitlines()[3:]] == frame.index.tolist()
    assert len(snip_tree(fit, deepest // 2).frame) == len(frame) - 2
    shown = []
    fit._repr_pretty_(SimpleNamespace(text=shown.append), False)
    assert "2,399 nodes" in shown[0]
