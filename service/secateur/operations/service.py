"""What every operation works on."""

import threading

from secateur.operations.keys import Keyring
from secateur.operations.loaded import LoadedModels
from secateur.operations.metrics import Metrics
from secateur.settings import MB, Settings
from secateur.store.directory import Store
from secateur.tables.options import Limits


class Service:
    """One process's settings, store, caches and metrics. Its threads share it."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(settings.data_dir, settings.disk_reserve_mb)
        self.limits = Limits(
            max_bytes=int(settings.max_upload_mb * MB),
            max_rows=settings.max_rows,
            max_columns=settings.max_columns,
        )
        self.keyring = Keyring(self.store, settings)
        self.loaded = LoadedModels(self.store, int(settings.model_cache_mb * MB))
        self.metrics = Metrics(self.store)
        self.draining = False  # set on SIGTERM: waits end, and the readiness check fails
        self.large_reads = threading.Semaphore(2)

    def close(self) -> None:
        self.store.close()
