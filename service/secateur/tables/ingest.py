"""A file becomes a stored table."""

import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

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
from secateur.tables.pipeline import check_cell_sizes, for_each_block, locator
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
        with closing(MatrixFile(destination / VALUES, sheet.capacity)) as matrix:
            return _Ingestion(sheet, options, limits, matrix).run(destination)
    except BaseException:
        shutil.rmtree(destination, ignore_errors=True)
        raise


class _Ingestion:
    def __init__(
        self, sheet: Sheet, options: ReadOptions, limits: Limits, matrix: MatrixFile
    ) -> None:
        self.sheet, self.options, self.limits, self.matrix = sheet, options, limits, matrix
        self.names, self.renamed = distinct_names(sheet.header)
        lookup = Names(self.names)
        declared = {lookup.index(name): kind for name, kind in options.types.items()}
        self.columns = [Gatherer(declared.get(i), options.decimal) for i in range(len(self.names))]
        sample = list(zip(*sheet.sample, strict=True))
        self.reading_types = {
            i: column.reading_type(sample[i] if i < len(sample) else ())
            for i, column in enumerate(self.columns)
        }
        self.places: dict[int, Ints | range] = {}  # by each block's first row
        self.n_rows = 0

    def run(self, destination: Path) -> Table:
        notes = [*self.sheet.notes, *self._read(range(len(self.columns)))]
        if again := [i for i, column in enumerate(self.columns) if column.needs_rereading]:
            for i in again:
                declared = self.columns[i].declared
                self.columns[i] = Gatherer(declared, self.options.decimal, words_only=True)
                self.reading_types[i] = self.columns[i].reading_type(())
            self._read(again)
        studies = {i: self._study(i) for i, each in enumerate(self.columns) if not each.is_written}
        kept = [
            i for i in range(len(self.names)) if i not in studies or self._is_kept(i, studies[i])
        ]
        if not self.n_rows or not kept:
            raise Invalid("no_rows", "The table has no rows of data. Send at least one.")
        if len(kept) < len(self.names):
            message = f"Empty columns without a name were left out: {len(self.names) - len(kept)}."
            notes.append(note("dropped_columns", message))
        self.matrix.shrink(self.n_rows, [(i, k) for k, i in enumerate(kept) if i not in studies])
        columns = list(self._finish_columns(kept, studies, notes))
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

    def _study(self, i: int) -> Study:
        column = self.columns[i]

        def find(words: Mask) -> tuple[str, int]:
            row, word = column.first_row_of(words)
            return self._where(row), word

        return Study(self.names[i], column.vocabulary(), column.declared, self.options, find)

    def _is_kept(self, i: int, study: Study) -> bool:
        is_named = self.sheet.header[i].strip() and (self.sheet.has_header or self.options.columns)
        return bool(is_named or any(word.strip() for word in study.vocabulary.words))

    def _finish_columns(
        self, kept: list[int], studies: dict[int, Study], notes: list[Note]
    ) -> Iterator[tuple[Column, dict[str, Any]]]:
        """Types and writes the columns of words; gives every column's spec and description."""
        marks = {each.mark for each in self.columns if each.mark and each.is_written}
        habits = Habits(
            self.sheet.separator,
            frozenset(marks.union(*(study.marks for study in studies.values()))),
            frozenset().union(*(study.orders for study in studies.values())),
        )
        uses = Counter(map(fold, self.sheet.header))
        for position, i in enumerate(kept):
            if i in self.renamed:
                notes.append(self.renamed[i])
            if i in studies:
                column, description = self._write_words(i, position, studies.pop(i), habits, notes)
            else:
                column, description = self._describe_written(i, habits)
            notes += suspicions(description, self.n_rows)
            is_repeated = i not in self.renamed and uses[fold(column.name)] > 1
            yield replace(column, repeated=True) if is_repeated else column, description

    def _describe_written(self, i: int, habits: Habits) -> tuple[Column, dict[str, Any]]:
        gathered = self.columns[i]
        if "date" in gathered.kinds:
            order = self.options.date_order or habits.order
            column = Column(self.names[i], "date", has_time=gathered.has_time, date_order=order)
        else:
            column = Column(self.names[i], "number", decimal=gathered.mark or habits.mark or ".")
        n_missing = self.n_rows - gathered.n_values
        return column, describe_range(column, n_missing, gathered.low, gathered.high)

    def _write_words(
        self, i: int, position: int, study: Study, habits: Habits, notes: list[Note]
    ) -> tuple[Column, dict[str, Any]]:
        typed = study.typed(habits, is_boolean=self.columns[i].kinds == {"boolean"})
        notes += typed.notes
        values = np.concatenate([[np.nan], typed.values])
        coded = dict(self.columns[i].coded_blocks())
        for first_row, places in self.places.items():
            codes = coded.get(first_row)
            block = np.full(len(places), np.nan) if codes is None else values.take(codes)
            self.matrix.write(position, first_row, block)
        counts = study.vocabulary.counts
        return typed.column, describe_words(typed.column, self.n_rows, typed.values, counts)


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
