"""Models in memory, ready to predict."""

import threading
import time
from dataclasses import dataclass

import numpy as np

from secateur.errors import Conflict
from secateur.model import document
from secateur.model.model import Model
from secateur.model.predict import Predictor
from secateur.store import models
from secateur.store.cache import FreshCache
from secateur.store.database import Row
from secateur.store.directory import Store


@dataclass(slots=True)
class Loaded:
    id: str
    name: str
    version: int
    model: Model
    predictor: Predictor
    n_bytes: int
    last_used: float = 0


def require_ready(row: Row) -> Row:
    if row["status"] != "ready":
        raise Conflict(
            "model_not_ready",
            f"Model {row['name']}:{row['version']} is {row['status']}, not ready. "
            f"GET /v1/models/{row['id']}?wait=30 gives its outcome.",
        )
    return row


class LoadedModels:
    """A ready model never changes, so it stays until memory is short; references to it do not."""

    def __init__(self, store: Store, max_bytes: int) -> None:
        self._store = store
        self._max_bytes = max_bytes
        self._n_bytes = 0
        self._refs = FreshCache(store.database, self._resolve)
        self._models: dict[str, Loaded] = {}
        self._loading = threading.Lock()

    def peek(self, ref: str) -> Loaded | None:
        """The model, if that takes neither the database nor any loading."""
        row = self._refs.peek(ref)
        if row is None or (loaded := self._models.get(row[0])) is None:
            return None
        loaded.last_used = time.monotonic()
        return loaded

    def get(self, ref: str) -> Loaded:
        row = self._refs.get(ref)
        if (loaded := self._models.get(row["id"])) is None:
            with self._loading:
                loaded = self._models.get(row["id"]) or self._load(row)
        loaded.last_used = time.monotonic()
        return loaded

    def _resolve(self, ref: str) -> Row:
        with self._store.read() as db:
            return require_ready(models.resolve(db, ref))

    def _load(self, row: Row) -> Loaded:
        with self._store.read() as db:
            data = models.document(db, row["id"])
        model = document.loads(data)
        predictor = Predictor(model)
        # Whatever is prepared on first use is prepared here, and not on the event loop.
        predictor.predict(np.full((len(model.columns), 1), np.nan))
        size = _estimated_bytes(model, len(data))
        while self._models and self._n_bytes + size > self._max_bytes:
            oldest = min(self._models.values(), key=lambda loaded: loaded.last_used)
            self._n_bytes -= self._models.pop(oldest.id).n_bytes
        self._n_bytes += size
        loaded = Loaded(row["id"], row["name"], row["version"], model, predictor, size)
        self._models[loaded.id] = loaded
        return loaded


def _estimated_bytes(model: Model, n_document_bytes: int) -> int:
    """A little above what tracemalloc shows once every leaf has answered."""
    answers = 300 * len(model.tree) + 50 * model.tree.value.size
    columns = sum(400 + 250 * len(column.categories) for column in model.inputs)
    return 25_000 + 2 * n_document_bytes + answers + columns
