"""Making, listing, revoking and checking keys."""

import hashlib
import os
import secrets
from pathlib import Path

from secateur.errors import Invalid, NotFound
from secateur.operations.views import Json, timestamp
from secateur.settings import Settings
from secateur.store import keys
from secateur.store.cache import FreshCache
from secateur.store.directory import Store
from secateur.store.files import sync

ADMIN, PREDICT = "admin", "predict"
FIRST_KEY_FILE = "admin.key"


def digest(key: bytes) -> bytes:
    # Keys are long and random, so a slow password hash would add nothing.
    return hashlib.sha256(key).digest()


def _new_key() -> str:
    return f"sct_{secrets.token_urlsafe(32)}"


def create_key(store: Store, role: str, name: str | None = None) -> tuple[str, str]:
    """A new key's id, and the key itself, which cannot be shown again."""
    key = _new_key()
    with store.write(invalidates=True) as db:
        return keys.add(db, digest(key.encode()), role, name), key


def create_first_key(store: Store) -> Path | None:
    """If there has never been an admin key, make one and return the file that holds it."""
    path, key = store.data_dir / FIRST_KEY_FILE, _new_key()
    with store.write(invalidates=True) as db:
        if any(row["role"] == ADMIN for row in keys.listed(db)):
            return None
        # The file comes first: a key that was committed but never shown would lock everyone out.
        path.unlink(missing_ok=True)
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
            file.write(f"{key}\n")
        sync(path)
        sync(store.data_dir)
        keys.add(db, digest(key.encode()), ADMIN, FIRST_KEY_FILE)
    return path


def list_keys(store: Store) -> list[Json]:
    with store.read() as db:
        return [
            {
                **{field: row[field] for field in ("id", "role", "name")},
                **{moment: timestamp(row[moment]) for moment in ("created", "revoked")},
            }
            for row in keys.listed(db)
        ]


def revoke_key(store: Store, id_or_key: str) -> None:
    with store.write(invalidates=True) as db:
        if not keys.revoke(db, id_or_key, digest(id_or_key.encode())):
            raise NotFound("key_not_found", "No such key. `secateur keys list` shows the ids.")


def chosen_keys(settings: Settings) -> dict[bytes, str]:
    """The role of each key in the operator's files, by digest. These are never stored."""
    roles: dict[bytes, str] = {}
    for role, path in ((ADMIN, settings.admin_key_file), (PREDICT, settings.predict_key_file)):
        if path is None:
            continue
        lines = [line.strip() for line in path.read_text("utf-8-sig").splitlines() if line.strip()]
        if not lines:
            raise Invalid("empty_key_file", f"{path} holds no key.")
        for line in lines:
            if roles.setdefault(digest(line.encode()), role) != role:
                raise Invalid("ambiguous_key", "One key is in both the admin and the predict file.")
    return roles


class Keyring:
    """The role of every key in force, by digest. A revocation counts from the next request on."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self._store = store
        self._chosen = chosen_keys(settings)
        self._cache = FreshCache(store.database, self._read)

    def _read(self, _: str) -> dict[bytes, str]:
        with self._store.read() as db:
            stored = keys.listed(db)
        roles = {row["digest"]: row["role"] for row in stored} | self._chosen
        # A stored key that was copied into a file stays revocable.
        revoked = {row["digest"] for row in stored if row["revoked"]}
        return {key: role for key, role in roles.items() if key not in revoked}

    def peek(self) -> dict[bytes, str] | None:
        """The roles, unless the database must be asked."""
        return self._cache.peek("")

    def roles(self) -> dict[bytes, str]:
        return self._cache.get("")
