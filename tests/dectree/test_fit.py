"""The arguments, components, printouts and plots of `dec_tree`."""

import _thread
import copy
import dataclasses
import inspect
import pickle
import threading

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn import metrics

from pytree import datasets, dec_tree, na_tree_replace, plot2d_dt, plot_dt, rpart_plot
from pytree._dectree.settings import Settings

IRIS, GLASS, SEATS = map(datasets.load, ("iris", "fgl", "Carseats"))


def test_the_signature_is_that_of_the_help_page():
    wanted = (
        "y X impfuncname='gini' majestic=0 method=4 app=0 maxapp=12 maxncut=50 switch=0 eps=0 minnobs=1 "
        "maxdepth=10 maxdivide=500 minp=0.0001 nrep_m=50 psample_m=100 rf=0 nxvar_m=None r_s_m=None "
        "min_left_m=0.5 max_right_m=0.5 minnobs_m=10 title='' print=1 plot=0 debug=0"
    )
    parameters = inspect.signature(dec_tree).parameters
    assert [*parameters][:2] + [f"{p.name}={p.default!r}" for p in parameters.values()][
        2:26
    ] == wanted.split()
    assert all(parameters[name].default == value for name, value in dataclasses.asdict(Settings()).items())


@pytest.mark.parametrize("maxdepth", [1, 3, 10])
def test_statistics_of_classes_agree_with_scikit_learn(maxdepth):
    fit = dec_tree("type ~ .", GLASS, maxdepth=maxdepth, print=0)
    y, yhat = fit.y.cat.codes, fit.yhat.cat.codes
    table = metrics.confusion_matrix(y, yhat)
    np.testing.assert_array_equal(fit.tab, table)
    np.testing.assert_array_equal(fit.margin.T, [table.sum(axis=1), table.sum(axis=0)])
    assert fit.tprecision == pytest.approx(metrics.accuracy_score(y, yhat))
    for kind in ("macro", "weighted"):
        assert getattr(fit, f"{kind}_f1") == pytest.approx(metrics.f1_score(y, yhat, average=kind))
    measures = metrics.precision_recall_fscore_support(y, yhat, zero_division=0)[:3]
    np.testing.assert_allclose(fit.sct[["precision", "recall", "F1"]].T, measures)
    for code, name in enumerate(fit.levelsy):
        assert fit.sct.loc[name, "accuracy"] == pytest.approx(metrics.accuracy_score(y == code, yhat == code))
        assert fit.sct.loc[name, "specificity"] == pytest.approx(
            metrics.recall_score(y != code, yhat != code)
        )
    assert fit.mllh == pytest.approx(metrics.log_loss(y, fit.prob, normalize=False), abs=1e-9)
    assert fit.gini == pytest.approx(6 * metrics.mean_squared_error(np.eye(6)[y], fit.prob))
    assert fit.nparam == 5 * fit.nleaf and fit.cor is None
    assert fit.aic == pytest.approx(2 * fit.mllh + 2 * fit.nparam)
    assert fit.bic == pytest.approx(2 * fit.mllh + np.log(214) * fit.nparam)


def test_statistics_of_numbers():
    fit = dec_tree("Sales ~ .", SEATS, maxdepth=3, print=0)
    error = metrics.mean_squared_error(fit.y, fit.yhat)
    assert fit.cor == pytest.approx(np.corrcoef(fit.y, fit.yhat)[0, 1])
    assert fit.cor**2 == pytest.approx(metrics.r2_score(fit.y, fit.yhat))
    assert fit.mllh == pytest.approx(-norm.logpdf(fit.y, fit.yhat, np.sqrt(error)).sum())
    assert fit.fimport.sum() == pytest.approx(400 * (fit.y.var(ddof=0) - error))
    assert fit.fimport["Price"] == pytest.approx(sum(node.scoreimp for node in fit.node if node.j == 4))
    assert (fit.nparam, fit.ncaty, fit.impfuncname, fit.settings.nxvar_m) == (9, 0, "squares", 3)
    absent = (
        "tab",
        "margin",
        "sct",
        "gini",
        "tprecision",
        "macro_f1",
        "weighted_f1",
        "prob",
        "levelsy",
        "r_s",
    )
    assert all(getattr(fit, name) is None for name in absent)


