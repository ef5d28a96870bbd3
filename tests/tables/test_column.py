import json
import math
import random
from datetime import date, datetime

import numpy as np
import polars as pl
import pytest

from secateur.errors import Invalid
from secateur.tables.cells import FEW
from secateur.tables.column import Column
from secateur.tables.rows import RowReader

PLAN = Column(
    "x", "category", ("01067", "2.0", "Basic", "Köln", "NA", "true"), variants=((2, "BASIC"),)
)
COLUMNS = [
    Column("x", "number"),
    Column("x", "number", decimal=",", unit="€"),
    Column("x", "number", unit="%"),
    Column("x", "date"),
    Column("x", "date", has_time=True, date_order="dmy"),
    Column("x", "date", has_time=True, date_order="mdy", serial_dates=True),
    Column("x", "category", (False, True)),
    Column("x", "text", ("AA", "Aa", "aa"), case_sensitive=True),
    PLAN,
]
NUMBER_PARTS = [
    *"0112259..,,-+e$€%() '_",
    "000",
    "234",
    "EUR",
    "\u00a0",
    "\u2212",
    "\uff15",
    "\x1c",
]
DAYS = ["2024-01-31", "2023-02-29", "0001-01-01", "9999-12-31", "1969-12-31", "01/02/2024",
        "31/1/24", "1.2.2024", "5 Mar 2024", "5-Mar-24", "20240131", "2024-01",
        "45434.5"]  # fmt: skip
CLOCKS = ["", "", " 13:05", "T23:59:59Z", " 00:00:00.75", " 1:05 pm", " 24:00:00", " 10:00:60",
          "T00:30:00+02:00", " 23:30:00 -0500", "  9:00", " 9:00  PM ", " noon"]  # fmt: skip
WORDS = ["", " ", "NA", "nan", "-NaN", "+nan", "inf", "1e999", "?", " basic", "Ko\u0308ln",
         "TRUE", "Aa", "1067", "01067", "\u0661"]  # fmt: skip


def random_texts(rng):
    numbers = ["".join(rng.choices(NUMBER_PARTS, k=rng.randint(1, 6))) for _ in range(700)]
    return [*numbers, *(day + clock for day in DAYS for clock in CLOCKS), *WORDS, None]


def one_by_one(column, values):
    read, refused = {}, []
    for value in values:
        try:
            read[value] = column.encode(value)
        except Invalid:
            refused.append(value)
    return read, refused


@pytest.mark.parametrize("column", COLUMNS, ids=range(len(COLUMNS)))
def test_a_whole_column_is_read_as_its_cells_are_one_by_one(column):
    rng = random.Random(1)
    read, refused = one_by_one(column, random_texts(rng))
    assert np.isfinite(list(read.values())).sum() >= 1
    for size in (1, FEW):  # both sides of the switch from loops to Polars
        cells = pl.Series([*read] * size)
        np.testing.assert_array_equal(column.encode_series(cells), [*read.values()] * size)
    for text in rng.sample(refused, min(len(refused), 60)):
        with pytest.raises(Invalid, match="row 2:"):
            column.encode_series(pl.Series([None, *[text] * FEW]))


@pytest.mark.parametrize("column", COLUMNS, ids=range(len(COLUMNS)))
@pytest.mark.parametrize(
    "values",
    [
        [1067, 2, -3, 20240131, 2**62],
        [1.234, 2.0, 45434.25, math.nan, math.inf, 1e-11],
        [True, False],
        [date(2024, 1, 31), date(1900, 1, 1)],
        [datetime(2024, 1, 31, 13, 5, 9), datetime(1969, 12, 31, 23, 59, 59, 500000)],
    ],
    ids=lambda values: type(values[0]).__name__,
)
def test_a_typed_column_is_read_as_its_cells_are_one_by_one(column, values):
    read, refused = one_by_one(column, [*values, None])
    dtype = pl.Series(values).dtype
    cells = pl.Series([*read], dtype=dtype)
    np.testing.assert_array_equal(column.encode_series(cells), [*read.values()])
    for value in refused:
        with pytest.raises(Invalid):
            column.encode_series(pl.Series([value], dtype=dtype))


@pytest.mark.parametrize("column", COLUMNS, ids=range(len(COLUMNS)))
def test_json_rows_are_read_as_their_cells_are_one_by_one(column):
    rng = random.Random(2)
    reader = RowReader([column])
    typed = [0, 1.5, 2.0, 1067, 10**400, math.inf, True, False, None]
    for pool in (typed, typed[:4], ["Basic", "AA", None], random_texts(rng)[-200:] + typed):
        for n_rows in (1, 3, 20) * 10:
            good = [value for value in pool if not one_by_one(column, [value])[1]]
            values = rng.choices(rng.choice([pool, good or pool]), k=n_rows)
            if one_by_one(column, values)[1]:
                with pytest.raises(Invalid, match="Column 'x', row"):
                    reader.records([{"x": value} for value in values])
            else:
                expected = [[column.encode(value) for value in values]]
                np.testing.assert_array_equal(reader.records([{"x": v} for v in values]), expected)
                np.testing.assert_array_equal(
                    reader.compact(["X"], [[v] for v in values]), expected
                )


def test_text_follows_the_model_and_json_numbers_are_literal():
    german = Column("x", "number", decimal=",")
    assert [german.encode(value) for value in ("1.234", "1,234", 1.234)] == [1234, 1.234, 1.234]
    american = Column("x", "date", date_order="mdy")
    assert american.decode(american.encode("01/02/2024")) == "2024-01-02"
    assert american.decode(american.encode("2024-02-01T18:00")) == "2024-02-01"


@pytest.mark.parametrize(
    ("column", "value", "words"),
    [
        (Column("x", "number", decimal=","), "1.5", "decimal"),
        (Column("x", "number"), "12%", "is in %"),
        (Column("x", "number"), True, "number"),
        (Column("x", "date"), "01/02/2024", "date_order=dmy"),
        (Column("x", "date", date_order="mdy"), "31/01/2024", "date_order=mdy"),
        (Column("x", "date"), 45434, "not a date"),
        (PLAN, {"a": 1}, "nested"),
    ],
)
def test_a_value_that_could_be_misread_is_refused(column, value, words):
    with pytest.raises(Invalid, match=words):
        column.encode(value)


def test_categories_are_found_by_any_spelling():
    sent = [" BASIC ", "ko\u0308ln", "na", True, 1067, 2, "1067", "trial"]
    assert [PLAN.encode(value) for value in sent] == [2, 3, 4, 5, 0, 1, -1, -1]
    assert math.isnan(PLAN.encode("  "))


@pytest.mark.parametrize("column", COLUMNS, ids=range(len(COLUMNS)))
def test_a_spec_survives_json(column):
    assert Column.from_dict(json.loads(json.dumps(column.to_dict()))) == column


@pytest.mark.parametrize(
    "change",
    [{"name": 1}, {"type": "list"}, {"type": "number"}, {"type": []}, {"categories": ["a", "A"]},
     {"categories": [1]}, {"categories": "ab"}, {"variants": [[9, "x"]]}, {"variants": [[0]]},
     {"decimal": "x"}, {"has_time": 1}, {"unit": ".*"}, {"other": 1}],
)  # fmt: skip
def test_a_spec_from_outside_is_checked(change):
    with pytest.raises(Invalid):
        Column.from_dict(PLAN.to_dict() | change)
