"""What users pass to `gbm` and get from it."""

import copy
import pickle
import signal
import threading

import numpy as np
import pandas as pd
import pytest

from pytree import (
    gbm,
    gbm_fit,
    gbm_more,
    gbm_perf,
    interact_gbm,
    permutation_test_gbm,
    pretty_gbm_tree,
    relative_influence,
    runif,
    set_seed,
)


@pytest.mark.parametrize(
    ("formula", "arguments", "message"),
    [
        ("Sales ~ Price", {"distribution": "gausian"}, "Did you mean 'gaussian'"),
        ("Sales ~ Price", {"distribution": {"alpha": 0.5}}, "needs a name"),
        ("Sales ~ Price", {"distribution": {"name": "quantile", "alpha": 2}}, "alpha"),
        ("Sales ~ Price", {"distribution": {"name": "tdist", "df": 0}}, "df"),
        ("Sales ~ Price", {"distribution": {"name": "laplace", "df": 3}}, "no parameter 'df'"),
        ("Sales ~ Price", {"distribution": "poisson"}, "counts"),
        ("Sales ~ Price", {"distribution": "adaboost"}, "0 or 1"),
        ("Sales ~ Price", {"distribution": "coxph"}, "Surv"),
        ("Sales ~ Price", {"distribution": "multinomial"}, "classes"),
        ("Sales ~ Price", {"distribution": "pairwise"}, "needs a group"),
        ("Sales ~ Price", {"distribution": {"name": "pairwise", "group": "age"}}, "Did you mean 'Age'"),
        ("Sales ~ Price", {"distribution": {"name": "pairwise", "group": "Age", "metric": "map"}}, "0 or 1"),
        (
            "Sales ~ Price",
            {"distribution": {"name": "pairwise", "group": "Age"}, "weights": "Price"},
            "equal",
        ),
        ("Sales ~ Price", {"distribution": {"name": "pairwise", "group": "Sales"}}, "unequal responses"),
        ("Sales > 99 ~ Price", {"distribution": "bernoulli"}, "only one class"),
        ("Surv(Sales, Age > 99) ~ Price", {"distribution": "coxph"}, "an event"),
        ("ShelveLoc ~ Price + offset(Age)", {"distribution": "multinomial"}, "offset"),
        ("ShelveLoc ~ Price", {}, "factor with 3 levels"),
        ("cbind(Sales, Age) ~ Price", {}, "several columns"),
        ("Sales * 1e200 ~ Price", {}, "scale the response"),
        ("ifelse(Age > 30, Sales, NA) ~ Price", {}, "missing in rows"),
        ("Sales ~ ifelse(Age > 99, 1, NA)", {}, "missing in every row"),
        ("Sales ~ Price", {"weights": "Age - 50"}, "weights"),
        ("Sales ~ Price", {"weights": np.r_[np.nan, np.ones(399)]}, "weights"),
        ("Sales ~ Price", {"n_trees": 0}, "n_trees"),
        ("Sales ~ Price", {"n_tree": 5}, "Did you mean 'n_trees'"),
        ("Sales ~ Price", {"interaction_depth": 1.5}, "interaction_depth"),
        ("Sales ~ Price", {"shrinkage": -1}, "shrinkage"),
        ("Sales ~ Price", {"bag_fraction": 0}, "bag_fraction"),
        ("Sales ~ Price", {"train_fraction": 0}, "train_fraction"),
        ("Sales ~ Price", {"cv_folds": 401}, "cv_folds"),
        ("Sales ~ Price", {"cv_folds": 2, "n_minobsinnode": 60}, "of a fold"),
        ("Sales ~ Price", {"var_monotone": [2]}, "var_monotone"),
        ("Sales ~ Price", {"var_monotone": {"price": 1}}, "Did you mean 'Price'"),
        ("Sales ~ Price", {"n_jobs": 1, "n_cores": 2}, "n_cores"),
    ],
)
def test_refusals_name_their_cause(seats, formula, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        gbm(formula, seats, **{"distribution": "gaussian", "n_trees": 2, **arguments})


def test_settings_that_cannot_apply_warn(seats):
    with pytest.warns(UserWarning, match="'ShelveLoc', whose levels have no order"):
        gbm("Sales ~ ShelveLoc", seats, "gaussian", var_monotone=1, n_trees=1)
    with pytest.warns(UserWarning, match="class_stratify_cv"):
        gbm("Sales ~ Price", seats, "gaussian", cv_folds=2, class_stratify_cv=True, n_trees=1)


def test_a_fit_that_overflows_keeps_its_early_trees(seats):
    with pytest.warns(UserWarning, match="overflows at iteration 7"):
        fit = gbm("Sales ~ Price", seats, "gaussian", shrinkage=1e24, n_trees=20, train_fraction=0.8, seed=1)
    assert np.isfinite(fit.predict(seats)).all()


def test_the_scale_of_the_weights_does_not_matter(seats):
    small, large = (
        gbm("Sales ~ .", seats, "gaussian", seats["Age"] * scale, seed=1) for scale in (1, 2.0**60)
    )
    assert small.fit.equals(large.fit)


def test_the_call_shows_what_was_given(seats):
    fit = gbm("Sales ~ .", seats, "gaussian", n_trees=3, shrinkage=0.1, n_jobs=1)
    assert fit.call == 'gbm("Sales ~ .", data=seats, distribution="gaussian", n_trees=3)'
    assert repr(fit) == str(fit)


def test_a_seed_leaves_the_shared_stream_alone(seats):
    set_seed(4)
    seeded = gbm("Sales ~ .", seats, "gaussian", n_trees=5, cv_folds=2, seed=4)
    np.testing.assert_array_equal(gbm("Sales ~ .", seats, "gaussian", n_trees=5, cv_folds=2).fit, seeded.fit)


def test_results_are_labelled_copies_and_the_data_is_untouched(seats):
    data = seats.set_axis([f"shop {number}" for number in range(400)])
    before = data.copy(deep=True)
    fit = gbm("Sales ~ .", data, "gaussian", n_trees=5, train_fraction=0.5, cv_folds=2)
    pd.testing.assert_frame_equal(data, before)
    assert fit.predict(data.iloc[::-1]).index.equals(data.index[::-1])
    assert fit.cv_fitted.index.equals(data.index[:200])
    fit.train_error[:] = 0
    assert fit.train_error.all()
    assert fit.predict(data.iloc[:0], [1, 2]).shape == (0, 2)


def test_counts_of_trees(fit, seats):
    assert (fit.predict(seats, 0) == fit.init_f).all()
    terms = fit.predict(seats, range(1, 61), single_tree=True)
    np.testing.assert_allclose(fit.init_f + terms.sum(axis=1), fit.fit)
    with pytest.warns(UserWarning, match="60 are used"):
        assert fit.predict(seats, 99).equals(fit.fit)
    for bad in ([], -1, 2.5, "all"):
        with pytest.raises((ValueError, TypeError), match="n_trees"):
            fit.predict(seats, bad)


def test_one_row_and_many_take_the_same_paths(fit, seats):
    gappy = seats.mask(np.random.default_rng(1).random(seats.shape) < 0.2)
    singly = pd.concat([fit.predict(gappy.iloc[[row]]) for row in range(0, 400, 9)])
    pd.testing.assert_series_equal(singly, fit.predict(gappy).iloc[::9], check_exact=True)


def test_a_fit_without_its_data(seats):
    whole, bare = (
        gbm("Sales ~ .", seats, "gaussian", n_trees=5, keep_data=keep, seed=1) for keep in (True, False)
    )
    for needs_rows in (bare.predict, lambda: gbm_more(bare), lambda: permutation_test_gbm(bare)):
        with pytest.raises(ValueError, match="keep_data=True"):
            needs_rows()
    assert gbm_more(bare, 5, seats, seed=2).fit.equals(gbm_more(whole, 5, seed=2).fit)
    assert bare.plot("Price", return_grid=True).equals(whole.plot("Price", return_grid=True))
    with pytest.raises(ValueError, match="same order"):
        gbm_more(bare, 5, seats.iloc[::-1])


def test_more_trees_with_other_weights(fit, seats):
    more = gbm_more(fit, 5, weights="Age > 50", offset=seats["Age"] / 100)
    residuals = (seats["Sales"] - seats["Age"] / 100 - more.fit)[seats["Age"] > 50]
    assert more.train_error[-1] == pytest.approx((residuals**2).mean())
    assert len(more.cv_error) == fit.n_trees == 60


def test_a_matrix_with_names(seats):
    x = seats[["Price", "Age"]].to_numpy()
    fit = gbm_fit(
        x, seats["US"], var_names=["p", "a"], response_name="home", train_fraction=0.5, verbose=False
    )
    assert (fit.var_names, fit.response.name, fit.n_train) == (["p", "a"], "home", 200)
    np.testing.assert_array_equal(fit.predict(x, 100), fit.fit)
    np.testing.assert_array_equal(fit.predict({"a": x[:, 1], "p": x[:, 0]}, 100), fit.fit)


def test_copies_predict_alike(fit, seats):
    for twin in (pickle.loads(pickle.dumps(fit)), copy.deepcopy(fit)):
        assert twin.predict(seats).equals(fit.predict(seats)) and str(twin) == str(fit)


def test_the_notebook_view_keeps_names_as_text(seats):
    data = seats.rename(columns={"Price": "<b>price"})
    page = gbm("Sales ~ .", data, "gaussian", n_trees=20, cv_folds=2)._repr_html_()
    assert "&lt;b&gt;price" in page and "<b>price" not in page and "best cross-validation" in page


@pytest.mark.parametrize("function", [gbm_more, gbm_perf, relative_influence, pretty_gbm_tree, interact_gbm])
def test_other_objects_are_refused(function, seats):
    with pytest.raises(TypeError, match="from gbm"):
        function(seats)


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")
@pytest.mark.parametrize("cv_folds", [0, 3])
def test_ctrl_c_stops_a_fit_and_frees_the_stream(cv_folds):
    data = pd.DataFrame(np.random.default_rng(1).random((30_000, 5))).add_prefix("x")
    threads = threading.active_count()
    timer = threading.Timer(0.3, signal.pthread_kill, (threading.get_ident(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        gbm("x0 ~ .", data, "gaussian", n_trees=1_000_000, interaction_depth=4, cv_folds=cv_folds)
    timer.join()
    assert threading.active_count() == threads
    assert len(runif(1)) == 1
