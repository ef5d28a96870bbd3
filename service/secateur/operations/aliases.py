"""Aliases: promoting a version and rolling it back."""

import orjson

from secateur.errors import Conflict, NotFound, suggestion
from secateur.operations.loaded import require_ready
from secateur.operations.service import Service
from secateur.operations.views import Json, timestamp
from secateur.store import models
from secateur.store.database import Connection
from secateur.tables.names import fold


def _by_alias(db: Connection, name: str) -> dict[str, Json]:
    shown = ("name", "alias", "version", "model")
    return {
        row["alias"]: {field: row[field] for field in shown}
        | {"updated": timestamp(row["updated"])}
        for row in models.aliases(db, name)
    }


def _find(db: Connection, name: str, alias: str) -> Json:
    known = _by_alias(db, name)
    if alias not in known:
        detail = f"{name[:100]!r} has no alias {alias[:100]!r}.{suggestion(alias, known)}"
        raise NotFound("alias_not_found", detail)
    return known[alias]


def get_alias(service: Service, name: str, alias: str) -> Json:
    with service.store.read() as db:
        return _find(db, name, alias)


def list_aliases(service: Service, name: str) -> Json:
    with service.store.read() as db:
        name = models.resolve(db, name)["name"]
        return {"items": list(_by_alias(db, name).values()), "next": None}


def set_alias(service: Service, name: str, alias: str, version: int, force: bool = False) -> Json:
    with service.store.write(invalidates=True) as db:
        new = require_ready(models.get(db, f"{name}:{version}"))
        if not force and (current := _by_alias(db, name).get(alias)):
            old = models.get(db, current["model"])
            if reasons := breaking_changes(*(orjson.loads(row["summary"]) for row in (old, new))):
                raise Conflict(
                    "breaking_change",
                    f"Moving {alias!r} from version {old['version']} to {version} could break "
                    f'its callers: {"; ".join(reasons)}. Send "force": true to move it anyway.',
                    reasons=reasons,
                )
        models.set_alias(db, name, alias, new["id"])
        return _find(db, name, alias)


def delete_alias(service: Service, name: str, alias: str) -> None:
    with service.store.write(invalidates=True) as db:
        _find(db, name, alias)
        models.delete_alias(db, name, alias)


def breaking_changes(old: Json, new: Json) -> list[str]:
    """Why a caller that works with one summary's model might not with the other's."""
    reasons = []
    if old["task"] != new["task"]:
        reasons.append(f"the task changes from {old['task']} to {new['task']}")
    elif _labels(old) != _labels(new):
        reasons.append(f"the classes change from {old['classes']} to {new['classes']}")
    before = {fold(column["name"]): column for column in old["inputs"] if column["required"]}
    for column in new["inputs"]:
        if not column["required"]:
            continue
        if (was := before.get(fold(column["name"]))) is None:
            reasons.append(f"the input {column['name']!r} is newly required")
        elif was["type"] != column["type"]:
            reasons.append(
                f"the input {column['name']!r} changes from {was['type']} to {column['type']}"
            )
    return reasons


def _labels(summary: Json) -> set[bytes]:
    # As JSON, since Python takes true for 1.
    return set(map(orjson.dumps, summary["classes"] or ()))
