"""A single tree as one SQL expression."""
