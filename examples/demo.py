"""Fit a tree, choose its size by cross-validation, prune it and print it."""

from pytree import cv_tree, datasets, prune_misclass, tree

seats = datasets.load("Carseats")
fit = tree("factor(Sales > 8) ~ . - Sales", seats)
print(fit.summary())

cv = cv_tree(fit, FUN=prune_misclass, seed=7)
errors, size = min(zip(cv.dev, cv.size, strict=True))
print(f"\nTen-fold cross-validation favours {size} leaves, with {errors:.0f} errors in {len(seats)} rows.\n")
print(prune_misclass(fit, best=size))
