"""Numbers as people write them: one grammar, applied to a single cell or to a whole column."""

import math
import re
from functools import cache

import numpy as np
import polars as pl

from secateur.engine.tree import Floats
from secateur.tables.cells import FEW, LITERAL, SPACES, matches

CURRENCIES = ("US$", "R$", "A$", "C$", "USD", "EUR", "GBP", "CHF", "zł", *"$€£¥₹₩₽₺₪฿")
UNITS = (*CURRENCIES, "%")
UNIT_PATTERN = "|".join(map(re.escape, UNITS))

# Full-width characters, and typographers' minus signs, spaces and apostrophes.
_LOOKALIKES = {chr(ord(sign) + 0xFEE0): sign for sign in "0123456789+-.,%$"} | {
    **dict.fromkeys("\u2212\u2013", "-"),
    **dict.fromkeys("\u00a0\u2009\u202f", " "),
    "\u2019": "'",
}
_TO_ASCII = str.maketrans(_LOOKALIKES)
_AROUND = "+-() " + "".join(UNITS)  # the digits begin and end with none of these
# A quick test that spares identifiers and times the full one.
_POSSIBLE = f"^(?:[^A-DF-Za-df-z:/_]|{UNIT_PATTERN})*$"
_NEGATIVE = r"^[^0-9]*[-(]"
_is_negative = re.compile(_NEGATIVE).match


def other_mark(mark: str) -> str:
    return "," if mark == "." else "."


@cache
def _grammar(mark: str, unit: str | None) -> re.Pattern[str]:
    """Numbers with this decimal mark, bare or in `unit`; "" allows any currency, None any unit."""
    point = re.escape(mark)
    grouped = [f"[1-9][0-9]{{0,2}}(?:[{sign}][0-9]{{3}})+" for sign in other_mark(mark) + " '"]
    if mark == ".":
        grouped.append("[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}")  # lakhs and crores
    whole = "|".join(["[0-9]+", *grouped])
    digits = f"(?:(?:{whole})(?:{point}[0-9]*)?|{point}[0-9]+)(?:[eE][+-]?[0-9]+)?"
    units = "|".join(map(re.escape, UNITS if unit is None else [unit] if unit else CURRENCIES))
    amount = f"(?:(?:{units}) *{digits}|{digits}(?: *(?:{units}))?)"
    signed_after_unit = rf"(?:{units}) *(?:[+-]{digits}|\({digits}\))"
    money = "|".join(map(re.escape, [unit] if unit else CURRENCIES))
    zero = "" if unit == "%" else f"|(?:{money}) *-|- *(?:{money})"  # a spreadsheet's `$ -`
    return re.compile(rf"[+-]?{amount}|\({amount}\)|{signed_after_unit}{zero}")


def read_number(text: str, mark: str, unit: str | None = None) -> float:
    """The number that `text` spells, without its unit (12% is 12); NaN if it spells none."""
    text = text.strip()
    if text.startswith(LITERAL):
        text, mark = text[1:], "."
    if not text.isascii():
        text = text.translate(_TO_ASCII)
    if not _grammar(mark, unit).fullmatch(text):
        return math.nan
    digits = text.strip(_AROUND).replace(other_mark(mark), "").replace(" ", "").replace("'", "")
    if not digits:
        return 0.0
    value = float(digits.replace(",", "."))
    if math.isinf(value):
        return math.nan
    return -value if _is_negative(text) else value


def read_bare_numbers(cells: pl.Series, mark: str) -> pl.Series:
    """The cells that need only a cast, as floats, infinities included; null for the others."""
    if mark == ",":
        if cells.str.contains(".", literal=True).any():
            cells = cells.str.replace(".", "?", literal=True)
        cells = cells.str.replace(",", ".", literal=True)
    return cells.cast(pl.Float64, strict=False)


def read_numbers(cells: pl.Series, mark: str, unit: str | None = None) -> Floats:
    """`read_number` for a column of text."""
    if len(cells) < FEW:
        return np.array([read_number(cell or "", mark, unit) for cell in cells.to_list()], float)
    bare = read_bare_numbers(cells, mark)
    values = bare.to_numpy(writable=True)
    if bare.null_count() > cells.null_count():
        rest = (bare.is_null() & cells.is_not_null()).arg_true()
        rest = rest.filter(matches(cells.gather(rest), _POSSIBLE))
        if len(rest):
            values[rest.to_numpy()] = _read_dressed(cells.gather(rest), mark, unit)
    values[np.isinf(values)] = np.nan
    return values


def _read_dressed(cells: pl.Series, mark: str, unit: str | None) -> Floats:
    values = np.full(len(cells), np.nan)
    cells = cells.str.strip_chars(SPACES).str.replace_many(_LOOKALIKES)
    literal = cells.str.starts_with(LITERAL).to_numpy()
    if literal.any():
        values[literal] = read_numbers(cells.filter(literal).str.slice(1), ".", unit)
    valid = matches(cells, f"^(?:{_grammar(mark, unit).pattern})$")
    if valid.any():
        cells = cells.filter(valid)
        marks = {other_mark(mark): "", " ": "", "'": "", mark: "."}
        digits = cells.str.strip_chars(_AROUND).str.replace_many(marks)
        sizes = digits.cast(pl.Float64, strict=False).to_numpy()
        values[valid] = np.where(matches(cells, _NEGATIVE), -sizes, sizes)
        values[np.flatnonzero(valid)[(digits == "").to_numpy()]] = 0
    return values


def proves_mark(text: str, mark: str) -> bool:
    """Whether `text` is a number with this decimal mark, and none with the other."""
    return math.isnan(read_number(text, other_mark(mark))) and not math.isnan(
        read_number(text, mark)
    )


def unit_of(text: str) -> str:
    found = re.search(UNIT_PATTERN, text.translate(_TO_ASCII))
    return found[0] if found else ""


def units_of(cells: pl.Series) -> list[str]:
    """`unit_of` for a column of numbers: each unit that occurs, once."""
    if len(cells) < FEW:
        return sorted(set(map(unit_of, cells.to_list())) - {""})
    dressed = cells.filter(matches(cells, r"[^0-9.,+\- ]")).str.replace_many(_LOOKALIKES)
    return sorted(dressed.str.extract(UNIT_PATTERN, 0).drop_nulls().unique().to_list())
