"""The worker processes that `serve` keeps running."""

import logging
import os
import subprocess
import time

from secateur.logs import log
from secateur.settings import Settings
from secateur.worker.child import python_command

RESTART_SECONDS = 1  # at least, between two starts of one worker
STOP_SECONDS = 10


class Trainers:
    def __init__(self, settings: Settings) -> None:
        self._command = [*python_command("secateur.worker", settings), str(os.getpid())]
        self._processes: list[subprocess.Popen[bytes] | None] = [None] * settings.train_workers
        self._started = [-float("inf")] * settings.train_workers

    def keep_running(self) -> None:
        for i, process in enumerate(self._processes):
            if process and process.poll() is None:
                continue
            if time.monotonic() - self._started[i] >= RESTART_SECONDS:
                if process:
                    log("worker died; starting another", logging.WARNING, worker=process.pid)
                self._processes[i] = subprocess.Popen(self._command, stdin=subprocess.DEVNULL)
                self._started[i] = time.monotonic()

    def stop(self) -> None:
        """Each hands its job back."""
        running = list(filter(None, self._processes))
        self._processes = []
        for process in running:
            process.terminate()
        for process in running:
            try:
                process.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
