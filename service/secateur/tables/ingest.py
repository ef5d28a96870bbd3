"""A file becomes a stored table."""

import shutil
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from secateur.engine.tree import Ints
from secateur.errors import Invalid, Note, note
from secateur.tables import clutter
from secateur.tables.cells import Mask, is_plain
from secateur.tables.column import Column, nested_column
from secateur.tables.description import describe_range, describe_words, suspicions
from secateur.tables.gather import Gatherer
from secateur.tables.inference import Habits, Study
from secateur.tables.matrix import MatrixFile
from secateur.tables.names import Names, distinct_names, fold
from secateur.tables.options import Limits, ReadOptions
from secateur.tables.pipeline import check_cell_sizes, for_each_block, locator, map_columns
from secateur.tables.readers.formats import open_sheet
from secateur.tables.readers.sheet import Block, Sheet
from secateur.tables.table import VALUES, Table, write_summary

_NOTES_OF_A_KIND = 20


def ingest(
    source: Path,
    destination: Path,
    options: ReadOptions | None = None,
    limits: Limits | None = None,
) -> Table:
    """Reads a file of any format into the new directory `destination`.

    On return the directory is synced to disk; after a failure it is gone.
    """
    options, limits = options or ReadOptions(), limits or Limits()
    with open_sheet(source, options, limits) as sheet:
        return store(sheet, destination, options, limits)


def store(sheet: Sheet, destination: Path, options: ReadOptions, limits: Limits) -> Table:
    """`ingest`, from a reader."""
    destination.mkdir(parents=True)
    try:
        with closing(MatrixFile(destination / VALUES, sheet.capacity)) as matrix, matrix.syncing():
            return _Ingestion(sheet, options, limits, matrix).run(destination)
    except BaseException:
        shutil.rmtree(destination, ignore_errors=True)
        raise


class _Finished(NamedTuple):
    column: Column
    description: dict[str, Any]
    notes: list[Note]


