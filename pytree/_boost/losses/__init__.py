"""What each distribution adds to boosting: its gradient, its leaf values and its deviance."""
