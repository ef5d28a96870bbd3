"""A stored dataset: a directory that holds a value matrix and the columns' specs."""

import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import polars as pl

from secateur.engine.tree import Floats
from secateur.errors import Note
from secateur.tables.cells import EXACT_WHOLE
from secateur.tables.column import Column
from secateur.tables.matrix import HEADER_BYTES
from secateur.tables.names import Names
from secateur.tables.respelling import encode_stored

VALUES = "values.npy"
_SPECS = "columns.jsonl"  # a line a column, so that one's categories load without the others'
_SUMMARY = "table.json"


class Table:
    """Cheap to open, never changed, and pickled as its path."""

    def __init__(self, path: Path) -> None:
        self.path = Path(path)
        self._summary = orjson.loads((self.path / _SUMMARY).read_bytes())
        self.n_rows: int = self._summary["rows"]
        self.names: list[str] = [column["name"] for column in self._summary["columns"]]
        self.notes: list[Note] = self._summary["notes"]
        self._columns: dict[int, Column] = {}

    @classmethod
    def open(cls, path: Path) -> "Table":
        return cls(path)

    def __reduce__(self) -> tuple[Any, ...]:
        return Table, (self.path,)

    @cached_property
    def values(self) -> Floats:
        """The value matrix of all columns, mapped from its file and read-only."""
        return self.map_values()

    def map_values(self) -> Floats:
        """A fresh mapping of `values`, whose pages are released when it is dropped."""
        # Not `np.load`: it parses the header with `ast`, which is not thread-safe in Python 3.11.
        shape = len(self.names), self.n_rows
        return np.asarray(np.memmap(self.path / VALUES, "<f8", "r", HEADER_BYTES, shape))

    @cached_property
    def _names(self) -> Names:
        return Names(self.names)

    def index(self, name: str) -> int:
        return self._names.index(name)

    def type(self, i: int) -> str:
        return str(self._summary["columns"][i]["type"])

    def column(self, i: int) -> Column:
        if i not in self._columns:
            start, end = self._summary["spans"][i]
            with (self.path / _SPECS).open("rb", buffering=0) as specs:
                specs.seek(start)
                self._columns[i] = Column.from_trusted(orjson.loads(specs.read(end - start)))
        return self._columns[i]

    def describe(self) -> list[dict[str, Any]]:
        return list(self._summary["columns"])

    def rows(self, offset: int, limit: int) -> list[dict[str, Any]]:
        window = self.values[:, offset : offset + limit].tolist()
        columns = [list(map(self.column(i).decode, cells)) for i, cells in enumerate(window)]
        return [dict(zip(self.names, row, strict=True)) for row in zip(*columns, strict=True)]

    def series(self, i: int) -> pl.Series:
        """A column as typed cells."""
        column, values = self.column(i), self.values[i]
        cells = pl.Series(column.name, values, nan_to_null=True)
        if column.type == "number":
            is_whole = not ((values % 1 > 0) | (np.abs(values) > EXACT_WHOLE)).any()
            return cells.cast(pl.Int64) if is_whole else cells
        if column.type == "date":
            moments = (cells.cast(pl.Int64) * 1000).cast(pl.Datetime("ms"))
            return moments if column.has_time else moments.dt.date()
        shown = pl.Series(column.name, column.categories or [""])
        return shown.gather(cells.cast(pl.UInt32))

    def encode(self, columns: Sequence[Column], absent_is_missing: bool = False) -> Floats:
        """This table's value matrix under a model's specs."""
        names = [column.name for column in columns]
        places = self._names.require(names, "The dataset", absent_is_missing)
        matrix = np.empty((len(columns), self.n_rows))
        for column, i, out in zip(columns, places, matrix, strict=True):
            if i is None:
                out[:] = np.nan
            elif column == self.column(i):
                out[:] = self.values[i]
            else:
                out[:] = encode_stored(column, self.column(i), self.series(i))
        return matrix


def write_summary(
    path: Path, n_rows: int, columns: Iterable[tuple[Column, dict[str, Any]]], notes: list[Note]
) -> None:
    """Writes each column's spec and description beside the values, and syncs the directory."""
    described, spans = [], []
    with (path / _SPECS).open("xb") as specs:
        for column, description in columns:
            start = specs.tell()
            specs.write(orjson.dumps(column.to_dict(), option=orjson.OPT_APPEND_NEWLINE))
            spans.append((start, specs.tell()))
            described.append(description)
    summary = {"rows": n_rows, "columns": described, "spans": spans, "notes": notes}
    (path / _SUMMARY).write_bytes(orjson.dumps(summary))
    for written in (path / _SPECS, path / _SUMMARY, path, path.parent):
        descriptor = os.open(written, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
