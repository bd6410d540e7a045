"""The fitted rpart tree."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from pytree._checks import choice, flag
from pytree._model import Framed, SingleTree, record
from pytree._rpart import pruning, report
from pytree._rpart.candidates import Candidates, importance, level_table, split_table
from pytree._rpart.complexity import COLUMNS
from pytree._rpart.control import Control
from pytree._rpart.methods import Doubles, Parameters, class_totals
from pytree._rpart.outcome import Outcome, outcome_of
from pytree._rpart.plots import plot_rpart, text_rpart
from pytree._rpart.residuals import residuals
from pytree._rpart.summary import RpartSummary, summarise
from pytree._view import TreeView

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TITLES = {
    "anova": "Regression tree",
    "class": "Classification tree",
    "poisson": "Rates regression tree",
    "exp": "Survival regression tree",
}


@record
class Rpart(Framed, SingleTree):
    """A tree as `rpart` returns it.

    Attributes
    ----------
    method
        "anova", "class", "poisson" or "exp".
    parameters, settings, costs
        What it was grown with; `parms` and `control` give the first two as dicts.
    sizes, masses, risks, values, complexity
        The arrays behind `frame`'s `n`, `wt`, `dev`, `yval` (for classes, from 0) and `complexity`.
    tallies
        For each node, its events, or its class weights and then its weight under the prior.
    candidates, csplit_width, snipped
        What `splits` and `csplit` are made from.
    table
        The array behind `cptable`.

    Examples
    --------
    >>> from pytree import datasets, rpart
    >>> rpart("mpg ~ wt", datasets.load("mtcars"), cp=0.2).frame[["var", "n"]]
          var   n
    1      wt  32
    2  <leaf>  25
    3  <leaf>   7
    """

    method: str
    parameters: Parameters
    settings: Control
    costs: Doubles | None
    sizes: NDArray[np.intp]
    masses: Doubles
    risks: Doubles
    values: NDArray[Any]
    tallies: Doubles
    complexity: Doubles
    candidates: Candidates
    table: Doubles
    csplit_width: int
    snipped: bool = False

    def __str__(self) -> str:
        return report.printout(self)

    @property
    def title(self) -> str:
        return _TITLES[self.method]

    @property
    def classes(self) -> tuple[str, ...]:
        """The levels of the response, up to the last that occurs; none unless the method is "class"."""
        prior = self.parameters.prior
        return () if prior is None else self.response.levels[: len(prior)]

    @cached_property
    def probabilities(self) -> Doubles:
        """For classes, each node's probability of each, under the prior."""
        overall = class_totals(self.design, len(self.classes))
        adjusted = self.tallies[:, :-1] * (self.parameters.prior / np.where(overall > 0, overall, np.inf))
        totals = adjusted.sum(axis=1, keepdims=True, dtype=np.longdouble).astype(np.float64)  # as R adds
        with np.errstate(invalid="ignore"):  # a node may hold only classes whose prior is 0
            return adjusted / totals

    @cached_property
    def outcome(self) -> Outcome:
        """The response and the weights of the fitted rows, as the kernels read them."""
        return outcome_of(self.method, self.parameters, self.design)

    def _node_table(self) -> pd.DataFrame:
        return report.node_table(self)

    @property
    def cptable(self) -> pd.DataFrame:
        """A row for each of the nested trees, with its complexity, its splits and its errors."""
        table = pd.DataFrame(self.table, range(1, len(self.table) + 1), COLUMNS[: self.table.shape[1]])
        return table.astype({"nsplit": np.intp}).copy()

    @property
    def splits(self) -> pd.DataFrame | None:
        """The primary split, competitors and surrogates of each inner node; None for a lone root."""
        lone = len(self.nodes) == 1
        return None if lone else split_table(self.candidates, self.schema.predictors, self.snipped)

    @property
    def csplit(self) -> pd.DataFrame | None:
        """For each factor split, where each level goes: 1 left, 3 right, 2 neither. None if there is none."""
        if len(self.nodes) == 1:
            return None
        return level_table(
            self.nodes, self.candidates, self.schema.predictors, self.snipped, self.csplit_width
        )

    @property
    def variable_importance(self) -> pd.Series | None:
        """What each predictor gains as a primary split and as a surrogate; None for a lone root."""
        if len(self.nodes) == 1:
            return None
        return importance(self.candidates, self.schema.names, self.risks if self.method == "anova" else None)

    @property
    def y(self) -> pd.Series | pd.DataFrame:
        """The response as it is modelled: less any offset, as classes from 1, or as exposure and events."""
        outcome, index = self.outcome, self.design.index
        if outcome.exposure is not None:
            return pd.DataFrame({"time": outcome.exposure, "events": outcome.response}, index, copy=True)
        return pd.Series(outcome.response + bool(self.classes), index, name=self.response.name)

    @property
    def control(self) -> dict[str, Any]:
        """The settings, as `rpart_control` gives them."""
        return _as_dict(self.settings)

    @property
    def parms(self) -> dict[str, Any] | None:
        """The method's parameters, with their defaults filled in; None for "anova"."""
        usual = self.classes and self.parameters.loss is None
        loss = 1 - np.eye(len(self.classes)) if usual else self.parameters.loss
        return _as_dict(replace(self.parameters, loss=loss)) or None

    def print(self, minlength: int = 0, spaces: int = 2, cp: float | None = None, digits: int = 7) -> None:
        """Print the nodes, with `labels(digits, minlength)` and an indent of `spaces`, pruned at any `cp`.

        Examples
        --------
        >>> from pytree import datasets, rpart
        >>> rpart("mpg ~ wt", datasets.load("mtcars")).print(cp=0.2, digits=3)  # doctest: +ELLIPSIS
        n= 32
        ...
          3) wt< 2.39 7   89.8 29.0 *
        """
        print(report.printout(self if cp is None else self.prune(cp), minlength, spaces, digits))

    def summary(self, cp: float = 0, digits: int = 7) -> RpartSummary:
        """The table of complexities, the importances, and the splits of each node above `cp`.

        Examples
        --------
        >>> from pytree import datasets, rpart
        >>> summary = rpart("mpg ~ wt", datasets.load("mtcars"), xval=0).summary()
        >>> print(str(summary).splitlines()[14])
          mean=20.09062, MSE=35.18897
        """
        return summarise(self, cp, digits)

    def labels(
        self, digits: int = 4, minlength: int | None = None, pretty: Any = None, collapse: bool = True
    ) -> NDArray[np.object_] | pd.DataFrame:
        """The condition that leads to each node, or without `collapse` each node's left and right ones.

        `minlength` is 0 for whole level names, 1 for letters, or a length to abbreviate them to. Without it,
        R's older `pretty` decides: None for letters, True for four characters, and 0 for whole names.

        Examples
        --------
        >>> from pytree import datasets, rpart
        >>> rpart("Sales ~ ShelveLoc", datasets.load("Carseats")).labels(minlength=0)[:2].tolist()
        ['root', 'ShelveLoc=Bad,Medium']
        """
        minlength = report.level_length(minlength, pretty)
        if flag("collapse", collapse):
            return report.conditions(self, digits, minlength)
        return report.side_labels(self, digits, minlength)

    def printed_labels(self) -> list[str]:
        return report.conditions(self, 7, 0).tolist()

    def prune(self, cp: float | str) -> Rpart:
        """The tree without the splits whose complexity is `cp` or less.

        `cp` may also be "min", for the row of `cptable` with the least `xerror`, or "1se", for the
        smallest tree whose `xerror` is within one `xstd` of that.

        Examples
        --------
        >>> from pytree import datasets, rpart
        >>> fit = rpart("O3 ~ .", datasets.load("ozone"), cp=0.001, seed=7360)
        >>> [int(fit.prune(cp).cptable["nsplit"].max()) for cp in (0.05, "1se")]
        [3, 7]
        """
        return pruning.prune(self, cp)

    def predict(self, newdata: Any = None, type: str | None = None, *, n_jobs: int | None = None) -> Any:
        """Predict for `newdata`, or for the fitted rows.

        Parameters
        ----------
        newdata
            A table, a dict of arrays or scalars, or one row as a Series. A row that lacks a split's
            predictor follows the surrogates, as `usesurrogate` says.
        type
            "vector" for `yval`: a mean, a rate for each unit of exposure, or a class number from 1.
            "prob", the default for classes, for their probabilities, and "class" for the class.
            "matrix" for the `yval2` columns of `frame`.
        n_jobs
            The number of cores to use; all by default.

        Examples
        --------
        >>> from pytree import datasets, rpart
        >>> fit = rpart("Species ~ Petal.Length", datasets.load("iris"))
        >>> fit.predict({"Petal.Length": [1.4, 6.0]}, type="class").tolist()
        ['setosa', 'virginica']
        """
        usual = "prob" if self.classes else "vector"
        type = usual if type is None else choice("type", type, ("vector", "prob", "class", "matrix"))
        if type in ("prob", "class") and not self.classes:
            raise ValueError(
                f"predict(type={type!r}) needs a classification tree, not method={self.method!r}; "
                f"to treat the values as classes, fit factor({self.response.name}) ~ ..."
            )
        design, stops = self.locate(newdata, n_jobs)
        if type == "class":
            return design.pad(design.classes(self.values[stops]))
        if type == "prob":
            return self.labelled(self._level_probabilities.take(stops, axis=0), design, self._level_labels)
        if type == "matrix" and (details := report.node_details(self)):
            return self.labelled(np.column_stack(list(details.values()))[stops], design, list(details))
        return self.labelled((self.values + bool(self.classes))[stops], design)

    @cached_property
    def _level_labels(self) -> pd.Index:
        return pd.Index(self.response.levels)

    @cached_property
    def _level_probabilities(self) -> Doubles:
        return np.pad(self.probabilities, ((0, 0), (0, len(self.response.levels) - len(self.classes))))

    def residuals(self, type: str = "usual") -> pd.Series:
        """The "usual", "pearson" or "deviance" residual of each fitted row.

        For means all three are the response less its prediction. For classes, with `p` the probability of
        the true class, they are the loss, ``(1 - p) / p`` and ``-2 * log(p)``. For rates they compare the
        events with the number expected.

        Examples
        --------
        >>> from pytree import datasets, rpart
        >>> float(rpart("Species ~ .", datasets.load("iris")).residuals().sum())
        6.0
        """
        return self.labelled(
            residuals(self, choice("type", type, ("usual", "pearson", "deviance"))), self.design
        )

    def plot(
        self,
        uniform: bool = False,
        branch: float = 1,
        compress: bool = False,
        nspace: float | None = None,
        margin: float = 0,
        minbranch: float = 0.3,
        ax: Axes | None = None,
        **kwargs: Any,
    ) -> Axes:
        """Draw the branches. `text` adds the labels, and `rpart_plot` draws both as boxes.

        Parameters
        ----------
        uniform
            Space the depths evenly, and not by the risk that each split saves.
        branch
            The width of a node's shoulders, from 0 for a V to 1 for a square.
        compress, nspace
            Slide subtrees together, leaving `nspace` (by default `branch`) beside a node with children.
        margin
            The share of each range to add at both ends.
        minbranch
            The shortest drop, as a share of the average.
        ax, **kwargs
            The axes to draw on, and the style of the lines.

        Examples
        --------
        >>> from pytree import datasets, rpart
        >>> ax = rpart("O3 ~ .", datasets.load("ozone")).plot(uniform=True, compress=True, margin=0.1)
        """
        return plot_rpart(self, uniform, branch, compress, nspace, margin, minbranch, ax, **kwargs)

    def text(
        self,
        splits: bool = True,
        all: bool = False,
        pretty: Any = None,
        digits: int = 4,
        use_n: bool = False,
        fancy: bool = False,
        minlength: int | None = None,
        ax: Axes | None = None,
        **kwargs: Any,
    ) -> Axes:
        """Label the last `plot` with the `splits`, and with the prediction at the leaves or at `all` nodes.

        `use_n` adds the counts, and `fancy` draws ovals and boxes. `pretty`, `digits` and `minlength` are as
        in `labels`. Other keywords style the text.

        Examples
        --------
        >>> from pytree import datasets, rpart
        >>> fit = rpart("Species ~ .", datasets.load("iris"))
        >>> ax = fit.text(use_n=True, ax=fit.plot())
        """
        return text_rpart(self, splits, all, pretty, digits, use_n, fancy, minlength, ax, **kwargs)

    def view(self) -> TreeView:
        classes = self.classes
        return TreeView(
            nodes=self.nodes,
            schema=self.schema,
            rows=self.sizes,
            weight=self.masses,
            risk=self.risks,
            value=self.values,
            classes=classes,
            probabilities=self.probabilities if classes else None,
            class_weights=self.tallies[:, :-1] if classes else None,
            events=self.tallies[:, 0] if self.method in ("poisson", "exp") else None,
            title=self.title,
            response_name=self.response.name,
            risk_name="loss" if classes else "deviance",
            dropped=len(self.design.omitted),
            design=self.design,
            where=self.stops,
        )

    def collapsed(self, positions: ArrayLike) -> Rpart:
        """A copy in which the nodes at these positions of `frame` are leaves."""
        nodes, kept, moved = self.nodes.collapse(positions)
        by_node = ("sizes", "masses", "risks", "values", "tallies", "complexity")
        return replace(
            self,
            nodes=nodes,
            stops=moved.astype(np.int32)[self.stops],
            candidates=self.candidates.within(nodes, kept, moved),
            snipped=True,
            **{name: getattr(self, name)[kept] for name in by_node},
        )


def _as_dict(settings: Control | Parameters) -> dict[str, Any]:
    given = ((name, value) for name, value in vars(settings).items() if value is not None)
    return {name: value.copy() if isinstance(value, np.ndarray) else value for name, value in given}
