"""R's tree, rpart, randomForest, gbm and DecTree for Python."""

from pytree import datasets
from pytree._boost.dependence import interact_gbm
from pytree._boost.diagnostics import basehaz_gbm, calibrate_plot
from pytree._boost.fit import gbm, gbm_fit, gbm_more
from pytree._boost.influence import permutation_test_gbm, relative_influence
from pytree._boost.performance import gbm_perf
from pytree._boost.report import pretty_gbm_tree
from pytree._dectree.fit import dec_tree
from pytree._dectree.plots import plot2d_dt, plot_dt
from pytree._forest.diagnostics import class_center, margin, mds_plot, outlier
from pytree._forest.fit import random_forest
from pytree._forest.importance import importance, var_imp_plot
from pytree._forest.impute import na_roughfix, rf_impute
from pytree._forest.merging import combine, grow
from pytree._forest.partial import partial_plot
from pytree._forest.selection import rfcv
from pytree._forest.structure import get_tree, treesize, var_used
from pytree._forest.tuning import tune_rf
from pytree._frame.missing import na_tree_replace
from pytree._r.random import rnorm, runif, sample, set_seed
from pytree._rpart.charts import meanvar, plotcp, rsq_rpart
from pytree._rpart.control import rpart_control
from pytree._rpart.fit import rpart
from pytree._rpart.plots import rpart_plot
from pytree._rpart.pruning import prune_rpart, snip_rpart
from pytree._rpart.report import path_rpart, printcp
from pytree._rpart.rules import rpart_rules
from pytree._rpart.xpred import xpred_rpart
from pytree._store.files import load, save
from pytree._tree.control import tree_control
from pytree._tree.cross_validation import cv_tree
from pytree._tree.fit import tree
from pytree._tree.lecture import break_factor, cases_tree
from pytree._tree.model import misclass_tree
from pytree._tree.plots import cplot, partition_tree, tile_tree
from pytree._tree.pruning import prune_misclass, prune_tree, snip_tree

__all__ = [
    "basehaz_gbm",
    "break_factor",
    "calibrate_plot",
    "cases_tree",
    "class_center",
    "combine",
    "cplot",
    "cv_tree",
    "datasets",
    "dec_tree",
    "gbm",
    "gbm_fit",
    "gbm_more",
    "gbm_perf",
    "get_tree",
    "grow",
    "importance",
    "interact_gbm",
    "load",
    "margin",
    "mds_plot",
    "meanvar",
    "misclass_tree",
    "na_roughfix",
    "na_tree_replace",
    "outlier",
    "partial_plot",
    "partition_tree",
    "path_rpart",
    "permutation_test_gbm",
    "plot2d_dt",
    "plot_dt",
    "plotcp",
    "pretty_gbm_tree",
    "printcp",
    "prune_misclass",
    "prune_rpart",
    "prune_tree",
    "random_forest",
    "relative_influence",
    "rf_impute",
    "rfcv",
    "rnorm",
    "rpart",
    "rpart_control",
    "rpart_plot",
    "rpart_rules",
    "rsq_rpart",
    "runif",
    "sample",
    "save",
    "set_seed",
    "snip_rpart",
    "snip_tree",
    "tile_tree",
    "tree",
    "tree_control",
    "treesize",
    "tune_rf",
    "var_imp_plot",
    "var_used",
    "xpred_rpart",
]
