"""The search, against slow and obvious implementations."""

import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.tree import DecisionTreeRegressor

from pytree import dec_tree, runif, set_seed
from pytree._dectree.seeds import stream_at

pytestmark = pytest.mark.filterwarnings("ignore:the tree is a single node")
KINDS = ("gini", "entropy", "misclass")


def fit(y, X, kind="gini", **settings):
    return dec_tree(y if kind == "squares" else pd.Categorical(y), X, kind, print=0, **settings)


def score(y, kind):
    if not len(y):
        return 0.0
    if kind == "squares":
        return ((y - y.mean()) ** 2).sum()
    shares = np.unique(y, return_counts=True)[1] / len(y)
    each = {"gini": 1 - shares @ shares, "entropy": -shares @ np.log(shares), "misclass": 1 - shares.max()}
    return len(y) * each[kind]


def gain(y, left, kind):
    return score(y, kind) - score(y[left], kind) - score(y[~left], kind)


def best_cut(y, x, kind):
    x = np.round(x, 9)
    return max((gain(y, x < value, kind) for value in np.unique(x)[1:]), default=0)


def subsets(items):
    return [part for size in range(1, len(items)) for part in itertools.combinations(items[1:], size)]


def best_subset(y, g, kind):
    return max((gain(y, np.isin(g, part), kind) for part in subsets(np.unique(g))), default=0)


def factor_problem(seed, n_classes, rows=120):
    """A response whose distribution differs between levels, and the level numbers."""
    rng = np.random.default_rng(seed)
    n_levels = rng.integers(4, 9)
    g = rng.integers(n_levels, size=rows)
    if not n_classes:
        return np.round(rng.normal(size=n_levels)[g] + rng.normal(size=rows), seed % 3), g
    chances = rng.dirichlet(np.ones(n_classes), n_levels).cumsum(axis=1)
    return (rng.random(rows)[:, None] > chances[g]).sum(axis=1), g


def root(y, g, kind, **settings):
    return fit(y, {"g": pd.Categorical(g)}, kind, maxdepth=1, **settings).node[0]


def shares(y, g, classes):
    return pd.Series(np.isin(y, classes)).groupby(g).transform("mean").to_numpy()


@pytest.mark.parametrize("seed", range(24))
def test_every_method_is_exact_for_numbers_and_two_classes(seed):
    kind = ("squares", *KINDS)[seed % 4]
    y, g = factor_problem(seed, 0 if kind == "squares" else 2)
    best = best_subset(y, g, kind)
    for settings in [*({"method": method} for method in range(5)), {"app": 1}, {"app": 9}]:
        node = root(y, g, kind, **settings)
        assert node.scoreimp == pytest.approx(best, abs=1e-9)
        if node.valxj:
            left = np.isin(g, node.valxj)
            assert y[left].mean() < y[~left].mean()
            assert node.th is None if settings.get("app") == 9 else node.nqx == 1
            assert node.th is None or node.th == pytest.approx(min(y[g == at].mean() for at in node.valxj_r))


@pytest.mark.parametrize("seed", range(36))
def test_methods_against_brute_force(seed):
    kind = KINDS[seed % 3]
    y, g = factor_problem(seed, 3 + seed % 4)
    best, classes = best_subset(y, g, kind), np.unique(y)
    found = [root(y, g, kind, method=method).scoreimp for method in range(5)]
    assert [root(y, g, kind, app=app).scoreimp for app in (1, 9)] == pytest.approx([best] * 2, abs=1e-9)
    assert max(found) <= best + 1e-9
    assert found[4] >= found[3] - 1e-9 and found[2] >= found[1] - 1e-9
    wanted = [
        max(gain(y, g == level, kind) for level in np.unique(g)),
        max(best_cut(y, shares(y, g, [one]), kind) for one in classes),
        max(best_cut(y, shares(y, g, part), kind) for part in subsets(classes)),
    ]
    assert [found[0], found[3], found[4]] == pytest.approx(wanted, abs=1e-9)


@pytest.mark.parametrize("seed", range(24))
def test_canonical_variates_are_those_of_linear_discriminant_analysis(seed):
    y, g = factor_problem(seed, 3 + seed % 6, rows=400)
    dummies = np.eye(g.max() + 1)[g][:, 1:]
    variates = LinearDiscriminantAnalysis().fit(dummies, y).transform(dummies)[:, :2]
    means = pd.DataFrame(variates).groupby(y).transform("mean").to_numpy()
    variates /= np.sqrt(((variates - means) ** 2).sum(axis=0) / (len(y) - len(set(y))))
    first, second = (variates * -np.sign(variates[g.argmin()])).T
    for method, tried in ((1, [first]), (2, [first, second, first + second, first - second])):
        node = root(y, g, "gini", method=method)
        assert node.nqx == len(tried)
        assert node.scoreimp == pytest.approx(max(best_cut(y, values, "gini") for values in tried))
        left = np.isin(g, node.valxj)
        assert tried[node.k][left].max() < node.th == pytest.approx(tried[node.k][~left].min())


