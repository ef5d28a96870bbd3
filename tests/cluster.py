"""A real Dask scheduler and workers, as processes on loopback, for tests and benchmarks."""

import os
import subprocess
import sys
import tempfile

import psutil

from tests.live import free_port


class DaskCluster:
    def __init__(self, memory_limit="4GB"):
        self.port, self.memory_limit = free_port(), memory_limit
        self.address = f"tcp://127.0.0.1:{self.port}"
        self._folder = tempfile.TemporaryDirectory(prefix="secateur-dask-")
        self.scheduler, self.workers = None, []

    def __enter__(self):
        self.scheduler = self._spawn("scheduler", f"--port={self.port}")
        return self

    def __exit__(self, *_):
        for process in [*self.workers, self.scheduler]:
            if process.poll() is None:
                process.kill()
            process.wait()
        self._folder.cleanup()

    def _spawn(self, *command):
        private = ["--host=127.0.0.1", "--dashboard-address=127.0.0.1:0", "--no-dashboard"]
        return psutil.Popen(
            [sys.executable, "-m", "dask", *command, *private],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            # Dask's nanny, which these workers do without, sets the last one.
            env=os.environ
            | {"DASK_TEMPORARY_DIRECTORY": self._folder.name, "MALLOC_TRIM_THRESHOLD_": "65536"},
        )

    def add_worker(self):
        options = ["--nthreads=1", "--no-nanny", f"--memory-limit={self.memory_limit}"]
        self.workers.append(self._spawn("worker", self.address, *options))
        return self.workers[-1]
