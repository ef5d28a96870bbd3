import sqlite3
from contextlib import closing

import duckdb
import psycopg
import pytest
import sqlglot
from sqlglot import exp

from secateur.errors import Invalid
from secateur.exports import DIALECTS
from secateur.tables.column import Column
from tests import runners
from tests.runners import DATABASES, body, predict
from tests.trees import AWKWARD, COLUMNS, build, random_model, split

ENGINE_ERRORS = (sqlite3.Error, duckdb.Error, psycopg.Error)


def stump(column, node=None):
    return build([column], ("no", "yes"), [node or split(0, [5]), [3, 0], [0, 2]])


def labels(answers):
    return [answer[0] for answer in answers]


@pytest.mark.parametrize("blend", [False, True])
@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_dialect_parses_as_one_select(dialect, blend):
    columns = [c for c in COLUMNS if dialect != "bigquery" or c.name.isprintable()]
    classes = ("a b", "<=50K", "it's") if dialect == "bigquery" else None
    model = random_model(2, leaves=25, blend=blend, classes=classes, columns=columns)
    (query,) = sqlglot.parse(body(model, "sql", dialect=dialect).decode(), dialect=dialect)
    assert isinstance(query, exp.Select)
    added = [column.alias for column in query.expressions[1:]]
    assert added == ["prediction", "rule", *(f"probability_{c}" for c in model.classes)]
    read = {column.name for column in query.find_all(exp.Column) if column.table == "t"}
    assert read - {"*"} == {column.name for column in model.columns}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_value_stays_one_string_in_each_dialect(dialect):
    texts = tuple(text.strip().lower() for text in AWKWARD if text.isprintable())
    column = Column("c", "category", texts, case_sensitive=True)
    model = stump(column, split(0, range(len(texts)), branches=[1] * len(texts)))
    query = sqlglot.parse_one(body(model, "sql", dialect=dialect).decode(), dialect=dialect)
    listed = max(query.find_all(exp.In), key=lambda test: len(test.expressions))
    assert set(texts) <= {literal.name for literal in listed.expressions}


def test_the_rules_are_one_flat_case():
    model = random_model(0, leaves=50)
    query = sqlglot.parse_one(body(model, "sql", dialect="duckdb").decode(), dialect="duckdb")
    (rules,) = (alias.this for alias in query.find_all(exp.Alias) if alias.alias == "rule__")
    assert list(rules.find_all(exp.Case)) == [rules]
    assert len(rules.args["ifs"]) >= 50


@pytest.mark.parametrize("engine", DATABASES)
@pytest.mark.parametrize(
    ("column", "text"),
    [
        (Column("x", "number"), "1,234"),
        (Column("x", "number"), "12 apples"),
        (Column("x", "number", decimal=","), "1.234"),
        (Column("x", "date", date_order="dmy"), "03/04/2024"),
        (Column("x", "date"), "20240403"),
    ],
)
def test_text_that_an_engine_would_misread_is_its_error(run, engine, column, text):
    with pytest.raises(ENGINE_ERRORS):
        run(engine, stump(column), [{"x": text}], as_text=True)


@pytest.mark.parametrize("engine", DATABASES)
def test_text_is_read_with_the_models_decimal_mark_and_unit(run, engine):
    model = stump(Column("x", "number", decimal=",", unit="€"), split(0, [5], missing=1))
    rows = [{"x": text} for text in ("4,9", "5,01 €", "€ 4", " NA ", "NaN", "10")]
    expected = ["no", "yes", "no", "yes", "yes", "yes"]
    assert [answer["prediction"] for answer in predict(model, rows)] == expected
    assert labels(run(engine, model, rows, as_text=True)) == expected
    assert labels(run(engine, model, [{"x": 4.9}, {"x": float("nan")}])) == ["no", "yes"]


@pytest.mark.parametrize("stored", ["TEXT", "INTEGER", "DOUBLE PRECISION", "DECIMAL(9, 2)"])
@pytest.mark.parametrize("engine", DATABASES)
def test_codes_stored_as_numbers_are_read_as_predict_reads_numbers(
    run, monkeypatch, engine, stored
):
    monkeypatch.setattr(runners, "sql_type", lambda column: stored)
    model = stump(Column("x", "category", ("01067", "20", "5+")), split(0, [0, 1], branches=[1, 1]))
    rows = [{"x": str(code) if stored == "TEXT" else code} for code in (1067, 20, 2, 200)]
    expected = [answer["prediction"] for answer in predict(model, rows)]
    assert expected == ["no" if stored == "TEXT" else "yes", "yes", "no", "no"]
    assert labels(run(engine, model, rows)) == expected


def test_a_schema_and_folded_names(postgres_url):
    model = stump(Column("MonthlyFee", "number"))
    query = body(model, "sql", dialect="postgres", table='Sales."Q1.Rows"', identifier_case="lower")
    with psycopg.connect(postgres_url) as database:
        database.execute('CREATE SCHEMA Sales; CREATE VIEW Sales."q1.rows" AS SELECT 7 MonthlyFee')
        cursor = database.execute(query.decode())
        assert cursor.fetchall() == [(7, "yes", 2, 0.0, 1.0)]
        assert [column.name for column in cursor.description][:2] == ["monthlyfee", "prediction"]
        database.rollback()
    assert b't."MONTHLYFEE"' in body(model, "sql", dialect="snowflake", identifier_case="upper")


def test_a_tables_name_stays_a_name_and_an_absent_column_is_an_error():
    name = "t; DROP TABLE kept; --"
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f'CREATE TABLE "{name}" AS SELECT 9 AS x')
        query = body(stump(Column("x", "number")), "sql", table=name)
        assert database.execute(query.decode()).fetchall() == [(9, "yes", 2, 0.0, 1.0)]
        with pytest.raises(sqlite3.OperationalError, match="no such column"):
            database.execute(body(stump(Column("y", "number")), "sql", table=name).decode())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dialect": "postgresql"}, "Did you mean 'postgres'"),
        ({"identifier_case": "camel"}, "preserve, lower, upper"),
        ({"table": "a..b"}, "schema.table"),
        ({"table": ""}, "schema.table"),
        ({"table": "a\nb"}, "schema.table"),
        ({"table": "a\\", "dialect": "bigquery"}, "bigquery cannot have"),
        ({"class_": "yes"}, "`class` does not apply to the format sql"),
    ],
)
def test_options_that_cannot_work_are_refused(options, message):
    with pytest.raises(Invalid, match=message):
        body(stump(Column("x", "number")), "sql", **options)
