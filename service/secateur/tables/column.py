"""A column's spec, which owns the conversion of its cells to the numbers that a tree reads."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Literal

import numpy as np
import polars as pl

from secateur.engine.tree import UNSEEN, Floats
from secateur.errors import Invalid
from secateur.tables import dates
from secateur.tables.cells import (
    EXACT_WHOLE,
    LITERAL,
    are_missing,
    as_words,
    each_once,
    is_missing,
    is_plain,
    plain,
    spell,
)
from secateur.tables.names import fold, quoted, tidy
from secateur.tables.numerals import (
    UNITS,
    other_mark,
    read_number,
    read_numbers,
    unit_of,
)
from secateur.tables.options import DATE_ORDERS, DECIMAL_MARKS, TYPES

ColumnType = Literal["number", "category", "date", "text"]
Locate = Callable[[int], str]  # a cell's index -> where a user finds it, such as "line 7"


def row_number(index: int) -> str:
    return f"row {index + 1}"


@dataclass(frozen=True)
class Column:
    """How a column was read in training, so that every later row is read in the same way."""

    name: str
    type: ColumnType
    categories: tuple[str | bool, ...] = ()  # code -> the spelling shown, sorted by `key`
    has_time: bool = False  # without it, a date's time of day is dropped
    decimal: str = "."
    date_order: str | None = None  # None if training met no date that needed one
    case_sensitive: bool = False
    variants: tuple[tuple[int, str], ...] = ()  # (code, spelling) for the spellings not shown
    unit: str = ""  # the currency or % that the numbers carried
    serial_dates: bool = False  # a number is a spreadsheet's count of days
    repeated: bool = False  # a later column of the training file had the same name

    def key(self, text: str) -> str:
        """What two spellings of one category have in common."""
        return tidy(text) if self.case_sensitive else fold(text)

    def encode(self, value: Any, where: str = "") -> float:
        """One JSON value as an entry of a value matrix. `where` places it in an error."""
        if value is None:
            return math.nan
        if isinstance(value, dict | list):
            raise self.refusal(value, where)
        if self.type not in ("number", "date"):
            return self._code(value)
        text = spell(value)
        if self.type == "date":
            result = dates.read_date(text, self.date_order, serials=self.serial_dates)
            result -= 0 if self.has_time else result % dates.DAY
        else:
            result = read_number(text, self.decimal if isinstance(value, str) else ".", self.unit)
        if math.isnan(result) and not is_missing(text):
            raise self.refusal(value, where)
        return result

    def encode_series(self, cells: pl.Series, locate: Locate = row_number) -> Floats:
        """`encode` for a whole column of any type. The result may be read-only."""
        cells = plain(cells)
        if not is_plain(cells):
            raise nested_column(self.name, cells, locate)
        if self.type not in ("number", "date"):
            return self._codes_of(cells)
        if self.type == "number" and cells.dtype.is_integer():
            return cells.cast(pl.Float64).to_numpy()
        if self.type == "number" and cells.dtype.is_float():
            values = cells.to_numpy()
            wrong = np.flatnonzero(np.isinf(values))
        else:
            values, cells = self._read(cells)
            wrong = np.flatnonzero(np.isnan(values))
            if len(wrong) == cells.null_count():
                return values
            wrong = wrong[~are_missing(as_words(cells.gather(wrong)))]
        if len(wrong):
            first = int(wrong[0])
            raise self.refusal(as_words(cells.slice(first, 1))[0], locate(first))
        return values

    def _read(self, cells: pl.Series) -> tuple[Floats, pl.Series]:
        if self.type == "date" and cells.dtype.is_temporal():
            values = dates.typed_seconds(cells)
        elif self.type == "date":
            cells = as_words(cells)
            values = dates.read_dates(cells, self.date_order, serials=self.serial_dates)
        else:
            cells = as_words(cells)
            return read_numbers(cells, self.decimal, self.unit), cells
        return values if self.has_time else values - values % dates.DAY, cells

    @cached_property
    def _codes(self) -> dict[str, float]:
        return {self.key(spell(shown)): float(code) for code, shown in enumerate(self.categories)}

    @cached_property
    def _codes_by_number(self) -> dict[float, float]:
        """A typed 1067 can only mean the code 01067, and a typed 2 the code 2.0."""
        codes: dict[float, float] = {}
        for text, code in self._codes.items():
            number = read_number(text, self.decimal, "") if text[-1:].isdigit() else math.nan
            if abs(number) < EXACT_WHOLE:
                codes[number] = UNSEEN if number in codes else code
        return codes

    def _code(self, value: Any) -> float:
        key = self.key(spell(value).removeprefix(LITERAL))
        if not key:
            return math.nan
        code = self._codes.get(key)
        if code is None and type(value) in (int, float):
            code = self._codes_by_number.get(value)
        return UNSEEN if code is None else code

    def _codes_of(self, cells: pl.Series) -> Floats:
        if cells.dtype.is_numeric():
            distinct = cells.unique().drop_nulls()
            codes = pl.Series(list(map(self._code, distinct.to_list())), dtype=pl.Float64)
            return cells.replace_strict(distinct, codes, default=None).cast(pl.Float64).to_numpy()
        return each_once(cells, self._code)

    def refusal(self, value: Any, where: str, advice: str = "") -> Invalid:
        """The error for a value that this column cannot hold."""
        if isinstance(value, dict | list):
            code, cause = "nested_value", "is nested. Send one plain value."
            value = "{...}" if isinstance(value, dict) else "[...]"
        elif self.type == "date":
            code, cause = self._not_a_date(spell(value))
        else:
            code, cause = "not_a_number", self._not_a_number(spell(value))
        shown = quoted(value.removeprefix(LITERAL) if isinstance(value, str) else value)
        place = f", {where}" if where else ""
        detail = f"Column {self.name!r}{place}: {shown} {cause}{advice}"
        return Invalid(code, detail, column=self.name)

    def _not_a_number(self, text: str) -> str:
        if not math.isnan(read_number(text, self.decimal)):
            trained = f"in {self.unit}" if self.unit else "plain numbers"
            cause = f"is in {unit_of(text)}, but this column's values are {trained}."
            if unit_of(text) == "%" and not self.unit:
                cause += " If they came from a spreadsheet's percent cells, write 12% as 0.12."
            return cause
        if not math.isnan(read_number(text, other_mark(self.decimal))):
            return (
                f"is not a number with {self.decimal!r} as the decimal mark. If the whole file "
                f"uses {other_mark(self.decimal)!r}, say so with the option decimal."
            )
        return "is not a finite number. Correct it, or leave it empty if it is missing."

    def _not_a_date(self, text: str) -> tuple[str, str]:
        numbers = dates.ordered_fields(text)
        days = dates.readings(numbers) if numbers else {}
        if days and not self.date_order:
            both = " or ".join(
                f"{dates.format_date(day, False)} (date_order={order})"
                for order, day in days.items()
            )
            return "ambiguous_date", f"could be {both}. Say which, or write dates as YYYY-MM-DD."
        if days:
            return "not_a_date", (
                f"is not a date with date_order={self.date_order}, which this column has. "
                "Write it as YYYY-MM-DD, or give the file's own date_order."
            )
        return "not_a_date", "is not a date. Write it as YYYY-MM-DD, or leave it empty."

    def decode(self, value: float) -> Any:
        """An entry of a value matrix as a JSON value; None if it is missing or unseen."""
        value = float(value)
        if math.isnan(value):
            return None
        if self.type == "number":
            return int(value) if value.is_integer() and abs(value) <= EXACT_WHOLE else value
        if self.type == "date":
            return dates.format_date(value, self.has_time)
        return self.categories[int(value)] if value >= 0 else None

    @cached_property
    def _variants(self) -> dict[int, list[str]]:
        grouped: dict[int, list[str]] = {}
        for code, text in self.variants:
            grouped.setdefault(code, []).append(text)
        return grouped

    def spellings(self, code: int) -> tuple[str, ...]:
        """Every spelling of a category that training saw, without outer spaces."""
        return (spell(self.categories[code]), *self._variants.get(code, ()))

    def to_dict(self) -> dict[str, Any]:
        """As JSON, without the fields that have their defaults."""
        stored = {
            name: value
            for name, default in _DEFAULTS.items()
            if (value := getattr(self, name)) != default
        }
        if self.categories:
            stored["categories"] = list(self.categories)
        if self.variants:
            stored["variants"] = list(map(list, self.variants))
        return stored

    @classmethod
    def from_dict(cls, stored: Any) -> "Column":
        """The reverse of `to_dict`, for input that cannot be trusted."""
        if not isinstance(stored, dict) or not {"name", "type"} <= stored.keys() <= _CHECKS.keys():
            raise _malformed("fields")
        for name, value in stored.items():
            if not _CHECKS[name](value):
                raise _malformed(name)
        column = cls.from_trusted(stored)
        n_categories = len(column.categories)
        if n_categories and column.type in ("number", "date"):
            raise _malformed("categories")
        if len(column._codes) < n_categories or "" in column._codes:
            raise _malformed("categories")
        if any(column._codes.get(column.key(text)) != code for code, text in column.variants):
            raise _malformed("variants")
        return column

    @classmethod
    def from_trusted(cls, stored: dict[str, Any]) -> "Column":
        categories = tuple(stored.get("categories", ()))
        variants = tuple(map(tuple, stored.get("variants", ())))
        values: dict[str, Any] = stored | {"categories": categories, "variants": variants}
        return cls(**values)


def nested_column(name: str, cells: pl.Series, locate: Locate) -> Invalid:
    first = int(cells.is_not_null().arg_max() or 0)
    return Invalid(
        "nested_value",
        f"The field {name!r} holds nested or binary data ({locate(first)}). A table has one plain "
        "value in each cell: flatten the field into columns, or leave it out.",
        column=name,
    )


def _malformed(what: str) -> Invalid:
    return Invalid("invalid_model", f"A column of the model has invalid {what}.")


def _is_list(value: Any, of: Callable[[Any], bool]) -> bool:
    return isinstance(value, list | tuple) and all(map(of, value))


_DEFAULTS = {field.name: field.default for field in fields(Column)}
_CHECKS: dict[str, Callable[[Any], bool]] = {
    "name": lambda value: isinstance(value, str) and bool(value.strip()),
    "type": lambda value: value in TYPES,
    "categories": lambda value: _is_list(value, lambda shown: isinstance(shown, str | bool)),
    "variants": lambda value: _is_list(
        value, lambda pair: isinstance(pair, list | tuple) and list(map(type, pair)) == [int, str]
    ),
    "decimal": lambda value: value in DECIMAL_MARKS,
    "date_order": lambda value: value in (None, *DATE_ORDERS),
    "unit": lambda value: value in ("", *UNITS),
    **dict.fromkeys(
        ("has_time", "case_sensitive", "serial_dates", "repeated"),
        lambda value: isinstance(value, bool),
    ),
}
