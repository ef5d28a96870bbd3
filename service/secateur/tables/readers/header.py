"""Finds the header among the first rows of delimited text or of a worksheet.

The rows further down show what each column holds. A header is a row that does not hold it: a
word above numbers or dates, or a word that never comes again above words that do.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

from secateur.errors import Invalid, Note, note
from secateur.tables.cells import is_missing
from secateur.tables.dates import ordered_fields, read_date
from secateur.tables.names import fold, listed, quoted
from secateur.tables.numerals import read_number
from secateur.tables.options import ReadOptions

HEAD_ROWS = 200  # how many rows a reader passes in
_PROFILED_COLUMNS = 60
_PROFILED_ROWS = 12
_LONGEST = 80  # characters of a cell that tell its kind
_RULE = re.compile(r":?-[-+]*:?")  # under the header, as Markdown and SQL shells draw it
_UNIT = re.compile(
    r"\[.*\]|\(.*\)|[-\u2013%\u2030$€£¥#]|(?:°|deg ?)[cfk]?|[a-zµ]{1,5}[23²³]?/[a-z0-9µ²³/]{1,6}"
    r"|[kmcnµ]?(?:m|g|l|s|w|wh|v|a|pa|hz|j|n|mol|bar|cal)[23²³]?|[kmgt]b|t|h|d|y|k|ft|in|lbs?|oz"
    r"|mph|rpm|bpm|ppm|ppb|psi|hpa|mmhg|db|min|sec|pcs|count|units?|percent|eur|usd|gbp|chf"
    r"|(?:year|yr|month|week|day|hour|hr|minute|second|dollar|euro|meter|metre|mile)s?"
    r"|[ymd]{2,4}[-/.][ymd]{2,3}[-/.][ymd]{2,4}",
    re.IGNORECASE,
)


class Row(NamedTuple):
    place: int  # its line or row number
    cells: list[str]


@dataclass(frozen=True)
class Layout:
    header: list[str]
    first: int  # index of the first row of data
    has_header: bool
    notes: list[Note]
    units: int | None = None  # the place of a row of units, between the header and the data


def _number(text: str) -> float:
    value = read_number(text, ".")
    return read_number(text, ",") if math.isnan(value) else value


@lru_cache(maxsize=2**12)
def _kind(text: str) -> str:
    if is_missing(text):
        return "missing"
    if not math.isnan(_number(text)):
        return "number"
    is_date = text.strip()[-1].isdigit() or ":" in text
    if is_date and (ordered_fields(text) or not math.isnan(read_date(text, None, loose=False))):
        return "date"
    return "word"


def _filled(cells: Sequence[str]) -> list[str]:
    return list(filter(str.strip, cells))


class _Evidence:
    """What each cell of a row says about it, given the rows below."""

    def __init__(self, cells: list[str], below: list[list[str]]) -> None:
        self.cells = cells
        self.labels: list[int] = []  # words or dates above numbers, words above dates
        self.values: list[int] = []  # numbers above numbers, dates above dates
        self.new_words: list[int] = []  # absent from a column whose words recur
        self.old_words: list[int] = []  # found again below
        self.other_words: list[int] = []
        self._below = [row for row in below if row != cells]
        half = _PROFILED_COLUMNS // 2
        places = range(len(cells))
        for i in sorted({*places[:half], *places[-half:]}):
            self._weigh(i)

    def _column(self, i: int) -> list[str]:
        return _filled([row[i] for row in self._below if i < len(row)])

    def _weigh(self, i: int) -> None:
        kind, column = _kind(self.cells[i][:_LONGEST]), self._column(i)
        if kind == "missing" or not column:
            return
        kinds = Counter(_kind(cell[:_LONGEST]) for cell in column[-_PROFILED_ROWS:])
        del kinds["missing"]
        usual, count = kinds.most_common(1)[0] if kinds else ("word", 0)
        words = {cell.strip() for cell in column}
        if kind == "word" and self.cells[i].strip() in words:
            self.old_words.append(i)
        elif usual != "word" and count * 2 > kinds.total():
            (self.values if kind == usual else self.labels).append(i)
        elif len(words) * 2 <= len(column) and self.cells[i].strip() not in words:
            self.new_words.append(i)
        elif kind == "word":
            self.other_words.append(i)

    @property
    def is_header(self) -> bool:
        """Nothing in the row is like the data, and something is unlike it."""
        if self.values or self.old_words:
            return False
        return bool(self.labels) or len(self.new_words) >= 2

    @property
    def is_data(self) -> bool:
        n_like = len(self.values) + len(self.old_words)
        if self.labels:  # one odd cell does not make a header of a row that is otherwise data
            outweighed = n_like > 2 * (len(self.labels) + len(self.new_words))
            return outweighed and bool(self.values and self.old_words)
        if not self.values:
            return n_like >= 2 and n_like > 6 * len(self.new_words) + 2 * len(self.other_words)
        return bool(self.old_words) or not self._numbers_are_names

    @cached_property
    def _numbers_are_names(self) -> bool:
        """Years above other amounts, or a count such as 0, 1, 2 or 10, 20, 30."""
        numbers = [_number(self.cells[i]) for i in self.values]
        if not all(number.is_integer() for number in numbers) or len(set(numbers)) < len(numbers):
            return False
        below = [_number(cell) for i in self.values for cell in self._column(i)[:_PROFILED_ROWS]]
        if all(map(_is_year, numbers)):
            return sum(map(_is_year, below)) * 2 < len(below)
        steps = Counter(after - before for before, after in pairwise(numbers))
        is_count = len(numbers) >= 3 and min(steps) > 0 and max(steps.values()) >= len(numbers) - 2
        if len(self.cells) <= _PROFILED_COLUMNS:  # otherwise the middle was not looked at
            is_count = is_count and len(steps) == 1
        if self.new_words or self.other_words:
            return is_count or (numbers == [0, 1] and bool(self.new_words))
        above_fractions = any(number % 1 > 0 for number in below)
        return above_fractions and numbers[0] == 0 and (is_count or numbers == [0, 1])

    @property
    def is_units(self) -> bool:
        filled = [cell.strip() for cell in _filled(self.cells)]
        if self.values or self.old_words or not self._below:
            return False
        if all(map(_RULE.fullmatch, filled)) and any("---" in cell for cell in filled):
            return True
        if set(filled) <= {"-"}:  # "no unit" above the numbers, and nothing above the words
            return len(filled) < len(self.cells)
        units = sum(bool(_UNIT.fullmatch(cell)) for cell in filled)
        return bool(self.labels) and units * 2 > len(filled)


def _is_year(number: float) -> bool:
    return 1900 <= number <= 2100 and number.is_integer()


def find_layout(rows: list[Row], options: ReadOptions, unit: str) -> Layout:
    """Where the data begin in `rows`, and under what names; `unit` is what their places count."""
    full = [i for i, row in enumerate(rows) if _filled(row.cells)]
    if not full:
        raise empty_file()

    def evidence(k: int) -> _Evidence:
        return _Evidence(rows[full[k]].cells, [rows[i].cells for i in full[k + 1 :]])

    expects_header = options.header or (options.header is None and not options.columns)
    k = _skip_titles([rows[i].cells for i in full], bool(expects_header))
    while expects_header and (later := _later_header(rows, full, k, evidence)):
        k = later
    seen = evidence(k)
    top = rows[full[k]]
    notes = []
    if k:
        skipped = listed([" ".join(_filled(rows[i].cells)) for i in full[:k]], 3)
        message = f"The table begins at {unit} {top.place}. Above it, {skipped} was left out."
        notes.append(note("skipped_lines", message))
    if not _has_header(seen, options, f"{unit} {top.place}"):
        made_up = [f"column_{i + 1}" for i in range(len(top.cells))]
        return Layout(_named(made_up, top, options), full[k], False, notes)
    header = list(top.cells)
    header[0] = header[0].removeprefix("# ") or header[0]  # as numpy.savetxt writes a header
    if k + 2 < len(full) and evidence(k + 1).is_units:
        units = rows[full[k + 1]]
        message = f"{unit.capitalize()} {units.place} ({listed(_filled(units.cells))}) holds units"
        notes.append(note("dropped_row", message + ", and was left out."))
        return Layout(_named(header, top, options), full[k + 1] + 1, True, notes, units.place)
    return Layout(_named(header, top, options), full[k] + 1, True, notes)


def _skip_titles(rows: list[list[str]], may_be_header: bool) -> int:
    """How many rows are comments, or too narrow to be part of the table."""
    body = [cells for cells in rows if not cells[0].startswith("#")] or rows
    body = body[len(body) // 2 :][-_PROFILED_ROWS:]
    width = Counter(map(len, body)).most_common(1)[0][0]
    n_filled = sorted(len(_filled(cells)) for cells in body)[len(body) // 2]
    for k, cells in enumerate(rows[:-1]):
        n_cells = len(_filled(cells))
        if cells[0].startswith("#") and (len(cells) != width or n_cells < n_filled):
            continue
        is_followed = rows[k + 1][0].startswith("#") and not body[-1][0].startswith("#")
        if cells[0].startswith("# ") and (width == 1 or is_followed):
            continue
        # A data frame's index has no name, so its header is one short.
        under_index = not cells[0].strip() and n_cells >= n_filled - 1
        if not may_be_header or n_cells * 2 > n_filled or under_index:
            return k
    return len(rows) - 1


def _later_header(
    rows: list[Row], full: list[int], k: int, evidence: Callable[[int], _Evidence]
) -> int | None:
    """A better header below row `k`, which is then a wide title or a row of group names."""
    top = rows[full[k]].cells
    n_names = len(set(_filled(top)))
    for later in range(k + 1, min(k + _PROFILED_ROWS, len(full) - 1)):
        cells = rows[full[later]].cells
        gain = len(set(_filled(cells))) - n_names
        # A blank line above it and none below, or a comment sign on the first row, breaks a tie.
        is_set_apart = full[later] - full[later - 1] > full[later + 1] - full[later]
        is_comment = top[0].startswith("# ")
        if gain > 0 or (gain == 0 and (is_set_apart or is_comment)):
            seen = evidence(later)
            is_clear = seen.labels or is_comment or gain > 1 or len(cells) > len(top)
            return later if is_clear and seen.is_header and not seen.is_units else None
    return None


def _has_header(row: _Evidence, options: ReadOptions, where: str) -> bool:
    if options.header is not None:
        return options.header
    shown = quoted(", ".join(row.cells[:8]))
    if options.columns:
        if row.is_header or list(map(fold, row.cells)) == list(map(fold, options.columns)):
            return True
        if row.is_data:
            return False
        raise Invalid(
            "ambiguous_header",
            f"{where.capitalize()} ({shown}) could be names or data. With `columns`, also pass "
            "header=true to replace it, or header=false to keep it as a row.",
        )
    if row.is_data:
        raise Invalid(
            "no_header",
            f"The first row ({where}: {shown}) looks like data, not column names. Pass "
            "header=false, with the names in `columns`; or header=true if these are the names.",
        )
    return True


def _named(header: list[str], top: Row, options: ReadOptions) -> list[str]:
    given = options.columns
    if not given:
        return header
    if len(given) > len(header) or _filled(top.cells[len(given) :]):
        raise Invalid(
            "invalid_option",
            f"`columns` has {len(given)} names, but the table has {len(header)} columns.",
        )
    return [*given, *[""] * (len(header) - len(given))]


def empty_file() -> Invalid:
    return Invalid("empty_file", "The file is empty. Send a header and at least one row.")
