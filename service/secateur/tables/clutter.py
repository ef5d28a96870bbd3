"""Rows that are no records: empty ones, repeats of the header, totals and closing remarks."""

import math
import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import polars as pl

from secateur.engine.tree import Floats
from secateur.errors import Invalid, Note, note
from secateur.tables.cells import SPACES, Mask, as_words, concatenate, is_missing, spell
from secateur.tables.names import quoted
from secateur.tables.numerals import read_number
from secateur.tables.readers.sheet import Block, Sheet

TOTAL = re.compile(
    r"(?:(?:grand|sub|overall)[ -]?)?totals?(?: général| general)?:?|sum(?:me|a)?:?|totale:?"
    r"|gesamt(?:summe|ergebnis)?:?|totaal:?|итого:?|合计|合計",
    re.IGNORECASE,
)
_AVERAGE = re.compile(r"(?:average|avg|mean|median|mittelwert|moyenne):?", re.IGNORECASE)
_REMARK = re.compile(
    r"#\s|\*+\s?\w|```|\(\d+ rows?\b|\d+ (?:rows?|records?)\b|end of \w|©"
    r"|(?:sources?|notes?|quelle) ?:"
    r"|(?:generated|exported|created|printed)(?::| (?:by|on|at|from) |\s+\d)",
    re.IGNORECASE,
)
_LAST_ROWS = 12  # where totals and remarks are looked for


def is_remark(cells: Sequence[str]) -> bool:
    """A line such as "Source: ..." or "(60 rows)"."""
    first = cells[0].strip() if cells else ""
    is_alone = first.startswith("# ") or not any(map(str.strip, cells[1:]))
    return is_alone and bool(_REMARK.match(first))


def _rows_where(block: Block, test: Callable[[int, pl.Series], pl.Series | None]) -> Mask | None:
    """The rows in which every cell passes, or None; `test` gives None where no cell can."""
    found = np.ones(len(block), dtype=bool)
    # Typed columns first: they answer without a look at their cells.
    for i, cells in sorted(block.columns.items(), key=lambda item: item[1].dtype == pl.String):
        passed = test(i, cells if found.all() else cells.filter(found))
        if passed is None or not passed.any():
            return None
        found[found] = passed.fill_null(False).to_numpy()
    return found


def empty_rows(block: Block) -> Mask | None:
    def test(_: int, cells: pl.Series) -> pl.Series | None:
        if cells.dtype == pl.String:
            return cells.str.strip_chars(SPACES).fill_null("") == ""
        return cells.is_null() if cells.null_count() else None

    return _rows_where(block, test)


def header_rows(block: Block, sheet: Sheet) -> Mask | None:
    """Where files were joined end to end, each brought its header."""

    def test(i: int, cells: pl.Series) -> pl.Series | None:
        if cells.dtype != pl.String:
            return None if sheet.header[i] else cells.is_null()
        return cells.str.strip_chars(SPACES + "\ufeff").fill_null("") == sheet.header[i].strip()

    can_repeat = sheet.is_free_form and sheet.has_header and len(block.columns) > 1
    found = _rows_where(block, test) if can_repeat else None
    if found is None:
        return None
    # Columns a and b whose values are a and b are bound to have such a row.
    others = block.select(~found)
    named = (test(i, cells) for i, cells in others.columns.items() if sheet.header[i])
    is_chance = all(passed is not None and passed.any() for passed in named)
    return None if is_chance else found


def _number(value: object) -> float:
    number = read_number(spell(value), ".")
    return read_number(spell(value), ",") if math.isnan(number) else number


def _closing_kind(block: Block, end: int) -> tuple[str, str] | None:
    """What the row before `end` is, and its label, if it is a remark or a row of totals."""
    if len(block.columns) < 2:
        return None
    # Typed cells are never labels, and most tables end here.
    words = {
        i: text.strip()
        for i, cells in block.columns.items()
        if cells.dtype == pl.String and (text := cells[end - 1]) and not is_missing(text)
    }
    labels = {i: text for i, text in words.items() if math.isnan(_number(text))}
    if len(labels) != 1:
        return None
    ((place, label),) = labels.items()
    is_total, is_average = TOTAL.fullmatch(label), _AVERAGE.fullmatch(label)
    if not (is_total or is_average or is_remark([label])):
        return None
    above = block.columns[place][: end - 1].str.strip_chars()
    if (above == label).any() or (above.str.head(6) == label[:6]).sum() > 3:
        return None  # one of the column's values
    row = {i: as_words(cells[end - 1 : end])[0] for i, cells in block.columns.items() if i != place}
    numbers = {i: _number(text) for i, text in row.items() if text and not is_missing(text)}
    if not is_total and not is_average:
        return None if numbers else ("a remark", label)
    # A firm can be called Total, and a size average: something more must speak for it.
    is_among_numbers = not math.isnan(_number(above.drop_nulls().last()))
    has_gaps = bool(is_total) and len(row) - len(numbers) >= 2
    if is_among_numbers or has_gaps or _summarises(block, end, numbers, bool(is_total)):
        return "totals", label
    return None


