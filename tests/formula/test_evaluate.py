import json
import pickle
import weakref
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pytree._formula.evaluate import Evaluator
from pytree._formula.parse import parse_expression
from pytree._formula.vector import level_label
from pytree._frame.model_frame import caller_scope, formula_design
from pytree._frame.tables import read_table

NA = np.nan
# The table of record.R, with a response and some dates.
DATA = pd.DataFrame(
    {
        "x": [-2.5, 0, NA, 0.15, 2.675, 7, 12, 1000, 3, 3],
        "u": [1.5, 9, 4, 0.2, 6, 7.25, 2, 3, 8, 5],
        "n": [1, 2, 1, 2, 2, 1, NA, 2, 1, 1],
        "b": [True, False, True, None, False, True, None, False, True, True],
        "g": ["b", "B", "a", None, "A", "a b", "_z", "10", "9", "a"],
        "o": pd.Categorical.from_codes([0, 2, 1, 0, -1, 2, 2, 1, 0, 0], ["lo", "mid", "hi", "top"], True),
        "y": np.arange(10.0),
        "day": pd.date_range("2020-01-01", periods=10),
    }
)
RECORDED = list(map(json.loads, (Path(__file__).parent / "recorded.jsonl").read_text().splitlines()))

pytestmark = pytest.mark.filterwarnings(
    "ignore:.*(differ only by case|not a number|is undefined):UserWarning"
)


def evaluate(text, **scope):
    return Evaluator(read_table(DATA, "data"), scope=scope).term(parse_expression(text))


def design(terms, **scope):
    return formula_design(f"y ~ {terms}", DATA, na_action="pass", scope=scope)


@pytest.mark.parametrize("case", RECORDED, ids=lambda case: case["text"])
def test_labels_and_values_are_those_of_r(case):
    vector = evaluate(case["text"])
    assert parse_expression(case["text"]).text == case["label"]
    assert list(map(level_label, vector.levels)) == case["levels"]
    assert (vector.kind == "ordered") == case["ordered"]
    wanted = [NA if value == "NA" else float(value) for value in case["values"]]
    assert_allclose(vector.values.ravel("F"), wanted, rtol=1e-12, atol=1e-14)


@pytest.mark.parametrize("case", RECORDED, ids=lambda case: case["text"])
def test_a_row_alone_is_encoded_as_it_was_in_training(case):
    fitted = design(f"I({case['text']})")
    schema = pickle.loads(pickle.dumps(fitted.schema))
    for at, row in enumerate(DATA.to_dict("records")):
        assert_array_equal(np.ravel(schema.encode(row).columns), [column[at] for column in fitted.columns])


@pytest.mark.parametrize(
    ("python", "r"),
    [
        ("np.log(u) ** 2", "log(u)^2"),
        ("x > 0 and not b or u == 9", "x > 0 & !b | u == 9"),
        ("~(x > 0) & True", "!(x > 0)"),
        ("u * 3 % 2 + -u // 2", "(u * 3) %% 2 + (-u) %/% 2"),
        ("u + 1 in [3, 4]", "(u + 1) %in% 3:4"),
        ("g not in ('a', 'b')", "!g %in% c('a', 'b')"),
        ("np.where(b, Q('u'), np.nan)", "ifelse(b, u, NA)"),
        ("np.clip(x, 0, None)", "pmax(x, 0)"),
        ("u / np.std(u) - np.nanmax(x)", "u / (sd(u) * sqrt(0.9)) - 1000"),
        ("u > np.percentile(u, 30)", "u > quantile(u, 0.3)"),
        ("d['u'] + d[['x']] + d$n", "u + x + n"),
        ("day > '2020-01-04'", "y > 3"),
        ("day - min(day)", "y"),
        ("day + 1 == as.Date('2020-01-03')", "y == 1"),
    ],
)
def test_equivalent_spellings(python, r):
    assert_allclose(evaluate(python, d=DATA).values, evaluate(r).values)


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ("log(g)", "in log.g.: x must be numbers, not text"),
        ("lgo(x)", "'lgo' is not a function.*Did you mean 'log'"),
        ("I(x + short)", "'short' must have a value for each of the 10 rows"),
        ("mean(u)", "it is a constant"),
        ("cut(u, x)", "x has a value for each row"),
        ("cut(u, c(1, 1, 2))", "distinct"),
        ("cut(u, 3, rigth = TRUE)", "Did you mean 'right'"),
        ("I(o > 'middle')", "'middle' is not one of the ordered levels"),
        ("I(day > '01/02/2020')", "not a date"),
        ("I(x %in% 1:1e12)", "limit is 10,000,000"),
        ("I(x %in% c(1:4e6, 1:4e6))", "limit is 10,000,000"),
        ("cut(u, 1e9)", "10000"),
        ("poly(u, 26)", "25"),
        ("poly(n, 2)", "distinct"),
        ("bs(u, df = 1e6)", "200"),
        ("Surv(y, u, b)", "not supported"),
        ("Surv(y, u)", "status"),
        ("I(d.x)", r"Write d\$x"),
        ("log(.)", "among the terms"),
    ],
)
def test_errors_name_the_cause(terms, message):
    with pytest.raises((ValueError, TypeError), match=message):
        design(terms, short=[1, 2], d=DATA)


