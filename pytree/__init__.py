"""R's tree, rpart, randomForest, gbm and DecTree for Python."""
