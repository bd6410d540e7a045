"""The estimators follow scikit-learn's conventions, and give the learners' answers."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone, is_classifier
from sklearn.compose import make_column_transformer
from sklearn.inspection import partial_dependence
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

import pytree
from pytree import sklearn as est

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SMALL_GBM = {"n_trees": 20, "n_minobsinnode": 1, "shrinkage": 0.3, "random_state": 1}
ESTIMATORS = [
    est.TreeRegressor(),
    est.TreeClassifier(),
    est.RpartRegressor(),
    est.RpartClassifier(),
    est.ForestRegressor(ntree=10, random_state=1),
    est.ForestClassifier(ntree=11, random_state=1),
    est.GbmRegressor(**SMALL_GBM),
    est.GbmClassifier(**SMALL_GBM),
]
EACH = pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
WEIGHTS_ARE_NOT_REPEATS = {
    "Rpart": "as in R, minsplit and minbucket count rows, whatever their weights",
    "Forest": "a weight is a row's chance of being drawn, and repeated rows change the draws",
    "Gbm": "each tree's bag is drawn from the rows, and repeated rows change the draws",
}


def seats(estimator):
    table = pytree.datasets.load("Carseats")
    table.index = table.index[::-1]
    y = table.pop("ShelveLoc" if is_classifier(estimator) else "Sales")
    table = table.mask(np.random.default_rng(0).random(table.shape) < 0.05)
    return table.assign(US=table["US"].astype(object)), y


@EACH
def test_scikit_learns_own_checks(estimator):
    reason = WEIGHTS_ARE_NOT_REPEATS.get(
        type(estimator).__name__.removesuffix("Regressor").removesuffix("Classifier")
    )
    expected = {"check_sample_weight_equivalence_on_dense_data": reason} if reason else {}
    results = check_estimator(estimator, expected_failed_checks=expected, on_fail=None, on_skip=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []
    assert {r["check_name"] for r in results if r["status"] == "xfail"} == set(expected)
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


@EACH
def test_a_frame_with_factors_and_gaps_gives_the_learners_answer(estimator):
    (X, y), name = seats(estimator), type(estimator).__name__
    weights = np.arange(len(y)) % 3 + 1
    data, classes = X.assign(y=y), is_classifier(estimator)
    if name.startswith("Tree"):
        direct = pytree.tree("y ~ .", data, weights, na_action="pass").predict(X)
    elif name.startswith("Rpart"):
        direct = pytree.rpart("y ~ .", data, weights).predict(X)
    elif name.startswith("Forest"):
        fit = pytree.random_forest(X, y, ntree=estimator.ntree, weights=weights, na_action="pass", seed=1)
        direct = fit.predict(X, "prob" if classes else "response")
    else:
        settings = {"n_trees": 20, "n_minobsinnode": 1, "shrinkage": 0.3, "seed": 1}
        fit = pytree.gbm("y ~ .", data, "multinomial" if classes else "gaussian", weights, **settings)
        direct = fit.predict(X, type="response")
    fitted = clone(estimator).fit(X, y.reset_index(drop=True), pd.Series(weights))
    found = fitted.predict_proba(X) if classes else fitted.predict(X)
    np.testing.assert_allclose(found, direct[fitted.classes_] if classes else direct, rtol=1e-12)
    assert found.flags.writeable and fitted.n_jobs == 1
    assert fitted.feature_names_in_.tolist() == list(X)
    assert fitted.feature_importances_.sum() == pytest.approx(1)
    assert X.columns[fitted.feature_importances_.argmax()] in ("Price", "Sales", "ShelveLoc")
    for other in (pl.from_pandas(X), X.to_numpy()):
        np.testing.assert_array_equal(fitted.predict(other), fitted.predict(X))


@EACH
def test_pipelines_searches_and_partial_dependence(estimator):
    X, y = seats(estimator)
    scaled = make_column_transformer((StandardScaler(), ["Price"]), remainder="passthrough")
    grid = {"Tree": "mindev", "Rpar": "cp", "Fore": "ntree", "GbmR": "shrinkage", "GbmC": "shrinkage"}
    parameter = grid[type(estimator).__name__[:4]]
    values = [1, 15] if parameter == "ntree" else [0.01, 0.2]
    name = f"{type(estimator).__name__.lower()}__{parameter}"
    search = GridSearchCV(make_pipeline(scaled, estimator), {name: values}, cv=2, error_score="raise").fit(
        X, y
    )
    assert len(set(search.cv_results_["mean_test_score"])) == 2 and search.best_score_ > 0.1
    fitted, complete = clone(estimator).fit(X, y), X.dropna()
    curve = partial_dependence(fitted, complete, ["Price"], grid_resolution=4)["average"][0]
    assert curve[0] > curve[-1]
    levels = partial_dependence(fitted, complete, ["Urban"], categorical_features=["Urban"])
    assert levels["average"].shape[1] == 2


@pytest.mark.parametrize("y", [[3, -1], [True, False], ["b", "B"], pd.Categorical(["b", "a"], [*"cba"])])
@pytest.mark.parametrize("estimator", ESTIMATORS[1::2], ids=lambda estimator: type(estimator).__name__)
def test_classes_are_sorted_and_keep_their_type(estimator, y):
    X, y = np.arange(60)[:, None], pd.Series(y).repeat(30)
    fitted = clone(estimator).fit(X, y)
    assert fitted.classes_.tolist() == sorted(set(y))
    assert fitted.predict([[0], [59]]).tolist() == [y.iloc[0], y.iloc[-1]]
    assert fitted.predict_proba([[0]]).argmax() == 1


def test_random_state_follows_scikit_learn_and_leaves_the_shared_stream_alone():
    X, y = seats(est.ForestRegressor())

    def predictions(state):
        return est.ForestRegressor(ntree=3, random_state=state).fit(X, y).predict(X).tolist()

    pytree.set_seed(1)
    generator = np.random.RandomState(0)
    assert predictions(generator) == predictions(np.random.RandomState(0)) != predictions(generator)
    assert predictions(None) != predictions(None)
    assert predictions(2**32 - 1) == predictions(2**32 - 1)
    assert pytree.runif(1) == pytree.runif(1, seed=1)


@pytest.mark.parametrize("distribution", ["multinomial", "bernoulli", {"name": "adaboost"}])
def test_the_boosted_regressor_refuses_a_distribution_of_classes(distribution):
    x = np.arange(60.0)[:, None]
    with pytest.raises(ValueError, match="use GbmClassifier"):
        est.GbmRegressor(distribution=distribution).fit(x, x[:, 0] % 2)
