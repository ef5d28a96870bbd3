"""Takes in a column block by block, in little memory.

Bare numbers, typed dates and ISO timestamps go straight to the matrix file. Anything else is held
as a code for each row and a list of distinct words, and is typed once all of it has been seen.
A column that begins in the first way and turns to the second must be read again, as words.
"""

import math
import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from secateur.engine.tree import Floats, Ints
from secateur.tables import dates
from secateur.tables.cells import (
    EXACT_WHOLE,
    FEW,
    Dictionary,
    Mask,
    are_missing,
    is_missing,
    matches,
)
from secateur.tables.numerals import proves_mark, read_bare_numbers
from secateur.tables.options import DECIMAL_MARKS

PADDED = r"^\s*0[0-9]"
_BARE_WHOLE = re.compile(r"(?:(?:-?[1-9][0-9]{0,14}|0)?\n)*+")
_BARE_DECIMAL = {
    mark: re.compile(rf"(?:(?:-?[0-9]*+[{mark}]?[0-9]++(?:[eE][-+]?[0-9]++)?)?\n)*+")
    for mark in DECIMAL_MARKS
}
_LOOKS_BARE = re.compile(r"\s*[-+]?[.,]?[0-9]+[.,]?[0-9]*(?:[eE][-+]?[0-9]+)?\s*").fullmatch
_WITNESSES = 32  # cells that are tried for proof of a decimal mark


@dataclass(frozen=True)
class Vocabulary:
    """A column's distinct cells, none of them null."""

    words: pl.Series
    counts: Ints  # the rows that hold each

    @cached_property
    def is_missing(self) -> Mask:
        """Which words would be missing values, were this a column of numbers or dates."""
        return are_missing(self.words)


