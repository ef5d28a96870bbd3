"""JSON rows to predict, in either form, as a value matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from secateur.engine.tree import Floats
from secateur.tables.column import Column
from secateur.tables.names import Names, absent_columns


class RowReader:
    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns = tuple(columns)

    def records(self, rows: list[Any], absent_is_missing: bool = False) -> Floats:
        matrix = np.empty((len(self.columns), len(rows)))
        for i, row in enumerate(rows):
            matrix[:, i] = self.compact(list(row), [list(row.values())], absent_is_missing)[:, 0]
        return matrix

    def compact(self, names: list[Any], data: list[Any], absent_is_missing: bool = False) -> Floats:
        matrix = np.full((len(self.columns), len(data)), np.nan)
        sent = Names(names)
        for column, out in zip(self.columns, matrix, strict=True):
            place = sent.find(column.name)
            if place is not None:
                out[:] = [column.encode(row[place]) for row in data]
            elif not absent_is_missing:
                raise absent_columns([column.name], names, "The row")
        return matrix
