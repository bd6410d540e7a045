"""A model that is saved and loaded, pickled or copied is the same model."""

import copy
import datetime
import os
import pickle
import stat
import zipfile

import numpy as np
import pandas as pd
import pytest

import pytree as pt
from pytree import datasets, load, save

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SEATS, AIR, STAGE = map(datasets.load, ("Carseats", "airquality", "stagec"))
SEATS_X = SEATS.drop(columns="Sales")
RANKING = {"name": "pairwise", "group": "Education"}


def forest(*arguments, **settings):
    return pt.random_forest(*arguments, ntree=8, seed=1, **settings)


def boosted(formula, data, distribution, **settings):
    return pt.gbm(formula, data, distribution, n_trees=8, interaction_depth=2, seed=1, **settings)


MODELS = {
    "tree": (SEATS, lambda: pt.tree("factor(Sales > 8) ~ . - Sales", SEATS)),
    "tree-terms": (AIR, lambda: pt.tree("Ozone ~ poly(Wind, 2) + cut(Temp, 4) + Solar.R", AIR, "Day")),
    "tree-exclude": (AIR, lambda: pt.tree("Ozone ~ .", AIR, subset="Day > 3", na_action="exclude")),
    "tree-pruned": (SEATS, lambda: pt.prune_tree(pt.tree("Sales ~ .", SEATS), best=4)),
    "tree-root": (SEATS, lambda: pt.tree("Sales ~ 1", SEATS)),
    "tree-rescored": (SEATS, lambda: pt.tree("Sales ~ .", SEATS).predict(SEATS_X[:50], type="tree")),
    "rpart": (AIR, lambda: pt.rpart("Ozone ~ .", AIR, xval=AIR["Month"], cost=[1, 2, 1, 1, 1])),
    "rpart-class": (SEATS, lambda: pt.rpart("US ~ .", SEATS, parms={"prior": [0.2, 0.8]}).prune(0.02)),
    "rpart-survival": (STAGE, lambda: pt.rpart("Surv(pgtime, pgstat) ~ .", STAGE)),
    "rpart-root": (SEATS, lambda: pt.rpart("Sales ~ Urban", SEATS)),
    "dec_tree": (SEATS, lambda: pt.dec_tree("ShelveLoc ~ .", SEATS, maxdepth=3, majestic=1, print=0, seed=1)),
    "dec_tree-xy": (SEATS, lambda: pt.dec_tree(SEATS["Sales"], SEATS_X, maxdepth=3, print=0)),
    "forest": (SEATS, lambda: forest("Sales ~ .", SEATS, local_imp=True, corr_bias=True, keep_inbag=True)),
    "forest-test": (SEATS, lambda: forest(SEATS_X[2::2], SEATS["Urban"], SEATS_X[:9], proximity=True)),
    "forest-strata": (SEATS, lambda: forest("US ~ .", SEATS, strata="Urban", sampsize=[30, 30])),
    "forest-gaps": (AIR, lambda: forest("Ozone ~ .", AIR, na_action="pass")),
    "forest-array": (np.eye(9), lambda: forest(np.eye(9), np.arange(9))),
    "forest-unsupervised": (None, lambda: forest(SEATS[:40])),
    "forest-bare": (None, lambda: forest("Sales ~ .", SEATS, keep_forest=False)),
    "forest-combined": (SEATS, lambda: pt.combine(forest("US ~ .", SEATS[:99]), forest("US ~ .", SEATS))),
    "gbm": (SEATS, lambda: boosted("Sales ~ .", SEATS, "gaussian", cv_folds=2, train_fraction=0.8)),
    "gbm-classes": (SEATS, lambda: pt.gbm_more(boosted("ShelveLoc ~ .", SEATS, "multinomial"), 2)),
    "gbm-survival": (STAGE, lambda: boosted("Surv(pgtime, pgstat) ~ .", STAGE, "coxph")),
    "gbm-ranks": (SEATS, lambda: boosted("Sales ~ Price", SEATS, RANKING, var_monotone=[-1])),
}


@pytest.fixture
def reloaded(tmp_path):
    def through_a_file(fit, **options):
        save(fit, tmp_path / "model.pytree", **options)
        return load(tmp_path / "model.pytree")

    return through_a_file


@pytest.mark.parametrize("name", MODELS)
def test_every_copy_prints_and_predicts_as_before(name, reloaded):
    data, fit = MODELS[name][0], MODELS[name][1]()
    whole = [reloaded(fit, keep_data=True), pickle.loads(pickle.dumps(fit)), copy.deepcopy(fit)]
    for again in [reloaded(fit), *whole]:
        assert type(again) is type(fit) and str(again) == str(fit)
        assert again._repr_html_() == fit._repr_html_()
        assert again.na_action.equals(fit.na_action)
        assert data is None or again.predict(data).equals(fit.predict(data))
        if hasattr(fit, "rules"):
            assert again.rules().equals(fit.rules()) and again.to_sql() == fit.to_sql()
            assert again.predict().equals(fit.predict())
        if name.startswith(("tree", "rpart")):
            assert str(again.summary()) == str(fit.summary())
    assert all(again.model_frame().equals(fit.model_frame()) for again in whole)


