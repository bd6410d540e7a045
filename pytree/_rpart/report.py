"""An rpart tree as R shows it: labels, the node table, the printout, the cp table and paths."""

from __future__ import annotations

import string
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pytree._checks import flag, whole
from pytree._frame.schema import Variable
from pytree._model import LEAF_TEXT
from pytree._r.layout import format_matrix, format_vector
from pytree._r.numbers import format_number, format_numbers, signif
from pytree._r.text import abbreviate, collation_key
from pytree._rpart.candidates import COMPETITOR, SURROGATE
from pytree._rpart.complexity import COLUMNS
from pytree._view.box_text import in_rows
from pytree._view.conditions import node_conditions

if TYPE_CHECKING:
    from pytree._rpart.model import Rpart

Texts = NDArray[np.object_]

_LETTERS = string.ascii_lowercase + string.ascii_uppercase
_MANY_CLASSES = 5


def require_rpart(function: str, fit: object) -> None:
    if not hasattr(fit, "candidates"):
        raise TypeError(f"{function} needs a fit from rpart(), not a {type(fit).__name__}")


def checked_digits(digits: Any) -> int:
    return whole("digits", digits, low=1, high=22)


def level_length(minlength: Any, pretty: Any) -> int:
    """`minlength` if it is given, and otherwise the one that `pretty` stands for."""
    if minlength is not None:
        return whole("minlength", minlength, low=0)
    return 1 if pretty is None else 4 if pretty is True or pretty is np.True_ else 0


def conditions(
    fit: Rpart, digits: int, minlength: int, named: bool = True, parents: Sequence[int] | None = None
) -> Texts:
    """The text of the condition that leads to each node, with the predictor's name if `named`.

    With `parents`, only the entries of the root and of their children are filled in.
    """
    predictors, digits = fit.schema.predictors, checked_digits(digits)
    wording = cache(lambda column: _level_wording(predictors[column], minlength))
    texts = np.full(len(fit.nodes), "root", object)
    for node, (column, lower, upper, levels) in node_conditions(fit.view(), parents).items():
        variable = predictors[column]
        if levels is not None:
            text = "=" * named + wording(column)(levels)
        else:
            sign, cut = ("< ", upper) if lower is None else (">=", lower)
            assert cut is not None
            text = sign + variable.format_cut(cut, f"{cut:.{digits}g}".replace("inf", "Inf"))
        texts[node] = variable.name + text if named else text
    return texts


def _level_wording(variable: Variable, minlength: int) -> Callable[[Sequence[int]], str]:
    if minlength == 1 and len(variable.levels) <= len(_LETTERS):
        return lambda levels: "".join([_LETTERS[level] for level in levels])
    labels = abbreviate(variable.levels, minlength) if minlength > 1 else variable.levels
    return lambda levels: ",".join([labels[level] for level in levels])


def side_labels(fit: Rpart, digits: int, minlength: int) -> pd.DataFrame:
    nodes, texts = fit.nodes, conditions(fit, digits, minlength, named=False)
    sides = np.where(nodes.is_leaf[:, None], LEAF_TEXT, texts[np.column_stack([nodes.left, nodes.right])])
    return pd.DataFrame(sides, fit.node_numbers, ["left", "right"])


def node_details(fit: Rpart) -> dict[str, NDArray[np.float64]]:
    """The columns of R's `yval2`."""
    if fit.method == "anova":
        return {}
    if not fit.classes:
        return {"1": fit.values, "2": fit.tallies[:, 0]}
    columns = [fit.values + 1.0, *fit.tallies.T[:-1], *fit.probabilities.T]
    details = {f"V{place}": column for place, column in enumerate(columns, 1)}
    return details | {"nodeprob": fit.tallies[:, -1] / fit.masses[0]}


def node_table(fit: Rpart) -> pd.DataFrame:
    columns: dict[str, Any] = {
        "var": np.array([LEAF_TEXT, *fit.schema.names], object)[fit.nodes.column + 1],
        "n": fit.sizes,
        "wt": fit.masses,
        "dev": fit.risks,
        "yval": fit.values + bool(fit.classes),
        "complexity": fit.complexity,
        "ncompete": fit.candidates.per_node(COMPETITOR, len(fit.nodes)),
        "nsurrogate": fit.candidates.per_node(SURROGATE, len(fit.nodes)),
    }
    columns |= {f"yval2.{name}": column for name, column in node_details(fit).items()}
    return pd.DataFrame(columns, fit.node_numbers)


