"""R's rpart package."""
