"""The files in files/, each as people saved it."""

import csv

import pytest

from tests.tables.helpers import FILES, cells, rows, types

PEOPLE = [path.name for path in sorted(FILES.glob("people.*"))] + [
    "bom-sep.csv",
    "utf16.csv",
    "title-with-comma.csv",
    "comment-preamble.csv",
    "header-trailing-sep.csv",
]
NUMBERS = ("weight", "income", "visits")


def people():
    with (FILES / "people.csv").open(encoding="utf-8", newline="") as file:
        return [
            {
                name: (float(text) if name in NUMBERS else text) if text else None
                for name, text in row.items()
            }
            for row in csv.DictReader(file)
        ]


@pytest.mark.parametrize("name", PEOPLE)
def test_every_form_of_people_is_the_same_table(read, name):
    table = read(FILES / name)
    assert rows(table) == people()
    expected = dict.fromkeys(people()[0], "category") | dict.fromkeys(NUMBERS, "number")
    assert types(table) == expected | {"signup_date": "date"}


@pytest.mark.parametrize("name", PEOPLE)
def test_every_form_of_people_is_scored_as_it_was_trained(read, score, name):
    table = read(FILES / "people.csv")
    values, kept = score(FILES / name, [table.column(i) for i in range(8)], keep=["postcode"])
    assert values == pytest.approx(table.values, nan_ok=True, rel=0, abs=0)
    assert kept["postcode"].to_list() == cells(table, "postcode")


@pytest.mark.parametrize(
    ("name", "code", "words"),
    [
        ("short-row-30.csv", "short_row", ["Line 31"]),
        ("long-row-30.csv", "long_row", ["Line 31"]),
        ("unclosed-quote.csv", "unclosed_quote", ["Line 11"]),
        ("ambig-date.csv", "ambiguous_date", ["2024-02-01", "2024-01-02", "date_order"]),
        ("nested.json", "nested_value", ["'a'"]),
    ],
)
def test_a_faulty_file_is_refused_by_name(refuse, name, code, words):
    problem = refuse(FILES / name)
    assert problem.code == code
    assert all(word in problem.detail for word in words)


@pytest.mark.parametrize(
    ("name", "n_rows", "first"),
    [
        ("inch-marks.csv", 16, {"item": '15" laptop', "n": 0, "y": "a"}),
        ("all-decimal-comma.csv", 20, {"a": 0.5, "b": 1.25, "c": 0.75}),
        ("year-header.csv", 20, {"country": "c0", "2022": 0, "2023": 0}),
        ("hash-ids.csv", 20, {"id": "#0", "n": 0, "y": "a"}),
    ],
)
def test_an_awkward_file_keeps_its_rows(read, name, n_rows, first):
    table = read(FILES / name)
    assert (table.n_rows, rows(table)[0]) == (n_rows, first)


def test_a_title_above_words_is_no_header(read):
    table = read(FILES / "alltext-title.csv")
    assert (table.n_rows, table.names[0]) == (14, "outlook")


@pytest.mark.parametrize(
    ("name", "kind", "expected"),
    [
        ("three-decimals.csv", "number", [1.234, 2.5]),
        ("thousand-point.csv", "number", [1234, 2500]),
        ("NA-country.csv", "category", ["NA", "DE"]),
        ("bigid.csv", "text", ["9007199254740993", "9007199254740995"]),
    ],
)
def test_look_alikes(read, name, kind, expected):
    table = read(FILES / name)
    assert (types(table)["x"], cells(table)) == (kind, expected)


def test_date_order_settles_ambiguous_dates(read):
    assert cells(read(FILES / "ambig-date.csv", date_order="dmy"), "d")[0] == "2024-02-01"
    assert cells(read(FILES / "ambig-date.csv", date_order="mdy"), "d")[0] == "2024-01-02"
