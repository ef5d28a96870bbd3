"""Connections, transactions and migrations."""

import mmap
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

from secateur.errors import Conflict, Unavailable
from secateur.store.files import disk_full
from secateur.store.locks import locked

FILE_NAME = "secateur.db"
MIGRATIONS = sorted(
    (
        entry
        for entry in (files("secateur") / "migrations").iterdir()
        if entry.name.endswith(".sql")
    ),
    key=lambda entry: entry.name,
)
IDLE_CONNECTIONS = 8

Connection = sqlite3.Connection
Row = sqlite3.Row


def connect(path: Path, options: str = "mode=rw") -> Connection:
    uri = f"{path.absolute().as_uri()}?{options}"
    db = sqlite3.connect(uri, timeout=30, isolation_level=None, check_same_thread=False, uri=True)
    db.row_factory = Row
    return db


def schema_version(db: Connection) -> int:
    """How many migrations have run."""
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def migrate(folder: Path) -> None:
    """Create the database or bring it up to date. Each migration commits whole or not at all."""
    with locked(folder), closing(connect(folder / FILE_NAME, "mode=rwc")) as db:
        if (version := schema_version(db)) > len(MIGRATIONS):
            raise Conflict(
                "newer_data_dir",
                f"A newer release of secateur wrote {folder} (schema {version}; this release "
                f"knows up to {len(MIGRATIONS)}). Upgrade, or restore an older backup.",
            )
        if version == 0:
            db.execute("PRAGMA auto_vacuum = FULL")  # so that deleting models frees the disk
        db.execute("PRAGMA journal_mode = WAL")
        for number, script in enumerate(MIGRATIONS[version:], version + 1):
            db.executescript(
                f"BEGIN IMMEDIATE;\n{script.read_text('utf-8')}\n"
                f"PRAGMA user_version = {number}; COMMIT;"
            )


class Database:
    """One process's way to the database, for any number of threads. Do not fork with it.

    Writers take turns through a lock on the folder, held across the commit and so across any
    checkpoint that the commit starts. That wakes the next writer at once, where SQLite would
    sleep and retry, and it rules out a write racing a checkpoint, which can corrupt a WAL
    database before SQLite 3.51.3.
    """

    def __init__(self, folder: Path, generation_file: Path) -> None:
        self.folder = folder
        self._idle: list[Connection] = []
        with locked(folder), generation_file.open("a+b", buffering=0) as file:
            file.write(bytes(8 - file.tell()))
            self.generation = memoryview(mmap.mmap(file.fileno(), 8)).cast("Q")
        """`generation[0]` is shared by all processes. It moves before and after each write that
        caches must hear of, and is odd in between, when nothing may be cached."""

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        db = None
        try:
            try:
                db = self._idle.pop()
            except IndexError:
                db = connect(self.folder / FILE_NAME)
                db.execute("PRAGMA foreign_keys = ON")
                db.execute(f"PRAGMA journal_size_limit = {2**24}")
            yield db
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_FULL:
                raise disk_full() from error
            detail = f"The database cannot be used: {error}."
            raise Unavailable("database_unavailable", detail) from error
        finally:
            if db is not None:
                db.rollback()
                self._idle.append(db) if len(self._idle) < IDLE_CONNECTIONS else db.close()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A connection whose queries all see one state."""
        with self.connection() as db:
            db.execute("BEGIN")
            yield db

    @contextmanager
    def write(self, *, invalidates: bool = False, durable: bool = True) -> Iterator[Connection]:
        """A transaction, committed when the block ends without an error.

        `invalidates` drops every process's cached keys and references. A write that is not
        `durable` skips the wait for the disk, and may be undone by a power cut.
        """
        with self.connection() as db, locked(self.folder):
            db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            db.execute("BEGIN IMMEDIATE")
            try:
                yield db
                self.generation[0] |= invalidates
                db.commit()
            finally:
                db.rollback()
                # This also evens a count that a writer left odd by dying.
                self.generation[0] += self.generation[0] & 1

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()


def insert(db: Connection, table: str, **values: Any) -> None:
    marks = ", ".join("?" * len(values))
    db.execute(f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks})", [*values.values()])