def count_line(fit: Rpart) -> str:
    dropped = len(fit.na_action)
    if not dropped:
        return f"n= {fit.sizes[0]} "
    return f"n={fit.sizes[0]} ({dropped} observation{'s' * (dropped > 1)} deleted due to missingness)"


def printout(fit: Rpart, minlength: int = 0, spaces: int = 2, digits: int = 7) -> str:
    spaces, digits = whole("spaces", spaces, low=0, high=80), checked_digits(digits)
    labels = conditions(fit, digits, whole("minlength", minlength, low=0)).tolist()
    if classes := fit.classes:
        heading = "loss, yval, (yprob)"
        if len(classes) < _MANY_CLASSES:
            shares = format_numbers(fit.probabilities, digits, nsmall=min(digits, 20))
        else:
            shares = [f"{share:.2g}" for share in fit.probabilities.ravel().tolist()]
        pairs = zip(fit.values.tolist(), in_rows(shares, len(classes), " "), strict=True)
        values = [f"{classes[code]} ({row})" for code, row in pairs]
    else:
        heading, values = "deviance, yval", format_numbers(signif(fit.values, digits), digits)
    risks = format_numbers(signif(fit.risks, digits), digits)
    lines = fit.outline(labels, map(str, fit.sizes.tolist()), risks, values, spaces=spaces)
    return f"{count_line(fit)}\n\nnode), split, n, {heading}\n      * denotes terminal node\n\n{lines}"


def cp_text(fit: Rpart, digits: int) -> str:
    table = fit.table
    return format_matrix(table, range(1, len(table) + 1), COLUMNS[: table.shape[1]], digits, na_print="NaN")


def printcp(x: Rpart, digits: int = 5) -> None:
    """Print the predictors that the tree uses, the root's error and `cptable`, as R's ``printcp`` does.

    Examples
    --------
    >>> from pytree import datasets, rpart
    >>> cars = datasets.load("mtcars")
    >>> printcp(rpart("mpg ~ wt", cars, xval=0))
    <BLANKLINE>
    Regression tree:
    rpart("mpg ~ wt", data=cars, xval=0)
    <BLANKLINE>
    Variables actually used in tree construction:
    [1] wt
    <BLANKLINE>
    Root node error: 1126/32 = 35.189
    <BLANKLINE>
    n= 32
    <BLANKLINE>
           CP nsplit rel error
    1 0.63566      0   1.00000
    2 0.14549      1   0.36434
    3 0.01000      2   0.21884
    """
    require_rpart("printcp", x)
    digits, risk, rows = checked_digits(digits), float(x.risks[0]), int(x.sizes[0])
    used = sorted((x.schema.names[column] for column in x.view().used), key=collation_key)
    blocks = [
        f"\n{x.title}:\n{x.call}",
        f"Variables actually used in tree construction:\n{format_vector(used, quote=False)}",
        f"Root node error: {format_number(risk, digits)}/{rows} = {format_number(risk / rows, digits)}",
        count_line(x),
        cp_text(x, digits),
    ]
    print("\n\n".join(blocks))


def path_rpart(tree: Rpart, nodes: Any, pretty: Any = 0, print_it: bool = True) -> dict[int, list[str]]:
    """The conditions on the way from the root to each of `nodes`, by node number.

    `pretty` is as in `labels`. With `print_it`, the paths are printed too.

    Examples
    --------
    >>> from pytree import datasets, rpart
    >>> fit = rpart("Kyphosis ~ Age + Number + Start", datasets.load("kyphosis"))
    >>> path_rpart(fit, 11, print_it=False)
    {11: ['root', 'Start>=8.5', 'Start< 14.5', 'Age>=55']}
    """
    require_rpart("path_rpart", tree)
    print_it, found = flag("print_it", print_it), tree.find_nodes("nodes", nodes)
    routes = {number: _from_root(tree, position) for number, position in found.items()}
    parents = list({parent for route in routes.values() for parent in route[:-1]})
    labels = conditions(tree, 4, level_length(None, pretty), parents=parents)
    paths = {number: labels[route].tolist() for number, route in routes.items()}
    if print_it:
        for number, path in paths.items():
            print(f"\n node number: {number} ", *path, sep="\n   ")
    return paths


def _from_root(fit: Rpart, position: int) -> list[int]:
    upwards, parent = [position], fit.nodes.parent
    while upwards[-1]:
        upwards.append(int(parent[upwards[-1]]))
    return upwards[::-1]
