"""JSON: a list of records, one wrapper around such a list, the compact form, and JSON Lines."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from secateur.errors import Invalid
from secateur.tables.names import fold, listed
from secateur.tables.options import ReadOptions
from secateur.tables.readers.sheet import HeldSheet, Sheet, rows_per_block
from secateur.tables.readers.text import STRIPPED, Text

# `[mm],b` and `{id},b` are headers, and `[1],[2]` may be.
_OPENING = re.compile(
    rb'\s*(?:(?://|```)[^\n]*\n\s*)*(?:\{\s*["\'}]|\[\s*(?:[{\["]|\]\s*$|[-0-9.]+\s*,|$))'
)
_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')
_SHAPES = (
    'Send a list of records, [{"a": 1}, ...], alone or as {"rows": [...]}; one record on each '
    'line; or {"columns": [names], "data": [[values]]}.'
)


def is_json(text: Text) -> bool:
    text.file.seek(text.start)
    return bool(_OPENING.match(text.file.read(2**16)))


class _Object(tuple[tuple[str, ...], tuple[Any, ...]]):
    """A JSON object as its keys and its values: smaller than a dict, and it loses no repeat."""

    __slots__ = ()


def _decoder() -> json.JSONDecoder:
    known: dict[tuple[str, ...], tuple[str, ...]] = {}

    # Being Python, this also lets other threads run while a large document is parsed.
    def make(pairs: list[tuple[str, Any]]) -> _Object:
        keys, values = zip(*pairs, strict=True) if pairs else ((), ())
        if len(known) > 1000:
            known.clear()
        return _Object((known.setdefault(keys, keys), values))

    return json.JSONDecoder(object_pairs_hook=make)


def read_json(text: Text, options: ReadOptions) -> Sheet:
    decoder = _decoder()
    try:
        if _is_json_lines(text):
            sheet = _from_records(_lines(text, decoder), HeldSheet([], text.limits, "line"))
        else:
            text.limits.check_document(text.size, "The JSON document")
            document = text.whole()
            if document.startswith("```"):
                document = document[document.find("\n") :].rstrip().removesuffix("```")
            sheet = _from_document(_parse(decoder, document, 1), text, options)
        "".join(sheet.header).encode()
    except UnicodeEncodeError:
        raise Invalid("invalid_json", "The JSON holds half of a \\u surrogate pair.") from None
    sheet.notes += text.notes
    return sheet


def _parse(decoder: json.JSONDecoder, document: str, line: int) -> Any:
    try:
        return decoder.decode(document)
    except json.JSONDecodeError as error:
        line += document.rstrip().count("\n", 0, error.pos)
        hint = "JSON has no comments, single quotes or trailing commas."
        if error.msg == "Extra data":
            hint = f"JSON Lines has one whole record on each line. {STRIPPED}"
        elif error.pos >= len(document.rstrip()) or error.msg.startswith("Unterminated"):
            hint = "It seems to be cut off."
        detail = f"The JSON is invalid at line {line}, character {error.colno}: {error.msg}. {hint}"
        raise Invalid("invalid_json", detail, line=line) from None
    except RecursionError:
        raise Invalid("nested_value", f"The JSON is nested too deeply. {_SHAPES}") from None
    except ValueError:
        raise Invalid("invalid_json", "The JSON holds a number of thousands of digits.") from None


def _filled_lines(text: Text) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.lines(text.start, 1), 1):
        if not line.isspace() and not line.startswith("```"):
            yield number, line


def _is_json_lines(text: Text) -> bool:
    """Whether the first line is an object by itself, and another line follows."""
    if text.n_line_ends < 1 + text.read(text.size - 1, 1).isspace():
        return False
    head = [line.strip() for _, line in islice(_filled_lines(text), 2)]
    if len(head) < 2 or not head[0].startswith("{") or not head[0].rstrip(",").endswith("}"):
        return False
    outside_strings = _STRING.sub("", head[0])
    return outside_strings.count("{") == outside_strings.count("}")


def _lines(text: Text, decoder: json.JSONDecoder) -> Iterator[tuple[int, Any]]:
    for number, line in _filled_lines(text):
        yield number, _parse(decoder, line, number)


def _from_document(document: Any, text: Text, options: ReadOptions) -> Sheet:
    if isinstance(document, _Object):
        members = dict(zip(*document, strict=True))
        if isinstance(members.get("columns"), list) and isinstance(members.get("data"), list):
            return _from_lists(members["columns"], members["data"], text)
        document = _unwrap(members, options.table) if _lists(members) else [document]
    if document and all(type(row) is list for row in document):
        if options.columns:
            return _from_lists(options.columns, document[bool(options.header) :], text)
        raise Invalid("no_header", f"The JSON has rows of values but no names. {_SHAPES}")
    return _from_records(enumerate(document, 1), HeldSheet([], text.limits, "record"))


def _lists(members: dict[str, Any]) -> list[str]:
    """The members that could be the table in a wrapper."""
    lists = {name: value for name, value in members.items() if type(value) is list}
    filled = [name for name, value in lists.items() if value and isinstance(value[0], _Object)]
    return filled or [name for name, value in lists.items() if not value and len(members) == 1]


def _unwrap(members: dict[str, Any], chosen: str | None) -> list[Any]:
    names = _lists(members)
    if chosen not in names and (chosen or len(names) > 1):
        raise Invalid(
            "unknown_table" if chosen else "ambiguous_table",
            f"The JSON has records under {listed(names)}. Name one with the option `table`.",
        )
    return list(members[chosen or names[0]])


def _from_lists(names: list[Any], rows: list[Any], text: Text) -> Sheet:
    if not all(type(name) in (str, int) for name in names):
        raise Invalid("invalid_json", "`columns` must be a list of column names.")
    for number, row in enumerate(rows, 1):
        if type(row) is not list or len(row) != len(names):
            raise Invalid(
                "invalid_row", f"Row {number} is not a list of {len(names)} values, one a column."
            )
    sheet = HeldSheet(list(map(str, names)), text.limits)
    step = rows_per_block(len(names))
    for start in range(0, len(rows), step):
        sheet.add(rows[start : start + step])
    return sheet


def _from_records(records: Iterable[tuple[int, Any]], sheet: HeldSheet) -> Sheet:
    fields = _Fields(sheet)
    rows: list[Any] = []
    places: list[int] = []

    def flush() -> None:
        width = len(sheet.header)
        sheet.add([row + (None,) * (width - len(row)) for row in rows], places)
        rows.clear()
        places.clear()

    for place, record in records:
        if not isinstance(record, _Object):
            detail = f"{sheet.unit.capitalize()} {place} is not an object. {_SHAPES}"
            raise Invalid("invalid_row", detail)
        rows.append(fields.arrange(record, place))
        places.append(place)
        if len(rows) % 200 == 0 and len(rows) >= rows_per_block(len(sheet.header)):
            flush()
    flush()
    return sheet


class _Fields:
    """Gives each key its column, in whatever order and letter case a record has it."""

    def __init__(self, sheet: HeldSheet) -> None:
        self._sheet = sheet
        self._columns: dict[str, list[int]] = {}
        self._orders: dict[tuple[str, ...], list[int] | None] = {}
        self._first_place: int | None = None

    def arrange(self, record: _Object, place: int) -> tuple[Any, ...]:
        keys, values = record
        if keys not in self._orders:
            if len(self._orders) > 1000:
                self._orders.clear()
            self._orders[keys] = self._order(keys, place)
        order = self._orders[keys]
        return values if order is None else tuple(map((*values, None).__getitem__, order))

    def _order(self, keys: tuple[str, ...], place: int) -> list[int] | None:
        """For each column, which of the keys fills it (-1 for none); None if they are in order."""
        header = self._sheet.header
        filled: dict[int, int] = {}
        spelt = set(keys)
        for k, key in enumerate(keys):
            alike = self._columns.setdefault(fold(key), [])
            free = [i for i in alike if i not in filled]
            exact = [i for i in free if header[i] == key]
            column = next(iter(exact or [i for i in free if header[i] not in spelt]), len(header))
            if column == len(header):
                header.append(key)
                alike.append(column)
                self._sheet.check_shape()
                if self._first_place is not None:
                    self._sheet.gaps[column] = self._first_place
            filled[column] = k
        self._first_place = self._first_place or place
        order = [filled.get(column, -1) for column in range(len(header))]
        for column in range(len(header)):
            if column not in filled:
                self._sheet.gaps.setdefault(column, place)
        return None if order == list(range(len(keys))) else order
