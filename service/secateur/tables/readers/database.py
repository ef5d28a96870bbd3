"""The result of a query, and a table of a SQLite file."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from secateur.errors import Invalid
from secateur.tables.names import Names, listed
from secateur.tables.options import Limits
from secateur.tables.readers.sheet import HeldSheet, Sheet, rows_per_block
from secateur.tables.readers.text import STRIPPED

_READING = {
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
}
_FILE_SECONDS, _FILE_BYTES_PER_SECOND = 10, 2**19  # a view in a small file can run for ever


def read_cursor(cursor: Any, limits: Limits) -> Sheet:
    """All rows of a DB-API cursor that has been executed."""
    if not cursor.description:
        raise Invalid("invalid_query", "The query gives no columns. Send one SELECT.")
    sheet = HeldSheet([column[0] for column in cursor.description], limits)
    sheet.check_shape()
    step = min(rows_per_block(len(sheet.header)), limits.max_rows + 1)
    while rows := cursor.fetchmany(step if sheet.capacity else min(step, 200)):
        sheet.add(rows)
    return sheet


def timed_out(seconds: float) -> Invalid:
    return Invalid(
        "query_timeout", f"The query ran past the time limit of {seconds:g} s. Ask for less."
    )


@contextmanager
def open_sqlite(uri: str, limits: Limits, seconds: float) -> Iterator[sqlite3.Connection]:
    """A connection that can only select, and only for `seconds`."""
    deadline = time.monotonic() + seconds
    with closing(sqlite3.connect(uri, uri=True, timeout=min(seconds, 5))) as connection:
        connection.execute("PRAGMA trusted_schema = OFF")
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, limits.max_line_bytes)
        # A read-only file alone would still allow ATTACH and VACUUM INTO.
        connection.set_authorizer(
            lambda action, *_: sqlite3.SQLITE_OK if action in _READING else sqlite3.SQLITE_DENY
        )
        connection.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
        try:
            yield connection
        except sqlite3.OperationalError:
            if time.monotonic() > deadline:
                raise timed_out(seconds) from None
            raise


def read_sqlite_file(path: Path, table: str | None, limits: Limits) -> Sheet:
    seconds = _FILE_SECONDS + path.stat().st_size // _FILE_BYTES_PER_SECOND
    try:
        with open_sqlite(f"{path.resolve().as_uri()}?immutable=1", limits, seconds) as connection:
            name = _choose_table(connection, table).replace('"', '""')
            return read_cursor(connection.execute(f'SELECT * FROM "{name}"'), limits)
    except (sqlite3.Error, UnicodeError) as error:
        detail = f"The SQLite file cannot be read: {str(error)[:200]}. {STRIPPED}"
        raise Invalid("damaged_file", detail) from None


def _choose_table(connection: sqlite3.Connection, asked: str | None) -> str:
    found = connection.execute(
        "SELECT CAST(name AS TEXT), type FROM sqlite_master "
        "WHERE type IN ('table', 'view') AND substr(name, 1, 7) != 'sqlite_' ORDER BY name"
    ).fetchall()
    names: list[str] = [name for name, _ in found]
    tables: list[str] = [name for name, kind in found if kind == "table"] or names
    if not names:
        raise Invalid("empty_file", "The SQLite file has no table.")
    if asked is None and len(tables) == 1:
        return tables[0]
    place = None if asked is None else Names(names).find(asked)
    if place is None:
        raise Invalid(
            "ambiguous_table" if asked is None else "unknown_table",
            f"The SQLite file has {listed(names, 30)}. Name one of them with the option `table`.",
        )
    return names[place]
