"""Gradient boosting, as in R's gbm package."""
