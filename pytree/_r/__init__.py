"""The parts of base R that its answers depend on: the random stream, number formats and table layout."""
