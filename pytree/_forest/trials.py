"""Many forests on the same rows, for the functions that tune, select and impute."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytree._checks import reject_unknown
from pytree._forest.assembly import grow_forest
from pytree._forest.fit import GROWTH_ARGUMENTS
from pytree._forest.growth import Drawn, tree_seeds
from pytree._forest.model import Forest
from pytree._forest.rows import passes_missing, read_rows
from pytree._forest.settings import settle
from pytree._frame.model_frame import caller_scope
from pytree._frame.schema import Design
from pytree._progress import Progress
from pytree._r.random import Stream, stream_for

_PASSED_ON = (*GROWTH_ARGUMENTS, "weights", "subset", "na_action")


@dataclass(frozen=True)
class Trials:
    """Grows forests on the same rows, or parts of them, under the arguments that a user passed on."""

    design: Design
    takes_missing: bool
    growth: dict[str, Any]
    stream: Stream | Drawn
    n_jobs: int | None

    @classmethod
    def of(
        cls,
        function: str,
        x: Any,
        y: Any,
        given: dict[str, Any],
        seed: int | None,
        n_jobs: int | None,
        prefix: str = "",
    ) -> Trials:
        reject_unknown(function, given, _PASSED_ON)
        growth, scope = dict(given), caller_scope()
        na_action = growth.pop("na_action", "fail")
        design = read_rows(
            x, y, growth.pop("weights", None), growth.pop("subset", None), na_action, scope, n_jobs, prefix
        )
        if design.response is None:
            raise ValueError(f"{function}() needs a response")
        if growth.get("strata") is not None:
            growth["strata"] = design.per_row(
                "strata", growth["strata"], y if isinstance(x, str) else x, scope
            )
        return cls(design, passes_missing(na_action), growth, stream_for(seed), n_jobs)

    def on_rows(self, rows: NDArray[np.bool_]) -> Trials:
        strata = self.growth.get("strata")
        growth = (
            self.growth if strata is None else self.growth | {"strata": strata.holding(strata.values[rows])}
        )
        return replace(self, design=self.design.take(rows), growth=growth)

    def on_columns(self, columns: NDArray[np.intp]) -> Trials:
        return replace(self, design=with_columns(self.design, columns))

    def grow(self, ntree: int, progress: Progress, call: str = "", trace: int = 0, **changes: Any) -> Forest:
        settings = settle(self.design, self.takes_missing, **(self.growth | changes))
        return grow_forest(
            call, self.design, settings, tree_seeds(self.stream, ntree), self.n_jobs, progress, None, trace
        )


def with_columns(design: Design, columns: NDArray[np.intp]) -> Design:
    schema = replace(design.schema, predictors=tuple(design.schema.predictors[at] for at in columns))
    return replace(design, schema=schema, columns=[design.columns[at] for at in columns])