class _Ingestion:
    def __init__(
        self, sheet: Sheet, options: ReadOptions, limits: Limits, matrix: MatrixFile
    ) -> None:
        self.sheet, self.options, self.limits, self.matrix = sheet, options, limits, matrix
        self.names, self.renamed = distinct_names(sheet.header)
        lookup = Names(self.names)
        declared = {lookup.index(name): kind for name, kind in options.types.items()}
        self.columns = [
            Gatherer(declared.get(i), options.decimal, may_assume_point=sheet.separator == ",")
            for i in range(len(self.names))
        ]
        sample = list(zip(*sheet.sample, strict=True))
        self.reading_types = {
            i: column.reading_type(sample[i] if i < len(sample) else (), sheet.mark)
            for i, column in enumerate(self.columns)
        }
        self.places: dict[int, Ints | range] = {}  # by each block's first row
        self.n_rows = 0

    def run(self, destination: Path) -> Table:
        notes = [*self.sheet.notes, *self._read(range(len(self.columns)))]
        self._reread([i for i, column in enumerate(self.columns) if column.needs_rereading])
        studies = self._studies([i for i, each in enumerate(self.columns) if not each.is_written])
        if "," in self._habits(studies).marks:
            studies |= self._studies(
                self._reread([i for i, each in enumerate(self.columns) if each.rests_on_assumption])
            )
        kept = [
            i for i in range(len(self.names)) if i not in studies or self._is_kept(i, studies[i])
        ]
        if not self.n_rows or not kept:
            raise Invalid("no_rows", "The table has no rows of data. Send at least one.")
        if len(kept) < len(self.names):
            message = f"Empty columns without a name were left out: {len(self.names) - len(kept)}."
            notes.append(note("dropped_columns", message))
        self.matrix.shrink(self.n_rows, [(i, k) for k, i in enumerate(kept) if i not in studies])
        finished = self._finish_columns(kept, studies)
        notes += [each for column in finished for each in column.notes]
        columns = [(each.column, each.description) for each in finished]
        self.matrix.finish(len(kept))
        write_summary(destination, self.n_rows, columns, _abridged(notes))
        table = Table.open(destination)
        if self.sheet.is_free_form:
            is_number = [column.type == "number" for column, _ in columns]
            last = self._where(self.n_rows - 1)
            clutter.check_unlabelled_totals(table.map_values(), is_number, last)
        return table

    def _read(self, places: Iterable[int]) -> list[Note]:
        """Gathers these columns. All are read, since all decide which rows are records."""
        notes: list[Note] = []
        blocks = clutter.records(self.sheet.blocks(self.reading_types), self.sheet, notes)
        self.n_rows = for_each_block(blocks, partial(self._gather, list(places)))
        return notes

    def _reread(self, places: list[int]) -> list[int]:
        """Gathers as words some columns that were taken for bare numbers or dates."""
        for i in places:
            self.columns[i] = Gatherer(self.columns[i].declared, None, words_only=True)
            self.reading_types[i] = pl.String
        if places:
            self._read(places)
        return places

    def _gather(self, places: list[int], first_row: int, block: Block) -> None:
        start, end = int(block.places[0]), int(block.places[-1]) + 1
        self.places[first_row] = range(start, end) if end - start == len(block) else block.places
        locate = locator(self.sheet, block)
        for i in places:
            cells = block.columns[i]
            if not is_plain(cells):
                raise nested_column(self.names[i], cells, locate)
            check_cell_sizes(self.names[i], cells, locate, self.limits)
            values = self.columns[i].add(first_row, cells)
            if values is not None:
                self.matrix.write(i, first_row, values)

    def _where(self, row: int) -> str:
        first_row = max(first for first in self.places if first <= row)
        return f"{self.sheet.unit} {self.places[first_row][row - first_row]}"

    def _studies(self, places: list[int]) -> dict[int, Study]:
        return dict(zip(places, map_columns(self._study, places, self.n_rows), strict=True))

    def _study(self, i: int) -> Study:
        column = self.columns[i]

        def find(words: Mask) -> tuple[str, int]:
            row, word = column.first_row_of(words)
            return self._where(row), word

        return Study(self.names[i], column.vocabulary(), column.declared, self.options, find)

    def _is_kept(self, i: int, study: Study) -> bool:
        is_named = self.sheet.header[i].strip() and (self.sheet.has_header or self.options.columns)
        return bool(is_named or any(word.strip() for word in study.vocabulary.words))

    def _habits(self, studies: dict[int, Study]) -> Habits:
        marks = {each.mark for each in self.columns if each.mark and each.is_written}
        return Habits(
            self.sheet.separator,
            frozenset(marks.union(*(study.marks for study in studies.values()))),
            frozenset().union(*(study.orders for study in studies.values())),
        )

    def _finish_columns(self, kept: list[int], studies: dict[int, Study]) -> list[_Finished]:
        """Types and writes the columns of words, and describes every column."""
        habits = self._habits(studies)
        uses = Counter(map(fold, self.sheet.header))

        def finish(position: int) -> _Finished:
            i = kept[position]
            if i in studies:
                column, description, notes = self._write_words(i, position, studies.pop(i), habits)
            else:
                column, description, notes = self._describe_written(i, habits)
            if i in self.renamed:
                notes = [self.renamed[i], *notes]
            elif uses[fold(column.name)] > 1:
                column = replace(column, repeated=True)
            return _Finished(column, description, notes + suspicions(description, self.n_rows))

        return map_columns(finish, range(len(kept)), self.n_rows)

    def _describe_written(self, i: int, habits: Habits) -> _Finished:
        gathered = self.columns[i]
        if "date" in gathered.kinds:
            order = self.options.date_order or habits.order
            column = Column(self.names[i], "date", has_time=gathered.has_time, date_order=order)
        else:
            column = Column(self.names[i], "number", decimal=gathered.mark or habits.mark or ".")
        n_missing = self.n_rows - gathered.n_values
        return _Finished(column, describe_range(column, n_missing, gathered.low, gathered.high), [])

    def _write_words(self, i: int, position: int, study: Study, habits: Habits) -> _Finished:
        typed = study.typed(habits, is_boolean=self.columns[i].kinds == {"boolean"})
        values = np.concatenate([[np.nan], typed.values])
        coded = dict(self.columns[i].coded_blocks())
        for first_row, places in self.places.items():
            codes = coded.get(first_row)
            block = np.full(len(places), np.nan) if codes is None else values.take(codes)
            self.matrix.write(position, first_row, block)
        counts = study.vocabulary.counts
        description = describe_words(typed.column, self.n_rows, typed.values, counts)
        return _Finished(typed.column, description, typed.notes)


def _abridged(notes: list[Note]) -> list[Note]:
    """A table of thousands of columns gets the first notes of each kind, and a count."""
    seen: Counter[str] = Counter()
    shown = []
    for each in notes:
        seen[each["code"]] += 1
        if seen[each["code"]] <= _NOTES_OF_A_KIND:
            shown.append(each)
    return shown + [
        note(code, f"There are {count - _NOTES_OF_A_KIND:,} more notes of this kind.")
        for code, count in seen.items()
        if count > _NOTES_OF_A_KIND
    ]
