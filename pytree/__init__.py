"""R's tree, rpart, randomForest, gbm and DecTree for Python."""

from pytree import datasets
from pytree._r.random import rnorm, runif, sample, set_seed

__all__ = [
    "datasets",
    "rnorm",
    "runif",
    "sample",
    "set_seed",
]
