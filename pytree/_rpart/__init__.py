"""CART as R's rpart has it: surrogates, priors and losses, rates, and the table of complexities."""
