"""Adding, reading and deleting datasets."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, fields
from functools import partial
from importlib import resources
from pathlib import Path
from typing import Any

from secateur.errors import Conflict, NotFound, suggestion
from secateur.operations.service import Service
from secateur.operations.views import DEFAULT_LIMIT, Json, page, timestamp
from secateur.settings import MB
from secateur.store import datasets, jobs, receipts
from secateur.store.database import Connection, Row
from secateur.store.receipts import Receipt
from secateur.tables.ingest import ingest
from secateur.tables.options import ReadOptions
from secateur.tables.sources import ingest_query
from secateur.tables.table import Table

READ_OPTIONS = [field.name for field in fields(ReadOptions)]
EXAMPLE = resources.files("secateur") / "examples" / "churn.csv"  # offered by an empty service
MAX_CELLS_A_PAGE = 1_000_000


@dataclass(frozen=True)
class Upload:
    path: Path
    filename: str | None = None


def read_options(request: Json) -> ReadOptions:
    return ReadOptions(**{name: request[name] for name in READ_OPTIONS if name in request})


def turn_to_read(service: Service, upload: Upload) -> AbstractContextManager[Any]:
    """Large files are read a few at a time, since each takes memory in proportion to its size."""
    return service.large_reads if upload.path.stat().st_size > 16 * MB else nullcontext()


def ingest_upload(service: Service, upload: Upload, request: Json, destination: Path) -> Table:
    with turn_to_read(service, upload):
        return ingest(upload.path, destination, read_options(request), service.limits)


@contextmanager
def staged(service: Service, read: Callable[[Path], Table]) -> Iterator[Table]:
    """A table that `read` makes in scratch space. It goes with the block, unless it is kept."""
    files = service.store.files
    files.require_room()
    with files.scratch() as folder:
        table = read(folder / "table")
        files.require_room()
        yield table


def keep(service: Service, db: Connection, table: Table, name: str | None) -> str:
    """Make a staged table a dataset, as the last step of a transaction."""
    dataset_id = datasets.new_id()
    datasets.add(db, dataset_id, name)
    service.store.files.keep_dataset(table.path, dataset_id)
    return dataset_id


def already_made(service: Service, receipt: Receipt | None) -> str | None:
    """Spares a retried request its work. The transaction that creates must ask again."""
    if receipt is None:
        return None
    with service.store.read() as db:
        return receipts.find(db, receipt)


def add_dataset(
    service: Service, upload: Upload, request: Json, receipt: Receipt | None = None
) -> Json:
    """`request` holds the upload's options and its `name`."""
    read = partial(ingest_upload, service, upload, request)
    return _add(service, read, request.get("name", upload.filename), receipt)


def add_query(service: Service, source: str, request: Json, receipt: Receipt | None = None) -> Json:
    """A dataset from `request["query"]`, run on one of the operator's databases."""
    urls = service.settings.sources
    if source not in urls:
        raise NotFound(
            "source_not_found",
            f"No source is named {source[:100]!r}.{suggestion(source, urls)} GET /v1/sources "
            "lists those that the operator has set with --source.",
        )

    def read(destination: Path) -> Table:
        bounds = service.limits, service.settings.query_seconds
        return ingest_query(
            urls[source], request["query"], destination, read_options(request), *bounds
        )

    return _add(service, read, request.get("name", source), receipt)


def list_sources(service: Service) -> Json:
    return {"items": [{"name": name} for name in service.settings.sources], "next": None}


def _add(
    service: Service, read: Callable[[Path], Table], name: str | None, receipt: Receipt | None
) -> Json:
    if (dataset_id := already_made(service, receipt)) is None:
        with staged(service, read) as table, service.store.write() as db:
            if (dataset_id := receipts.find(db, receipt)) is None:
                dataset_id = keep(service, db, table, name)
                receipts.add(db, receipt, dataset_id)
    return get_dataset(service, dataset_id)


def _row(service: Service, dataset_id: str) -> Row:
    with service.store.read() as db:
        return datasets.get(db, dataset_id)


@contextmanager
def opened(service: Service, dataset_id: str) -> Iterator[Table]:
    """A dataset's table. Raises `NotFound`, also if the dataset is deleted during the block."""
    _row(service, dataset_id)
    try:
        yield Table.open(service.store.files.datasets / dataset_id)
    except FileNotFoundError:
        _row(service, dataset_id)
        raise


def _view(service: Service, row: Row) -> Json:
    with opened(service, row["id"]) as table:
        return {
            "id": row["id"],
            "name": row["name"],
            "created": timestamp(row["created"]),
            "rows": table.n_rows,
            "columns": table.describe(),
            "notes": table.notes,
        }


def get_dataset(service: Service, dataset_id: str) -> Json:
    return _view(service, _row(service, dataset_id))


def list_datasets(service: Service, limit: int = DEFAULT_LIMIT, after: str | None = None) -> Json:
    def view(row: Row) -> Json | None:
        try:
            return _view(service, row)
        except NotFound:
            return None

    with service.store.read() as db:
        return page(partial(datasets.newest, db), view, limit, after)


def dataset_rows(service: Service, dataset_id: str, offset: int = 0, limit: int = 100) -> Json:
    """A page may be cut short on a very wide table; `next` is the offset that follows it."""
    with opened(service, dataset_id) as table:
        rows = table.rows(offset, min(limit, max(1, MAX_CELLS_A_PAGE // len(table.names))))
        end = offset + len(rows)
        return {"rows": rows, "next": end if end < table.n_rows else None}


def delete_dataset(service: Service, dataset_id: str) -> None:
    service.store.files.make_room_to_delete()
    with service.store.write() as db:
        datasets.get(db, dataset_id)
        if waiting := jobs.needing(db, dataset_id):
            raise Conflict(
                "dataset_in_use",
                f"Model {waiting[0]} is not finished and needs this dataset. Wait, or cancel it.",
                models=waiting,
            )
        datasets.delete(db, dataset_id)
    service.store.files.remove_dataset(dataset_id)
