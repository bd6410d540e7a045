import copy
import pickle

import pytest

from pytree._formula import limits
from pytree._formula.parse import parse_expression, parse_formula
from pytree._formula.syntax import Literal, Name
from pytree._formula.terms import read_terms

COLUMNS = ("y", "a", "b", "c d")


def labels(nodes):
    return [node.label for node in nodes]


@pytest.mark.parametrize(
    "name", ["a.b", "c d", "0", "", "TRUE", "not", "and", "a`b\\", "風速", "आयु", "a\nb", ".5"]
)
def test_any_name_or_string_parses_back(name):
    assert parse_expression(Name(name).text).name == name
    assert parse_expression(Literal(name).text).value == name


@pytest.mark.parametrize("value", [0.1 + 0.2, 1e-320, 1e5, 123456789012345678.0, float("inf")])
def test_numbers_parse_back_exactly(value):
    assert parse_expression(Literal(value).text).value == value


def test_marks_copied_from_typeset_notes():
    assert parse_formula("y\u02c62 \u223c . \u2212 I(g == \u201ca\u201d)") == parse_formula(
        "y^2 ~ . - I(g == 'a')"
    )


@pytest.mark.parametrize(
    ("formula", "predictors", "removed"),
    [
        ("y ~ .", ["a", "b", "c d"], []),
        ("log(y / a) ~ .", ["b", "c d"], []),
        ("y ~ b + . - a - 1", ["b", "c d"], ["a"]),
        ("y ~ a - a + b + a", ["b", "a"], []),
        ("y ~ . - (a + b) + log(a)", ["c d", "log(a)"], ["a", "b"]),
        ("y ~ a * b - b:a", ["a", "b"], []),
        ("y ~ a^3 + a:a + 0", ["a"], []),
        ("y ~ -a + b", ["b"], ["a"]),
        ("y ~ 1", [], []),
    ],
)
def test_term_algebra(formula, predictors, removed):
    terms = read_terms(formula, COLUMNS, False)
    assert (labels(terms.predictors), labels(terms.removed)) == (predictors, removed)


@pytest.mark.parametrize("right", ["a:b", "a * b", "a / b", "a %in% b", ".^2"])
def test_interactions_are_refused_or_stand_for_their_variables(right):
    with pytest.raises(ValueError, match="interaction"):
        read_terms(f"y ~ {right}", COLUMNS[:3], False)
    assert sorted(labels(read_terms(f"y ~ {right}", COLUMNS[:3], True).predictors)) == ["a", "b"]


def test_the_response_is_dropped_from_the_right():
    with pytest.warns(UserWarning, match="also on the right"):
        assert labels(read_terms("y ~ y + a", COLUMNS, False).predictors) == ["a"]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y - a", "has no ~"),
        ("~ a", "no response"),
        ("y ~", "but it ends"),
        ("y ~ c d", "back quotes"),
        ("y ~ a, b", r"join terms with \+"),
        ("y ~ log(a", r"expected '\)'"),
        ("y ~ `a", "never closed"),
        ("y ~ I(1 < a < 2)", "do not chain"),
        ("y ~ a[1]", "subset="),
        ("y ~ a + 2", "2 is not a term"),
        ("y ~ a^0.5", r"inside I\(\)"),
        ("y ~ " + "(" * 10_000, "nesting"),
        ("y ~ a" + " + a - b" * 1000, "nesting"),
        ("y ~ " + "a" * limits.FORMULA_LENGTH, "length"),
        ("y ~ (" + "+".join(f"x{at}" for at in range(99)) + ")^99", "interaction terms"),
    ],
    ids=lambda text: text[:20],
)
def test_malformed_formulas(formula, message):
    with pytest.raises(ValueError, match=message):
        read_terms(formula, COLUMNS, True)


def test_long_runs_do_not_nest_and_the_deepest_tree_can_be_copied():
    names = [f"x{at}" for at in range(3000)]
    assert labels(read_terms("y ~ " + " + ".join(names), (), False).predictors) == names
    deep = parse_expression("f(" * limits.NESTING + "x" + ")" * limits.NESTING)
    assert pickle.loads(pickle.dumps(deep)) == copy.deepcopy(deep) == deep
