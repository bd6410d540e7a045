"""The trees, against a slow search that tries every cut of every leaf."""

import numpy as np
import pandas as pd
import pytest

from pytree import gbm, gbm_more, pretty_gbm_tree, runif, set_seed


def table(rows, seed, columns=3):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")
    data["tied"] = np.round(rng.exponential(size=rows), 2)
    data["count"] = rng.poisson(2, rows).astype(float)
    few, many = rng.integers(6, size=rows), rng.integers(300, size=rows)
    data["few"], data["many"] = pd.Categorical(few), pd.Categorical(many)
    y = np.sin(2 * data["x0"]) + data["tied"] * (few % 2) + np.cos(many) / 2 + rng.normal(size=rows)
    gaps = rng.random(data.shape) < rng.choice([0, 0.05, 0.6], data.shape[1])
    return data.mask(gaps).assign(y=y + 2 * gaps[:, 1])


def slow_bag(uniforms, size):
    chosen = []
    for row, uniform in enumerate(uniforms):
        if uniform * (len(uniforms) - row) < size - len(chosen):
            chosen.append(row)
    return np.array(chosen)


def best_cut(x, is_factor, z, w, fewest):
    """The gain of a column's best cut, and a function that says which values go left."""
    present = ~np.isnan(x)
    values, codes = np.unique(x[present], return_inverse=True)
    counts, weights, sums = (np.bincount(codes, part) for part in (None, w[present], (w * z)[present]))
    order = np.argsort(sums / weights) if is_factor else np.arange(len(values))
    n, low, total = (np.cumsum(part[order])[:-1] for part in (counts, weights, sums))
    gains = total**2 / low + (sums.sum() - total) ** 2 / (weights.sum() - low) - (w @ z) ** 2 / w.sum()
    if not present.all():
        gains += (w[~present] @ z[~present]) ** 2 / w[~present].sum()
    gains[np.minimum(n, counts.sum() - n) < fewest] = 0
    if not len(gains):
        return 0, None
    at = gains.argmax()
    if is_factor:
        return gains[at], lambda new: np.isin(new, values[order[: at + 1]])
    return gains[at], lambda new: new < (values[at] + values[at + 1]) / 2


