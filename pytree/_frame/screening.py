"""Warnings and refusals for data that would fit, but not as the user means."""

from __future__ import annotations

import re

import numpy as np
from numpy.typing import NDArray

from pytree._checks import warn
from pytree._formula import limits
from pytree._formula.terms import Terms
from pytree._formula.vector import Vector, level_label, listed
from pytree._frame.schema import Design

_SAMPLE_ROWS = 2_000
_NEARLY_ALL = 0.8
# Text that is all whole numbers is taken for codes, unless it has more values than this.
_MOST_CODES = 20
_PLAIN_NUMBER = re.compile(r"\s*[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?\s*")
# As people and spreadsheets write them: 1,5  1 234.50  $12  12 %  (3.00)
_WRITTEN_NUMBER = re.compile(
    r"[-+\u2212(\s$€£¥']{0,4}[.,]?\d[\d.,'\u2019\s]*+([eE][-+]?\d+)?[-%)\s$€£¥]{0,4}"
)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_WRITTEN_DATE = re.compile(
    rf"""\s*( \d{{4}}[-/.]\d\d?[-/.]\d\d? | \d\d?[-/.]\d\d?[-/.](\d\d){{1,2}}
    | \d\d?[-/. ]{_MONTH}[-/. ](\d\d){{1,2}} | {_MONTH}[ ]\d\d?,?[ ]\d{{4}} )([ T].*)?""",
    re.VERBOSE | re.IGNORECASE,
)
_DIGIT = re.compile(r"\d")
# What read_csv calls a first column that has no heading.
_ROW_LABELS = "`Unnamed: 0`"


def screen_terms(terms: Terms) -> None:
    """Warn if `.` takes in the row labels of a file, which predict well wherever the file was sorted."""
    if _ROW_LABELS not in terms.text and any(node.text == _ROW_LABELS for node in terms.predictors):
        warn(
            f"'.' makes a predictor of {_ROW_LABELS}, which looks like the row labels of a file; "
            "read it with index_col=0, or name the column in the formula to keep it"
        )


def screen_levels(name: str, vector: Vector, predictor: bool = False) -> None:
    """Warn of text that is numbers, dates or a `predictor` that names the rows, and of mistyped levels."""
    labels = list(map(level_label, vector.levels))
    warned = vector.text and any(map(_DIGIT.search, labels)) and _screen_text(name, vector, labels)
    if predictor and vector.text and not warned and _MOST_CODES < len(labels) == len(vector):
        warn(
            f"{name!r} has different text in every row, so it fits any response and predicts nothing; "
            "make it the index or leave it out, or use .astype('category') to keep it"
        )
    if len({label.strip().casefold() for label in labels}) < len(labels):
        groups: dict[str, list[str]] = {}
        for label in labels:
            groups.setdefault(label.strip().casefold(), []).append(label)
        alike = [label for group in groups.values() if len(group) > 1 for label in group]
        warn(
            f"{name!r} has levels that differ only by case or surrounding space, and stay apart: "
            f"{listed(alike, 8)}; to merge them, use .str.strip().str.lower()"
        )