@pytest.mark.parametrize(
    ("name", "use"),
    [
        ("tree", lambda fit: pt.cv_tree(fit, seed=1).dev),
        ("tree", lambda fit: fit.explain()),
        ("tree", lambda fit: pt.tile_tree(fit, "Price")),
        ("rpart", lambda fit: pt.xpred_rpart(fit, seed=1)),
        ("dec_tree", lambda fit: fit.model_frame()),
        ("forest-strata", lambda fit: pt.grow(fit, 2, seed=1).votes),
        ("gbm", lambda fit: pt.gbm_more(fit, 2, seed=1).fit),
        ("gbm", lambda fit: fit.plot("Price", return_grid=True)),
    ],
)
def test_what_needs_the_rows_says_so(name, use, reloaded):
    fit = MODELS[name][1]()
    assert pd.DataFrame(use(reloaded(fit, keep_data=True))).equals(pd.DataFrame(use(fit)))
    with pytest.raises(ValueError, match="keep_data=True"):
        use(reloaded(fit))


@pytest.mark.parametrize(
    "learn",
    [
        lambda data: pt.tree("y ~ .", data),
        lambda data: pt.rpart("y ~ .", data),
        lambda data: pt.dec_tree("y ~ .", data, print=0),
        lambda data: forest("y ~ .", data, xtest=data, strata="g", sampsize=[40, 40]),
        lambda data: boosted("y ~ .", data, "gaussian"),
    ],
)
def test_a_file_holds_no_predictor_values_but_cuts(learn, tmp_path):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": rng.random(200), "z": rng.random(200), "g": rng.choice(["a", "b"], 200)})
    fit = learn(data.assign(y=data["x"] + rng.random(200)))
    cuts = fit.nodes.splits["threshold"] if hasattr(fit, "node") else []  # dec_tree cuts at observed values
    values = {*data["x"], *data["z"]} - {*cuts}
    codes = (data["g"] == "b").to_numpy()
    secrets = [np.float64(value).tobytes() for value in values] + [repr(value).encode() for value in values]
    secrets += [codes.astype(dtype).tobytes() for dtype in (np.float64, np.int32)]
    for keep_data in (False, True):
        save(fit, tmp_path / "model", keep_data)
        held = (tmp_path / "model").read_bytes()
        assert any(secret in held for secret in secrets) == keep_data


DAYS = pd.date_range("2024-03-01", periods=30)
INDEXES = [
    pd.RangeIndex(90, 0, -3, name="row"),
    pd.Index([f"r{at // 2}" for at in range(29)] + [None]),
    pd.Index([1, "a", (2, "b"), 2.5, datetime.date(2020, 1, 1), None] * 5, name=("a", 1)),
    pd.Index([*range(29), None], dtype="Int64"),
    pd.Index(np.arange(30, dtype=np.float32)),
    pd.Index([True, False] * 15),
    DAYS,
    DAYS.tz_localize("Europe/Paris"),
    DAYS.to_period("D"),
    DAYS - DAYS[0],
    pd.interval_range(0, 30),
    pd.CategoricalIndex(list("ba") * 15, list("bac"), ordered=True),
    pd.MultiIndex.from_product([list("ab"), DAYS[:15]], names=["g", None]),
]


@pytest.mark.parametrize("index", INDEXES, ids=lambda index: str(index.dtype))
def test_the_labels_of_rows_survive(index, reloaded):
    fit = pt.tree("y ~ x", pd.DataFrame({"x": [np.nan, *range(29)], "y": np.arange(30)}, index))
    pd.testing.assert_series_equal(reloaded(fit).predict(), fit.predict())
    pd.testing.assert_index_equal(reloaded(fit).na_action, fit.na_action)


def test_a_function_of_the_callers_must_be_given_again(tmp_path):
    def halved(x):
        return x / 2

    fit = pt.tree("Sales ~ halved(Price)", SEATS)
    save(fit, tmp_path / "model")
    with pytest.raises(ValueError, match=r"cannot load .* functions=\{'halved'"):
        load(tmp_path / "model")
    assert load(tmp_path / "model", {"halved": halved}).predict(SEATS).equals(fit.predict(SEATS))


def test_a_failed_save_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    path, fit = tmp_path / "model", pt.tree("Sales ~ .", SEATS)
    save(fit, path)
    before = path.read_bytes()

    def full(_):
        raise OSError("no space left")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="no space"):
        save(pt.tree("US ~ .", SEATS), path)
    assert path.read_bytes() == before and list(tmp_path.iterdir()) == [path]
    monkeypatch.undo()
    save(load(path), path)
    assert path.read_bytes() == before


@pytest.mark.skipif(os.name != "posix", reason="modes and links")
def test_saving_again_keeps_the_mode_and_follows_a_link(tmp_path):
    path, link = tmp_path / "model", tmp_path / "link"
    path.touch(0o600)
    link.symlink_to(path)
    save(pt.tree("Sales ~ .", SEATS), link)
    assert link.is_symlink() and zipfile.is_zipfile(path) and stat.S_IMODE(path.stat().st_mode) == 0o600


def test_bad_arguments_are_named(tmp_path):
    fit = pt.tree("Sales ~ .", SEATS)
    with pytest.raises(TypeError, match="fitted model first"):
        save("model", fit)
    with pytest.raises(TypeError, match="path must be"):
        save(fit, 1)
    with pytest.raises(ValueError, match="plain file"):
        save(fit, tmp_path)
    with pytest.raises(FileNotFoundError, match="no directory"):
        save(fit, tmp_path / "absent" / "model")
    with pytest.raises(FileNotFoundError):
        load(tmp_path / "absent")
    with pytest.raises(TypeError, match="dict of functions"):
        load(tmp_path / "absent", [len])
