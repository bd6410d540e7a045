"""Each row of the table "Where pytree differs from R" in docs/rpart.md that no recorded case covers."""

import numpy as np
import pandas as pd
import pytest

from pytree import datasets, rpart, rpart_rules, snip_rpart, xpred_rpart

KYPHOSIS = "Kyphosis ~ Age + Number + Start"


@pytest.fixture
def children():
    return datasets.load("kyphosis")


def test_the_root_scores_one_under_an_asymmetric_loss(children):
    fit = rpart(KYPHOSIS, children, parms={"loss": [[0, 1], [2, 0]]}, seed=1)
    assert fit.cptable["xerror"].iloc[0] == 1


def test_any_fold_labels(children):
    numbers = np.arange(81) % 3
    tables = [rpart(KYPHOSIS, children, xval=x).cptable for x in (numbers + 1, numbers, list("abc") * 27)]
    assert tables[0].equals(tables[1]) and tables[0].equals(tables[2])


def test_xpred_uses_the_costs_and_takes_any_cp():
    cars, folds = datasets.load("mtcars"), np.arange(32) % 4
    costly = xpred_rpart(rpart("mpg ~ wt + qsec", cars, cost=[1e6, 1], minsplit=8), folds, cp=[0.02, 0.01, 0])
    alone = xpred_rpart(rpart("mpg ~ qsec", cars, minsplit=8), folds, cp=[0.02, 0.01, 0])
    assert list(costly) == ["0.02", "0.01", "0.00"]
    np.testing.assert_allclose(costly, alone)
    np.testing.assert_array_equal(costly["0.00"], costly["0.01"])


def test_residuals_of_rates():
    fit = rpart("cbind(Holders, Claims) ~ District + Group + Age", datasets.load("Insurance"))
    assert (fit.residuals("deviance") ** 2).sum() == pytest.approx(fit.risks[fit.nodes.is_leaf].sum())
    expected = fit.predict() * fit.y["time"]
    np.testing.assert_allclose(fit.residuals("pearson"), (fit.y["events"] - expected) / np.sqrt(expected))


def test_the_scale_of_weights_changes_no_probability(children):
    small = rpart(KYPHOSIS, children, np.full(81, 1 / 81))
    np.testing.assert_allclose(small.predict(), rpart(KYPHOSIS, children).predict())


@pytest.mark.parametrize("response", ["Kyphosis", "I(0 * Age + 0.1)"])
def test_a_constant_response_gives_a_lone_root(children, response):
    with pytest.warns(UserWarning, match="already fits"):
        fit = rpart(f"{response} ~ Start", children[children["Kyphosis"] == "absent"], cp=0)
    assert len(fit.frame) == 1 and fit.splits is None and not fit.residuals().any()
    assert "Node number 1: 64 observations" in str(fit.summary())
    assert "null model" in str(rpart_rules(fit))


def test_no_complexity_is_listed_twice():
    fit = rpart("Purchase ~ .", datasets.load("OJ"), np.full(1070, 0.1), cp=0, minsplit=4, xval=0)
    assert (-np.diff(fit.cptable["CP"]) > 1e-9).all()


def test_a_prior_may_miss_one_by_rounding():
    fit = rpart("Species ~ .", datasets.load("iris"), parms={"prior": [0.01, 0.29, 0.7]})
    np.testing.assert_allclose(fit.probabilities[0], [0.01, 0.29, 0.7])


def test_many_levels_with_three_classes():
    data = {"g": [f"g{i}" for i in range(60)] * 5, "y": list("abc") * 100}
    with pytest.warns(UserWarning, match="'g' has too many levels"):
        fit = rpart("y ~ g", data)
    assert not fit.residuals().any()
    assert fit.labels()[1].startswith("g=g") and "," in fit.labels()[1]


def test_a_new_level_counts_as_missing():
    fit = rpart("Sales ~ ShelveLoc + Price", datasets.load("Carseats"))
    with pytest.warns(UserWarning, match="Superb"):
        new = fit.predict({"ShelveLoc": ["Superb", None], "Price": [100, 100]})
    assert new[0] == new[1]


def test_infinite_predictors_are_the_extremes():
    data = {"x": [-np.inf] * 10 + [0] * 10 + [np.inf] * 10, "y": [0] * 10 + [5] * 10 + [9] * 10}
    fit = rpart("y ~ x", data)
    assert fit.predict(data).tolist() == fit.predict().tolist() == data["y"]
    assert "x>=Inf" in fit.labels()


def test_snipping_recomputes_the_importances():
    ozone = datasets.load("ozone")
    stump = rpart("O3 ~ .", ozone, maxdepth=1).variable_importance
    pd.testing.assert_series_equal(snip_rpart(rpart("O3 ~ .", ozone), [2, 3]).variable_importance, stump)


def test_one_competitor_is_the_runner_up():
    fit = rpart("mpg ~ qsec + drat + wt", datasets.load("mtcars"), maxcompete=1, maxsurrogate=0, maxdepth=1)
    assert fit.splits.index.tolist() == ["wt", "drat"]


def test_information_finds_pure_sides_under_fractional_weights():
    """R gives this answer for ten times the weights, and 9.5 with a gain of 3.66 for these."""
    data = {"x": np.arange(1, 13), "y": list("bbcaaaccaabb")}
    weights = [1.6, 1.6, 1.3, 1.9, 2.8, 0.9, 1.5, 1, 1.6, 0.8, 1.7, 2.9]
    fit = rpart("y ~ x", data, weights, parms={"split": "information"}, minsplit=6, cp=-1, xval=0)
    assert fit.splits[["index", "improve"]].iloc[0].tolist() == pytest.approx([10.5, 5.399544])


def test_weightless_events_in_a_node_without_any():
    data = {"x": np.arange(40), "d": [0] * 10 + [1] + [0] * 9 + [3] * 20, "w": np.arange(40) != 10}
    fit = rpart("d ~ x", data, "w", method="poisson", parms={"shrink": 0}, xval=0)
    assert fit.frame["dev"].tolist()[1:] == [0, 0] and fit.frame["n"].tolist() == [40, 20, 20]


def test_rules_on_an_ordered_factor_do_not_overlap():
    grade = pd.Categorical(list("abc") * 20, ordered=True)
    rules = rpart_rules(rpart("y ~ grade", {"grade": grade, "y": [1, 2, 9] * 20}))
    assert rules.frame.iloc[:, -1].tolist() == ["a", "b", "c"]


def test_survival_with_a_start_is_refused():
    with pytest.raises(ValueError, match="not supported"):
        rpart("Surv(age, age + pgtime, pgstat) ~ grade", datasets.load("stagec"))
