"""Trying a model out. Nothing here is stored, or counted among its predictions."""

from dataclasses import replace

import numpy as np
import orjson

from secateur.engine.tree import Floats
from secateur.model.predict import Predictor
from secateur.model.prune import prune
from secateur.operations.datasets import opened
from secateur.operations.loaded import Loaded
from secateur.operations.service import Service
from secateur.operations.views import Json


def at_size(service: Service, ref: str, leaves: int | None) -> Loaded:
    """The model as pruning it to `leaves` would save it; as it is, if that is None."""
    loaded = service.loaded.get(ref)
    if leaves is None or (model := prune(loaded.model, leaves)) is loaded.model:
        return loaded
    return replace(loaded, model=model, predictor=Predictor(model))


def try_row(loaded: Loaded, body: Json) -> Json:
    """The explained prediction for the first row of a `body` of `columns` and `data`."""
    values = loaded.predictor.reader.compact(body["columns"], body["data"][:1], False)
    items, _ = loaded.predictor.predict(values, explain=True)
    return dict(orjson.loads(orjson.dumps(items[0])))


def sampled_answers(
    service: Service, loaded: Loaded, dataset: str, most: int
) -> tuple[Floats, Floats]:
    """The predicted and actual numbers of a fixed sample of a regression's own dataset."""
    with opened(service, dataset) as table:
        rows = np.random.default_rng(0).choice(table.n_rows, min(most, table.n_rows), False)
        columns = [loaded.model.target, *loaded.model.columns]
        values = np.array([table.values[table.index(c.name), rows] for c in columns])
    values = np.ascontiguousarray(values[:, ~np.isnan(values[0])])
    return loaded.predictor.arrays(values[1:]).prediction, values[0]