def test_minp_bounds_the_probabilities_in_the_likelihood():
    fit = dec_tree("Species ~ .", IRIS, maxdepth=2, minp=0.2, print=0)
    own = fit.prob.to_numpy()[np.arange(150), fit.y.cat.codes]
    assert own.min() < 0.2 and fit.mllh == pytest.approx(-np.log(np.maximum(own, 0.2)).sum())


def test_components_describe_the_call():
    sales, table = SEATS["Sales"], SEATS[["Price", "ShelveLoc"]]
    fit = dec_tree(sales, table, maxdepth=2, print=0)
    assert (fit.n, fit.nx, fit.yname, fit.yname2, fit.xname2) == (400, 2, "Sales", "sales", "table")
    assert fit.ncatx.to_dict() == {"Price": 0, "ShelveLoc": 3}
    assert fit.levels_x == {"Price": None, "ShelveLoc": ["Bad", "Good", "Medium"]}
    assert (fit.title, fit.max_depth, fit.args["maxdepth"]) == ("Regression tree of Sales", 2, 2)
    assert str(fit) == str(dec_tree("Sales ~ Price + ShelveLoc", data=SEATS, maxdepth=2, print=0))


@pytest.mark.parametrize("formula", ["Sales ~ .", "ShelveLoc ~ ."])
def test_switch_only_reorders_children(formula):
    plain, fit = (dec_tree(formula, SEATS, maxdepth=4, switch=switch, print=0) for switch in (0, 1))
    assert fit.yhat.equals(plain.yhat) and fit.predict(SEATS).equals(plain.yhat)
    assert any(node.switched for node in fit.node) and not any(node.switched for node in plain.node)
    y = fit.design.response
    for at, node in enumerate(fit.node):
        if node.j is None:
            assert (fit.where.iloc[node.set] == at).all() and (fit.yhat.iloc[node.set] == node.yhat).all()
            assert node.prob is None or node.prob.tolist() == fit.prob.iloc[node.set[0]].tolist()
            continue
        left, right = fit.node[node.left], fit.node[node.right]
        assert left.parent == right.parent == at and left.depth == node.depth + 1
        assert y[left.set].mean() <= y[right.set].mean()
        assert sorted([*left.set, *right.set]) == node.set.tolist()
        x = SEATS[fit.xname[node.j]].iloc[left.set]
        assert set(x) == set(node.valxj) if node.valxj else ((x < node.th) != node.switched).all()


def test_maxdivide_keeps_the_first_divisions_depth_first():
    whole, cut = (dec_tree("Sales ~ .", SEATS, maxdivide=most, print=0) for most in (None, 12))
    divisions = [[(node.number, node.j) for node in fit.node if node.j is not None] for fit in (whole, cut)]
    assert divisions[1] == divisions[0][:12] and "maxdivide=12 ended" in str(cut)
    with pytest.warns(UserWarning, match="raise maxdivide"):
        assert dec_tree(np.arange(2000), {"x": np.arange(2000)}, print=0).nleaf == 501


def test_eps_stops_at_equality():
    y, X = [0, 2, 2, 4], {"x": [0, 0, 1, 1]}
    assert dec_tree(y, X, eps=0.499, print=0).nleaf == 2
    with pytest.warns(UserWarning, match="lower eps"):
        assert dec_tree(y, X, eps=0.5, print=0).nleaf == 1


@pytest.mark.parametrize(
    ("formula", "settings", "reason"),
    [
        ("Sales ~ 1", {"majestic": 1}, "no predictors"),
        ("I(0 * Sales + 0.1) ~ Price", {}, "same in every row"),
        ("factor(Sales >= 0) ~ Urban", {}, "same in every row"),
        ("Sales ~ .", {"minnobs": 400}, "lower minnobs"),
        ("Sales ~ .", {"maxdepth": 0}, "maxdepth=0"),
        ("Sales ~ .", {"maxdivide": 0}, "maxdivide=0"),
        ("Sales ~ .", {"majestic": 1, "eps": 0.9}, "resamples chose"),
        ("Sales ~ ShelveLoc", {"majestic": 1, "max_right_m": 1}, "one side"),
        ("Urban ~ US", {"impfuncname": "misclass"}, "try impfuncname='gini'"),
    ],
)
def test_a_lone_root_says_why(formula, settings, reason):
    with pytest.warns(UserWarning, match=reason) as caught:
        fit = dec_tree(formula, SEATS, print=3, **settings)
    assert len(caught) == 1 and fit.nleaf == 1 and fit.predict(SEATS).nunique() == 1
    assert plot_dt(fit).texts


