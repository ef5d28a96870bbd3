"""JSON rows to predict, in either form, as a value matrix."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import starmap
from operator import getitem, itemgetter
from struct import Struct, pack_into
from struct import error as PackError
from typing import Any

import numpy as np

from secateur.engine.tree import Floats
from secateur.errors import Invalid
from secateur.tables.column import Column
from secateur.tables.names import Names

Picker = Callable[[Any], Sequence[Any]]  # a row -> its values for the model's columns

_FEW_ROWS = 8  # up to here, row by row is quicker than column by column
_MAX_LAYOUTS = 64
_MAX_LAYOUT_CHARACTERS = 2**16
_NUMBERS = {int, float}
_NUMBERS_OR_NULL = {int, float, type(None)}
_WORDS_OR_NULL = {str, type(None)}


def _where(index: int) -> str:
    return f"row {index + 1} (index {index})"


def _picker(keys: Sequence[Any]) -> Picker:
    """Takes these keys from a row; a key of None gives None."""
    if len(keys) > 1 and None not in keys:
        return itemgetter(*keys)
    return lambda row: [None if key is None else row[key] for key in keys]


class RowReader:
    """Reads rows for one model. Its short cuts all give what `Column.encode` would."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns = tuple(columns)
        self._names = [column.name for column in self.columns]
        self._as_trained = _picker(self._names)
        self._layouts: dict[tuple[tuple[str, ...], bool], list[int | None]] = {}
        self._is_number = [column.type == "number" for column in self.columns]
        self._codes: list[dict[str | None, float]] = [
            {None: math.nan}
            | {
                shown: float(code)
                for code, shown in enumerate(spec.categories)
                if type(shown) is str
            }
            for spec in self.columns
        ]

    def records(self, rows: Sequence[Any], absent_is_missing: bool = False) -> Floats:
        """The matrix of rows that are objects."""
        try:
            if self.columns and (len(rows) > 1 or (rows and type(rows[0]) is dict)):
                return self._encode(list(map(self._as_trained, rows)))
        except (KeyError, TypeError):
            pass  # a row is no object, or spells a name in another way
        picked = []
        last_keys, pick = None, self._as_trained
        for index, row in enumerate(rows):
            if not isinstance(row, dict):
                raise Invalid(
                    "invalid_row",
                    f"{_where(index).capitalize()} is not an object of column names and values. "
                    'Lists of values go in {"columns": [names], "data": [[values]]}.',
                )
            keys = tuple(row)
            if keys != last_keys:
                places = self._places(keys, _where(index).capitalize(), absent_is_missing)
                last_keys, pick = keys, _picker([None if i is None else keys[i] for i in places])
            picked.append(pick(row))
        return self._encode(picked)

    def compact(
        self, names: Sequence[Any], data: Sequence[Any], absent_is_missing: bool = False
    ) -> Floats:
        """The matrix of rows that are lists, in the order of `names`."""
        if set(map(type, names)) - {str}:
            raise Invalid("invalid_row", "`columns` must be a list of column names.")
        places = self._places(tuple(names), "`columns`", absent_is_missing)
        if set(map(type, data)) - {list} or set(map(len, data)) - {len(names)}:
            index = next(
                i for i, row in enumerate(data) if type(row) is not list or len(row) != len(names)
            )
            raise Invalid(
                "invalid_row",
                f"{_where(index).capitalize()} of `data` is not a list of {len(names)} values, "
                "one for each name in `columns`.",
            )
        return self._encode(data, places)

    def _places(self, sent: tuple[str, ...], where: str, may_lack: bool) -> list[int | None]:
        places = self._layouts.get((sent, may_lack))
        if places is None:
            places = Names(sent).require(self._names, where, may_lack)
            if len(self._layouts) >= _MAX_LAYOUTS:
                self._layouts.clear()
            if sum(map(len, sent)) <= _MAX_LAYOUT_CHARACTERS:
                self._layouts[sent, may_lack] = places
        return places

    def _encode(self, rows: Sequence[Any], places: Sequence[int | None] | None = None) -> Floats:
        """`places` say where each column is in a row; without them, the columns are in order."""
        if len(rows) <= _FEW_ROWS:
            picked = rows if places is None else list(map(_picker(places), rows))
            if len(rows) == 1:
                return np.array(self._encode_row(picked[0], 0)).reshape(-1, 1)
            values = [self._encode_row(row, index) for index, row in enumerate(picked)]
            return np.array(values).reshape(len(rows), len(self.columns)).T.copy()
        places = range(len(self.columns)) if places is None else places
        matrix = np.empty((len(self.columns), len(rows)))
        done = self._fill_numbers(rows, places, matrix)
        for i, place in enumerate(places):
            if place is None:
                matrix[i] = math.nan
            elif i not in done:
                cells = list(map(itemgetter(place), rows))
                if not self._fill(i, cells, matrix[i]):
                    encode = self.columns[i].encode
                    matrix[i] = [encode(cell, _where(index)) for index, cell in enumerate(cells)]
        return matrix

    def _fill_numbers(
        self, rows: Sequence[Any], places: Sequence[int | None], matrix: Floats
    ) -> set[int]:
        """Encodes all the number columns at once, if they hold only numbers; says which it did."""
        found = sorted(
            (place, i) for i, place in enumerate(places) if place is not None and self._is_number[i]
        )
        if len(found) < 2:
            return set()
        sent, numbers = zip(*found, strict=True)
        picked = rows if len(sent) == len(rows[0]) else map(itemgetter(*sent), rows)
        try:
            packed = b"".join(starmap(Struct(f"{len(sent)}d").pack, picked))
        except (OverflowError, PackError):
            return set()
        matrix[numbers, :] = values = np.frombuffer(packed).reshape(len(rows), -1).T.copy()
        if not np.isfinite(values).all():
            return set()
        # Packing takes true and false for 1 and 0, so the cells with those values are checked.
        in_column, in_row = np.divmod(np.flatnonzero((values == 0) | (values == 1)), len(rows))
        suspects = map(
            getitem, map(rows.__getitem__, in_row.tolist()), np.take(sent, in_column).tolist()
        )
        return set() if bool in set(map(type, suspects)) else set(numbers)

    def _encode_row(self, row: Sequence[Any], index: int) -> list[float]:
        values = []
        for cell, is_number, codes, column in zip(
            row, self._is_number, self._codes, self.columns, strict=True
        ):
            kind = type(cell)
            if is_number and kind in _NUMBERS and -1e308 < cell < 1e308:
                values.append(float(cell))
            elif kind is str and cell in codes:
                values.append(codes[cell])
            else:
                values.append(column.encode(cell, _where(index)))
        return values

    def _fill(self, i: int, cells: list[Any], out: Floats) -> bool:
        """Encodes a column of ordinary cells at once; False if they need a closer look."""
        with suppress(Invalid, OverflowError, PackError):
            if not self._is_number[i]:
                with suppress(KeyError, TypeError):
                    pack_into(
                        f"{len(cells)}d", out.data, 0, *map(self._codes[i].__getitem__, cells)
                    )
                    return True
            kinds = set(map(type, cells))
            if self._is_number[i] and kinds <= _NUMBERS_OR_NULL:
                if kinds <= _NUMBERS:
                    pack_into(f"{len(cells)}d", out.data, 0, *cells)
                else:
                    out[:] = cells
                return not np.isinf(out).any()
            if kinds <= _WORDS_OR_NULL:
                values = {cell: self.columns[i].encode(cell) for cell in set(cells)}
                out[:] = [values[cell] for cell in cells]
                return True
        return False
