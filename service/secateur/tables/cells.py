"""Cells of any format: which are blank or missing, and how a typed one is spelt among words."""

import math
import re
from collections.abc import Callable, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from secateur.engine.tree import Floats

Mask = NDArray[np.bool_]

# What `str.strip` removes, for Polars, whose own idea of a space differs.
SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))
# What stands for a missing number or date, in lower case.
MISSING_WORDS = frozenset(
    {"", "na", "n/a", "n.a.", "<na>", "null", "\\n", "nan", "-nan", "nat", "0000-00-00"}
    | {"?", ".", "-", "--", "\u2013", "\u2014", "0000-00-00 00:00:00"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!"}
    | {"#error!", "#nv", "#wert!", "#zahl!", "#bezug!", "#valeur!"}
)
# In a column of both words and typed numbers, this noncharacter precedes each typed fraction, so
# that the words' decimal mark is not applied to it.
LITERAL = "\ufdd0"
EXACT_WHOLE = 2**53  # up to here, a float holds every whole number
# Below this many cells, a loop in Python is quicker than setting Polars to work.
FEW = 48
_UUID_BYTES = 16


class Dictionary:
    """Numbers the distinct words of a column from 1, across its blocks; 0 stands for null."""

    def __init__(self) -> None:
        self._categories = pl.Categories.random()
        # Polars forgets the words as soon as no column of this type is left.
        self._anchor: pl.Series | None = None
        self._highest = [0]

    def encode(self, cells: pl.Series) -> NDArray[np.uint32]:
        """Safe to call from several threads."""
        self._anchor = coded = as_words(cells).cast(pl.Categorical(self._categories))
        codes = coded.to_physical()
        numbers = (
            (codes + 1).fill_null(0).to_numpy() if codes.null_count() else codes.to_numpy() + 1
        )
        self._highest.append(int(numbers.max(initial=0)))
        return numbers

    def words(self) -> pl.Series:
        """In the order of their numbers. One that two threads raced for is left as ""."""
        n_words = max(self._highest)
        if n_words < 1000 or self._anchor is None:
            return pl.Series([word or "" for word in self._categories], dtype=pl.String)
        codes = pl.Series(np.arange(n_words, dtype=np.uint32))
        return codes.cat.to(self._anchor.dtype, strict=False).cast(pl.String).fill_null("")


def each_once(cells: pl.Series, read: Callable[[str], float]) -> Floats:
    """`read` of each cell as a word, worked out once for each distinct one; NaN for null."""
    dictionary = Dictionary()
    places = dictionary.encode(cells)
    return np.array([math.nan, *map(read, dictionary.words().to_list())]).take(places)


def is_missing(text: str) -> bool:
    return text.strip().lower() in MISSING_WORDS


def are_missing(cells: pl.Series) -> Mask:
    """`is_missing` for a column of text."""
    if len(cells) < FEW:
        return np.array([cell is None or is_missing(cell) for cell in cells.to_list()], dtype=bool)
    words = cells.str.strip_chars(SPACES).str.to_lowercase()
    return words.is_in(list(MISSING_WORDS)).fill_null(True).to_numpy()


def matches(cells: pl.Series, pattern: str) -> Mask:
    """Where `pattern`, which both `re` and Polars must understand, is found."""
    if len(cells) < FEW // 2:
        search = re.compile(pattern).search
        return np.array([bool(cell and search(cell)) for cell in cells.to_list()], dtype=bool)
    return cells.str.contains(pattern).fill_null(False).to_numpy()


def spell(value: Any) -> str:
    """A cell of any type as text; empty for a missing one."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        if math.isnan(value):
            return ""
        return str(int(value)) if value.is_integer() and abs(value) <= EXACT_WHOLE else repr(value)
    if isinstance(value, datetime) and value.tzinfo is None:
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, timedelta):
        return spell(value.total_seconds())
    return "" if value is None else str(value)


def _word(value: Any) -> str | None:
    text = spell(value)
    return LITERAL + text if isinstance(value, float) and "." in text else text or None


def as_words(cells: pl.Series) -> pl.Series:
    """A column of any plain type as text that reads back as the same values."""
    if cells.dtype == pl.String:
        return cells
    if cells.dtype.is_float():
        return pl.Series(cells.name, list(map(_word, cells.to_list())), pl.String)
    words = cells.cast(pl.String)
    if cells.dtype == pl.Datetime:
        return words.str.replace(r" 00:00:00(\.0+)?$", "").str.replace(r"\.0+$", "")
    return words


def concatenate(parts: Sequence[pl.Series]) -> pl.Series:
    """Blocks of one column, as words if their types differ."""
    dtypes = {part.dtype for part in parts if part.null_count() < len(part)}
    if len(dtypes) == 1:
        (dtype,) = dtypes
        return pl.concat(
            [
                part if part.dtype == dtype else pl.Series(dtype=dtype).clear(len(part))
                for part in parts
            ]
        )
    return pl.concat([as_words(part) for part in parts] or [pl.Series(dtype=pl.String)])


def as_sent(cells: pl.Series) -> pl.Series:
    """A column for a caller's eyes."""
    return cells.str.strip_prefix(LITERAL) if cells.dtype == pl.String else cells


def plain(cells: pl.Series) -> pl.Series:
    """A typed column as text, booleans, whole numbers, floats, dates, or date-times in UTC.

    A column that holds none of these, such as lists, is returned as it is.
    """
    dtype = cells.dtype
    if isinstance(dtype, pl.Decimal):
        return _plain_decimals(cells, dtype.scale)
    if dtype.is_float():
        return cells.cast(pl.Float64)
    if isinstance(dtype, pl.Datetime) and dtype.time_zone:
        return cells.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    if dtype == pl.Duration:
        return cells.dt.total_microseconds() / 1e6
    if dtype in (pl.Categorical, pl.Enum, pl.Time, pl.Null, pl.Binary):
        try:
            return cells.cast(pl.String)
        except pl.exceptions.PolarsError:  # bytes that are not text
            return _uuids(cells) if (cells.bin.size() == _UUID_BYTES).all() else cells
    return cells


def _plain_decimals(cells: pl.Series, scale: int) -> pl.Series:
    """Warehouses store identifiers as decimals too, and a float would merge the long ones."""
    # Through text, which rounds as reading the same digits from a CSV file does.
    words = cells.cast(pl.String)
    numbers = words.cast(pl.Float64)
    if (numbers.abs() >= EXACT_WHOLE).any():
        whole = words.str.replace(r"\.0+$", "")
        return numbers if whole.str.contains(".", literal=True).any() else whole
    return numbers if scale else numbers.cast(pl.Int64)


def _uuids(cells: pl.Series) -> pl.Series:
    return cells.bin.encode("hex").str.replace("(.{8})(.{4})(.{4})(.{4})", "$1-$2-$3-$4-")


def is_plain(cells: pl.Series) -> bool:
    dtype = cells.dtype
    return dtype in (pl.String, pl.Boolean, pl.Date, pl.Datetime) or dtype.is_numeric()


_NESTED = (dict, list, tuple, bytes, memoryview)


def from_values(values: Sequence[Any]) -> pl.Series:
    """Python values as a column: typed if they are all of one kind, and as words if not.

    Nested and binary values give a column of lists, which is refused only if it is needed.
    """
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {str}:
        return pl.Series(values, dtype=pl.String)
    if any(issubclass(kind, _NESTED) for kind in kinds):
        marks = [None if not isinstance(value, _NESTED) else [True] for value in values]
        return pl.Series(marks, dtype=pl.List(pl.Boolean))
    if kinds & {Decimal, timedelta}:
        return from_values(list(map(_as_number, values)))
    if str in kinds and any(value == "" for value in values):
        return from_values([None if value == "" else value for value in values])
    if kinds == {bool}:
        return pl.Series(values, dtype=pl.Boolean)
    if kinds == {date}:
        return pl.Series(values, dtype=pl.Date)
    if kinds == {datetime} and not any(value and value.tzinfo for value in values):
        return pl.Series(values, dtype=pl.Datetime("us"))
    if kinds <= {int, float}:
        dtype = pl.Int64 if kinds == {int} else pl.Float64
        numbers = pl.Series(values, dtype=dtype, strict=False)
        if numbers.null_count() == values.count(None):  # no whole number overflowed
            return numbers
    return pl.Series(list(map(_word, values)), dtype=pl.String)


def _as_number(value: Any) -> Any:
    if isinstance(value, Decimal):
        return int(value) if value.as_tuple().exponent == 0 else float(value)
    return value.total_seconds() if isinstance(value, timedelta) else value
