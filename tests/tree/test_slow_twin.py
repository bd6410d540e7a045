"""Random trees against versions that work from the definitions and from the public `frame` alone."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from pytree import cases_tree, cv_tree, misclass_tree, prune_tree, tree

pytestmark = pytest.mark.parametrize(
    ("seed", "classes", "missing"), [(seed, (0, 2, 3)[seed % 3], 0.1 * (seed % 2)) for seed in range(12)]
)
SETTINGS = {"na_action": "pass", "mindev": 0.004, "mincut": 3, "minsize": 8}


def row_costs(y, weights, like, like_weights):
    """What each row costs under the prediction of the rows `like`."""
    if y.dtype == float:
        return weights * (y.to_numpy() - np.average(like, weights=like_weights)) ** 2
    shares = np.bincount(like.cat.codes, like_weights, 3) / like_weights.sum()
    return -2 * weights * np.log(np.where(shares > 0, shares, 1e-3))[y.cat.codes]


def best_gain(rows, weights):
    def deviance(mask):
        return row_costs(rows.y[mask], weights[mask], rows.y[mask], weights[mask]).sum()

    own, gains = row_costs(rows.y, weights, rows.y, weights), [0]
    for name in "abgo":
        x, known = rows[name], rows[name].notna().to_numpy()
        present = x.dropna().drop_duplicates().sort_values().tolist()
        lefts = [present[:size] for size in range(1, len(present))]
        if name == "g":
            lefts = [left for size in range(1, len(present)) for left in combinations(present, size)]
        for left in lefts:
            low = x.isin(left).to_numpy()
            if min(weights[low].sum(), weights[known & ~low].sum()) >= SETTINGS["mincut"]:
                gains.append(own[known].sum() - deviance(low) - deviance(known & ~low))
    return max(gains)


def sides(frame, number, row):
    """The children that a row may go to: one, or both if the split cannot place it."""
    name, left, right = frame.loc[number, ["var", "splits.cutleft", "splits.cutright"]]
    value, children = row[name], [2 * number, 2 * number + 1]
    if pd.isna(value):
        return children
    if left[0] == "<":
        return [children[int(value >= float(left[1:]))]]
    code = "abcde"[("pqrst" if name == "g" else "wxyz").index(value)]
    return [child for child, codes in zip(children, (left, right), strict=True) if code in codes] or children


def path(frame, row):
    numbers = [1]
    while frame.loc[numbers[-1], "var"] != "<leaf>" and len(step := sides(frame, numbers[-1], row)) == 1:
        numbers += step
    return numbers


def test_each_node_describes_its_rows_and_no_split_beats_its_own(random_table, seed, classes, missing):
    data = random_table(seed, classes, missing, size=50)
    weights = np.random.default_rng(seed).uniform(0.5, 2, len(data))
    fit = tree("y ~ .", data, weights, **SETTINGS)
    frame = fit.frame
    paths = [path(frame, row) for _, row in data.iterrows()]
    assert frame.index[fit.where].tolist() == [numbers[-1] for numbers in paths]
    for number, node in frame.iterrows():
        inside = np.array([number in numbers for numbers in paths])
        rows, w = data[inside], weights[inside]
        costs = row_costs(rows.y, w, rows.y, w)
        assert cases_tree(fit, number).tolist() == np.flatnonzero(inside).tolist()
        assert [node["n"], node["dev"]] == pytest.approx([w.sum(), costs.sum()], abs=1e-9)
        if classes:
            assert misclass_tree(fit, detail=True)[number] == pytest.approx(w[rows.y != node["yval"]].sum())
        if number < 4 and node["var"] != "<leaf>":
            stay = costs[[numbers[-1] == number for numbers in paths if number in numbers]].sum()
            gain = node["dev"] - stay - frame.loc[[2 * number, 2 * number + 1], "dev"].sum()
            assert gain == pytest.approx(best_gain(rows, w))


def test_predictions_follow_the_frame(random_table, seed, classes, missing):
    fit = tree("y ~ .", random_table(seed, classes, missing), **SETTINGS)
    new, frame = random_table(100 + seed, classes, 0.25, size=20), fit.frame
    answers = frame.filter(like="yprob") if classes else frame["yval"]

    def spread(number, row):
        if frame.loc[number, "var"] == "<leaf>":
            return answers.loc[number]
        children = sides(frame, number, row)
        return np.average([spread(child, row) for child in children], 0, frame.loc[children, "n"])

    rows = [row for _, row in new.iterrows()]
    assert np.array_equal(fit.predict(new), answers.loc[[path(frame, row)[-1] for row in rows]])
    assert np.allclose(fit.predict(new, split=True), [spread(1, row) for row in rows])


def held_out_cost(fit, new, weights):
    if not fit.classes:
        return weights @ (new.y - fit.predict(new)) ** 2
    shares = fit.predict(new).to_numpy()[np.arange(len(new)), new.y.cat.codes]
    return weights @ (-2 * np.log(np.where(shares > 0, shares, 1e-3)))


def test_cross_validation_equals_refitting_and_pruning_at_each_penalty(random_table, seed, classes, missing):
    data, rng = random_table(seed, classes, missing), np.random.default_rng(seed)
    weights, folds = rng.integers(0, 3, len(data)).astype(float), rng.integers(0, 3, len(data))
    cv = cv_tree(tree("y ~ .", data, weights, **SETTINGS), folds)
    want = np.zeros(len(cv.k))
    for fold in range(3):
        fit, held = tree("y ~ .", data, weights, subset=folds != fold, **SETTINGS), folds == fold
        want += [held_out_cost(prune_tree(fit, k=k), data[held], weights[held]) for k in cv.k]
    assert cv.dev == pytest.approx(want)


def test_whole_weights_equal_repeated_rows(random_table, seed, classes, missing):
    data = random_table(seed, classes, missing)
    counts = np.random.default_rng(seed).integers(0, 4, len(data))
    settings = SETTINGS | {"mindev": 0.03}
    weighted = tree("y ~ .", data, counts, **settings).frame
    repeated = tree("y ~ .", data.loc[data.index.repeat(counts)], **settings).frame
    assert weighted[["n", "dev"]].to_numpy() == pytest.approx(repeated[["n", "dev"]].to_numpy())
