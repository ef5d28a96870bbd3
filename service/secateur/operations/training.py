"""Putting a training job in the queue."""

from contextlib import ExitStack
from functools import partial

import orjson

from secateur.errors import Busy, Invalid
from secateur.model.plan import plan_training
from secateur.operations.datasets import (
    READ_OPTIONS,
    Upload,
    already_made,
    ingest_upload,
    keep,
    opened,
    staged,
)
from secateur.operations.models import default_name
from secateur.operations.service import Service
from secateur.operations.views import Json
from secateur.store import datasets, jobs, models, receipts
from secateur.store.database import Connection
from secateur.store.receipts import Receipt
from secateur.store.signals import WORKERS


def submit(
    service: Service,
    fields: Json,
    sent: Json,
    upload: Upload | None = None,
    receipt: Receipt | None = None,
) -> str:
    """Queue a model and return its id. An upload becomes a dataset only if the job is accepted.

    `fields` is what the training schema loads from `sent`; `like` may supply the required ones.
    """
    if model_id := already_made(service, receipt):
        return model_id
    store = service.store
    request = _effective_request(service, fields, has_file=upload is not None)
    validation_id = request.get("validation", {}).get("dataset")
    store.files.require_room()
    with ExitStack() as stack:
        if upload is None:
            table = stack.enter_context(opened(service, request["dataset"]))
        else:
            with store.read() as db:
                _require_place(service, db)
            read = partial(ingest_upload, service, upload, request)
            table = stack.enter_context(staged(service, read))
        validation_table = None
        if validation_id is not None:
            validation_table = stack.enter_context(opened(service, validation_id))
        plan = plan_training(request, table, validation_table)
        known = {"target": plan.target.name, "task": plan.task, "params": plan.params}

        with store.write() as db:
            if model_id := receipts.find(db, receipt):
                return model_id
            _require_place(service, db)
            for needed in filter(None, (request.get("dataset"), validation_id)):
                datasets.get(db, needed)  # it may have been deleted since it was opened
            if upload is not None:
                request["dataset"] = keep(service, db, table, upload.filename)
            model_id = models.new_id()
            models.add(
                db,
                model_id,
                request.setdefault("name", default_name(plan.target.name, model_id)),
                dataset=request["dataset"],
                validation_dataset=validation_id,
                request=orjson.dumps(sent).decode(),
                effective_request=orjson.dumps(request).decode(),
                plan=orjson.dumps(known).decode(),
            )
            receipts.add(db, receipt, model_id)
        store.signals.notify(WORKERS)
    return model_id


def _require_place(service: Service, db: Connection) -> None:
    if jobs.count(db, "queued") >= service.settings.max_queue:
        raise Busy(
            "queue_full",
            f"{service.settings.max_queue} jobs are waiting, which is the limit. Try again later, "
            "or cancel some.",
        )


def _effective_request(service: Service, fields: Json, has_file: bool) -> Json:
    request = dict(fields)
    if has_file and "dataset" in request:
        raise Invalid("invalid_request", "Send either `file` or `dataset`, not both.")
    if not has_file and (misplaced := [name for name in READ_OPTIONS if name in request]):
        raise Invalid(
            "invalid_request",
            f"`{misplaced[0]}` says how to read a file, and the dataset has been read already. "
            "Give it with the upload.",
        )
    if (like := request.pop("like", None)) is not None:
        earlier = _request_of(service, like)
        if has_file:
            del earlier["dataset"]
        if "params" in request:
            given = request["params"]
            request["params"] = earlier.get("params", {}) | given
            if "search" in earlier:  # which would override a param that is now given
                earlier["search"] = {k: v for k, v in earlier["search"].items() if k not in given}
        request = earlier | request
    if not has_file and "dataset" not in request:
        raise Invalid(
            "invalid_request",
            "dataset: Give a dataset's id, or send the table as the multipart part `file`.",
        )
    if "target" not in request:
        raise Invalid("invalid_request", "target: Give the name of the column to predict.")
    return request


def _request_of(service: Service, ref: str) -> Json:
    with service.store.read() as db:
        text = models.get(db, ref)["effective_request"]
    if text is None:
        raise Invalid("invalid_request", f"like: {ref!r} was imported, so it has no request.")
    return dict(orjson.loads(text))
