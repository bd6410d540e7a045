from dataclasses import replace

import numpy as np
import pytest

from pytree import datasets, tree
from pytree._view.conditions import leaf_conditions, node_conditions
from pytree._view.wording import relation, wrap_levels


@pytest.mark.parametrize(("formula", "name"), [("Sales ~ .", "Carseats"), ("ncases ~ .", "esoph")])
def test_a_leafs_conditions_select_exactly_its_rows(formula, name):
    view = tree(formula, datasets.load(name), mindev=0).view()
    for leaf, conditions in zip(view.leaves, leaf_conditions(view), strict=True):
        meets = np.ones(len(view.where), bool)
        for column, lower, upper, levels in conditions.values():
            x = view.design.columns[column]
            if levels is not None:
                meets &= np.isin(x, levels)
            meets &= (lower is None or x >= lower) & (upper is None or x < upper)
        assert (meets == (view.where == leaf)).all()


def test_an_inclusive_rule_shows_its_own_cut():
    view = tree("y ~ x", {"x": range(20), "y": [0] * 10 + [1] * 10}).view()
    splits = view.nodes.splits.copy()
    splits["threshold"][0] = np.nextafter(9, np.inf)
    conditions = node_conditions(replace(view, nodes=replace(view.nodes, splits=splits), inclusive=True))
    assert conditions[1].upper == conditions[2].lower == 9
    assert [relation(view.schema.predictors[0], conditions[node], True) for node in (1, 2)] == ["<= 9", "> 9"]


def test_wrapping_keeps_intervals_whole():
    assert wrap_levels("g: (0,10],(10,20],(20,30],(30,40]") == "g: (0,10],(10,20],(20,30],\n(30,40]"
