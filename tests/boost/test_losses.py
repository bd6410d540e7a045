"""The distributions that R's recorded answers do not cover, and the corrections of R."""

import itertools

import numpy as np
import pandas as pd
import pytest

from pytree import (
    datasets,
    gbm,
    gbm_fit,
    permutation_test_gbm,
    pretty_gbm_tree,
    rnorm,
    runif,
    sample,
    set_seed,
)

ONE_STEP = {"n_trees": 1, "shrinkage": 1, "bag_fraction": 1}


@pytest.fixture
def queries():
    """In R, the same calls after set.seed(3). The offset leaves no ties for the jitter to break."""
    set_seed(3)
    data = pd.DataFrame({"a": runif(240), "b": rnorm(240), "o": rnorm(240), "q": np.arange(240) % 20})
    data["grade"] = np.clip(np.floor(3 * data["a"] + data["b"] / 2 + rnorm(240, 0.5, 0.5)), 0, 3)
    return data.assign(hit=data["grade"] >= 2, w=1 + data["q"] % 3)


@pytest.mark.parametrize(
    ("response", "options", "wanted"),
    [
        ("grade", {"metric": "ndcg", "max_rank": 0}, [0.0963142067, 0.00100382001, -0.0990816734]),
        ("grade", {"metric": "ndcg", "max_rank": 3}, [0.258332584, 0.030843655, -0.262295831]),
        ("grade", {"metric": "conc", "max_rank": 0}, [0.294510667, 0.00608340278, -0.222834833]),
        ("hit", {"metric": "map", "max_rank": 0}, [0.208251946, 0.00769001241, -0.243734674]),
    ],
)
def test_pairwise_equals_r(queries, response, options, wanted):
    distribution = {"name": "pairwise", "group": "q", **options}
    fit = gbm(
        f"{response} ~ a + b + offset(o)",
        queries,
        distribution,
        "w",
        n_trees=4,
        interaction_depth=2,
        bag_fraction=1,
    )
    tree = pretty_gbm_tree(fit)
    np.testing.assert_allclose(
        [fit.train_error[3], tree["ErrorReduction"][0], tree["Prediction"][1]], wanted, rtol=1e-7
    )


def merit(y, metric, max_rank):
    ranks = np.arange(1, len(y) + 1)
    counted = ranks <= (max_rank or len(y))
    if metric == "conc":
        return sum(a > b for a, b in itertools.combinations(y, 2))
    if metric == "ndcg":
        return (counted * y / np.log2(ranks + 1)).sum()
    return (counted * y / ranks).max() if metric == "mrr" else (y * np.cumsum(y) / ranks).sum()


@pytest.mark.parametrize(
    ("metric", "max_rank"), [("ndcg", 0), ("ndcg", 2), ("conc", 0), ("map", 0), ("mrr", 0), ("mrr", 3)]
)
def test_pairs_pull_by_what_a_swap_changes(queries, metric, max_rank):
    data = queries.assign(y=queries["grade" if metric in ("ndcg", "conc") else "hit"].astype(float))
    pulls, curvature, merits = np.zeros(len(data)), np.zeros(len(data)), []
    for _, group in data.sort_values("o", ascending=False).groupby("q"):
        y, pairs = group["y"].to_numpy(), []
        ideal, now = merit(np.sort(y)[::-1], metric, max_rank), merit(y, metric, max_rank)
        merits += [now / ideal] if np.ptp(y) else []
        for i, j in itertools.permutations(range(len(y)), 2):
            swapped = y.copy()
            swapped[[i, j]] = y[[j, i]]
            if y[i] > y[j] and (change := abs(merit(swapped, metric, max_rank) - now)) > 1e-12:
                pairs.append((list(group.index[[i, j]]), change / ideal))
        for rows, change in pairs:
            chance = 1 / (1 + np.exp(data["o"][rows[0]] - data["o"][rows[1]]))
            pulls[rows] += np.array([1, -1]) * chance * change / len(pairs)
            curvature[rows] += chance * (1 - chance) * change / len(pairs)
    given = (
        "y ~ a + offset(o)",
        data,
        {"name": "pairwise", "group": "q", "metric": metric, "max_rank": max_rank},
    )
    fit = gbm(*given, **ONE_STEP)
    for value in fit.fit.unique():
        assert value == pytest.approx(pulls[fit.fit == value].sum() / curvature[fit.fit == value].sum())
    assert gbm(*given, n_trees=1, shrinkage=0).train_error[0] == pytest.approx(1 - np.mean(merits))


def test_pairwise_keeps_groups_whole_and_does_not_read_the_order_of_rows(queries):
    data = queries.sort_values(["q", "grade"], ascending=[True, False])
    distribution = {"name": "pairwise", "group": ["q"], "metric": "conc"}
    fit = gbm("grade ~ a + b", data, distribution, n_trees=30, train_fraction=0.7, cv_folds=3, seed=1)
    assert fit.n_train == 14 * 12
    assert (data.loc[fit.cv_fitted.index].groupby("q").size() == 12).all()
    assert 0.05 < fit.cv_error[-1] < fit.cv_error[0] < 0.5
    assert "pairwise (metric=conc) loss" in str(fit)
    assert gbm("grade ~ a", data, distribution, n_trees=1, shrinkage=0, seed=1).train_error[0] > 0.4
    direct = gbm_fit(data[["a", "b"]], data["grade"], None, None, "pairwise", group=data["q"], verbose=False)
    assert permutation_test_gbm(direct, seed=1)["a"] > 0