def test_a_very_deep_tree():
    x = np.arange(3000)
    fit = dec_tree(pd.Categorical(x % 2), {"x": x}, maxdepth=None, maxdivide=None, maxncut=None, print=0)
    assert fit.max_depth == 2999 and fit.tprecision == 1 and fit.node[-1].set.tolist() == [2999]


@pytest.mark.parametrize("settings", [{"majestic": 1, "nrep_m": 10**6, "method": 1}, {"maxapp": 20}])
def test_an_interrupt_ends_a_search_of_many_minutes(settings):
    y, g = np.random.default_rng(0).integers([20, 5000], size=(20_000, 2)).T
    y, X = pd.Categorical(y), {"g": pd.Categorical(g)}
    timer = threading.Timer(0.3, _thread.interrupt_main)
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        dec_tree(y, X, **settings)
    timer.join()
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("pytree")]


def test_extreme_values():
    x = np.repeat([-np.inf, -1e308, 0, 5e-324, 1e308, np.inf], 20)
    y = np.repeat(np.arange(6.0), 20)
    for settings in ({}, {"maxncut": 2}, {"majestic": 1, "seed": 1}):
        for response in (y, 1e15 + y, 1e-100 * y):
            assert dec_tree(response, {"x": x}, print=0, **settings).predict({"x": x}).tolist() == [*response]


def test_missing_values():
    air = datasets.load("airquality")
    omitted = dec_tree("Ozone ~ .", air, maxdepth=2, print=0)
    assert (omitted.n, len(omitted.na_action)) == (111, 42) and "42 left out" in str(omitted)
    padded = dec_tree(air["Ozone"], air.iloc[:, 1:], maxdepth=2, na_action="exclude", print=0)
    assert padded.yhat.index.equals(air.index) and padded.yhat.dropna().equals(omitted.yhat)
    assert omitted.predict(air.assign(Temp=np.nan)).tolist() == pytest.approx([omitted.y.mean()] * 153)
    for action in ("pass", "fail"):
        with pytest.raises(ValueError, match="Ozone"):
            dec_tree("Ozone ~ .", air, na_action=action)
    assert dec_tree("Temp ~ cut(Ozone, 4)", air, na_action=na_tree_replace, print=0).n == 153


def test_unused_and_ordered_levels():
    y = pd.Categorical(list("abab") * 5, list("abc"))
    x = pd.Categorical([1, 2, 3, 4] * 5, range(30), ordered=True)
    fit = dec_tree(y, {"x": x}, app=9, print=0)
    assert fit.levelsy == ["a", "b"] and fit.node[0].valxj == (1, 3) and (fit.yhat == y).all()
    with pytest.warns(UserWarning, match="7"):
        assert fit.predict({"x": [2, 7]}, type="where").tolist() == [2, 0]


WIDE = pd.DataFrame({"y": np.arange(200) % 14, "g": pd.Categorical(np.arange(200) % 13), "x": np.arange(200)})


