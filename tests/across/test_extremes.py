"""Extreme values and shapes give the right tree or a message, and never a wrong tree."""

import pickle

import numpy as np
import pandas as pd
import pytest

import pytree as pt
from tests.across.learners import LEARNERS, WEIGHTED, assert_same_splits, nodes_of, predictions, table


@pytest.mark.parametrize("rows", [300, 12_000])
@pytest.mark.parametrize("scale", [2.0**-325, 2.0**325])
def test_the_scale_of_the_response_changes_no_split(learn, scale, rows):
    data = table(rows)
    fit, scaled = learn(data), learn(data.assign(y=data["y"] * scale))
    assert_same_splits(fit, scaled)
    np.testing.assert_array_equal(predictions(fit, data) * scale, predictions(scaled, data))


@pytest.mark.parametrize("scale", [2.0**-325, 2.0**325])
def test_the_scale_of_the_response_changes_no_cross_validated_error(scale):
    data, learn = table(), LEARNERS["rpart"]
    expected = learn(data).cptable
    np.testing.assert_allclose(learn(data.assign(y=data["y"] * scale)).cptable, expected)


@pytest.mark.parametrize("scale", [1e-300, 1e-150, 1e150, 1e300])
def test_a_response_whose_squares_do_not_fit_is_refused(learn, scale):
    data = table()
    with pytest.raises(ValueError, match=r"the response 'y' is .* too (small|large) .* rescale the response"):
        learn(data.assign(y=data["y"] * scale))


@pytest.mark.parametrize("name", WEIGHTED)
@pytest.mark.parametrize("classes", [0, 3])
@pytest.mark.parametrize("scale", [1e-300, 1e-110, 1e110, 1e300])
def test_weights_whose_squares_do_not_fit_are_refused(name, classes, scale):
    with pytest.raises(ValueError, match="rescale the weights"):
        LEARNERS[name](table(classes=classes), weights=np.full(300, scale))


@pytest.mark.parametrize("name", WEIGHTED)
@pytest.mark.parametrize("classes", [0, 3])
@pytest.mark.parametrize("rows", [300, 12_000])
def test_the_scale_of_the_weights_changes_no_split(name, classes, rows):
    data, weights = table(rows, classes), np.random.default_rng(0).uniform(0.5, 2, rows)
    scales = [2.0**20, 2.0**80] + [2.0**-80] * (name != "tree")  # tree's mincut is a weight
    first = LEARNERS[name](data, weights=weights * scales[0])
    for scale in scales[1:]:
        both = data if classes else data.assign(y=data["y"] * scale**4)
        assert_same_splits(first, LEARNERS[name](both, weights=weights * scale))


@pytest.mark.parametrize("name", WEIGHTED)
@pytest.mark.parametrize("classes", [0, 3])
def test_a_weight_that_swallows_all_the_others_is_refused(name, classes):
    with pytest.raises(ValueError, match="bring the weights closer"):
        LEARNERS[name](table(classes=classes), weights=np.where(np.arange(300) == 5, 1e15, 1))


@pytest.mark.parametrize("name", ["tree", "rpart"])
@pytest.mark.parametrize("classes", [0, 3])
@pytest.mark.parametrize("light", [1e-30, 1e-300])
def test_rows_of_vanishing_weight_leave_the_root_as_it_was(name, classes, light):
    data, learn = table(classes=classes), LEARNERS[name]
    heavy = data.index % 3 > 0
    both, alone = learn(data, weights=np.where(heavy, 1, light)), learn(data[heavy])
    assert both.nodes.column[0] == alone.nodes.column[0]
    assert both.frame["dev"].iloc[:2].tolist() == pytest.approx(alone.frame["dev"].iloc[:2].tolist())