@pytest.mark.parametrize("alpha", [0, 0.3, 0.5, 0.9, 1])
def test_weights_count_as_repeats_in_a_quantile(alpha):
    rng = np.random.default_rng(1)
    x = np.repeat([0.0, 1.0], 60)
    data = pd.DataFrame({"x": x, "y": x + rng.normal(size=120), "w": np.tile([0, 1, 3, 4], 30)})
    distribution = {"name": "quantile", "alpha": alpha}
    weighted = gbm("y ~ x", data, distribution, "w", **ONE_STEP)
    repeated = gbm("y ~ x", data.loc[data.index.repeat(data["w"])], distribution, **ONE_STEP)
    assert weighted.init_f == repeated.init_f
    np.testing.assert_allclose(weighted.predict(data), repeated.predict(data))


def cox_deviance(data, link):
    order = np.argsort(-data["pgtime"].to_numpy(), kind="stable")
    link, events = np.asarray(link)[order], data["pgstat"].to_numpy()[order] == 1
    return -2 * np.mean((link - np.log(np.cumsum(np.exp(link))))[events])


def test_cox_takes_an_offset_and_measures_the_fall_outside_the_bag():
    data = datasets.load("stagec").sort_values("pgtime", ascending=False, kind="stable")
    fit = gbm("Surv(pgtime, pgstat) ~ age + g2 + offset(grade / 2)", data, "coxph", n_trees=3, seed=2)
    with pytest.warns(UserWarning, match="offset"):
        links = fit.predict(data, [2, 3]).add(data["grade"] / 2, axis=0)
    assert fit.train_error[2] == pytest.approx(cox_deviance(data, links[3]))
    outside, places = [], len(data) // 2
    for row, uniform in enumerate(runif(3 * len(data), seed=2)[-len(data) :]):
        outside.append(uniform * (len(data) - row) >= places)
        places -= not outside[-1]
    before, after = (cox_deviance(data[outside], links[count][outside]) for count in (2, 3))
    assert fit.oobag_improve[2] == pytest.approx((before - after) / 2)


def test_cox_without_a_formula_takes_the_status_either_way():
    data = datasets.load("stagec")
    settings = {"distribution": "coxph", "shrinkage": 0.1, "verbose": False, "seed": 1}
    wanted = gbm("Surv(pgtime, pgstat) ~ age + g2", data, **settings).fit
    x = data[["age", "g2"]]
    np.testing.assert_array_equal(gbm_fit(x, data["pgtime"], misc=data["pgstat"], **settings).fit, wanted)
    np.testing.assert_array_equal(gbm_fit(x, data[["pgtime", "pgstat"]], **settings).fit, wanted)


def test_multinomial_rows_and_errors_are_current():
    iris = datasets.load("iris").iloc[sample(150, seed=1)]
    fit = gbm("Species ~ Petal.Length", iris, "multinomial", n_trees=10, cv_folds=3, seed=1)
    pd.testing.assert_frame_equal(fit.fit, fit.predict(iris, 10))
    chances = fit.predict(iris, 10, "response").to_numpy()[np.arange(150), iris["Species"].cat.codes]
    assert fit.train_error[-1] == pytest.approx(-np.log(chances).mean())
    assert (fit.cv_fitted.idxmax(axis=1) == iris["Species"]).mean() > 0.9
    assert fit.predict(iris, [3, 10])[10].equals(fit.fit)
    numbered = gbm(
        "code ~ Petal.Length", iris.assign(code=iris["Species"].cat.codes * 2), "multinomial", n_trees=2
    )
    assert list(numbered.predict().columns) == [0, 2, 4]


def test_huberized_uses_its_offset_throughout(seats):
    fit = gbm("US ~ Advertising + offset(Age / 50 - 1)", seats, "huberized", n_trees=5, seed=1)
    margin = np.where(seats["US"] == "Yes", 1, -1) * (fit.fit + seats["Age"] / 50 - 1)
    loss = np.where(margin < -1, -4 * margin, np.maximum(1 - margin, 0) ** 2)
    assert fit.train_error[-1] == pytest.approx(loss.mean())


def test_poisson_steps_stop_at_19():
    data = {"x": np.repeat([0, 1], 30), "y": np.repeat([0, 5], 30)}
    assert gbm("y ~ x", data, "poisson", n_trees=4, shrinkage=1, bag_fraction=1).fit.min() == pytest.approx(
        -19
    )


def test_weights_follow_their_rows_into_the_folds(seats):
    spoilt = seats.assign(Sales=seats["Sales"].mask(seats.index < 50, 1e4))
    fit = gbm("Sales ~ .", spoilt, "gaussian", seats.index >= 50, cv_folds=4, seed=1)
    assert fit.cv_error[-1] < 4


@pytest.mark.parametrize(
    ("response", "distribution"),
    [
        ("Sales", "tdist"),
        ("Sales", {"name": "quantile", "alpha": 0.3}),
        ("Sales > 8", "huberized"),
        ("cut(Sales, 3)", "multinomial"),
        ("Surv(Sales, Age > 30)", "coxph"),
    ],
)
def test_the_permutation_test_uses_the_fits_own_deviance(seats, response, distribution):
    fit = gbm(
        f"{response} ~ Price + Population", seats, distribution, n_trees=30, interaction_depth=2, seed=1
    )
    scores = permutation_test_gbm(fit, seed=1)
    assert scores["Price"] > abs(scores["Population"])
