from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from pytree import break_factor, cases_tree, tree


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("n", [1, 2, 3, 4, 7])
def test_break_factor_finds_the_best_runs(n, ordered, capsys):
    rng = np.random.default_rng(n)
    x = pd.Series(pd.Categorical(rng.choice(list("abcdefg"), 80), list("abcdefgh"), ordered))
    y = pd.Series(rng.normal(size=80))
    means = y.groupby(x, observed=True).mean()
    levels = (means if ordered else means.sort_values()).index.tolist()

    def squares(runs):
        return sum(y[x.isin(run)].var(ddof=0) * x.isin(run).sum() for run in runs)

    best = min((np.split(levels, list(breaks)) for breaks in combinations(range(1, 7), n - 1)), key=squares)
    assert break_factor(x, y, n).tolist() == [".".join(run) for run in best]
    assert capsys.readouterr().out == f"sum of squares = {squares(best):.7g}\n"


def test_bad_arguments_are_named(iris):
    with pytest.raises(ValueError, match="n must"):
        break_factor(iris["Species"], iris["Petal.Length"], 4)
    with pytest.raises(TypeError, match="y must be numeric"):
        break_factor(iris["Species"], iris["Species"])
    with pytest.raises(ValueError, match="node 4 is not in this tree"):
        cases_tree(tree("Species ~ .", iris), 4)
