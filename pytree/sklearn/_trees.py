"""The estimators over `tree` and `rpart`."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pytree._checks import choice
from pytree._frame.model_frame import matrix_design
from pytree._rpart import fit as rpart_fit
from pytree._rpart.control import merge_control
from pytree._tree import fit as tree_fit
from pytree._tree.control import tree_control
from pytree.sklearn._base import Classifier, Doubles, Estimator, Regressor, owned, parameters


class _SingleTree(Estimator):
    def apply(self, X: Any) -> NDArray[np.intp]:
        """The position in ``model_.frame`` of the node at which each row stops."""
        table = self._table(X)
        return self.model_.locate(table, self._jobs)[1].astype(np.intp)

    def _predict(self, table: Any, probabilities: bool) -> NDArray[Any]:
        stops, model = self.model_.locate(table, self._jobs)[1], self.model_
        return (model.probabilities if probabilities else model.values).take(stops, axis=0)


@parameters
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


class TreeRegressor(Regressor, _Tree):
    """A regression `tree`. A row stops at a split whose predictor it lacks, and weights count as rows.

    Examples
    --------
    >>> from pytree import datasets
    >>> cars = datasets.load("mtcars")
    >>> TreeRegressor().fit(cars[["wt"]], cars["mpg"]).predict(cars[["wt"]][:2]).round(1).tolist()
    [21.2, 21.2]
    """


@parameters
class TreeClassifier(Classifier, _Tree):
    """A classification `tree`. A tie between classes goes to the one that the node prints.

    Examples
    --------
    >>> from pytree import datasets
    >>> iris = datasets.load("iris")
    >>> TreeClassifier().fit(iris.iloc[:, :4], iris["Species"]).model_.summary().size
    6
    """

    split: str = "deviance"


@parameters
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


@parameters
class RpartRegressor(Regressor, _Rpart):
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


@parameters
class RpartClassifier(Classifier, _Rpart):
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
        return owned(self.model_.predict(table, "prob", n_jobs=self._jobs))
