"""What holds for every learner, on seeded random tables."""

import copy
import pickle
import threading
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import pytree as pt
from tests.across.learners import LEARNERS, SINGLE, WEIGHTED, assert_same, predictions, table

tasks = pytest.mark.parametrize("classes", [0, 2, 4])


def with_gaps(data, seed):
    rng = np.random.default_rng(seed)
    return data.assign(**{name: data[name].mask(rng.random(len(data)) < 0.15) for name in ("x", "group")})


@tasks
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", SINGLE)
def test_a_tree_routes_its_training_rows_to_where_it_counted_them(name, classes, seed):
    data = table(classes=classes, seed=seed)
    data = with_gaps(data, seed) if name == "rpart" else data
    fit = LEARNERS[name](data)
    np.testing.assert_array_equal(predictions(fit, data), np.asarray(fit.predict()))
    inner, view = ~fit.nodes.is_leaf, fit.view()
    stopped = np.bincount(fit.locate(data)[1], minlength=len(fit.nodes))
    below = view.rows[fit.nodes.splits["low"]] + view.rows[fit.nodes.splits["high"]]
    assert inner.any() and view.rows[0] == len(data)
    np.testing.assert_array_equal(view.rows, stopped + np.where(inner, below, 0))


@tasks
def test_boosting_predicts_its_fitted_values(classes):
    data = with_gaps(table(classes=classes), 0)
    fit = LEARNERS["gbm"](data)
    np.testing.assert_allclose(predictions(fit, data), np.asarray(fit.fit), atol=1e-12)


def test_a_forest_predicts_its_out_of_bag_values():
    data = with_gaps(table(), 0)
    fit = LEARNERS["forest"](data, ntree=40, keep_inbag=True, na_action="pass")
    each, out = np.asarray(fit.predict(data, predict_all=True).individual), np.asarray(fit.inbag) == 0
    np.testing.assert_allclose((each * out).sum(axis=1) / out.sum(axis=1), fit.predicted, atol=1e-12)


@pytest.mark.usefixtures("many_cores")
@pytest.mark.parametrize("classes", [0, 3])
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("tree", {"mindev": 0.0001}),
        ("rpart", {"xval": 0, "cp": 0.001}),
        ("rpart", {"xval": 2}),
        ("dec_tree", {"maxdepth": 5}),
        ("dec_tree", {"maxdepth": 2, "majestic": 1, "nrep_m": 3}),
        ("forest", {"importance": True, "nodesize": 200}),
        ("gbm", {}),
        ("gbm", {"cv_folds": 2}),
    ],
)
def test_the_number_of_threads_changes_nothing(name, settings, classes, monkeypatch):
    data, started, start = table(21_000, classes, extra=6), [], threading.Thread.start
    data = with_gaps(data, 0) if name in ("rpart", "gbm") else data
    alone = LEARNERS[name](data, n_jobs=1, **settings)
    monkeypatch.setattr(threading.Thread, "start", lambda thread: (started.append(thread), start(thread)))
    for n_jobs in 2, 7:
        started.clear()
        together = LEARNERS[name](data, n_jobs=n_jobs, **settings)
        assert started
        assert_same(alone, together, data)
    np.testing.assert_array_equal(predictions(alone, data, n_jobs=1), predictions(alone, data, n_jobs=7))


@tasks
@pytest.mark.parametrize("seed", range(3))
def test_pruned_trees_nest(classes, seed):
    data = table(classes=classes, seed=seed)
    grown, parted = LEARNERS["tree"](data, mindev=0.002), LEARNERS["rpart"](data, cp=0, minsplit=6)
    for sequence in (
        [pt.prune_tree(grown, best=size) for size in pt.prune_tree(grown).size],
        [parted.prune(cp) for cp in parted.cptable["CP"][::-1] * (1 + 1e-9)],
    ):
        assert len(sequence) > 3 and len(sequence[-1].frame) == 1
        for larger, smaller in pairwise(sequence):
            assert set(smaller.frame.index) < set(larger.frame.index)
            assert smaller.frame["n"].equals(larger.frame["n"][smaller.frame.index])