@pytest.mark.parametrize(
    ("formula", "settings", "message"),
    [
        ("y ~ g", {"app": 9}, "13 levels of 'g'.*maxapp=12; use app=0 with method=4"),
        ("factor(y) ~ g", {"app": 1}, "use app=0 with method=3"),
        ("factor(y) ~ g", {}, "14 classes.*method=3"),
        ("y ~ factor(x)", {"app": 9, "maxapp": 500}, "limit of 31"),
        ("factor(x %% 25) ~ g", {"maxapp": 500}, "limit of 20.*app=1"),
        ("y ~ x", {"impfuncname": "entropy"}, "needs classes"),
        ("g ~ x", {"impfuncname": "sq.loss"}, "needs a numeric response"),
        ("g ~ x", {"impfuncname": "entrpy"}, "Did you mean 'entropy'"),
        ("y ~ x", {"nrepM": 3}, "Did you mean 'nrep_m'"),
        ("y ~ x + offset(x)", {}, "offset"),
        ("I(y * 1e200) ~ x", {}, "rescale"),
        ("y ~ x", {"majestic": 1, "rf": 1, "nxvar_m": 2}, "nxvar_m"),
        ("y ~ x", {"majestic": 1, "r_s_m": [1, 2]}, "r_s_m"),
        ("y ~ x", {"majestic": 1, "r_s_m": 1, "seed": 1}, "only one"),
        *(
            ("y ~ x", {name: value}, name)
            for name, value in [
                *[("method", 5), ("app", 2), ("majestic", 6), ("eps", -1), ("maxncut", 0), ("minp", 2)],
                *[("psample_m", 0), ("print", 4), ("title", 1), ("maxdepth", 1.5), ("switch", "no")],
            ]
        ),
    ],
)
def test_refusals(formula, settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        dec_tree(formula, WIDE, **settings)


def test_limits_apply_only_to_searches_that_are_made():
    assert dec_tree("factor(y) ~ x", WIDE, print=0).nleaf > 1
    assert dec_tree("y ~ g", WIDE, app=1, print=0).nleaf > 1
    assert dec_tree("factor(y) ~ g", WIDE, maxapp=14, maxdepth=1, print=0).nleaf == 2


@pytest.mark.parametrize("settings", [{"rf": 1}, {"nrep_m": 9}, {"r_s_m": 1}, {"majestic": 1, "nxvar_m": 1}])
def test_a_setting_without_effect_warns(settings):
    with pytest.warns(UserWarning, match=[*settings][-1]):
        dec_tree("y ~ x", WIDE, print=0, **settings)


def test_each_print_level_adds_to_the_last(capsys):
    texts = []
    for level in range(4):
        fit = dec_tree("ShelveLoc ~ factor(Education)", SEATS, maxdepth=2, title="Shelves", print=level)
        texts.append(capsys.readouterr().out)
    assert texts[0] == "" and texts[1] == f"{fit}\n" and texts[1].startswith("Shelves\n")
    assert set(texts[1].splitlines()) < set(texts[2].splitlines()) < set(texts[3].splitlines())
    assert "quantification" in texts[3] and not plt.get_fignums()
    dec_tree("Sales ~ .", SEATS, maxdepth=1, print=0, debug=1, plot=1)
    assert capsys.readouterr().out.count("nobs=") == 3 and plt.gca().get_title() == "Regression tree of Sales"


def test_a_fit_copies_and_works_without_its_predictors():
    fit = dec_tree("ShelveLoc ~ .", SEATS, majestic=1, nrep_m=3, maxdepth=3, print=0)
    assert fit.node and "Price" in fit._repr_html_() and rpart_plot(fit).texts
    bare = dataclasses.replace(fit, design=dataclasses.replace(fit.design, columns=[]))
    for other in (pickle.loads(pickle.dumps(fit)), copy.deepcopy(fit), bare):
        assert str(other) == str(fit) and repr(other.node) == repr(fit.node) and plot_dt(other).texts
        assert other.predict(SEATS, "prob").equals(fit.prob)


def test_plot_dt_shows_the_exact_threshold():
    fit = dec_tree("mpg ~ wt", datasets.load("mtcars"), maxdepth=1, print=0)
    for given in (fit, fit.node):
        assert {"wt < 2.32", "20.09\nn=32"} <= {text.get_text() for text in plot_dt(given).texts}
    with pytest.raises(TypeError, match="dec_tree"):
        plot_dt(SEATS)


def test_plot2d_dt_draws_the_rows_given_and_a_grid_of_predictions():
    y, X = IRIS["Species"], IRIS[["Petal.Width", "Petal.Length"]]
    fit = dec_tree(y, X, maxdepth=3, print=0)
    for arguments, rows in (((fit,), 150), ((y[::2], X[::2], fit.node), 75)):
        ax = plot2d_dt(*arguments, ngrid=12, title="Borders")
        assert (ax.get_xlabel(), ax.get_title()) == ("Petal.Width", "Borders")
        assert sum(len(line.get_xdata()) for line in ax.lines if line.get_marker() == "o") == rows
        dots = ax.collections[-1]
        predicted = fit.predict(pd.DataFrame(dots.get_offsets(), columns=X.columns)).cat.codes
        assert (
            len(predicted) == 144
            and len({*zip(predicted, map(tuple, dots.get_facecolors()), strict=True)}) == 3
        )
    assert plot2d_dt(dec_tree("Sales ~ Price", SEATS, print=0)).get_ylabel() == "Sales"
    with pytest.raises(ValueError, match="numeric predictors"):
        plot2d_dt(dec_tree("Sales ~ Price + US", SEATS, print=0))