def test_constant_and_duplicate_quantifications_are_dropped():
    counts = np.array([[2, 1, 1, 6], [2, 2, 2, 4], [2, 4, 4, 0]])  # class 0 is constant, and 1 and 2 alike
    g, y = (np.repeat(place.ravel(), counts.ravel()) for place in np.indices(counts.shape))
    columns = [shares(y, g, part) for part in subsets(np.arange(4))]
    distinct = {min(tuple(q.round(9)), tuple((1 - q).round(9))) for q in columns if np.ptp(q) > 0}
    assert [root(y, g, "gini", method=method).nqx for method in range(5)] == [3, 1, 1, 2, len(distinct)]


def test_variates_survive_classes_that_the_levels_determine():
    g = np.arange(60) % 6
    for method in (1, 2):
        assert fit(g // 2, {"g": pd.Categorical(g)}, method=method).nleaf == 3


def thresholds(x, maxncut):
    values = np.unique(x)
    groups = min(len(values), maxncut + 1)
    return values[np.arange(1, groups) * len(values) // groups]


def mixed_problem(seed, kind, rows):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"a": rng.normal(size=rows), "b": rng.poisson(9, rows), "c": rng.random(rows).round(2)})
    X["d"], X["g"] = rng.integers(3, size=rows), pd.Categorical(rng.integers(5, size=rows))
    y = (X["a"] + X["b"] / 4 - 2 * X["c"] + np.sin(2.0 * X["g"].cat.codes) + rng.normal(size=rows)).to_numpy()
    return (y if kind == "squares" else pd.qcut(y, 2 + seed % 2, labels=False)), X


def best_of_column(y, x, kind, maxncut):
    if isinstance(x.dtype, pd.CategoricalDtype):
        return best_subset(y, x.to_numpy(), kind), None
    cuts = thresholds(x, maxncut)
    gains = np.array([gain(y, x.to_numpy() < cut, kind) for cut in cuts])
    return (gains.max(), cuts[np.argmax(gains > gains.max() - 1e-9)]) if len(cuts) else (0, None)


