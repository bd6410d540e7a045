"""Fuzz `load`: python fuzz/load.py -max_total_time=60

Most inputs alter the contents of a saved model and seal it again, so that they pass the checksums. A file
must be refused with a ValueError, or give a model whose every use succeeds or raises a ValueError.
"""

import io
import math
import sys
import tempfile
import warnings
from contextlib import suppress
from copy import deepcopy
from pathlib import Path

import atheris
import numpy as np
from contents import Contents

import pytree as pt

with atheris.instrument_imports():
    from pytree._store import archive, checks, records  # noqa: F401  (`load` imports them on first use)

rng = np.random.default_rng(0)
DATA = pt.datasets.load("Carseats")[["Sales", "Price", "Age", "ShelveLoc", "US"]][:70]
DATA = DATA.assign(event=rng.integers(0, 2, 70), Sales=DATA["Sales"] + 1).set_axis(list(map(str, range(70))))
GAPS = DATA.assign(Price=DATA["Price"].mask(rng.random(70) < 0.2))
QUICK = {"seed": 1, "n_jobs": 1}
FOREST, BOOST = {"ntree": 3, **QUICK}, {"n_trees": 3, "n_minobsinnode": 3, "interaction_depth": 2, **QUICK}
SCALARS = [None, True, 0, 1, -1, 2, 3, 71, 2**31, 2**64, 0.5, 1e308, "", "x", "class", "factor", [], {}, [0]]
SCALARS += [{"float": "nan"}, {"float": "inf"}, {"index": 0}, {"schema": 0}, {"tuple": [1]}]
NUMBERS = [0, 1, -1, 2, 3, 5, 69, 70, 1000, 2**31 - 1, -(2**31), 0.5, 1e300, 1e-300, math.nan, math.inf]


def fits():
    yield pt.tree("ShelveLoc ~ .", GAPS, "Age", na_action="pass")
    yield pt.tree("Sales ~ scale(Price) + cut(Age, 3) + US", GAPS, subset="Age > 26", na_action="exclude")
    yield pt.rpart("US ~ .", GAPS, minsplit=6, parms={"loss": [[0, 1], [2, 0]]}, cost=[1] * 5, **QUICK)
    yield pt.rpart("Surv(Sales, event) ~ .", GAPS, "Age", minsplit=9, **QUICK)
    yield pt.dec_tree("ShelveLoc ~ .", DATA, maxdepth=3, print=0)
    yield pt.dec_tree("Sales ~ .", DATA, maxdepth=3, majestic=1, print=0, seed=1)
    yield pt.random_forest("Sales ~ .", GAPS, DATA[:5], DATA["Sales"][:5], na_action="pass", **FOREST)
    yield pt.random_forest("US ~ .", DATA, sampsize=[9, 9], local_imp=True, proximity=True, **FOREST)
    yield pt.random_forest(DATA, keep_inbag=True, **FOREST)
    yield pt.gbm("ShelveLoc ~ .", GAPS, "multinomial", "Age", cv_folds=2, **BOOST)
    yield pt.gbm("Surv(Sales, event) ~ .", GAPS, "coxph", train_fraction=0.8, **BOOST)
    yield pt.gbm("event ~ Price + US", GAPS, {"name": "pairwise", "group": "ShelveLoc"}, **BOOST)


