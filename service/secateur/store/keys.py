"""The keys' rows. Only a key's digest is stored."""

import secrets
import time

from secateur.store.database import Connection, Row, insert


def add(db: Connection, digest: bytes, role: str, name: str | None) -> str:
    key_id = f"k_{secrets.token_hex(4)}"
    insert(db, "keys", id=key_id, digest=digest, role=role, name=name, created=time.time())
    return key_id


def listed(db: Connection) -> list[Row]:
    """Every key that was ever made, oldest first."""
    return db.execute("SELECT * FROM keys ORDER BY created").fetchall()


def revoke(db: Connection, key_id: str, digest: bytes) -> bool:
    """Revoke the key with this id or this digest; False if there is none."""
    query = "UPDATE keys SET revoked = coalesce(revoked, ?) WHERE id = ? OR digest = ?"
    return db.execute(query, [time.time(), key_id, digest]).rowcount > 0
