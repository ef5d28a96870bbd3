import numpy as np
import pytest

from secateur.errors import Invalid
from secateur.tables.column import Column
from secateur.tables.rows import RowReader

READER = RowReader([Column("age", "number"), Column("plan", "category", ("basic", "pro"))])


@pytest.mark.parametrize("copies", [1, 10])
def test_columns_match_by_name_whatever_their_order_case_or_spaces(copies):
    rows = [{"age": 1, "plan": "pro"}, {" PLAN": "basic", "other": [], "Age": None}] * copies
    expected = np.tile([[1, np.nan], [1, 0]], copies)
    np.testing.assert_array_equal(READER.records(rows), expected)
    data = [["pro", {}, 1], ["basic", 0, None]] * copies
    matrix = READER.compact(["Plan", "other", "age "], data)
    np.testing.assert_array_equal(matrix, expected)
    assert matrix.flags.c_contiguous


def test_an_absent_column_is_refused_unless_allowed():
    rows = [{"age": 1, "plan": "pro"}, {"agee": 2, "plan": "pro"}]
    np.testing.assert_array_equal(READER.records(rows, True), [[1, np.nan], [1, 1]])
    with pytest.raises(Invalid, match=r"Row 2 .* lacks 'age'.* 'agee'"):
        READER.records(rows)
    np.testing.assert_array_equal(READER.compact(["plan"], [["pro"]], True), [[np.nan], [1]])
    with pytest.raises(Invalid, match="lacks 'age'"):
        READER.compact(["plan"], [["pro"]])


@pytest.mark.parametrize(
    "rows", [[[1, "pro"]], ["age"], [None, None], [{"AGE": 1, "Age": 2, "plan": ""}]]
)
def test_malformed_records_are_refused(rows):
    with pytest.raises(Invalid):
        READER.records(rows)


@pytest.mark.parametrize(
    ("names", "data"),
    [
        (["age", "plan"], [[1]]),
        (["age", "plan"], [[1, "pro", 3]]),
        (["age", "plan"], ["ab"]),
        (["age", "plan", "age"], [[1, "pro", 2]]),
        (["age", ["plan"]], []),
    ],
)
def test_malformed_compact_rows_are_refused(names, data):
    with pytest.raises(Invalid):
        READER.compact(names, data)


@pytest.mark.parametrize("odd", [True, False, "x", [1], 10**400, float("inf"), None, "2.5", 0])
def test_one_odd_cell_among_many_numbers_is_seen(odd):
    reader = RowReader([Column("a", "number"), Column("b", "number")])
    data = [[0.5, 7]] * 20 + [[odd, 1]]
    if odd is None or odd == "2.5" or (type(odd) is int and not odd):
        expected = [[7] * 20 + [1], [0.5] * 20 + [float("nan" if odd is None else odd)]]
        np.testing.assert_array_equal(reader.compact(["b", "a"], data), expected)
    else:
        with pytest.raises(Invalid, match="'b', row 21"):
            reader.compact(["b", "a"], data)


def test_no_rows_and_no_columns_keep_their_shape():
    assert READER.records([]).shape == READER.compact(["age", "plan"], []).shape == (2, 0)
    for n_rows in (1, 3, 20):
        assert RowReader([]).records([{"a": 1}] * n_rows).shape == (0, n_rows)
