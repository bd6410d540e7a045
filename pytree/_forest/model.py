"""A fitted forest."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pytree._core.nodes import Nodes
from pytree._forest import report
from pytree._forest.predict import predict
from pytree._forest.scores import Doubles, HeldOut, Scored, Scores, divide, label_proximities
from pytree._forest.settings import REGRESSION, Settings
from pytree._forest.walks import level_order
from pytree._model import Model, record

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@record
class Forest(Model, Scored):
    """A forest from `random_forest`. A result that does not apply, or was not asked for, is None.

    Attributes
    ----------
    ntree
        The number of trees.
    nodes, values
        The splits of all the trees, and each node's mean (float64) or class number (int32).
        They are None under ``keep_forest=False``.
    left_out
        Trees by rows, as packed bits: whether the tree did not draw the row.
    draws
        Trees by rows, under ``keep_inbag=True``.
    scores
        The out-of-bag results. They and `left_out` are None if forests on different rows were combined.
    test
        The results on `xtest`.
    coefs
        The intercept and slope that ``corr_bias=True`` applies.
    gains
        Each column's gain, summed over the trees.
    rises
        The sums over the trees of each shuffled column's rise in loss, and of its square, as 2 by columns
        by (classes, all rows).
    local_rises
        The sums of the same rise for each row, as columns by rows.
    """

    settings: Settings
    ntree: int
    nodes: Nodes | None
    values: NDArray[Any] | None
    left_out: NDArray[np.uint8] | None = None
    draws: NDArray[np.int32] | None = None
    scores: Scores | None = None
    test: HeldOut | None = None
    coefs: Doubles | None = None
    gains: Doubles
    rises: Doubles | None = None
    local_rises: Doubles | None = None
    proximities: Doubles | None = None

    def trees(self, purpose: str) -> tuple[Nodes, NDArray[Any]]:
        """The nodes and their values, which `purpose` cannot do without."""
        if self.nodes is None or self.values is None:
            raise ValueError(
                f"{purpose} needs the trees, which this forest lacks; fit it with keep_forest=True"
            )
        return self.nodes, self.values

    @cached_property
    def node_numbers(self) -> NDArray[np.int32]:
        """R's number for each node within its tree."""
        nodes, _ = self.trees("numbering the nodes")
        return level_order(nodes.splits, nodes.roots)

    @property
    def type(self) -> str:
        """One of "regression", "classification" and "unsupervised"."""
        return self.settings.type

    @property
    def mtry(self) -> int:
        """The number of columns drawn at each node."""
        return self.settings.mtry

    @property
    def classes(self) -> list[str] | None:
        """The labels of the classes."""
        return None if self.type == REGRESSION else list(self._classes.levels)

    @property
    def y(self) -> pd.Series | None:
        """The response of the fitted rows."""
        if self.design.response is None:
            return None
        return self.design.series(self.response.decode(self.design.response.copy()), self.response.name)

    @property
    def oob_times(self) -> pd.Series | None:
        """The number of trees that did not draw each row."""
        return None if self.scores is None else self.design.series(self.scores.times.astype(np.int64))

    @property
    def inbag(self) -> pd.DataFrame | None:
        """Rows by trees: how often the tree drew the row."""
        return (
            None if self.draws is None else self.design.table(self.draws.T.copy(), pd.RangeIndex(self.ntree))
        )

    @property
    def proximity(self) -> pd.DataFrame | None:
        """Rows by rows: the share of trees in which the two reach the same leaf."""
        index = self.design.index
        return None if self.proximities is None else label_proximities(self.proximities, index, index)

    @property
    def _rise_names(self) -> list[str]:
        return ["%IncMSE"] if self.classes is None else [*self.classes, "MeanDecreaseAccuracy"]

    @property
    def importance(self) -> pd.DataFrame:
        """Each column's mean rise in loss when shuffled, if that was measured, and its mean gain."""
        gain = "IncNodePurity" if self.type == REGRESSION else "MeanDecreaseGini"
        if self.rises is None:
            return pd.DataFrame({gain: self.gains / self.ntree}, self.schema.names)
        means = np.column_stack([self.rises[0], self.gains]) / self.ntree
        return pd.DataFrame(means, self.schema.names, [*self._rise_names, gain])

    @property
    def importance_sd(self) -> Any:
        """The standard errors of the shuffle columns of `importance`: a Series in regression."""
        if self.rises is None:
            return None
        means, squares = self.rises / self.ntree
        variances = squares - means**2
        errors = np.sqrt(np.where(variances > 1e-14 * squares, variances, 0) / self.ntree)
        table = pd.DataFrame(errors, self.schema.names, self._rise_names)
        return table.iloc[:, 0] if self.type == REGRESSION else table

    @property
    def local_importance(self) -> pd.DataFrame | None:
        """Columns by rows: the row's mean rise in loss, over the trees that left it out."""
        if self.local_rises is None or self.scores is None:
            return None
        return pd.DataFrame(divide(self.local_rises, self.scores.times), self.schema.names, self.design.index)

    def predict(
        self,
        newdata: Any = None,
        type: str = "response",
        norm_votes: bool = True,
        predict_all: bool = False,
        proximity: bool = False,
        nodes: bool = False,
        cutoff: Any = None,
        *,
        n_jobs: int | None = None,
    ) -> Any:
        """Predict new rows, or without `newdata` give the out-of-bag predictions.

        Parameters
        ----------
        newdata
            A table with the predictors. A row with a missing value or an unseen level is NaN, unless the
            forest was fitted with ``na_action="pass"``.
        type
            "response" (or "class"), or for classes "prob" or "vote".
        norm_votes
            Whether "vote" gives shares, and not counts.
        predict_all, proximity, nodes
            With any of these the result has `predicted` (also called `aggregate`) and, as asked,
            `individual` (rows by trees), `proximity`, and `nodes` (each row's leaf, as `get_tree` numbers
            it). Without `newdata`, a tree's entries for the rows that it drew are missing.
        cutoff
            In place of the forest's own.
        n_jobs
            The number of cores to use; all by default.

        Examples
        --------
        >>> from pytree import datasets, random_forest
        >>> iris = datasets.load("iris")
        >>> fit = random_forest("Species ~ .", iris, seed=1)
        >>> fit.predict(iris.iloc[[0, 100]]).tolist()
        ['setosa', 'virginica']
        """
        return predict(self, newdata, type, norm_votes, predict_all, proximity, nodes, cutoff, n_jobs)

    def plot(self, ax: Axes | None = None, **kwargs: Any) -> Axes:
        """Draw the errors against the number of trees: out of bag, and dashed for a test set.

        Parameters
        ----------
        ax
            The axes to draw on; the current ones by default.
        **kwargs
            `main`, `xlab`, `ylab`, `xlim`, `ylim`, and the properties of a matplotlib line.

        Examples
        --------
        >>> from pytree import datasets, random_forest
        >>> random_forest("mpg ~ .", datasets.load("mtcars"), ntree=50).plot().get_xlabel()
        'trees'
        """
        from pytree._forest.plots import plot_errors

        return plot_errors(self, ax, kwargs)

    def __str__(self) -> str:
        return report.printout(self)

    def _repr_html_(self) -> str:
        return report.card(self)


def checked_forest(function: str, fit: object) -> Forest:
    if not isinstance(fit, Forest):
        raise TypeError(f"{function}() needs a forest from random_forest(), not {type(fit).__name__}")
    return fit
