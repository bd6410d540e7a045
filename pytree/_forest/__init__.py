"""Bagging and random forests, after R's randomForest."""
