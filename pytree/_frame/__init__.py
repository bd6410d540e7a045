"""From tables to the arrays that learners read, and from results back to labelled rows."""
