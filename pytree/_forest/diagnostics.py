"""What a forest's votes and proximities say about its rows."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pytree._checks import whole
from pytree._forest.impute import typical
from pytree._forest.model import Forest, checked_forest
from pytree._forest.scores import Doubles, shares_of
from pytree._forest.settings import CLASSIFICATION, REGRESSION
from pytree._formula.reading import read_vector
from pytree._formula.vector import Vector, level_label, listed
from pytree._frame.model_frame import matrix_design
from pytree._frame.tables import align
from pytree._model import record

_ROWS_IN_A_BLOCK = 512


def _read_classes(argument: str, value: Any, rows: Any) -> Vector:
    """A class for each row of a table or array. A Series is aligned on a table's index."""
    labelled = isinstance(rows, pd.DataFrame)
    classes = read_vector(argument, align(argument, value, rows.index) if labelled else value).as_factor()
    if len(classes) != len(rows):
        raise ValueError(
            f"{argument} has {len(classes):,} values, but needs one for each of {len(rows):,} rows"
        )
    if np.isnan(classes.values).any():
        raise ValueError(f"{argument} has missing values; give each row a class")
    return classes


def _matrix(argument: str, value: Any, square: bool = False) -> Doubles:
    if value is None:
        raise ValueError(f"{argument} is None; a forest has proximities if it is fitted with proximity=True")
    try:
        matrix = np.asarray(value, np.float64)
    except (TypeError, ValueError):
        raise TypeError(f"{argument} must be a matrix of numbers, not {type(value).__name__}") from None
    if matrix.ndim != 2 or (square and matrix.shape[0] != matrix.shape[1]):
        raise ValueError(f"{argument} must be a {'square ' * square}matrix, but has the shape {matrix.shape}")
    return matrix


def _index(*sources: Any) -> pd.Index | None:
    return next((source.index for source in sources if isinstance(source, (pd.Series, pd.DataFrame))), None)


def _proximity_of(function: str, fit: Forest) -> pd.DataFrame:
    if (proximity := checked_forest(function, fit).proximity) is None:
        raise ValueError(f"{function}() needs the forest's proximities; fit it with proximity=True")
    return proximity


def margin(x: Any, observed: Any = None) -> pd.Series:
    """Each row's share of votes for its own class, less the largest share for another.

    Parameters
    ----------
    x
        A forest of classes, whose out-of-bag votes are used, or a table of votes with a column for each
        class. The columns of an array are the classes in level order.
    observed
        The class of each row of a table.

    Examples
    --------
    >>> import pandas as pd
    >>> margin(pd.DataFrame({"a": [3, 1], "b": [1, 3]}), ["a", "a"]).tolist()
    [0.5, -0.5]
    """
    if isinstance(x, Forest):
        if (
            x.type != CLASSIFICATION
            or x.scores is None
            or x.scores.votes is None
            or x.design.response is None
        ):
            raise ValueError("margin() needs the out-of-bag votes of a forest of classes")
        if observed is not None:
            raise ValueError("a forest knows its rows' classes; give observed only with a table of votes")
        return x.design.pad(x.design.series(_margins(x.scores.votes, x.design.response.astype(np.intp))))
    if observed is None:
        raise TypeError("margin() needs a forest, or a table of votes and the observed classes")
    votes, classes = _matrix("x", x), _read_classes("observed", observed, x)
    levels, codes = list(map(level_label, classes.levels)), classes.codes()
    if isinstance(x, pd.DataFrame):
        codes = pd.Index(list(map(level_label, x.columns))).get_indexer(pd.Index(levels))[codes]
        if (codes < 0).any():
            lacking = [levels[code] for code in np.unique(classes.codes()[codes < 0])]
            raise ValueError(f"the votes have no column for the observed class {listed(lacking)}")
    elif len(levels) != votes.shape[1]:
        raise ValueError(
            f"x has {votes.shape[1]} columns for {len(levels)} classes; name them in a DataFrame"
        )
    return pd.Series(_margins(votes, codes), _index(x, observed))


def _margins(votes: Doubles, codes: NDArray[np.intp]) -> Doubles:
    shares, own = shares_of(votes), (np.arange(len(codes)), codes)
    right = shares[own]
    shares[own] = 0
    return right - shares.max(axis=1)


def outlier(x: Any, cls: Any = None) -> pd.Series:
    """How far each row is from the others of its class, in robust standard deviations.

    Parameters
    ----------
    x
        A forest with proximities, or a proximity matrix.
    cls
        The class of each row: by default the forest's response, or one class for all.

    Examples
    --------
    >>> from pytree import datasets, random_forest
    >>> fit = random_forest("Species ~ .", datasets.load("iris"), proximity=True, seed=1)
    >>> bool(outlier(fit).max() > 10)
    True
    """
    if isinstance(x, Forest):
        if x.type == REGRESSION and cls is None:
            raise ValueError("outlier() compares rows within classes; for a regression give fit.proximity")
        x, cls = _proximity_of("outlier", x), x.y if cls is None else cls
    proximity = _matrix("x", x, square=True)
    n_rows = len(proximity)
    codes = np.zeros(n_rows, np.intp) if cls is None else _read_classes("cls", cls, x).codes()
    closeness = np.empty(n_rows)
    for start in range(0, n_rows, _ROWS_IN_A_BLOCK):
        block = slice(start, start + _ROWS_IN_A_BLOCK)
        closeness[block] = (proximity[block] ** 2 * (codes[block, None] == codes)).sum(axis=1)
    remoteness = pd.Series(n_rows / np.where(closeness == 0, 1, closeness))
    excess = remoteness - remoteness.groupby(codes).transform("median")
    scores = excess / (1.4826 * excess.abs().groupby(codes).transform("median"))
    return pd.Series(scores.to_numpy(), _index(x, cls))