class Gatherer:
    """One column. Blocks may be added from several threads, in any order."""

    def __init__(
        self,
        declared: str | None,
        decimal: str | None,
        may_assume_point: bool = False,
        words_only: bool = False,
    ) -> None:
        self.declared = declared
        self.mark = decimal  # given by the caller, or proved by a cell
        self.kinds: set[str] = set()  # of the blocks so far: number, date, boolean, words
        self.n_values = 0
        self.low, self.high = math.inf, -math.inf
        self.has_time = False
        self._has_fractions = False  # and so is no column of codes
        self._may_assume_point = may_assume_point
        self._assumed_point = False
        self._words_only = words_only or declared in ("category", "text")
        self._dictionary: Dictionary | None = None
        self._codes: dict[int, Ints] = {}  # by first row; 0 is null, and 1 the first word
        self._lock = threading.Lock()

    def reading_type(self, sample: Sequence[str], mark: str) -> type[pl.DataType]:
        """What a reader of text may convert this column to, going by its first cells."""
        joined = "\n".join(sample) + "\n"
        if self._words_only or self.declared == "date" or not joined.strip():
            return pl.String
        if _BARE_WHOLE.fullmatch(joined):
            return pl.Int64
        marked = [cell for cell in sample[: 4 * _WITNESSES] if mark in cell]
        if marked and _BARE_DECIMAL[mark].fullmatch(joined) and self._accept_mark(mark, marked):
            return pl.Float64
        return pl.String

    def _accept_mark(self, mark: str, marked: list[str]) -> bool:
        """Whether cells with this decimal mark in them can be read now."""
        with self._lock:
            if not self.mark and any(proves_mark(cell, mark) for cell in marked):
                self.mark = mark
            assumes = not self.mark and mark == "." and self._may_assume_point
            self._assumed_point |= assumes
            self._has_fractions |= assumes or self.mark == mark
            return assumes or self.mark == mark

    @property
    def rests_on_assumption(self) -> bool:
        """Whether 1.234 was taken at its word, with no cell here to prove that right."""
        return self._assumed_point and self.mark != "."

    @property
    def is_written(self) -> bool:
        """Whether the matrix file has this column's final values."""
        return self.kinds in ({"number"}, {"date"})

    @property
    def needs_rereading(self) -> bool:
        return len(self.kinds) > 1 and bool(self.kinds & {"number", "date"})

    def add(self, first_row: int, cells: pl.Series) -> Floats | None:
        """Takes in a block's cells; returns them as values if they are for the matrix file."""
        if cells.null_count() == len(cells):
            return np.full(len(cells), np.nan)
        kind, values = self._direct(cells)
        with self._lock:
            self.kinds.add(kind)
            if values is None:
                self._words_only = True
                self._dictionary = self._dictionary or Dictionary()
        if values is None and self._dictionary:
            codes = self._dictionary.encode(cells)
            self._codes[first_row] = codes.astype(np.min_scalar_type(codes.max()), copy=False)
        return values

    def _direct(self, cells: pl.Series) -> tuple[str, Floats | None]:
        if cells.dtype == pl.Boolean:
            return "boolean", None
        if self._words_only:
            return "words", None
        kind, values = "date", self._dates(cells) if self.declared != "number" else None
        if values is None and self.declared != "date" and not cells.dtype.is_temporal():
            is_text = cells.dtype == pl.String
            values = self._bare_numbers(cells) if is_text else cells.cast(pl.Float64).to_numpy()
            kind = "number"
        if values is None:
            return "words", None
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        size = max(-low, high)
        may_be_id = cells.dtype != pl.Float64 and not self._has_fractions and not self.declared
        if size == math.inf or (size >= EXACT_WHOLE and (may_be_id or cells.dtype.is_integer())):
            return "words", None
        n_values = len(values) - int(np.count_nonzero(np.isnan(values)))
        has_time = kind == "date" and bool((values % dates.DAY > 0).any())
        with self._lock:
            self.n_values += n_values
            self.has_time |= has_time
            if n_values:
                self.low, self.high = min(self.low, low), max(self.high, high)
        return kind, values

    def _dates(self, cells: pl.Series) -> Floats | None:
        # Days repeat, and are quicker to read as words; timestamps would fill the memory.
        values = dates.read_timestamps(cells) if cells.dtype == pl.String else None
        if cells.dtype.is_temporal():
            values = dates.typed_seconds(cells)
        return None if values is None or np.isnan(values).sum() > cells.null_count() else values

    def _bare_numbers(self, cells: pl.Series) -> Floats | None:
        """The cells as numbers, if nothing else in the file could give them another meaning."""
        first = next(
            (cell for cell in cells[:_WITNESSES].to_list() if cell and not is_missing(cell)), "0"
        )
        if not _LOOKS_BARE(first):
            return None
        mark = self.mark or ("," if cells.str.contains(",", literal=True).any() else ".")
        values = _numbers_or_missing(cells, mark)
        if values is None:
            values = _numbers_or_missing(cells.str.strip_chars(), mark)
        if values is None or (not self.n_values and np.isnan(values).all()):
            return None
        if self._has_fractions and mark == self.mark:
            return values
        marked = cells.filter(cells.str.contains(mark, literal=True))[:_WITNESSES].to_list()
        if marked:
            return values if self._accept_mark(mark, marked) else None
        return None if not self.declared and matches(cells, PADDED).any() else values

    def vocabulary(self) -> Vocabulary:
        if self._dictionary is None:
            return Vocabulary(pl.Series(dtype=pl.String), np.zeros(0, dtype=np.int64))
        words = self._dictionary.words()
        counts = np.zeros(len(words) + 1, dtype=np.int64)
        for codes in self._codes.values():
            if len(words) > len(codes):
                np.add.at(counts, codes, 1)
            else:
                counts += np.bincount(codes, minlength=len(counts))
        return Vocabulary(words, counts[1:])

    def coded_blocks(self) -> list[tuple[int, Ints]]:
        """The first row of each block that has any word, and its codes."""
        return sorted(self._codes.items())

    def first_row_of(self, words: Mask) -> tuple[int, int]:
        """The first row that holds one of the words in a mask, and which word that is."""
        is_sought = np.concatenate([[False], words])
        for first_row, codes in self.coded_blocks():
            if (found := is_sought[codes]).any():
                return first_row + int(found.argmax()), int(codes[found.argmax()]) - 1
        raise ValueError("No row holds these words.")


def _numbers_or_missing(cells: pl.Series, mark: str) -> Floats | None:
    values = read_bare_numbers(cells, mark).to_numpy()
    unread = np.flatnonzero(np.isnan(values))
    if len(unread) == cells.null_count():
        return values
    others = cells.gather(unread).unique()
    return values if len(others) < FEW and are_missing(others).all() else None