def slow_gains(columns, factors, z, w, bag, splits, fewest):
    def search(rows):
        if len(rows) < 2 * fewest:
            return 0, None, None, rows
        cuts = [best_cut(x[rows], f, z[rows], w[rows], fewest) for x, f in zip(columns, factors, strict=True)]
        column = int(np.argmax([gain for gain, _ in cuts]))
        return *cuts[column], column, rows

    leaves, gains = [search(bag)], []
    while len(gains) < splits and max(leaf[0] for leaf in leaves) > 1e-9:
        gain, goes_left, column, rows = leaves.pop(int(np.argmax([leaf[0] for leaf in leaves])))
        x = columns[column][rows]
        sides = np.where(np.isnan(x), 2, ~goes_left(x))
        leaves += [search(rows[sides == side]) for side in range(3)]
        gains.append(gain)
    return sorted(gains)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("rows", "columns", "splits", "trees"),
    [
        (400, 3, 6, 4),  # sorted lists
        (6000, 3, 8, 3),  # histograms, and R's scan
        (24_000, 3, 7, 5),  # histograms alone
        (12_000, 3, 60, 2),  # too many splits to sweep
        (11_000, 40, 1, 2),  # several blocks of columns
    ],
)
def test_each_tree_has_the_best_splits(rows, columns, splits, trees, weighted):
    data = table(rows, rows + weighted, columns)
    weights = np.random.default_rng(0).uniform(0.1, 3, rows) if weighted else np.ones(rows)
    fit = gbm(
        "y ~ .", data, "gaussian", weights, n_trees=trees, interaction_depth=splits, shrinkage=0.8, seed=5
    )
    uniforms = runif(rows * trees, seed=5).reshape(trees, rows)
    factors = [variable.is_factor for variable in fit.schema.predictors]
    for tree in range(trees):
        z = (data["y"] - fit.predict(n_trees=tree)).to_numpy()
        bag = slow_bag(uniforms[tree], rows // 2)
        wanted = slow_gains(fit.design.columns, factors, z, weights / weights.mean(), bag, splits, 10)
        listed = pretty_gbm_tree(fit, tree).query("SplitVar >= 0")
        np.testing.assert_allclose(np.sort(listed["ErrorReduction"]), wanted, rtol=1e-8)
    pd.testing.assert_series_equal(fit.predict(data, trees), fit.fit, check_exact=True)
    assert fit.train_error[-1] == pytest.approx(np.average((data["y"] - fit.fit) ** 2, weights=weights))
    fit.trees.nodes.validate(len(factors))


def test_constant_columns_change_nothing_even_if_they_leave_little_room_for_histograms():
    data = table(3100, 1)
    wide = pd.concat([data, pd.DataFrame(np.zeros((len(data), 4200), np.int8)).add_prefix("c")], axis=1)
    narrow, padded = (
        gbm("y ~ .", rows, "gaussian", n_trees=2, interaction_depth=12, seed=1) for rows in (data, wide)
    )
    np.testing.assert_array_equal(narrow.fit, padded.fit)


@pytest.mark.parametrize("distribution", ["gaussian", "laplace", "bernoulli", "poisson", "multinomial"])
def test_threads_change_nothing(distribution):
    data = table(40_000, 2)
    if distribution not in ("gaussian", "laplace"):
        data["y"] = np.clip(np.floor(data["y"]), 0, 1 if distribution == "bernoulli" else 2)
    one, two = (
        gbm(
            "y ~ .",
            data,
            distribution,
            n_trees=4,
            interaction_depth=4,
            train_fraction=0.9,
            cv_folds=2,
            seed=1,
            n_jobs=n,
        )
        for n in (1, 2)
    )
    for name in ("fits", "errors", "cv_error"):
        np.testing.assert_array_equal(getattr(one, name), getattr(two, name))


def test_a_column_and_its_copy_tie_toward_the_first_in_a_large_fit():
    data = table(12_000, 3)[["y", "x0", "tied"]].assign(falling=lambda rows: -rows["x0"])
    fit = gbm("y ~ .", data, "gaussian", n_trees=20, interaction_depth=3, seed=1)
    assert fit.summary(plotit=False).loc["falling", "rel.inf"] == 0


def test_rows_without_weight_do_not_move_a_large_fit():
    data = table(12_000, 4)
    weights = np.arange(len(data)) % 5 > 0
    first, second = (
        gbm("y ~ .", rows, "gaussian", weights, n_trees=5, interaction_depth=5, seed=1)
        for rows in (data, data.assign(y=data["y"].where(weights, 1e6)))
    )
    np.testing.assert_allclose(first.fit, second.fit)
    assert first.train_error[-1] < first.train_error[0]


@pytest.mark.parametrize("rows", [300, 12_000])
def test_a_constant_response_gives_trees_without_splits(rows):
    fit = gbm("y ~ .", table(rows, 1).assign(y=3.0), "gaussian", n_trees=3, interaction_depth=2)
    assert len(pretty_gbm_tree(fit, 2)) == 1
    assert (fit.predict() == 3).all()
    assert "of which 0 had" in str(fit)


def test_infinite_predictors_fall_on_either_side():
    x = np.repeat([-np.inf, 0, np.inf], 30)
    fit = gbm(
        "y ~ x",
        {"x": x, "y": np.sign(x)},
        "gaussian",
        n_trees=1,
        interaction_depth=2,
        shrinkage=1,
        bag_fraction=1,
    )
    np.testing.assert_allclose(fit.predict(), np.sign(x))
    np.testing.assert_allclose(fit.fit, np.sign(x))


@pytest.mark.parametrize("distribution", ["gaussian", "laplace", "bernoulli", "adaboost", "huberized"])
@pytest.mark.parametrize("rows", [500, 11_000])
def test_monotone_fits_are_monotone_for_any_row(distribution, rows):
    data = table(rows, 6).drop(columns="many")
    if distribution not in ("gaussian", "laplace"):
        data["y"] = data["y"] > 1
    signs = {"x0": 1, "tied": -1}
    fit = gbm("y ~ .", data, distribution, var_monotone=signs, n_trees=40, interaction_depth=7, seed=1)
    others = data.head(150).mask(np.random.default_rng(1).random((150, data.shape[1])) < 0.2)
    steps = {
        name: np.diff(
            [fit.predict(others.assign(**{name: value})) for value in np.linspace(-3, 4, 40)], axis=0
        )
        for name in signs
    }
    assert steps["x0"].min() >= -1e-12 and steps["tied"].max() <= 1e-12
    assert steps["x0"].max() > 0


def test_a_monotone_tree_is_left_alone_although_its_leaves_cross():
    x, z = (values.ravel() for values in np.meshgrid([0.0, 1.0], np.repeat([0.0, 1.0], [100, 12])))
    data = {"x": x, "z": z, "y": 2 * x + 3 * z}
    settings = {"n_trees": 1, "interaction_depth": 3, "shrinkage": 1, "bag_fraction": 1}
    fit = gbm("y ~ x + z", data, "gaussian", var_monotone=[1, 0], **settings)
    assert pretty_gbm_tree(fit)["SplitVar"][0] == 0
    np.testing.assert_allclose(fit.fit, data["y"], atol=1e-12)


@pytest.mark.parametrize(
    ("response", "distribution"),
    [
        ("Sales", "tdist"),
        ("ShelveLoc", "multinomial"),
        ("Surv(Sales, US == 'Yes')", "coxph"),
        ("round(Sales / 4)", {"name": "pairwise", "group": "Education"}),
    ],
)
def test_more_trees_equal_one_longer_fit(seats, response, distribution):
    given = f"{response} ~ Price + Age + Urban", seats, distribution
    whole = gbm(*given, n_trees=12, interaction_depth=2, train_fraction=0.8, seed=3)
    set_seed(3)
    continued = gbm_more(gbm(*given, n_trees=5, interaction_depth=2, train_fraction=0.8), 7)
    np.testing.assert_array_equal(continued.errors, whole.errors)
    np.testing.assert_array_equal(continued.predict(seats, 12), whole.fit)
