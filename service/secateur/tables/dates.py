"""Dates as people write them, read as whole seconds since 1970 in UTC."""

import math
import re
from datetime import date, datetime, timedelta
from functools import lru_cache

import numpy as np
import polars as pl

from secateur.engine.tree import Floats
from secateur.tables.cells import FEW, LITERAL, each_once, matches

DAY = 86_400
_EPOCH = datetime(1970, 1, 1)
FIRST = (datetime.min - _EPOCH).total_seconds()
LAST = (datetime.max.replace(microsecond=0) - _EPOCH).total_seconds()
CENTURY_PIVOT = 50  # two-digit years are 1950 to 2049
_SERIAL_OF_EPOCH = 25_569  # spreadsheets count days from 30 December 1899
_LONGEST = 64  # characters

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {"sept": 9} | {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3])
}
_MONTH = "(?P<m>" + "|".join(_MONTHS) + r")\.?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)?"
_NTH = r"(?P<d>\d\d?)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<y>\d{4}|\d\d)"


def _forms(*patterns: str) -> list[re.Pattern[str]]:
    return [re.compile(pattern, re.ASCII) for pattern in patterns]


_CLEAR_DAYS = _forms(
    r"(?P<y>\d{4})([-/.]) ?(?P<m>\d\d?)\2 ?(?P<d>\d\d?)\.?",
    r"(?P<y>\d{4})年(?P<m>\d\d?)月(?P<d>\d\d?)日",
    rf"{_WEEKDAY}{_NTH}[-/ ]?{_MONTH},?[-/ ]?{_YEAR}",
    rf"{_WEEKDAY}{_MONTH}[-/ ]{_NTH}(?:, ?|[-/ ]){_YEAR}",
    rf"(?P<y>\d{{4}})[-/ ]{_MONTH}[-/ ](?P<d>\d\d?)",
)
# These could as well be numbers or codes: they are read only in a column known to hold dates.
_LOOSE_DAYS = _forms(
    r"(?P<y>\d{4})(?P<m>\d\d)(?P<d>\d\d)",
    r"(?P<y>\d{4})[-/](?P<m>\d\d?)",
    r"(?P<m>\d\d?)[-/](?P<y>\d{4})",
    rf"{_MONTH}[-/ ](?P<y>\d{{4}})",
)
# Three numbers whose order must be known. 1.2.10 is a version, so points need two digits each.
_ORDERED, _SERIAL, _CLOCK = _forms(
    r"(?!\d\.\d+\.\d\d$|\d+\.\d\.\d\d$)(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)",
    r"\d{1,7}(?:\.\d+)?",
    r"(?:t|,? +(?:at )?)(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?(?:([ap])\.?m\.?)?"
    r" ?(?:z|utc|gmt)? ?(?:([+-])(\d\d)(?::?(\d\d))?)?$",
)
# Every date of the clear and ordered forms has this in it, and few other words do.
DATE_LIKE = (
    r"(?i)[0-9][-/.年] ?[0-9]{1,2}[-/.月] ?[0-9]|"
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-/., ]*[0-9]{1,2}"
)
_NAMED_MONTH = "(?:" + "|".join(_MONTHS) + ")[- ][0-9]{4}"
MONTH = rf"(?i)^\s*(?:(?:19|20)[0-9]{{2}}[-/](?:0[1-9]|1[0-2])|{_NAMED_MONTH})\s*$"
_ISO_CLOCK = "[T ](?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:\\.[0-9]+)?(?:Z|\\+00(?::00)?)?"
_ISO = f"^[1-9][0-9]{{3}}-[0-9]{{2}}-[0-9]{{2}}(?:{_ISO_CLOCK})?$"


_DAY_AND_TIME = r"^[0-9][0-9A-Za-z./-]{4,10}[0-9] [0-9]{1,2}:[0-9][ -~]{1,30}$"


def _split(text: str) -> tuple[str, float]:
    """The day's part of a date, in lower case, and the seconds to add to it."""
    text = " ".join(text.lower().split()) if len(text) <= _LONGEST else ""
    clock = _CLOCK.search(text) if ":" in text else None
    if clock is None:
        return text, 0
    hours, minutes, seconds, half, sign, zone_hours, zone_minutes = clock.groups("")
    hour, minute, second = int(hours), int(minutes), int(seconds or 0)
    if hour > (12 if half else 23) or minute > 59 or second > 59 or int(zone_hours or 0) > 23:
        return "", 0
    if half:
        hour = hour % 12 + 12 * (half == "p")
    zone = (int(zone_hours or 0) * 3600 + int(zone_minutes or 0) * 60) * (-1 if sign == "-" else 1)
    return text[: clock.start()], hour * 3600 + minute * 60 + second - zone


def _midnight(y: str, m: str, d: str = "1") -> float:
    year = int(y)
    if len(y) <= 2:
        year += 2000 if year < CENTURY_PIVOT else 1900
    try:
        return (date(year, _MONTHS.get(m) or int(m), int(d)) - _EPOCH.date()).total_seconds()
    except ValueError:
        return math.nan


