"""A query on a database that the operator has named becomes a stored table."""

import math
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from secateur.errors import Invalid, Problem
from secateur.tables.ingest import store
from secateur.tables.options import Limits, ReadOptions
from secateur.tables.readers.database import open_sqlite, read_cursor, timed_out
from secateur.tables.readers.sheet import Sheet
from secateur.tables.table import Table

_CONNECT_SECONDS = 10
# A database or a role may have other defaults, which round floats or which the driver cannot read.
_SPELLING = """SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO';
    SET LOCAL IntervalStyle = 'postgres'; SET LOCAL extra_float_digits = 3"""


class SourceUnavailable(Problem):
    status = 502


def ingest_query(
    url: str,
    query: str,
    destination: Path,
    options: ReadOptions,
    limits: Limits,
    timeout_seconds: float,
) -> Table:
    """Runs one SELECT, read-only, at `postgresql://...` or `sqlite:///PATH`; then as `ingest`.

    No error shows any part of `url`.
    """
    if "\0" in query or not query.strip():
        raise Invalid("invalid_query", "The query is empty, or holds a NUL. Send one SELECT.")
    scheme, _, rest = url.partition("://")
    database = scheme.partition("+")[0]  # SQLAlchemy's URLs name a driver there
    if database in ("postgresql", "postgres"):
        sheet = _read_postgres(f"postgresql://{rest}", query, limits, timeout_seconds)
    elif database == "sqlite":
        sheet = _read_sqlite(Path(rest.removeprefix("/")), query, limits, timeout_seconds)
    else:
        raise _unavailable("its URL begins with neither postgresql:// nor sqlite:///")
    return store(sheet, destination, options, limits)


def _unavailable(cause: str) -> SourceUnavailable:
    return SourceUnavailable(
        "source_unavailable", f"The source cannot be used: {cause}. Ask the operator to check it."
    )


def _refused(cause: str) -> Invalid:
    return Invalid(
        "invalid_query",
        f"The database refused the query: {cause[:300]}. A source takes one read-only SELECT.",
    )


def _read_sqlite(path: Path, query: str, limits: Limits, seconds: float) -> Sheet:
    if not path.is_file():
        raise _unavailable("its file does not exist")
    try:
        with open_sqlite(f"{path.resolve().as_uri()}?mode=ro", limits, seconds) as connection:
            return read_cursor(connection.execute(query), limits)
    except (sqlite3.Error, UnicodeError) as error:
        raise _refused(str(error).rstrip(".")) from None


def _read_postgres(url: str, query: str, limits: Limits, seconds: float) -> Sheet:
    try:
        import psycopg
    except ImportError:
        raise Invalid(
            "missing_extra", "PostgreSQL sources need a driver: pip install 'secateur[sql]'."
        ) from None
    try:
        connection = psycopg.connect(
            url, connect_timeout=math.ceil(min(seconds, _CONNECT_SECONDS)), client_encoding="utf8"
        )
    except (psycopg.Error, UnicodeError) as error:
        # The driver's own words can quote the URL, or a password that it took for a host.
        refused_login = "authentication failed" in str(error)
        raise _unavailable("the login failed" if refused_login else "no connection") from None
    with closing(connection), _cancelled_after(connection, seconds) as expired:
        try:
            connection.read_only = True
            milliseconds = math.ceil(seconds * 1000)
            connection.execute(f"SET LOCAL statement_timeout = {milliseconds}; {_SPELLING}")
            # A cursor on the server streams its rows, and takes nothing but a single SELECT.
            with connection.cursor("rows") as cursor:
                cursor.execute(query.encode())
                _refuse_compounds(connection, cursor.description or [])
                return read_cursor(_Deadline(cursor, expired, seconds), limits)
        except (psycopg.Error, UnicodeError) as error:
            if isinstance(error, psycopg.errors.QueryCanceled):
                raise timed_out(seconds) from None
            if connection.broken:
                raise _unavailable("the connection was lost") from None
            cause = getattr(getattr(error, "diag", None), "message_primary", None) or str(error)
            if password := connection.info.password:
                cause = cause.replace(password, "***")
            if isinstance(error, psycopg.DataError) and not error.sqlstate:  # the driver's own
                raise Invalid(
                    "invalid_query",
                    f"The result holds a value that cannot be read: {cause[:300]}. "
                    "Replace it in the query, as with NULLIF(column, 'infinity').",
                ) from None
            raise _refused(cause) from None


def _refuse_compounds(connection: Any, columns: list[Any]) -> None:
    """Records and shapes arrive as text, and the point `(1,2)` would be read as the amount -1.2."""
    found = connection.execute(
        "SELECT oid FROM pg_catalog.pg_type WHERE oid = ANY(%s) AND typcategory IN ('C', 'G')",
        [[column.type_code for column in columns]],
    )
    compound = {oid for (oid,) in found}
    for column in columns:
        if column.type_code in compound:
            raise Invalid(
                "nested_value",
                f"The column {column.name!r} holds a record or a shape. A table has one plain "
                "value in each cell: select its parts as columns, or leave it out.",
                column=column.name,
            )


@contextmanager
def _cancelled_after(connection: Any, seconds: float) -> Iterator[threading.Event]:
    """The server's own time limit is for each fetch, and a query could lift it."""
    expired = threading.Event()

    def cancel() -> None:
        expired.set()
        with suppress(Exception):
            connection.cancel_safe(timeout=_CONNECT_SECONDS)

    timer = threading.Timer(seconds, cancel)
    timer.start()
    try:
        yield expired
    finally:
        timer.cancel()
        timer.join()


class _Deadline:
    """A cursor that stops once time is up: a cancel between two fetches has no effect."""

    def __init__(self, cursor: Any, expired: threading.Event, seconds: float) -> None:
        self.description = cursor.description
        self._cursor, self._expired, self._seconds = cursor, expired, seconds

    def fetchmany(self, n_rows: int) -> Any:
        if self._expired.is_set():
            raise timed_out(self._seconds)
        return self._cursor.fetchmany(n_rows)
