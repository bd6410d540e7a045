"""A truncated, altered, oversized or newer file is a ValueError."""

import io
import pickle
import zipfile

import numpy as np
import pytest

import pytree as pt
from fuzz.contents import Contents
from pytree import load
from pytree._store import archive, files

SEATS = pt.datasets.load("Carseats")[:100]
FITS = {
    "tree": pt.tree("US ~ .", SEATS, "Age"),
    "rpart": pt.rpart("US ~ .", SEATS, seed=1),
    "means": pt.rpart("Sales ~ log(Price) + cut(Age, 3)", SEATS, seed=1),
    "dec_tree": pt.dec_tree("US ~ .", SEATS, print=0),
    "forest": pt.random_forest("US ~ .", SEATS, ntree=3, sampsize=[9, 9], seed=1),
    "gbm": pt.gbm("ShelveLoc ~ .", SEATS, "multinomial", n_trees=3, cv_folds=2, seed=1),
}


@pytest.fixture
def contents(tmp_path):
    return lambda name="tree": Contents(FITS[name], tmp_path / "model.pytree", True)


def refused(path, message="damaged"):
    with pytest.raises(ValueError, match=message):
        load(path)


def test_a_file_that_is_zipped_again_unchanged_loads(contents):
    assert str(load(contents().write(seal=False, compression=zipfile.ZIP_DEFLATED))) == str(FITS["tree"])


def test_truncations_and_changed_bytes_never_give_another_model(contents):
    path = contents().path
    whole = path.read_bytes()
    for at in range(0, len(whole), len(whole) // 150):
        path.write_bytes(whole[:at])
        refused(path)
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x10]) + whole[at + 1 :])
        try:
            pt.save(load(path), path, keep_data=True)
        except ValueError:
            continue
        assert path.read_bytes() == whole  # the byte was one that a zip does not use


def test_an_edit_that_leaves_a_sound_model_is_noticed(contents):
    saved = contents()
    saved.change("risks", lambda risks: risks + 1)
    refused(saved.write(seal=False), "altered")


def test_other_files_are_refused(tmp_path):
    (tmp_path / "pickled").write_bytes(pickle.dumps(FITS["tree"]))
    np.savez(tmp_path / "arrays.npz", np.zeros(3))
    for path in tmp_path.iterdir():
        refused(path, "not written by pytree")


def test_a_newer_file_asks_for_an_upgrade(contents):
    saved = contents()
    saved.head["version"] += 1
    refused(saved.write(), "upgrade")


def test_an_older_file_is_migrated(contents, monkeypatch):
    path = contents().path
    monkeypatch.setitem(
        files.MIGRATIONS, archive.VERSION, lambda body: body["model"]["tree"].update(call="new")
    )
    monkeypatch.setattr(archive, "VERSION", archive.VERSION + 1)
    assert load(path).call == "new"


def test_sizes_are_checked_before_anything_is_unpacked(contents, monkeypatch):
    saved = contents()
    monkeypatch.setattr(archive, "MOST_BYTES", 1000)
    refused(saved.path, "would unpack")
    with pytest.raises(ValueError, match="the limit is 1,000"):
        pt.save(FITS["tree"], saved.path)
    monkeypatch.undo()
    saved.members["0.npy"] = bytes(archive.MOST_INFLATION + 2**20)
    refused(saved.write(compression=zipfile.ZIP_DEFLATED), "would unpack")


def test_an_array_cannot_claim_more_than_its_member_holds(contents):
    saved, header = contents(), io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (10**13,)})
    saved.members["0.npy"] = header.getvalue()
    refused(saved.write(), "wrong size")


