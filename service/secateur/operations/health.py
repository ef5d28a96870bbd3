"""Whether this process should be sent requests."""

from secateur.errors import Unavailable
from secateur.operations.service import Service
from secateur.store.database import FILE_NAME, MIGRATIONS, schema_version


def check_ready(service: Service) -> None:
    """Raises `Unavailable`. A full disk or a missing worker does not, since predictions go on."""
    if service.draining:
        raise Unavailable("draining", "The service is shutting down.")
    store = service.store
    # An open connection would go on reading a file that has been removed.
    if not ((store.data_dir / FILE_NAME).is_file() and store.files.datasets.is_dir()):
        raise Unavailable("database_unavailable", "The data directory is missing or incomplete.")
    with store.read() as db:
        if schema_version(db) != len(MIGRATIONS):
            raise Unavailable("schema_changed", "Another release has migrated the database.")
