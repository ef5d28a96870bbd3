"""Where delimited text begins, and what separates its cells."""

import math
import re
from itertools import islice

import clevercsv

from secateur.tables.cells import is_missing
from secateur.tables.numerals import read_number
from secateur.tables.readers.header import empty_file
from secateur.tables.readers.text import Lines, Text

_SNIFFED_CHARACTERS = 2**13
_SEPARATORS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'"?sep=([^\w"\r\n])"?[,;\t]*\s*', re.IGNORECASE)


def opening(text: Text) -> tuple[int, int, str | None]:
    """The offset and line after a code fence or Excel's `sep=` line, and the latter's sign."""
    lines = text.lines(text.start, 1)
    first = next(iter(lines), None)
    if first is None:
        raise empty_file()
    declared = _SEPARATOR_LINE.fullmatch(first)
    if declared and declared[1].isascii():
        return lines.offset, lines.number, declared[1]
    return (lines.offset, lines.number, None) if first[:3] == "```" else (text.start, 1, None)


def find_separator(lines: Lines) -> str:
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
