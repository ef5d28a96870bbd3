"""Headers, titles, totals, quotes and rows of the wrong length."""

import pytest

from tests.tables.helpers import cells, codes, rows

HEADER = "city,age,income\n"
BODY = "Lyon,31,10.5\nOslo,45,20\nLyon,52,30\nOslo,28,41\nLyon,33,7\n"


@pytest.mark.parametrize(
    "text",
    [
        "Customers\n\n" + HEADER + BODY,
        "Customers,,\n,,\n" + HEADER + BODY,
        "Customers, March 2024\n" + HEADER + BODY,
        "Exported by,Ann\nDate,2024-01-31\n\n" + HEADER + BODY,
        '# one, two, three\n# "half a quote\n#\n' + HEADER + BODY,
        "# licence\n" * 400 + HEADER + BODY,
        "# " + HEADER + BODY,
        "Place,Person,\n" + HEADER + BODY,
        HEADER + ",years,EUR\n" + BODY,
        HEADER + "[-],[a],[k€]\n" + BODY,
        HEADER + BODY + "Total,189,108.5\n",
        HEADER + BODY + "Average,,21.7\nGrand total,,108.5\n",
        HEADER + BODY + "\nSource: the census\n",
        HEADER + BODY + "Source: the census,,\n,,\n,,\n",
        HEADER + BODY + "(5 rows)\n",
        HEADER + BODY.replace("Lyon,52", HEADER + "Lyon,52"),
        HEADER + BODY.replace("\n", "\n\n").replace("Oslo,28", "  \n,,\nOslo,28"),
        HEADER + BODY.replace("\n", ",\n"),
        (HEADER + BODY).replace("\n", ",,\n"),
        "," + (HEADER + BODY).rstrip().replace("\n", "\n,"),
        (HEADER + BODY).replace("\n", "\r"),
        (HEADER + BODY).replace("\n", "\r\r\n"),
        (HEADER + BODY).replace(",", " | "),
        (HEADER + BODY).replace(",", "   "),
        (HEADER + BODY).replace(",Lyon", ', "Lyon"').replace(",31", ', "31"'),
        "| city | age | income |\n|---|---:|---|\n"
        + "".join(f"| {line.replace(',', ' | ')} |\n" for line in BODY.splitlines()),
        "```csv\n" + HEADER + BODY + "```",
    ],
)
def test_the_table_is_found_among_its_clutter(read, text):
    assert rows(read(text)) == rows(read(HEADER + BODY))
    assert len(rows(read(text))) == 5


@pytest.mark.parametrize(
    ("text", "names", "n_rows"),
    [
        ("x,y\n1,a\n", ["x", "y"], 1),
        ("x\n1\n2\n", ["x"], 2),
        ("x\n1,5\n2,5\n3,5\n", ["x"], 3),
        ("size,n,z\nsmall,1,a\nlarge,9,a\naverage,7,\n", ["size", "n", "z"], 3),
        (",c,p\nAnn,Rome,gold\n" + "Bo,Oslo,tin\n" * 4, ["column_1", "c", "p"], 5),
        ("id,n\n\nA,5+\n\nB,1\n\nC,2\n", ["id", "n"], 3),
        ("name\nAnn Lee\nBo Li\n", ["name"], 2),
        ("a,b\na,a\nb,a\na,c\n", ["a", "b"], 3),
        ('a,b,c,d\n1,2,3,"Dear Ann,\nred, green, blue"\n', ["a", "b", "c", "d"], 1),
        ("a,b,c,y\n" + "b,c,a,no\na,b,c,yes\n" * 3, ["a", "b", "c", "y"], 6),
        ("x,y\n1,x\n2,y\n", ["x", "y"], 2),
        (",x\n0,1.5\n1,2.5\n", ["column_1", "x"], 2),
        ("#,x\n1,1.5\n2,2.5\n", ["#", "x"], 2),
        ("#id,x\n1,1.5\n2,2.5\n", ["#id", "x"], 2),
        ("0,1,2\n0.5,1.5,2.5\n3.5,4.5,5.5\n", ["0", "1", "2"], 2),
        ("0,1,2,label\n5,7,9,a\n3,4,8,b\n", ["0", "1", "2", "label"], 2),
        ("2022,2023\n5,7\n3,4\n", ["2022", "2023"], 2),
        ("shop,2024-01-01,2024-02-01\na,5,7\nb,3,4\n", ["shop", "2024-01-01", "2024-02-01"], 2),
        ("a,A,a_2, a\n1,2,3,4\n", ["a", "A_3", "a_2", "a_4"], 1),
        ("x,y\nx^2,1\nx^3,2\n", ["x", "y"], 2),
        ("[mm],b\n1,2\n", ["[mm]", "b"], 1),
        ("PAR1,PAR2\n1,2\n", ["PAR1", "PAR2"], 1),
        ("firm,n,m\nShell,50,3\nBP,60,4\nTotal,40,2\n", ["firm", "n", "m"], 3),
        ("size,n\nsmall,1\nlarge,9\naverage,5\n", ["size", "n"], 3),
        ("tags,n\na|b|c,1\nd|e|f,2\ng|h|i,3\n", ["tags", "n"], 3),
        ("who;n\nLee, Ann;1\nLi, Bo;2\nNg, Al;3\n", ["who", "n"], 3),
        ("a,b,c,d\n1,,,\n2,,,\n3,4,5,6\n", ["a", "b", "c", "d"], 3),
        ("x,y\n1,2\n3,4\n4,6\n", ["x", "y"], 3),
    ],
)
def test_ordinary_tables_are_not_taken_for_clutter(read, text, names, n_rows):
    table = read(text)
    assert (table.names, table.n_rows) == (names, n_rows)