def _screen_text(name: str, vector: Vector, labels: list[str]) -> bool:
    """Warn of text that is nearly all numbers or dates, and say whether it is."""
    sample = vector.values[:: max(1, len(vector) // _SAMPLE_ROWS)]
    codes, counts = np.unique(sample[~np.isnan(sample)].astype(np.intp), return_counts=True)
    seen = [(labels[code], count) for code, count in zip(codes.tolist(), counts.tolist(), strict=True)]

    def share(pattern: re.Pattern[str]) -> float:
        # A mark for a gap, such as "?", may fill many rows, so distinct values count as well as rows.
        matched = [count for label, count in seen if pattern.fullmatch(label)]
        return max(sum(matched) / counts.sum(), len(matched) / len(seen)) if matched else 0

    if share(_WRITTEN_DATE) >= _NEARLY_ALL:
        warn(
            f"{name!r} is text that looks like dates ({listed(labels, 3)}), so it is a factor with "
            f"{len(labels):,} levels; use pd.to_datetime, or .astype('category') to keep it so"
        )
        return True
    if share(_WRITTEN_NUMBER) >= _NEARLY_ALL:
        odd = [label for label in labels if not _PLAIN_NUMBER.fullmatch(label)]
        odd.sort(key=lambda label: bool(_WRITTEN_NUMBER.fullmatch(label)))
        if odd or len(labels) > _MOST_CODES or any("." in label for label in labels):
            cause = f"nearly all numbers, but for {listed(odd)}" if odd else "all numbers"
            warn(
                f"{name!r} is text that is {cause}, so it is a factor with {len(labels):,} levels; use "
                "pd.to_numeric or read_csv's na_values, decimal and thousands, "
                "or .astype('category') to keep it so"
            )
            return True
    return False


def screen_classes(name: str, response: Vector) -> None:
    """Refuse a response that is an identifier, or has too many classes."""
    if len(response.levels) <= limits.IDENTIFIER_CLASSES:
        return
    counts = response.counts()
    classes = np.count_nonzero(counts)
    if classes > limits.IDENTIFIER_CLASSES and 2 * np.count_nonzero(counts == 1) > classes:
        raise ValueError(
            f"the response {name!r} has {classes:,} classes, most of them single rows, so it looks like an "
            "identifier; choose another response or, if it holds numbers, convert it with pd.to_numeric"
        )
    limits.check(
        f"the number of classes in {name!r}", len(counts), limits.CLASSES, "merge or drop the rare ones"
    )


def screen_response(design: Design) -> None:
    """Refuse an infinite response or offset, and a response that has no value at all."""
    if design.schema.response and design.response is not None:
        name = f"the response {design.schema.response.name!r}"
        _refuse_infinite(name, design.response, design)
    if design.offset is not None:
        _refuse_infinite(design.offset_name, design.offset, design)


def screen_scale(design: Design) -> None:
    """Refuse values whose sums would overflow or vanish, and so choose the wrong splits."""
    response, values, weights = design.schema.response, design.response, design.weights
    if weights is not None:
        _check_scale("the largest of the weights", weights.max(), limits.LARGEST_WEIGHT, "the weights")
    if response is None or values is None:
        return
    if not response.is_factor:
        low, high = float(np.fmin.reduce(values, None)), float(np.fmax.reduce(values, None))
        for aspect, size in ("size", max(-low, high)), ("range", high - low):
            what = f"the {aspect} of the response {response.name!r}"
            _check_scale(what, size, limits.RESPONSE_SIZE, "the response")
    if weights is not None and (light := weights * limits.WEIGHT_RATIO < weights.max()).any():
        # Light rows are harmless, unless they alone can decide the splits.
        heavy = values[~light]
        if (heavy == heavy[0]).all() and (values[light & (weights > 0)] != heavy[0]).any():
            raise ValueError(
                "the heaviest rows all have the same response, and the other weights are over "
                f"{limits.WEIGHT_RATIO:g} times smaller, so sums lose them; bring the weights closer together"
            )


def _check_scale(what: str, size: float, limit: float, culprit: str) -> None:
    if size > limit or 0 < size < 1 / limit:
        raise ValueError(
            f"{what} is {size:.3g}, which is too {'large' if size > 1 else 'small'} for sums of squares "
            f"(the limits are {1 / limit:g} and {limit:g}); rescale {culprit}"
        )


def _refuse_infinite(name: str, values: NDArray[np.float64], design: Design) -> None:
    if np.isfinite(values).all():
        return
    rows = np.flatnonzero(np.isinf(values).reshape(design.n_rows, -1).any(axis=1))
    if len(rows):
        raise ValueError(
            f"{name} is infinite in rows {listed(design.index[rows].tolist())}; correct those values or "
            "leave the rows out with subset, and where it is log(0), use log(y + 1)"
        )
    if np.isnan(values).all():
        raise ValueError(f"{name} is missing in every row, which leaves no rows to fit")
