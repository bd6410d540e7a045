"""The grower's fast passes against slow, obvious searches, and properties that every fit has."""

import itertools
import pickle
import signal
import threading

import numpy as np
import pandas as pd
import pytest

from pytree import datasets, rpart, xpred_rpart
from pytree._model import rank_columns
from pytree._rpart.growth import Job, grow_trees

FORMULAS = {
    "anova": "y ~ a + b + c + few + g + many + o",
    "class": "k ~ a + b + c + few + g + o",
    "poisson": "cbind(t, d) ~ a + b + c + few + g + many + o",
    "exp": "Surv(t, d > 0) ~ a + b + c + few + g + o",
}


def table(rows, seed=0):
    """Predictors that all follow `a` loosely, so that each can be a surrogate."""
    rng = np.random.default_rng(seed)
    a = rng.normal(size=rows)

    def noisy(spread):
        return a + rng.normal(0, spread, rows)

    data = pd.DataFrame(
        {
            "a": a,
            "b": -noisy(0.5),
            "c": np.round(noisy(2), 2),
            "few": np.round(noisy(1)),
            "g": pd.qcut(noisy(1), 5, labels=list("dbeac")).as_unordered(),
            "many": pd.qcut(noisy(1), 300, labels=[f"m{i}" for i in range(300)]).as_unordered(),
            "o": pd.qcut(noisy(1), 6, labels=list("uvwxyz")),
        }
    )
    data = data.mask(rng.random(data.shape) < 0.1)
    exposure = rng.uniform(0.5, 2, rows)
    return data.assign(
        y=noisy(1),
        k=pd.qcut(noisy(1), 3, labels=list("pqr")).as_unordered(),
        t=exposure,
        d=rng.poisson(np.exp(a / 2) * exposure),
        w=rng.integers(0, 4, rows),
    )


def slow_surrogate(x, is_factor, left, right):
    """The best agreement in weight and its cut, from each row's weight on either side of the primary."""
    has = ~np.isnan(x)
    values, codes = np.unique(x[has], return_inverse=True)
    lefts, rights = (np.bincount(codes, side[has]) for side in (left, right))
    if is_factor:
        return np.maximum(lefts, rights).sum(), None
    voters = np.bincount(codes, (left + right)[has] > 0).cumsum()
    straight = lefts.cumsum() + rights.sum() - rights.cumsum()
    agreement = np.maximum(straight, lefts.sum() + rights.sum() - straight)
    agreement[(voters < 2) | (voters > voters[-1] - 2)] = 0
    best = agreement.argmax()
    return agreement[best], (values[best] + values[best + 1]) / 2


@pytest.mark.parametrize(("rows", "xval"), [(400, 0), (9000, 0), (9000, 2)])
@pytest.mark.parametrize("style", [0, 1])
def test_surrogates_equal_the_slow_search(rows, xval, style):
    data = table(rows, seed=rows + style)
    fit = rpart(FORMULAS["anova"], data, "w", maxsurrogate=9, surrogatestyle=style, xval=xval, maxdepth=3)
    columns, names, nodes, checked = fit.design.columns, fit.schema.names, fit.nodes, 0
    for node in np.flatnonzero(~nodes.is_leaf):
        split = nodes.splits[node]
        inside = (fit.stops >= node) & (fit.stops < nodes.ends[node])
        weight = (fit.design.weights * ~np.isnan(columns[split["column"]]))[inside]
        goes_left = fit.stops[inside] < nodes.right[node]
        left, right = weight * goes_left, weight * ~goes_left
        kept = fit.splits[(fit.candidates.node == node) & (fit.candidates.adj > 0)]
        assert kept["improve"].is_monotonic_decreasing
        for column, name in enumerate(names):
            x = columns[column][inside]
            agreement, cut = slow_surrogate(x, name in ("g", "many"), left, right)
            counted = ~np.isnan(x) if style else slice(None)
            sides = left[counted].sum(), right[counted].sum()
            if name in kept.index:
                checked += 1
                assert kept.loc[name, "improve"] == pytest.approx(agreement / sum(sides))
                assert kept.loc[name, "adj"] == pytest.approx((agreement - max(sides)) / min(sides))
                assert name not in ("a", "b", "c", "few") or kept.loc[name, "index"] == cut
            elif column != split["column"] and name not in ("g", "many"):
                assert agreement <= max(sides)
    assert checked > 8


@pytest.mark.parametrize("xval", [0, 2])
def test_noise_in_a_large_even_node(xval):
    """Bins rule out least here, for surrogates and for competitors alike."""
    noise = np.random.default_rng(xval).random((9, 60_000))
    data = pd.DataFrame({f"x{i}": x for i, x in enumerate(noise)}).assign(y=noise[0] > 0.5)
    few, every = (rpart("y ~ .", data, maxcompete=n, maxsurrogate=9, xval=xval).splits for n in (2, 9))
    pd.testing.assert_frame_equal(few.iloc[:3], every.iloc[:3])
    surrogates, high = every[every["adj"] > 0], data["y"].to_numpy(float)
    assert len(surrogates) == 8
    for name, row in surrogates.iterrows():
        agreement, cut = slow_surrogate(data[name].to_numpy(), False, 1 - high, high)
        assert (row["improve"], row["index"]) == (agreement / 60_000, cut)


