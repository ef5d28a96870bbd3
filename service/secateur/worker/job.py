"""One job's work: from its row to a model that is ready to store."""

from collections.abc import Callable
from typing import Any

import orjson

from secateur.model.train import train
from secateur.operations.stored import stored_form
from secateur.settings import Settings
from secateur.tables.table import Table


def run_job(
    settings: Settings, job: dict[str, Any], progress: Callable[[str, float], None]
) -> tuple[bytes, bytes]:
    """`job` is a row of `store.jobs.claim`. Returns the model's summary and its document."""
    table, validation_table = (
        job[role] and Table.open(settings.data_dir.absolute() / "datasets" / job[role])
        for role in ("dataset", "validation_dataset")
    )
    request = orjson.loads(job["effective_request"])
    if not settings.dask or table.n_rows < settings.dask_min_rows:
        return stored_form(train(request, table, validation_table, progress))
    from secateur.worker.cluster import connect

    with connect(settings.dask, settings.dask_wait_seconds, progress) as (cluster, progress):
        return stored_form(train(request, table, validation_table, progress, cluster))
