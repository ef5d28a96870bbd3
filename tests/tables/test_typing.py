import pytest

from tests.tables.helpers import cells, codes, column_of, types

AMOUNTS = [str(7 * i + 3) for i in range(40)]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (["1,234.5", "12", "-2,000,000"], [1234.5, 12, -2000000]),
        (["1.234,5", "12", "0,5"], [1234.5, 12, 0.5]),
        (["1\u00a0234,5", "1 000", "2\u202f000"], [1234.5, 1000, 2000]),
        (["1'234.5", "1\u2019000"], [1234.5, 1000]),
        (["12,34,567", "1,000"], [1234567, 1000]),
        (["1,234", "987"], [1234, 987]),
        (["$1,200.50", "-$3", "$-4", "($5.00)", "6"], [1200.5, -3, -4, -5, 6]),
        ([" $ 1,200.50 ", " $ -   ", "-"], [1200.5, 0, None]),
        ([f"{n},5 €" for n in range(60)] + [" -   € "], [n + 0.5 for n in range(60)] + [0]),
        (["3,50 €", "1.200,00 €"], [3.5, 1200]),
        (["12%", "0.5 %", "0"], [12, 0.5, 0]),
        (["\u22125", "\uff11\uff12", " +3 ", "1e-3", ".5"], [-5, 12, 3, 0.001, 0.5]),
        (["1", "NA", "n/a", "null", "NaN", "?", "-", "#DIV/0!", " "], [1] + [None] * 8),
        (["007.50", "012.25"], [7.5, 12.25]),
        (["1e20", "2.5"], [1e20, 2.5]),
    ],
)
def test_numbers(read, written, expected):
    table = read(column_of(written))
    assert (types(table)["x"], cells(table)) == ("number", expected)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (["2024-01-31", "2024/2/1", "NA"], ["2024-01-31", "2024-02-01", None]),
        (["31/01/2024", "01/02/2024"], ["2024-01-31", "2024-02-01"]),
        (["1/31/24", "2/1/24"], ["2024-01-31", "2024-02-01"]),
        (["31.01.55", "01.02.55"], ["1955-01-31", "1955-02-01"]),
        (
            ["31 Jan 2024", "1-Feb-24", "March 3rd, 2024"],
            ["2024-01-31", "2024-02-01", "2024-03-03"],
        ),
        (["2024-01", "Feb 2024"], ["2024-01-01", "2024-02-01"]),
        (["05JAN2024", "Tue, 6 Feb 2024"], ["2024-01-05", "2024-02-06"]),
        (["01/01/2024", "02/02/2024"], ["2024-01-01", "2024-02-02"]),
        (["2024-01-31 00:00:00", "2024-02-01T00:00Z"], ["2024-01-31", "2024-02-01"]),
        (
            ["2024-01-31T01:30:05.9+02:00", "2024-02-01"],
            ["2024-01-30T23:30:05", "2024-02-01T00:00:00"],
        ),
        (
            ["1/31/2024 12:05 AM", "2/1/2024 1:00 PM"],
            ["2024-01-31T00:05:00", "2024-02-01T13:00:00"],
        ),
    ],
)
def test_dates(read, written, expected):
    table = read(column_of(written))
    assert (types(table)["x"], cells(table)) == ("date", expected)


@pytest.mark.parametrize(
    "written",
    [
        ["1", "2", "3", "4"] * 30 + ["5+"],
        ["2", "4", "more"] * 3,
        ["01067", "28013", "01067"],
        ["sunny", "rain", "snow", "fog"],
        ["NA", "?", "-", "null"],
        ["1.2.10", "1.3.11"],
        ["10-20", "20-30", "10-20"],
        ["2011-12", "2012-13"],
        ["2009-10", "2010-11"],
        ["may", "june", "may"],
        ["true", "false"],
        ["AA", "Aa", "aa", "AA"],
        ["A", "a", "B", "b"] * 3,
        ["10.0.0.1", "10.0.0.2"],
        ["09:30", "10:15"],
    ],
)
def test_categories_stay_as_written(read, written):
    table = read(column_of(written))
    assert (types(table)["x"], cells(table)) == ("category", written)


@pytest.mark.parametrize(
    "written",
    [
        [f"C-{i}" for i in range(12)],
        [f"{i:05}" for i in range(30)],
        [f"the parcel came {i % 7} days late and was damp" for i in range(10)],
        [str(2**53 + i % 2) for i in range(30)],
        [str(10**30 + i) for i in range(3)],
    ],
)
def test_identifiers_and_free_text(read, written):
    table = read(column_of(written))
    assert (types(table)["x"], cells(table)) == ("text", written)
    assert "text_column" in codes(table)


