"""The child process that trains. It never opens the database.

It reads one JSON job at a time from a socket, and answers with JSON messages: any number of
`progress`, then a `problem`, or `done` followed by the summary and the document.
"""

import os
import sys
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import orjson

from secateur import logs
from secateur.errors import Invalid, Problem
from secateur.model.warm_up import warm_up
from secateur.settings import Settings
from secateur.worker.job import run_job
from secateur.worker.kernels import announce_compiling

PROGRESS_SECONDS = 0.1


class Reporter:
    """Sends one job's messages, from any thread."""

    def __init__(self, parent: Connection) -> None:
        self._parent = parent
        self._lock = threading.Lock()
        self._stage, self._sent = "", 0.0

    def send(self, kind: str, value: Any = None, *parts: bytes) -> None:
        with self._lock:
            for message in (orjson.dumps([kind, value]), *parts):
                self._parent.send_bytes(message)

    def progress(self, stage: str, fraction: float) -> None:
        now = time.monotonic()
        if stage != self._stage or now - self._sent >= PROGRESS_SECONDS:
            self._stage, self._sent = stage, now
            self.send("progress", [stage, float(fraction)])


def _serve_job(settings: Settings, job: dict[str, Any], reporter: Reporter) -> None:
    try:
        reporter.progress("training", 0)
        reporter.send("done", None, *run_job(settings, job, reporter.progress))
        return
    except Problem as error:
        problem = error
    except MemoryError:
        problem = Invalid("out_of_memory", "Training needs more memory than the machine has.")
    except Exception as error:
        logs.log_exception("training failed", model=job["id"])
        problem = Problem(
            "internal_error",
            f"Training failed with an unexpected {type(error).__name__}. The worker's log has "
            "the traceback under this model's id.",
        )
    reporter.send("problem", problem.body())


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # the parent never writes, so this returns when it dies
    os._exit(0)


def main() -> None:
    settings = Settings.from_dict(orjson.loads(sys.argv[1]))
    parent = Connection(int(sys.argv[2]))
    logs.configure(settings.log_level)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(OSError):  # short of memory, Linux should end this process and not the service
        Path("/proc/self/oom_score_adj").write_text("1000")
    announce_compiling()
    warm_up()
    with suppress(EOFError, ConnectionError):
        Reporter(parent).send("warm")
        while True:
            _serve_job(settings, orjson.loads(parent.recv_bytes()), Reporter(parent))


if __name__ == "__main__":
    main()
