"""The queue: models that are not finished, and the leases of the workers that hold them."""

import time
from typing import Any

import orjson

from secateur.errors import Invalid
from secateur.store.database import Connection, Row

MAX_ATTEMPTS = 3
UNFINISHED = ("queued", "running")


def count(db: Connection, status: str) -> int:
    return int(db.execute("SELECT count(*) FROM models WHERE status = ?", [status]).fetchone()[0])


def oldest_queued(db: Connection) -> Row | None:
    row: Row | None = db.execute(
        "SELECT id, created FROM models WHERE status = 'queued' ORDER BY seq LIMIT 1"
    ).fetchone()
    return row


def running(db: Connection) -> list[Row]:
    query = "SELECT id, worker, lease_until < ? AS is_overdue FROM models WHERE status = 'running'"
    return db.execute(query, [time.time()]).fetchall()


def needing(db: Connection, dataset_id: str) -> list[str]:
    """The unfinished models that read a dataset."""
    rows = db.execute(
        "SELECT id FROM models WHERE status IN (?, ?) AND ? IN (dataset, validation_dataset)",
        [*UNFINISHED, dataset_id],
    )
    return [row["id"] for row in rows]


def claim(db: Connection, worker: str, lease_seconds: float) -> Row | None:
    """Give the oldest queued job to a worker."""
    rows = db.execute(
        """UPDATE models SET status = 'running', stage = 'starting', worker = :worker,
                             started = :now, lease_until = :now + :lease
           WHERE seq = (SELECT min(seq) FROM models WHERE status = 'queued')
           RETURNING id, dataset, validation_dataset, effective_request""",
        {"worker": worker, "now": time.time(), "lease": lease_seconds},
    ).fetchall()
    return rows[0] if rows else None


def holds(db: Connection, worker: str, model_id: str) -> bool:
    """Whether the worker may still write: not after a cancel, a deletion or a lost lease."""
    query = "SELECT 1 FROM models WHERE id = ? AND worker = ?"
    return db.execute(query, [model_id, worker]).fetchone() is not None


def renew(
    db: Connection, worker: str, model_id: str, lease_seconds: float, stage: str, fraction: float
) -> None:
    db.execute(
        "UPDATE models SET lease_until = ?, stage = ?, fraction = ? WHERE id = ? AND worker = ?",
        [time.time() + lease_seconds, stage, fraction, model_id, worker],
    )


def hand_back(db: Connection, model_id: str) -> None:
    db.execute(
        """UPDATE models SET status = 'queued', stage = 'queued', fraction = 0, worker = NULL,
                             started = NULL WHERE id = ?""",
        [model_id],
    )


def end(db: Connection, model_id: str, problem: dict[str, Any] | None) -> None:
    """Fail a job with a problem's body, or cancel it."""
    status, error = ("failed", orjson.dumps(problem)) if problem else ("cancelled", None)
    db.execute(
        """UPDATE models SET status = ?1, stage = ?1, error = ?2, finished = ?3, worker = NULL
           WHERE id = ?4""",
        [status, error and error.decode(), time.time(), model_id],
    )


def record_death(db: Connection, model_id: str, cause: str) -> None:
    """Use up one attempt: queue the job again, or fail it after the last."""
    query = "UPDATE models SET deaths = deaths + 1 WHERE id = ? RETURNING deaths"
    [[deaths]] = db.execute(query, [model_id]).fetchall()
    if deaths < MAX_ATTEMPTS:
        hand_back(db, model_id)
    else:
        detail = (
            f"Training was interrupted {deaths} times; the last time, {cause}. That often means "
            "too little memory: use fewer rows or columns, or a larger machine."
        )
        end(db, model_id, Invalid("training_crashed", detail).body())
