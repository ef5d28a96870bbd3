"""Reading, waiting for, cancelling and deleting models, and adding ones that need no training."""

import re
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import orjson

from secateur.errors import Conflict, Invalid, TooLarge
from secateur.exports import read_export
from secateur.model.model import Model
from secateur.model.prune import prune
from secateur.operations.datasets import already_made
from secateur.operations.service import Service
from secateur.operations.stored import stored_form
from secateur.operations.views import DEFAULT_LIMIT, Json, model_view, page
from secateur.settings import MB
from secateur.store import jobs, models, receipts
from secateur.store.receipts import Receipt
from secateur.store.signals import WORKERS

MAX_WAIT_SECONDS = 3600
MAX_IMPORT_MB = 900  # SQLite stores no value above a billion bytes


def default_name(target: str, model_id: str) -> str:
    """A name of its own, so that an unnamed model never becomes another one's next version."""
    words = re.findall(r"[a-z0-9]+", target.lower()[:40]) or ["model"]
    return "-".join([*words, model_id[-8:]])


def get_model(service: Service, ref: str, wait: float = 0) -> Json:
    """The model, after up to `wait` seconds for it to finish."""
    store = service.store
    with store.read() as db:
        row = models.get(db, ref)
    if wait and row["status"] in jobs.UNFINISHED:
        deadline = time.monotonic() + min(wait, MAX_WAIT_SECONDS)
        with store.signals.listen(row["id"]) as listener:
            while True:
                with store.read() as db:
                    row = models.get(db, row["id"])
                left = deadline - time.monotonic()
                if row["status"] not in jobs.UNFINISHED or left <= 0 or service.draining:
                    break
                listener.wait(min(left, 1))
    return model_view(row)


def list_models(
    service: Service, limit: int = DEFAULT_LIMIT, after: str | None = None, **equal: str
) -> Json:
    """`equal` may hold a `name`, a `status` and a `dataset`."""
    with service.store.read() as db:
        return page(partial(models.newest, db, equal), model_view, limit, after)


def cancel_model(service: Service, ref: str) -> Json:
    with service.store.write() as db:
        row = models.resolve(db, ref)
        if row["status"] in jobs.UNFINISHED:
            jobs.end(db, row["id"], None)
        elif row["status"] != "cancelled":
            raise Conflict(
                "already_finished",
                f"Model {row['name']}:{row['version']} is {row['status']}: only a queued or "
                "running model can be cancelled. Name that one by its id or NAME:VERSION.",
            )
        cancelled = models.get(db, row["id"])
    _announce_end(service, row["id"])
    return model_view(cancelled)


def delete_model(service: Service, ref: str) -> None:
    service.store.files.make_room_to_delete()
    with service.store.write(invalidates=True) as db:
        row = models.get(db, ref)
        if not models.is_exact(ref):
            raise Invalid(
                "inexact_reference",
                f"{ref!r} may come to mean another model. Delete by id or by exact version: it "
                f"now means {row['name']}:{row['version']}.",
            )
        if aliases := orjson.loads(row["aliases"]):
            raise Conflict(
                "model_in_use",
                f"The alias {aliases[0]!r} points to this model. Move or delete it first.",
                aliases=aliases,
            )
        models.delete(db, row["id"])
    _announce_end(service, row["id"])


def _announce_end(service: Service, model_id: str) -> None:
    service.store.signals.notify(WORKERS)
    service.store.signals.notify(model_id)


def prune_model(service: Service, ref: str, leaves: int, receipt: Receipt | None = None) -> Json:
    """The next version of the same name: the largest step of the sequence within `leaves`."""

    def make() -> tuple[Model, Json]:
        loaded = service.loaded.get(ref)
        with service.store.read() as db:
            row = models.get(db, loaded.id)
        same = ("name", "dataset", "validation_dataset", "request", "effective_request")
        columns = {column: row[column] for column in same}
        return prune(loaded.model, leaves), {**columns, "pruned_from": loaded.id}

    return _add_ready(service, make, receipt)


def import_model(
    service: Service, export: Path, name: str | None = None, receipt: Receipt | None = None
) -> Json:
    """Without a `name` it gets one of its own, so that importing never changes live answers."""
    if export.stat().st_size > MAX_IMPORT_MB * MB:
        raise TooLarge("file_too_large", f"An export may have {MAX_IMPORT_MB} MB.")
    return _add_ready(service, lambda: (read_export(export.read_bytes()), {"name": name}), receipt)


def _add_ready(
    service: Service, make: Callable[[], tuple[Model, dict[str, Any]]], receipt: Receipt | None
) -> Json:
    """`make` gives the model and its row's columns."""
    if (model_id := already_made(service, receipt)) is None:
        model, columns = make()
        summary, document = stored_form(model)
        service.store.files.require_room(len(document))
        with service.store.write(invalidates=True) as db:
            if (model_id := receipts.find(db, receipt)) is None:
                model_id = models.new_id()
                name = columns.pop("name") or default_name(model.target.name, model_id)
                models.add(db, model_id, name, **columns)
                models.make_ready(db, model_id, summary, document)
                receipts.add(db, receipt, model_id)
    return get_model(service, model_id)
