"""scikit-learn estimators over `tree`, `rpart`, `random_forest` and `gbm`.

They take arrays, and data frames with factors and gaps as they are. Each parameter is the learner's own, and
`model_` is the learner's fit, with its printout, plots and exports.
"""

from __future__ import annotations

import numbers
from dataclasses import dataclass
from typing import Any, Self

import narwhals as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pytree._boost.fit import gbm_fit
from pytree._checks import choice
from pytree._forest.fit import random_forest
from pytree._frame.model_frame import matrix_design
from pytree._frame.tables import read_predictors
from pytree._rpart import fit as rpart_fit
from pytree._rpart.control import merge_control
from pytree._tree import fit as tree_fit
from pytree._tree.control import tree_control

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.utils import check_array, check_random_state, column_or_1d
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError("pytree.sklearn needs scikit-learn; run: pip install 'pytree-cart[sklearn]'") from error

__all__ = [
    *("ForestClassifier", "ForestRegressor", "GbmClassifier", "GbmRegressor"),
    *("RpartClassifier", "RpartRegressor", "TreeClassifier", "TreeRegressor"),
]

Doubles = NDArray[np.float64]
# It writes the `__init__` that scikit-learn asks for, which only stores its arguments.
_parameters = dataclass(eq=False, repr=False, kw_only=True)


class _Estimator(BaseEstimator):
    """Turns scikit-learn's arguments into a learner's. Rows match by position, whatever their labels."""

    n_jobs: int | None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the learner to the columns of `X`, and return the estimator."""
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        if sample_weight is not None:
            sample_weight = check_array(sample_weight, ensure_2d=False, input_name="sample_weight")
            if not sample_weight.any():
                raise ValueError("sample_weight is zero for every row; give some row a positive weight")
        self.__dict__.pop("model_", None)
        self.model_ = self._learn(self._table(X, reset=True), self._response(y), sample_weight)
        return self

    @property
    def feature_importances_(self) -> Doubles:
        """Each column's share of the gain of all splits. For rpart that includes its gain as a surrogate."""
        check_is_fitted(self)
        gains = np.maximum(self._gains(), 0)
        return gains / (gains.sum() or 1)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @property
    def _jobs(self) -> int:
        return 1 if self.n_jobs is None else self.n_jobs  # to the learners, None means every core

    def _table(self, X: Any, reset: bool = False) -> Any:
        if not reset:
            check_is_fitted(self)
        if not (isinstance(X, pd.DataFrame) or nw.dependencies.is_into_dataframe(X)):
            X = np.array(X, dtype=object) if isinstance(X, (list, tuple)) else X
            X = check_array(X, dtype=None if _has_text(X) else "numeric", ensure_all_finite=False)
        validate_data(self, X, reset=reset, skip_check_array=True)
        if reset or (isinstance(X, pd.DataFrame) and X.columns.tolist() == list(self.model_.schema.sources)):
            return X
        table = read_predictors(X, "X", "X")
        return dict(zip(self.model_.schema.sources, map(table.column, table.names), strict=True))

    def _call(self) -> str:
        return " ".join(repr(self).split())

    def _response(self, y: Any) -> Any:
        raise NotImplementedError

    def _learn(self, X: Any, y: Any, weights: Any) -> Any:
        raise NotImplementedError

    def _gains(self) -> Doubles:
        raise NotImplementedError

    def _predict(self, table: Any, probabilities: bool) -> NDArray[Any]:
        """Numbers, class numbers or class probabilities."""
        raise NotImplementedError


class _Regressor(RegressorMixin, _Estimator):
    def predict(self, X: Any) -> Doubles:
        """The prediction for each row."""
        return self._predict(self._table(X), False)

    def _response(self, y: Any) -> Doubles:
        return check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=np.float64, input_name="y")


class _Classifier(ClassifierMixin, _Estimator):
    def predict(self, X: Any) -> NDArray[Any]:
        """The class of each row."""
        codes = self._predict(self._table(X), False)
        return self.classes_.take(codes)

    def predict_proba(self, X: Any) -> Doubles:
        """Rows by classes, in the order of `classes_`."""
        return self._predict(self._table(X), True)

    def _response(self, y: Any) -> pd.Categorical:
        """The classes are found by hashing, since sorting a million strings takes longer than the fit."""
        codes, found = pd.factorize(y if isinstance(y, pd.Series) else column_or_1d(y, warn=True))
        if (codes < 0).any():
            raise ValueError("y contains NaN; drop the rows that lack a class")
        labels = np.asarray(found)
        check_classification_targets(labels.repeat(2))  # twice, or it warns that they look like numbers
        self.classes_, ranks = np.unique(labels, return_inverse=True)
        return pd.Categorical.from_codes(ranks[codes], pd.Index(self.classes_.tolist()))


