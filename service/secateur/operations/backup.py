"""A backup that is complete and checked, or not there at all."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from secateur.errors import Conflict
from secateur.model import document
from secateur.operations.views import Json
from secateur.store import datasets, models
from secateur.store.backup import copy_store
from secateur.store.database import FILE_NAME, connect
from secateur.store.directory import Store
from secateur.store.files import sweep_temporary, sync, temporary
from secateur.tables.table import Table

PARTIAL = ".secateur-partial-"


def back_up(store: Store, destination: Path) -> Json:
    """Write a data directory that can be served, and count what it holds."""
    destination = destination.resolve()
    if destination.exists() and (destination.is_file() or any(destination.iterdir())):
        raise Conflict("backup_exists", f"{destination} is not empty. Name a new folder.")
    if destination.is_relative_to(store.data_dir.resolve()):
        raise Conflict("backup_inside", "Name a folder outside the data directory.")
    destination.parent.mkdir(parents=True, exist_ok=True)
    # What a killed backup left is swept by the next one.
    sweep_temporary(destination.parent, PARTIAL)
    with temporary(destination.parent, PARTIAL) as partial:
        copy_store(store, partial)
        counts = _open_everything(partial)
        partial.rename(destination)
    sync(destination.parent)
    return counts


def _open_everything(folder: Path) -> Json:
    with closing(connect(folder / FILE_NAME)) as db:
        dataset_ids, model_ids = datasets.all_ids(db), models.ready_ids(db)
        for model_id in model_ids:
            with _checking(model_id):
                document.loads(models.document(db, model_id))
    for dataset_id in dataset_ids:
        with _checking(dataset_id):
            table = Table.open(folder / "datasets" / dataset_id)
            table.rows(max(table.n_rows - 1, 0), 1)
    return {"datasets": len(dataset_ids), "models": len(model_ids)}


@contextmanager
def _checking(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        detail = f"{name} cannot be read, so no backup was made. Delete it and try again: {error}"
        raise Conflict("damaged", detail) from error
