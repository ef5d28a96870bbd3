"""Rows of the store as callers see them."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

import orjson

from secateur.store.database import Row

Json = dict[str, Any]

DEFAULT_LIMIT = 50
_PAST_THE_NEWEST = 2**62
_KNOWN_WHEN_READY = dict.fromkeys(
    "target task classes inputs params validation leaves depth metrics importance search".split()  # noqa: SIM905
)


def timestamp(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    moment = datetime.fromtimestamp(seconds, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def page(
    newest: Callable[[int, int], list[Row]],
    view: Callable[[Row], Json | None],
    limit: int,
    after: str | None,
) -> Json:
    """One page of a list. `newest` takes a `seq` to stay below and a count."""
    rows = newest(_PAST_THE_NEWEST if after is None else int(after), limit + 1)
    return {
        "items": [item for item in map(view, rows[:limit]) if item is not None],
        "next": str(rows[limit - 1]["seq"]) if len(rows) > limit else None,
    }


def model_view(row: Row) -> Json:
    """From a row of `store.models.get`."""
    return {
        "id": row["id"],
        "name": row["name"],
        "version": row["version"],
        "aliases": sorted(orjson.loads(row["aliases"])),
        "status": row["status"],
        "progress": {"stage": row["stage"], "fraction": row["fraction"]},
        "error": _parsed(row["error"]),
        "dataset": row["dataset"],
        "request": _parsed(row["request"]),
        "effective_request": _parsed(row["effective_request"]),
        "pruned_from": row["pruned_from"],
        **{moment: timestamp(row[moment]) for moment in ("created", "started", "finished")},
        **_KNOWN_WHEN_READY,
        "notes": [],
        **orjson.loads(row["summary"] or row["plan"]),
    }


def _parsed(text: str | None) -> Any:
    return None if text is None else orjson.loads(text)