@pytest.mark.parametrize(
    ("written", "code", "line", "value"),
    [
        ([*AMOUNTS, "unknown", "5"], "not_a_number", 42, "unknown"),
        (AMOUNTS + ["refused"] * 60, "not_a_number", 42, "refused"),
        (["1", "2", "3"] * 30 + ["oops"], "not_a_number", 92, "oops"),
        (["31", "45", "abc", "52"], "not_a_number", 4, "abc"),
        (["0.5", "1.25", "<0.01", "3.5"], "not_a_number", 4, "<0.01"),
        (["1", "inf"], "not_a_number", 3, "inf"),
        (["1", "1e999"], "not_a_number", 3, "1e999"),
        (["1.5", "2.5", "3,5"], "not_a_number", 4, "3,5"),
        (["$1", "$2", "€3"], "mixed_units", 4, "€3"),
        (["12%", "0.15"], "mixed_units", 3, "0.15"),
        (["120%", "1.5"], "mixed_units", 3, "1.5"),
        (["2024-01-31", "2024-02-30", "2024-03-01"], "not_a_date", 3, "2024-02-30"),
        (["2024-01-31", "soon", "2024-03-01"], "not_a_date", 3, "soon"),
        (["31/01/2024", "30/01/2024", "01/29/2024"], "not_a_date", 4, "01/29/2024"),
        (["31/01/2024", "01/30/2024", "01/02/2024"], "ambiguous_date", 4, "01/02/2024"),
        (["24-01-31", "24-02-15"], "ambiguous_date", 2, "24-01-31"),
    ],
)
def test_a_stray_cell_is_refused_with_its_column_line_and_value(refuse, written, code, line, value):
    problem = refuse(column_of(written))
    assert problem.code == code
    assert f"Column 'x', line {line}: {value!r}" in problem.detail


@pytest.mark.parametrize(
    ("written", "separator"),
    [(["1.234", "2.500"], ";"), (["1,234", "2,500"], "\t"), (["1.234", "987"], "\t")],
)
def test_a_mark_that_nothing_settles_is_asked_for(read, refuse, written, separator):
    text = column_of(written, separator)
    problem = refuse(text)
    assert problem.code == "ambiguous_number"
    assert "1.234 (" in problem.detail and "1234 (" in problem.detail
    firsts = {cells(read(text, decimal=mark))[0] for mark in ".,"}
    assert firsts == {1.234, 1234}


def test_one_column_settles_the_marks_and_the_date_order_of_another(read):
    table = read('x,y,d,e\n1.234,"1,5",01/02/2024,31/01/2024\n2.500,"2,5",03/04/2024,01/01/2024\n')
    assert (cells(table), cells(table, "d")) == ([1234, 2500], ["2024-02-01", "2024-04-03"])


def test_a_date_order_that_does_not_fit_is_refused(refuse):
    assert refuse(column_of(["31/01/2024", "30/01/2024"]), date_order="mdy").code == "not_a_date"


@pytest.mark.parametrize("kind", ["category", "text"])
def test_a_no_break_space_is_a_space(read, kind):
    column = read(column_of(["by\u00a0mail", "by mail"]), types={"x": kind}).column(0)
    assert (column.categories, column.encode("by\u00a0mail")) == (("by mail",), 0)


def test_spellings_are_merged_under_the_commonest(read):
    table = read(column_of(["Köln", " köln ", "Ko\u0308ln", "KÖLN", "Köln", "y", "Y", "Y"]))
    assert cells(table) == ["Köln"] * 5 + ["Y"] * 3
    assert set(table.column(0).spellings(0)) == {"Köln", "köln", "Ko\u0308ln", "KÖLN"}
    assert "'KÖLN'" in table.notes[0]["message"]


@pytest.mark.parametrize("written", [["y", "Y", "n", "N"], ["no", "No", "NO", "yes"], ["us", "US"]])
def test_short_words_in_either_case_are_merged(read, written):
    assert len(read(column_of(written * 3)).column(0).categories) == len(
        set(map(str.lower, written))
    )


