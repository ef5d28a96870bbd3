import csv
import json
import pickle

import numpy as np
import polars as pl
import pytest

from secateur.errors import Invalid
from secateur.tables.column import Column
from secateur.tables.scoring import kept_columns, write_frame
from secateur.tables.spreadsheet import guard, guard_series
from tests.tables.helpers import column_of, parquet, rows, workbook

X, PLAN = Column("x", "number"), Column("plan", "category", ("basic", "pro"))
NAN = np.nan


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("x\n1\n\n3\n", [1, NAN, 3]),
        ('x\n1\n""\n', [1, NAN]),
        ("x,y\n1,a\n,\n3,b\n,\n", [1, NAN, 3, NAN]),
        ("x,y\n1,a\n\n3,b\n\n\n", [1, 3]),
        ("x,y,z\n1,a,b\n,,\n,,\n", [1]),
        ("x,y\n", []),
        ("[]", []),
        ('[{"x": 1, "more": {"a": []}}, {"x": null}]', [1, NAN]),
        (parquet(pl.DataFrame({"x": [None, 2.0, None], "more": [[1]] * 3})), [NAN, 2, NAN]),
        (workbook({"s": [["x"], [1], [], [3]]}), [1, NAN, 3]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_every_record_gets_a_row(score, content, expected):
    np.testing.assert_array_equal(score(content, [X])[0], [expected])


def test_a_tree_that_reads_nothing_still_counts_the_rows(score):
    for content in ("x,y\n1,a\n2,b\n", parquet(pl.DataFrame({"x": [1, 2]})), '[{"x":1},{}]'):
        assert score(content, [])[0].shape == (0, 2)


def test_kept_columns_are_as_they_were_sent_and_in_order(score, small_blocks):
    lines = [f"{i:05},{i}.50,{'pro' if i % 2 else ' Basic'},other\n" for i in range(500)]
    values, kept = score("id,X,plan,z\n" + "".join(lines), [PLAN, X], keep=["x", "ID", "id"])
    np.testing.assert_array_equal(values, [np.arange(500) % 2, np.arange(500) + 0.5])
    assert kept.columns == ["X", "id"]
    assert kept.rows() == [(f"{i}.50", f"{i:05}") for i in range(500)]
    _, kept = score('[{"x": 1.5, "id": 7}, {"x": "n/a", "id": 8}]', [X], keep=["id", "x"])
    assert kept.rows() == [(7, "1.5"), (8, "n/a")]


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        ("1,oops,b,c\n", "'x', line 302: 'oops'"),
        ("1,inf,b,c\n", "'x', line 302: 'inf'"),
        ("1,2,b\n", "Line 302"),
        ("1,2,b,c,d\n", "Line 302"),
        ("1,2,b,c,d\n1,2,b\n", "Line 302"),
        ('1,2,"b,c\n', "Line 302"),
        ("id,x,y,z\n", "ine 302"),
    ],
)
def test_one_bad_line_refuses_the_file(score, small_blocks, bad, words):
    good = "1,2,b,c\n" * 300
    with pytest.raises(Invalid, match=words):
        score("id,x,y,z\n" + good + bad + good, [X])


@pytest.mark.parametrize(
    "text",
    [
        "who,n,x\n" + "a,1,2\nb,1,3\n" * 200 + "Total,,1000\n",
        "who,n,x\n,kg,m\na,1,2\nb,1,3\n",
        "who,n,x\na,1,2\nb,1,3\nSource: us\n",
    ],
)
def test_a_row_that_is_no_record_is_refused(score, small_blocks, text):
    with pytest.raises(Invalid, match="not a record"):
        score(text, [X])


def test_marks_come_from_the_model_or_the_caller_and_never_from_the_file(score):
    assert score("x;y\n1.234;a\n", [X])[0].item() == 1.234
    assert score("x;y\n1.234;1,5\n", [X], decimal=",")[0].item() == 1234
    with pytest.raises(Invalid, match="decimal"):
        score("x;y\n1,5;a\n", [X])


@pytest.mark.parametrize(("mark", "proof"), [(".", "1,5"), (",", "1.5")])
@pytest.mark.parametrize("cell", ["45.000", "45,000"])
def test_a_mark_that_the_file_contradicts_is_asked_for(score, mark, proof, cell):
    column, text = Column("x", "number", decimal=mark), f"x;y\n{cell};{proof}\n"
    with pytest.raises(Invalid, match=f"'{cell}'.*'{proof}'.*`decimal`"):
        score(text + "7;2\n", [column])
    expected = 45 if mark in cell else 45_000
    assert score(text, [column], decimal=mark)[0].item() == expected
    for settling in (f"0{mark}5;2\n", "7;a word\n"):
        assert score(text + settling, [column])[0][0, 0] == expected


@pytest.mark.parametrize("content", ["xx,y\n1,2\n", '{"y": 1}\n{"x": 2}\n', '[{"x": 2}, {"y": 1}]'])
def test_an_absent_column_is_refused_unless_allowed(score, content):
    with pytest.raises(Invalid, match="lacks 'x'"):
        score(content, [X])
    assert np.isnan(score(content, [X], absent_is_missing=True)[0]).sum() == 1


def test_a_repeated_name_is_refused_unless_training_had_it(read, score):
    text = "x,x\n1,2\n"
    assert score(text, [read(text).column(1), read(text).column(0)])[0].tolist() == [[2], [1]]
    with pytest.raises(Invalid, match="more than once"):
        score(text, [X])


