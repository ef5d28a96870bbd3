"""Types a column from all of its distinct cells, or says why it cannot be read."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from secateur.engine.tree import Floats
from secateur.errors import Invalid, Note, note
from secateur.tables import dates
from secateur.tables.categories import Typed, as_category, as_text, is_text
from secateur.tables.cells import EXACT_WHOLE, LITERAL, Mask, matches, spell
from secateur.tables.column import Column
from secateur.tables.gather import PADDED, Vocabulary
from secateur.tables.names import listed, quoted
from secateur.tables.numerals import UNIT_PATTERN, read_numbers, units_of
from secateur.tables.options import DATE_ORDERS, DECIMAL_MARKS, ReadOptions

Finder = Callable[[Mask], tuple[str, int]]  # some words -> where the first of them is, and which

_FEW_CODES = 12
_FEW_BANDS = 30
# 5+, <18, 10-20, 5more, 3 or more
_BAND = (
    r"(?i)^\s*(?:(?:[<>≤≥]=?|over|under|more than|less than) ?[0-9]+"
    r"|[0-9]+ ?(?:\+|plus|(?:or |and |-)?(?:more|less|over|up)|(?:-|\u2013|to) ?[0-9]+))\s*$"
)
_MEASURE = r"^\s*-?[0-9][0-9.,]* [A-Za-z°µ/]{1,8}\s*$"  # 12.5 kg
_INFINITE = r"(?i)^\s*[-+]?(?:inf|infinity|∞|[0-9.]+e\+?[0-9]{3,})\s*$"


@dataclass(frozen=True)
class Habits:
    """What the file as a whole shows, for the columns whose own cells leave it open."""

    separator: str | None
    marks: frozenset[str]
    orders: frozenset[str]

    @property
    def mark(self) -> str | None:
        return next(iter(self.marks)) if len(self.marks) == 1 else None

    @property
    def order(self) -> str | None:
        return next(iter(self.orders)) if len(self.orders) == 1 else None


class Study:
    """A column of words, read in each way that might fit it."""

    def __init__(
        self,
        name: str,
        vocabulary: Vocabulary,
        declared: str | None,
        options: ReadOptions,
        find: Finder,
    ) -> None:
        self.name, self.declared = name, declared
        self.vocabulary = vocabulary
        self._words, self._counts = vocabulary.words, vocabulary.counts
        self._options = options
        self._find = find
        self._read_dates: dict[str | None, Floats] = {}
        self.kind = declared or self._guess()

    def _rows(self, words: Mask) -> int:
        return int(self._counts[words].sum())

    @cached_property
    def _has_digits(self) -> bool:
        return bool(matches(self._words, r"\d").any())

    @cached_property
    def _numbers(self) -> dict[str, Floats]:
        point = read_numbers(self._words, ".")
        has_marks = matches(self._words, "[.,\uff0c\uff0e]").any()
        return {".": point, ",": read_numbers(self._words, ",") if has_marks else point}

    @cached_property
    def _is_number(self) -> Mask:
        return ~np.isnan(self._numbers["."]) | ~np.isnan(self._numbers[","])

    @cached_property
    def _unread_by_numbers(self) -> Mask:
        return ~self._is_number & ~self.vocabulary.is_missing

    def _guess(self) -> str:
        if not self._has_digits and not any(map(str.strip, self._words)):
            return "number"  # with no value at all, as in a column of typed nulls
        if self._has_digits:
            if self._is_number.any() and self._holds_numbers():
                return "number"
            if self._holds_months or self._holds_dates():
                return "date"
        return "text" if self._has_long_ids or is_text(self.vocabulary) else "category"

    @cached_property
    def _all_whole(self) -> bool:
        return not (self._is_number & ~matches(self._words, r"^\s*[-+]?[0-9]+\s*$")).any()

    @cached_property
    def _has_long_ids(self) -> bool:
        if not self._has_digits or not self._is_number.any() or not self._all_whole:
            return False
        large = self._words.filter(np.abs(self._numbers["."]) >= EXACT_WHOLE).head(3)
        return any(abs(int(word)) > EXACT_WHOLE for word in large)

    def _holds_numbers(self) -> bool:
        """Whether these are numbers, be it with stray words that must then be refused."""
        others = self._unread_by_numbers
        if self._all_whole and (self._has_long_ids or self._is_padded):
            return False
        if not (others & ~matches(self._words, _INFINITE)).any():
            return True
        n_numbers, n_others = int(self._is_number.sum()), int(others.sum())
        number_rows, other_rows = self._rows(self._is_number), self._rows(others)
        share = other_rows / (number_rows + other_rows)
        if self._all_whole:
            if n_numbers <= _FEW_BANDS and matches(self._words.filter(others), _BAND).all():
                return False
            recur = number_rows >= 2 * n_numbers and other_rows >= 2 * n_others
            if n_numbers <= _FEW_CODES and recur and share >= 0.1:
                return False
        if n_others <= 3 and n_numbers > _FEW_CODES:
            return True
        return share < 0.5 and (not self._all_whole or n_others <= 10 or share <= 0.05)

    @cached_property
    def _is_padded(self) -> bool:
        return bool((self._is_number & matches(self._words, PADDED)).any())

    @cached_property
    def marks(self) -> frozenset[str]:
        """The decimal mark that this column proves, if it holds numbers and proves one."""
        if self.kind != "number":
            return frozenset()
        point, comma = (np.isnan(self._numbers[mark]) for mark in DECIMAL_MARKS)
        for_point, for_comma = self._rows(comma & ~point), self._rows(point & ~comma)
        return frozenset("," if for_comma > for_point else "." if for_point else "")

    @cached_property
    def _ordered(self) -> dict[tuple[str, str, str], dict[str, float]]:
        """The readings of each date such as 01/02/2024."""
        day = r"^\s*([0-9]{1,2}[-/.] ?[0-9]{1,2}[-/.] ?[0-9]{2,4})"
        if not (is_ordered := matches(self._words, day)).any():
            return {}
        days = self._words.filter(is_ordered).str.extract(day)
        found = map(dates.ordered_fields, days.unique().to_list())
        return {fields: dates.readings(fields) for fields in found if fields}

    @cached_property
    def _fitting_orders(self) -> list[str]:
        """The orders that read most of this column's dates."""
        fits = {
            order: sum(order in days for days in self._ordered.values()) for order in DATE_ORDERS
        }
        best = [order for order in DATE_ORDERS if fits[order] == max(fits.values()) > 0]
        if "ymd" in best and len(best) > 1:
            # 31/01/24 could be in 2031, but years vary less than days do.
            firsts, _, thirds = map(set, zip(*self._ordered, strict=True))
            if len(firsts) > len(thirds):
                best.remove("ymd")
        return best

    @cached_property
    def orders(self) -> frozenset[str]:
        """The date order that this column proves, if it holds dates and proves one."""
        proves = self.kind == "date" and len(self._fitting_orders) == 1
        return frozenset(self._fitting_orders if proves else ())

    @cached_property
    def _holds_months(self) -> bool:
        """Only if every cell is one, and they are not seasons such as 2009-10 and 2010-11."""
        is_month = matches(self._words, dates.MONTH)
        if not is_month.any() or not (is_month | self.vocabulary.is_missing).all():
            return False
        months = [word.strip() for word in self._words.filter(is_month)]
        return not all(
            word[:4].isdigit() and int(word[2:4]) + 1 == int(word[5:]) for word in months
        )

    def _holds_dates(self) -> bool:
        alike = matches(self._words, dates.DATE_LIKE)
        if not alike.any() or not self._is_most(alike, filled := ~self.vocabulary.is_missing):
            return False
        order = self._options.date_order or next(iter(self._fitting_orders), None)
        is_date = ~np.isnan(self._dates(order, loose=False))
        if self._ordered and (filled & ~is_date).any():  # dates in another order are to be refused
            for other in DATE_ORDERS:
                is_date |= ~np.isnan(self._dates(other, loose=False))
        return self._is_most(is_date, filled)

    def _is_most(self, some: Mask, filled: Mask) -> bool:
        few_others = (filled & ~some).sum() <= 3 and some.sum() > _FEW_CODES
        return bool(few_others or self._rows(some) * 2 > self._rows(filled))

    def _dates(self, order: str | None, loose: bool) -> Floats:
        if loose:
            return dates.read_dates(self._words, order, serials=True)
        if order not in self._read_dates:
            self._read_dates[order] = dates.read_dates(self._words, order, loose=False)
        return self._read_dates[order]

    def typed(self, habits: Habits, is_boolean: bool) -> Typed:
        if self.kind == "number":
            return self._as_numbers(habits)
        if self.kind == "date":
            return self._as_dates(habits)
        if self.kind == "text":
            typed = as_text(self.name, self.vocabulary)
        else:
            typed = as_category(self.name, self.vocabulary, is_boolean)
        return replace(typed, notes=typed.notes + ([] if self.declared else self._why_words()))

    def _why_words(self) -> list[Note]:
        if len(self._words) > _FEW_CODES and matches(self._words[:1000], _MEASURE).mean() > 0.9:
            message = (
                f"{self.name!r} has values such as {quoted(self._words.max())}, which are read as "
                "words. For them to be numbers, move the unit to the column's name."
            )
            return [note("unit_in_cells", message, self.name), *self._why_kind()]
        return self._why_kind()

    def _why_kind(self) -> list[Note]:
        if self.kind == "text":
            what = "identifiers or free text"
            if self._has_long_ids:
                what = "whole numbers too long to be amounts"
            message = (
                f"{self.name!r} holds {what}: training leaves it out unless it is in `features`."
            )
            return [note("text_column", message, self.name)]
        if not self._has_digits or self._rows(self._is_number) * 2 < self._counts.sum():
            return []
        if self._unread_by_numbers.any():
            others = self._words.filter(self._unread_by_numbers).sort().head(4).to_list()
            cause = f"has {listed(others[:3])}{', ...' if others[3:] else ''} among its numbers"
        else:
            cause = "has numbers with leading zeros"
        message = f"{self.name!r} {cause}, so its values are categories. `types` can change that."
        return [note("codes", message, self.name)]

    def _check(self, column: Column, values: Floats) -> None:
        """Refuses the first cell that has no value and does not say that it is missing."""
        unread = np.isnan(values) & ~self.vocabulary.is_missing
        if unread.any():
            where, word = self._find(unread)
            types = json.dumps({self.name: "category"}, ensure_ascii=False)
            advice = "" if self.declared else f" If the column holds codes, pass types={types}."
            raise column.refusal(self._words[word], where, advice)

    def _as_numbers(self, habits: Habits) -> Typed:
        mark = self._options.decimal or next(iter(self.marks), None) or self._assumed_mark(habits)
        values = self._numbers[mark]
        units = units_of(self._words.filter(~np.isnan(values)))
        column = Column(self.name, "number", decimal=mark, unit=units[0] if units else "")
        self._check(column, values)
        if not units:
            return Typed(column, values)
        carries = matches(self._words, UNIT_PATTERN)
        odd = ~carries & (np.abs(values) > 0) & (units == ["%"])  # 1.5 may be 150% or 1.5%
        if len(units) > 1:
            odd = np.isnan(read_numbers(self._words, mark, units[0])) & ~np.isnan(values)
        if odd.any():
            where, word = self._find(odd)
            raise Invalid(
                "mixed_units",
                f"Column {self.name!r}, {where}: {quoted(self._words[word].removeprefix(LITERAL))} "
                f"is not in {units[0]}, as others are. Give the whole column in one unit.",
                column=self.name,
            )
        message = f"The numbers in {self.name!r} are read without their {units[0]} sign."
        if units == ["%"]:
            message += " 12% is 12."
        return Typed(column, values, [note("unit", message, self.name)])

    def _assumed_mark(self, habits: Habits) -> str:
        """For a column in which every number can be read with either mark."""
        point, comma = self._numbers["."], self._numbers[","]
        differs = self._is_number & (point != comma)
        if habits.mark:
            return habits.mark
        if not differs.any() or habits.separator == ",":
            return "."
        # 1.234 is taken at its word, unless semicolons or numbers such as 987 speak of thousands.
        beside_hundreds = (self._is_number & ~differs & (np.abs(point) >= 100)).any()
        is_plain = (np.abs(point[differs]) < np.abs(comma[differs])).all()
        if is_plain and habits.separator != ";" and not habits.marks and not beside_hundreds:
            return "."
        where, word = self._find(differs)
        raise Invalid(
            "ambiguous_number",
            f"Column {self.name!r}, {where}: {quoted(self._words[word])} could be "
            f"{spell(float(point[word]))} (decimal=point) or {spell(float(comma[word]))} "
            "(decimal=comma). Say which with the option `decimal`.",
            column=self.name,
        )

    def _as_dates(self, habits: Habits) -> Typed:
        notes = []
        order = self._options.date_order or next(iter(self.orders), None)
        if order is None and habits.order in self._fitting_orders:
            order = habits.order
            message = f"The dates in {self.name!r} are read as {order}, like the file's others."
            notes.append(note("date_order", message, self.name))
        elif order is None and not self._ordered:
            order = habits.order
        values = self._dates(order, loose=bool(self.declared) or self._holds_months)
        serials = bool(self.declared) and bool((self._numbers["."] < 10**7).any())
        has_time = bool((values % dates.DAY > 0).any())
        column = Column(self.name, "date", (), has_time, date_order=order, serial_dates=serials)
        self._check(column, values)
        if self._holds_months:
            message = f"Each month in {self.name!r} is read as its first day."
            notes.append(note("months", message, self.name))
        if any(len(fields[2]) == 2 for fields in self._ordered):
            pivot = dates.CENTURY_PIVOT
            message = f"Two-digit years in {self.name!r} are read as 19{pivot} to 20{pivot - 1}."
            notes.append(note("two_digit_years", message, self.name))
        return Typed(column, values, notes)
