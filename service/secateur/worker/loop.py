"""A worker: it hands one job at a time to its child, and watches over it."""

import logging
import os
import signal
import time
from dataclasses import dataclass
from typing import Any

import psutil

from secateur.errors import Invalid, StorageFull, Unavailable
from secateur.logs import log
from secateur.settings import MB, Settings
from secateur.store.directory import Store
from secateur.store.signals import WORKERS, Listener
from secateur.worker.child import Child, cause_of_death
from secateur.worker.queue import Queue

BUSY_TICK_SECONDS = 0.1  # how often a job's limits are checked
IDLE_TICK_SECONDS = 0.5
PROGRESS_SECONDS = 0.2  # so a quick job writes no progress at all
MAX_FAILED_STARTS = 5


@dataclass
class Running:
    id: str
    started: float
    written: float  # when the lease was last renewed
    progress: tuple[str, float] = ("starting", 0.0)
    written_progress: tuple[str, float] = ("starting", 0.0)


class Worker:
    def __init__(self, settings: Settings, store: Store, listener: Listener) -> None:
        self._settings = settings
        self._store = store
        self._listener = listener
        self._queue = Queue(store, listener.name, settings.lease_seconds)
        self._memory_mb = settings.job_memory_mb or 0.8 * psutil.virtual_memory().total / MB
        self._child = Child(settings)
        self._job: Running | None = None
        self._failed_starts = 0
        self._needs_room = False

    def step(self) -> None:
        """Do what there is to do, then wait for news or for the next tick."""
        try:
            while message := self._child.receive():
                self._handle(*message)
            if self._job:
                self._watch(self._job)
            if not self._job:
                self._queue.recover()
                self._take_job()
        except (StorageFull, Unavailable) as problem:
            # The lease of a job that could not be recorded runs out, which costs no attempt.
            log(problem.detail, logging.ERROR, code=problem.code)
            self._needs_room = isinstance(problem, StorageFull)
        tick = BUSY_TICK_SECONDS if self._job else IDLE_TICK_SECONDS
        self._listener.wait(tick, self._child.pipe.fileno())

    def stop(self) -> None:
        self._child.kill()
        if self._job:
            self._queue.hand_back(self._job.id)

    def _take_job(self) -> None:
        self._needs_room = self._needs_room and not self._store.files.has_room()
        if self._child.is_warm and not self._needs_room and (job := self._queue.claim()):
            self._child.start_job(job)
            self._job = Running(job["id"], now := time.monotonic(), now)
            log("job started", model=job["id"])

    def _handle(self, kind: str, value: Any) -> None:
        job = self._job
        if kind == "warm":
            self._child.is_warm, self._failed_starts = True, 0
        elif kind == "died":
            self._bury(job, value)
        elif job and kind == "progress":
            job.progress = tuple(value)
        elif job:
            self._job = None
            self._queue.finish(job.id, *value) if kind == "done" else self._queue.fail(
                job.id, value
            )

    def _bury(self, job: Running | None, exit_code: int) -> None:
        if not self._child.is_warm and exit_code > 0:
            self._failed_starts += 1
            if self._failed_starts >= MAX_FAILED_STARTS:
                raise SystemExit("The training process cannot start. Its errors are above.")
        self._replace_child()
        if job and exit_code == -signal.SIGTERM:
            self._queue.hand_back(job.id)
        elif job:
            self._queue.record_death(job.id, cause_of_death(exit_code))

    def _replace_child(self) -> None:
        self._child.kill()
        self._child, self._job = Child(self._settings), None

    def _watch(self, job: Running) -> None:
        now = time.monotonic()
        if not self._queue.holds(job.id):
            self._replace_child()
            log("job stopped", model=job.id)
        elif problem := self._exceeded_limit(now - job.started):
            self._replace_child()
            self._queue.fail(job.id, problem.body())
        else:
            has_news = job.progress != job.written_progress
            due = PROGRESS_SECONDS if has_news else self._settings.lease_seconds / 4
            if now - job.written >= due:
                self._queue.renew(job.id, *job.progress)
                job.written, job.written_progress = now, job.progress

    def _exceeded_limit(self, seconds: float) -> Invalid | None:
        advice = "Use fewer rows, columns or folds, or have the operator raise"
        if seconds > (limit := self._settings.job_seconds):
            detail = f"Training passed its time limit of {limit:g} s. {advice} --job-seconds."
            return Invalid("time_limit", detail)
        if seconds >= BUSY_TICK_SECONDS and self._child.memory_bytes() > self._memory_mb * MB:
            detail = f"Training passed its memory limit of {self._memory_mb:,.0f} MB."
            return Invalid("memory_limit", f"{detail} {advice} --job-memory-mb.")
        return None


def work(settings: Settings, parent: int | None = None) -> None:
    """Run jobs until SIGTERM or SIGINT, or until the process `parent` is gone."""
    signals: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda number, _: signals.append(number))
    store = Store(settings.data_dir, settings.disk_reserve_mb)
    with store.signals.listen(WORKERS) as listener:
        worker = Worker(settings, store, listener)
        log("worker started")
        while not signals and parent in (None, os.getppid()):
            worker.step()
        worker.stop()
    store.close()
