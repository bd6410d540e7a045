"""R's tree, rpart, randomForest, gbm and DecTree for Python."""

from pytree import datasets
from pytree._frame.missing import na_tree_replace
from pytree._r.random import rnorm, runif, sample, set_seed

__all__ = [
    "datasets",
    "na_tree_replace",
    "rnorm",
    "runif",
    "sample",
    "set_seed",
]
