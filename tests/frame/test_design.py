import copy
import json
import pickle
import random
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from pytree import na_tree_replace
from pytree._frame.model_frame import formula_design, matrix_design
from pytree._frame.plain import schema_from_data, schema_to_data

NA = np.nan
DATA = pd.DataFrame(
    {
        "y": [1, 2, NA, 4, 5, 6],
        "x": [1, NA, 3, 4, NA, 6],
        "g": ["a", "b", "a", None, None, "c"],
        "w": [1.0, 2, 3, 4, 5, 6],
    },
    index=list("uvwxyz"),
)


@pytest.mark.parametrize(
    ("formula", "options", "omitted"),
    [
        ("y ~ x + g", {}, "vwxy"),
        ("y ~ . - x - g", {}, "vwxy"),
        ("y ~ x + g", {"na_action": "pass"}, ""),
        ("y ~ x + g", {"na_action": "rpart"}, "wy"),
        ("y ~ x + g", {"na_action": "rpart", "weights": "w"}, "w"),
        ("y ~ . - w", {"na_action": "rpart"}, "w"),
        ("y ~ . - x", {"na_action": lambda frame: frame.dropna()}, "vwxy"),
        ("y ~ g", {"na_action": na_tree_replace, "weights": "x"}, "vwy"),
        ("y ~ x", {"subset": "w > 2", "na_action": "na.omit"}, "wy"),
    ],
)
def test_rows_left_out(formula, options, omitted):
    design = formula_design(formula, DATA, **options)
    assert "".join(design.omitted) == omitted
    assert_array_equal(design.response, DATA["y"][design.index])


def test_exclude_pads_results_under_repeated_labels():
    design = formula_design("g ~ x", DATA, subset=[5, 1, 5, 0], na_action="exclude")
    padded = design.pad(design.classes(design.response))
    assert "".join(padded.index) == "zvzu"
    assert padded.cat.codes.tolist() == [2, -1, 2, 0]
    assert design.pad(design.table(np.ones((3, 2)), ["p", "q"]))["q"].isna().tolist() == [0, 1, 0, 0]


def test_na_tree_replace_gives_a_level_that_new_gaps_take():
    design = formula_design("y ~ g", DATA.set_axis([0] * 6), na_action=na_tree_replace)
    assert design.schema.predictors[0].levels == ("a", "b", "c", "NA")
    assert design.columns[0].tolist() == [0, 1, 3, 3, 2]
    with pytest.warns(UserWarning, match="'new'"):
        assert_array_equal(design.schema.encode({"g": [None, "new", "b"]}).columns[0], [3, NA, 1])


def test_a_function_may_fill_gaps_and_keeps_a_matrix_response():
    design = formula_design("cbind(w, y) ~ x", DATA, na_action=lambda f: f.fillna(0), matrix_response=True)
    assert design.schema.response.columns == ("w", "y")
    assert design.response[2].tolist() == [3, 0]
    assert design.columns[0].tolist() == [1, 0, 3, 4, 0, 6]


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ .", {"na_action": "fail"}, "'y', 'x', 'g'.*na_roughfix"),
        ("y ~ x", {"na_action": na_tree_replace}, "continuous variable 'x'"),
        ("y ~ x", {"na_action": lambda frame: None}, "must return"),
        ("y ~ x", {"na_action": lambda frame: frame.reset_index()}, "keep the index"),
        ("y ~ w", {"weights": "x"}, "weights must not be missing.*'v', 'y'"),
        ("y ~ w", {"weights": "w - 2"}, "negative.*'u'"),
        ("y ~ w", {"weights": "w * 0"}, "all the weights are 0"),
        ("y ~ w", {"weights": "g"}, "weights must be numbers"),
        ("y ~ w", {"weights": pd.Series(np.ones(6))}, "weights cannot be aligned"),
        ("y ~ w", {"weights": 2}, "a value for each row"),
        ("y ~ w", {"subset": [-1]}, "np.isin"),
        ("y ~ w", {"subset": [6]}, "rows are 0 to 5"),
        ("y ~ w", {"subset": ["u"]}, "index.isin"),
        ("y ~ w", {"subset": [True, False]}, "subset has 2 values"),
        ("y ~ w", {"subset": "w > 9"}, "no rows"),
        ("log(w - 1) ~ x", {}, "infinite in rows 'u'"),
        ("w ~ x + offset(log(w - 1))", {}, "offset.*infinite"),
        ("Surv(w, w > 2) ~ x", {}, "response.*2 columns"),
    ],
)
def test_bad_arguments(formula, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        formula_design(formula, DATA, **options)


@pytest.mark.parametrize(
    "subset", ["x > 3", (DATA["x"] > 3)[::-1], DATA["x"].astype("Float64") > 3, [3, 5], slice(3, None, 2)]
)
def test_forms_of_subset(subset):
    assert formula_design("w ~ g", DATA, "w", subset, "pass").weights.tolist() == [4, 6]


def test_per_row_arguments_may_cover_any_stage():
    design = formula_design("y ~ x", DATA, subset=[5, 1, 3, 0])
    for value in ([6, 4, 1], [6, 2, 4, 1], DATA["w"].to_numpy(), DATA["w"][::-1], "y"):
        assert design.per_row("folds", value).values.tolist() == [6, 4, 1]
    assert design.take([2, 0]).per_row_weights("nwts", "w * 2", DATA).tolist() == [2, 12]
    with pytest.raises(ValueError, match="folds has 2 values"):
        design.per_row("folds", [1, 2])


@pytest.mark.parametrize("values", [[10, 2, 10], [True, False, True], ["b", "a", "b"], [0.5, 2, 0.5]])
def test_classes_equal_the_user_s_values(values):
    data = pd.DataFrame({"y": values, "x": 1})
    design = formula_design("factor(y) ~ x", data)
    assert design.classes(design.response).astype(data["y"].dtype).equals(data["y"])


def test_computed_classes_print_as_in_r_and_equal_booleans():
    design = formula_design("factor(w > 3) ~ 1", DATA)
    classes = design.classes(design.response)
    assert [str(each) for each in classes[2:4]] == ["FALSE", "TRUE"]
    assert (classes == (DATA["w"] > 3)).all()


def test_dropped_levels_are_unseen_but_classes_still_compare():
    data = pd.DataFrame(
        {"y": pd.Categorical(list("ac"), list("abc")), "g": pd.Categorical(list("rq"), list("pqr"))}
    )
    design = formula_design("y ~ g", data).drop_unused_levels()
    assert (design.schema.response.levels, design.columns[0].tolist()) == (("a", "c"), [1, 0])
    assert (design.classes(design.response) == data["y"]).all()
    with pytest.warns(UserWarning, match="'p'"):
        assert_array_equal(design.schema.encode({"g": ["p", "r"]}).columns[0], [NA, 1])


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(50, 6), (70_001, 37)])
def test_training_makes_one_copy_of_its_own(shape, order, dtype):
    array = np.random.default_rng(1).random(shape).astype(dtype, order)
    array[7, 3] = NA
    before = array.copy()
    tracemalloc.start()
    design = formula_design("`0` ~ .", pd.DataFrame(array, copy=False))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.25 * 8 * array.size + 100_000
    assert_array_equal(array, before)
    array[:] = 0
    assert all(column.flags.c_contiguous and column.dtype == np.float64 for column in design.columns)
    assert_array_equal([design.response, *design.columns], np.delete(before, 7, axis=0).T)


