import bz2
import gzip
import io
import json
import lzma
import random
import sqlite3
import threading
import zipfile
from contextlib import closing, suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from secateur.errors import Problem
from secateur.tables.options import Limits, ReadOptions
from tests.tables.helpers import FILES, cells, codes, parquet, rows, types, workbook

CSV = "x,y\n1.5,é\n2,b\n"
RECORDS = [{"x": 1.5, "y": "é"}, {"x": 2, "y": "b"}]
GRID = [["x", "y"], [1.5, "é"], [2, "b"]]


def zipped(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def sqlite_file(script):
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(script)
        return db.serialize()


@pytest.mark.parametrize(
    "content",
    [
        *(CSV.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")),
        *(pack(CSV.encode()) for pack in (gzip.compress, bz2.compress, lzma.compress)),
        zipped({"table.csv": CSV, "__MACOSX/._table.csv": "x"}),
        gzip.compress(parquet(pl.DataFrame(RECORDS))),
        json.dumps(RECORDS, indent=1),
        json.dumps(RECORDS).encode("utf-16"),
        json.dumps({"count": 2, "rows": RECORDS, "links": []}),
        json.dumps({"rows": RECORDS}, indent=1),
        json.dumps({"columns": GRID[0], "data": GRID[1:]}),
        '{"x": 1.5, "y": "é"}\r\n\n{"Y": "b", "X ": "2"}',
        workbook({"notes": [["About this file"], ["Ask Ann"]], "data": GRID}),
        workbook({"data": [["Title"], [], *([None, *row] for row in GRID)]}),
        sqlite_file(
            'CREATE TABLE "a""b"(x, y); INSERT INTO "a""b" VALUES (1.5, \'é\'), (2, \'b\')'
        ),
    ],
    ids=lambda value: type(value).__name__,
)
def test_formats_are_told_apart_by_content(read, content):
    assert rows(read(content)) == RECORDS


def test_an_accent_late_in_the_file_decides_its_encoding(read):
    text = "x,y\n" + "1,plain\n" * 80_000 + "2,Köln\n"
    for encoding in ("utf-8", "cp1252"):
        assert read(text.encode(encoding)).column(1).categories == ("Köln", "plain")


def test_the_callers_encoding_is_used_and_checked(read, refuse):
    content = "x,y\n1,Москва\n".encode("cp1251")
    assert cells(read(content, encoding="cp1251"), "y") == ["Москва"]
    assert "encoding" in codes(read(content))
    assert refuse(content, encoding="utf-8").code == "invalid_encoding"


@pytest.mark.parametrize(
    "options",
    [{"encoding": "zlib"}, {"encoding": "klingon"}, {"separator": "::"}, {"decimal": "x"},
     {"date_order": "ydm"}, {"types": {"x": "float"}}],
)  # fmt: skip
def test_options_are_checked(options):
    with pytest.raises(Problem, match=next(iter(options)).removesuffix("s")):
        ReadOptions(**options)


def test_typed_columns_keep_their_types(read):
    frame = pl.DataFrame(
        {
            "tiny": [1.2e-11, float("nan")],
            "flag": [True, None],
            "price": [Decimal("0.10"), Decimal("1234.567")],
            "when": [datetime(2024, 1, 31, 12, tzinfo=UTC), None],
            "day": [date(1960, 2, 29), date(2024, 1, 1)],
            "took": [timedelta(minutes=2), None],
            "at": [time(9, 30), None],
            "id": pl.Series([2**63 + 1, 2**63 + 3], dtype=pl.UInt64),
            "level": pl.Series(["b", "a"], dtype=pl.Categorical),
            "nothing": [None, None],
        }
    ).with_columns(pl.col("when").dt.convert_time_zone("Asia/Tokyo"))
    assert rows(read(parquet(frame)))[0] == {
        "tiny": 1.2e-11,
        "flag": True,
        "price": 0.1,
        "when": "2024-01-31T12:00:00",
        "day": "1960-02-29",
        "took": 120,
        "at": "09:30:00",
        "id": "9223372036854775809",
        "level": "b",
        "nothing": None,
    }


def arrow_file(column, **settings):
    out = io.BytesIO()
    pq.write_table(pa.table({"x": column}), out, **settings)
    return out.getvalue()


KEY = UUID("f81d4fae-7dec-41d0-a765-00a0c91e6bf6")


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pa.array([60], pa.timestamp("s", "+05:30")), ["1970-01-01T00:01:00"]),
        (pa.array([10**9 + 1], pa.timestamp("ns")), ["1970-01-01T00:00:01"]),
        (pa.array([KEY.bytes], pa.uuid()), [str(KEY)]),
        (pa.array([2**60, 2**60 + 1], pa.decimal128(38, 9)), [str(2**60), str(2**60 + 1)]),
        (pa.array([Decimal(2**60) + Decimal("0.5")]), [2.0**60]),
    ],
)
def test_parquet_as_other_programs_write_it(read, column, expected):
    assert cells(read(arrow_file(column))) == expected


