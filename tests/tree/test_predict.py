import numpy as np
import pandas as pd
import pytest

from pytree import datasets, prune_tree, sample, set_seed, tree


@pytest.fixture
def tied():
    data = pd.DataFrame({"x": np.repeat([0, 1, 2], 12), "y": list("ab" * 6 + "c" * 12 + "bcd" * 4)})
    return tree("y ~ x", data)


def test_ties_go_to_the_printed_class_until_a_seed_is_set(tied):
    assert tied.predict(type="class").tolist() == tied.frame["yval"].iloc[tied.where].tolist()


@pytest.mark.parametrize("split", [False, True])
@pytest.mark.parametrize("x", [[2], [1], [0, 0, 2, 1, 2, 2, 0] * 3])
def test_seeded_ties_are_drawn_row_by_row(tied, x, split):
    set_seed(3)
    want = [
        best[sample(len(best), 1)[0] if len(best) > 1 else 0] for best in (["ab", "c", "bcd"][v] for v in x)
    ]
    assert tied.predict({"x": x}, type="class", split=split, seed=3).tolist() == want
    set_seed(3)
    assert tied.predict({"x": x}, type="class", split=split).tolist() == want


def test_classes_are_the_users_own_values(seats):
    predicted = tree("factor(Sales > 8) ~ . - Sales", seats).predict(seats, type="class")
    assert (predicted == (seats.Sales > 8)).sum() == 364


@pytest.mark.parametrize(("response", "kind"), [("Sales > 8", "boolean"), ("I(1 * (Sales > 8))", "0/1")])
def test_asking_a_regression_for_classes_points_to_factor(seats, response, kind):
    with pytest.raises(ValueError, match=rf"classification tree, but a {kind} response.*factor\("):
        tree(f"{response} ~ Price", seats).predict(type="class")


def test_a_rescored_tree_describes_the_new_rows(seats):
    fit, new = tree("Sales ~ Price + Age", seats[:200]), seats[200:].astype({"Price": float})
    rescored = fit.predict(new, type="tree", nwts="Age / 50")
    assert rescored.frame["n"].iloc[0] == 200
    assert rescored.deviance() == pytest.approx(new.Age / 50 @ (new.Sales - fit.predict(new)) ** 2)
    assert rescored.residuals().equals(new.Sales - fit.predict(new))
    before = rescored.model_frame()
    new.iloc[:, :1] = 0.0
    assert rescored.model_frame().equals(before)


def test_a_rescored_tree_has_no_deviance_where_the_response_is_missing(seats):
    fit = tree("Sales ~ Price + Age", seats)
    assert fit.predict(seats.drop(columns="Sales"), type="tree").frame["dev"].isna().all()
    rescored = fit.predict(seats.assign(Sales=seats.Sales.mask(seats.index == seats.index[0])), type="tree")
    leaf = int(fit.frame.index[fit.where.iloc[0]])
    missing = rescored.frame.index[rescored.frame["dev"].isna()]
    assert missing.tolist() == [leaf >> up for up in range(leaf.bit_length())][::-1]
    with pytest.raises(ValueError, match="missing"):
        prune_tree(rescored)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"type": "prob"}, "type"), ({"nwts": 1}, "nwts"), ({"type": "where", "split": True}, "split")],
)
def test_arguments_that_would_do_nothing_are_refused(iris, arguments, message):
    with pytest.raises(ValueError, match=message):
        tree("Species ~ .", iris).predict(iris, **arguments)


def test_eps_needs_a_rescored_tree():
    iris = datasets.load("iris")
    with pytest.raises(ValueError, match=r"eps .* type='tree'"):
        tree("Species ~ .", iris).predict(iris, eps=0.1)