class _SingleTree(_Estimator):
    def apply(self, X: Any) -> NDArray[np.intp]:
        """The position in ``model_.frame`` of the node at which each row stops."""
        table = self._table(X)
        return self.model_.locate(table, self._jobs)[1].astype(np.intp)

    def _predict(self, table: Any, probabilities: bool) -> NDArray[Any]:
        stops, model = self.model_.locate(table, self._jobs)[1], self.model_
        return (model.probabilities if probabilities else model.values).take(stops, axis=0)


@_parameters
class _Tree(_SingleTree):
    mincut: float | None = None
    minsize: float | None = None
    mindev: float = 0.01
    n_jobs: int | None = 1

    def _learn(self, X: Any, y: Any, weights: Any) -> Any:
        control = tree_control(None, self.mincut, self.minsize, self.mindev)
        split = choice("split", getattr(self, "split", "deviance"), tree_fit.SPLITS)
        design = matrix_design(X, y, weights, argument="X", n_jobs=self._jobs)
        return tree_fit.fit_design(design, self._call(), control, split, self._jobs)

    def _gains(self) -> Doubles:
        nodes, risks = self.model_.nodes, self.model_.risks
        gains = risks - risks[nodes.left] - risks[nodes.right]
        return np.asarray(np.bincount(nodes.column + 1, gains, self.n_features_in_ + 1)[1:], np.float64)


class TreeRegressor(_Regressor, _Tree):
    """A regression `tree`. A row stops at a split whose predictor it lacks, and weights count as rows.

    Examples
    --------
    >>> from pytree import datasets
    >>> cars = datasets.load("mtcars")
    >>> TreeRegressor().fit(cars[["wt"]], cars["mpg"]).predict(cars[["wt"]][:2]).round(1).tolist()
    [21.2, 21.2]
    """


@_parameters
class TreeClassifier(_Classifier, _Tree):
    """A classification `tree`. A tie between classes goes to the one that the node prints.

    Examples
    --------
    >>> from pytree import datasets
    >>> iris = datasets.load("iris")
    >>> TreeClassifier().fit(iris.iloc[:, :4], iris["Species"]).model_.summary().size
    6
    """

    split: str = "deviance"


@_parameters
class _Rpart(_SingleTree):
    minsplit: int | None = None
    minbucket: int | None = None
    cp: float = 0.01
    maxcompete: int = 4
    maxsurrogate: int = 5
    usesurrogate: int = 2
    surrogatestyle: int = 0
    maxdepth: int = 30
    cost: Any = None
    n_jobs: int | None = 1

    def _learn(self, X: Any, y: Any, weights: Any) -> Any:
        settings = self.get_params() | {"n_jobs": self._jobs}
        n_jobs, cost, parms, method = (
            settings.pop(name, None) for name in ("n_jobs", "cost", "parms", "method")
        )
        control = merge_control(None, settings | {"xval": 0})
        design = matrix_design(X, y, weights, na_action="rpart", argument="X", n_jobs=n_jobs)
        return rpart_fit.fit_design(design, self._call(), control, method, parms, cost, n_jobs=n_jobs)

    def _gains(self) -> Doubles:
        gains = self.model_.variable_importance
        return pd.Series(gains, dtype=float).reindex(self.model_.schema.names, fill_value=0).to_numpy()


@_parameters
class RpartRegressor(_Regressor, _Rpart):
    """An `rpart` tree of means, or with ``method="poisson"`` of counts. It does not cross-validate itself.

    Examples
    --------
    >>> from pytree import datasets
    >>> cars = datasets.load("mtcars")
    >>> round(RpartRegressor().fit(cars[["wt"]], cars["mpg"]).score(cars[["wt"]], cars["mpg"]), 2)
    0.78
    """

    method: str = "anova"
    parms: Any = None

    def _learn(self, X: Any, y: Any, weights: Any) -> Any:
        choice("method", self.method, ("anova", "poisson"))
        return super()._learn(X, y, weights)


@_parameters
class RpartClassifier(_Classifier, _Rpart):
    """An `rpart` tree of classes. Under a loss in `parms`, `predict` gives the class of least risk.

    Examples
    --------
    >>> from pytree import datasets
    >>> iris = datasets.load("iris")
    >>> RpartClassifier(cp=0.1).fit(iris.iloc[:, :4], iris["Species"]).model_.rules()["rows"].tolist()
    [50, 54, 46]
    """

    parms: Any = None

    def _predict(self, table: Any, probabilities: bool) -> NDArray[Any]:
        if not probabilities:
            return super()._predict(table, False)
        return _owned(self.model_.predict(table, "prob", n_jobs=self._jobs))


class _Ensemble(_Estimator):
    random_state: Any

    def _arguments(self, y: Any) -> dict[str, Any]:
        """The learner's arguments. A whole `random_state` is its `seed`, and any other draws one."""
        if isinstance(y, pd.Categorical) and len(y.categories) < 2:
            raise ValueError(f"y has only one class, and {type(self).__name__} needs two or more")
        arguments = self.get_params() | {"n_jobs": self._jobs}
        seed = arguments.pop("random_state")
        generator = check_random_state(seed)
        usable = isinstance(seed, numbers.Integral) and int(seed) < 2**31
        return arguments | {"seed": int(seed if usable else generator.randint(2**31 - 1)), "progress": False}


