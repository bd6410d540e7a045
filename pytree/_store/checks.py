"""Whether the parts of a model agree with each other.

Kernels index these arrays without checking bounds, and trust settings that were checked when the model was
fitted. So every length, position and setting that reaches one is checked again here.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytree._boost import distribution, training
from pytree._boost.model import Gbm
from pytree._checks import number, whole
from pytree._core.audit import split_fault
from pytree._core.nodes import FACTOR, LEAF, SPLIT, THIRD, Nodes
from pytree._dectree.growth import ENDINGS
from pytree._dectree.model import DecTree
from pytree._dectree.settings import IMPURITIES
from pytree._forest.model import Forest
from pytree._forest.scores import Scores
from pytree._forest.settings import CLASSIFICATION, REGRESSION, UNSUPERVISED
from pytree._frame.schema import Design, Schema, Variable
from pytree._model import SingleTree
from pytree._rpart.candidates import PRIMARY, SURROGATE
from pytree._rpart.control import rpart_control
from pytree._rpart.methods import choose_method, nonnegative
from pytree._rpart.model import Rpart
from pytree._tree.control import tree_control
from pytree._tree.fit import SPLITS
from pytree._tree.model import Tree

# A range of labels takes no room in a file, so the rows that it claims are limited by those that are there.
_MOST_ROWS_WITHOUT_ARRAYS, _MOST_ROWS_FOR_EACH_KEPT = 10**8, 1000
_LARGEST = 2**31 - 1


def check_model(model: Any) -> None:
    """Raise `ValueError` unless the model is sound. Its fields already have their declared types."""
    _require(type(model) in _CHECKS, "the kind of model")
    _design(model.design)
    _require(model.schema.response or isinstance(model, Forest), "the response")
    _CHECKS[type(model)](model)


def _require(holds: object, part: str) -> None:
    if not holds:
        raise ValueError(f"{part} does not agree with the rest of the model")


def _shaped(record: Any, shape: tuple[int, ...], *names: str, dtype: type | None = None) -> None:
    """Each of these fields that is not None has this shape."""
    for name in names:
        if (array := getattr(record, name)) is not None:
            _require(array.shape == shape and (dtype is None or array.dtype == dtype), name)


def _within(values: NDArray[Any] | None, low: float, end: float, part: str) -> None:
    """All the values are from `low` to just below `end`. NaN is not."""
    _require(values is None or not values.size or low <= values.min() <= values.max() < end, part)


def _codes(values: NDArray[np.float64], variable: Variable) -> None:
    if variable.is_factor:
        present = values[~np.isnan(values)]
        _within(present, 0, len(variable.levels), variable.name)
        _require((present == np.floor(present)).all(), variable.name)


def _design(design: Design) -> None:
    rows, schema, origin = design.n_rows, design.schema, design.origin
    given = len(origin.index) if origin.chosen is None else len(origin.chosen)
    backed = rows if design.response is not None or design.columns else 0
    _require(given <= max(_MOST_ROWS_WITHOUT_ARRAYS, _MOST_ROWS_FOR_EACH_KEPT * backed), "the number of rows")
    _shaped(origin, (given,), "chosen")
    _shaped(origin, (rows,), "kept")
    _within(origin.chosen, 0, len(origin.index), "chosen")
    _within(origin.kept, 0, given, "kept")
    _require(rows == given if origin.kept is None else rows <= given, "the number of rows")
    _require(len(design.columns) in (0, len(schema.predictors)), "the number of columns")
    for variable, column in zip(schema.predictors, design.columns, strict=False):
        _require(column.shape == (rows,), variable.name)
        _codes(column, variable)
    _shaped(design, (rows,), "weights", "offset")
    _within(design.weights, 0, math.inf, "weights")
    if design.response is not None:
        _require(schema.response, "response")
        assert schema.response is not None
        width = len(schema.response.columns)
        _shaped(design, (rows, width) if width else (rows,), "response")
        _require(not np.isinf(design.response).any(), "response")
        _codes(design.response, schema.response)


def _complete(design: Design, columns: bool = False) -> None:
    """The rows have a response, and with `columns` no gaps in their predictors."""
    _require(design.n_rows and design.response is not None, "response")
    parts = [design.response, design.offset, *(design.columns if columns else ())]
    _require(not any(part is not None and np.isnan(part).any() for part in parts), "a missing value")
    _require(design.weights is None or design.weights.any(), "weights")


def _level_counts(schema: Schema) -> list[int]:
    return [len(variable.levels) for variable in schema.predictors]


def _nodes(nodes: Nodes, schema: Schema, n_trees: int) -> None:
    nodes.validate(len(schema.predictors), _level_counts(schema))
    _require(len(nodes.roots) == n_trees, "the number of trees")


def _single_tree(model: SingleTree) -> int:
    """Returns the number of nodes."""
    nodes = model.nodes
    _nodes(nodes, model.schema, 1)
    inner = np.flatnonzero(~nodes.is_leaf)
    _require((nodes.splits["fallback"][inner] != THIRD).all(), "a fallback")
    _require((nodes.left[inner] == inner + 1).all(), "the order of the nodes")
    _require((nodes.right[inner] == nodes.ends[inner + 1]).all(), "the order of the nodes")
    _shaped(model, (model.design.n_rows,), "stops")
    _within(model.stops, 0, len(nodes), "stops")
    return len(nodes)


def _values(model: Any, size: int, n_classes: int, class_type: type) -> None:
    _shaped(model, (size,), "values", dtype=class_type if n_classes else np.float64)
    if n_classes:
        _within(model.values, 0, n_classes, "values")


def _tree(model: Tree) -> None:
    size, n_classes = _single_tree(model), len(model.response.levels)
    _require(not model.response.columns and not len(model.nodes.surrogates), "the kind of tree")
    _require((model.probabilities is not None) == model.response.is_factor == bool(n_classes), "classes")
    _require(not n_classes or model.design.offset is None, "offset")
    _shaped(model, (size,), "sizes", "risks")
    _shaped(model, (size, n_classes), "probabilities")
    _within(model.sizes, 0, math.inf, "sizes")
    _within(model.probabilities, 0, 2, "probabilities")
    _values(model, size, n_classes, np.intp)
    _require(model.split in SPLITS, "split")
    tree_control(**vars(model.control))


def _rpart(model: Rpart) -> None:
    size, rows, parameters = _single_tree(model), model.design.n_rows, model.parameters
    _complete(model.design)
    method, design = choose_method(model.method, model.design)
    _require(method == model.method and design is model.design, "method")
    classes, rates = method == "class", method in ("poisson", "exp")
    given = [getattr(parameters, name) is not None for name in ("prior", "split", "shrink", "method")]
    _require(given == [classes, classes, rates, rates] and (classes or parameters.loss is None), "parms")
    _require({parameters.split, parameters.method} <= {None, 1, 2}, "parms")
    number("shrink", parameters.shrink or 0, low=0)
    n_classes = 0 if parameters.prior is None else len(nonnegative("prior", parameters.prior))
    if classes:
        _require(n_classes <= len(model.response.levels), "prior")
        _within(design.response, 0, n_classes, "response")
        _shaped(parameters, (n_classes,), "prior")
        _shaped(parameters, (n_classes, n_classes), "loss")
        _within(parameters.loss, 0, math.inf, "loss")
    _shaped(model, (size,), "sizes", "masses", "risks", "complexity")
    _shaped(model, (size, n_classes + (classes or rates)), "tallies")
    _shaped(model, (len(model.schema.predictors),), "costs")
    _within(model.costs, math.ulp(0), math.inf, "costs")
    _within(model.sizes, 0, rows + 1, "sizes")
    _within(model.masses, 0, math.inf, "masses")
    _values(model, size, n_classes, np.intp)
    _require(len(model.table) and model.table.shape[1:] in ((3,), (5,)), "table")
    _within(model.table[:, 1], 0, _LARGEST, "table")
    xval = rpart_control(**vars(model.settings))["xval"]
    _require(isinstance(xval, int) or (isinstance(xval, np.ndarray) and xval.shape == (rows,)), "xval")
    _candidates(model)


def _candidates(model: Rpart) -> None:
    found, nodes, counts = model.candidates, model.nodes, _level_counts(model.schema)
    _shaped(found, (len(found.node),), *vars(found))
    _require(found.split.dtype == SPLIT and (found.split["kind"] != LEAF).all(), "candidates")
    _require(not split_fault(found.split, nodes.levels, np.array(counts, np.int32)), "candidates")
    _within(found.role, 0, SURROGATE + 1, "candidates")
    first = np.diff(found.node, prepend=-1) != 0
    _require(np.array_equal(found.node[first], np.flatnonzero(~nodes.is_leaf)), "candidates")
    _require(np.array_equal(first, found.role == PRIMARY), "candidates")
    _require(np.array_equal(found.column[first], nodes.column[found.node[first]]), "candidates")
    widest = max((counts[column] for column in set(found.column.tolist())), default=0)
    _require(widest <= model.csplit_width <= max(counts, default=0), "csplit_width")


def _dec_tree(model: DecTree) -> None:
    size, figures = _single_tree(model), model.figures
    _complete(model.design, columns=True)
    _require(not model.response.columns and model.impfuncname in IMPURITIES, "the kind of tree")
    _shaped(figures, (size,), *(name for name in vars(figures) if name != "value"))
    _shaped(figures, (size, max(model.ncaty, 1)), "value")
    _within(figures.rows, 1, model.n + 1, "rows")
    _within(figures.ending, 0, len(ENDINGS), "ending")
    _within(figures.value if model.ncaty else None, 0, model.n + 1, "value")
    _require(np.isfinite(figures.value).all(), "value")
    _require(not model.ncaty or np.array_equal(figures.value.sum(axis=1), figures.rows), "value")
    _require(np.array_equal(figures.ending > 0, model.nodes.is_leaf), "ending")
    inner = model.nodes.splits[~model.nodes.is_leaf]
    on_factor = np.array(_level_counts(model.schema), np.intp)[inner["column"]] > 0
    _require(np.array_equal(inner["kind"] == FACTOR, on_factor), "the kind of a split")


def _forest(model: Forest) -> None:
    settings, design, response = model.settings, model.design, model.schema.response
    rows, n_columns, n_classes = design.n_rows, len(model.schema.predictors), settings.n_classes
    kind = UNSUPERVISED if response is None else CLASSIFICATION if response.is_factor else REGRESSION
    _require(settings.type == kind and n_classes == (len(response.levels) if response else 2), "type")
    _require(rows and (response is None or not response.columns), "response")
    if response is not None:
        _complete(design, columns=not settings.takes_missing)
    whole("ntree", model.ntree, 1, _LARGEST)
    _forest_settings(model, rows * (1 if response else 2))
    _require((model.nodes is None) == (model.values is None), "values")
    if model.nodes is not None:
        _nodes(model.nodes, model.schema, model.ntree)
        binary = len(model.nodes) == 2 * np.count_nonzero(model.nodes.is_leaf) - model.ntree
        _require(binary and not len(model.nodes.surrogates), "the kind of tree")
        _values(model, len(model.nodes), n_classes, np.int32)
    _shaped(model, (model.ntree, (rows + 7) // 8), "left_out")
    _shaped(model, (model.ntree, rows), "draws")
    _shaped(model, (2,), "coefs")
    _shaped(model, (n_columns,), "gains")
    _shaped(model, (2, n_columns, n_classes + 1), "rises")
    _shaped(model, (n_columns, rows), "local_rises")
    _shaped(model, (rows, rows), "proximities")
    _require((model.scores is None) == (model.left_out is None), "scores")
    if model.scores is not None:
        _scores(model.scores, design, model)
    if (test := model.test) is not None:
        _design(test.design)
        _require(test.design.schema is model.schema and len(test.training_index) == rows, "the test set")
        if test.design.response is not None:
            _complete(test.design)
        _scores(test.scores, test.design, model)
        _shaped(test, (test.design.n_rows, test.design.n_rows + rows), "proximities")


def _forest_settings(model: Forest, rows: int) -> None:
    settings, sizes = model.settings, model.settings.sampsize
    whole("mtry", settings.mtry, 1, len(model.schema.predictors))
    for name in ("nodesize", "n_perm", *(() if settings.maxnodes is None else ("maxnodes",))):
        whole(name, getattr(settings, name), 1, _LARGEST)
    _require((settings.class_weights is None) == (settings.cutoff is None), "classwt")
    _shaped(settings, (settings.n_classes,), "class_weights", "cutoff")
    _within(settings.class_weights, math.ulp(0), math.inf, "classwt")
    _within(settings.cutoff, math.ulp(0), 2, "cutoff")
    _require(sizes.ndim == 1 and sizes.min() >= 0 and 0 < sizes.sum(dtype=np.int64) <= _LARGEST, "sampsize")
    _require(settings.importance or not settings.local_imp, "local_imp")
    _shaped(settings, (rows,), "strata")
    _within(settings.strata, 0, len(sizes), "strata")
    if model.design.columns:  # so it can grow
        strata = np.zeros(rows, np.int32) if settings.strata is None else settings.strata
        weights = model.design.weights
        supply = np.bincount(strata if weights is None else strata[weights > 0], minlength=len(sizes))
        _require(((sizes <= supply) | (settings.replace & (supply > 0))).all(), "sampsize")


def _scores(scores: Scores, design: Design, model: Forest) -> None:
    rows, n_classes = design.n_rows, model.settings.n_classes
    _shaped(scores, (rows,), "fitted", "times")
    _shaped(scores, (rows, n_classes), "votes")
    _shaped(scores, (model.ntree, n_classes + 1), "errors")
    _require((scores.votes is not None) == bool(n_classes), "votes")
    _require((scores.errors is None) == (design.response is None), "errors")
    if n_classes:
        _within(scores.votes, 0, model.ntree + 1, "votes")
        _within(scores.fitted[~np.isnan(scores.fitted) | (scores.times > 0)], 0, n_classes, "fitted")


def _gbm(model: Gbm) -> None:
    settings, design, trees = model.settings, model.design, model.trees
    rows, n_columns, loss = design.n_rows, len(model.schema.predictors), settings.distribution
    _complete(design)
    _require(n_columns and distribution.read_distribution(loss.as_dict()) == loss, "distribution")
    distribution.check_response(design, loss)
    n_classes = len(model.response.levels) if loss.name == "multinomial" else 1
    _require(trees.n_classes == n_classes and model.errors.shape[1:] == (3,), "the number of classes")
    _nodes(trees.nodes, model.schema, model.n_trees * n_classes)
    inner = trees.nodes.splits[~trees.nodes.is_leaf]
    _require(((inner["fallback"] == THIRD) & (inner["high"] == inner["low"] + 1)).all(), "a fallback")
    _shaped(trees, (len(trees.nodes),), "steps", "gains", "weights")
    _shaped(model, (n_classes, rows), "fits")
    _require(not np.isnan(model.fits).any(), "fits")
    _shaped(model, (n_columns, 2), "ranges")
    _shaped(model, (rows,), "groups")
    _within(model.groups, 0, rows, "groups")
    _require((model.groups is not None) == (loss.name == "pairwise"), "groups")
    whole("n_train", model.n_train, 1, rows)
    if model.groups is not None:
        _require(model.n_train in np.cumsum(np.bincount(model.groups)), "n_train")
    whole("interaction_depth", settings.interaction_depth, 1)
    whole("n_minobsinnode", settings.n_minobsinnode, 1)
    number("shrinkage", settings.shrinkage, 0)
    number("bag_fraction", settings.bag_fraction, 0, 1)
    training.check_bag(model.n_train, settings)
    signs = settings.var_monotone
    _require(len(signs) in (0, n_columns) and set(signs) <= {-1, 0, 1}, "var_monotone")
    if (folds := model.folds) is not None:
        _require(folds.error.ndim == folds.rows.ndim == 1 and 0 < len(folds.error) <= model.n_trees, "folds")
        _within(folds.rows, 0, rows, "folds")
        _shaped(folds, (n_classes, len(folds.rows)), "fits")


_CHECKS: dict[type, Any] = {Tree: _tree, Rpart: _rpart, DecTree: _dec_tree, Forest: _forest, Gbm: _gbm}
