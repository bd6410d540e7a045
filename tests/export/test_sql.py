"""The SQL of a tree gives what `predict` gives.

PostgreSQL is tried only if PYTREE_POSTGRES holds a connection string for `psql`.
"""

import json
import math
import os
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import replace

import duckdb
import numpy as np
import pandas as pd
import pytest

import pytree
from pytree._core.nodes import NEITHER, NUMERIC, Nodes, leaves
from pytree._export.sql.dialects import Dialect
from pytree._export.sql.terms import Translator
from pytree._export.sql.tree import tree_sql
from pytree._frame.model_frame import formula_design

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SERVER = os.environ.get("PYTREE_POSTGRES")
TYPES = {"f": "DOUBLE PRECISION", "i": "BIGINT", "b": "BOOLEAN", "M": "TIMESTAMP", "m": "INTERVAL"}


def sql_type(column):
    dtype = column.cat.categories.dtype if column.dtype == "category" else column.dtype
    return "TIMESTAMPTZ" if getattr(dtype, "tz", None) else TYPES.get(dtype.kind, "TEXT")


def cell(value, engine):
    """Missing doubles alternate between NULL and NaN in `run`."""
    if isinstance(value, pd.Timedelta):
        return f"{value // pd.Timedelta(1, 'us')} microseconds"
    if isinstance(value, pd.Timestamp) or (engine != "sqlite" and not isinstance(value, str)):
        return str(value)
    return value


def run(engine, expressions, table):
    """The value of each expression for each row."""
    types = [sql_type(column) for _, column in table.items()]
    names = ['"' + name.replace('"', '""') + '"' for name in table]
    create = (
        f"CREATE TEMP TABLE t (place INTEGER, {', '.join(map(' '.join, zip(names, types, strict=True)))})"
    )
    gaps = [[None, "NaN" if kind == TYPES["f"] and engine != "sqlite" else None] for kind in types]
    rows = [
        [
            at,
            *(
                gap[at % 2] if pd.isna(value) else cell(value, engine)
                for value, gap in zip(row, gaps, strict=True)
            ),
        ]
        for at, row in enumerate(table.astype(object).to_numpy().tolist())
    ]
    queries = [f"SELECT {expression} AS v FROM t ORDER BY place" for expression in expressions]
    if engine == "sqlite":
        with closing(sqlite3.connect(":memory:")) as database:
            database.execute(create)
            database.executemany(f"INSERT INTO t VALUES ({', '.join('?' * len(rows[0]))})", rows)
            return [[value for (value,) in database.execute(query)] for query in queries]
    quoted = (("NULL" if v is None else "'" + str(v).replace("'", "''") + "'" for v in row) for row in rows)
    create += "; INSERT INTO t VALUES " + ", ".join(f"({', '.join(row)})" for row in quoted)
    if engine == "duckdb":
        with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as database:
            database.execute(create)
            return [[value for (value,) in database.execute(query).fetchall()] for query in queries]
    script = "; ".join([create, *(f"SELECT to_json(array_agg(v)) FROM ({query}) q" for query in queries)])
    command = ["psql", "-XAtq", "-v", "ON_ERROR_STOP=1", SERVER]
    done = subprocess.run(command, input=script.encode(), capture_output=True)
    assert not done.returncode, done.stderr[:500]
    infinite = {"Infinity": math.inf, "-Infinity": -math.inf}
    lines = done.stdout.splitlines()
    return [[infinite.get(value, value) for value in json.loads(line, parse_int=float)] for line in lines]


@pytest.fixture(params=["sqlite", "duckdb", "postgres"])
def engine(request):
    if request.param == "postgres" and not SERVER:
        pytest.skip("PYTREE_POSTGRES names no server")
    return request.param


def predicted(fit, table):
    return fit.predict(table, type="class" if fit.view().classes else "vector").tolist()


@pytest.mark.parametrize("formula", ["y ~ . - c", "c ~ . - y"])
def test_sql_equals_predict_with_gaps_and_awkward_names(engine, grow, awkward, formula):
    for seed in range(2):
        fit, new = grow(formula, awkward(seed)), awkward(seed, 150, gaps=0.35)
        new.iloc[::7, 2] = "unseen"
        new.isetitem(5, new.iloc[:, 5].cat.rename_categories({6: 7}))
        assert len(fit.nodes) > 9
        sql = fit.to_sql() if seed else fit.to_sql(engine, table="t")
        assert run(engine, [sql], new) == [predicted(fit, new)]


