"""Rules, explanations and dot."""

import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from pytree import datasets, rpart, tree

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def meets(table, text):
    """The rows that meet a rule, by reading its text."""
    held = pd.Series(True, table.index)
    for condition in filter(None, text.split(" & ")):
        if found := re.fullmatch(r"(\w+) (?:= (\w+)|in \{(.*)\})", condition):
            held &= table[found[1]].isin((found[2] or found[3]).split(", "))
        else:
            held &= table.eval(condition)
    return held


@pytest.mark.parametrize("formula", ["Sales ~ .", "US ~ ."])
def test_each_rule_picks_out_the_rows_of_its_leaf(grow, formula):
    seats = datasets.load("Carseats")
    fit = grow(formula, seats)
    rules, predicted = fit.rules(), fit.predict(seats, type="class" if "US" in formula else "vector")
    assert rules["share"].sum() == pytest.approx(1)
    for node, (rule, rows, _, prediction) in rules.sample(12, random_state=0).iterrows():
        held = meets(seats, rule)
        assert held.equals(pd.Series(fit.node_numbers[fit.where] == node, seats.index))
        assert held.sum() == rows and (predicted[held] == prediction).all()
        names = re.findall("|".join(seats.columns), rule)
        assert len(names) == len(set(names))


def test_rules_word_booleans_dates_and_a_lone_root():
    days = pd.date_range("2024-01-01", periods=40, freq="2D")
    table = pd.DataFrame({"d": days, "b": np.arange(40) % 2 == 0, "big": 17e8 + np.arange(40)})
    table["y"] = table["b"] * 2 + (days > "2024-02-09")
    assert tree("y ~ d + b", table).rules()["rule"].tolist()[1] == "b = FALSE & d >= 2024-02-10"
    assert tree("y ~ big", table, mindev=0.15).rules()["rule"].tolist()[0] == "big < 1700000020"
    assert tree("y ~ b", table, mindev=1).rules().loc[1].tolist() == ["all rows", 40, 1, 1.5]
    with pytest.raises(ValueError, match="digits"):
        tree("y ~ b", table).rules(digits=0)


def test_each_row_meets_the_conditions_that_explain_it(grow):
    seats = datasets.load("Carseats")
    fit = grow("Sales ~ .", seats)
    new = seats[:40].mask(np.random.default_rng(0).random((40, seats.shape[1])) < 0.25)
    new.index = np.arange(40) // 2
    told = fit.explain(new)
    assert told.index.equals(new.index)
    assert told["prediction"].tolist() == fit.predict(new).tolist()
    assert (told["gaps"] != "").any()
    for at, (node, _, conditions, gaps) in enumerate(told.to_numpy()):
        assert meets(new.iloc[[at]], conditions).all()
        assert all(pd.isna(new[name].iloc[at]) for name in re.findall(r"(\w+) is missing", gaps))
        steps = len(list(filter(None, conditions.split(" & ")))) + gaps.count("majority")
        assert steps == int(node).bit_length() - 1
        assert gaps.endswith("stops") == (node not in fit.rules().index)


def test_explain_says_what_decided():
    kyphosis = datasets.load("kyphosis")
    fit = rpart("Kyphosis ~ .", kyphosis, cp=0.05)
    told = fit.explain({"Age": [1, 1, 1], "Number": [2, 9, None], "Start": [3, None, None]})
    assert told["conditions"].tolist() == ["Start < 8.5", "Number >= 6.5", ""]
    assert told["gaps"].tolist() == [
        "",
        "node 1: Start is missing, so the surrogate Number >= 6.5 decides",
        "node 1: Start is missing, so the row follows the majority",
    ]
    assert fit.explain().equals(fit.explain(kyphosis))
    assert list(fit.explain(kyphosis[:0])) == list(told)


def test_explain_tells_an_absent_level_from_a_missing_one_and_pads():
    table = pd.DataFrame({"g": pd.Categorical([*"ab" * 10, None], [*"abc"]), "y": [0, 1] * 10 + [0]})
    fit = tree("y ~ g", table, na_action="exclude")
    assert fit.explain({"g": ["c", "new"]})["gaps"].tolist() == [
        "node 1: g has a level that no fitted row had here, so the row stops",
        "node 1: g is missing or new, so the row stops",
    ]
    assert fit.explain()["node"].isna().tolist() == [False] * 20 + [True]


def test_a_tree_deeper_than_the_stack_exports():
    fit = tree("factor(y) ~ x", {"x": np.arange(1300), "y": np.arange(1300) % 2}, minsize=2, mindev=0)
    assert fit.nodes.depth.max() > 1100
    assert fit.rules()["rule"].str.len().max() < 30
    assert fit.explain({"x": [0, 1299]})["prediction"].tolist() == [0, 1]
    assert fit.to_dot().count("->") == len(fit.nodes) - 1
    assert fit.to_sql().count("CASE") == 1


def drawn_texts(dot):
    drawn = subprocess.run(["dot", "-Tsvg"], input=dot.encode(), capture_output=True, check=True)
    assert not drawn.stderr
    return [text.text for text in ElementTree.fromstring(drawn.stdout).findall(".//{*}text")]


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
@pytest.mark.parametrize(
    "label", ['say "hi"', "ends\\", "\\N \\G \\l", "<b>&amp;</b>", "{a|b}", "];}", "\x01\x7f", "é" * 20_000]
)
def test_graphviz_draws_any_label_as_text(label):
    table = pd.DataFrame({label: [label, "other"] * 10, "y": [label, "z"] * 10})
    texts = drawn_texts(tree("y ~ .", table).to_dot())
    shown = label[:60] if label.isprintable() else "\ufffd\ufffd"
    assert texts.count(shown) >= 2 and any(text.endswith("= other") for text in texts)


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_graphviz_draws_every_node(grow, awkward):
    fit = grow("c ~ . - y", awkward(0))
    assert sum(text.startswith("n = ") for text in drawn_texts(fit.to_dot())) == len(fit.nodes)
