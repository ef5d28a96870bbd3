"""What each `Idempotency-Key` has made."""

import time
from dataclasses import dataclass

from secateur.errors import Invalid
from secateur.store.database import Connection, insert

KEPT_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Receipt:
    key: str
    fingerprint: bytes  # of the route, the fields and the file's content


def find(db: Connection, receipt: Receipt | None) -> str | None:
    """The id of what an earlier request with this key made."""
    if receipt is None:
        return None
    row = db.execute("SELECT * FROM receipts WHERE idempotency_key = ?", [receipt.key]).fetchone()
    if row and row["fingerprint"] != receipt.fingerprint:
        raise Invalid(
            "idempotency_key_reused",
            "This Idempotency-Key was used for a request with another route, other fields or "
            "another file. Send the same request, or a new key.",
        )
    return str(row["resource"]) if row else None


def add(db: Connection, receipt: Receipt | None, resource: str) -> None:
    if receipt is not None:
        insert(
            db,
            "receipts",
            idempotency_key=receipt.key,
            fingerprint=receipt.fingerprint,
            resource=resource,
            created=time.time(),
        )


def expire(db: Connection) -> None:
    db.execute("DELETE FROM receipts WHERE created < ?", [time.time() - KEPT_SECONDS])
