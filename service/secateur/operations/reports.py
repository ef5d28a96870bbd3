"""What can be asked of a ready model: its tree, its rules, its exports, and how it fares."""

import orjson

from secateur import exports
from secateur.errors import Conflict, NotFound
from secateur.model import describe
from secateur.model.candidates import candidates
from secateur.model.evaluate import evaluate
from secateur.operations.datasets import opened
from secateur.operations.loaded import Loaded
from secateur.operations.preview import at_size
from secateur.operations.service import Service
from secateur.operations.views import Json
from secateur.store import models


def _about(loaded: Loaded) -> Json:
    return {"model": loaded.id, "version": loaded.version}


def tree(service: Service, ref: str) -> Json:
    loaded = service.loaded.get(ref)
    return {**_about(loaded), "nodes": describe.tree_nodes(loaded.model)}


def pruning(service: Service, ref: str) -> Json:
    loaded = service.loaded.get(ref)
    return {**_about(loaded), "steps": describe.pruning_steps(loaded.model)}


def evaluation(service: Service, ref: str, dataset: str, absent: str = "error") -> Json:
    loaded = service.loaded.get(ref)
    with opened(service, dataset) as table:
        report = evaluate(loaded.model, table, absent == "missing")
    return {**_about(loaded), "dataset": dataset, **report}


def split_candidates(service: Service, ref: str, node: int, leaves: int | None = None) -> Json:
    loaded = at_size(service, ref, leaves)
    with service.store.read() as db:
        row = models.get(db, loaded.id)
    needs = "Candidates are worked out from the training dataset"
    if row["dataset"] is None:
        raise Conflict("dataset_deleted", f"{needs}, and an imported model has none here.")
    request = orjson.loads(row["effective_request"])
    try:
        with opened(service, row["dataset"]) as table:
            return {**_about(loaded), **candidates(loaded.model, request, table, node)}
    except NotFound as error:
        if error.code != "dataset_not_found":
            raise
        raise Conflict("dataset_deleted", f"{needs}, which has been deleted.") from None


def rules(loaded: Loaded, format: str = "json", **options: str | None) -> exports.Rendered:
    return exports.render_rules(loaded.model, _origin(loaded), format, **options)


def export(loaded: Loaded, format: str = "secateur") -> exports.Rendered:
    return exports.render_export(loaded.model, _origin(loaded), format)


def versions(service: Service, name: str) -> list[int]:
    with service.store.read() as db:
        return models.ready_versions(db, name)


def _origin(loaded: Loaded) -> exports.Origin:
    return exports.Origin(loaded.id, loaded.name, loaded.version)