@pytest.mark.parametrize("seed", range(16))
def test_every_node_has_the_first_best_division(seed):
    kind, maxncut = ("squares", *KINDS)[seed // 4], (1, 6, 50, 1000)[seed % 4]
    y, X = mixed_problem(seed, kind, 160)
    eps, minnobs = 0.05 * (seed % 3), 1 + seed
    grown = fit(y, X, kind, maxncut=maxncut, app=9, maxdepth=4, eps=eps, minnobs=minnobs)
    for node in grown.node:
        own, rows = y[node.set], X.iloc[node.set]
        assert node.score == pytest.approx(score(own, kind), abs=1e-9)
        if node.nobs <= minnobs or node.depth == 4:
            assert node.j is None
            continue
        gains, cuts = zip(*(best_of_column(own, rows[name], kind, maxncut) for name in X), strict=True)
        if max(gains) <= eps * node.score + 1e-9:
            assert node.stop in ("eps", "pure")
            continue
        assert node.scoreimp == pytest.approx(max(gains))
        assert node.j == np.argmax(np.array(gains) > max(gains) - 1e-9) and node.th == cuts[node.j]
        x = rows.iloc[:, node.j]
        left = x.isin(node.valxj) if node.valxj else x < node.th
        assert grown.node[node.left].set.tolist() == x.index[left].tolist()


def test_all_thresholds_give_the_tree_of_scikit_learn():
    rng = np.random.default_rng(0)
    X = rng.integers(5000, size=(20_000, 4)).astype(float)
    y = np.sin(X[:, 0] / 900) + X[:, 1] / 3000 + rng.normal(size=len(X))
    theirs = DecisionTreeRegressor(max_depth=6).fit(X, y).predict(X)
    for maxncut in (None, np.inf, 6000):
        np.testing.assert_allclose(fit(y, X, "squares", maxncut=maxncut, maxdepth=6).yhat, theirs)


def test_a_factor_of_many_levels_is_cut_at_its_best():
    rng = np.random.default_rng(1)
    g = rng.integers(300, size=3000)
    y = rng.normal(size=300)[g] + rng.normal(size=3000)
    means = pd.Series(y).groupby(g).transform("mean").to_numpy()
    assert root(y, g, "squares").scoreimp == pytest.approx(best_cut(y, means, "squares"))


def votes(y, X, kind, grown):
    """The root's resamples drawn again, with each one's winning column and that column's division."""
    stream, settings, p = stream_at(grown.r_s_m), grown.settings, X.shape[1]
    for _ in range(settings.nrep_m):
        rows = (stream.uniform(round(len(y) * settings.psample_m / 100)) * len(y)).astype(int)
        drawn = []
        for j in range(p):
            if not settings.rf or stream.uniform(1)[0] * (p - j) < settings.nxvar_m - len(drawn):
                drawn.append(j)
        node = fit(y[rows], X.iloc[rows, drawn], kind, maxdepth=1, maxncut=settings.maxncut).node[0]
        if node.j is not None:
            yield drawn[node.j], node


@pytest.mark.parametrize("seed", range(12))
def test_the_most_frequent_winner_is_cut_at_its_median(seed):
    kind = ("squares", "gini", "entropy")[seed % 3]
    y, X = mixed_problem(seed, kind, 150)
    X = X.iloc[:, :4]
    settings = {"nrep_m": 14, "psample_m": (100, 60, 150)[seed // 4], "maxncut": (9, None)[seed % 2]}
    grown = fit(y, X, kind, majestic=1, maxdepth=1, rf=seed % 4 > 1, seed=seed, **settings)
    cast = pd.DataFrame([(j, node.th, node.scoreimp) for j, node in votes(y, X, kind, grown)])
    tally = cast.groupby(0)[2].agg(["size", "sum"]).sort_values(["size", "sum"])
    top = grown.node[0]
    assert (top.j, top.wins) == (tally.index[-1], tally["size"].iloc[-1])
    assert top.th == pytest.approx(cast[1][cast[0] == top.j].median())


@pytest.mark.parametrize("seed", range(12))
def test_levels_are_placed_by_how_often_they_went_left(seed):
    y, g = factor_problem(seed, 0, rows=50)
    y = y + np.random.default_rng(seed).random(50)  # no two divisions tie
    least, most = ((0.5, 0.5), (0.8, 0.2), (0.9, 0.6), (0.3, 0.7))[seed % 4]
    X, limits = pd.DataFrame({"g": pd.Categorical(g)}), {"min_left_m": least, "max_right_m": most}
    grown = fit(y, X, "squares", majestic=1, maxdepth=1, nrep_m=20, seed=seed, **limits)
    nodes = [node for _, node in votes(y, X, "squares", grown)]
    share = {
        level: np.mean([level in node.valxj for node in nodes if level in node.valxj + node.valxj_r])
        for level in np.unique(g)
    }
    left = np.array([share[level] >= least and share[level] > most for level in g])
    right = np.array([share[level] <= most and share[level] < least for level in g])
    if not (left.any() and right.any()):
        assert grown.node[0].stop == "empty side"
        return
    for level in share:
        own = g == level
        costs = [score(y[side | own], "squares") - score(y[side], "squares") for side in (left, right)]
        wanted = left[own].any() if (left | right)[own].any() else costs[0] <= costs[1]
        assert (level in grown.node[0].valxj) == wanted


@pytest.mark.parametrize("settings", [*({"method": method} for method in range(1, 5)), {"app": 1}])
def test_votes_on_many_classes_do_not_cancel_when_sides_swap(settings):
    rng = np.random.default_rng(3)
    g = rng.integers(8, size=800)
    y = 2 * (g % 2) + rng.integers(2, size=800)
    for seed in range(5):
        node = root(y, g, "gini", majestic=1, seed=seed, min_left_m=1, max_right_m=0, **settings)
        assert {node.valxj, node.valxj_r} == {(0, 2, 4, 6), (1, 3, 5, 7)}


def test_small_nodes_are_not_resampled():
    y, X = mixed_problem(0, "squares", 200)
    grown = fit(y, X, "squares", majestic=1, minnobs_m=40, seed=1)
    assert all((node.wins is not None) == (node.nobs >= 40) for node in grown.node if node.j is not None)
    assert fit(y, X, "squares", majestic=1, minnobs_m=201).yhat.equals(fit(y, X, "squares").yhat)


def test_a_majestic_tree_is_reproduced_by_its_seed_or_its_state():
    y, X = mixed_problem(1, "gini", 200)
    settings = {"majestic": 1, "rf": 1, "nrep_m": 5}
    set_seed(7)
    first = fit(y, X, **settings)
    set_seed(1)
    following = runif(1)
    set_seed(1)
    again = [fit(y, X, **settings, **how) for how in ({"seed": 7}, {"r_s_m": first.r_s}, {"r_s_m": 7})]
    again += [fit(y, X, **settings | {"majestic": kind}, seed=7) for kind in range(2, 6)]
    again.append(dec_tree(pd.Categorical(y), X, **first.args))
    fit(y, X)
    assert runif(1) == following
    assert {str(other) for other in again} == {str(first)} != {str(fit(y, X, **settings, seed=8))}


@pytest.mark.parametrize("settings", [{}, {"maxncut": None}, {"majestic": 1, "nrep_m": 3, "seed": 1}])
@pytest.mark.parametrize("kind", ["squares", "entropy"])
def test_threads_change_nothing(kind, settings):
    y, X = mixed_problem(1, kind, 15_000)
    one, two = (fit(y, X, kind, maxdepth=7, n_jobs=n_jobs, **settings) for n_jobs in (1, 2))
    assert str(one) == str(two) and one.yhat.equals(two.yhat) and one.yhat.equals(one.predict(X))