def slow_gain(method, fit, low, present):
    outcome, weights = fit.outcome, fit.design.weights

    def impurity(rows):
        w, y = weights[rows], outcome.response[rows]
        if method == "anova":
            return w @ (y - np.average(y, weights=w)) ** 2 / fit.risks[0]
        if method == "class":
            sums = np.bincount(y, w)
            return sums.sum() - sums @ sums / sums.sum()
        return -2 * (w @ y) * np.log((w @ y) / (w @ outcome.exposure[rows])) if w @ y else 0

    return impurity(present) - impurity(present & low) - impurity(present & ~low)


@pytest.mark.parametrize("method", FORMULAS)
def test_each_competitor_is_its_predictors_best_split(method):
    fit = rpart(FORMULAS[method].replace(" + many", ""), table(500), "w", maxcompete=9, maxdepth=1, xval=0)
    splits = fit.splits[fit.splits["adj"] == 0]
    assert len(splits) == 6 and splits["improve"].is_monotonic_decreasing
    for name, x in zip(fit.schema.names, fit.design.columns, strict=True):
        present = ~np.isnan(x) & (fit.design.weights > 0)
        if name == "g":
            lows = [
                np.isin(x, levels) for size in (1, 2) for levels in itertools.combinations(range(5), size)
            ]
        else:
            lows = [x < value for value in np.unique(x[present])]
        allowed = [low for low in lows if min((present & low).sum(), (present & ~low).sum()) >= 7]
        best = max(slow_gain(method, fit, low, present) for low in allowed)
        assert splits.loc[name, "improve"] == pytest.approx(best)
        assert splits.loc[name, "count"] == present.sum()


@pytest.mark.parametrize("method", FORMULAS)
@pytest.mark.parametrize("usesurrogate", [0, 1, 2])
def test_xerror_is_the_loss_of_the_held_out_predictions(method, usesurrogate):
    data = table(600)
    fit = rpart(FORMULAS[method], data, "w", cp=0.004, usesurrogate=usesurrogate, seed=3)
    cp, outcome = fit.cptable["CP"].to_numpy(), fit.outcome
    held = xpred_rpart(fit, cp=np.r_[10 * cp[0], np.sqrt(cp[1:] * cp[:-1])], seed=3).to_numpy()
    y, weights = outcome.response[:, None], fit.design.weights
    if method == "anova":
        losses = (y - held) ** 2
    elif method == "class":
        losses = y + 1 != held
    else:
        expected = held * outcome.exposure[:, None]
        losses = 2 * (y * np.log(np.maximum(y, 1e-300) / expected) - (y - expected))
    total = weights @ losses
    np.testing.assert_allclose(fit.cptable["xerror"], total / fit.risks[0])
    spread = np.sqrt(weights @ losses**2 - total**2 / weights.sum())
    np.testing.assert_allclose(fit.cptable["xstd"], spread / fit.risks[0])


def test_a_fold_predicts_as_a_fit_without_it_does():
    data, folds = table(5000), np.arange(5000) % 3
    settings = {"cp": 0, "maxdepth": 4, "usesurrogate": 1, "xval": 0}
    held = xpred_rpart(rpart("y ~ a + b + c + g", data, **settings), folds, cp=0)
    without = rpart("y ~ a + b + c + g", data[folds != 1], **settings)
    rows = held.index.intersection(data.index[folds == 1])
    np.testing.assert_allclose(held.loc[rows].iloc[:, 0], without.predict(data.loc[rows]))


@pytest.mark.parametrize("method", FORMULAS)
def test_fitted_rows_are_predicted_where_they_stopped(method):
    data = table(3000)
    fit = rpart(FORMULAS[method].replace(" + o", ""), data, cp=0.001, usesurrogate=1, xval=0)
    np.testing.assert_array_equal(
        fit.predict(data.loc[fit.design.index], "matrix"), fit.predict(type="matrix")
    )
    stopped = np.r_[0, np.bincount(fit.where, minlength=len(fit.nodes)).cumsum()]
    np.testing.assert_array_equal(fit.frame["n"], stopped[fit.nodes.ends] - stopped[:-1])


@pytest.mark.parametrize(("method", "xval"), [("anova", 0), ("class", 0), ("class", 3), ("poisson", 3)])
def test_threads_change_nothing(method, xval):
    data = table(35_000)
    one, all_ = (rpart(FORMULAS[method], data, "w", cp=0.001, xval=xval, seed=1, n_jobs=n) for n in (1, None))
    for name in ("frame", "cptable", "splits", "csplit"):
        pd.testing.assert_frame_equal(getattr(one, name), getattr(all_, name), check_exact=True)


def test_a_job_can_go_to_another_process():
    fit = rpart("Species ~ .", datasets.load("iris"))
    job = Job(
        rank_columns(fit.design, presort=True), fit.outcome, fit.settings, None, np.arange(150) % 2 + 1, 1
    )
    (here,), (there,) = grow_trees(job, [1]), grow_trees(pickle.loads(pickle.dumps(job)), [1])
    np.testing.assert_array_equal(here.statistics, pickle.loads(pickle.dumps(there)).statistics)


def test_a_very_deep_tree():
    data = {"x": np.arange(1500.0), "y": np.arange(1500) % 2}
    fit = rpart("y ~ x", data, method="class", minsplit=2, cp=-1, maxdepth=5000, xval=2)
    assert max(fit.frame.index).bit_length() == 1500
    assert not fit.residuals().any()
    assert str(fit.summary(cp=-2)).count("Node number") == 2999


def test_ctrl_c_stops_the_folds():
    data, threads = table(20_000), threading.active_count()
    timer = threading.Timer(0.3, signal.raise_signal, [signal.SIGINT])
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        rpart(FORMULAS["anova"], data, cp=0, xval=20_000, progress=False)
    timer.join()
    assert threading.active_count() == threads
