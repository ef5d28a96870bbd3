"""The datasets' rows."""

import re
import secrets
import time

from secateur.errors import NotFound
from secateur.store.database import Connection, Row, insert

ID = re.compile(r"d_[0-9a-f]{16}")


def new_id() -> str:
    return f"d_{secrets.token_hex(8)}"


def add(db: Connection, dataset_id: str, name: str | None) -> None:
    insert(db, "datasets", id=dataset_id, name=name, created=time.time())


def unknown(dataset_id: str) -> NotFound:
    return NotFound(
        "dataset_not_found",
        f"No dataset has the id {dataset_id[:100]!r}. GET /v1/datasets lists them.",
    )


def get(db: Connection, dataset_id: str) -> Row:
    row: Row | None = db.execute("SELECT * FROM datasets WHERE id = ?", [dataset_id]).fetchone()
    if row is None:
        raise unknown(dataset_id)
    return row


def newest(db: Connection, before: int, limit: int) -> list[Row]:
    query = "SELECT * FROM datasets WHERE seq < ? ORDER BY seq DESC LIMIT ?"
    return db.execute(query, [before, limit]).fetchall()


def all_ids(db: Connection) -> set[str]:
    return {row["id"] for row in db.execute("SELECT id FROM datasets")}


def delete(db: Connection, dataset_id: str) -> None:
    db.execute("DELETE FROM datasets WHERE id = ?", [dataset_id])
