"""Where the engine's tasks run."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import Any, Protocol

import joblib


class Runner(Protocol):
    n_threads: int
    # The most memory that one task may fill with rows; None where tasks share this process.
    task_bytes: int | None

    def map(self, function: Callable[..., Any], calls: Iterable[tuple[Any, ...]]) -> Iterator[Any]:
        """The results, in order. A task may run more than once."""

    def keep(self, function: Callable[..., Any], calls: Iterable[tuple[Any, ...]]) -> list[Any]:
        """Like `map`, but the results stay where they are. Pass the handles to later tasks."""

    def for_joblib(self) -> AbstractContextManager[Any]:
        """Within this, joblib sends its work here."""


class Threads:
    """Threads of this process; the kernels release the interpreter's lock."""

    task_bytes: int | None = None

    def __init__(self, n_threads: int | None = None) -> None:
        self.n_threads = n_threads or joblib.cpu_count()
        self._pool = ThreadPoolExecutor(self.n_threads)

    def map(self, function: Callable[..., Any], calls: Iterable[tuple[Any, ...]]) -> Iterator[Any]:
        calls = list(calls)
        run = map if len(calls) == 1 or self.n_threads == 1 else self._pool.map
        return run(lambda arguments: function(*arguments), calls)

    def keep(self, function: Callable[..., Any], calls: Iterable[tuple[Any, ...]]) -> list[Any]:
        return list(self.map(function, calls))

    def for_joblib(self) -> AbstractContextManager[Any]:
        return joblib.parallel_config("threading", n_jobs=self.n_threads)
