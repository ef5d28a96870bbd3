"""The functions that a Python export reads its rows with.

An export holds a copy of those it needs, so they use the standard library alone.
"""

import math
import re
import unicodedata
from collections.abc import Iterable
from datetime import datetime
from typing import Any

_MISSING_WORDS: Any = ...  # an export defines this


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip().replace("\xa0", " "))


def _fold(text: str) -> str:
    return _tidy(text.casefold())


def _cell(row: Any, name: str) -> Any:
    """A column's value. Letter case and outer spaces do not count in its name."""
    if name in row:
        value = row[name]
    else:
        found = [value for key, value in row.items() if _fold(str(key)) == _fold(name)]
        if len(found) != 1:
            raise KeyError(f"The row needs one column {name!r}. Use None for a missing value.")
        value = found[0]
    if isinstance(value, str):
        return value.strip() or None
    return None if str(value) in ("None", "nan", "NaN", "NaT", "<NA>") else value


def _number(row: Any, name: str, decimal: str = ".", unit: str = "") -> Any:
    value = _cell(row, name)
    if value is None or (isinstance(value, str) and value.lower() in _MISSING_WORDS):
        return None
    if isinstance(value, str):
        value = value.removeprefix(unit).removesuffix(unit).strip()
        group = "," if decimal == "." else "."
        whole = rf"([0-9]*|[1-9][0-9]{{0,2}}([{group}][0-9]{{3}})+)"
        if not re.fullmatch(rf"[-+]?{whole}([{decimal}][0-9]*)?([eE][-+]?[0-9]+)?", value):
            raise ValueError(f"Column {name!r}: {value!r} is not a plain number.")
        value = value.replace(group, "").replace(decimal, ".")
    if not math.isfinite(number := float(value)):
        raise ValueError(f"Column {name!r}: {value!r} is not a finite number.")
    return number


def _category(row: Any, name: str, case_sensitive: bool = False, numbered: Any = None) -> Any:
    value = _cell(row, name)
    if value is None:
        return None
    if not isinstance(value, str):
        value = re.sub(r"[.]0+$", "", str(value).lower())
        value = numbered.get(value, value) if numbered else value
    return _tidy(value) if case_sensitive else _fold(value)


def _date(row: Any, name: str, has_time: bool = False, order: str = "") -> Any:
    """A date, a datetime or text, as ISO text in UTC, which sorts as dates do."""
    value = _cell(row, name)
    if value is None or (text := str(value)).lower() in _MISSING_WORDS:
        return None
    if order and (found := re.match("([0-9]{1,2})[-/.]([0-9]{1,2})[-/.]([0-9]{4})", text)):
        day, month = (found[1 + order.index(letter)].zfill(2) for letter in "dm")
        text = f"{found[3]}-{month}-{day}{text[found.end() :]}"
    if not re.match("[0-9]{4}-[0-9]{2}-[0-9]{2}", text):
        raise ValueError(f"Column {name!r}: {value!r} is not an ISO date.")
    moment = datetime.fromisoformat(text.replace("Z", "+00:00"))
    if offset := moment.utcoffset():
        moment -= offset
    return moment.isoformat()[: 19 if has_time else 10]


def _part(date: Any, part: str) -> Any:
    if date is None:
        return None
    moment = datetime.fromisoformat(date)
    return moment.isoweekday() if part == "weekday" else getattr(moment, part)


def _finite(number: float) -> Any:
    return number if math.isfinite(number) else None


def _first_of_the_best(scores: Iterable[tuple[int, float]]) -> int:
    """The lowest key among the highest scores, to within rounding."""
    pairs = list(scores)
    best = max(score for _, score in pairs)
    return min(key for key, score in pairs if score >= best - 1e-9)
