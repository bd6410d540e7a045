"""Arguments, their errors, and what pytree adds to R's rpart."""

import copy
import pickle
import re

import numpy as np
import pandas as pd
import pytest

from pytree import (
    datasets,
    path_rpart,
    printcp,
    prune_rpart,
    rpart,
    rpart_control,
    rpart_rules,
    runif,
    set_seed,
    snip_rpart,
    tree,
    xpred_rpart,
)
from pytree._view.box_text import branch_texts

KYPHOSIS = "Kyphosis ~ Age + Number + Start"


@pytest.fixture
def children():
    return datasets.load("kyphosis")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"parms": {"prior": [1.5, -0.5]}}, "parms['prior']"),
        ({"parms": {"prior": [0.5, np.nan]}}, "parms['prior']"),
        ({"parms": {"prior": "equal"}}, "parms['prior'] must hold numbers"),
        ({"parms": {"prior": {"no": 0.5, "yes": 0.5}}}, "the classes are 'absent', 'present'"),
        ({"parms": {"loss": [0, 1, 1, 0]}}, "parms['loss'] needs a row"),
        ({"parms": {"loss": [[0, 0], [1, 0]]}}, "class 'absent'"),
        ({"parms": {"piror": [0.5, 0.5]}}, "Did you mean 'prior'?"),
        ({"parms": [0.5, 0.5]}, "parms must be a dict"),
        ({"cost": [1, 1, np.inf]}, "cost"),
        ({"cost": {"Strat": 2}}, "cost names 'Strat'"),
        ({"xval": [1] * 81}, "xval puts every row in one fold"),
        ({"xval": [1, 2] * 40 + [None]}, "xval"),
        ({"xval": -1}, "xval"),
        ({"xval": np.arange(81) % 2, "weights": 1 - np.arange(81) % 2}, "one fold of xval"),
        ({"cp": np.inf}, "cp must be a finite number"),
        ({"usesurrogate": 3}, "usesurrogate"),
        ({"control": {"mindev": 0}}, "mindev"),
        ({"control": 0.01}, "rpart_control()"),
        ({"method": "exp"}, "Surv(time, status)"),
        ({"method": "poisson"}, "is a factor"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_a_bad_argument_is_named(children, arguments, message):
    with pytest.raises((ValueError, TypeError), match=re.escape(message)):
        rpart(KYPHOSIS, children, **arguments)


@pytest.mark.parametrize(
    ("formula", "arguments", "message"),
    [
        ("Kyphosis ~ Age + offset(Start)", {}, "offset"),
        ("cbind(Age, Start, Number) ~ Kyphosis", {}, "3 columns"),
        ("cbind(Age, Number) ~ Start", {"method": "anova"}, "2 columns"),
        ("Surv(Age - 1, Number > 3) ~ Start", {}, "not above 0"),
        ("Surv(Age, Number > 99) ~ Start", {}, "no events"),
        ("Number ~ Start + offset(1000 * Age)", {"method": "poisson"}, "exp(offset)"),
        ("Number ~ Start", {"method": "poisson", "parms": {"shrink": -1}}, "shrink"),
        ("I(Age * 1e200) ~ Start", {}, "too large"),
        ("ifelse(Age > 9, Age, NA) ~ Start", {"na_action": "pass"}, "is missing"),
    ],
)
def test_a_bad_response_is_named(children, formula, arguments, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        rpart(formula, children, **arguments)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"cp": 0.9}, "lower cp"),
        ({"minsplit": 100}, "lower minsplit"),
        ({"minsplit": 2, "minbucket": 50}, "lower minbucket"),
    ],
)
def test_a_lone_root_warns_once_with_its_cause(children, arguments, reason):
    with pytest.warns(UserWarning, match=reason) as caught:
        fit = rpart(KYPHOSIS, children, **arguments)
    assert len(caught) == 1 and len(fit.prune("1se").frame) == 1


def test_arguments_without_effect_warn(children):
    with pytest.warns(UserWarning, match="cp has no effect"):
        assert rpart(KYPHOSIS, children, control={"minsplit": 6}, cp=0.5).control == rpart_control(6, 2)
    with pytest.warns(UserWarning, match="parms has no effect"):
        rpart("Age ~ Start", children, parms={"split": "gini"})