def mixed_table(seed, rows=60):
    rng = np.random.default_rng(seed)
    special = [
        0,
        1,
        -1,
        0.5,
        1.5,
        2.5,
        -2.5,
        0.15,
        0.25,
        0.35,
        1000,
        8,
        0.001,
        1e-7,
        2.675,
        0.49999999999999994,
    ]
    table = pd.DataFrame(
        {
            "x": rng.permutation(np.r_[special, rng.normal(0, 3, rows - len(special))]),
            "i": pd.array(rng.integers(-7, 8, rows), "Int64"),
            "j": pd.array(rng.integers(-2, 4, rows), "Int64"),
            "b": pd.array(rng.random(rows) < 0.5, "boolean"),
            "g": rng.choice(["a", "b", "it's"], rows),
            "h": rng.choice(["a", "b"], rows),
            "o": pd.Categorical(rng.choice(["lo", "mid", "hi"], rows), ["lo", "mid", "hi"], ordered=True),
            "k": pd.Categorical(rng.choice([4, 6, 8], rows)),
            "d": pd.Timestamp("1969-06-01") + pd.to_timedelta(rng.integers(0, 10**14, rows), "us"),
            "e": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 5, rows), "D"),
            "s": pd.to_timedelta(rng.integers(-(10**12), 10**12, rows), "us"),
        }
    )
    table["z"] = table["d"].dt.tz_localize("UTC").dt.tz_convert("Asia/Kolkata")
    return table.mask(rng.random(table.shape) < 0.1).assign(y=1.0)


EXACT = """
    xor(b,x>0); relevel(k,"6"); droplevels(o); stats::poly(x,2)
    i/j; i/2; x/0; 1/(-j); i%/%2; i%%3; x%%0.5; i%%-3; x*x-i; -x; 0.1+0.2+x; 1/j-1/j; x^2; b+1; b/2
    (x>0)/2; abs(x); sign(x); floor(x); ceiling(x); trunc(x); sqrt(x); x^0.5; as.integer(x); scale(x)
    x*Inf; x+NA; round(x); round(x,1); round(x,2); round(x*100,-1); np.round(x,1); floor(log10(x))
    floor(log2(x)); x>0&i>0; x>0|b; !b; !x; x>0|NA; b==TRUE; i==j; i!=1; as.logical(i); is.na(x); is.na(g)
    is.na(log(x)); is.finite(1/j); is.infinite(1/j); pmin(x,i); pmax(x,i,0); pmin(x,i,na.rm=TRUE)
    np.clip(x,-1,j); np.clip(x,NULL,1); ifelse(b,x,0); ifelse(b,0.1,0.7)*3; ifelse(x>0,"p",g)
    ifelse(b,"p",NA); x>mean(i,na.rm=TRUE); g=="it's"; g!="a"; g==h; k==4; k=="4"; k!="no"
    g%in%c("a","new"); i%in%c(1,NA); i%in%1:3; !(k%in%c(4,8)); o>"lo"; "mid">=o; as.numeric(o)
    as.numeric(k); as.numeric(g); as.numeric(factor(i)); factor(i); factor(g); factor(b); factor(x>0)
    as.factor(k); ordered(j); as.character(k); is.na(factor(g)); C(h)
    factor(g,levels=c("b","a"),labels=c("B","A")); cut(x,3); cut(i,c(-Inf,0,2,Inf))
    cut(i,c(-2,0,2),right=FALSE); cut(i,c(-2,0,2),include.lowest=TRUE); cut(i,c(-2,0,2),FALSE,TRUE,FALSE)
    poly(x,3); poly(i,2,raw=TRUE); cbind(x,i+1); poly(x,1)
"""
CLOSE = """
    log(x); log(i); log(x,3); log1p(x); log10(x); log2(x); np.log(x); exp(x); exp(-x); expm1(x); i^j
    x^(1/3); j^-1; 2^i; sin(x); cos(1/j); tan(x); asin(x); acos(x); np.arctan(x); atan2(x,i); tanh(x)
    sinh(i); cosh(i); asinh(x); acosh(x); atanh(x); plogis(x); qlogis(x/2); np.hypot(x,i); np.square(x)
    np.exp2(i); np.power(x,j); log(abs(x)+1)
"""
DATES = """d; e; z; d>"1970-01-01"; e-d; e-"2019-01-01"; as.Date(d); as.numeric(d); factor(e)
    e%in%c("2020-01-02")"""