@pytest.mark.parametrize("scale", [2.0**-900, 2.0**1022])
@pytest.mark.parametrize("classes", [0, 3])
def test_the_scale_of_a_predictor_changes_no_fitted_value(learn, classes, scale):
    data = table(classes=classes)
    scaled = data.assign(x=data["x"] * scale)
    np.testing.assert_array_equal(predictions(learn(data), data), predictions(learn(scaled), scaled))


@pytest.mark.parametrize("classes", [0, 3])
def test_a_constant_column_is_never_used(learn, classes):
    fit = learn(table(classes=classes).assign(number=7.0, text="same"))
    assert 0 <= nodes_of(fit).column.max() < 4


@pytest.mark.parametrize("gap", [np.nan, None])
def test_a_column_of_gaps_is_named_or_unused(gap):
    data = table().assign(empty=gap)
    assert_same_splits(LEARNERS["rpart"](data), LEARNERS["rpart"](table()))
    for name in "tree", "dec_tree", "forest", "gbm":
        with pytest.raises(ValueError, match="'empty'"):
            LEARNERS[name](data)


@pytest.mark.parametrize("name", LEARNERS)
def test_one_row_and_one_class(name):
    data, learn = table(), LEARNERS[name]
    if name == "gbm":
        with pytest.raises(ValueError, match="too few"):
            learn(data[:1])
    else:
        np.testing.assert_allclose(predictions(learn(data[:1]), data[:1]), data["y"][0])
    if name in ("forest", "gbm"):
        with pytest.raises(ValueError, match="at least two"):
            learn(data.assign(y="only"))
    else:
        assert len(learn(data.assign(y="only")).nodes) == 1


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("tree", {"mindev": 0, "minsize": 2}),
        ("rpart", {"cp": 0, "minsplit": 2, "xval": 0, "maxdepth": 2000}),
        ("dec_tree", {"maxdepth": 2000, "maxdivide": 2000, "maxncut": None, "minp": 0}),
        ("forest", {"ntree": 1, "replace": False, "sampsize": 2000}),
    ],
)
def test_a_thousand_classes(name, settings):
    data = pd.DataFrame({"x": np.arange(2000) // 2}).assign(y=lambda rows: rows["x"].map("c{}".format))
    fit = LEARNERS[name](data, **settings)
    predicted = fit.predict(data) if name == "forest" else fit.predict(data, type="class")
    assert (np.asarray(predicted) == data["y"]).all()


@pytest.mark.parametrize("classes", [False, True])
def test_a_hundred_thousand_levels(learn, classes):
    codes = np.arange(200_000) // 2
    truth = np.random.default_rng(0).integers(0, 2, 100_000)[codes]
    data = pd.DataFrame({"id": pd.Categorical(codes), "y": pd.Categorical(truth) if classes else truth})
    predicted = predictions(learn(data), data)
    score = predicted[:, -1] if predicted.ndim == 2 else predicted.astype(float)
    assert np.corrcoef(score, truth)[0, 1] > 0.8


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("tree", {"mindev": 0, "minsize": 2}),
        ("rpart", {"cp": -1, "minsplit": 2, "maxdepth": 5000}),
        ("dec_tree", {"maxdepth": 5000, "maxdivide": 5000, "maxncut": None, "minp": 0}),
    ],
)
def test_a_tree_thousands_of_levels_deep(name, settings, tmp_path):
    data = pd.DataFrame({"x": np.arange(2200), "y": ["a", "b"] * 1100})
    fit = LEARNERS[name](data, **settings)
    assert fit.nodes.depth.max() > 2000
    pt.save(fit, tmp_path / "fit")
    for again in fit, pickle.loads(pickle.dumps(fit)), pt.load(tmp_path / "fit"):
        assert (np.asarray(again.predict(data, type="class")) == data["y"]).all()
    assert len(fit.rules()) == 2200 and len(fit.explain(data[-1:]))
    assert len(fit.frame if name != "dec_tree" else fit.node) == 4399
    assert str(fit) and fit.to_dot().count("->") == 2 * 2199 and fit._repr_html_()
