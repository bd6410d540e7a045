"""Files of every format version open, and print and predict as they did when they were saved."""

import json
from pathlib import Path

import numpy as np
import pytest

from pytree import load
from pytree._store.archive import VERSION
from tools.saved_models import predictions


@pytest.mark.parametrize("version", range(1, VERSION + 1))
@pytest.mark.parametrize("learner", ["tree", "rpart", "dec_tree", "forest", "gbm"])
def test_a_kept_file_opens(version, learner):
    path = Path(__file__).with_name(f"version-{version}") / f"{learner}.pytree"
    fit, expected = load(path), json.loads(path.with_suffix(".json").read_text("utf-8"))
    assert str(fit).split("\n") == expected["printout"]
    np.testing.assert_array_equal(predictions(fit), expected["predictions"])