def check_terms(engine, dialect, terms, tolerance=0):
    train, new = mixed_table(0), mixed_table(1)
    new.loc[::9, "g"] = "new"
    new.loc[::11, "i"] = 12
    cases = []
    for text in terms.strip().replace("\n", ";").split(";"):
        schema = formula_design(f"y ~ I({text})", train, None, None, "pass", {}).schema
        translator = Translator(schema, Dialect(dialect, None))
        for variable, column in zip(schema.predictors, schema.encode(new).columns, strict=True):
            sql, literals = translator.predictor(variable)
            if literals:
                sql = (
                    f"CASE {sql} {' '.join(f'WHEN {each} THEN {at}' for at, each in enumerate(literals))} END"
                )
            cases.append((text, sql, column))
    for (text, _, column), found in zip(cases, run(engine, [case[1] for case in cases], new), strict=True):
        assert all(value is None or value == value for value in found), text
        np.testing.assert_allclose(np.array(found, float), column, rtol=tolerance, err_msg=text)


@pytest.mark.parametrize("named", [False, True])
def test_terms_have_the_values_that_the_formula_gives(engine, named):
    check_terms(engine, engine if named else None, EXACT)
    check_terms(engine, engine if named else None, CLOSE, 1e-11)


def test_dates_durations_and_remainders(engine):
    durations = "" if engine == "sqlite" else "; s; d + s"
    remainders = "" if engine == "postgres" else "; i%%j; i%/%j; x%%0.1; x%/%0.1; np.mod(x, i)"
    check_terms(engine, engine, DATES + durations + remainders)


def test_numbers_keep_every_bit(engine):
    rng = np.random.default_rng(0)
    values = np.r_[rng.integers(0, 0x7FF0 << 48, 1500).view(float), rng.random(1500), 5e-324, -0.1, 2.0**60]
    rows = " ".join(f"WHEN {at} THEN {Dialect(None, None).number(value)}" for at, value in enumerate(values))
    sql = f"CAST(CASE place {rows} END AS DOUBLE PRECISION)"
    assert run(engine, [sql], pd.DataFrame({"x": values})) == [values.tolist()]


def test_rows_on_and_beside_each_threshold(engine):
    rng = np.random.default_rng(0)
    fit = pytree.tree("y ~ x", {"x": np.r_[rng.random(300), [np.inf] * 9], "y": rng.random(309)}, mindev=0)
    cuts = fit.nodes.splits["threshold"]
    new = pd.DataFrame({"x": np.r_[cuts, np.nextafter(cuts, -1), np.inf, -np.inf]})
    assert run(engine, [fit.to_sql()], new) == [predicted(fit, new)]


@pytest.mark.parametrize(
    "term",
    ["log(x)", "log10(x + 1)", "log(x, 3)", "I(x^(1/3))", "exp(x)", "qlogis(x)", "I(x^1.5)", "I(x^2)"],
)
def test_rows_on_the_cut_of_a_rising_function_go_the_right_way(engine, term):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.uniform(-0.2, 1.2, 150), "y": rng.random(150)})
    fit = pytree.dec_tree(f"y ~ {term}", table, maxdepth=20, print=0)  # its cuts are fitted values
    x = table["x"].to_numpy()
    new = pd.DataFrame({"x": np.r_[x, np.nextafter(x, -9), np.nextafter(x, 9), 0, -1, 1, np.inf, np.nan]})
    assert run(engine, [fit.to_sql()], new) == [predicted(fit, new)]


def shaped_view(sizes):
    """A tree over x = 0, 1, ..., in which a node with n values sends `sizes(n)` of them left."""

    def build(count):
        splits, waiting = leaves(np.arange(2 * count - 1)), [(0, 0, count)]
        values = np.full(len(splits), -1.0)
        while waiting:
            node, start, size = waiting.pop()
            if size == 1:
                values[node] = start
                continue
            left = sizes(size)
            splits[node] = (start + left - 0.5, node + 1, node + 2 * left, 0, NUMERIC, NEITHER, NEITHER)
            waiting += [(node + 1, start, left), (node + 2 * left, start + left, size - left)]
        view = pytree.tree("y ~ x", {"x": np.arange(20), "y": np.arange(20)}).view()
        return replace(view, nodes=Nodes(splits), value=values)

    return build


