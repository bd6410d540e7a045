import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest

from pytree import cv_tree, prune_misclass, prune_tree, sample, snip_tree, tree, tree_control


def test_each_tree_of_the_sequence_is_found_by_size_and_by_penalty(seats):
    fit = tree("Sales ~ .", seats)
    sequence = prune_tree(fit)
    for size, dev, k in zip(sequence.size, sequence.dev, sequence.k, strict=True):
        small = prune_tree(fit, best=size)
        assert (small.summary().size, small.deviance()) == (size, pytest.approx(dev))
        assert str(small) == str(prune_tree(fit, k=k, best=1))
        assert small.where.equals(small.predict(seats, type="where"))
    assert prune_tree(fit, best=sequence.size[sequence.size == 3]).summary().size == 3
    with pytest.warns(UserWarning, match="best=99"):
        assert str(prune_tree(fit, best=99)) == str(fit)


def test_newdata_scores_the_sequence_and_does_not_pick_the_tree(seats):
    fit = tree("Sales ~ .", seats)
    with pytest.warns(UserWarning, match="newdata does not change"):
        assert str(prune_tree(fit, best=3, newdata=seats[:9])) == str(prune_tree(fit, best=3))
    with pytest.raises(ValueError, match="infinite"):
        prune_tree(fit, newdata=seats.assign(Sales=np.inf))


def test_a_sequence_prints_as_in_r_and_shows_as_a_table(iris):
    sequence = prune_misclass(tree("Species ~ .", iris))
    assert repr(sequence) == (
        "$size\n[1] 6 4 3 2 1\n\n$dev\n[1]   4   4   6  50 100\n\n$k\n[1] -Inf    0    2   44   50\n\n"
        '$method\n[1] "misclass"\n\nattr(,"class")\n[1] "prune"         "tree.sequence"'
    )
    assert "<table" in sequence._repr_html_()
    assert str(pickle.loads(pickle.dumps(sequence))) == str(sequence)


def test_a_labelled_loss_matches_classes_by_name(seats):
    fit, loss = tree("US ~ Price + Advertising", seats), np.array([[0, 1], [4, 0]])
    labelled = pd.DataFrame(loss, ["No", "Yes"], ["No", "Yes"]).iloc[::-1, ::-1]
    assert str(prune_misclass(fit, loss=labelled)) == str(prune_misclass(fit, loss=loss))
    assert prune_misclass(fit, loss=loss).dev[-1] == (seats.US == "No").sum()


def test_snipping_warns_of_absent_nodes_and_leaves(iris):
    fit = tree("Species ~ .", iris)
    with pytest.warns(UserWarning, match="not in this tree|already leaves") as caught:
        small = snip_tree(fit, [12, "6", 2, 99, 7.0])
    assert small.frame.index.tolist() == [1, 2, 3, 6, 7]
    assert ["[99]" in str(caught[0].message), "[2]" in str(caught[1].message)] == [True, True]
    assert str(snip_tree(fit, [])) == str(fit)


def test_folds_are_grown_with_the_settings_of_the_fit(seats):
    fit = tree("Sales ~ .", seats, mindev=0.001)
    own, default = cv_tree(fit, seed=1), cv_tree(fit, control=tree_control(), seed=1)
    assert len(set(own.dev[:10])) > 1
    assert len(set(default.dev[:10])) == 1
    assert np.array_equal(cv_tree(fit, mindev=0.01, seed=1).dev, default.dev)
    assert np.array_equal(own.dev, cv_tree(fit, sample(10, 400, True, seed=1), n_jobs=1).dev)


def test_folds_can_run_in_another_process(iris, monkeypatch):
    def through_pickle(task, shared, items, **_):
        return (pickle.loads(pickle.dumps(partial(task, shared)))(item) for item in items)

    fit = tree("Species ~ log(Petal.Length) + Sepal.Width", iris)
    want = cv_tree(fit, FUN=prune_misclass, seed=1).dev
    monkeypatch.setattr("pytree._tree.cross_validation.map_tasks", through_pickle)
    assert np.array_equal(cv_tree(fit, FUN=prune_misclass, seed=1).dev, want)


def test_the_ways_to_name_the_cost_and_the_folds_agree(iris):
    fit, folds = tree("Species ~ .", iris), pd.Series(list("abc") * 50, iris.index)
    want = cv_tree(fit, np.arange(150) % 3, prune_misclass).dev.tolist()
    assert cv_tree(fit, folds[::-1], "prune.misclass").dev.tolist() == want
    assert cv_tree(fit, folds, method="misclass").dev.tolist() == want
    assert cv_tree(fit, folds, partial(prune_tree, method="misclass")).dev.tolist() == want


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (prune_tree, {"best": 0}, "best"),
        (prune_tree, {"best": [2, 3]}, "best"),
        (prune_tree, {"k": "1"}, "k must"),
        (prune_tree, {"k": [1, np.nan]}, "k must"),
        (prune_tree, {"nwts": np.ones(150)}, "needs newdata"),
        (prune_tree, {"loss": 1 - np.eye(3)}, "misclass"),
        (prune_misclass, {"loss": 1 - np.eye(2)}, "3 by 3"),
        (prune_tree, {"newdata": {"Petal.Length": [1.0]}}, "Species"),
        (prune_tree, {"newdata": {"Petal.Length": [1.0], "Species": [None]}}, "no row with a value"),
        (snip_tree, {"nodes": [2.5]}, "node numbers"),
        (cv_tree, {"rand": 5}, "K=5"),
        (cv_tree, {"rand": [1, 2]}, "rand"),
        (cv_tree, {"rand": np.ones(150)}, "one fold"),
        (cv_tree, {"K": 1}, "K"),
        (cv_tree, {"best": 3}, "sequence"),
        (cv_tree, {"newdata": None}, "newdata"),
    ],
)
def test_bad_arguments_are_named(iris, function, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        function(tree("Species ~ Petal.Length", iris), **arguments)
