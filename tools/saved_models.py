"""Write the saved models that every later release must open: python tools/saved_models.py

They go to tests/store/version-N, for the current format version N, each with what it printed and predicted.
Files of a version that has been released must never be written again.
"""

import json
from pathlib import Path

import pandas as pd

import pytree as pt
from pytree._store.archive import VERSION

FORMULA = "Sales ~ log(Price) + scale(Age) + cut(Income, 3) + ShelveLoc + US"
CLASSES = "ShelveLoc ~ Sales + Price + US"


def rows():
    """The table to fit, whose first rows are then predicted."""
    seats = pt.datasets.load("Carseats")[:120]
    return seats.assign(Price=seats["Price"].mask(seats.index % 9 == 4))


def predictions(fit):
    """A column of numbers for each class, or for the mean."""
    new = rows()[:20]
    predicted = fit.predict(new, "prob") if hasattr(fit, "node") else fit.predict(new)
    return pd.DataFrame(predicted).to_numpy(float).tolist()


def main():
    data = rows()
    fits = {
        "tree": pt.tree(FORMULA, data, na_action="exclude"),
        "rpart": pt.rpart(CLASSES, data, seed=1),
        "dec_tree": pt.dec_tree(CLASSES, data, maxdepth=3, print=0),
        "forest": pt.random_forest(
            FORMULA, data, data[:5], data["Sales"][:5], 5, importance=True, na_action="pass", seed=1
        ),
        "gbm": pt.gbm(CLASSES, data, "multinomial", n_trees=5, interaction_depth=2, cv_folds=2, seed=1),
    }
    folder = Path(__file__).parents[1] / "tests" / "store" / f"version-{VERSION}"
    folder.mkdir(exist_ok=True)
    for name, fit in fits.items():
        pt.save(fit, folder / f"{name}.pytree", keep_data=name in ("rpart", "forest"))
        expected = {"printout": str(fit).split("\n"), "predictions": predictions(fit)}
        (folder / f"{name}.json").write_text(json.dumps(expected, indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main()
