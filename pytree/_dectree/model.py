"""The fitted DecTree, with the components of R's result."""

from __future__ import annotations

import math
from dataclasses import asdict
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pytree._checks import choice
from pytree._dectree import report, statistics
from pytree._dectree.growth import NodeFigures
from pytree._dectree.plots import plot_dt
from pytree._dectree.records import NodeList, list_nodes
from pytree._dectree.seeds import RNG_KIND
from pytree._dectree.settings import IMPURITIES, Settings
from pytree._model import SingleTree, record
from pytree._view import TreeView

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@record
class DecTree(SingleTree):
    """A tree from `dec_tree`. A component that its kind of response lacks is None.

    Attributes
    ----------
    yname2, xname2
        The names that the arguments `y` and `X` had where the function was called.

    Examples
    --------
    >>> from pytree import datasets, dec_tree
    >>> fit = dec_tree("mpg ~ wt + hp", datasets.load("mtcars"), maxdepth=1, print=0)
    >>> root = fit.node[0]
    >>> fit.xname[root.j], root.th, round(fit.cor, 3)
    ('wt', 2.32, 0.808)
    """

    figures: NodeFigures
    settings: Settings
    shown: report.Shown
    heading: str
    yname2: str
    xname2: str
    random_state: NDArray[np.int32] | None

    def __str__(self) -> str:
        return report.result(self)

    def predict(self, newdata: Any = None, type: str | None = None, *, n_jobs: int | None = None) -> Any:
        """Predict for new rows, or for the fitted rows.

        A row stops at a node whose predictor it lacks, or whose rows never had its level, and takes that
        node's prediction.

        Parameters
        ----------
        newdata
            A table with the predictors, or an array if the fit was to one.
        type
            "vector" for means, or "class" or "prob" for classes; by default the first that applies.
            "where" gives each row's position in `node`.
        n_jobs
            The number of cores to use; all by default.

        Returns
        -------
        Series, or a DataFrame for "prob"

        Examples
        --------
        >>> from pytree import datasets, dec_tree
        >>> fit = dec_tree("Species ~ Petal.Length", datasets.load("iris"), print=0)
        >>> fit.predict({"Petal.Length": [1.5, 6.0]}).tolist()
        ['setosa', 'virginica']
        """
        kinds = ("class", "prob", "where") if self.ncaty else ("vector", "where")
        if type in ("class", "prob") and not self.ncaty:
            raise ValueError(
                f"type={type!r} needs classes, and {self.yname!r} was fitted as a number; "
                f"fit factor({self.yname}) ~ ..., or pass pd.Categorical(y)"
            )
        kind = kinds[0] if type is None else choice("type", type, kinds)
        design, stops = self.locate(newdata, n_jobs)
        if kind == "prob":
            return self.labelled(self._shares[stops], design, self.response.levels)
        if kind == "where":
            return self.labelled(stops.astype(np.intp), design)
        values = self.values[stops]
        return self.labelled(self.response.categorical(values) if self.ncaty else values, design)

    def plot(self, **kwargs: Any) -> Axes:
        """Draw the tree, as `plot_dt` does.

        Examples
        --------
        >>> from pytree import datasets, dec_tree
        >>> ax = dec_tree("Species ~ .", datasets.load("iris"), maxdepth=2, print=0).plot()
        """
        return plot_dt(self, **kwargs)

    def view(self) -> TreeView:
        return TreeView(
            nodes=self.nodes,
            schema=self.schema,
            rows=self.figures.rows,
            weight=self.figures.rows,
            risk=self.figures.score,
            value=self.values,
            classes=self.response.levels,
            probabilities=self._shares if self.ncaty else None,
            class_weights=self.figures.value if self.ncaty else None,
            title=self.heading or self._kind,
            response_name=self.yname,
            risk_name=IMPURITIES[self.impfuncname],
            dropped=len(self.na_action),
            design=self.design,
            where=self.stops,
        )

    @cached_property
    def values(self) -> NDArray[Any]:
        """Each node's mean, or the position of its most frequent class; the first, in a tie."""
        return self.figures.value.argmax(axis=1) if self.ncaty else self.figures.value[:, 0]

    @cached_property
    def gains(self) -> NDArray[np.float64]:
        """How far each node's division lowers the score."""
        score = self.figures.score
        return np.where(self.nodes.is_leaf, 0, score - score[self.nodes.left] - score[self.nodes.right])

    @cached_property
    def _shares(self) -> NDArray[np.float64]:
        return self.figures.value / self.figures.rows[:, None]

    @cached_property
    def _table(self) -> NDArray[np.int64]:
        return statistics.cross_table(self._leaf_values)

    @property
    def _leaf_values(self) -> NDArray[np.float64]:
        return self.figures.value[self.nodes.is_leaf]

    @property
    def _kind(self) -> str:
        return "Classification tree" if self.ncaty else "Regression tree"

    # The data and the call.

    @property
    def n(self) -> int:
        """The number of rows fitted."""
        return self.design.n_rows

    @property
    def ncaty(self) -> int:
        """The number of classes, or 0 for a numeric response."""
        return len(self.response.levels)

    @property
    def levelsy(self) -> list[str] | None:
        """The classes."""
        return list(self.response.levels) or None

    @property
    def yname(self) -> str:
        """The name of the response."""
        return self.response.name

    @property
    def nx(self) -> int:
        """The number of predictors."""
        return len(self.schema.predictors)

    @property
    def ncatx(self) -> pd.Series:
        """The number of levels of each predictor, or 0 for a numeric one."""
        return pd.Series([len(variable.levels) for variable in self.schema.predictors], self.xname, np.intp)

    @property
    def levels_x(self) -> dict[str, list[str] | None]:
        """The levels of each predictor."""
        return {variable.name: list(variable.levels) or None for variable in self.schema.predictors}

    @property
    def xname(self) -> list[str]:
        """The names of the predictors."""
        return self.schema.names

    @property
    def impfuncname(self) -> str:
        """The impurity that was used."""
        return self.settings.impfuncname

    @property
    def title(self) -> str:
        """The title given, or else one that names the response."""
        return self.heading or f"{self._kind} of {self.yname}"

    @property
    def args(self) -> dict[str, Any]:
        """The arguments after `y` and `X`. With the same data they grow the same tree."""
        settings = asdict(self.settings)
        if not self.settings.rf:
            settings["nxvar_m"] = None
        return {**settings, "r_s_m": self.r_s_m, "title": self.heading, **asdict(self.shown)}

    @property
    def r_s_m(self) -> NDArray[np.int32] | None:
        """The state of the generator before a majestic tree's first draw, as R's ``.Random.seed``."""
        return None if self.random_state is None else self.random_state.copy()

    @property
    def rng_kind(self) -> str:
        """The name of that generator."""
        return RNG_KIND

    r_s, rng_kind_m = r_s_m, rng_kind

    # The tree.

    @cached_property
    def node(self) -> NodeList:
        """A record for each node, depth first from the root. ``where`` holds positions in this list."""
        return list_nodes(self)

    @property
    def nleaf(self) -> int:
        """The number of leaves."""
        return (len(self.nodes) + 1) // 2

    @property
    def max_depth(self) -> int:
        """The greatest distance from the root to a leaf."""
        return int(self.nodes.depth.max())

    @property
    def fimport(self) -> pd.Series:
        """How far the divisions on each predictor lower the score, in all."""
        return pd.Series(np.bincount(self.nodes.column + 1, self.gains, self.nx + 1)[1:], self.xname)

    # The fit to the rows.

    @property
    def y(self) -> pd.Series:
        """The response."""
        assert self.design.response is not None
        return self.labelled(self.response.decode(self.design.response.copy()), self.design).rename(
            self.yname
        )

    @property
    def yhat(self) -> pd.Series:
        """The mean or the class that is predicted for each fitted row."""
        return self.predict()

    @property
    def prob(self) -> pd.DataFrame | None:
        """The share of each class in each fitted row's leaf."""
        return self.predict(type="prob") if self.ncaty else None

    @property
    def tab(self) -> pd.DataFrame | None:
        """The cross table, with a row for each observed class and a column for each predicted one."""
        if not self.ncaty:
            return None
        observed, predicted = (pd.Index(self.response.levels, name=name) for name in ("y", "yhat"))
        return pd.DataFrame(self._table.copy(), observed, predicted)

    @property
    def margin(self) -> pd.DataFrame | None:
        """How often each class is observed (``y``) and predicted (``yhat``)."""
        if not self.ncaty:
            return None
        return pd.DataFrame({"y": self._table.sum(axis=1), "yhat": self._table.sum(axis=0)}, self.levelsy)

    @property
    def sct(self) -> pd.DataFrame | None:
        """The accuracy, precision, recall, specificity and F1 of each class against the rest."""
        if not self.ncaty:
            return None
        return pd.DataFrame(
            statistics.class_measures(self._table), self.levelsy, list(statistics.CLASS_MEASURES)
        )

    @property
    def tprecision(self) -> float | None:
        """The share of rows whose class is predicted."""
        return int(self._table.trace()) / self.n if self.ncaty else None

    @property
    def macro_f1(self) -> float | None:
        """The mean of the classes' F1."""
        return self._mean_f1(None) if self.ncaty else None

    @property
    def weighted_f1(self) -> float | None:
        """The mean of the classes' F1, weighted by their rows."""
        return self._mean_f1(self.figures.value[0]) if self.ncaty else None

    def _mean_f1(self, weights: NDArray[np.float64] | None) -> float:
        return float(np.average(statistics.class_measures(self._table)[:, -1], weights=weights))

    @property
    def gini(self) -> float | None:
        """The Gini impurity of a row's leaf, averaged over the rows."""
        return statistics.gini(self._leaf_values) if self.ncaty else None

    @property
    def cor(self) -> float | None:
        """The correlation of a numeric response with `yhat`. It is NaN for a lone root."""
        if self.ncaty:
            return None
        leaf, figures = self.nodes.is_leaf, self.figures
        return statistics.correlation(figures.rows[leaf], self.values[leaf], self.values[0], figures.score[0])

    @property
    def mllh(self) -> float:
        """Minus the log likelihood: multinomial for classes, and normal for a numeric response."""
        if self.ncaty:
            return statistics.multinomial_loss(self._leaf_values, self.settings.minp)
        return statistics.normal_loss(float(self.figures.score[self.nodes.is_leaf].sum()), self.n)

    @property
    def nparam(self) -> int:
        """The free probabilities of all leaves, or their means and one variance."""
        return self.nleaf * (self.ncaty - 1) if self.ncaty else self.nleaf + 1

    @property
    def aic(self) -> float:
        """Akaike's information criterion."""
        return 2 * self.mllh + 2 * self.nparam

    @property
    def bic(self) -> float:
        """The Bayesian information criterion."""
        return 2 * self.mllh + math.log(self.n) * self.nparam
