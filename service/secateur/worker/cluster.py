"""The engine's runner on a Dask cluster. Only a worker given `--dask` imports this."""

import logging
import pickle
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import joblib
from distributed import Client, Future, KilledWorker
from distributed.comm.core import FatalCommClosedError

from secateur import logs
from secateur.errors import Problem, Unavailable

_UNLIMITED_WORKER = 8 << 30  # assumed of a worker that states no memory limit
_RESULTS_AT_ONCE = 16
# How Dask refuses a malformed address, and TLS settings that are absent or do not fit.
_WRONG_SETTINGS = ValueError, TypeError, RuntimeError, FileNotFoundError, FatalCommClosedError


def _pack(value: Any) -> bytes:
    """Dask would search arguments for its own keys, and could hand back read-only arrays."""
    return pickle.dumps(value, protocol=4)


def _keep(call: bytes, *held: Any) -> Any:
    function, arguments = pickle.loads(call)
    return function(*held, *arguments)


def _run(call: bytes, *held: Any) -> bytes:
    return _pack(_keep(call, *held))


class Cluster:
    """A Runner whose tasks read the dataset's file, so Dask can redo any that a worker loses."""

    def __init__(self, client: Client, workers: list[dict[str, Any]]) -> None:
        self._client = client
        self.n_threads = sum(worker["nthreads"] for worker in workers)
        # A worker also holds its shards, and Dask starts to spill at 60% of the limit.
        shares = ((w["memory_limit"] or _UNLIMITED_WORKER) // w["nthreads"] for w in workers)
        self.task_bytes: int | None = min(shares) // 5

    def _submit(
        self,
        wrapper: Callable[..., Any],
        function: Callable[..., Any],
        calls: Iterable[tuple[Any, ...]],
    ) -> tuple[list[Any], int]:
        futures, n_bytes = [], 0
        for arguments in calls:
            held = arguments[: isinstance(arguments[0], Future)]
            call = _pack((function, arguments[len(held) :]))
            n_bytes += len(call)
            futures.append(self._client.submit(wrapper, call, *held, pure=False))
        return futures, n_bytes

    def map(self, function: Callable[..., Any], calls: Iterable[tuple[Any, ...]]) -> Iterator[Any]:
        futures, sent = self._submit(_run, function, calls)
        n_tasks, received = len(futures), 0
        while futures:
            results, futures = (
                self._client.gather(futures[:_RESULTS_AT_ONCE]),
                futures[_RESULTS_AT_ONCE:],
            )
            received += sum(map(len, results))
            if not futures:
                _log_round(function, n_tasks, sent + received)
            yield from map(pickle.loads, results)

    def keep(self, function: Callable[..., Any], calls: Iterable[tuple[Any, ...]]) -> list[Any]:
        futures, sent = self._submit(_keep, function, calls)
        _log_round(function, len(futures), sent)
        return futures

    def for_joblib(self) -> AbstractContextManager[Any]:
        return joblib.parallel_config(
            "dask", n_jobs=-1, client=self._client, wait_for_workers_timeout=0
        )


def _log_round(function: Callable[..., Any], n_tasks: int, n_bytes: int) -> None:
    logs.log("dask round", logging.DEBUG, task=function.__name__, tasks=n_tasks, bytes=n_bytes)


class _Client(Client):
    def start(self, **options: Any) -> None:
        """Left to the garbage collector, a failed client can deadlock the next one's start."""
        try:
            super().start(**options)
        except Exception:
            self.close()
            self._loop_runner.stop()  # `close` leaves its thread running after a timeout
            raise


class _Link:
    """A client, and a watch on whether the cluster can still work."""

    def __init__(
        self, address: str, patience: float, progress: Callable[[str, float], None]
    ) -> None:
        self.address, self.patience, self._progress = address, patience, progress
        self.failure: Problem | None = None
        self.done = threading.Event()
        self.stage = ("preparing", 0.0)
        progress("waiting for the Dask scheduler", 0)
        try:
            self.client = _Client(address, timeout=patience, set_as_default=False)
        except _WRONG_SETTINGS as error:
            raise Unavailable(
                "no_dask_scheduler",
                f"The Dask scheduler at {address} cannot be used: {str(error).rstrip('.')}. "
                "Check --dask, and the worker's TLS settings.",
            ) from None
        except OSError:
            raise self._no_scheduler() from None

    def _no_scheduler(self) -> Problem:
        return Unavailable(
            "no_dask_scheduler",
            f"The Dask scheduler at {self.address} gave no answer for {self.patience:g} s. "
            "Start it, or run the worker without --dask.",
        )

    def progress(self, stage: str, fraction: float) -> None:
        self.stage = stage, fraction
        self._progress(stage, fraction)

    def workers(self) -> list[dict[str, Any]]:
        """The cluster's workers, once there is one."""
        deadline, waited = time.monotonic() + self.patience, False
        while not self.done.is_set():
            try:
                found = list(
                    self.client.sync(self.client.scheduler.identity, n_workers=-1)[
                        "workers"
                    ].values()
                )
            except (OSError, AttributeError):  # a client that has lost its scheduler drops it
                raise self._no_scheduler() from None
            if found:
                if waited:
                    self._progress(*self.stage)
                return found
            if time.monotonic() > deadline:
                raise Unavailable(
                    "no_dask_workers",
                    f"The Dask scheduler at {self.address} had no workers for {self.patience:g} s. "
                    "Start some with `dask worker`, or run the worker without --dask.",
                )
            self._progress("waiting for Dask workers", self.stage[1])
            waited = True
            self.done.wait(0.2)
        return []

    def watch(self) -> None:
        """Dask would wait for workers for ever; closing the client ends the wait."""
        try:
            while not self.done.wait(1):
                self.workers()
        except Problem as problem:
            self.failure = problem
            self.client.close()


@contextmanager
def connect(
    address: str, patience: float, progress: Callable[[str, float], None]
) -> Iterator[tuple[Cluster, Callable[[str, float], None]]]:
    """The runner, and the `progress` to use with it. A lost cluster becomes a Problem."""
    warnings.filterwarnings("ignore", "Sending large graph")  # row lists are meant to travel
    link = _Link(address, patience, progress)
    watcher = threading.Thread(target=link.watch, daemon=True)
    try:
        cluster = Cluster(link.client, link.workers())
        watcher.start()
        yield cluster, link.progress
    except Problem:
        raise
    except KilledWorker:
        detail = "A task ended several Dask workers in turn. They probably need more memory."
        raise Unavailable("dask_workers_died", detail) from None
    except FileNotFoundError:
        detail = (
            "A Dask worker cannot find the dataset. Mount the data directory on every machine, "
            "at the same path."
        )
        raise Unavailable("dataset_not_shared", detail) from None
    except Exception:
        if link.failure is None:
            link.workers()  # names the cause, if that is a lost scheduler
            raise
        raise link.failure from None
    finally:
        link.done.set()
        link.client.close()