def test_a_dataset_is_read_under_a_models_specs(read):
    table = read("plan,x,code,when\nPRO,1,2,2024-01-31 10:00\ntrial,,7,\n,3,1,2024-02-01\n")
    code, day = Column("code", "category", ("1", "2", "5+")), Column("when", "date")
    np.testing.assert_array_equal(
        table.encode([X, PLAN, code, day, Column("other", "number")], absent_is_missing=True),
        [[1, NAN, 3], [1, -1, NAN], [1, -1, 0], [1706659200, NAN, 1706745600], [NAN] * 3],
    )
    with pytest.raises(Invalid, match="row 1: 'PRO'"):
        table.encode([Column("plan", "number")])
    with pytest.raises(Invalid, match="is in %"):
        read("x,y\n12%,a\n").encode([X])
    assert rows(pickle.loads(pickle.dumps(table))) == rows(table)


def test_a_datasets_columns_are_written_as_its_rows_show_them(read, tmp_path):
    table = read(
        '[{"n":1,"f":1.5,"c":"a","b":true,"d":"2024-01-31","t":"2024-01-31 10:00"},{"n":2}]'
    )
    frame = kept_columns(table, table.names)
    write_frame(frame, "json", tmp_path / "out")
    assert json.loads((tmp_path / "out").read_text()) == rows(table)
    for format in ("csv", "parquet"):
        write_frame(frame, format, tmp_path / "out")
        assert rows(read(tmp_path / "out"))[1] == rows(table)[1]


FORMULAS = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", " =A1", "\t1", "-A1", "\uff1d1", "-1\n=A1"]
HARMLESS = ["-1", "-1.5e-3", "+3", "-1.234,5", "-12%", "-", "+", "a=b", "<=50K", ""]


def test_text_never_becomes_a_formula_and_numbers_stay_numbers(tmp_path):
    expected = ["'" + text for text in FORMULAS] + HARMLESS
    assert list(map(guard, FORMULAS + HARMLESS)) == expected
    for dtype in (pl.String, pl.Categorical, pl.Enum(FORMULAS + HARMLESS)):
        cells = pl.Series([*FORMULAS, *HARMLESS, None], dtype=dtype)
        assert guard_series(cells).to_list() == [*expected, None]
    write_frame(pl.DataFrame({"=name": ["=A1"], "n": [-2.5]}), "csv", tmp_path / "out")
    with (tmp_path / "out").open() as file:
        assert list(csv.reader(file)) == [["'=name", "n"], ["'=A1", "-2.5"]]


@pytest.mark.parametrize(
    "write",
    [
        lambda share: f"x,y\n0,a\n{share},b\n",
        lambda share: workbook({"s": [["x", "y"], [0, "a"], [share, "b"]]}),
        lambda share: parquet(pl.DataFrame({"x": [None, share]})),
    ],
    ids=["csv", "xlsx", "parquet"],
)
@pytest.mark.parametrize(("share", "shown"), [(0.12, "12%"), (1.2, "120%")])
def test_a_share_is_refused_where_training_read_percent_signs(score, read, write, share, shown):
    percent = Column("x", "number", unit="%")
    with pytest.raises(Invalid, match=f"'x'.*{share} could be {shown}"):
        score(write(share), [percent])
    with pytest.raises(Invalid, match=f"'x'.*{share} could be {shown}"):
        read(write(share)).encode([percent])


def test_percent_signs_are_read_only_where_training_had_them(score, read):
    content, percent = "x,y\n0.5%,a\n12%,b\n0,a\n", Column("x", "number", unit="%")
    np.testing.assert_array_equal(score(content, [percent])[0], [[0.5, 12, 0]])
    np.testing.assert_array_equal(read(content).encode([percent]), [[0.5, 12, 0]])
    with pytest.raises(Invalid, match=r"write 12% as 0\.12"):
        score(content, [X])
    with pytest.raises(Invalid, match=r"write 12% as 0\.12"):
        read(content).encode([X])


@pytest.mark.parametrize(
    ("trained", "written", "expected"),
    [
        (("01067", "02134"), ["2134", "1067", "5"], [1, 0, -1]),
        (("1", "2", "5+"), ["2.0", "", "1.0", "1.5"], [1, NAN, 0, -1]),
        (("1.0", "2.0"), ["02", "01"], [1, 0]),
        (("007", "07"), ["7", "07"], [-1, 1]),
        ((False, True), ["1", "0", "2"], [1, 0, -1]),
        (("FALSE", "TRUE"), ["t", "f"], [1, 0]),
        (("f", "t"), ["True", "False"], [1, 0]),
        (("F", "M"), ["false", "0"], [-1, -1]),
    ],
)
def test_codes_match_as_another_program_saves_them(score, read, trained, written, expected):
    column, text = Column("x", "category", trained), column_of(written)
    np.testing.assert_array_equal(score(text, [column])[0], [expected])
    np.testing.assert_array_equal(read(text).encode([column]), [expected])


@pytest.mark.parametrize(
    ("trained", "written"),
    [
        (["2024-01", "2024-02", "all"], ["2024-01", "2024-02"]),
        (["10%", "20%", "free"], ["10%", "20%"]),
        (["1", "5+", "NA"], ["1", "NA"]),
        (["A", "B", "a", "b"], ["A"] * 5 + ["a"]),
    ],
)
def test_a_dataset_that_lost_the_spelling_of_categories_is_refused(read, trained, written):
    column = read(column_of(trained), types={"x": "category"}).column(0)
    with pytest.raises(Invalid, match='"x": "text"'):
        read(column_of(written)).encode([column])
    values = read(column_of(written), types={"x": "text"}).encode([column])
    assert list(map(column.decode, values[0])) == written
