"""DecTree: quantified factor splits, in-node resampling and fit statistics."""
