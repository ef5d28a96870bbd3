"""Keeps a user's text from running as a formula when a CSV file is opened in a spreadsheet."""

import re

import polars as pl

# A spreadsheet skips leading spaces before it looks for a formula's first character.
_FORMULA = r"^(?:[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20])"
# Signed numbers, and signs alone (a class called `+` or `-`), have nothing in them to run.
_HARMLESS = r"^(?:[+-]+|[+-](?:[0-9][0-9.,]*|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?%?)"
_is_formula = re.compile(_FORMULA).match
_is_harmless = re.compile(_HARMLESS).fullmatch


def guard(text: str) -> str:
    """`text` for a CSV cell: with an apostrophe before it, if it could be taken for a formula."""
    return "'" + text if _is_formula(text) and not _is_harmless(text) else text


def guard_series(cells: pl.Series) -> pl.Series:
    """`guard` for a whole column. Columns that hold no text are returned as they are."""
    if isinstance(cells.dtype, pl.Enum):
        labels = cells.dtype.categories
        if guard_series(labels).equals(labels):
            return cells
    elif cells.dtype not in (pl.String, pl.Categorical):
        return cells
    cells = cells.cast(pl.String)
    risky = cells.str.contains(_FORMULA)
    if not risky.any():
        return cells
    risky = (risky & ~cells.str.contains(_HARMLESS + "$")).fill_null(False)
    return ("'" + cells).zip_with(risky, cells).alias(cells.name)
