"""A tree as rules, SQL, dot and HTML."""