def test_sparks_timestamps_keep_their_years(read):
    moments = pa.array([datetime(9999, 12, 31), datetime(1, 1, 1)])
    content = arrow_file(moments, use_deprecated_int96_timestamps=True, store_schema=False)
    assert cells(read(content)) == ["9999-12-31", "0001-01-01"]


@pytest.mark.parametrize(
    "column",
    [pa.array([0, 0, 2**31 - 1], pa.date32()), pa.array([0, 0, 2**63 - 1], pa.timestamp("us"))],
)
def test_an_infinite_date_is_refused(refuse, column):
    assert "row 3: 'infinity' is not a date" in refuse(arrow_file(column)).detail


def test_a_kept_warehouse_id_can_be_read_back_by_arrow(score):
    _, kept = score(arrow_file(pa.array([7], pa.decimal128(38, 0))), [], keep=["x"])
    assert pq.read_table(io.BytesIO(parquet(kept))).to_pylist() == [{"x": 7}]


def test_a_typed_number_is_literal_among_words_with_a_decimal_comma(read):
    values = [1.234, "2,5", "1.000,5", 1.2e-11, "n/a", 7]
    expected = [1.234, 2.5, 1000.5, 1.2e-11, None, 7]
    assert cells(read(json.dumps([{"x": x, "y": 1} for x in values]))) == expected
    assert cells(read(workbook({"s": [["x", "y"], *([x, "a"] for x in values)]}))) == expected


def test_json_values_keep_their_types(read):
    table = read(
        '[{"b":true,"i":123456789012345678901,"m":1.5},{"b":false,"i":1,"m":"a"},{"m":"b"}]'
    )
    assert rows(table)[0] == {"b": True, "i": "123456789012345678901", "m": "1.5"}
    assert types(table) == {"b": "category", "i": "text", "m": "category"}


def test_json_keys_may_come_late_or_twice(read, small_blocks):
    lines = ['{"x": 1}'] * 450 + ['{"late": "a", "x": 2, "x": 3}']
    assert rows(read("\n".join(lines)))[-2:] == [
        {"x": 1, "late": None, "x_2": None},
        {"x": 2, "late": "a", "x_2": 3},
    ]


def test_merged_cells_are_read_in_each_of_their_rows(read):
    grid = [["x", "y"], [None, 1], [None, 2], ["south", 3]]
    content = workbook({"s": grid}, lambda sheet: sheet.merge_range("A2:A3", "north"))
    assert cells(read(content)) == ["north", "north", "south"]


def test_a_workbook_names_its_own_rows(refuse):
    grid = [[], [], ["x", "y"], [1.5, "a"], [], [2.5, "b"], ["oops", "a"], [4.5, "b"]]
    assert "row 7: 'oops'" in refuse(workbook({"s": grid})).detail


