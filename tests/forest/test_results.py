"""What a forest reports, against the same figures worked out from its trees' own predictions."""

import pickle

import numpy as np
import pandas as pd
import pytest

from pytree import combine, grow, importance, load, margin, partial_plot, random_forest, runif, save, set_seed
from pytree._forest import growth

EVERYTHING = {"local_imp": True, "proximity": True, "keep_inbag": True}
TABLES = ("predicted", "votes", "mse", "err_rate", "confusion", "proximity")
OWN_TABLES = ("oob_times", "inbag", "importance", "importance_sd", "local_importance", "coefs")


def assert_same(one, other, exact=True):
    pairs = [(getattr(one, name), getattr(other, name)) for name in TABLES + OWN_TABLES]
    pairs += [(getattr(one.test, name), getattr(other.test, name)) for name in TABLES if one.test]
    for first, second in pairs:
        assert (first is None) == (second is None)
        if first is not None:
            pd.testing.assert_frame_equal(pd.DataFrame(first), pd.DataFrame(second), check_exact=exact)


def running_means(individual, used):
    with np.errstate(invalid="ignore"):
        return (individual * used).cumsum(axis=1) / used.cumsum(axis=1)


@pytest.mark.parametrize("missing", [0, 0.1])
def test_regression_curves(make_table, missing):
    table, test = make_table(300, missing=missing), make_table(50, missing=missing, seed=1)
    fit = random_forest("y ~ .", table, test, test["y"], 12, keep_inbag=True, na_action="pass", seed=1)
    means = running_means(
        fit.predict(table, predict_all=True).individual.to_numpy(), fit.inbag.to_numpy() == 0
    )
    np.testing.assert_allclose(fit.predicted, means[:, -1])
    np.testing.assert_allclose(fit.mse, np.nanmean((means - table[["y"]].to_numpy()) ** 2, axis=0))
    np.testing.assert_allclose(fit.predict(predict_all=True).individual.mean(axis=1), fit.predicted)
    np.testing.assert_array_equal(fit.oob_times, (fit.inbag == 0).sum(axis=1))
    np.testing.assert_allclose(fit.test.predicted, fit.predict(test))
    assert fit.test.rsq[-1] == pytest.approx(
        1 - ((fit.predict(test) - test["y"]) ** 2).mean() / test["y"].var(ddof=0)
    )


@pytest.mark.parametrize("cutoff", [None, [0.2, 0.4, 0.4]])
def test_error_rates_votes_and_confusion(make_table, cutoff):
    table = make_table(200, classes=3)
    fit = random_forest("y ~ .", table, ntree=8, cutoff=cutoff, keep_inbag=True, norm_votes=False, seed=1)
    cast = fit.predict(table, predict_all=True).individual.to_numpy()[:, :, None] == np.array(list("ABC"))
    votes, truth = (cast & (fit.inbag == 0).to_numpy()[:, :, None]).cumsum(axis=1), table["y"].cat.codes
    chosen, seen = (votes / (cutoff or 1)).argmax(axis=2), votes.any(axis=2)
    wrong = pd.DataFrame(np.where(seen, chosen != truth.to_numpy()[:, None], np.nan))
    np.testing.assert_allclose(fit.err_rate, np.c_[wrong.mean(), wrong.groupby(truth).mean().T])
    np.testing.assert_array_equal(fit.votes, votes[:, -1])
    np.testing.assert_array_equal(fit.predicted.cat.codes, np.where(seen[:, -1], chosen[:, -1], -1))
    np.testing.assert_array_equal(fit.confusion.iloc[:, :3], pd.crosstab(table["y"], fit.predicted))
    assert margin(fit).isna().equals(fit.predicted.isna())
    assert (fit.predict(cutoff=[0.001, 0.4, 0.4])[fit.votes["A"] > 0] == "A").all()


