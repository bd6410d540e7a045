"""R's tree, rpart, randomForest, gbm and DecTree for Python."""

from pytree import datasets
from pytree._frame.missing import na_tree_replace
from pytree._r.random import rnorm, runif, sample, set_seed
from pytree._rpart.plots import meanvar, plotcp, rpart_plot, rsq_rpart
from pytree._tree.control import tree_control
from pytree._tree.cross_validation import cv_tree
from pytree._tree.fit import tree
from pytree._tree.lecture import break_factor, cases_tree
from pytree._tree.model import misclass_tree
from pytree._tree.plots import cplot, partition_tree, tile_tree
from pytree._tree.pruning import prune_misclass, prune_tree, snip_tree

__all__ = [
    "break_factor",
    "cases_tree",
    "cplot",
    "cv_tree",
    "datasets",
    "meanvar",
    "misclass_tree",
    "na_tree_replace",
    "partition_tree",
    "plotcp",
    "prune_misclass",
    "prune_tree",
    "rnorm",
    "rpart_plot",
    "rsq_rpart",
    "runif",
    "sample",
    "set_seed",
    "snip_tree",
    "tile_tree",
    "tree",
    "tree_control",
]
