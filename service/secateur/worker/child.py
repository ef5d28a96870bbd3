"""A worker's handle on its training process."""

import os
import signal
import subprocess
import sys
from multiprocessing.connection import Pipe
from typing import Any

import orjson
import psutil

from secateur.settings import Settings


def python_command(module: str, settings: Settings) -> list[str]:
    """Runs one of this package's modules. `-P` keeps the current folder out of its imports."""
    return [sys.executable, "-P", "-m", module, orjson.dumps(settings.for_worker()).decode()]


class Child:
    """Started ahead of any job, so that its imports and kernels are loaded when one comes."""

    def __init__(self, settings: Settings) -> None:
        self.pipe, theirs = Pipe()
        with theirs:
            command = python_command("secateur.worker.trainer", settings)
            self._process = subprocess.Popen(
                [*command, str(theirs.fileno())],
                # After one small product, BLAS's threads would spin on the cores that grow trees.
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
                stdin=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # a Ctrl-C is for the worker to handle
            )
        self.pid = self._process.pid
        self.is_warm = False

    def receive(self) -> tuple[str, Any] | None:
        """The next of the messages that `trainer` lists, if one has come; ("died", signal)."""
        try:
            if not self.pipe.poll():
                return None
            kind, value = orjson.loads(self.pipe.recv_bytes())
            if kind == "done":
                value = self.pipe.recv_bytes(), self.pipe.recv_bytes()
            return kind, value
        except (EOFError, OSError):
            return "died", self._process.wait()

    def start_job(self, job: dict[str, Any]) -> None:
        try:
            self.pipe.send_bytes(orjson.dumps(job))
        except ConnectionError:
            self._process.kill()  # `receive` reports it

    def memory_bytes(self) -> int:
        """What it holds apart from mapped files, which the system can drop and read again."""
        try:
            memory = psutil.Process(self.pid).memory_info()
        except psutil.Error:
            return 0
        return int(memory.rss - getattr(memory, "shared", 0))

    def kill(self) -> None:
        self._process.kill()
        self._process.communicate()
        self.pipe.close()


def cause_of_death(exit_code: int) -> str:
    if exit_code < 0:
        return f"its process was ended by signal {-exit_code} ({signal.strsignal(-exit_code)})"
    return f"its process exited with code {exit_code}"
