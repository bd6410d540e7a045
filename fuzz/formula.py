"""Fuzz the formula parser and interpreter: ``python fuzz/formula.py -max_total_time=30``.

Any text must give a design, a ValueError or a TypeError. Whatever parses must print as text that parses to
the same tree, and whatever fits must encode its own rows again, one by one and from a saved schema.
"""

import json
import sys
import warnings

import atheris
import numpy as np
import pandas as pd

with atheris.instrument_imports(include=["pytree._formula", "pytree._frame"]):
    from pytree._formula.functions import FUNCTIONS
    from pytree._formula.parse import parse_expression
    from pytree._formula.syntax import PRECEDENCE
    from pytree._frame.model_frame import formula_design
    from pytree._frame.plain import schema_from_data, schema_to_data

DATA = pd.DataFrame(
    {
        "y": [1.0, 2, 3, 4, 5, 6],
        "x": [-1.5, 0, np.nan, 2, 2, 7],
        "n": [1, 2, 1, 2, 3, 1],
        "b": [True, False, True, True, False, True],
        "g": ["a", "b", None, "1", "a", "c"],
        "o": pd.Categorical(list("abcabc"), list("cbad"), ordered=True),
        "t": pd.date_range("2020-01-01", periods=6, freq="31h"),
        "z": pd.date_range("2020-01-01", periods=6, tz="Europe/Paris"),
    }
)
SCOPE = {"k": 2, "v": [0, 2, 9], "words": ["a", "b"], "d": DATA, "same": lambda value: value}
ATOMS = [*DATA.columns, *DATA.columns, *SCOPE, "d$x", ".", "0", "1", "2", "3", "0.5", "1e9", "Inf", "NA"]
ATOMS += ["NULL", "TRUE", "F", "'a'", "'2020-01-03'", "c()"]
OPERATORS = [*PRECEDENCE, "**", "%", "//", "and", "or", "in", "not in"]
NAMES = [*FUNCTIONS, "same", "offset"]
KEYWORDS = ["labels", "levels", "na.rm", "df", "knots", "right", "raw", "degree", "by", "x", "Boundary.knots"]


def expression(source, depth):
    def pick(options):
        return options[source.ConsumeIntInRange(0, len(options) - 1)]

    shape = source.ConsumeIntInRange(0, 7) if depth else 0
    if shape < 3:
        return pick(ATOMS)
    if shape == 3:
        return f"{expression(source, depth - 1)} {pick(OPERATORS)} {expression(source, depth - 1)}"
    if shape == 4:
        return pick(["-", "!", "not ", "~", "", ""]) + pick(["({})", "{}"]).format(
            expression(source, depth - 1)
        )
    arguments = [expression(source, depth - 1) for _ in range(pick([1, 1, 1, 2, 2, 3, 0]))]
    if shape == 5:
        arguments.append(f"{pick(KEYWORDS)} = {expression(source, depth - 1)}")
    return f"{pick(NAMES)}({', '.join(arguments)})"


def shape_of(node):
    return [(type(each), each.text) for each in node.walk()]


def check(formula):
    try:
        node = parse_expression(formula.partition("~")[2])
    except ValueError:
        pass
    else:
        assert shape_of(parse_expression(node.text)) == shape_of(node)
    try:
        design = formula_design(
            formula, DATA, None, None, "pass", SCOPE, interactions=True, matrix_response=True
        )
    except (ValueError, TypeError):
        return
    design.model_frame()
    saved = json.loads(json.dumps(schema_to_data(design.schema), allow_nan=False))
    for rows in (slice(None), slice(2, 3), slice(3, 4), slice(0)):
        again = schema_from_data(saved, SCOPE).encode(DATA[rows], response=True)
        for new, old in zip(
            [again.response, *again.columns], [design.response, *design.columns], strict=True
        ):
            np.testing.assert_array_equal(new, old[rows])


def test_one(data):
    source = atheris.FuzzedDataProvider(data)
    mode = source.ConsumeIntInRange(0, 4)
    if mode == 0:
        formula = "y ~" + source.ConsumeUnicodeNoSurrogates(60)
    else:
        formula = ["{} ~ x", "y ~ {}", "y ~ I({})", "y ~ {}"][mode - 1].format(expression(source, 3))
    try:
        check(formula)
    except Exception as error:
        error.add_note(f"formula: {formula!r}")
        raise


if __name__ == "__main__":
    warnings.simplefilter("error")
    warnings.simplefilter("ignore", UserWarning)
    atheris.Setup(sys.argv, test_one)
    atheris.Fuzz()