def ordered_fields(text: str) -> tuple[str, str, str] | None:
    """The three numbers of a date such as 01/02/2024, which does not say which is the day."""
    found = _ORDERED.fullmatch(_split(text)[0])
    return (found[1], found[3], found[4]) if found else None


def readings(fields: tuple[str, str, str]) -> dict[str, float]:
    """The day that `ordered_fields` give in each order that makes a date of them."""
    first, second, third = fields
    days = {"dmy": _midnight(third, second, first), "mdy": _midnight(third, first, second)}
    if len(first) == len(third) == 2:
        days["ymd"] = _midnight(first, second, third)
    return {order: day for order, day in days.items() if not math.isnan(day)}


@lru_cache(maxsize=2**16)
def _read_day(text: str, order: str | None, loose: bool) -> float:
    for form in _CLEAR_DAYS + _LOOSE_DAYS if loose else _CLEAR_DAYS:
        if found := form.fullmatch(text):
            return _midnight(**found.groupdict())
    fields = ordered_fields(text)
    days = readings(fields) if fields else {}
    if order:
        return days.get(order, math.nan)
    return next(iter(days.values())) if len(set(days.values())) == 1 else math.nan


def read_date(text: str, order: str | None, loose: bool = True, serials: bool = False) -> float:
    """The moment that `text` spells; NaN if it spells none, or several and `order` is None."""
    if serials and _SERIAL.fullmatch(days := text.strip().removeprefix(LITERAL)):
        moment = float(round((float(days) - _SERIAL_OF_EPOCH) * DAY))
    else:
        day, seconds = _split(text)
        moment = _read_day(day, order, loose) + seconds
    return moment if FIRST <= moment <= LAST else math.nan


def read_dates(
    cells: pl.Series, order: str | None, loose: bool = True, serials: bool = False
) -> Floats:
    """`read_date` for a column of text."""
    values = np.full(len(cells), np.nan)
    rest = cells.is_not_null().to_numpy()
    if len(cells) >= FEW and (iso := matches(cells, _ISO)).any():
        values[iso] = _read_iso(cells.filter(iso))
        rest = rest & ~iso
    if rest.any():
        others = cells.filter(rest)
        if len(others) < FEW or serials:
            values[rest] = each_once(others, lambda text: read_date(text, order, loose, serials))
        else:
            values[rest] = _read_by_halves(others, order, loose)
    return values


def _read_by_halves(cells: pl.Series, order: str | None, loose: bool) -> Floats:
    """A million moments have only a few thousand days, and times of day, between them."""
    values = np.empty(len(cells))
    splits = matches(cells, _DAY_AND_TIME)
    values[~splits] = each_once(cells.filter(~splits), lambda text: read_date(text, order, loose))
    halves = cells.filter(splits).str.splitn(" ", 2).struct.unnest()
    days = each_once(halves[:, 0], lambda day: read_date(day, order, loose))
    moments = days + each_once(halves[:, 1], lambda time: read_date(f"1970-01-01 {time}", None))
    values[splits] = np.where((moments >= FIRST) & (moments <= LAST), moments, np.nan)
    return values


def read_timestamps(cells: pl.Series) -> Floats | None:
    """A column of ISO dates and nulls whose first has a time of day; None for any other."""
    first = cells[int(cells.is_not_null().arg_max() or 0)]
    if len(first or "") <= 10 or not re.match(_ISO, first) or not cells.str.contains(_ISO).all():
        return None
    return _read_iso(cells)


def _read_iso(cells: pl.Series) -> Floats:
    """Cells that match `_ISO`, and nulls. Polars is quick only when given the exact format."""
    values = np.full(len(cells), np.nan)
    cells = cells.str.head(19)
    is_day = cells.str.len_bytes() == 10
    has_t = cells.str.contains("T", literal=True)
    for fits, form in ((is_day, ""), (has_t, "T%H:%M:%S"), (~(is_day | has_t), " %H:%M:%S")):
        if fits.any():
            moments = cells.filter(fits).str.to_datetime(
                "%Y-%m-%d" + form, time_unit="ms", strict=False, cache=False
            )
            values[fits.fill_null(False).to_numpy()] = typed_seconds(moments)
    return values


def typed_seconds(cells: pl.Series) -> Floats:
    """A column of dates, or of date-times in UTC; NaN for null and outside the years 1 to 9999."""
    ticks = cells.to_physical().cast(pl.Int64)
    if isinstance(cells.dtype, pl.Datetime):
        whole = ticks // {"ms": 10**3, "us": 10**6, "ns": 10**9}[cells.dtype.time_unit]
    else:
        whole = ticks * DAY
    seconds = whole.cast(pl.Float64).to_numpy()
    return np.where((seconds >= FIRST) & (seconds <= LAST), seconds, np.nan)


def format_date(seconds: float, has_time: bool) -> str:
    moment = _EPOCH + timedelta(seconds=min(max(seconds, FIRST), LAST))
    return moment.isoformat() if has_time else moment.date().isoformat()
