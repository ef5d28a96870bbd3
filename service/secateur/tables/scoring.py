"""Files to predict, and the files that answer them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from secateur.engine.tree import Floats
from secateur.errors import Invalid, TooLarge
from secateur.tables import clutter
from secateur.tables.cells import as_sent, concatenate, is_plain
from secateur.tables.column import Column, nested_column
from secateur.tables.names import Names, absent_columns, distinct_names, fold, repeated_column
from secateur.tables.options import Limits, ReadOptions
from secateur.tables.pipeline import check_cell_sizes, for_each_block, locator
from secateur.tables.readers.formats import open_sheet
from secateur.tables.readers.sheet import Block, Sheet, Wanted
from secateur.tables.respelling import check_marks, encode_cells
from secateur.tables.spreadsheet import guard, guard_series
from secateur.tables.table import Table

_ISO_MOMENT = "%Y-%m-%dT%H:%M:%S%.f"


def read_for_scoring(
    source: Path,
    columns: Sequence[Column],
    keep: Sequence[str],
    options: ReadOptions,
    limits: Limits,
    absent_is_missing: bool = False,
    trained: Sequence[Column] = (),
) -> tuple[Floats, pl.DataFrame]:
    """A file's value matrix under a model's specs, and its `keep` columns as they were sent.

    Every record gives a row, in order, or the file is refused. A `decimal` or `date_order` in
    `options` replaces the model's. `trained` are all the columns that it knows, read or not.
    """
    columns = [_with_options(column, options) for column in columns]
    with open_sheet(source, options, limits) as sheet:
        names = Names(distinct_names(sheet.header)[0])
        places = _places(sheet, names, columns, absent_is_missing)
        kept: dict[int, dict[int, pl.Series]] = {names.index(name): {} for name in keep}
        read = [(k, columns[k], i) for k, i in enumerate(places) if i is not None]
        if not options.decimal:
            numbers = {i: each for _, each, i in read if each.type == "number"}
            known = {i: each for each in trained if (i := names.find(each.name)) is not None}
            check_marks(numbers, known, sheet.sample)
        wanted: dict[int, type[pl.DataType]] = {
            i: _reading_type(column, sheet, i) for _, column, i in read
        }
        wanted |= dict.fromkeys(kept, pl.String)
        if len(columns) * sheet.capacity > limits.max_scored_cells:
            raise TooLarge(
                "too_many_cells",
                f"The columns that the model reads are over the limit of "
                f"{limits.max_scored_cells:,} cells. Score the file in parts.",
            )
        matrix = np.empty((len(columns), sheet.capacity))
        matrix[[i is None for i in places]] = np.nan

        def encode(first_row: int, block: Block) -> None:
            locate = locator(sheet, block)
            for i in wanted:
                check_cell_sizes(names.names[i], block.columns[i], locate, limits)
            rows = slice(first_row, first_row + len(block))
            for k, column, i in read:
                matrix[k, rows] = encode_cells(column, block.columns[i], locate)
            for i, pieces in kept.items():
                if not is_plain(block.columns[i]):
                    raise nested_column(names.names[i], block.columns[i], locate)
                pieces[first_row] = block.columns[i]

        n_rows = for_each_block(_records(sheet, wanted), encode)
    frame = pl.DataFrame([_joined(pieces).alias(names.names[i]) for i, pieces in kept.items()])
    return np.ascontiguousarray(matrix[:, :n_rows]), frame


def _with_options(column: Column, options: ReadOptions) -> Column:
    if column.type == "number" and options.decimal:
        return replace(column, decimal=options.decimal)
    if column.type == "date" and options.date_order:
        return replace(column, date_order=options.date_order)
    return column


def _reading_type(column: Column, sheet: Sheet, i: int) -> type[pl.DataType]:
    if column.type != "number" or column.unit == "%":
        return pl.String
    sample = [cells[i] for cells in sheet.sample if i < len(cells)]
    if any(sample) and all(len(cell) < 9 and not cell.strip("-0123456789") for cell in sample):
        return pl.Int32  # quicker to parse than floats
    return pl.Float64 if column.decimal == sheet.mark else pl.String


def _places(
    sheet: Sheet, names: Names, columns: Sequence[Column], may_lack: bool
) -> list[int | None]:
    if not sheet.header and not sheet.capacity:  # an empty list of records has no names to check
        may_lack = True
    places = names.require([column.name for column in columns], "The file", may_lack)
    written: dict[str, list[str]] = {}
    for name in sheet.header:
        written.setdefault(fold(name), []).append(name)
    for column, i in zip(columns, places, strict=True):
        if len(alike := written.get(fold(column.name), [])) > 1 and not column.repeated:
            raise repeated_column(column.name, alike)
        if i in sheet.gaps and not may_lack:
            where = f"{sheet.unit.capitalize()} {sheet.gaps[i]}"
            raise absent_columns([column.name], (), where)
    return places


def _records(sheet: Sheet, wanted: Wanted) -> Iterator[Block]:
    """All rows, empty ones too, so that the answers line up with them; clutter is refused."""
    if sheet.layout is None:
        yield from sheet.blocks(wanted)
        return
    if sheet.layout.units is not None:
        where = f"{sheet.unit.capitalize()} {sheet.layout.units}"
        raise Invalid("not_a_record", f"{where} holds units, not a record. Remove it.")
    for block, is_last in clutter.with_last(sheet.blocks(wanted)):
        if (repeats := clutter.header_rows(block, sheet)) is not None:
            where = f"{sheet.unit.capitalize()} {block.places[repeats][0]}"
            raise Invalid("not_a_record", f"{where} repeats the header. Remove it.")
        if is_last:
            block = _without_padding(block, sheet)
        yield block


def _without_padding(block: Block, sheet: Sheet) -> Block:
    """The last block, without the run of empty rows that a spreadsheet can leave at the end."""
    empty = clutter.empty_rows(block)
    n_empty = 0 if empty is None or empty.all() else int(empty[::-1].argmin())
    for _, what in clutter.closing_rows(block.select(slice(len(block) - n_empty)), sheet):
        raise Invalid("not_a_record", f"{what}. Remove it, so that every row gets an answer.")
    is_padding = n_empty > 1 and len(sheet.header) > 2
    return block.select(slice(len(block) - n_empty)) if is_padding else block


def _joined(pieces: dict[int, pl.Series]) -> pl.Series:
    parts = [pieces[first_row] for first_row in sorted(pieces)]
    if {part.dtype for part in parts} == {pl.Int64(), pl.Float64()}:
        parts = [part.cast(pl.Float64) for part in parts]
    return as_sent(concatenate(parts))


def kept_columns(table: Table, keep: Sequence[str]) -> pl.DataFrame:
    return pl.DataFrame([table.series(i) for i in dict.fromkeys(map(table.index, keep))])


def write_frame(frame: pl.DataFrame, format: str, destination: Path) -> None:
    """Writes `csv`, `json` (a list of records) or `parquet`."""
    if format == "parquet":
        frame.write_parquet(destination, compression="snappy")
        return
    frame = pl.DataFrame(
        cells.dt.to_string(_ISO_MOMENT) if cells.dtype == pl.Datetime else cells for cells in frame
    )
    if format == "json":
        frame.write_json(destination)
    else:
        guarded = [guard_series(cells).alias(guard(cells.name)) for cells in frame]
        pl.DataFrame(guarded).write_csv(destination)
