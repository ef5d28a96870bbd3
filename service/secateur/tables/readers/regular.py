"""Reads a stretch of delimited text with Polars, once it is known to be regular.

Regular means that every quote is where the standard puts it, and every row has the same length.
Polars is fast, but would pad a short row, and can lose rows after a stray quote.
"""

import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from secateur.engine.tree import Ints
from secateur.tables.cells import Mask
from secateur.tables.numerals import read_bare_numbers
from secateur.tables.readers.sheet import Block, Wanted
from secateur.tables.readers.text import count

_QUOTED = re.compile(rb'"[^"]*"')
_MOST_DIGITS = 20
_STEP = 2**19  # bytes at a time: they stay in the cache, and other threads run in between


class RegularReader:
    """For one pass over a file. `read` may be called from several threads."""

    def __init__(
        self, separator: str, decimal: str, width: int, n_names: int, wanted: Wanted
    ) -> None:
        self._separator = separator.encode()
        self._mark = f"\\x{ord(separator):02x}"  # for regular expressions
        self._decimal = decimal
        self._width = width  # of the rows; the header may have an empty cell more or less
        self._n_names = n_names
        self._types = dict(wanted)  # a column that fails as numbers is text from then on

    def read(self, data: bytes, line: int, n_lines: int, places: list[int]) -> Block | None:
        """The columns at `places` of whole lines that begin at `line`; None if not regular."""
        if self._width > 1 and data.endswith((b"\n\n", b"\n\r\n")):
            data = data.rstrip(b"\r\n")
            n_lines = count(data, b"\n") + 1
        if not data.endswith(b"\n"):
            data += b"\n"
        field = f'"(?:[^"]|"")*"|[^"{self._mark}\\n]*'
        try:
            if b'"' in data and not _contains(data, rf"\A(?:(?:{field})(?:{self._mark}|\r?\n))*\z"):
                return None
            columns = self._parse(data, places)
        except pl.exceptions.PolarsError:
            return None
        last = columns[self._width - 1]
        unnamed = range(self._n_names, self._width)
        if any(columns[i].null_count() < len(last) for i in unnamed):
            return None
        if not self._has_full_rows(data, last):
            return None
        starts = np.arange(n_lines) if len(last) == n_lines else self._row_starts(data)
        if starts is None:
            return None
        absent = pl.Series(dtype=pl.String).clear(len(last))
        return Block({i: columns.get(i, absent) for i in places}, line + starts)

    def _parse(self, data: bytes, places: list[int]) -> dict[int, pl.Series]:
        checked = range(min(self._n_names, self._width - 1), self._width)
        asked = {i: self._types.get(i, pl.String) for i in (*places, *checked) if i < self._width}
        if pl.Int64 in asked.values() and self._may_have_padded_number(data):
            asked = {i: pl.String if kind is pl.Int64 else kind for i, kind in asked.items()}
        with suppress(pl.exceptions.ComputeError):
            columns = self._read_csv(data, asked)
            if self._decimal == "." or not _may_have_converted_point(data, columns.values()):
                return columns
            self._types |= {i: pl.String for i, kind in asked.items() if kind is pl.Float64}
        columns = self._read_csv(data, dict.fromkeys(asked, pl.String))
        for i, kind in asked.items():
            cells = columns[i]
            is_float = kind is pl.Float64
            read = (
                read_bare_numbers(cells, self._decimal)
                if is_float
                else cells.cast(kind, strict=False)
            )
            if read.null_count() > cells.null_count():
                self._types[i] = pl.String
        return columns

    def _read_csv(self, data: bytes, types: Wanted) -> dict[int, pl.Series]:
        places = sorted(types)
        is_like_zlib = data.startswith(b"x")  # Polars would try to decompress `x^2,...`
        frame = pl.read_csv(
            b"\n" + data if is_like_zlib else data,
            has_header=False,
            skip_lines=int(is_like_zlib),
            separator=self._separator.decode(),
            schema={str(i): types.get(i, pl.String) for i in range(self._width)},
            columns=places if len(places) < self._width else None,
            decimal_comma=self._decimal == ",",
            raise_if_empty=False,
        )
        return dict(zip(places, frame.get_columns(), strict=True))

    def _may_have_padded_number(self, data: bytes) -> bool:
        """A cell such as 01067 would lose its zero in a column that is read as whole numbers."""
        codes = np.frombuffer(data, np.uint8)

        def is_edge(code: Any) -> Any:  # line ends, spaces and the quote are all at or below `"`
            return (code <= ord('"')) | (code == self._separator[0])

        def is_digit(code: Any) -> Any:
            return code - ord("0") < 10

        if re.match(b"0[0-9]", data):
            return True
        for start in range(0, len(codes), _STEP):
            part = codes[start : start + _STEP + 2]
            found = is_edge(part[:-2]) & (part[1:-1] == ord("0")) & is_digit(part[2:])
            # Each run of digits is followed to its end, since 01/02/2024 and 09:30 do not count.
            ends = np.flatnonzero(found) + start + 3
            for _ in range(_MOST_DIGITS):
                if not len(ends):
                    break
                if is_edge(codes[ends]).any():
                    return True
                ends = ends[is_digit(codes[ends])] + 1
            else:
                return True
        return False

    def _has_full_rows(self, data: bytes, last: pl.Series) -> bool:
        n_separators = self._width - 1
        # No row is short if all have a last cell; with the right total, none is long either.
        if not last.null_count() and count(data, self._separator) == len(last) * n_separators:
            return True
        outline = self._outline(data)
        if b'"' in outline:
            codes = np.frombuffer(outline, np.uint8)
            outline = codes[_is_outside_quotes(codes) & (codes != ord('"'))].tobytes()
        return outline == (self._separator * n_separators + b"\n") * len(last)

    def _outline(self, data: bytes) -> bytes:
        """The separators, quotes and line ends alone."""
        others = bytes(set(range(256)) - set(b'"\n' + self._separator))
        starts = range(0, len(data), _STEP)
        return b"".join(data[i : i + _STEP].translate(None, others) for i in starts)

    def _row_starts(self, data: bytes) -> Ints | None:
        """Each row's first line, from 0, where there are more lines than rows."""
        outline = self._outline(data)
        for cell in _QUOTED.finditer(outline.replace(b'""', b"")):
            if has_shape_of_rows(cell[0].decode(), self._separator.decode(), self._width):
                return None
        codes = np.frombuffer(outline, np.uint8)
        ends = np.flatnonzero(_is_outside_quotes(codes)[codes == ord("\n")])
        return np.concatenate([[0], ends[:-1] + 1])


def has_shape_of_rows(cell: str, separator: str, width: int) -> bool:
    """Two stray quotes in one column make a valid cell of all the rows between them."""
    if "\n" not in cell:
        return False
    first, *middle, last = (line.count(separator) for line in cell.split("\n"))
    is_telling = (len(middle) + 1) * (width - 1) >= 3
    return is_telling and {first + last, *middle} == {width - 1}


def _may_have_converted_point(data: bytes, columns: Collection[pl.Series]) -> bool:
    """Whether some point is outside the words. Beside decimal commas, Polars misreads 1.234."""
    if b"." not in data or not any(cells.dtype == pl.Float64 for cells in columns):
        return False
    n_points = count(data, b".")
    for cells in columns:
        if n_points and cells.dtype == pl.String:
            n_points -= int(cells.str.count_matches(".", literal=True).sum())
    return n_points > 0


def _is_outside_quotes(codes: Ints) -> Mask:
    return ~np.logical_xor.accumulate(codes == ord('"'))


def _contains(data: bytes, pattern: str) -> bool:
    """A search by Polars' regular expressions, which are fast and let other threads run."""
    return bool(pl.Series([data]).cast(pl.String).str.contains(pattern)[0])
