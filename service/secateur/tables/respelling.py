"""Another file's column under a model's spec, when another program may have written it."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from functools import cache, partial

import numpy as np
import polars as pl

from secateur.engine.tree import UNSEEN, Floats
from secateur.errors import Invalid
from secateur.tables.cells import each_once, is_missing, plain, spell
from secateur.tables.column import Column, Locate, row_number
from secateur.tables.names import quoted
from secateur.tables.numerals import other_mark, proves_mark, read_number

_WHOLE = re.compile(r"(-?[0-9]{1,15})(?:[.,]00?)?")
_TRUTHS = (("true", "false"), ("t", "f"), ("1", "0"))


def encode_cells(column: Column, cells: pl.Series, locate: Locate = row_number) -> Floats:
    """`Column.encode_series`, for the cells of a file."""
    values = column.encode_series(cells, locate)
    if column.unit == "%":
        _check_percent(column, cells, values, locate)
    if column.categories and (unseen := values == UNSEEN).any():
        values = values.copy()
        values[unseen] = each_once(plain(cells).filter(unseen), partial(_respelt_code, column))
    return values


def _respelt_code(column: Column, text: str) -> float:
    """A spreadsheet saves the code 01067 as 1067, pandas 2 as 2.0, and databases true as t or 1."""
    word = text.strip().lower()
    if whole := _WHOLE.fullmatch(word):
        word = whole[1]
        if (code := column.encode(int(word))) != UNSEEN:
            return code
    for sent in _TRUTHS if len(column.categories) == 2 else ():
        for trained in _TRUTHS if word in sent else ():
            if UNSEEN not in (codes := list(map(column.encode, trained))):
                return codes[sent.index(word)]
    return UNSEEN


def _check_percent(column: Column, cells: pl.Series, values: Floats, locate: Locate) -> None:
    """Training read 12% as 12, but a spreadsheet stores it as 0.12, and 120% as 1.2."""
    is_bare = np.abs(values) > 0
    if (cells := plain(cells)).dtype == pl.String:
        is_bare &= ~cells.str.contains("[%\uff05]").fill_null(False).to_numpy()
    if is_bare.any():
        first = int(is_bare.argmax())
        value = float(values[first])
        raise Invalid(
            "mixed_units",
            f"Column {column.name!r}, {locate(first)}: {value:g} could be {value * 100:g}%, as a "
            f"spreadsheet stores it, or {value:g}%. The model was trained on text such as 12%. "
            "Write the column with its % signs, as a spreadsheet does when it saves percent cells "
            "as CSV.",
            column=column.name,
        )


def check_marks(
    numbers: Mapping[int, Column], trained: Mapping[int, Column], sample: Sequence[Sequence[str]]
) -> None:
    """Refuses 1.200 under a model's decimal point if the file has changed to decimal commas.

    `numbers` are the number columns to read, and `trained` all that the model knows, by their
    place in the rows of `sample`. A column that is written as it was in training shows no change.
    """
    columns = list(zip(*sample, strict=True))

    def proof_in(cells: Sequence[str], mark: str) -> str | None:
        if not all(is_missing(cell) or not math.isnan(read_number(cell, mark)) for cell in cells):
            return None
        return next((cell for cell in cells if mark in cell and proves_mark(cell, mark)), None)

    @cache
    def change_from(mark: str) -> str | None:
        proof = None
        for i, cells in enumerate(columns):
            had_mark = i in trained and trained[i].type == "number" and trained[i].decimal == mark
            if had_mark and proof_in(cells, mark):
                return None
            if had_mark or i not in trained:
                proof = proof or proof_in(cells, other_mark(mark))
        return proof

    for i, column in numbers.items():
        mark, cells = column.decimal, columns[i] if i < len(columns) else ()
        marked = [cell for cell in cells if ("." in cell or "," in cell) and not is_missing(cell)]
        is_open = not any(math.isnan(read_number(cell, each)) for cell in marked for each in ".,")
        if marked and is_open and (proof := change_from(mark)):
            raise Invalid(
                "ambiguous_number",
                f"Column {column.name!r}: {quoted(marked[0])} could be read in two ways. The "
                f"model's decimal mark is {mark!r}, but the file also has {quoted(proof)}. Say "
                "which mark it has with the option `decimal`.",
                column=column.name,
            )


def encode_stored(column: Column, own: Column, cells: pl.Series) -> Floats:
    """`encode_cells`, for a dataset's column, which was read on its own terms as `own`."""
    if column.type == "number" and own.unit:
        column.encode(f"1{own.unit}", "for example")  # the stored numbers have lost their unit
        return column.encode_series(cells)
    values = encode_cells(column, cells)
    if column.categories and _has_lost_spelling(column, own, values):
        types = json.dumps({own.name: "text"}, ensure_ascii=False)
        raise Invalid(
            "lost_spelling",
            f"The model tells the values of {column.name!r} apart by their spelling, which the "
            f"dataset lost when it read them as a {own.type} column. Upload it again with "
            f"types={types}.",
            column=column.name,
        )
    return values


def _has_lost_spelling(column: Column, own: Column, values: Floats) -> bool:
    if own.categories:
        return column.case_sensitive and any(
            column.encode(text) != column.encode(own.categories[code])
            for code, text in own.variants
        )
    if (own.unit or own.type == "date") and (values == UNSEEN).any():
        return True
    # Among numbers, NA became a missing value; among the model's codes it is one of them.
    is_mixed = 0 < np.isnan(values).sum() < len(values)
    return bool(is_mixed) and any(is_missing(spell(shown)) for shown in column.categories)
