"""Fit a tree, cross-validate its sizes, prune it and print it."""

import pandas as pd

from pytree import cv_tree, datasets, prune_misclass, tree

seats = datasets.load("Carseats")
fit = tree("factor(Sales > 8) ~ . - Sales", seats)
print(fit.summary())

cv = cv_tree(fit, FUN=prune_misclass, seed=7)
print("\nErrors in ten-fold cross-validation:")
print(pd.DataFrame([cv.size, cv.dev], ["leaves", "errors"]).astype(int).to_string(header=False))

print("\nPruned to 9 leaves:")
print(prune_misclass(fit, best=9))
