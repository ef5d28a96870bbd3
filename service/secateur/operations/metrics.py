"""Prometheus metrics. Counters are summed over processes; gauges are read from the store."""

import os
import time
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest, values
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector

from secateur.store import jobs, models
from secateur.store.directory import Store
from secateur.store.signals import WORKERS

_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30, 120)


def share_between_processes(folder: Path) -> None:
    """Keep the counters of this process and of its forks in files, which any of them can sum."""
    os.environ[_FOLDER] = str(folder)
    # The library asks for the process's id at every count, and asking the system is slow.
    process_id = cache(os.getpid)
    os.register_at_fork(after_in_child=process_id.cache_clear)
    values.ValueClass = values.MultiProcessValue(process_id)


class Metrics:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._counted = CollectorRegistry()
        own = None if _FOLDER in os.environ else self._counted
        if own is None:
            MultiProcessCollector(self._counted)

        def counter(name: str, about: str, *labels: str) -> Counter:
            return Counter(f"secateur_{name}_total", about, labels, registry=own)

        requests = counter("http_requests", "Requests answered.", "method", "route", "status")
        seconds = Histogram(
            "secateur_http_request_duration_seconds",
            "From a request's headers to the end of its answer.",
            ["method", "route"],
            registry=own,
            buckets=_SECONDS,
        )
        predictions = counter("predictions", "Rows predicted.", "model", "version")
        unseen = counter(
            "unseen_categories", "Values that training never saw.", "model", "version", "column"
        )
        # Finding a series by its labels costs more than counting in it.
        self._requests, self._seconds = cache(requests.labels), cache(seconds.labels)
        self._predictions, self._unseen = cache(predictions.labels), cache(unseen.labels)

    def count_requests(self, method: str, route: str, status: int, seconds: list[float]) -> None:
        self._requests(method, route, status).inc(len(seconds))
        observe = self._seconds(method, route).observe
        for duration in seconds:
            observe(duration)

    def count_predictions(
        self, name: str, version: int, n_rows: int, unseen: Mapping[str, int]
    ) -> None:
        self._predictions(name, version).inc(n_rows)
        for column, count in unseen.items():
            self._unseen(name, version, column).inc(count)

    def collect(self) -> Iterator[Metric]:
        with self._store.read() as db:
            queued, running = (jobs.count(db, status) for status in jobs.UNFINISHED)
            oldest = jobs.oldest_queued(db)
            stored = models.all_versions(db)
        for family in self._counted.collect():  # less deleted models, whose series cannot be erased
            family.samples = [
                sample
                for sample in family.samples
                if "model" not in (labels := sample.labels)
                or (labels["model"], int(labels["version"])) in stored
            ]
            yield family
        waited = time.time() - oldest["created"] if oldest else 0
        for name, about, value in (
            ("queue_depth", "Jobs that wait for a worker.", queued),
            ("queue_oldest_seconds", "The age of the oldest waiting job.", waited),
            ("jobs_running", "Jobs that a worker holds.", running),
            (
                "train_workers",
                "Workers that are alive.",
                len(self._store.signals.listeners(WORKERS)),
            ),
            (
                "disk_free_bytes",
                "Free space for the data directory.",
                self._store.files.free_bytes(),
            ),
        ):
            yield GaugeMetricFamily(f"secateur_{name}", about, value)

    def exposition(self) -> bytes:
        return generate_latest(self)