def test_the_bias_correction_is_one_line_on_the_scale_of_the_response(make_table):
    table, test = (make_table(200, seed=seed).eval("y = y + 1000") for seed in (0, 1))
    plain, fit = (
        random_forest("y ~ .", table, test, test["y"], 40, corr_bias=b, seed=1) for b in (False, True)
    )
    line = np.polyfit(plain.predicted, table["y"], 1)
    np.testing.assert_allclose(fit.coefs, line[::-1])
    np.testing.assert_allclose(fit.predict(test), np.polyval(line, plain.predict(test)))
    assert fit.mse[-1] == pytest.approx(((fit.predicted - table["y"]) ** 2).mean())
    assert fit.test.mse[-1] == pytest.approx(((fit.predict(test) - test["y"]) ** 2).mean())
    assert "Bias correction applied" in str(fit)


@pytest.mark.parametrize("oob_prox", [True, False])
def test_proximities(make_table, oob_prox):
    table, test = make_table(150), make_table(9, seed=1)
    fit = random_forest("y ~ .", table, test, ntree=70, proximity=True, oob_prox=oob_prox, keep_inbag=True)
    leaves = fit.predict(pd.concat([test, table]), nodes=True).nodes.to_numpy()
    same, used = leaves[:, None] == leaves, (fit.inbag.to_numpy() == 0) | (not oob_prox)
    both = used[:, None] & used
    np.testing.assert_allclose(
        fit.proximity, (same[9:, 9:] & both).sum(axis=2) / np.maximum(both.sum(axis=2), 1)
    )
    np.testing.assert_allclose(fit.test.proximity, same[:9].mean(axis=2))
    np.testing.assert_allclose(fit.predict(test, proximity=True).proximity, same[:9, :9].mean(axis=2))


@pytest.mark.parametrize("classes", [0, 3])
def test_shuffling_tends_to_the_loss_over_all_donors(make_table, classes):
    table = make_table(60, classes)
    fit = random_forest("y ~ .", table, ntree=1, n_perm=4000, seed=2, **EVERYTHING)
    out = table[fit.inbag[0] == 0]

    def loss(rows):
        predicted = fit.predict(rows)
        return 1.0 * (predicted != rows["y"]) if classes else (predicted - rows["y"]) ** 2

    for name in fit.schema.names:
        pairs = out.iloc[np.repeat(range(len(out)), len(out))].copy()
        pairs[name] = pd.concat([out[name]] * len(out)).array
        rises = loss(pairs).groupby(level=0).mean() - loss(out)
        local = fit.local_importance.loc[name].dropna()
        np.testing.assert_allclose(local, rises, atol=0.04 * max(1, loss(pairs).max()))
        means = [*local.groupby(out["y"], observed=False).mean(), local.mean()] if classes else [local.mean()]
        np.testing.assert_allclose(fit.importance.loc[name].iloc[:-1], means, atol=1e-10)


def test_standard_errors_are_over_the_trees(seats):
    single = [random_forest("Sales ~ .", seats, ntree=1, importance=True, seed=seed) for seed in range(6)]
    rises, fit = pd.concat([one.importance["%IncMSE"] for one in single], axis=1), combine(*single)
    np.testing.assert_allclose(fit.importance_sd, rises.std(axis=1, ddof=0) / np.sqrt(6))
    np.testing.assert_allclose(importance(fit)["%IncMSE"], rises.mean(axis=1) / fit.importance_sd)


@pytest.mark.parametrize("name", ["smooth", "more", "rank"])
@pytest.mark.parametrize("classes", [0, 3])
def test_partial_dependence_is_the_mean_prediction(make_table, classes, name):
    table, weights = make_table(150, classes, missing=0.05), np.arange(150.0)
    fit = random_forest("y ~ .", table, ntree=10, na_action="pass", seed=1)
    curve = partial_plot(fit, table, name, "B" if classes else None, weights, plot=False, n_pt=7)
    for x, y in zip(curve.x, curve.y, strict=True):
        predicted = fit.predict(table.assign(**{name: x}), "prob" if classes else "response")
        if classes:
            logs = np.log(predicted.replace(0, 2.0**-52))
            predicted = logs["B"] - logs.mean(axis=1)
        assert y == pytest.approx(np.average(predicted, weights=weights))


