import io
from pathlib import Path

import xlsxwriter

FILES = Path(__file__).parent / "files"


def types(table):
    return {column["name"]: column["type"] for column in table.describe()}


def rows(table):
    return table.rows(0, table.n_rows)


def cells(table, name="x"):
    return [row[name] for row in rows(table)]


def codes(table):
    return [note["code"] for note in table.notes]


def column_of(values, separator=","):
    """A file with these cells, quoted, in the column x, beside a column that shows no habit."""
    lines = [f'"{value}"{separator}{"ab"[i % 2]}' for i, value in enumerate(values)]
    return "\n".join([f"x{separator}y", *lines, ""])


def workbook(sheets, prepare=None):
    """An xlsx file from {name: rows}. `prepare` gets the last worksheet."""
    out = io.BytesIO()
    settings = {"in_memory": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    with xlsxwriter.Workbook(out, settings) as book:
        for name, grid in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(grid):
                sheet.write_row(number, 0, row)
        if prepare:
            prepare(sheet)
    return out.getvalue()


def parquet(frame):
    out = io.BytesIO()
    frame.write_parquet(out)
    return out.getvalue()
