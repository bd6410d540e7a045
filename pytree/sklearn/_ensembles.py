"""The estimators over `random_forest` and `gbm`."""

from __future__ import annotations

import numbers
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import check_random_state

from pytree._boost.distribution import read_distribution
from pytree._boost.fit import gbm_fit
from pytree._checks import choice
from pytree._forest.fit import random_forest
from pytree.sklearn._base import Classifier, Doubles, Estimator, Regressor, owned, parameters

_OF_NUMBERS = ("gaussian", "laplace", "tdist", "quantile", "poisson")


class _Ensemble(Estimator):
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


@parameters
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
        return owned(self.model_.predict(table, "prob" if probabilities else "response", n_jobs=self._jobs))


@parameters
class ForestRegressor(Regressor, _Forest):
    """A regression `random_forest`. Each split learns where gaps go, and weights are chances of being drawn.

    Examples
    --------
    >>> from pytree import datasets
    >>> cars = datasets.load("mtcars")
    >>> len(ForestRegressor(ntree=20, random_state=1).fit(cars[["wt", "hp"]], cars["mpg"]).model_.mse)
    20
    """

    corr_bias: bool = False


@parameters
class ForestClassifier(Classifier, _Forest):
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


@parameters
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


@parameters
class GbmRegressor(Regressor, _Gbm):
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
        name = read_distribution(self.distribution).name
        if name not in _OF_NUMBERS:
            raise ValueError(
                f"GbmRegressor takes the distributions {', '.join(_OF_NUMBERS)}, not {name!r}; "
                "use GbmClassifier for classes, or pytree.gbm"
            )
        return self._boost(X, y, weights, self.distribution)

    def _predict(self, table: Any, probabilities: bool) -> NDArray[Any]:
        return owned(self.model_.predict(table, type="response", n_jobs=self._jobs))


@parameters
class GbmClassifier(Classifier, _Gbm):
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
        shares = owned(self.model_.predict(table, type="response", n_jobs=self._jobs))
        if shares.ndim == 1:
            return np.column_stack([1 - shares, shares]) if probabilities else (shares > 0.5).view(np.int8)
        return shares if probabilities else shares.argmax(axis=1)