def test_one_of_several_tables_must_be_named(read, refuse):
    book = workbook({"Jan": [["z", "w"], [1, 2]], "Feb": GRID})
    database = sqlite_file(
        "CREATE TABLE a(z); CREATE TABLE b AS SELECT 1.5 x, 'é' y UNION SELECT 2, 'b'"
    )
    document = json.dumps({"a": [{"z": 1}], "b": RECORDS})
    for content, option, name in (
        (book, "sheet", "feb"),
        (database, "table", "B"),
        (document, "table", "b"),
    ):
        assert f"`{option}`" in refuse(content).detail
        assert refuse(content, **{option: "other"}).code == f"unknown_{option}"
        assert rows(read(content, **{option: name})) == RECORDS


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (gzip.compress(CSV.encode())[:-5], "damaged_file"),
        (parquet(pl.DataFrame(RECORDS))[:-9], "damaged_file"),
        (workbook({"s": GRID})[:-40], "damaged_file"),
        (sqlite_file("CREATE TABLE t(x)")[:200], "damaged_file"),
        (
            workbook({"s": GRID}, lambda s: s.write_formula("A2", "=1+1", None, "")),
            "uncalculated_formula",
        ),
        (zipped({"a.csv": CSV, "b.csv": CSV}), "unknown_format"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "unknown_format"),
        ("<!DOCTYPE html>\n<p>Sign in</p>\n", "unknown_format"),
        (json.dumps(RECORDS)[:-4], "invalid_json"),
        ('{"x": 1}{"x": 2}', "invalid_json"),
        ('[{"x": "\\ud800"}]', "invalid_json"),
        ('[{"x": ' + "9" * 5000 + "}]", "invalid_json"),
        ("[" * 100_000, "nested_value"),
        ('{"x": [1, 2], "y": [3, 4]}', "nested_value"),
        (parquet(pl.DataFrame({"x": [[1], [2]]})), "nested_value"),
        (sqlite_file("CREATE TABLE t AS SELECT x'ff00' x"), "nested_value"),
        (parquet(pl.DataFrame({"x": [1.0, float("inf")]})), "not_a_number"),
        ("[1, 2]", "invalid_row"),
        ("[[1, 2]]", "no_header"),
        ("[]", "no_rows"),
        ("[{}]", "no_rows"),
        ('{"rows": []}', "no_rows"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_file_that_is_no_table_is_refused(refuse, content, code):
    assert refuse(content).code == code


@pytest.mark.parametrize("name", sorted(path.name for path in FILES.glob("people.*")))
def test_a_damaged_file_is_read_or_refused_but_never_crashes(read, name):
    rng = random.Random(name)
    whole = (FILES / name).read_bytes()
    n_refused = 0
    for _ in range(25):
        content = bytearray(whole[: rng.choice([len(whole), rng.randrange(len(whole))])])
        for _ in range(rng.randrange(4)):
            content[rng.randrange(len(content))] = rng.randrange(256)
        n_refused += 1
        with suppress(Problem):
            assert read(bytes(content)).n_rows <= 62
            n_refused -= 1
    assert n_refused


TEN_ROWS = [{"a": i, "b": "word", "c": 1.5} for i in range(10)]


@pytest.mark.parametrize(
    ("limit", "code"),
    [
        ({"max_bytes": 50}, "file_too_large"),
        ({"max_rows": 9}, "too_many_rows"),
        ({"max_columns": 2}, "too_many_columns"),
        ({"max_cells": 29}, "too_many_cells"),
        ({"max_cell_characters": 3}, "cell_too_large"),
    ],
)
def test_limits_hold_in_every_format(read, refuse, limit, code):
    frame = pl.DataFrame(TEN_ROWS)
    grid = [frame.columns, *frame.rows()]
    exact = Limits(max_rows=10, max_columns=3, max_cells=30, max_cell_characters=4)
    for content in (frame.write_csv(), frame.write_ndjson(), parquet(frame), workbook({"s": grid})):
        assert refuse(content, Limits(**limit)).code == code
        assert read(content, exact).n_rows == 10


def test_limits_hold_after_unpacking(refuse):
    limits = Limits(max_bytes=100_000)
    text = b"x,y\n" + b"1,2\n" * 10**6
    for content in (gzip.compress(text), zipped({"t.csv": text})):
        assert len(content) < limits.max_bytes
        assert refuse(content, limits).status == 413
    assert refuse("x\n" + "1" * 10**6, Limits(max_line_bytes=1000)).code == "line_too_long"
    assert refuse(json.dumps(TEN_ROWS), Limits(max_document_bytes=100)).code == "file_too_large"


def test_a_cell_in_a_far_corner_is_refused_before_the_sheet_is_loaded(refuse):
    content = workbook({"s": GRID}, lambda sheet: sheet.write("XFD1048576", 1))
    assert refuse(content).code == "too_many_cells"


def test_a_write_that_fails_in_the_background_stores_nothing(read, tmp_path, monkeypatch):
    reader, failed = threading.current_thread(), threading.Event()

    def sync(_):
        if threading.current_thread() is reader:
            assert failed.wait(60)
        elif not failed.is_set():  # the kernel reports it once
            failed.set()
            raise OSError("the disk is full")

    monkeypatch.setattr("os.fsync", sync)
    with pytest.raises(OSError, match="is full"):
        read("x,y\n1,a\n2,b\n")
    assert not list(tmp_path.glob("*.table"))
    assert cells(read("x,y\n1,a\n2,b\n")) == [1, 2]
