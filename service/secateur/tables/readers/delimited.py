"""CSV and its kin.

Polars reads a block only once it is known to be regular: every quote where the standard puts it,
and every row of the same length. Any other block goes to the `csv` module, which is slower but
copes with inch marks and blank lines, and knows at which line it fails.
"""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

import clevercsv
import numpy as np
import polars as pl

from secateur.engine.tree import Ints
from secateur.errors import Invalid
from secateur.tables.cells import Mask, is_missing
from secateur.tables.clutter import is_remark
from secateur.tables.names import quoted
from secateur.tables.numerals import read_number
from secateur.tables.options import ReadOptions
from secateur.tables.readers.header import HEAD_ROWS, Row, empty_file, find_layout
from secateur.tables.readers.sheet import Block, Sheet, Wanted, rows_per_block
from secateur.tables.readers.text import STRIPPED, Lines, Text, count, count_lone_returns

BLOCK_BYTES = 2**23
_BYTES_PER_COLUMN = 2**12  # a wide table needs larger blocks, to have enough rows in each
_ENDING_BYTES = 2**15  # a block of their own, since all their columns are read
_HEAD_BYTES = 2**21
_SNIFFED_CHARACTERS = 2**13
_SEPARATORS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'"?sep=([^\w"\r\n])"?[,;\t]*\s*', re.IGNORECASE)
_QUOTED = re.compile(rb'"[^"]*"')

csv.field_size_limit(2**24)  # cells have their own limit; this one ends an unclosed quote