def class_center(x: Any, label: Any, prox: Any, n_nbr: int | None = None) -> pd.DataFrame:
    """A prototype of each class: the medians of its rows around the row with most of them nearby.

    Parameters
    ----------
    x
        The predictors. For a factor the prototype has the commonest level.
    label
        The class of each row.
    prox
        The proximity matrix of the same rows.
    n_nbr
        The number of nearest rows to look at; by default one less than the smallest class has.

    Examples
    --------
    >>> from pytree import datasets, random_forest
    >>> iris = datasets.load("iris")
    >>> fit = random_forest("Species ~ .", iris, proximity=True, seed=1)
    >>> float(class_center(iris.iloc[:, :4], iris["Species"], fit.proximity).loc["setosa", "Petal.Length"])
    1.5
    """
    design, proximity = matrix_design(x), _matrix("prox", prox, square=True)
    if len(proximity) != design.n_rows:
        raise ValueError(
            f"prox is for {len(proximity):,} rows, but x has {design.n_rows:,}; give the same rows"
        )
    classes = _read_classes("label", label, x if isinstance(x, pd.DataFrame) else proximity)
    codes = classes.codes()
    if isinstance(prox, pd.DataFrame) and isinstance(x, pd.DataFrame):
        order = align("x", design.series(np.arange(design.n_rows)), prox.index).to_numpy()
        design, codes = design.take(order), codes[order]
    present = pd.unique(codes)
    n_nbr = max(1, np.bincount(codes)[present].min() - 1) if n_nbr is None else n_nbr
    count = whole("n_nbr", n_nbr, 1, design.n_rows)
    blocks = np.split(proximity, range(_ROWS_IN_A_BLOCK, len(proximity), _ROWS_IN_A_BLOCK))
    nearest = np.vstack(
        [np.argsort(-block, axis=1, kind="stable")[:, :count].astype(np.int32) for block in blocks]
    )
    groups = []
    for code in present:
        alike = (codes == code)[nearest]
        best = alike.sum(axis=1).argmax()
        groups.append(nearest[best][alike[best]])
    centres = {
        variable.name: variable.decode([typical(column[rows], variable.kind) for rows in groups])
        for variable, column in zip(design.schema.predictors, design.columns, strict=True)
    }
    return pd.DataFrame(centres, [level_label(classes.levels[code]) for code in present])


@record
class Scaling:
    """The result of `mds_plot`: the rows' coordinates, and all the eigenvalues from the largest down."""

    points: pd.DataFrame
    eig: Doubles

    def __repr__(self) -> str:
        return f"points\n{self.points}\n\neig\n{np.array2string(self.eig, threshold=10)}"


def mds_plot(
    fit: Forest, fac: Any = None, k: int = 2, palette: Any = None, *, ax: Any = None, **kwargs: Any
) -> Scaling:
    """Draw the rows so that their distances are near to one minus their proximities, by classical scaling.

    Parameters
    ----------
    fit
        A forest with proximities.
    fac
        A class for each row, to colour it by; by default the forest's own classes.
    k
        The number of dimensions. With more than two, each pair has a panel.
    palette
        A colour for each class.
    ax
        The axes to draw on, or one for each panel.
    **kwargs
        `main`, `xlab`, `ylab`, `xlim`, `ylim`, and the properties of a matplotlib marker.

    Examples
    --------
    >>> from pytree import datasets, random_forest
    >>> iris = datasets.load("iris")
    >>> fit = random_forest("Species ~ .", iris, proximity=True, seed=1)
    >>> list(mds_plot(fit, iris["Species"]).points)
    ['Dim 1', 'Dim 2']
    """
    from pytree._forest.plots import plot_scaling

    proximity = _proximity_of("mds_plot", fit).to_numpy()
    k = whole("k", k, 1, min(len(proximity) - 1, 10))
    if fac is None and fit.type == CLASSIFICATION:
        fac = fit.y
    classes = None if fac is None else fit.design.per_row("fac", fac).as_factor()
    scaling = classical_scaling(1 - proximity, k, fit.design.index)
    plot_scaling(scaling.points, classes, palette, ax, kwargs)
    return scaling


def classical_scaling(distances: Doubles, k: int, index: pd.Index) -> Scaling:
    """Each axis points the way of its largest coordinate, so that all platforms agree."""
    products = -0.5 * distances**2
    products -= products.mean(axis=0)
    products -= products.mean(axis=1, keepdims=True)
    values, vectors = np.linalg.eigh(products)
    values, vectors = values[::-1], vectors[:, ::-1][:, :k]
    signs = np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(k)])
    points = vectors * signs * np.sqrt(np.maximum(values[:k], 0))
    return Scaling(
        points=pd.DataFrame(points, index, [f"Dim {at + 1}" for at in range(k)]), eig=values.copy()
    )
