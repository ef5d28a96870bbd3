"""A worksheet of an xlsx workbook."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any
from xml.etree import ElementTree
from zipfile import ZipFile

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from secateur.errors import Invalid, TooLarge, note
from secateur.tables.cells import spell
from secateur.tables.names import Names, listed
from secateur.tables.options import Limits, ReadOptions
from secateur.tables.readers.header import HEAD_ROWS, Row, empty_file, find_layout
from secateur.tables.readers.sheet import HeldSheet, Sheet, rows_per_block

WORKBOOK_PART = "xl/workbook.xml"
_BYTES_PER_CELL = 16  # to bound a sheet's rectangle, which is held with its empty cells
_FILLED_CELL = re.compile(rb"""[<:]c\s[^>]*?\br=["']([A-Za-z]+)(\d+)["'][^>]*(?<!/)>""")
_UNCALCULATED = re.compile(rb"(?:</f>|<f\b[^>]*/>)(?:<v ?/>|<v></v>)?</c>")


def read_workbook(file: IO[bytes], archive: ZipFile, options: ReadOptions, limits: Limits) -> Sheet:
    limits.check_document(sum(part.file_size for part in archive.infolist()), "The workbook")
    try:
        parts = _parts(archive)
        with CalamineWorkbook.from_filelike(_rewound(file)) as book:

            def load(name: str) -> CalamineSheet:
                _check_extent(archive, parts[name], limits)
                return book.get_sheet_by_name(name, load_merged_cells=True)

            names = _candidates(book, options.sheet)
            chosen = _choose(names, map(load, names))
            _check_formulas(archive, parts[chosen.name])
            sheet = _read(chosen, options, limits)
    except (CalamineError, ElementTree.ParseError, LookupError, OverflowError, ValueError):
        raise Invalid("damaged_file", "The workbook is damaged. Save it again as xlsx.") from None
    if len(names) > 1:
        message = f"The sheet {chosen.name!r} was read, of {listed(names)}. `sheet` picks another."
        sheet.notes.append(note("sheet", message))
    return sheet


def _rewound(file: IO[bytes]) -> Any:
    file.seek(0)
    return file


def _parts(archive: ZipFile) -> dict[str, str]:
    """The file in the archive that holds each sheet."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.attrib["Id"]: link.attrib["Target"] for link in links}
    parts = {}
    for sheet in ElementTree.fromstring(archive.read(WORKBOOK_PART)).iterfind("{*}sheets/*"):
        for key, link in sheet.attrib.items():
            if key.endswith("}id") and link in targets:
                path = targets[link].removeprefix("/").removeprefix("xl/")
                parts[sheet.attrib["name"]] = f"xl/{path}"
    return parts


def _candidates(book: CalamineWorkbook, asked: str | None) -> list[str]:
    sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    names = [each.name for each in sheets]
    if asked is None:
        return [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible] or names
    place = Names(names).find(asked)
    if place is None:
        raise Invalid(
            "unknown_sheet", f"The workbook has no sheet {asked!r}. It has {listed(names, 30)}."
        )
    return [names[place]]


def _choose(names: list[str], sheets: Iterator[CalamineSheet]) -> CalamineSheet:
    """The only sheet with a table on it; a single column or a few lines beside one are notes."""
    best: CalamineSheet | None = None
    sizes = []
    for sheet in sheets:
        sizes.append((sheet.height * sheet.width, sheet.height, sheet.width))
        if sizes[-1] == max(sizes):
            best = sheet
    if best is None or not best.height:
        raise empty_file()
    tables = [
        name
        for name, (area, height, width) in zip(names, sizes, strict=True)
        if name == best.name
        or (height > 1 and width > 1 and (height > 5 or width > 2 or area * 5 > max(sizes)[0]))
    ]
    if len(tables) > 1:
        raise Invalid(
            "ambiguous_sheet",
            f"The workbook has tables on the sheets {listed(tables, 30)}. Name one with the "
            "option `sheet`.",
        )
    return best


def _pieces(archive: ZipFile, part: str) -> Iterator[bytes]:
    """A sheet's XML in pieces that overlap by more than a cell's tag."""
    with archive.open(part) as xml:
        before = b""
        while piece := xml.read(2**17):
            yield before + piece
            before = piece[-(2**10) :]


def _check_extent(archive: ZipFile, part: str, limits: Limits) -> None:
    """One cell in a far corner would have the whole rectangle up to it allocated."""
    n_rows = n_columns = 0
    for piece in _pieces(archive, part):
        if cells := _FILLED_CELL.findall(piece):
            letters, numbers = map(set, zip(*cells, strict=True))
            n_rows = max(n_rows, *(int(digits[:12]) for digits in numbers))
            n_columns = max(n_columns, *map(_column_number, letters))
    if n_rows * n_columns * _BYTES_PER_CELL > limits.max_document_bytes:
        raise TooLarge(
            "too_many_cells",
            f"A sheet's cells reach row {n_rows:,} and column {n_columns:,}, over the limit of "
            f"{limits.max_document_bytes // _BYTES_PER_CELL:,} cells. Clear any stray cell far "
            "from the table, or save the table as CSV.",
        )


def _column_number(letters: bytes) -> int:
    return sum((code - 64) * 26**power for power, code in enumerate(letters.upper()[:8][::-1]))


def _check_formulas(archive: ZipFile, part: str) -> None:
    """A formula that was never calculated would pass for an empty cell."""
    for piece in _pieces(archive, part):
        for found in _UNCALCULATED.finditer(piece) if b"<f" in piece else ():
            cell = _FILLED_CELL.match(piece, max(piece.rfind(b"<c ", 0, found.start()), 0))
            if cell and b't="str"' not in cell[0]:  # there, empty text is the formula's result
                raise Invalid(
                    "uncalculated_formula",
                    f"Cell {(cell[1] + cell[2]).decode()} holds a formula without its result. "
                    "Open the workbook in a spreadsheet program and save it again.",
                )


def _rows(source: CalamineSheet) -> Iterator[list[Any]]:
    """Every row from the sheet's first, with a value merged downward repeated in its rows."""
    left = source.start[1] if source.start else 0
    merged: dict[int, list[tuple[int, int]]] = {}
    for (top, column), (bottom, _) in source.merged_cell_ranges or ():
        if bottom > top and 0 <= column - left < source.width:
            merged.setdefault(top, []).append((column - left, bottom))
    running: dict[int, tuple[Any, int]] = {}
    for number, row in enumerate(source.iter_rows(empty_as_none=True)):
        running = {i: held for i, held in running.items() if held[1] >= number}
        for i, (value, _) in running.items():
            row[i] = value
        running |= {i: (row[i], bottom) for i, bottom in merged.get(number, ())}
        yield row


def _read(source: CalamineSheet, options: ReadOptions, limits: Limits) -> Sheet:
    limits.check_shape(0, source.width)
    rows = _rows(source)
    head = list(islice(rows, (source.start or (0, 0))[0] + HEAD_ROWS))
    spelt = [Row(number, list(map(spell, row))) for number, row in enumerate(head, 1)]
    layout = find_layout(spelt, options, "row")
    sheet = HeldSheet(layout.header, limits)
    sheet.layout, sheet.notes = layout, list(layout.notes)
    numbered = enumerate(chain(head[layout.first :], rows), layout.first + 1)
    # An empty row is what a blank line is in text: no record, unless there is only one column.
    filled = (each for each in numbered if each[1].count(None) < source.width or source.width == 1)
    while batch := list(islice(filled, rows_per_block(source.width))):
        sheet.add([row for _, row in batch], [number for number, _ in batch])
    return sheet
