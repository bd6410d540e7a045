"""Every pass of the splitter finds the cut that trying them all finds."""

import itertools

import numpy as np
import pytest

from pytree._core.columns import Columns
from pytree._core.route import route
from pytree._tree.growth import grow_tree


def make_column(rng, n, kind):
    if kind == "factor":
        return rng.integers(0, 6, n).astype(float)
    return {
        "smooth": lambda: rng.normal(size=n),
        "skewed": lambda: np.exp(8 * rng.normal(size=n)),
        "few": lambda: rng.poisson(2, n).astype(float),
        "some": lambda: rng.integers(0, 200, n).astype(float),
        "many": lambda: rng.integers(0, 900, n).astype(float),
        "spike": lambda: rng.normal(size=n) * (rng.random(n) < 0.2),
        "rare": lambda: np.where(rng.random(n) < 0.001, rng.normal(size=n), rng.integers(0, 3, n)),
        "infinite": lambda: rng.normal(size=n) + rng.choice([0, np.inf, -np.inf], n, p=[0.8, 0.1, 0.1]),
        "adjacent": lambda: 1 + rng.integers(0, 500, n) * 2.0**-52,
        "sorted": lambda: np.arange(n, dtype=float),
    }[kind]()


KINDS = [
    "smooth",
    "skewed",
    "few",
    "some",
    "many",
    "spike",
    "rare",
    "infinite",
    "adjacent",
    "sorted",
    "factor",
]


def impurity(sums, criterion):
    """Of each row of weight and sums, less a term that no cut changes."""
    weight, parts = sums[..., 0], sums[..., 1:]
    if criterion == "entropy":
        shares = parts / weight[..., None]
        return -(parts * np.log(np.where(shares > 1e-14, shares, 1))).sum(-1)
    return -(parts**2).sum(-1) / weight


def stay_loss(sums, node, criterion):
    if criterion == "entropy":
        return -(sums[1:] * np.log(np.where(node[1:] > 0, node[1:] / node[0], 1))).sum()
    mean = node[1:] / node[0]
    return (sums[0] * mean**2 - 2 * mean * sums[1:]).sum()


def gains_of(lows, terms, present, criterion, mincut):
    node, total = terms.sum(0), terms[present].sum(0)
    lows = lows[np.minimum(lows[:, 0], total[0] - lows[:, 0]) >= mincut - 1e-9]
    after = impurity(lows, criterion) + impurity(total - lows, criterion)
    return impurity(node, criterion) - after - stay_loss(node - total, node, criterion)


def best_gain(x, is_factor, terms, criterion, mincut):
    present = ~np.isnan(x)
    values, places = np.unique(x[present], return_inverse=True)
    table = np.zeros((len(values), terms.shape[1]))
    np.add.at(table, places, terms[present])
    if len(values) < 2:
        return -np.inf
    if is_factor:
        lows = np.array(list(itertools.product([0, 1], repeat=len(values))))[1:-1] @ table
    else:
        lows = np.cumsum(table, 0)[:-1]
    return gains_of(lows, terms, present, criterion, mincut).max(initial=-np.inf)


def problem(seed, n, criterion):
    rng = np.random.default_rng(seed)
    kinds = rng.choice(KINDS, 5)
    columns = [make_column(rng, n, kind) for kind in kinds]
    signal = sum(np.sin(3 * np.argsort(np.argsort(x)) / n) for x in columns[:2]) * rng.choice([0, 0.3, 3])
    y = signal + rng.standard_t(3, n)
    n_classes = 0 if criterion == "squares" else int(rng.choice([2, 3, 7]))
    if n_classes:
        y = np.digitize(y, np.quantile(y, np.sort(rng.random(n_classes - 1)))).astype(float)
    if criterion != "gini" and seed % 2:
        for x in columns[1:4]:
            x[rng.random(n) < 0.1] = np.nan
    weights = [None, rng.integers(1, 4, n).astype(float), rng.uniform(0.1, 3, n)][seed % 3]
    return columns, [6 * (kind == "factor") for kind in kinds], y, n_classes, weights


def grow(columns, n_levels, y, n_classes, weights, criterion, mincut, n_jobs=1, presort=False):
    ranked = Columns(columns, len(y), n_levels, n_jobs, presort)
    settings = {"gini": criterion == "gini", "mincut": mincut, "minsize": 2 * mincut, "mindev": 0}
    return grow_tree(ranked, y, n_classes, weights, None, [False] * len(columns), **settings, n_jobs=n_jobs)


@pytest.mark.parametrize("criterion", ["squares", "gini", "entropy"])
@pytest.mark.parametrize(
    ("seed", "n"), list(enumerate([30, 200, 900, 3500, 12_000, 45_000] * 3 + [9000] * 6))
)
def test_each_split_is_the_best(seed, n, criterion):
    columns, n_levels, y, n_classes, weights = case = problem(seed + seed // 6, n, criterion)
    # Ordering levels finds the best subset only when no least size rules it out.
    mincut = 1 if any(n_levels) else 1 + seed % 9
    if any(n_levels) and weights is not None:
        weights += 1
    grown = grow(*case, criterion, mincut, presort=seed % 4 == 0)
    nodes, where = grown.nodes, grown.where
    nodes.validate(len(columns))
    np.testing.assert_array_equal(route(nodes, columns, n), where)
    parts = np.eye(n_classes)[y.astype(int)] if n_classes else y[:, None]
    terms = np.c_[np.ones(n), parts] * (1 if weights is None else weights[:, None])
    inner = np.flatnonzero(~nodes.is_leaf)
    largest = inner[np.argsort(-grown.weight[inner], kind="stable")]
    for node in [*largest[:4], *largest[4 :: len(inner) // 8 + 1]]:
        rows = np.flatnonzero((where >= node) & (where < nodes.ends[node]))
        best = max(
            best_gain(x[rows], levels, terms[rows], criterion, mincut)
            for x, levels in zip(columns, n_levels, strict=True)
        )
        low = terms[rows][(where[rows] > node) & (where[rows] < nodes.right[node])].sum(0)
        (found,) = gains_of(low[None], terms[rows], where[rows] != node, criterion, mincut)
        assert found == pytest.approx(best, rel=1e-7, abs=1e-8)


@pytest.mark.parametrize("criterion", ["squares", "gini", "entropy"])
def test_threads_change_nothing(criterion):
    case = problem(5, 50_000, criterion)
    one, two = (grow(*case, criterion, 5, n_jobs) for n_jobs in (1, 2))
    assert one.nodes.splits.tobytes() == two.nodes.splits.tobytes()
    np.testing.assert_array_equal(one.value, two.value)
    np.testing.assert_array_equal(one.where, two.where)