@pytest.mark.parametrize(
    "terms", ["np.load(x)", "np.__class__", "np$pi", "d$shape", "d.to_numpy()", "eval('1')", "len(x)", "x.T"]
)
def test_attributes_and_builtins_are_out_of_reach(terms):
    d = DATA
    with pytest.raises((ValueError, TypeError), match=r"is not a|not a table|has no column"):
        formula_design(f"y ~ {terms}", d, scope=caller_scope())


def test_constants_are_copied_and_the_frame_is_let_go():
    def fit():
        edges, big = np.array([0.0, 5, 10]), np.zeros(5)
        return formula_design("y ~ cut(u, edges)", DATA, scope=caller_scope()), edges, weakref.ref(big)

    fitted, edges, big = fit()
    edges[1] = 1
    assert big() is None
    assert fitted.schema.encode({"u": [2, 6]}).columns[0].tolist() == [0, 1]


def test_a_comprehension_sees_the_variables_around_it():
    shift = 10
    designs = [formula_design("y ~ I(u * k + shift)", DATA, scope=caller_scope()) for k in (1, 2)]
    assert [each.columns[0][1] for each in designs] == [9 + shift, 18 + shift]


def test_a_variable_per_row_must_be_in_newdata_but_a_summary_of_it_need_not():
    fitted = design("z + I(u - mean(w)) + I(u %in% table)", z=np.ones(10), w=np.full(10, 2), table=range(10))
    assert fitted.schema.sources == ("z", "u")
    assert set(fitted.schema.memory.constants) == {"mean(w)", "table"}
    with pytest.raises(ValueError, match="lacks the column 'z'"):
        fitted.schema.encode(DATA)


def test_dollar_terms_read_newdata():
    assert design("d$u + log(u)", d=DATA).schema.encode({"u": 1}).columns == [[1], [0]]
    assert design("d$u + e$u", d=DATA, e=DATA[["u"]] * 2).schema.sources == ("u", "e$u")


def test_own_functions_get_copies_as_series():
    def spoil(values, table, digits):
        mapped = values.map(table).round(digits)
        values[:] = "spoilt"
        return mapped.sort_values()

    fitted = design("spoil(g, prices, digits = 1)", spoil=spoil, prices={"a": 1.26, "b": 2})
    assert_array_equal(fitted.columns[0][:3], [2, NA, 1.3])
    assert fitted.schema.encode({"g": "a"}).columns[0] == 1.3
    assert DATA["g"][0] == "b"


def test_a_new_level_is_unequal_in_a_comparison_and_missing_in_a_factor():
    schema = design("I(g == 'a') + factor(n)").schema
    with pytest.warns(UserWarning, match="factor.n.*never saw.*: 5"):
        assert_array_equal(schema.encode({"g": "new", "n": 5}).columns, [[0], [NA]])


def test_own_functions_see_a_categorical_in_its_training_order():
    data = DATA.assign(h=pd.Categorical(["q", "p"] * 5, ["q", "p"]))
    schema = formula_design("y ~ codes(h)", data, scope={"codes": lambda h: h.cat.codes}).schema
    assert schema.encode({"h": ["p", "new", "q"]}).columns[0].tolist() == [1, 2, 0]