def _summarises(block: Block, end: int, numbers: dict[int, float], is_sum: bool) -> bool:
    """Whether a number is as large as the sum of those just above it, or all are their middle."""
    fits = []
    for i, number in list(numbers.items())[:20]:
        cells = block.columns[i][max(end - 1000, 0) : end - 1]
        above = np.array([_number(cell) for cell in cells.to_list()])
        above = above[~np.isnan(above)]
        if is_sum:
            sums = np.cumsum(above)[1:][-3:]  # the rows just above may be averages
            fits.append(
                abs(number) >= 0.99 * abs(above.sum()) > 0
                or bool(number and np.isclose(sums, number).any())
            )
        elif len(above) >= 4:
            # The mean of all, or of all but a row of totals just above.
            middles = np.array([above.mean(), above[:-1].mean(), np.median(above)])
            fits.append(bool(np.abs(middles - number).min() <= 0.1 * above[:-1].std()))
    return any(fits) if is_sum else bool(fits) and all(fits)


def closing_rows(block: Block, sheet: Sheet) -> Iterator[tuple[int, str]]:
    """The index and a description of each row of totals or remarks at the end, last first."""
    end = len(block)
    while end > max(len(block) - _LAST_ROWS, 0):
        found = _closing_kind(block, end)
        if found is None:
            return
        end -= 1
        where = f"{sheet.unit.capitalize()} {block.places[end]}"
        yield end, f"{where} ({quoted(found[1])}) holds {found[0]}, not a record"


def with_last(blocks: Iterator[Block]) -> Iterator[tuple[Block, bool]]:
    """Each block, and whether it is the last; a short last one is joined to the one before."""
    held = None
    for block in blocks:
        is_short = len(block) <= _LAST_ROWS
        if held and is_short and held.columns.keys() == block.columns.keys():
            held = _joined(held, block)
            continue
        if held is not None:
            yield held, False
        held = block
    if held is not None:
        yield held, True


def _joined(first: Block, second: Block) -> Block:
    columns = {i: concatenate([cells, second.columns[i]]) for i, cells in first.columns.items()}
    return Block(columns, np.concatenate([first.places, second.places]))


def records(blocks: Iterator[Block], sheet: Sheet, notes: list[Note]) -> Iterator[Block]:
    """The blocks without their clutter, with notes on what was dropped."""
    n_empty, repeats = 0, []

    def filled() -> Iterator[Block]:
        nonlocal n_empty
        for block in blocks:
            if (empty := empty_rows(block)) is not None:
                n_empty += int(empty.sum())
                block = block.select(~empty)
            if len(block) and (repeated := header_rows(block, sheet)) is not None:
                repeats.extend(block.places[repeated].tolist())
                block = block.select(~repeated)
            if len(block):
                yield block

    marked = with_last(filled()) if sheet.is_free_form else ((each, False) for each in filled())
    for block, is_last in marked:
        end = len(block)
        for end, what in closing_rows(block, sheet) if is_last else ():  # noqa: B007
            notes.append(note("dropped_row", f"{what}, and was left out."))
        if end:
            yield block if end == len(block) else block.select(slice(end))
    if n_empty:
        notes.append(note("dropped_empty_rows", f"Empty rows were left out: {n_empty:,}."))
    if repeats:
        where = f"{sheet.unit} {repeats[0]}" + (
            f" and {len(repeats) - 1:,} more" * (len(repeats) > 1)
        )
        notes.append(note("dropped_row", f"The header comes again at {where}, and was left out."))


@np.errstate(over="ignore", invalid="ignore")
def check_unlabelled_totals(values: Floats, is_number: Sequence[bool], where: str) -> None:
    """Refuses a last row that has nothing but the sum of each column above it."""
    filled = np.flatnonzero(~np.isnan(values[:, -1])).tolist()
    n_rows = values.shape[1]
    if n_rows < 5 or not all(is_number[i] for i in filled) or not values[filled, -1].any():
        return
    if len(filled) < 2 and len(values) < 2:
        return
    for i in filled:
        above = values[i, :-1]
        if not np.isclose(np.nansum(above), values[i, -1], rtol=1e-6, atol=0):
            return
        if np.count_nonzero(np.nan_to_num(above)) < 3:
            return
    raise Invalid(
        "totals_row",
        f"The last row ({where}) holds totals: each number is the sum of its column. Remove it.",
    )