@pytest.mark.parametrize(
    ("sizes", "count"), [(lambda n: 1 if n % 2 else n - 1, 2500), (lambda n: n // 2, 2**12)]
)
def test_deep_and_bushy_trees_stay_within_the_engines_limits(engine, sizes, count):
    sql = tree_sql(shaped_view(sizes)(count), None, None)
    assert len(sql) < 150 * count
    new = pd.DataFrame({"x": [0, 1, 1249, count - 1, np.nan]})
    assert run(engine, [sql], new) == [[0, 1, 1249, count - 1, -1]]


def test_sql_that_sqlite_could_not_parse_is_refused():
    table, term, refused = mixed_table(0).assign(y=lambda table: table["x"]), "x", 0
    for _ in range(14):
        term = f"ifelse(x > 1e9, 0, {term})"
        fit = pytree.tree(f"y ~ {term}", table)
        try:
            sql = fit.to_sql()
        except ValueError as error:
            assert "too deeply for SQLite" in str(error) and "CASE" in fit.to_sql("duckdb")
            refused += 1
        else:
            assert run("sqlite", [sql], table) == [predicted(fit, table)]
    assert 0 < refused < 10


@pytest.mark.parametrize("classes", [[3, -1], [True, False], [0.1, 2.0], ["1", "x"]])
def test_classes_keep_their_type(engine, classes):
    table = pd.DataFrame({"x": np.arange(20.0), "c": pd.Categorical(np.repeat(classes, 10))})
    fit = pytree.tree("c ~ x", table)
    assert run(engine, [fit.to_sql()], table[["x"]]) == [table["c"].tolist()]


def test_a_lone_root_is_a_constant(engine):
    table = pd.DataFrame({"x": [1.0, 2.0], "y": [-1.0, -2.0]})
    assert run(engine, [pytree.tree("y ~ x", table).to_sql()], table) == [[-1.5, -1.5]]


@pytest.mark.parametrize(
    ("term", "reason"),
    [
        ("own(x)", "function of your own"),
        ("lgamma(x + 50)", r"SQL has no lgamma\(\)"),
        ("bs(x, df = 4)", "several columns"),
        ("I(g > 'a')", "its own order"),
        ("d", "dialect='duckdb'"),
        ("I(x %% 0.3)", "whole constant"),
        ("round(round(round(round(x, 4), 3), 2), 1)", "characters"),
    ],
)
def test_a_term_without_a_sql_form_is_named(term, reason):
    def own(x):
        return x

    table = mixed_table(0).assign(y=np.arange(60.0))
    with pytest.raises(ValueError, match=f"has no SQL form: .*{reason}"):
        pytree.tree(f"y ~ {term}", table, mindev=0).to_sql()


def test_identifiers_too_long_for_doubles_must_be_categorical(engine):
    table = pd.DataFrame({"id": 2**60 + np.arange(40) % 4, "y": np.arange(40) % 2})
    with pytest.raises(ValueError, match="cannot tell"):
        pytree.tree("y ~ factor(id)", table).to_sql()
    fit = pytree.tree("y ~ id", table.astype({"id": "category"}))
    assert run(engine, [fit.to_sql()], table) == [table["y"].tolist()]


def test_bad_arguments_and_names_are_refused():
    table = pd.DataFrame({"x": np.arange(40) % 2, "X": np.arange(40) // 20}).assign(y=lambda t: t.x + t.X)
    fit = pytree.tree("y ~ .", table)
    with pytest.raises(ValueError, match="but for their case"):
        fit.to_sql()
    assert '"X"' in fit.to_sql("PostgreSQL")
    with pytest.raises(ValueError, match="dialect must be one of"):
        fit.to_sql("oracle")
    with pytest.raises(TypeError, match="table must be"):
        fit.to_sql(table=table)
    with pytest.raises(ValueError, match="NUL"):
        pytree.tree("y ~ g", table.assign(g=np.array(["a\0b", "c"] * 20, object))).to_sql()


@pytest.mark.parametrize("engine", ["sqlite", "duckdb"])
def test_levels_that_doubles_cannot_tell_apart(engine):
    table = pd.DataFrame({"id": 2**53 + np.arange(80) % 4, "y": np.arange(80.0) % 4})
    fit = pytree.tree("y ~ factor(id)", table.astype({"id": "category"}))
    assert run(engine, [fit.to_sql()], table) == [table["y"].tolist()]
    with pytest.raises(ValueError, match="unless the column is a categorical"):
        pytree.tree("y ~ factor(id)", table).to_sql()
