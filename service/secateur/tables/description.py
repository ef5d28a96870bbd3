"""What a dataset's description says of each column."""

import json
import re
from typing import Any

import numpy as np

from secateur.engine.tree import Floats, Ints
from secateur.errors import Note, note
from secateur.tables.column import Column

_COMMONEST = 5
_SHOWN_CHARACTERS = 200
_NAMED_AS_DATE = re.compile(r"(?:^|[^a-z])(?:[dD]ate|DATE|[dD]atum|dob|DOB)(?![a-z])|[a-z]Date")
_LIKELY_DATES = ((10_000, 60_000), (1900_01_01, 2100_12_31))  # days since 1900, and YYYYMMDD


def describe_range(column: Column, n_missing: int, low: float, high: float) -> dict[str, Any]:
    """A column of numbers or dates; `low` is above `high` if it has no value."""
    ends = (column.decode(low), column.decode(high)) if low <= high else (None, None)
    return _basics(column, n_missing) | {"min": ends[0], "max": ends[1]}


def describe_words(column: Column, n_rows: int, values: Floats, counts: Ints) -> dict[str, Any]:
    """A column of any type, from the value of each distinct cell and the rows that hold it."""
    known = ~np.isnan(values)
    values, counts = values[known], counts[known]
    n_missing = n_rows - int(counts.sum())
    if column.type in ("number", "date"):
        return describe_range(
            column, n_missing, values.min(initial=np.inf), values.max(initial=-np.inf)
        )
    rows = np.bincount(values.astype(np.intp), counts)
    commonest = [
        {"value": _shortened(column.categories[code]), "rows": int(rows[code])}
        for code in np.argsort(-rows, kind="stable")[:_COMMONEST]
    ]
    return _basics(column, n_missing) | {"distinct": len(rows), "commonest": commonest}


def _basics(column: Column, n_missing: int) -> dict[str, Any]:
    return {"name": column.name, "type": column.type, "missing": n_missing}


def _shortened(shown: str | bool) -> str | bool:
    if isinstance(shown, str) and len(shown) > _SHOWN_CHARACTERS:
        return shown[:_SHOWN_CHARACTERS] + "..."
    return shown


def suspicions(description: dict[str, Any], n_rows: int) -> list[Note]:
    """Notes on a column that was read without doubt, but may not be what was meant."""
    name = description["name"]
    if description["missing"] == n_rows:
        return [note("empty_column", f"{name!r} has no values.", name)]
    if description["type"] == "number" and _NAMED_AS_DATE.search(name):
        low, high = description["min"], description["max"]
        if any(first <= low and high <= last for first, last in _LIKELY_DATES):
            types = json.dumps({name: "date"}, ensure_ascii=False)
            message = (
                f"{name!r} is read as numbers. If they are dates, as a spreadsheet's serial "
                f"numbers or as YYYYMMDD, pass types={types}."
            )
            return [note("possible_dates", message, name)]
    return []
