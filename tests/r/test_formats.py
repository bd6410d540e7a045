"""Formats, layout and text against the answers that record.R took from R 4.5."""

import gzip
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pytree._r import layout, numbers, text

RECORDED = gzip.decompress(Path(__file__).with_name("answers.jsonl.gz").read_bytes())
CASES = [json.loads(line) for line in RECORDED.splitlines()]


def doubles(texts):
    return np.array([float.fromhex(item) for item in texts])


def bits(values):
    return [float(value + 0.0).hex() for value in values]


def compare(case):
    """Pairs of pytree's answer and R's."""
    x, want = doubles(case.get("x", [])), case["want"]
    columns = [doubles(column) for column in case.get("columns", [])]
    match case["kind"]:
        case "format":
            settings = case["digits"], case["nsmall"]
            yield numbers.format_numbers(x, *settings), want
            yield numbers.format_each(x, *settings), case["each"]
            yield numbers.format_number(x[0], *settings), case["each"][0]
        case "signif":
            yield bits(numbers.signif(x, case["digits"])), bits(doubles(want))
        case "round":
            yield bits(numbers.r_round(x, case["digits"])), bits(doubles(want))
        case "quantile":
            yield bits(numbers.quantile(x, doubles(case["probs"]))), bits(doubles(want))
        case "vector":
            yield layout.format_vector(x), want
        case "summary":
            yield layout.format_summary(x), want
            yield layout.format_summary(x, digits=4), case["rounded"]
        case "named":
            yield layout.format_named(case["names"], x), want
        case "strings":
            yield layout.format_vector(case["labels"]), want
        case "abbreviate":
            yield text.abbreviate(case["labels"], case["minlength"]), want
        case "sort":
            yield sorted(case["labels"], key=text.collation_key), want
        case "matrix":
            yield layout.format_matrix(np.column_stack(columns), case["rows"], case["names"]), want
        case "frame":
            frame = pd.DataFrame(dict(zip(case["names"], columns, strict=True)), case["rows"])
            frame = frame.assign(Label=case["labels"], Count=100_000 * np.arange(1, len(frame) + 1))
            yield layout.format_frame(frame), want


@pytest.mark.parametrize("kind", sorted({case["kind"] for case in CASES}))
def test_recorded_answers(kind):
    pairs = [pair for case in CASES if case["kind"] == kind for pair in compare(case)]
    assert len(pairs) >= 100
    for got, want in pairs:
        assert got == want


@pytest.mark.parametrize(
    ("value", "digits", "want"),
    [
        (100000.0, 7, "1e+05"),
        (100000, 7, "100000"),
        (np.int32(100000), 7, "100000"),
        (123456.0, 7, "123456"),
        (0.0001, 7, "1e-04"),
        (0.0001234, 7, "0.0001234"),
        (-0.0, 7, "0"),
        (0.1 + 0.2, 15, "0.3"),
        (0.1, 22, "0.1000000000000000055511"),
        (5e-324, 7, "4.940656e-324"),
        (1.7976931348623157e308, 7, "1.797693e+308"),
        (float("nan"), 7, "NA"),
    ],
)
def test_one_number(value, digits, want):
    assert numbers.format_number(value, digits) == want


def test_the_quick_digits_equal_exact_decimal_rounding():
    values = np.random.default_rng(1).integers(10_000, 100_000, 20_000) / 1000
    assert numbers.format_each(values, 4) == [f"{value:.4g}" for value in values]


def test_rounding_keeps_the_shape_and_leaves_its_input_alone():
    values = np.asfortranarray([[0.15, 2.675], [1234.5, np.nan]])
    np.testing.assert_array_equal(numbers.signif(values, 3), [[0.15, 2.68], [1230, np.nan]])
    assert values[0, 1] == 2.675
    assert (numbers.signif(0.15, 1), numbers.r_round(0.15, 1), numbers.r_round(2.5)) == (0.2, 0.1, 2)


def test_empty_values():
    assert numbers.format_numbers([]) == []
    assert layout.format_vector(np.empty(0)) == "numeric(0)"
    assert layout.format_vector([]) == "character(0)"
    assert layout.format_frame(pd.DataFrame({"a": []})) == "[1] a\n<0 rows> (or 0-length row.names)"


def test_text_is_escaped_and_measured_as_on_screen():
    assert layout.format_vector(['a"b', "c\nd", None]) == '[1] "a\\"b" "c\\nd" NA    '
    assert text.pad(["東京", "abcde"]) == ["東京 ", "abcde"]
    assert layout.format_matrix([["a", "bbb"]], ["r"], ["x", "y"]) == '  x   y    \nr "a" "bbb"'
