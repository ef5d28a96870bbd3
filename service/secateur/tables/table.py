"""A stored dataset: a directory that holds a value matrix and the columns' specs."""

import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from secateur.engine.tree import Floats
from secateur.errors import Note
from secateur.tables.column import Column
from secateur.tables.names import Names, absent_columns


class Table:
    def __init__(self, path: Path) -> None:
        self.path = Path(path)
        self._stored = json.loads((self.path / "table.json").read_bytes())
        self.n_rows: int = self._stored["rows"]
        self.names: list[str] = [column["name"] for column in self._stored["columns"]]
        self.notes: list[Note] = self._stored["notes"]
        self._names = Names(self.names)

    @classmethod
    def open(cls, path: Path) -> "Table":
        return cls(path)

    def __reduce__(self) -> tuple[Any, ...]:
        return Table, (self.path,)

    @cached_property
    def values(self) -> Floats:
        return self.map_values()

    def map_values(self) -> Floats:
        return np.asarray(np.load(self.path / "values.npy", mmap_mode="r"))

    def index(self, name: str) -> int:
        return self._names.index(name)

    def column(self, i: int) -> Column:
        return Column.from_dict(self._stored["specs"][i])

    def type(self, i: int) -> str:
        return str(self._stored["columns"][i]["type"])

    def describe(self) -> list[dict[str, Any]]:
        return list(self._stored["columns"])

    def rows(self, offset: int, limit: int) -> list[dict[str, Any]]:
        columns = [self.column(i) for i in range(len(self.names))]
        return [
            {column.name: column.decode(value) for column, value in zip(columns, row, strict=True)}
            for row in self.values[:, offset : offset + limit].T
        ]

    def encode(self, columns: Sequence[Column], absent_is_missing: bool = False) -> Floats:
        matrix = np.full((len(columns), self.n_rows), np.nan)
        for column, out in zip(columns, matrix, strict=True):
            i = self._names.find(column.name)
            if i is not None:
                own = self.column(i)
                out[:] = [column.encode(own.decode(value)) for value in self.values[i]]
            elif not absent_is_missing:
                raise absent_columns([column.name], self.names, "The dataset")
        return matrix
