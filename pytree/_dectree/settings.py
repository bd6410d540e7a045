"""DecTree's settings, checked alone and against the data."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields, replace
from typing import Any

from pytree._checks import choice, flag, number, warn, whole
from pytree._frame.schema import Schema

IMPURITIES = {
    "gini": "Gini impurity",
    "entropy": "entropy",
    "misclass": "misclassified rows",
    "squares": "sum of squares",
}
_OTHER_NAMES = {
    **dict.fromkeys(("misclassification", "mis.match", "mis_match"), "misclass"),
    **dict.fromkeys(("squared_error", "sq.loss", "sq_loss"), "squares"),
}
# The widest searches: every subset of a factor's levels, and every division of the classes.
MOST_LEVELS, MOST_CLASSES = 31, 20
MOST_REPEATS, MOST_PERCENT = 1_000_000, 1000
_MAJESTIC_ONLY = ("nrep_m", "psample_m", "rf", "nxvar_m", "min_left_m", "max_right_m", "minnobs_m")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The arguments of `dec_tree` that shape a fit. A limit of None is no limit."""

    impfuncname: str = "gini"
    majestic: int = 0
    method: int = 4
    app: int = 0
    maxapp: int = 12
    maxncut: int | None = 50
    switch: int = 0
    eps: float = 0
    minnobs: int = 1
    maxdepth: int | None = 10
    maxdivide: int | None = 500
    minp: float = 1e-4
    nrep_m: int = 50
    psample_m: float = 100
    rf: int = 0
    nxvar_m: int | None = None
    min_left_m: float = 0.5
    max_right_m: float = 0.5
    minnobs_m: int = 10

    def checked(self) -> Settings:
        """The same settings as plain numbers, if each is in its range."""
        made = Settings(
            impfuncname=_impurity(self.impfuncname),
            majestic=level("majestic", self.majestic, 5),
            method=whole("method", self.method, 0, 4),
            app=level("app", self.app, 9),
            maxapp=whole("maxapp", self.maxapp, 2),
            maxncut=_limit("maxncut", self.maxncut, 1),
            switch=int(flag("switch", self.switch)),
            eps=number("eps", self.eps, 0, 1),
            minnobs=whole("minnobs", self.minnobs, 0),
            maxdepth=_limit("maxdepth", self.maxdepth, 0),
            maxdivide=_limit("maxdivide", self.maxdivide, 0),
            minp=number("minp", self.minp, 0, 1),
            nrep_m=whole("nrep_m", self.nrep_m, 1, MOST_REPEATS),
            psample_m=number("psample_m", self.psample_m, 0, MOST_PERCENT),
            rf=int(flag("rf", self.rf)),
            nxvar_m=None if self.nxvar_m is None else whole("nxvar_m", self.nxvar_m, 1),
            min_left_m=number("min_left_m", self.min_left_m, 0, 1),
            max_right_m=number("max_right_m", self.max_right_m, 0, 1),
            minnobs_m=whole("minnobs_m", self.minnobs_m, 0),
        )
        if made.app not in (0, 1, 9):
            raise ValueError(
                f"app must be 0 (quantify the levels), 1 or 9 (try every subset), not {made.app}"
            )
        if not made.psample_m:
            raise ValueError("psample_m is a percentage of a node's rows, and must be above 0; try 100")
        idle = [name for name in made.changes() if name in _MAJESTIC_ONLY]
        if idle and not made.majestic:
            warn(f"only a majestic tree uses {', '.join(idle)}; pass majestic=1 to grow one")
        elif made.nxvar_m and not made.rf:
            warn("nxvar_m has no effect unless columns are drawn; pass rf=1 to draw them")
        return made

    def changes(self) -> dict[str, Any]:
        """The settings that are not the defaults."""
        return {name: value for name, default in _DEFAULTS if (value := getattr(self, name)) != default}

    def suited_to(self, schema: Schema) -> Settings:
        """Settle the defaults that depend on the data, and refuse a search that is too wide for it."""
        assert schema.response is not None
        name, n_classes, n_columns = schema.response.name, len(schema.response.levels), len(schema.predictors)
        if n_classes and self.impfuncname == "squares":
            raise ValueError(
                f"impfuncname='squares' needs a numeric response, and {name!r} is a factor; use 'gini'"
            )
        if not n_classes and self.impfuncname not in ("gini", "squares"):
            raise ValueError(
                f"impfuncname={self.impfuncname!r} needs classes, and {name!r} is numeric; leave it out, "
                "or make the response a factor with pd.Categorical(y), or factor(y) in a formula"
            )
        if self.nxvar_m and self.nxvar_m > n_columns:
            raise ValueError(f"nxvar_m={self.nxvar_m} is more than the {n_columns} predictors; lower it")
        self._check_width(schema, n_classes)
        usual = max(math.isqrt(n_columns) if n_classes else n_columns // 3, 1)
        return replace(
            self, impfuncname=self.impfuncname if n_classes else "squares", nxvar_m=self.nxvar_m or usual
        )

    def is_exhaustive(self, n_classes: int) -> bool:
        """Whether every subset of a factor's levels is tried."""
        return self.app == 9 or (self.app == 1 and n_classes > 2)

    def _check_width(self, schema: Schema, n_classes: int) -> None:
        widest = max(schema.predictors, key=lambda variable: len(variable.levels), default=None)
        if widest is None or len(widest.levels) <= 2:
            return
        if self.is_exhaustive(n_classes):
            count, most = len(widest.levels), MOST_LEVELS
            search = f"app={self.app} would try every subset of the {count} levels of {widest.name!r}"
            remedy = f"use app=0 with method={4 if n_classes <= min(self.maxapp, MOST_CLASSES) else 3}"
            remedy += ", which is exact for this response" if n_classes <= 2 else ""
        elif self.method == 4:
            count, most = n_classes, MOST_CLASSES
            search = f"method=4 would try every division of the {count} classes to quantify {widest.name!r}"
            remedy = "use app=1" if len(widest.levels) <= min(self.maxapp, MOST_LEVELS) else "use method=2"
            remedy += " or method=3"
        else:
            return
        if count > most:
            raise ValueError(f"{search}, which passes the limit of {most} whatever maxapp is; {remedy}")
        if count > self.maxapp:
            raise ValueError(f"{search}, and maxapp={self.maxapp}; {remedy}, or raise maxapp")


_DEFAULTS = [(field.name, field.default) for field in fields(Settings)]


def level(argument: str, value: object, highest: int) -> int:
    """A whole number from 0 to `highest`, where False and True stand for 0 and 1, as in R."""
    return whole(argument, int(value) if isinstance(value, bool) else value, 0, highest)


def _limit(argument: str, value: object, lowest: int) -> int | None:
    if value is None or (isinstance(value, float) and value == math.inf):
        return None
    return whole(argument, value, lowest)


def _impurity(name: object) -> str:
    if isinstance(name, str):
        name = _OTHER_NAMES.get(name.lower(), name.lower())
    return choice("impfuncname", name, IMPURITIES)
