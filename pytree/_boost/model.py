"""A fitted boosted model."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pytree._boost import dependence, influence, report
from pytree._boost.ensemble import Ensemble
from pytree._boost.training import Cases, Folds, Settings
from pytree._checks import choice, flag, warn, whole
from pytree._frame.schema import Design
from pytree._model import Model, record

Doubles = NDArray[np.float64]


@record
class Gbm(Model):
    """A gradient boosted model, from `gbm`, `gbm_fit` or `gbm_more`.

    Attributes
    ----------
    trees
        The initial value and the trees.
    fits
        The fit of each row without its offset, classes by rows.
    errors
        For each iteration, the training deviance, the validation deviance and the fall outside the bag.
    n_train
        The number of training rows.
    groups
        For pairwise, each row's group, numbered in the order that they were drawn.
    folds
        The results of cross-validation.
    ranges
        The least and the greatest finite value of each predictor. None if it was saved without its data.
    """

    settings: Settings
    trees: Ensemble
    fits: Doubles
    errors: Doubles
    n_train: int
    groups: NDArray[np.intp] | None
    folds: Folds | None
    ranges: Doubles | None

    def __str__(self) -> str:
        return report.printout(self)

    def _repr_html_(self) -> str:
        return report.card(self)

    @property
    def n_trees(self) -> int:
        """The number of iterations."""
        return len(self.errors)

    @property
    def init_f(self) -> float:
        """The constant that the trees add to."""
        return self.trees.initial

    @property
    def fit(self) -> Any:
        """Each row's fit after all the trees, without its offset. Multinomial has a column for each class."""
        return self._label(self.fits.T.copy(), self.design)

    @property
    def train_error(self) -> Doubles:
        """The deviance of the training rows after each iteration."""
        return self.errors[:, 0].copy()

    @property
    def valid_error(self) -> Doubles:
        """The deviance of the validation rows after each iteration, or NaN if there are none."""
        return self.errors[:, 1].copy()

    @property
    def oobag_improve(self) -> Doubles:
        """How much each iteration lowered the deviance of the training rows outside its bag."""
        return self.errors[:, 2].copy()

    @property
    def cv_error(self) -> Doubles | None:
        """The cross-validated deviance after each iteration, or None without `cv_folds`."""
        return self.folds.error.copy() if self.folds else None

    @property
    def cv_fitted(self) -> Any:
        """Each training row's fit from the fold that left it out, at the least `cv_error`."""
        if not self.folds:
            return None
        return self._label(self.folds.fits.T.copy(), self.design.take(self.folds.rows))

    @property
    def cv_folds(self) -> int:
        """The number of folds, or 0."""
        return self.folds.count if self.folds else 0

    @property
    def c_splits(self) -> list[NDArray[np.int64]]:
        """For each factor split, in the order of `pretty_gbm_tree`, -1 (left) or 1 for each level."""
        return report.factor_splits(self)

    @property
    def distribution(self) -> dict[str, Any]:
        """The distribution's name and parameters."""
        return self.settings.distribution.as_dict()

    @property
    def classes(self) -> list[Any] | None:
        """The classes of a multinomial model."""
        return list(self.response.values or self.response.levels) if self.trees.n_classes > 1 else None

    @property
    def var_names(self) -> list[str]:
        """The names of the predictors."""
        return self.schema.names

    @property
    def interaction_depth(self) -> int:
        """The most splits in a tree."""
        return self.settings.interaction_depth

    @property
    def n_minobsinnode(self) -> int:
        """The fewest rows of the bag on either side of a split."""
        return self.settings.n_minobsinnode

    @property
    def shrinkage(self) -> float:
        """The share of each tree that is added to the fit."""
        return self.settings.shrinkage

    @property
    def bag_fraction(self) -> float:
        """The share of the training rows that each tree is grown on."""
        return self.settings.bag_fraction

    @property
    def train_fraction(self) -> float:
        """The share of the rows that train."""
        return self.n_train / self.design.n_rows

    @cached_property
    def routed_columns(self) -> Collection[int]:
        return np.flatnonzero(np.bincount(self.trees.nodes.column + 1)[1:]).tolist()

    @cached_property
    def best_iterations(self) -> dict[str, int]:
        """The iteration with the least error by "test" and by "cv", as far as the fit has them."""
        curves = {"test": self.errors[:, 1], "cv": self.folds.error if self.folds else np.empty(0)}
        return {
            name: int(np.nanargmin(curve)) + 1 for name, curve in curves.items() if np.isfinite(curve).any()
        }

    @property
    def default_trees(self) -> int:
        """The number of trees that `predict` uses if it is not told."""
        return next(iter(self.best_iterations.values()), self.n_trees)

    def count_trees(self, n_trees: Any) -> int:
        """Check a user's `n_trees`. None means all, and so, with a warning, does too many."""
        count = self.n_trees if n_trees is None else whole("n_trees", n_trees, low=0)
        if count > self.n_trees:
            warn(f"n_trees is more than the {self.n_trees} that were fitted, so {self.n_trees} are used")
        return min(count, self.n_trees)

    def cases(self, design: Design) -> Cases:
        """The fitted rows, given with their predictors, as the boosting loop takes them."""
        return Cases.of(design, self.n_train, self.groups, self.settings.distribution)

    def predict(
        self,
        newdata: Any = None,
        n_trees: int | Iterable[int] | None = None,
        type: str = "link",
        single_tree: bool = False,
        *,
        n_jobs: int | None = None,
    ) -> Any:
        """Predict new rows, or the fitted ones. As in R, an offset is left out.

        Parameters
        ----------
        n_trees
            The number of trees to use: by default the best on the validation rows, or else the best by
            cross-validation, or else all. A list gives a column for each count.
        type
            "link" for the sum of the trees, or "response" for probabilities and expected counts.
        single_tree
            Whether to give only the term of tree number `n_trees`, counted from 1.

        Returns
        -------
        A Series, or a DataFrame with a column for each count, for each class, or for each pair of the two.

        Examples
        --------
        >>> from pytree import datasets, gbm
        >>> seats = datasets.load("Carseats")
        >>> fit = gbm("Sales ~ Price + ShelveLoc", seats, "gaussian", seed=1)
        >>> fit.predict(seats, [10, 100]).shape
        (400, 2)
        """
        kind, alone = choice("type", type, ("link", "response")), flag("single_tree", single_tree)
        given: Any = self.default_trees if n_trees is None else n_trees
        several = pd.api.types.is_list_like(given)
        counts = [
            self.count_trees(whole("n_trees", count, low=int(alone)))
            for count in (given if several else [given])
        ]
        if not counts:
            raise ValueError("n_trees is empty; give at least one number of trees")
        design = self.encode(newdata, n_jobs=n_jobs)
        if self.design.offset is not None:
            warn("predict leaves the offset out, as R does; add it to the link yourself")
        values = self.trees.predict(design.columns, counts, n_jobs, alone)
        if kind == "response":
            values = self.settings.distribution.to_response(values)
        if not several:
            return self._label(values[0], design)
        columns = pd.MultiIndex.from_product([counts, self.classes]) if self.classes else counts
        table = values.transpose(1, 0, 2).reshape(design.n_rows, len(columns))
        return pd.DataFrame(table, design.index, columns, copy=False)

    def _label(self, values: Doubles, design: Design) -> Any:
        return self.labelled(values if self.classes else values[:, 0], design, self.classes)

    def summary(
        self,
        c_bars: int | None = None,
        n_trees: int | None = None,
        plotit: bool = True,
        order: bool = True,
        method: Callable[..., Any] = influence.relative_influence,
        normalize: bool = True,
        *,
        ax: Any = None,
        **style: Any,
    ) -> pd.DataFrame:
        """The influence of each predictor, as a table and as bars.

        Parameters
        ----------
        c_bars
            The most bars to draw; all by default, and 10 for 0.
        n_trees
            The number of trees to count; all by default.
        order
            Whether the table is sorted from the most influential. The bars always are.
        method
            `relative_influence`, `permutation_test_gbm`, or any function of the fit and `n_trees`.
        normalize
            Whether the scores are scaled to a sum of 100.
        **style
            Captions such as `main`, and properties of the bars.

        Examples
        --------
        >>> from pytree import datasets, gbm
        >>> fit = gbm("Sales ~ .", datasets.load("Carseats"), "gaussian", seed=1)
        >>> list(fit.summary(plotit=False).index[:2])
        ['ShelveLoc', 'Price']
        """
        return influence.summarise(self, c_bars, n_trees, plotit, order, method, normalize, ax, style)

    def plot(
        self,
        i_var: Any = 0,
        n_trees: int | None = None,
        continuous_resolution: int = 100,
        return_grid: bool = False,
        type: str = "link",
        *,
        ax: Any = None,
        n_jobs: int | None = None,
        **style: Any,
    ) -> Any:
        """Draw the partial dependence on one, two or three predictors, and return the axes.

        Parameters
        ----------
        i_var
            Predictors, by name or by position from 0. With more than three, the grid is returned.
        n_trees
            The number of trees to use; all by default.
        continuous_resolution
            The number of points along a numeric predictor.
        return_grid
            Whether to return the points and their values `y`, and draw nothing.
        type
            "link" or "response", as for `predict`.
        **style
            Captions such as `main`, and properties of the lines or the heat map. A heat map also takes
            `contour`, and `number` is the count of panels along a numeric third predictor (4).

        Examples
        --------
        >>> from pytree import datasets, gbm
        >>> fit = gbm("Sales ~ .", datasets.load("Carseats"), "gaussian", seed=1)
        >>> fit.plot(["Price", "ShelveLoc"], return_grid=True).shape
        (300, 3)
        """
        grid = dependence.make_grid(self, i_var, n_trees, continuous_resolution, type, n_jobs)
        if not flag("return_grid", return_grid):
            if len(grid.axes) <= 3:
                from pytree._boost.plots import draw_dependence

                return draw_dependence(grid, ax, style)
            warn("only up to three predictors can be drawn, so the grid is returned")
        influence.refuse_style("plot", style)
        return grid.table()
