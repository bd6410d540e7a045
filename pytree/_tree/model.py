"""The fitted tree."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from pytree._checks import choice, flag
from pytree._model import Framed, SingleTree, record
from pytree._tree import predict, report
from pytree._tree.control import TreeControl
from pytree._tree.costs import Outcome, misclassifications, modelled_response, outcome_of
from pytree._tree.plots import plot_tree, text_tree
from pytree._view import TreeView

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_EPS = 1e-3


@record
class Tree(Framed, SingleTree):
    """A classification or regression tree, as `tree` returns it.

    Attributes
    ----------
    sizes, risks, values, probabilities
        The arrays behind `frame`'s `n`, `dev`, `yval` (a mean, or a position in `classes`) and `yprob`.
    control, split
        The settings that it was grown with.

    Examples
    --------
    >>> from pytree import datasets, tree
    >>> tree("mpg ~ wt", datasets.load("mtcars"), mindev=0.2).frame[["var", "n"]]
          var     n
    1      wt  32.0
    2  <leaf>   6.0
    3  <leaf>  26.0
    """

    sizes: NDArray[np.float64]
    risks: NDArray[np.float64]
    values: NDArray[Any]
    probabilities: NDArray[np.float64] | None
    control: TreeControl
    split: str

    def __str__(self) -> str:
        return report.printout(self)

    @property
    def classes(self) -> tuple[str, ...]:
        """The levels of the response; none for a regression tree."""
        return () if self.probabilities is None else tuple(self.response.levels)

    def _node_table(self) -> pd.DataFrame:
        return report.node_table(self)

    @property
    def y(self) -> pd.Series:
        """The response of the fitted rows, less any offset."""
        response = modelled_response(self.design)
        return pd.Series(
            self.response.decode(response) if self.classes else response,
            self.design.index,
            name=self.response.name,
            copy=True,
        )

    @property
    def weights(self) -> pd.Series:
        """The weight of each fitted row, which is 0 if it lacks the response."""
        weights = self.outcome.weights
        return pd.Series(1.0 if weights is None else weights, self.design.index, copy=True)

    @cached_property
    def outcome(self) -> Outcome:
        """The response and the weights of the fitted rows, as the kernels read them."""
        return outcome_of(self.design, self.design.weights)

    def require_classes(self, purpose: str) -> None:
        """Raise `ValueError` for a regression tree, with the way to get a classification tree."""
        if self.probabilities is not None:
            return
        name, response = self.response.name, self.outcome.response
        kind = "0/1" if np.isin(response, (0, 1)).all() else "numeric"
        kind = "boolean" if self.response.kind == "boolean" else kind
        raise ValueError(
            f"{purpose} needs a classification tree, but a {kind} response gives a regression tree; "
            f"to treat its values as classes, fit factor({name}) ~ ..."
        )

    def print(self, pretty: int | None = 0, spaces: int = 2, digits: int = 4) -> None:
        """Print the nodes, with `labels(pretty)`, an indent of `spaces` and `digits` significant digits.

        Examples
        --------
        >>> from pytree import datasets, tree
        >>> tree("mpg ~ wt", datasets.load("mtcars"), mindev=0.2).print(digits=3)
        node), split, n, deviance, yval
              * denotes terminal node
        <BLANKLINE>
        1) root 32 1130.0 20.1
          2) wt < 2.26 6   44.6 30.1 *
          3) wt > 2.26 26  347.0 17.8 *
        """
        print(report.printout(self, pretty, spaces, digits))

    def summary(self) -> report.TreeSummary:
        """The tree's size, deviance, and residuals or errors.

        Examples
        --------
        >>> from pytree import datasets, tree
        >>> summary = tree("mpg ~ .", datasets.load("mtcars")).summary()
        >>> summary.size, summary.used.tolist()
        (5, ['wt', 'cyl', 'hp'])
        """
        return report.summarise(self)

    def labels(self, pretty: int | None = True, collapse: bool = True) -> Any:
        """The condition that leads to each node, or without `collapse` each node's left and right ones.

        `pretty` is 0 for whole level names, a length to abbreviate them to, or None for letter codes.

        Examples
        --------
        >>> from pytree import datasets, tree
        >>> tree("Sales ~ ShelveLoc", datasets.load("Carseats")).labels(pretty=0)[:2].tolist()
        ['root', 'ShelveLoc: Bad,Medium']
        """
        labels = report.node_labels(self, pretty)
        return labels if flag("collapse", collapse) else report.side_labels(self, labels)

    def printed_labels(self) -> list[str]:
        return report.node_labels(self, 0).tolist()

    def deviance(self, detail: bool = False) -> Any:
        """The total deviance of the leaves, or with `detail` an array with that of each node.

        Examples
        --------
        >>> from pytree import datasets, tree
        >>> tree("mpg ~ wt", datasets.load("mtcars"), mindev=0.2).deviance(detail=True).round().tolist()
        [1126.0, 45.0, 347.0]
        """
        return self.risks.copy() if flag("detail", detail) else float(self.risks[self.nodes.is_leaf].sum())

    def residuals(self, type: str = "usual") -> pd.Series:
        """The response less its prediction, for each fitted row.

        For classes, with `p` the fitted probability of the true class, "usual" is 1 for a wrong class and
        0 for the right one, "pearson" is ``(1 - p) / p`` and "deviance" is ``-2 * log(p)``.

        Examples
        --------
        >>> from pytree import datasets, tree
        >>> float(tree("Species ~ .", datasets.load("iris")).residuals().sum())
        4.0
        """
        type = choice("type", type, ("usual", "pearson", "deviance"))
        return self.labelled(predict.residuals(self, type), self.design)

    def predict(
        self,
        newdata: Any = None,
        type: str = "vector",
        split: bool = False,
        nwts: Any = None,
        eps: float = _EPS,
        *,
        seed: int | None = None,
        n_jobs: int | None = None,
    ) -> Any:
        """Predict for `newdata`, or for the fitted rows.

        Parameters
        ----------
        newdata
            A table, a dict of arrays or scalars, or one row as a Series. A row stops at a split whose
            predictor it lacks, or that does not list its level, and takes that node's prediction.
        type
            "vector" for the mean or the class probabilities, "class" for the most probable class, "where"
            for the node's position in `frame`, or "tree" for this tree with `n` and `dev` of the new rows.
        split
            Send a row that would stop down both sides, in proportion to their `n`.
        nwts, eps
            For ``type="tree"``: the new rows' weights, and what a probability of 0 counts as.
        seed
            With it, or after `set_seed`, a tie between classes is drawn as in R.
        n_jobs
            The number of cores to use; all by default.

        Examples
        --------
        >>> from pytree import datasets, tree
        >>> fit = tree("Species ~ Petal.Length", datasets.load("iris"))
        >>> fit.predict({"Petal.Length": [1.4, 6.0]}, type="class").tolist()
        ['setosa', 'virginica']
        """
        type = choice("type", type, ("vector", "tree", "class", "where"))
        if flag("split", split) and type in ("tree", "where"):
            raise ValueError(f"split=True sends a row to several nodes, so it cannot give type={type!r}")
        if type == "tree":
            return predict.rescored(self, newdata, nwts, eps, n_jobs)
        if nwts is not None:
            raise ValueError("nwts weighs the deviance of new rows, so it needs type='tree'")
        if eps != _EPS:
            raise ValueError("eps limits the deviance of new rows, so it needs type='tree'")
        if type == "class":
            self.require_classes("predict(type='class')")
        design, stops = self.locate(newdata, n_jobs)
        if type == "where":
            return self.labelled(stops.astype(np.intp), design)
        if type == "class":
            return design.pad(design.classes(predict.classes(self, design, stops, split, seed, n_jobs)))
        return self.labelled(predict.vector(self, design, stops, split, n_jobs), design, self._class_labels)

    @cached_property
    def _class_labels(self) -> pd.Index:
        return pd.Index(self.classes)

    def plot(self, type: str = "proportional", ax: Axes | None = None, **kwargs: Any) -> Axes:
        """Draw the branches, with drops "proportional" to the deviance removed, or "uniform".

        Other keywords style the lines. `text` adds the labels.

        Examples
        --------
        >>> from pytree import datasets, tree
        >>> ax = tree("mpg ~ wt", datasets.load("mtcars")).plot("uniform", color="gray")
        """
        return plot_tree(self, type, ax, **kwargs)

    def text(
        self,
        splits: bool = True,
        label: str | None = "yval",
        all: bool = False,
        pretty: int | None = None,
        digits: int = 4,
        ax: Axes | None = None,
        **kwargs: Any,
    ) -> Axes:
        """Label the last `plot` with the `splits`, and with `label` at the leaves or at `all` nodes.

        `label` is a column of `frame`, or a class for its probability. `pretty` is as in `labels`. Other
        keywords style the text.

        Examples
        --------
        >>> from pytree import datasets, tree
        >>> fit = tree("Sales ~ ShelveLoc", datasets.load("Carseats"))
        >>> ax = fit.text(pretty=0, ax=fit.plot())
        """
        return text_tree(self, splits, label, all, pretty, digits, ax, **kwargs)

    def view(self) -> TreeView:
        shares = self.probabilities
        return TreeView(
            nodes=self.nodes,
            schema=self.schema,
            rows=self.sizes,
            weight=self.sizes,
            risk=self.risks,
            value=self.values,
            classes=self.classes,
            probabilities=shares,
            class_weights=None if shares is None else shares * self.sizes[:, None],
            title="Regression tree" if shares is None else "Classification tree",
            response_name=self.response.name,
            dropped=len(self.design.omitted),
            design=self.design,
            where=self.stops,
        )

    def collapsed(self, positions: ArrayLike, call: str) -> Tree:
        """A copy in which the nodes at these positions of `frame` are leaves."""
        nodes, kept, moved = self.nodes.collapse(positions)
        return replace(
            self,
            call=call,
            nodes=nodes,
            stops=moved.astype(np.int32)[self.stops],
            sizes=self.sizes[kept],
            risks=self.risks[kept],
            values=self.values[kept],
            probabilities=None if self.probabilities is None else self.probabilities[kept],
        )


def require_tree(function: str, fit: object) -> None:
    if not isinstance(fit, Tree):
        raise TypeError(f"{function} needs a fit from tree(), not a {type(fit).__name__}")


def misclass_tree(tree: Tree, detail: bool = False) -> Any:
    """The weight of the fitted rows that a classification tree gets wrong.

    With `detail`, a Series with the weight of the rows through each node that are not of its class.

    Examples
    --------
    >>> from pytree import datasets, tree
    >>> misclass_tree(tree("Species ~ .", datasets.load("iris")))
    4.0
    """
    require_tree("misclass_tree", tree)
    tree.require_classes("misclass_tree")
    errors = misclassifications(tree, tree.stops, tree.outcome)
    return (
        pd.Series(errors.through, tree.node_numbers) if flag("detail", detail) else float(errors.stay.sum())
    )
