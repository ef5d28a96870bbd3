"""The models' rows and documents, their names, versions and aliases."""

import re
import secrets
import time
from typing import Any

from secateur.errors import NotFound, suggestion
from secateur.store.database import Connection, Row, insert

ID = re.compile(r"m_[0-9a-f]{16}")
VERSION = re.compile(r"[0-9]{1,15}")
LIVE_ALIAS = "prod"

_WITH_ALIASES = """
    SELECT models.*, summary,
           (SELECT json_group_array(alias) FROM aliases WHERE model = models.id) AS aliases
    FROM models LEFT JOIN documents ON documents.model = models.id
"""


def new_id() -> str:
    return f"m_{secrets.token_hex(8)}"


def add(db: Connection, model_id: str, name: str, **columns: Any) -> None:
    """Add the name's next version, queued."""
    [[version]] = db.execute(
        """INSERT INTO names VALUES (?, 1)
           ON CONFLICT DO UPDATE SET last_version = last_version + 1 RETURNING last_version""",
        [name],
    ).fetchall()
    state = {"status": "queued", "stage": "queued", "created": time.time()}
    insert(db, "models", id=model_id, name=name, version=version, **state, **columns)


def make_ready(db: Connection, model_id: str, summary: bytes, document: bytes) -> None:
    insert(db, "documents", model=model_id, summary=summary, document=document)
    db.execute(
        """UPDATE models SET status = 'ready', stage = 'done', fraction = 1, finished = ?,
           worker = NULL, plan = '{}' WHERE id = ?""",
        [time.time(), model_id],
    )


def _unknown(db: Connection, ref: str) -> NotFound:
    name = ref.partition(":")[0]
    [newest] = db.execute("SELECT max(version) FROM models WHERE name = ?", [name]).fetchone()
    if newest:
        tags = ", ".join(row["alias"] for row in aliases(db, name)) or "none"
        hint = f" The newest version is {name}:{newest}. Aliases: {tags}."
    else:
        recent = db.execute("SELECT name FROM models ORDER BY seq DESC LIMIT 200")
        hint = suggestion(name[:100], {row["name"] for row in recent})
    hint = hint or " Give an id, NAME, NAME:VERSION or NAME:ALIAS."
    return NotFound("model_not_found", f"No model is known as {ref[:150]!r}.{hint}")


def is_exact(ref: str) -> bool:
    """Whether a reference can only ever mean one model."""
    return bool(ID.fullmatch(ref) or VERSION.fullmatch(ref.partition(":")[2]))


def resolve(db: Connection, ref: str) -> Row:
    """The id, name, version and status of the model that a reference means now.

    A bare name means its `prod` alias, else its newest ready version, else its newest.
    """
    name, colon, tag = ref.partition(":")
    aliased = "id = (SELECT model FROM aliases WHERE name = ? AND alias = ?)"
    tries: list[tuple[str, list[Any]]]
    if ID.fullmatch(ref):
        tries = [("id = ?", [ref])]
    elif VERSION.fullmatch(tag):
        tries = [("name = ? AND version = ?", [name, int(tag)])]
    elif colon:
        tries = [(aliased, [name, tag])]
    else:
        # The plus keeps SQLite from walking all ready models by the index on status.
        ready = "name = ? AND +status = 'ready'"
        tries = [(aliased, [name, LIVE_ALIAS]), (ready, [name]), ("name = ?", [name])]
    for where, values in tries:
        query = f"SELECT id, name, version, status FROM models WHERE {where} ORDER BY seq DESC"
        row: Row | None
        if row := db.execute(f"{query} LIMIT 1", values).fetchone():
            return row
    raise _unknown(db, ref)


def get(db: Connection, ref: str) -> Row:
    """A model's whole row, with its `summary` and `aliases`."""
    row: Row = db.execute(f"{_WITH_ALIASES} WHERE id = ?", [resolve(db, ref)["id"]]).fetchone()
    return row


def newest(db: Connection, equal: dict[str, str], before: int, limit: int) -> list[Row]:
    """Like `get`, for the models whose columns have the values in `equal`."""
    where = "".join(f" AND {column} = ?" for column in equal)
    query = f"{_WITH_ALIASES} WHERE seq < ?{where} ORDER BY seq DESC LIMIT ?"
    return db.execute(query, [before, *equal.values(), limit]).fetchall()


def ready_ids(db: Connection) -> list[str]:
    return [row["id"] for row in db.execute("SELECT id FROM models WHERE status = 'ready'")]


def ready_versions(db: Connection, name: str) -> list[int]:
    query = "SELECT version FROM models WHERE name = ? AND +status = 'ready' ORDER BY version"
    return [row["version"] for row in db.execute(query, [name])]


def all_versions(db: Connection) -> set[tuple[str, int]]:
    return set(map(tuple, db.execute("SELECT name, version FROM models")))


def document(db: Connection, model_id: str) -> bytes:
    row = db.execute("SELECT document FROM documents WHERE model = ?", [model_id]).fetchone()
    if row is None:
        raise _unknown(db, model_id)
    return bytes(row["document"])


def delete(db: Connection, model_id: str) -> None:
    db.execute("DELETE FROM models WHERE id = ?", [model_id])


def aliases(db: Connection, name: str) -> list[Row]:
    return db.execute(
        """SELECT aliases.*, version FROM aliases JOIN models ON models.id = model
           WHERE aliases.name = ? ORDER BY updated DESC""",
        [name],
    ).fetchall()


def set_alias(db: Connection, name: str, alias: str, model_id: str) -> None:
    db.execute("REPLACE INTO aliases VALUES (?, ?, ?, ?)", [name, alias, model_id, time.time()])


def delete_alias(db: Connection, name: str, alias: str) -> None:
    db.execute("DELETE FROM aliases WHERE name = ? AND alias = ?", [name, alias])
