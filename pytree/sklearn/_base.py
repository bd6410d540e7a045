"""What all the estimators share: scikit-learn's checks of input, and its classes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

import narwhals as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from pytree._frame.tables import read_predictors

Doubles = NDArray[np.float64]
# It writes the `__init__` that scikit-learn asks for, which only stores its arguments.
parameters = dataclass(eq=False, repr=False, kw_only=True)


class Estimator(BaseEstimator):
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


class Regressor(RegressorMixin, Estimator):
    def predict(self, X: Any) -> Doubles:
        """The prediction for each row."""
        return self._predict(self._table(X), False)

    def _response(self, y: Any) -> Doubles:
        return check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=np.float64, input_name="y")


class Classifier(ClassifierMixin, Estimator):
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


def _has_text(X: Any) -> bool:
    """Whether it is an array with strings, as a `ColumnTransformer` may pass on."""
    kind = X.dtype.kind if isinstance(X, np.ndarray) else None
    return kind == "U" or (kind == "O" and str in map(type, X.flat))


def owned(result: Any) -> NDArray[Any]:
    """A learner's labelled prediction as an array that the caller may change, with classes as numbers."""
    is_class = isinstance(result, pd.Series) and isinstance(result.dtype, pd.CategoricalDtype)
    return (result.cat.codes if is_class else result).to_numpy(copy=True)
