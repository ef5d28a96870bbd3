import sqlite3
import traceback
from contextlib import closing
from itertools import count
from urllib.parse import quote

import psycopg
import pytest

from secateur.errors import Problem
from secateur.tables.options import Limits, ReadOptions
from secateur.tables.sources import ingest_query
from tests.postgres import PASSWORD, postgres_url  # noqa: F401
from tests.tables.helpers import rows

SETUP = "CREATE TABLE orders(x real, y text); INSERT INTO orders VALUES (1.5, '50%'), (2, 'é')"
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"


@pytest.fixture(scope="module")
def postgres(postgres_url):  # noqa: F811
    with psycopg.connect(postgres_url, autocommit=True) as connection:
        connection.execute(SETUP + "; CREATE SEQUENCE counter")
        yield postgres_url
        connection.execute("DROP TABLE orders; DROP SEQUENCE counter")


@pytest.fixture
def sqlite(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
        connection.executescript(SETUP)
    return f"sqlite:///{tmp_path}/shop.db"


@pytest.fixture(params=["postgres", "sqlite"])
def url(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def query(tmp_path):
    numbers = count()

    def query(url, text, seconds=20, **limits):
        destination = tmp_path / f"table-{next(numbers)}"
        try:
            return rows(
                ingest_query(url, text, destination, ReadOptions(), Limits(**limits), seconds)
            )
        except Problem as problem:
            assert not destination.exists()
            return problem

    return query


def test_a_query_becomes_a_table(query, url):
    text = "SELECT * FROM orders WHERE y LIKE '%' ORDER BY x;"
    assert query(url, text, max_rows=2) == [{"x": 1.5, "y": "50%"}, {"x": 2, "y": "é"}]


@pytest.mark.parametrize(
    "text",
    [
        "DELETE FROM orders",
        "DELETE FROM orders RETURNING *",
        "WITH gone AS (DELETE FROM orders RETURNING *) SELECT * FROM gone",
        "SELECT 1 x; COMMIT; DELETE FROM orders",
        "SELECT 1 x; COMMIT; SET default_transaction_read_only = off; DELETE FROM orders; COMMIT",
        "SELECT * INTO copied FROM orders",
        "SELECT nextval('counter')",
        "ATTACH '{folder}/made.db' AS other",
        "VACUUM INTO '{folder}/made.db'",
        "PRAGMA table_info(orders)",
        "SELECT nothing_here FROM orders",
        "-- only a comment",
        " ",
    ],
)
def test_a_query_can_only_select(query, url, text, tmp_path):
    assert query(url, text.format(folder=tmp_path)).code == "invalid_query"
    assert len(query(url, "SELECT * FROM orders")) == 2
    assert not (tmp_path / "made.db").exists()


def test_a_query_is_bounded_in_time_and_rows(query, url):
    assert query(url, ENDLESS.format("max(i)"), seconds=0.2).code == "query_timeout"
    assert query(url, ENDLESS.format("i"), seconds=0.2).code == "query_timeout"
    assert query(url, ENDLESS.format("i"), max_rows=500).code == "too_many_rows"


def test_a_query_cannot_lift_its_time_limit(query, postgres):
    text = """SELECT set_config('statement_timeout', '0', false),
              pg_sleep((i > 200)::int * 10)::text FROM generate_series(1, 201) i"""
    assert query(postgres, text, seconds=0.3).code == "query_timeout"


def test_postgres_types(query, postgres):
    text = """SELECT 0.10::numeric a, 9007199254740993::bigint b, true c, date '2024-01-31' d,
              timestamptz '2024-01-31 01:00+02' e, 'NaN'::float8 f, '01067'::char(8) g,
              interval '2 minutes' h, 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid i, 1 a"""
    assert list(query(postgres, text)[0].values()) == [
        0.1, "9007199254740993", True, "2024-01-31", "2024-01-30T23:00:00", None, "01067", 120,
        "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", 1,
    ]  # fmt: skip
    endless = query(postgres, "SELECT 'infinity'::date d")
    assert endless.code == "invalid_query" and "NULLIF" in endless.detail
    assert "NULLIF" not in query(postgres, "SELECT 1 / 0").detail


@pytest.mark.parametrize("value", ["ARRAY[1]", "'{}'::jsonb", "point(1, 2)", "orders"])
def test_a_value_of_several_parts_is_refused_by_name(query, postgres, value):
    problem = query(postgres, f"SELECT x, {value} parts FROM orders")
    assert problem.code == "nested_value" and "'parts'" in problem.detail


def test_the_defaults_of_a_database_change_no_value(query, postgres):
    defaults = "-cIntervalStyle=iso_8601 -cextra_float_digits=0 -cDateStyle=German -cTimeZone=Japan"
    text = """SELECT interval '1 day' a, 0.1::float8 + 0.2 b, 1234567::real c,
              timestamptz '2024-01-02 03:00Z' d"""
    assert query(f"{postgres}&options={quote(defaults)}", text) == [
        {"a": 86400, "b": 0.1 + 0.2, "c": 1234567, "d": "2024-01-02T03:00:00"}
    ]


def test_no_error_shows_a_password(query, postgres, tmp_path):
    secret = "wrong-shears"
    wrong = postgres.replace(PASSWORD, secret)
    for url in (
        wrong,
        wrong.replace(secret, secret + "%zz"),
        wrong.replace("postgresql", "oracle"),
        f"postgresql://tester:{secret}@/postgres?host={tmp_path}",
        f"sqlite:///{tmp_path}/{secret}.db",
    ):
        problem = query(url, "SELECT 1")
        assert problem.code == "source_unavailable"
        assert secret not in "".join(traceback.format_exception(problem)) + str(problem.body())