def test_labelled_priors_losses_and_costs_match_by_name(children):
    plain = rpart(KYPHOSIS, children, parms={"prior": [0.7, 0.3], "loss": [[0, 1], [2, 0]]}, cost=[1, 1, 2])
    order = ["present", "absent"]
    parms = {"prior": {"present": 0.3, "absent": 0.7}, "loss": pd.DataFrame([[0, 2], [1, 0]], order, order)}
    named = rpart(KYPHOSIS, children, parms=parms, cost=pd.Series({"Start": 2}))
    assert named.frame.equals(plain.frame) and named.splits.equals(plain.splits)


def test_a_fit_takes_its_own_settings_back(children):
    fit = rpart(KYPHOSIS, children, parms={"split": "info"}, minbucket=3, xval=np.arange(81) % 4)
    assert rpart(KYPHOSIS, children, parms=fit.parms, control=fit.control).cptable.equals(fit.cptable)


def test_seed_is_set_seed_without_the_shared_stream(children):
    set_seed(4)
    expected, following = rpart(KYPHOSIS, children).cptable, runif(1)
    set_seed(4)
    rpart(KYPHOSIS, children)
    assert rpart(KYPHOSIS, children, seed=4).cptable.equals(expected)
    assert runif(1) == following


def test_pruning_by_rule():
    fit = rpart("O3 ~ .", datasets.load("ozone"), cp=0.001, seed=7360)
    # The least xerror is 0.32130 at 8 splits, and 7 is the fewest within its xstd of 0.03194.
    assert [len(fit.prune(rule).frame) // 2 for rule in ("min", "1se")] == [8, 7]
    assert prune_rpart(fit, "min").frame.equals(fit.prune(fit.cptable.loc[9, "CP"]).frame)
    with pytest.raises(ValueError, match="xval=10"):
        rpart("O3 ~ .", datasets.load("ozone"), xval=0).prune("min")


def test_each_row_of_the_table_is_a_pruned_tree():
    fit = rpart("Price ~ .", datasets.load("cu.summary"), cp=0, minsplit=4, xval=0)
    larger = set(fit.frame.index)
    for cp, splits, error in fit.cptable.to_numpy()[::-1]:
        pruned = fit.prune(cp)
        pruned.nodes.validate(len(fit.schema.names))
        assert set(pruned.frame.index) <= larger and len(pruned.frame) == 2 * splits + 1
        assert pruned.risks[pruned.nodes.is_leaf].sum() / fit.risks[0] == pytest.approx(error)
        larger = set(pruned.frame.index)


def test_results_are_copies_and_the_data_is_untouched(children):
    fit = rpart(KYPHOSIS, children, parms={"prior": [0.6, 0.4]})
    before = str(fit.summary())
    for table in (fit.frame, fit.cptable, fit.splits, fit.predict(), fit.y, fit.variable_importance):
        table.iloc[:] = 0 if table.ndim == 1 else table.iloc[::-1].to_numpy()
    fit.parms["prior"][:] = 0
    assert str(fit.summary()) == str(copy.deepcopy(fit).summary()) == before
    assert str(pickle.loads(pickle.dumps(fit))) == str(fit)
    assert children.equals(datasets.load("kyphosis"))


def test_print_takes_rs_arguments(children, capsys):
    rpart(KYPHOSIS, children).print(minlength=2, spaces=1, cp=0.02, digits=3)
    assert capsys.readouterr().out.splitlines()[-2:] == [
        " 2) Start>=8.5 62  6 absent (0.9032 0.0968) *",
        " 3) Start< 8.5 19  8 present (0.4211 0.5789) *",
    ]


def test_tall_rules_as_in_r(children):
    tall = str(rpart_rules(rpart(KYPHOSIS, children), "tall", cover=True, nn=True))
    assert tall.split("\n\n")[:2] == [
        "[4]  Kyphosis is 0.00 with cover 36% when\n         Start >= 15",
        "[10] Kyphosis is 0.00 with cover 15% when\n         Start is 9 to 15\n         Age < 55",
    ]
    assert str(rpart_rules(rpart("Species ~ .", datasets.load("iris")), "tall")).splitlines()[:3] == [
        "                       seto vers virg ",
        "Species is setosa     [1.00  .00  .00] when",
        "    Petal.Length < 2.5",
    ]


def test_dates_print_as_dates():
    fit = rpart(
        "y ~ day", {"day": pd.date_range("2024-01-01", periods=20, freq="2D"), "y": [0] * 10 + [1] * 10}
    )
    assert all("2024-01-20" in str(text) for text in (fit, fit.summary(), rpart_rules(fit)))


def test_absent_nodes_warn(children):
    fit = rpart(KYPHOSIS, children)
    with pytest.warns(UserWarning, match="99"):
        assert snip_rpart(fit, [99, 2]).frame.index.tolist() == [1, 2, 3]
    with pytest.warns(UserWarning, match="99"):
        assert path_rpart(fit, [99, 3], print_it=False) == {3: ["root", "Start< 8.5"]}


@pytest.mark.parametrize("function", [printcp, rpart_rules, xpred_rpart])
def test_other_fits_are_refused(children, function):
    with pytest.raises(TypeError, match="rpart"):
        function(tree(KYPHOSIS, children))


def test_over_a_hundred_classes():
    data = {"x": np.arange(1200), "y": [f"c{row // 10:03}" for row in range(1200)]}
    fit = rpart("y ~ x", data, cp=0, maxdepth=200, xval=0)
    assert fit.predict(type="class").tolist() == data["y"]


def test_a_boolean_is_0_or_1_even_without_roundint():
    flags = np.arange(40) % 2
    fit = rpart("y ~ on", {"on": flags == 1, "y": flags})
    assert [line[-7:] for line in str(rpart_rules(fit, roundint=False)).splitlines()[1:]] == [
        "on is 0",
        "on is 1",
    ]
    assert branch_texts(fit.view(), 2, 0, 0, roundint=False) == {1: ("on", "= 0"), 2: ("on", "= 1")}
    numbers = rpart("y ~ on", {"on": flags, "y": flags})
    assert str(rpart_rules(numbers, roundint=False)).endswith("on >= 0.5")


def test_minlength_outranks_pretty():
    fit = rpart("Sales ~ ShelveLoc", datasets.load("Carseats"))
    assert fit.labels(minlength=3, pretty=0)[1] == "ShelveLoc=Bad,Mdm"
    assert fit.labels(minlength=1, pretty=0)[1] == "ShelveLoc=ac"


def test_paths_agree_with_labels():
    fit = rpart("Sales ~ .", datasets.load("Carseats"))
    labels = dict(zip(fit.frame.index, fit.labels(minlength=0), strict=True))
    for node in labels:
        above = [node >> shift for shift in reversed(range(node.bit_length()))]
        assert path_rpart(fit, node, print_it=False) == {node: [labels[number] for number in above]}


def test_prune_takes_a_cp_selected_by_a_mask(children):
    fit = rpart(KYPHOSIS, children)
    chosen = fit.cptable.loc[fit.cptable["nsplit"] == 1, "CP"]
    assert fit.prune(chosen).frame.index.tolist() == [1, 2, 3]
    with pytest.raises(TypeError, match="cp must be a number"):
        fit.prune(fit.cptable["CP"])


def test_misplaced_and_repeated_parms(children):
    with pytest.raises(TypeError, match=re.escape("parms={'split': ...}")):
        rpart(KYPHOSIS, children, split="information")
    with pytest.raises(ValueError, match="'split' twice"):
        rpart(KYPHOSIS, children, parms={"split": "gini", "s": "information"})


def test_rules_with_both_probabilities(children):
    fit = rpart(KYPHOSIS, children)
    assert [line.rstrip() for line in str(rpart_rules(fit, extra=4)).splitlines()] == [
        " Kyphosis abse pres",
        "   absent [1.00 .00] when Start >=      15",
        "   absent [1.00 .00] when Start is 9 to 15 & Age <  55",
        "   absent  [.86 .14] when Start is 9 to 15 & Age >=       111",
        "  present  [.43 .57] when Start is 9 to 15 & Age is 55 to 111",
        "  present  [.42 .58] when Start <  9",
    ]
    with pytest.raises(ValueError, match="extra"):
        rpart_rules(fit, extra=9)


def test_xpred_tries_a_cp_of_0_below_a_split_that_saves_nothing():
    rare = ["a"] * 30 + ["a", "a", "b"] * 10
    fit = rpart("y ~ x", {"x": np.arange(60), "y": rare}, cp=-1, maxdepth=1)
    assert fit.cptable["CP"].tolist() == [0, -1]
    assert xpred_rpart(fit, seed=1).columns.tolist() == ["0.5", "0.0"]
