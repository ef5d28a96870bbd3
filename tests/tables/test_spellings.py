"""One random table, written in many ways, always reads back as itself."""

import csv
import gzip
import io
import json
import random
import sqlite3
import unicodedata
from contextlib import closing
from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from tests.tables.helpers import parquet, rows, types, workbook

WORDS = ["Köln", "São Paulo", "Baker's, Inc", 'the "best"', "a;b", "NA", "x|y", "two\nlines", "#1"]
KINDS = {
    "amount": "number",
    "count": "number",
    "place": "category",
    "postcode": "category",
    "day": "date",
    "moment": "date",
}
DAY_FORMATS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y"]


def random_table(rng):
    """Its first row is full, and settles the decimal mark and the date order."""
    places = rng.sample(WORDS, 3)
    makers = {
        "amount": lambda: round(rng.uniform(-5e4, 5e4), rng.randrange(4)),
        "count": lambda: rng.randrange(10 ** rng.randrange(1, 8)),
        "place": lambda: rng.choice(places),
        "postcode": lambda: rng.choice(["01067", "28013", "00501"]),
        "day": lambda: date(1960, 1, 1) + timedelta(rng.randrange(25_000)),
        "moment": lambda: datetime(2020, 1, 1) + timedelta(seconds=rng.randrange(10**8)),
    }
    first = dict(
        zip(
            makers,
            [1234.5, 7, places[0], "01067", date(2024, 1, 31), datetime(2024, 1, 31, 13, 5, 9)],
            strict=True,
        )
    )
    names = [*rng.sample([*makers][1:], rng.randint(1, 5)), "amount"]
    rng.shuffle(names)
    table = [{name: first[name] for name in names}]
    for _ in range(rng.choice([3, 30, 260])):
        filled = rng.choice(names)
        table.append({n: makers[n]() if n == filled or rng.random() > 0.1 else None for n in names})
    return table


class Writer:
    """One person's habits."""

    def __init__(self, rng):
        self.rng = rng
        self.mark = rng.choice(".,")
        self.group = rng.choice(["", "", "," if self.mark == "." else ".", "\u00a0", "'"])
        self.currency = rng.choice(["{}", "{}", "{} €", "${}"])
        self.day = rng.choice(DAY_FORMATS)
        self.clock = rng.choice([" %H:%M:%S", " %I:%M:%S %p", "T%H:%M:%SZ"])
        self.missing = rng.choice(["", "", "NA", "n/a", "?", "#N/A", " "])
        self.padding = rng.choice(["{}", "{}", " {} "])
        self.composition = rng.choice(["NFC", "NFD"])

    def spell(self, name, value):
        if value is None:
            return self.missing if KINDS[name] != "category" else ""
        if KINDS[name] == "number":
            text = f"{value:,}".translate({ord(","): self.group, ord("."): self.mark})
            text = self.currency.format(text) if name == "amount" else text
        elif KINDS[name] == "date":
            text = value.strftime(self.day + self.clock * (name == "moment"))
        else:
            text = unicodedata.normalize(self.composition, value)
        return self.padding.format(text)

    def grid(self, table, typed_share=0.0):
        def cell(i, name, value):
            is_typed = i and self.rng.random() < typed_share
            return value if is_typed else self.spell(name, value)

        return [[cell(i, *item) for item in row.items()] for i, row in enumerate(table)]

    def framed(self, names, grid):
        rng = self.rng
        title = rng.choice([[], [], [["Customers"], []], [["# exported today"], ["# v2"]]])
        if rng.random() < 0.3:
            grid.insert(rng.randrange(1, len(grid)), [])
        return [*title, names, *grid]

    def delimited(self, table):
        rng, out = self.rng, io.StringIO()
        end = rng.choice(["\n", "\r\n"])
        quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        writer = csv.writer(out, delimiter=rng.choice(",;\t|"), lineterminator=end, quoting=quoting)
        extra = [""] * (rng.random() < 0.2)
        grid = self.framed([*table[0], *extra], [row + extra for row in self.grid(table)])
        writer.writerows(grid)
        text = out.getvalue().removesuffix(rng.choice(["", end]))
        legacy = ["cp1252"] * (self.composition == "NFC")
        return text.encode(rng.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16", *legacy]))

    def records(self, table):
        grid = self.grid(table, self.rng.choice([0, 0.5, 1]))
        records = [dict(zip(table[0], row, strict=True)) for row in grid]
        if self.rng.random() < 0.5:
            return "\n".join(json.dumps(record, default=str) for record in records).encode()
        return json.dumps(self.rng.choice([records, {"rows": records}]), default=str).encode()

    def xlsx(self, table):
        grid = self.grid(table, self.rng.choice([0.5, 1]))
        return workbook({"data": self.framed([*table[0]], grid)})

    def parquet(self, table):
        return parquet(pl.DataFrame(table))

    def sqlite(self, table):
        grid = [
            [str(v) if isinstance(v, date) else v for v in row] for row in self.grid(table, 0.7)
        ]
        with closing(sqlite3.connect(":memory:")) as db:
            db.execute(f"CREATE TABLE t({', '.join(table[0])})")
            db.executemany(f"INSERT INTO t VALUES ({', '.join('?' * len(table[0]))})", grid)
            db.commit()
            return db.serialize()


def written(seed):
    rng = random.Random(seed)
    table, writer = random_table(rng), Writer(rng)
    forms = [writer.delimited] * 5 + [writer.records, writer.xlsx, writer.parquet, writer.sqlite]
    content = rng.choice(forms)(table)
    return table, gzip.compress(content) if rng.random() < 0.1 else content


@pytest.mark.parametrize("seed", range(150))
def test_any_spelling_reads_back_as_the_same_table(read, score, request, seed):
    if seed % 2:
        request.getfixturevalue("small_blocks")
    table, content = written(seed)
    stored = read(content)
    assert types(stored) == {name: KINDS[name] for name in table[0]}
    assert rows(stored) == [
        {name: v.isoformat() if isinstance(v, date) else v for name, v in row.items()}
        for row in table
    ]
    values, _ = score(content, [stored.column(i) for i in range(len(stored.names))])
    np.testing.assert_array_equal(values, stored.values)