class DelimitedSheet(Sheet):
    unit = "line"
    separator: str

    def __init__(self, text: Text, options: ReadOptions) -> None:
        super().__init__()
        self._text = text
        offset, line, declared = _opening(text)
        self.separator = options.separator or declared or _sniff(text.lines(offset, line))
        self._mark = f"\\x{ord(self.separator):02x}"  # the separator in a regular expression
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
        types = dict(wanted)
        offset, line = self._start
        while offset < self._text.size:
            data = self._next_lines(offset)
            if self._text.size - offset - len(data) < _ENDING_BYTES // 2:
                types = dict.fromkeys(range(len(self.header)), pl.String) | types
            regular = self._read_regular(data, line, types)
            if regular is None:
                lines = self._text.lines(offset, line)
                yield from self._read_irregular(lines, offset + len(data), types)
                offset, line = lines.offset, lines.number
            else:
                yield regular[0]
                offset, line = offset + len(data), line + regular[1]

    def _next_lines(self, offset: int) -> bytes:
        """About a block of whole lines that, if their quotes are regular, end outside one."""
        size = max(BLOCK_BYTES, min(self._width * _BYTES_PER_COLUMN, 8 * BLOCK_BYTES))
        left = self._text.size - offset
        data = self._text.read(offset, min(size, left - _ENDING_BYTES * (left > 8 * _ENDING_BYTES)))
        if b'"' in data and count(data, b'"') % 2:
            more = self._text.read(offset + len(data), size // 64)
            n_bytes, is_open = 0, True
            for part in more.splitlines(keepends=True):
                n_bytes += len(part)
                is_open ^= part.count(b'"') % 2 == 1
                if not is_open:
                    return data + more[:n_bytes]
        return data

    def _read_regular(
        self, data: bytes, line: int, types: dict[int, type[pl.DataType]]
    ) -> tuple[Block, int] | None:
        """A block and its count of lines, or None. Columns that fail become String in `types`."""
        n_lines = count(data, b"\n") + (not data.endswith(b"\n"))
        if self.separator == " " or self._width < 2:
            return None
        if self._text.has_lone_returns and count_lone_returns(data):
            return None
        n_blank = 0
        if data.endswith((b"\n\n", b"\n\r\n")) or not data.endswith(b"\n"):
            data = data.rstrip(b"\r\n") + b"\n"
            n_blank = n_lines - count(data, b"\n")
        has_quotes = b'"' in data
        try:
            if has_quotes and not _contains(data, self._regular_quotes()):
                return None
            columns = self._parse(data, types)
        except pl.exceptions.PolarsError:
            return None
        last = columns[self._width - 1]
        if not self._has_full_rows(data, last):
            return None
        places: Ints = np.arange(line, line + len(last))
        if len(last) != n_lines - n_blank:
            places = self._places_of_multiline_rows(data, line)
        absent = pl.Series(dtype=pl.String).clear(len(last))
        beyond = range(len(self.header), self._width)
        if any(columns[i].null_count() < len(last) for i in beyond):
            return None
        return Block({i: columns.get(i, absent) for i in types}, places), n_lines

    def _regular_quotes(self) -> str:
        mark = self._mark
        return rf'\A(?:(?:"(?:[^"]|"")*"|[^"{mark}\n]*)(?:{mark}|\r?\n))*\z'

    def _parse(self, data: bytes, types: dict[int, type[pl.DataType]]) -> dict[int, pl.Series]:
        unnamed = range(min(len(self.header), self._width - 1), self._width)
        asked = dict.fromkeys(unnamed, pl.String) | {i: types[i] for i in types if i < self._width}
        if pl.Int64 in asked.values() and self._may_have_padded_number(data):
            asked = {i: pl.String if kind is pl.Int64 else kind for i, kind in asked.items()}
        try:
            return self._read_csv(data, asked)
        except pl.exceptions.ComputeError:
            columns = self._read_csv(data, dict.fromkeys(asked, pl.String))
        for i, kind in asked.items():
            if columns[i].cast(kind, strict=False).null_count() > columns[i].null_count():
                types[i] = pl.String
        return columns

    def _may_have_padded_number(self, data: bytes) -> bool:
        """A cell such as 01067 would lose its zero in a column that is read as whole numbers."""
        codes = np.frombuffer(data, np.uint8)

        def is_edge(code: Any) -> Any:  # line ends, spaces and quotes are all at or below `"`
            return (code <= ord('"')) | (code == ord(self.separator))

        for start in range(0, len(codes), 2**19):
            part = codes[start : start + 2**19 + 2]
            is_digit = part[2:] - ord("0") < 10
            if (is_edge(part[:-2]) & (part[1:-1] == ord("0")) & is_digit).any():
                break
        else:
            return data[:1] == b"0" and data[1:2].isdigit()
        mark = self._mark  # dates and times also pass that quick test
        return _contains(data, rf'(?:^|[\n{mark}])["\t ]*0[0-9]+["\t\r ]*[\n{mark}]')

    def _read_csv(self, data: bytes, types: Wanted) -> dict[int, pl.Series]:
        places = sorted(types)
        is_like_zlib = data.startswith(b"x")  # Polars would try to decompress `x^2,...`
        frame = pl.read_csv(
            b"\n" + data if is_like_zlib else data,
            has_header=False,
            skip_lines=int(is_like_zlib),
            separator=self.separator,
            schema={str(i): types.get(i, pl.String) for i in range(self._width)},
            columns=places if len(places) < self._width else None,
            raise_if_empty=False,
        )
        return dict(zip(places, frame.get_columns(), strict=True))

    def _has_full_rows(self, data: bytes, last: pl.Series) -> bool:
        """Polars pads a short row, and overlooks a long one when it reads only some columns."""
        mark = self.separator.encode()
        if not last.null_count() and count(data, mark) == len(last) * (self._width - 1):
            return True
        outline = self._outline(data)
        if b'"' in outline:
            codes = np.frombuffer(outline, np.uint8)
            outline = codes[_is_outside_quotes(codes) & (codes != ord('"'))].tobytes()
        return outline == (mark * (self._width - 1) + b"\n") * len(last)

    def _outline(self, data: bytes) -> bytes:
        """The separators, quotes and line ends alone."""
        others = bytes(set(range(256)) - set(b'"\n' + self.separator.encode()))
        starts = range(0, len(data), 2**18)  # in steps, between which other threads can run
        return b"".join(data[i : i + 2**18].translate(None, others) for i in starts)

    def _places_of_multiline_rows(self, data: bytes, line: int) -> Ints:
        outline = self._outline(data)
        for cell in _QUOTED.finditer(outline.replace(b'""', b"")):
            if self._swallows_rows(cell[0].decode()):
                raise self._swallowed(line + cell.string.count(b"\n", 0, cell.start()))
        codes = np.frombuffer(outline, np.uint8)
        ends = np.flatnonzero(_is_outside_quotes(codes)[codes == ord("\n")])
        return line + np.concatenate([[0], ends[:-1] + 1])

    def _swallows_rows(self, cell: str) -> bool:
        """Two stray quotes in one column make a valid cell of all the rows between them."""
        n_rows = cell.count("\n")
        enough = n_rows * (self._width - 1) >= 3
        return enough and cell.count(self.separator) == n_rows * (self._width - 1)

    def _swallowed(self, line: int) -> Invalid:
        return Invalid(
            "unclosed_quote",
            f"Line {line} opens a quote that runs over whole rows before another closes it. "
            'Remove it, or write a quote that is a value as """".',
            line=line,
        )

    def _read_irregular(self, lines: Lines, end: int, wanted: Wanted) -> Iterator[Block]:
        """Reads on to the first end of a row at or after the offset `end`."""
        n_names = len(self.header)
        rows: list[list[str]] = []
        places = []
        for line, cells in self._rows(lines):
            if lines.number > line + 1 and any(map(self._swallows_rows, cells)):
                raise self._swallowed(line)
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


def _block(rows: list[list[str]], places: list[int], wanted: Wanted) -> Block:
    columns = list(zip(*rows, strict=True))
    cells = {i: pl.Series([cell or None for cell in columns[i]], dtype=pl.String) for i in wanted}
    return Block(cells, np.array(places))


def _is_outside_quotes(codes: Ints) -> Mask:
    return ~np.logical_xor.accumulate(codes == ord('"'))


def _contains(data: bytes, pattern: str) -> bool:
    """A search by Polars' regular expressions, which are fast and let other threads run."""
    return bool(pl.Series([data]).cast(pl.String).str.contains(pattern)[0])


def _opening(text: Text) -> tuple[int, int, str | None]:
    """The offset and line after a code fence or Excel's `sep=` line, and the latter's sign."""
    lines = text.lines(text.start, 1)
    first = next(iter(lines), None)
    if first is None:
        raise empty_file()
    declared = _SEPARATOR_LINE.fullmatch(first)
    if declared and declared[1].isascii():
        return lines.offset, lines.number, declared[1]
    return (lines.offset, lines.number, None) if first[:3] == "```" else (text.start, 1, None)


def _sniff(lines: Lines) -> str:
    head = [line for line in islice(lines, 60) if line.strip()]
    head = [line for line in head if not line.startswith("#")] or head
    is_number = [not math.isnan(read_number(line, ",")) or is_missing(line) for line in head]
    has_one_name = head[1:] and not any(mark in head[0] for mark in _SEPARATORS)
    if has_one_name and all(is_number[1:]) and "," in "".join(head):
        return ";"  # a single column, whose commas are decimal marks
    sample = "".join(head)[:_SNIFFED_CHARACTERS].replace("\0", "")  # CleverCSV refuses a NUL
    present = [mark for mark in _SEPARATORS if mark in sample]
    # A separator is in most lines, be they ever so long; a sign inside some values need not be.
    common = [mark for mark in present if sum(mark in line for line in head) * 2 > len(head)]
    if len(common) > 1:
        dialect = clevercsv.Sniffer().sniff(sample, delimiters="".join(common))
        if dialect is not None and dialect.delimiter:
            return str(dialect.delimiter)
    if common:
        return common[0]
    words = [line.split() for line in head]
    is_aligned = len({len(row) for row in words}) == 1 and len(words) > 1 and len(words[0]) > 1
    is_numeric = re.compile(r"[-+]?[0-9.]+").fullmatch
    if not present and is_aligned and sum(map(bool, map(is_numeric, words[-1]))) >= 2:
        return " "
    return (
        max(present, key=sample.count) if present and any(m in head[-1] for m in present) else ","
    )
