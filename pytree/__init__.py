"""R's tree, rpart, randomForest, gbm and DecTree for Python."""

from pytree._r.random import rnorm, runif, sample, set_seed

__all__ = [
    "rnorm",
    "runif",
    "sample",
    "set_seed",
]