USES = {
    "Tree": [
        lambda fit: fit.predict(GAPS, split=True),
        lambda fit: pt.prune_tree(fit, best=2).frame,
        lambda fit: pt.cv_tree(fit, K=2, **QUICK),
        lambda fit: str(fit.summary()),
    ],
    "Rpart": [
        lambda fit: pt.xpred_rpart(fit, 2, **QUICK),
        lambda fit: str(fit.prune(0.05).summary()),
        lambda fit: (fit.residuals(), fit.csplit, fit.frame),
    ],
    "DecTree": [lambda fit: (fit.node, fit.bic, fit.fimport)],
    "Forest": [
        lambda fit: fit.settings.n_perm * fit.settings.sampsize.sum() < 1e6 and pt.grow(fit, 1, **QUICK),
        lambda fit: fit.predict(GAPS, predict_all=True, nodes=True, proximity=True),
        lambda fit: (pt.get_tree(fit, 0), pt.importance(fit), fit.confusion, fit.local_importance),
        lambda fit: pt.partial_plot(fit, DATA[:9], "ShelveLoc", plot=False),
    ],
    "Gbm": [
        lambda fit: pt.gbm_more(fit, 1, verbose=False, **QUICK),
        lambda fit: fit.plot([0, 1], continuous_resolution=3, return_grid=True),
        lambda fit: pt.permutation_test_gbm(fit, 2, **QUICK),
        lambda fit: (pt.pretty_gbm_tree(fit), fit.c_splits, fit.cv_fitted),
    ],
}
EXPORTS = [lambda fit: (fit.rules(), fit.explain(GAPS), fit.to_dot(), fit.to_sql())]
COMMON = [str, lambda fit: fit._repr_html_(), lambda fit: fit.predict(GAPS), lambda fit: fit.predict()]


def places(value):
    """Each container and key of nested JSON."""
    for key, item in value.items() if isinstance(value, dict) else enumerate(value[:6]):
        yield value, key
        if isinstance(item, (dict, list)):
            yield from places(item)


def alter_json(source, contents):
    spots = list(places(contents.body))
    holder, key = source.PickValueInList(spots)
    way = source.ConsumeIntInRange(0, 5)
    if way == 0:
        del holder[key]
    elif way == 1:
        other, name = source.PickValueInList(spots)
        holder[key], other[name] = deepcopy(other[name]), deepcopy(holder[key])
    else:
        holder[key] = deepcopy(source.PickValueInList(SCALARS))


def alter_array(source, contents):
    name = source.PickValueInList(list(contents.members))
    array, way = np.load(io.BytesIO(contents.members[name])), source.ConsumeIntInRange(0, 9)
    cells = array[source.PickValueInList(list(array.dtype.names))] if array.dtype.names else array
    if way < 3:
        array = np.ascontiguousarray([array[1:], array[::-1], array[..., None]][way])
    elif way == 3 and not array.dtype.names:
        array = array.astype(source.PickValueInList(["i4", "i8", "f4", "f8", "u1", "?", ">f8"]))
    elif cells.size:
        where = (
            ... if way == 4 else np.unravel_index(source.ConsumeIntInRange(0, cells.size - 1), cells.shape)
        )
        cells[where] = np.array(source.PickValueInList(NUMBERS)).astype(cells.dtype)
    np.save(buffer := io.BytesIO(), array)
    contents.members[name] = buffer.getvalue()


def alter_bytes(source, data):
    start = source.ConsumeIntInRange(0, len(data))
    patch = source.ConsumeBytes(source.ConsumeIntInRange(1, 4))
    return data[:start] + patch + data[start + len(patch) :]


def test_one(data):
    source = atheris.FuzzedDataProvider(data)
    contents, mode = deepcopy(source.PickValueInList(SAVED)), source.ConsumeIntInRange(0, 9)
    for _ in range(source.ConsumeIntInRange(1, 2) * (mode > 1)):
        source.PickValueInList([alter_json, alter_array])(source, contents)
    if mode == 1:
        name = source.PickValueInList(list(contents.members))
        contents.members[name] = (
            alter_bytes(source, contents.members[name][:128]) + contents.members[name][128:]
        )
    path = contents.write()
    if mode == 0:
        path.write_bytes(alter_bytes(source, path.read_bytes()))
    try:
        fit = pt.load(path)
    except ValueError:
        return
    for use in [*COMMON, *USES[type(fit).__name__], *EXPORTS * hasattr(fit, "rules")]:
        try:
            with suppress(ValueError):
                use(fit)
        except TypeError as error:
            if "convert it" not in str(error):  # the data no longer suits the kinds of the predictors
                raise


warnings.simplefilter("ignore")
FOLDER = tempfile.TemporaryDirectory()
SAVED = [Contents(fit, Path(FOLDER.name, "model"), keep) for fit in fits() for keep in (True, True, False)]

if __name__ == "__main__":
    atheris.Setup([*sys.argv, "-len_control=0", "-max_len=32"], test_one)
    atheris.Fuzz()