@tasks
def test_copies_are_the_same_model(learn, classes, tmp_path):
    fit, fresh = learn(table(classes=classes)), table(classes=classes, seed=1)
    pt.save(fit, tmp_path / "fit", keep_data=True)
    for again in pickle.loads(pickle.dumps(fit)), copy.deepcopy(fit), pt.load(tmp_path / "fit"):
        assert_same(fit, again, fresh)
        assert str(again) == str(fit)


@tasks
def test_a_model_and_the_callers_data_share_nothing(learn, classes):
    data = table(classes=classes)
    arrays = {name: np.array(data[name]) for name in data}
    fit = learn(arrays)
    predictions(fit, arrays)
    for name, array in arrays.items():
        np.testing.assert_array_equal(array, data[name])
        array[:] = array[0]
    assert_same(fit, learn(data), data)
    pd.testing.assert_frame_equal(fit.model_frame(), learn(data).model_frame())


@pytest.mark.parametrize("name", WEIGHTED)
def test_the_callers_weights_are_left_alone(name):
    weights = np.arange(300.0) % 4
    LEARNERS[name](table(classes=3), weights=weights)
    np.testing.assert_array_equal(weights, np.arange(300) % 4)


@tasks
def test_storage_and_index_change_nothing(learn, classes):
    data = table(classes=classes)
    fit = learn(data)
    for held in (
        data.astype({"x": "float32", "count": "uint8", "group": "category"}),
        data.astype({"x": object, "count": "float16", "flag": int, "group": object}),
        data.astype({"x": "Float64", "count": "Int16", "flag": "boolean", "group": "string"}),
        data.set_axis(["same"] * len(data)),
        data.set_axis(pd.MultiIndex.from_arrays([data.index[::-1], data.index % 3])),
        data[::-1].copy()[::-1],
    ):
        assert_same(fit, learn(held), data)
        np.testing.assert_array_equal(predictions(fit, held.iloc[:, ::-1]), predictions(fit, data))


@tasks
def test_new_levels_match_by_value(learn, classes):
    data = table(classes=classes)
    fit, reordered = learn(data), data.assign(group=pd.Categorical(data["group"], list("ztsrqp")))
    np.testing.assert_array_equal(predictions(fit, reordered), predictions(fit, data))


@pytest.mark.parametrize("name", ["tree", "rpart", "gbm"])
def test_the_order_of_levels_changes_no_fitted_value(name):
    data = table()
    reordered = data.assign(group=pd.Categorical(data["group"], list("tqzsrp")))
    first, second = (predictions(LEARNERS[name](held), data) for held in (data, reordered))
    np.testing.assert_allclose(first, second, atol=1e-12)


@pytest.mark.parametrize(
    ("change", "settings", "kind", "message"),
    [
        (lambda data: data[:0], {}, ValueError, "no rows"),
        (lambda data: data.assign(y=data["y"].mask(data["flag"], np.inf)), {}, ValueError, "'y' is infinite"),
        (lambda data: data.assign(y=np.nan), {}, ValueError, "'y'"),
        (lambda data: data.assign(x=1j), {}, (TypeError, ValueError), "'x'"),
        (lambda data: data.rename(columns={"count": "x"}), {}, ValueError, "'x'"),
        (lambda data: data, {"n_jobs": 0}, ValueError, "n_jobs"),
        (lambda data: data, {"n_jobs": "all"}, TypeError, "n_jobs"),
        (lambda data: data, {"progress": "no"}, TypeError, "progress"),
        (lambda data: data, {"colour": 1}, TypeError, "has no argument 'colour'"),
    ],
)
def test_bad_input_gets_the_same_message(learn, change, settings, kind, message):
    with pytest.raises(kind, match=message):
        learn(change(table()), **settings)


def test_a_column_that_new_data_lacks_is_named(learn):
    with pytest.raises(ValueError, match="'x'"):
        learn(table()).predict(table().drop(columns="x"))


@pytest.mark.parametrize("name", WEIGHTED)
@pytest.mark.parametrize(("weight", "message"), [(-1, "negative"), (np.inf, "infinite"), (0, "are 0")])
def test_bad_weights_get_the_same_message(name, weight, message):
    with pytest.raises(ValueError, match=f"weights.* {message}"):
        LEARNERS[name](table(), weights=np.full(300, weight))