@_parameters
class _Forest(_Ensemble):
    ntree: int = 500
    mtry: int | None = None
    replace: bool = True
    sampsize: Any = None
    nodesize: int | None = None
    maxnodes: int | None = None
    importance: bool = False
    random_state: Any = None
    n_jobs: int | None = 1

    def _learn(self, X: Any, y: Any, weights: Any) -> Any:
        return random_forest(X, y, weights=weights, na_action="pass", **self._arguments(y))

    def _gains(self) -> Doubles:
        return self.model_.gains

    def _predict(self, table: Any, probabilities: bool) -> NDArray[Any]:
        return _owned(self.model_.predict(table, "prob" if probabilities else "response", n_jobs=self._jobs))


@_parameters
class ForestRegressor(_Regressor, _Forest):
    """A regression `random_forest`. Each split learns where gaps go, and weights are chances of being drawn.

    Examples
    --------
    >>> from pytree import datasets
    >>> cars = datasets.load("mtcars")
    >>> len(ForestRegressor(ntree=20, random_state=1).fit(cars[["wt", "hp"]], cars["mpg"]).model_.mse)
    20
    """

    corr_bias: bool = False


@_parameters
class ForestClassifier(_Classifier, _Forest):
    """A classification `random_forest`, whose probabilities are shares of the votes.

    Examples
    --------
    >>> from pytree import datasets
    >>> iris = datasets.load("iris")
    >>> ForestClassifier(ntree=20, random_state=1).fit(iris.iloc[:, :4], iris["Species"]).classes_.tolist()
    ['setosa', 'versicolor', 'virginica']
    """

    classwt: Any = None
    cutoff: Any = None


@_parameters
class _Gbm(_Ensemble):
    n_trees: int = 100
    interaction_depth: int = 1
    n_minobsinnode: int = 10
    shrinkage: float = 0.1
    bag_fraction: float = 0.5
    var_monotone: Any = None
    random_state: Any = None
    n_jobs: int | None = 1

    def _gains(self) -> Doubles:
        return self.model_.trees.influence(self.model_.n_trees, self.n_features_in_)

    def _boost(self, X: Any, y: Any, weights: Any, distribution: Any) -> Any:
        if len(y) == 1:
            raise ValueError("X has 1 sample, which is too few to boost; give more rows")
        return gbm_fit(X, y, w=weights, verbose=False, **self._arguments(y) | {"distribution": distribution})


@_parameters
class GbmRegressor(_Regressor, _Gbm):
    """A `gbm` of a number. `distribution` is "gaussian", "laplace", "tdist", "quantile" or "poisson".

    Examples
    --------
    >>> from pytree import datasets
    >>> seats = datasets.load("Carseats")
    >>> model = GbmRegressor(random_state=1).fit(seats[["Price", "ShelveLoc"]], seats["Sales"])
    >>> float(model.feature_importances_.sum().round(6))
    1.0
    """

    distribution: Any = "gaussian"

    def _learn(self, X: Any, y: Any, weights: Any) -> Any:
        return self._boost(X, y, weights, self.distribution)

    def _predict(self, table: Any, probabilities: bool) -> NDArray[Any]:
        return _owned(self.model_.predict(table, type="response", n_jobs=self._jobs))


@_parameters
class GbmClassifier(_Classifier, _Gbm):
    """A `gbm` of classes. `distribution` is "bernoulli", "adaboost" or "multinomial", or None to choose.

    Examples
    --------
    >>> from pytree import datasets
    >>> iris = datasets.load("iris")
    >>> GbmClassifier(random_state=1).fit(iris.iloc[:, :4], iris["Species"]).model_.distribution
    {'name': 'multinomial'}
    """

    distribution: str | None = None

    def _learn(self, X: Any, y: Any, weights: Any) -> Any:
        usual = "bernoulli" if len(self.classes_) == 2 else "multinomial"
        name = choice("distribution", self.distribution or usual, ("bernoulli", "adaboost", "multinomial"))
        return self._boost(X, y, weights, name)

    def _predict(self, table: Any, probabilities: bool) -> NDArray[Any]:
        shares = _owned(self.model_.predict(table, type="response", n_jobs=self._jobs))
        if shares.ndim == 1:
            return np.column_stack([1 - shares, shares]) if probabilities else (shares > 0.5).view(np.int8)
        return shares if probabilities else shares.argmax(axis=1)


def _has_text(X: Any) -> bool:
    """Whether it is an array with strings, as a `ColumnTransformer` may pass on."""
    kind = X.dtype.kind if isinstance(X, np.ndarray) else None
    return kind == "U" or (kind == "O" and str in map(type, X.flat))


def _owned(result: Any) -> NDArray[Any]:
    """A learner's labelled prediction as an array that the caller may change, with classes as numbers."""
    is_class = isinstance(result, pd.Series) and isinstance(result.dtype, pd.CategoricalDtype)
    return (result.cat.codes if is_class else result).to_numpy(copy=True)