def test_encoding_copies_no_doubles_and_skips_unused_columns():
    array = np.ones((9, 2))
    schema = matrix_design({"a": [1], "b": [1], "c": [1]}).schema
    new = schema.encode({"a": array[:, 0], "b": "never read", "c": array[:, 1]}, used=[0, 2])
    assert np.shares_memory(new.columns[2], array) and np.isnan(new.columns[1]).all()
    with pytest.raises(ValueError, match="lacks the column 'b'"):
        schema.encode({"a": 1, "c": 1}, used=[0])


def lookup(values, table):
    return values.map(table)


RICH = DATA.assign(
    day=pd.date_range("2020-01-01", periods=6, tz="Asia/Tokyo"), band=pd.cut(DATA["w"], [0, 2.5, np.inf])
)
RICH_DESIGN = formula_design(
    "band ~ day + factor(day) + g + poly(w, 2) + bs(w) + scale(x) + cut(w, edges) + I(w - mean(w))"
    " + lookup(g, table) + I(g %in% words) + offset(log(d$w))",
    RICH,
    na_action="pass",
    scope={"edges": [0, 3, np.inf], "lookup": lookup, "table": {"a": 1}, "words": {"a", "c"}, "d": RICH},
)


def through_json(schema):
    return schema_from_data(
        json.loads(json.dumps(schema_to_data(schema), allow_nan=False)), {"lookup": lookup}
    )


@pytest.mark.parametrize(
    "clone", [through_json, copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))]
)
def test_a_copied_schema_encodes_as_before(clone):
    schema = clone(RICH_DESIGN.schema)
    assert (schema.predictors, schema.response) == (
        RICH_DESIGN.schema.predictors,
        RICH_DESIGN.schema.response,
    )
    pd.testing.assert_frame_equal(schema.encode(RICH, response=True).model_frame(), RICH_DESIGN.model_frame())


def test_a_saved_schema_needs_its_functions():
    with pytest.raises(ValueError, match=r"functions=\{'lookup'"):
        schema_from_data(schema_to_data(RICH_DESIGN.schema))


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_altered_data_is_refused_or_harmless():
    def places(data):
        for key, value in data.items() if isinstance(data, dict) else enumerate(data):
            yield data, key
            if isinstance(value, (dict, list)):
                yield from places(value)

    saved, draws, refused = json.dumps(schema_to_data(RICH_DESIGN.schema)), random.Random(1), 0
    for _ in range(300):
        data = json.loads(saved)
        holder, key = draws.choice(list(places(data)))
        holder[key] = draws.choice(
            [None, -1, 10**30, 0.5, "", "os.system(x)", [], [[]], {}, {"set": 1}, True]
        )
        try:
            schema = schema_from_data(data, {"lookup": lambda values, table: values.isna()})
            design = schema.encode(RICH, response=True)
        except (ValueError, TypeError):
            refused += 1
            continue
        for variable, column in zip(schema.predictors, design.columns, strict=True):
            assert column.shape == (6,) and not (
                variable.is_factor and (column >= len(variable.levels)).any()
            )
    assert refused > 150