@pytest.mark.parametrize("formula", ["y ~ .", "cut(y, 3) ~ .", "~ . - y"])
def test_threads_and_batches_change_nothing(make_table, formula, monkeypatch):
    table = make_table(300)
    first = random_forest(formula, table, ntree=30, seed=5, n_jobs=1, **EVERYTHING)
    monkeypatch.setattr(growth, "_ROWS_IN_A_BATCH", 1000)
    assert_same(first, random_forest(formula, table, ntree=30, seed=5, n_jobs=2, **EVERYTHING))
    assert_same(first, pickle.loads(pickle.dumps(first)))


@pytest.mark.parametrize("classes", [0, 3, None])
def test_growing_gives_the_larger_forest(make_table, classes):
    table, test = make_table(100, classes), make_table(20, classes, seed=1)
    given = ("~ .", table) if classes is None else ("y ~ .", table, test, test["y"])
    small, large = (
        random_forest(*given, ntree=n, corr_bias=classes == 0, seed=3, **EVERYTHING) for n in (9, 20)
    )
    assert_same(grow(small, 11, seed=3), large, exact=False)
    assert small.ntree == 9


def test_forests_on_other_rows_keep_only_their_trees(seats):
    one, other = (random_forest("Sales ~ .", seats[k::2], ntree=5 + 5 * k) for k in (0, 1))
    both = combine(one, other)
    np.testing.assert_allclose(both.predict(seats), (one.predict(seats) + 2 * other.predict(seats)) / 3)
    assert both.mse is None
    assert str(both).endswith("split: 3\n")
    for call in (both.predict, lambda: grow(both, 1)):
        with pytest.raises(ValueError, match="different rows"):
            call()
    with pytest.raises(ValueError, match="different constants"):
        combine(*(random_forest("Sales ~ scale(Price)", seats[k::2], ntree=2) for k in (0, 1)))
    with pytest.raises(ValueError, match="'US' differs"):
        combine(one, random_forest("Sales ~ .", seats.assign(US=seats["ShelveLoc"]), ntree=2))


def test_combining_forests_saved_without_their_rows_warns(seats, tmp_path):
    save(random_forest("Sales ~ .", seats, ntree=2), tmp_path / "forest")
    fit = load(tmp_path / "forest")
    with pytest.warns(UserWarning, match="keep_data=True"):
        assert combine(fit, fit).ntree == 4


def test_a_call_takes_two_draws_from_the_shared_stream(iris):
    set_seed(4)
    expected = runif(3)[2]
    set_seed(4)
    fit = random_forest("Species ~ .", iris, ntree=7)
    assert_same(fit, random_forest("Species ~ .", iris, ntree=7, seed=4))
    assert runif(1)[0] == expected


def test_a_node_takes_under_half_of_scikit_learns_72_bytes(make_table):
    fit = random_forest("y ~ smooth + skewed + count", make_table(1000), ntree=100)
    assert len(pickle.dumps(fit)) <= 36 * len(fit.nodes)


@pytest.mark.parametrize("rows", [1, 9, 1001])
def test_rows_predict_the_same_alone_and_together(make_table, rows):
    table = make_table(1001, missing=0.1)
    fit = random_forest("y ~ .", table, ntree=5, na_action="pass", seed=1)
    found = fit.predict(table[:rows], predict_all=True)
    np.testing.assert_allclose(found.individual.mean(axis=1), found.predicted)
    for row in {0, rows // 2, rows - 1}:
        assert fit.predict(table.iloc[[row]]).iloc[0] == found.predicted.iloc[row]
    out_of_bag = fit.predict(predict_all=True).individual.mean(axis=1)
    np.testing.assert_allclose(out_of_bag, fit.predicted)
