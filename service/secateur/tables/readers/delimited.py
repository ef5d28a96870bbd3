"""CSV and its kin.

Regular stretches are left to Polars. Any other goes to the `csv` module, which is slower but copes
with inch marks and blank lines, and knows at which line it fails.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from secateur.errors import Invalid
from secateur.tables.clutter import is_remark
from secateur.tables.names import quoted
from secateur.tables.options import DECIMAL_MARKS, ReadOptions
from secateur.tables.pipeline import map_ahead
from secateur.tables.readers.header import HEAD_ROWS, Row, find_layout
from secateur.tables.readers.regular import RegularReader, has_shape_of_rows
from secateur.tables.readers.separator import find_separator, opening
from secateur.tables.readers.sheet import Block, Sheet, Wanted, rows_per_block
from secateur.tables.readers.text import STRIPPED, Lines, Text, count, count_lone_returns

BLOCK_BYTES = 2**23
_BLOCK_CELLS = 2**20
_BYTES_PER_COLUMN = 2**12  # a wide table needs larger blocks, to have enough rows in each
_ENDING_BYTES = 2**15  # a block of their own, since all their columns are read
_HEAD_BYTES = 2**21
_FRACTION = re.compile(r"^-?[0-9]+([.,])[0-9]+$", re.MULTILINE)

csv.field_size_limit(2**24)  # cells have their own limit; this one ends an unclosed quote


class _Stretch(NamedTuple):
    offset: int
    line: int
    n_lines: int
    data: bytes

    @property
    def end(self) -> int:
        return self.offset + len(self.data)


class DelimitedSheet(Sheet):
    unit = "line"
    separator: str

    def __init__(self, text: Text, options: ReadOptions) -> None:
        super().__init__()
        self._text = text
        offset, line, declared = opening(text)
        self.separator = options.separator or declared or find_separator(text.lines(offset, line))
        rows, starts = self._head(text.lines(offset, line))
        text.limits.check_shape(0, max((len(row.cells) for row in rows), default=0))
        layout = find_layout(rows, options, self.unit)
        if not text.n_line_ends and layout.has_header:
            raise Invalid("no_line_ends", f"The file is a single line, with no rows. {STRIPPED}")
        self.header, self.layout = layout.header, layout
        self.notes = [*text.notes, *layout.notes]
        self._start = starts[layout.first]
        data = [row.cells for row in rows[layout.first :]]
        self._width = self._usual_width(data)
        self.sample = [cells for cells in data if len(cells) == self._width]
        self.mark = options.decimal or _usual_mark(self.sample)
        unended = text.read(text.size - 1, 1) not in (b"\n", b"\r")
        self.capacity = text.n_line_ends + unended - (self._start[1] - 1)
        text.limits.check_shape(self.capacity, len(self.header))

    def _head(self, lines: Lines) -> tuple[list[Row], list[tuple[int, int]]]:
        """The first rows, and the offset and line at which each, and the next, begins."""
        rows: list[Row] = []
        starts = [(lines.offset, lines.number)]
        n_filled = 0
        for row in self._rows(lines, in_head=True):
            rows.append(row)
            starts.append((lines.offset, lines.number))
            n_filled += any(row.cells) and not row.cells[0].startswith("# ")
            is_large = lines.offset > _HEAD_BYTES and n_filled > 20
            if n_filled >= HEAD_ROWS or is_large or len(rows) > 50 * HEAD_ROWS:
                break
            if len(row.cells) > self._text.limits.max_columns:
                break
        return rows, starts

    def _usual_width(self, data: list[list[str]]) -> int:
        """The header, or the rows, may end with a separator that the others lack."""
        lengths = Counter(len(cells) for cells in data if len(cells) > 1)
        usual = lengths.most_common(1)[0][0] if lengths else len(self.header)
        return len(self.header) if any(map(str.strip, self.header[usual:])) else usual

    def _rows(self, lines: Lines, in_head: bool = False) -> Iterator[Row]:
        source = iter(lines)
        if self.separator == " ":
            source = (line.strip(" \r\n") + "\n" for line in source)
        reader = csv.reader(source, delimiter=self.separator, skipinitialspace=True, strict=True)
        while True:
            line = lines.number
            try:
                yield Row(line, next(reader))
            except StopIteration:
                return
            except csv.Error:
                if in_head and lines.last.startswith("#") and lines.number == line + 1:
                    yield Row(line, [lines.last.strip()])
                    continue
                raise Invalid(
                    "unclosed_quote",
                    f"Line {line} opens a quote that is not closed at the end of its cell. Close "
                    'it, and write a quote inside a quoted cell twice ("").',
                    line=line,
                ) from None

    def blocks(self, wanted: Wanted) -> Iterator[Block]:
        regular = RegularReader(self.separator, self.mark, self._width, len(self.header), wanted)

        def places(stretch: _Stretch) -> list[int]:
            is_ending = self._text.size - stretch.end < _ENDING_BYTES // 2
            return list(range(len(self.header)) if is_ending else wanted)

        def read(stretch: _Stretch) -> tuple[_Stretch, Block | None]:
            is_for_csv = (
                self.separator == " "
                or (self._text.has_lone_returns and count_lone_returns(stretch.data))
                or stretch.data[-64:].rstrip().endswith(b"```")
            )
            lines = stretch.data, stretch.line, stretch.n_lines
            return stretch, None if is_for_csv else regular.read(*lines, places(stretch))

        offset, line = self._start
        while offset < self._text.size:
            is_large = self._text.size - offset > BLOCK_BYTES // 4
            for stretch, block in (map_ahead if is_large else map)(
                read, self._stretches(offset, line)
            ):
                if (stretch.offset, stretch.line) != (offset, line):
                    break  # the `csv` module found that the last stretch ended inside a cell
                if block is None:
                    lines = self._text.lines(offset, line)
                    yield from self._read_irregular(lines, stretch.end, places(stretch))
                    offset, line = lines.offset, lines.number
                else:
                    yield block
                    offset, line = stretch.end, line + stretch.n_lines

    def _stretches(self, offset: int, line: int) -> Iterator[_Stretch]:
        """Whole lines, about a block at a time; if their quotes are regular, whole rows."""
        n_cells = max(sum(map(len, self.sample)), 1)
        bytes_per_cell = 1 + sum(len("".join(cells)) for cells in self.sample) / n_cells
        usual = min(BLOCK_BYTES, int(bytes_per_cell * _BLOCK_CELLS))
        size = max(usual, min(self._width * _BYTES_PER_COLUMN, 8 * BLOCK_BYTES))
        while left := self._text.size - offset:
            before_ending = left - _ENDING_BYTES if left > 8 * _ENDING_BYTES else left
            data = self._text.read(offset, min(size, before_ending))
            if b'"' in data and count(data, b'"') % 2:
                data += _to_closing_quote(self._text.read(offset + len(data), size // 64))
            n_lines = count(data, b"\n") + (not data.endswith(b"\n"))
            yield _Stretch(offset, line, n_lines, data)
            offset, line = offset + len(data), line + n_lines

    def _swallows_rows(self, cell: str) -> bool:
        # Prose can have that shape by chance, but has spaces after its commas.
        is_prose = f"{self.separator} " in cell
        return has_shape_of_rows(cell, self.separator, self._width) and not is_prose

    def _read_irregular(self, lines: Lines, end: int, wanted: list[int]) -> Iterator[Block]:
        """Reads on to the first end of a row at or after the offset `end`."""
        n_names = len(self.header)
        rows: list[list[str]] = []
        places = []
        for line, cells in self._rows(lines):
            if lines.number > line + 1 and any(map(self._swallows_rows, cells)):
                raise Invalid(
                    "unclosed_quote",
                    f"Line {line} opens a quote that runs over whole rows before another closes "
                    'it. Remove it, or write a quote that is a value as """".',
                    line=line,
                )
            is_blank_line = len(cells) < 2 and n_names > 1 and not "".join(cells).strip()
            if not is_blank_line and (len(cells) != 1 or cells[0].strip() != "```"):
                fits = len(cells) == n_names == self._width
                rows.append(cells if fits else self._fit(cells, line, lines))
                places.append(line)
            is_done = lines.offset >= end
            if rows and (is_done or len(rows) >= rows_per_block(n_names)):
                yield _block(rows, places, wanted)
                rows, places = [], []
            if is_done:
                return

    def _fit(self, cells: list[str], line: int, lines: Lines) -> list[str]:
        """A row of another length, if nothing can have been lost or shifted in it."""
        n_names = len(self.header)
        is_empty = not any(map(str.strip, cells))
        is_end = self._text.size - lines.offset < 2**12
        is_closing_remark = (
            is_end and n_names > 1 and is_remark(cells) and self._only_remarks(lines)
        )
        if is_closing_remark:
            cells = [self.separator.join(cells)]
        elif not is_empty and (
            len(cells) < min(n_names, self._width) or any(map(str.strip, cells[n_names:]))
        ):
            raise self._misfit(cells, line, lines)
        return cells[:n_names] + [""] * (n_names - len(cells))

    def _only_remarks(self, lines: Lines) -> bool:
        """Whether the line just read is whole, and no data follow it."""
        rest = (row.cells for row in self._rows(self._text.lines(lines.offset, lines.number)))
        is_whole = lines.last.endswith(("\n", "\r")) or lines.last.startswith("#")
        return is_whole and all(is_remark(cells) or not any(cells) for cells in rest)

    def _misfit(self, cells: list[str], line: int, lines: Lines) -> Invalid:
        n_names = min(len(self.header), self._width)
        found = (
            f"Line {line} ({quoted(self.separator.join(cells))}) has {len(cells)} cells, where "
            f"{'the header' if self.has_header else 'the first row'} has {n_names}"
        )
        if len(cells) > n_names:
            return Invalid(
                "long_row",
                f"{found}. Put quotes around a value that holds {self.separator!r}, or pass "
                "`separator` if that is not the separator.",
                line=line,
            )
        if not lines.last.endswith(("\n", "\r")):
            detail = f"{found}, and no line end: the file seems to be cut off. Send it again."
            return Invalid("cut_off", detail, line=line)
        return Invalid(
            "short_row",
            f"{found}. Give a missing value its empty cell, and put quotes around a value that "
            "holds a line break.",
            line=line,
        )


def _usual_mark(sample: list[list[str]]) -> str:
    marks = _FRACTION.findall("\n".join(map("\n".join, sample[:20])))
    return max(DECIMAL_MARKS, key=marks.count)


def _block(rows: list[list[str]], places: list[int], wanted: list[int]) -> Block:
    columns = list(zip(*rows, strict=True))
    cells = {i: pl.Series([cell or None for cell in columns[i]], dtype=pl.String) for i in wanted}
    return Block(cells, np.array(places))


def _to_closing_quote(data: bytes) -> bytes:
    """The lines up to the first that ends outside a quote that was open before; or none."""
    n_bytes, is_open = 0, True
    for line in data.splitlines(keepends=True):
        n_bytes += len(line)
        is_open ^= line.count(b'"') % 2 == 1
        if not is_open:
            return data[:n_bytes]
    return b""