class Marker:
    """Creates a file if it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_loading_runs_no_code(contents, tmp_path):
    marker = tmp_path / "ran"
    saved = contents()
    saved.change("risks", lambda _: np.array([Marker(marker)]))
    refused(saved.write(), "unknown type")
    saved = contents()
    saved.change("control", lambda _: {"builtins.open": {"file": str(marker), "mode": "w"}})
    refused(saved.write())
    saved = contents()
    saved.body["schema"][0]["predictors"][0]["expression"] = f"open({marker.as_posix()!r}, 'w')"
    refused(saved.write(), "holds no code")
    assert not marker.exists()


def first(value, field=None):
    def change(array):
        (array[field] if field else array).flat[0] = value
        return array

    return change


def shorter(array):
    return array[:-1]


def to(value):
    return lambda _: value


@pytest.mark.parametrize(
    ("name", "place", "change"),
    [
        ("tree", "nodes.splits", first(0, "low")),
        ("tree", "nodes.splits", first(10**6, "high")),
        ("tree", "nodes.splits", first(10, "column")),
        ("tree", "nodes.splits", first(np.nan, "threshold")),
        ("tree", "nodes.splits", first(3, "fallback")),
        ("tree", "nodes.roots", first(1)),
        ("tree", "stops", first(-1)),
        ("tree", "stops", shorter),
        ("tree", "stops", lambda stops: stops.astype(np.int64)),
        ("tree", "values", first(2)),
        ("tree", "sizes", shorter),
        ("tree", "probabilities", to(np.ones(3))),
        ("tree", "control.mindev", to("0")),
        ("tree", "design.response", first(2)),
        ("tree", "design.weights", first(-1)),
        ("tree", "design.columns.0", shorter),
        ("tree", "design.columns.6", first(3)),
        ("rpart", "nodes.surrogates", first(0, "high")),
        ("rpart", "nodes.surrogate_start", first(-5)),
        ("rpart", "nodes.levels", lambda levels: levels + 1000),
        ("rpart", "candidates.node", first(99)),
        ("rpart", "parameters.prior", shorter),
        ("rpart", "method", to("anova")),
        ("rpart", "settings.maxsurrogate", to(-1)),
        ("rpart", "csplit_width", to(10**12)),
        ("dec_tree", "figures.value", shorter),
        ("dec_tree", "figures.value", np.zeros_like),
        ("dec_tree", "figures.rows", first(0)),
        ("forest", "values", first(2)),
        ("forest", "ntree", to(4)),
        ("forest", "nodes.roots", lambda roots: roots[::-1].copy()),
        ("forest", "left_out", shorter),
        ("forest", "settings.mtry", to(11)),
        ("forest", "settings.strata", first(2)),
        ("forest", "settings.strata", np.zeros_like),
        ("forest", "settings.cutoff", shorter),
        ("gbm", "trees.n_classes", to(2)),
        ("gbm", "trees.steps", shorter),
        ("gbm", "trees.nodes.splits", first(2, "fallback")),
        ("gbm", "n_train", to(101)),
        ("gbm", "fits", shorter),
        ("gbm", "fits", first(np.nan)),
        ("gbm", "settings.bag_fraction", to(2)),
        ("gbm", "settings.var_monotone", to({"tuple": [1]})),
        ("gbm", "folds.rows", first(100)),
    ],
)
def test_whatever_a_kernel_trusts_is_checked_at_load(contents, name, place, change):
    saved = contents(name)
    saved.change(place, change)
    refused(saved.write())


def test_the_kind_of_each_column_in_a_term_is_required(contents):
    saved = contents("means")
    saved.body["schema"][0]["inputs"].clear()
    refused(saved.write())


@pytest.mark.parametrize("change", [{"breaks": [1, "x"]}, {"labels": [[1]]}, {"center": 1.0}])
def test_what_a_term_learned_is_checked(contents, change):
    saved = contents("means")
    saved.body["schema"][0]["learned"]["cut(Age, 3)"].update(change)
    refused(saved.write())


def test_an_infinite_prediction_has_a_sql_form(contents):
    saved = contents("means")
    saved.change("values", lambda values: np.full_like(values, -np.inf))
    assert "'-Infinity'" in load(saved.write()).to_sql("duckdb")
