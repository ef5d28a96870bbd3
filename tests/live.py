"""A real `secateur serve` on a free loopback port, for tests and benchmarks.

with Server(web_workers=2) as server:
    model = server.train(Path("examples/churn.csv"), "churned")
"""

import http.client
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import psutil
from werkzeug.datastructures import Headers

from tests.client import Client, Reply

SECATEUR = [sys.executable, "-P", "-m", "secateur"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def as_arguments(options):
    """`web_workers=2, no_auth=True` as a command line."""
    flags = ((f"--{name.replace('_', '-')}", value) for name, value in options.items())
    return [flag if value is True else f"{flag}={value}" for flag, value in flags]


def wait_for(condition, seconds=60, pause=0.02):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(pause)
    return value


class Remote(Client):
    """Opens a connection for each request, so threads can share it, unless it is given one."""

    def __init__(self, port, key=None, connection=None):
        self.port, self.key, self._connection = port, key, connection

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def using(self, key):
        """A client with another key, or with none."""
        return Remote(self.port, key)

    @contextmanager
    def kept_alive(self):
        """A client that keeps one connection, and so stays with one web worker."""
        with closing(self._connect()) as connection:
            yield Remote(self.port, self.key, connection)

    def _connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=3700, blocksize=2**20)

    def send(self, method, target, body, headers):
        if self.key:
            headers = {"Authorization": f"Bearer {self.key}", **headers}
        with ExitStack() as stack:
            connection = self._connection or stack.enter_context(closing(self._connect()))
            if isinstance(body, Path):  # streamed, so that a large table is never in memory
                headers["Content-Length"] = str(body.stat().st_size)
                body = stack.enter_context(body.open("rb"))
            connection.request(method, target, body, headers)
            response = connection.getresponse()
            return Reply(response.status, Headers(response.getheaders()), response.read())


class Server(Remote):
    """`options` are those of `secateur serve`. `prefix` goes before the command, as `taskset`."""

    def __init__(self, data_dir=None, *, prefix=(), env=None, **options):
        super().__init__(free_port())
        self._folder = tempfile.TemporaryDirectory(prefix="secateur-")
        self.data_dir = Path(data_dir or Path(self._folder.name) / "data")
        self.log_file = Path(self._folder.name) / "log"
        self.options, self._prefix = options, prefix
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("SECATEUR_")}
        self._env = inherited | (env or {})
        self._workers = []
        self.process = None

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.__exit__(None, None, None)
            raise

    def __exit__(self, _kind, error, _traceback):
        self.stop()
        if error:
            error.add_note(f"The end of the server's log:\n{self.log()[-5000:]}")
        self._folder.cleanup()

    def _spawn(self, *command, **options):
        arguments = as_arguments({"data_dir": self.data_dir, **options})
        with self.log_file.open("ab") as log:
            line = [*self._prefix, *SECATEUR, *command, *arguments]
            return psutil.Popen(line, stdout=log, stderr=log, env=self._env)

    def start(self):
        """Start it, or start it again, and wait until it is ready."""
        self.process = self._spawn("serve", host="127.0.0.1", port=self.port, **self.options)
        wait_for(self._is_ready, seconds=900)
        key_file = Path(self.options.get("admin_key_file", self.data_dir / "admin.key"))
        if key_file.exists() and not self.options.get("no_auth"):
            self.key = key_file.read_text().split()[0]
        return self

    def _is_ready(self):
        assert self.process.poll() is None, f"the server has ended:\n{self.log()}"
        with suppress(OSError, http.client.HTTPException):
            return self.get("/health/ready").status == 200

    def start_worker(self, **options):
        """Start a `secateur worker` on the same data. It is stopped with the server."""
        self._workers.append(self._spawn("worker", **options))
        return self._workers[-1]

    def run(self, *command, **options):
        """Run another `secateur` command on the same data, and return the finished process."""
        arguments = as_arguments({"data_dir": self.data_dir, **options})
        line = [*SECATEUR, *map(str, command), *arguments]
        return subprocess.run(line, capture_output=True, text=True, env=self._env)

    def processes(self, role=None):
        """Those that live, of all roles or of one: `master`, `web`, `worker` or `trainer`."""
        found = []
        for root in filter(None, [self.process, *self._workers]):
            with suppress(psutil.Error):
                found += [root, *root.children(recursive=True)]
        roles = ((process, self.role_of(process)) for process in found)
        return [process for process, its in roles if its and role in (None, its)]

    def role_of(self, process):
        """None once it has ended."""
        with suppress(psutil.Error):
            command = process.cmdline()
            if "secateur.worker.trainer" in command:
                return "trainer"
            if "serve" in command:
                return "master" if process is self.process else "web"
            return "worker" if command else None

    def stop(self):
        """SIGTERM, and SIGKILL for whatever is left after that."""
        everyone = self.processes()
        roots = [root for root in [self.process, *self._workers] if root and root.poll() is None]
        for root in roots:
            root.terminate()
        psutil.wait_procs(roots, timeout=40)
        self._kill(everyone)

    def kill(self):
        """SIGKILL every process at once."""
        self._kill(self.processes())

    def _kill(self, processes):
        for process in processes:
            with suppress(psutil.Error):
                process.kill()
        wait_for(lambda: not any(map(self.role_of, processes)))
        for root in filter(None, [self.process, *self._workers]):
            root.poll()

    def log(self):
        return self.log_file.read_text()