@pytest.mark.parametrize(
    ("written", "kind", "expected"),
    [
        (["01", "02"], "number", [1, 2]),
        (["1.50", "2"], "category", ["1.50", "2"]),
        (["1", "x", "NA"], "text", ["1", "x", "NA"]),
        (["45434", "45435"], "date", ["2024-05-22", "2024-05-23"]),
        (["20240131", "2024-02"], "date", ["2024-01-31", "2024-02-01"]),
        (["9007199254740993"], "number", [9007199254740992]),
    ],
)
def test_types_override_the_guess(read, written, kind, expected):
    table = read(column_of(written), types={" X": kind})
    assert (types(table)["x"], cells(table)) == (kind, expected)


def test_types_are_checked(refuse):
    assert refuse(column_of(["a", "b"]), types={"x": "number"}).code == "not_a_number"
    assert "'age'" in refuse("age,y\n1,a\n", types={"agee": "number"}).detail


@pytest.mark.parametrize(
    ("early", "late", "kind", "last"),
    [
        ("{}", "2.5", "number", 2.5),
        ("{}", "NA", "number", None),
        ("{}", '"1,234"', "number", 1234),
        ("{}", "00042", "category", "00042"),
        ("{}", "9007199254740993", "text", "9007199254740993"),
        ("", "late", "category", "late"),
        ("NA", "7", "number", 7),
        ("2024-01-31 10:00:{:02}", "1 Feb 2024", "date", "2024-02-01T00:00:00"),
        ("{}.5", "$3", "number", 3),
    ],
)
def test_the_last_cell_counts_as_much_as_the_first(read, small_blocks, early, late, kind, last):
    lines = [early.format(i % 50) + ",a" for i in range(600)]
    table = read("\n".join(["x,y", *lines, f"{late},b", ""]))
    assert (table.n_rows, types(table)["x"], cells(table)[-1]) == (601, kind, last)
    if early == "{}":
        assert float(cells(table)[49]) == 49


@pytest.mark.parametrize("late", ["07,a", '"007",a', " 07,a", "0" * 30 + "7,a"])
@pytest.mark.parametrize("end", ["", "\n", "\r\n"])
def test_a_late_leading_zero_is_seen_in_any_position(read, late, end):
    lines = [f"{i % 50},09:30" for i in range(300)] + [late]
    for order in (1, -1):
        text = "\n".join(",".join(line.split(",")[::order]) for line in ["x,y", *lines])
        assert cells(read(text + end))[-1] == late[:-2].strip(' "')


def test_a_word_after_30000_numbers_is_refused(refuse):
    lines = "".join(f"{i},a\n" for i in range(30_000))
    assert "line 30002: 'pending'" in refuse(f"x,y\n{lines}pending,b\n").detail


def test_the_description(read):
    table = read("n,c,d,empty\n1.5,a,2024-01-02,\n,b,,\n-3,b,2023-05-06,\n")
    assert table.describe() == [
        {"name": "n", "type": "number", "missing": 1, "min": -3, "max": 1.5},
        {"name": "c", "type": "category", "missing": 0, "distinct": 2,
         "commonest": [{"value": "b", "rows": 2}, {"value": "a", "rows": 1}]},
        {"name": "d", "type": "date", "missing": 1, "min": "2023-05-06", "max": "2024-01-02"},
        {"name": "empty", "type": "number", "missing": 3, "min": None, "max": None},
    ]  # fmt: skip
    assert codes(table) == ["empty_column"]


def test_numbers_with_a_unit_in_each_cell_get_a_note(read):
    assert "unit_in_cells" in codes(read(column_of([f"{n} kg" for n in AMOUNTS] * 2)))


def test_serial_numbers_under_a_name_such_as_date_get_a_note(read):
    assert codes(read("signup_date,y\n45434,a\n45001,b\n")) == ["possible_dates"]


@pytest.mark.parametrize(("late", "last"), [("1.234", 1234), ("1.234,5", 1234.5), ("NA", None)])
@pytest.mark.parametrize("beside", ["a", "31.01.2024"])
def test_a_late_point_among_decimal_commas_marks_thousands(
    read, score, small_blocks, late, last, beside
):
    lines = [f"{i},5;{beside}\n" for i in range(600)]
    text = "".join(["x;y\n", *lines, f"{late};{beside}\n", *lines])
    table, halves = read(text), [i + 0.5 for i in range(600)]
    assert cells(table) == [*halves, last, *halves]
    column = table.column(0)
    assert list(map(column.decode, score(text, [column])[0][0])) == cells(table)
