"""One worker's side of the queue: claiming a job, keeping its lease, recording how it ended."""

import logging
from collections.abc import Callable
from typing import Any

from secateur.logs import log
from secateur.store import jobs, models
from secateur.store.database import Connection
from secateur.store.directory import Store
from secateur.store.signals import WORKERS


class Queue:
    """Every write is dropped if the worker no longer holds the job."""

    def __init__(self, store: Store, worker: str, lease_seconds: float) -> None:
        self._store = store
        self._worker = worker
        self._lease_seconds = lease_seconds

    def claim(self) -> dict[str, Any] | None:
        with self._store.read() as db:
            if jobs.oldest_queued(db) is None:
                return None
        # A claim that a power cut undoes leaves the job queued, which is where it belongs.
        with self._store.write(durable=False) as db:
            job = jobs.claim(db, self._worker, self._lease_seconds)
        return None if job is None else dict(job)

    def holds(self, model_id: str) -> bool:
        with self._store.read() as db:
            return jobs.holds(db, self._worker, model_id)

    def renew(self, model_id: str, stage: str, fraction: float) -> None:
        with self._store.write(durable=False) as db:
            jobs.renew(db, self._worker, model_id, self._lease_seconds, stage, fraction)

    def finish(self, model_id: str, summary: bytes, document: bytes) -> None:
        self._release(model_id, "job ready", models.make_ready, summary, document)

    def fail(self, model_id: str, problem: dict[str, Any]) -> None:
        self._release(model_id, f"job failed: {problem['code']}", jobs.end, problem)

    def hand_back(self, model_id: str) -> None:
        self._release(model_id, "job handed back", jobs.hand_back)

    def record_death(self, model_id: str, cause: str) -> None:
        self._release(model_id, f"job interrupted: {cause}", jobs.record_death, cause)

    def _release(self, model_id: str, event: str, write: Callable[..., None], *values: Any) -> None:
        is_ready = write is models.make_ready
        with self._store.write(invalidates=is_ready) as db:
            if not jobs.holds(db, self._worker, model_id):
                return
            write(db, model_id, *values)
        self._store.signals.notify(model_id)
        if not is_ready:
            self._store.signals.notify(WORKERS)
        log(event, model=model_id)

    def recover(self) -> None:
        """Take back the jobs of workers that have died or let their lease run out."""
        with self._store.read() as db:
            if not self._abandoned(db):
                return
        with self._store.write() as db:
            abandoned = self._abandoned(db)
            for model_id, is_alive in abandoned.items():
                if is_alive:
                    jobs.hand_back(db, model_id)
                else:
                    jobs.record_death(db, model_id, "its worker died")
        for model_id in abandoned:
            self._store.signals.notify(model_id)
            log("job recovered", logging.WARNING, model=model_id)

    def _abandoned(self, db: Connection) -> dict[str, bool]:
        """Whether each abandoned job's worker is still alive."""
        running = jobs.running(db)
        living = self._store.signals.listeners(WORKERS) if running else []
        return {
            job["id"]: job["worker"] in living
            for job in running
            if job["worker"] not in living or job["is_overdue"]
        }
