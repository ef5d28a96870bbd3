"""What every reader gives: a header, and the rows below it in blocks of untyped or typed cells."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from secateur.engine.tree import Ints
from secateur.errors import Note
from secateur.tables.cells import from_values
from secateur.tables.options import Limits
from secateur.tables.readers.header import Layout

# The columns to read, by their place in the header. A numeric type in place of String says that a
# reader of text may convert the column itself, in a block where it holds only bare numbers with the
# sheet's `mark` (Float64), bare whole numbers (Int32), or those without leading zeros (Int64).
Wanted = Mapping[int, type[pl.DataType]]

BLOCK_CELLS = 400_000


def rows_per_block(n_columns: int) -> int:
    """For readers that hold a block as Python objects."""
    return max(200, min(20_000, BLOCK_CELLS // max(n_columns, 1)))


@dataclass(frozen=True)
class Block:
    columns: dict[int, pl.Series]  # by place in the header
    places: Ints  # each row's line or row number in the file

    def __len__(self) -> int:
        return len(self.places)

    def select(self, rows: Any) -> "Block":
        """The rows of a slice or a mask."""
        columns = {
            i: cells[rows] if isinstance(rows, slice) else cells.filter(rows)
            for i, cells in self.columns.items()
        }
        return Block(columns, self.places[rows])


class Sheet(ABC):
    header: list[str]  # as written: names may be empty or repeated
    capacity: int  # there are no more rows than this
    unit = "row"  # what `Block.places` count
    separator: str | None = None  # in delimited text
    mark = "."  # the decimal mark with which it can convert a column; no proof of anything
    layout: Layout | None = None  # if a person laid it out, and may have added totals or remarks

    def __init__(self) -> None:
        self.notes: list[Note] = []
        self.sample: list[list[str]] = []  # the first rows of delimited text
        self.gaps: dict[int, int] = {}  # column -> the first JSON record without it

    @property
    def is_free_form(self) -> bool:
        return self.layout is not None

    @property
    def has_header(self) -> bool:
        return self.layout is None or self.layout.has_header

    @abstractmethod
    def blocks(self, wanted: Wanted) -> Iterator[Block]:
        """All rows in order, in blocks that are not empty. It can be called again.

        The last rows of a free-form sheet have every column, to tell totals from records by.
        """


class HeldSheet(Sheet):
    """Rows that arrive as Python values, held in memory as columns."""

    def __init__(self, header: list[str], limits: Limits, unit: str = "row") -> None:
        super().__init__()
        self.header = header  # it may grow while rows are added
        self.capacity = 0
        self.unit = unit
        self._limits = limits
        self._blocks: list[Block] = []
        self._n_bytes = 0

    def check_shape(self) -> None:
        self._limits.check_shape(self.capacity, len(self.header))

    def add(self, rows: Sequence[Sequence[Any]], places: Sequence[int] | None = None) -> None:
        """Appends rows of one length, by default numbered on from the last."""
        if not rows:
            return
        first = self.capacity + 1
        self.capacity += len(rows)
        self.check_shape()
        columns = dict(enumerate(map(from_values, zip(*rows, strict=True))))
        self._n_bytes += sum(int(cells.estimated_size()) for cells in columns.values())
        self._limits.check_bytes(self._n_bytes, "The table")
        numbers = np.arange(first, self.capacity + 1) if places is None else np.array(places)
        self._blocks.append(Block(columns, numbers))

    def blocks(self, wanted: Wanted) -> Iterator[Block]:
        for block in self._blocks:
            empty = pl.Series(dtype=pl.String).clear(len(block))
            yield Block(dict.fromkeys(wanted, empty) | block.columns, block.places)
