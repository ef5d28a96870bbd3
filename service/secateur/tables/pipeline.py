"""Spreads the reading of a table over threads, with only a few blocks in memory at a time."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import polars as pl

from secateur.errors import Problem, TooLarge
from secateur.tables.column import Locate
from secateur.tables.options import Limits
from secateur.tables.readers.sheet import Block, Sheet

Item = TypeVar("Item")
Result = TypeVar("Result")

_MAX_THREADS = 4
_SMALL_CELLS = 20_000  # a thread would cost more than it saves


def _n_threads() -> int:
    return min(pl.thread_pool_size(), _MAX_THREADS)


def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_n_threads(), thread_name_prefix="table")


def for_each_block(blocks: Iterable[Block], work: Callable[[int, Block], None]) -> int:
    """Calls `work(first row, block)` on threads, and counts the rows.

    Of several failures, the one nearest the file's start is raised.
    """
    n_rows = 0
    pending: deque[Future[None]] = deque()
    with _pool() as pool:
        try:
            for block in blocks:
                if not pending and len(block) * len(block.columns) < _SMALL_CELLS:
                    work(n_rows, block)
                else:
                    pending.append(pool.submit(work, n_rows, block))
                n_rows += len(block)
                if len(pending) > _n_threads():
                    pending[0].result()
                    pending.popleft()
        except Problem:
            for earlier in pending:
                earlier.result()
            raise
        for last in pending:
            last.result()
    return n_rows


def map_columns(work: Callable[[int], Result], places: Sequence[int], n_rows: int) -> list[Result]:
    """`work` on each column: on threads if the columns are long enough to gain by it."""
    if n_rows < _SMALL_CELLS:
        return list(map(work, places))
    with _pool() as pool:
        return list(pool.map(work, places))


def map_ahead(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map`, with the next result being worked out on a thread as well."""
    with ThreadPoolExecutor(2, thread_name_prefix="table") as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 1:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def locator(sheet: Sheet, block: Block) -> Locate:
    return lambda index: f"{sheet.unit} {block.places[index]}"


def check_cell_sizes(name: str, cells: pl.Series, locate: Locate, limits: Limits) -> None:
    most = limits.max_cell_characters
    if cells.dtype != pl.String or cells.estimated_size() <= most:
        return
    if (cells.str.len_bytes() > most).any() and (large := cells.str.len_chars() > most).any():
        raise TooLarge(
            "cell_too_large",
            f"Column {name!r}, {locate(large.arg_true()[0])}: the cell is over the limit of "
            f"{most:,} characters.",
            column=name,
        )