def test_the_rule_under_a_short_name_is_no_record(read):
    table = read("n,id,name\n-,--,----\n1,5,a\n2,6,b\n3,7,b\n\n(3 rows affected)\n")
    assert [row["name"] for row in rows(table)] == ["a", "b", "b"]


def test_subtotals_are_named_in_a_note(read):
    (found,) = read("g,v\na,1\na,2\na Total,3\nb,4\nb,5\nb Total,9\n").notes
    assert "'a Total', 'b Total'" in found["message"]


def test_a_row_that_equals_the_header_by_chance_is_kept(read):
    assert read("a,b\nb,a\na,b\na,a\nb,b\n", header=True).n_rows == 4


def test_what_was_dropped_or_renamed_is_noted(read):
    table = read("Report\n\na,a,,\nkg,m,,\n1,2,x,\n,,,\n3,4,y,\n5,6,x,\nTotal,12,,\n")
    assert table.names == ["a", "a_2", "column_3"]
    assert sorted(codes(table)) == sorted(
        ["skipped_lines", "dropped_empty_rows", "dropped_columns"]
        + ["dropped_row", "renamed_column"] * 2
    )


@pytest.mark.parametrize(
    "text",
    [
        BODY,
        "5.1,3.5,1.4\n4.9,3.0,1.4\n",
        "1,2,3\n4,5,6\n7,8,9\n",
        "Ann,25,50000\nBo,31,42000\nCy,40,61000\n",
        "sunny,hot,no\nrain,hot,yes\nsunny,mild,no\n",
        "2024-01-01,5\n2024-01-02,7\n",
        "2021,2022\n2019,2023\n2020,2020\n",
    ],
)
def test_a_first_row_of_data_is_refused_and_then_read(read, refuse, text):
    problem = refuse(text)
    assert problem.code == "no_header"
    assert "header=false" in problem.detail and "columns" in problem.detail
    names = list("abc")[: text.splitlines()[0].count(",") + 1]
    table = read(text, header=False, columns=names)
    assert (table.names, table.n_rows) == (names, text.count("\n"))
    assert read(text, header=True).n_rows == text.count("\n") - 1


def test_columns_replace_a_header_or_stand_in_for_one(read, refuse):
    names = ["a", "b", "c"]
    assert rows(read(HEADER + BODY, columns=names)) == rows(read(BODY, columns=names))
    assert read(BODY, header=False).names == ["column_1", "column_2", "column_3"]
    assert refuse("p,q,r\ns,t,u\n", columns=names).code == "ambiguous_header"
    assert refuse(BODY, header=False, columns=["a", "b"]).code == "invalid_option"


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        (HEADER + BODY + "Oslo,4", "cut_off", "Line 7"),
        (HEADER + BODY + "Oslo", "cut_off", "Line 7"),
        (HEADER + BODY + 'Oslo,4,"1', "unclosed_quote", "Line 7"),
        (HEADER + "Oslo,4\n" + BODY, "short_row", "Line 2"),
        (HEADER + "Oslo,4,1,5\nOslo,4\n" + BODY, "long_row", "Line 2"),
        (HEADER + '"a\nb",1,2\n\n' + BODY + "Oslo,4,1,5\n", "long_row", "Line 10"),
        (HEADER + '"a\nb",1,2\n' + BODY + "Oslo,old,1\n", "not_a_number", "line 9"),
        (HEADER + '",1,2\nOslo,3,4\n",5,6\n' + BODY, "unclosed_quote", "Line 2"),
        (HEADER + BODY + ",189,108.5\n", "totals_row", "line 7"),
        ((HEADER + BODY).replace("\n", ""), "no_line_ends", "--data-binary"),
        (HEADER, "no_rows", "no rows"),
        (HEADER + ",,\n", "no_rows", "no rows"),
        ("", "empty_file", "empty"),
        ("\ufeff\n \n", "empty_file", "empty"),
    ],
)
def test_a_faulty_file_is_refused_by_its_line(refuse, text, code, words):
    problem = refuse(text)
    assert (problem.code, words in problem.detail) == (code, True), problem.detail


def test_quoted_cells_keep_their_content(read, small_blocks):
    written = [
        'a,"b"\nc',
        "back\\slash",
        "tab\there",
        "cr\r\nlf",
        "a, b\nc, d\ne, f\ng",
        '15" laptop',
    ] * 40
    lines = ['"{}",{}\n'.format(text.replace('"', '""'), i) for i, text in enumerate(written)]
    assert cells(read("x,n\n" + "".join(lines))) == written


def test_lines_are_counted_across_blocks(refuse, small_blocks):
    lines = ['"two\nlines",1,2\n', "\n", '5" disk,3,4\n', "Oslo,5,6\n" * 97] * 4
    text = HEADER + "".join(lines)
    assert f"Line {text.count(chr(10)) + 1} " in refuse(text + "Oslo,1\n" + BODY).detail
