"""`secateur serve`: gunicorn, with the training workers beside its web workers."""

import gc
import logging
import os
import resource
import signal
import sys
import tempfile
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter
from gunicorn.glogging import Logger
from uvicorn_worker import UvicornWorker

from secateur.errors import Invalid
from secateur.logs import json_handler, log
from secateur.model.predict import warm_up as load_predict_kernels
from secateur.operations.keys import chosen_keys, create_first_key
from secateur.operations.metrics import share_between_processes
from secateur.operations.service import Service
from secateur.server.access import is_loopback
from secateur.server.app import create_asgi
from secateur.server.protocol import Protocol
from secateur.server.trainers import Trainers
from secateur.settings import Settings
from secateur.store.directory import Store
from secateur.store.files import Files, sweep_temporary, temporary
from secateur.worker.kernels import compile_once

DRAIN_SECONDS = 30
COUNTERS = "secateur-metrics-"


class WebWorker(UvicornWorker):
    CONFIG_KWARGS = {  # noqa: RUF012
        "loop": "uvloop",
        "http": Protocol,
        "ws": "none",
        "lifespan": "on",
        "access_log": False,
        "proxy_headers": False,
        "server_header": False,
        "timeout_graceful_shutdown": DRAIN_SECONDS - 2,
        "timeout_notify": 0,  # as often as uvicorn will, which is each second
    }

    async def callback_notify(self) -> None:
        await super().callback_notify()
        if os.getppid() != self.ppid:  # an orphan would keep the port from the next start
            signal.raise_signal(signal.SIGTERM)


class JsonLogger(Logger):
    def setup(self, cfg: Any) -> None:
        self.error_log.handlers = [json_handler()]
        self.error_log.setLevel(logging.WARNING)


class Application(BaseApplication):
    def __init__(self, settings: Settings, address: str) -> None:
        self._settings, self._address = settings, address
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": self._address,
            "workers": self._settings.web_workers,
            "worker_class": WebWorker,
            "logger_class": JsonLogger,
            "graceful_timeout": DRAIN_SECONDS,
            "timeout": 120,
            "keepalive": 75,  # above the usual proxies', so that they close first
            "control_socket_disable": True,
            "when_ready": lambda _: log(f"listening on http://{self._address}"),
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        # Every row of a request is a list or a dict, and 700 of those start a collection.
        gc.set_threshold(10_000)
        # The event loop waits this long for the interpreter, several times a request, while a
        # thread renders a large export. The default is 5 ms.
        sys.setswitchinterval(0.0005)
        return create_asgi(Service(self._settings))


class Master(Arbiter):
    def __init__(self, settings: Settings, address: str) -> None:
        self._trainers, self._data_dir = Trainers(settings), settings.data_dir
        super().__init__(Application(settings, address))

    def manage_workers(self) -> None:
        super().manage_workers()
        self._trainers.keep_running()

    def stop(self, graceful: bool = True) -> None:
        self._trainers.stop()
        super().stop(graceful)
        with suppress(OSError):  # what a web worker had no time to remove
            Files(self._data_dir, 0).sweep_scratch()


def serve(settings: Settings) -> None:
    host = f"[{settings.host.strip('[]')}]" if ":" in settings.host else settings.host
    _check_access(settings, host)
    _allow_many_files()
    # Closed before any fork: a SQLite connection must not cross one.
    with closing(Store(settings.data_dir)) as store:
        store.sweep()
        has_keys = settings.no_auth or settings.admin_key_file
        if not has_keys and (path := create_first_key(store)):
            log(f"made the first admin key and wrote it to {path}", logging.WARNING)
    if settings.train_workers:
        compile_once()
    load_predict_kernels()
    gc.freeze()  # the web workers share what is loaded so far, and need not scan it

    # Not on the data's disk: when that is full, a write to a mapped file kills the process.
    memory = Path("/dev/shm" if os.access("/dev/shm", os.W_OK) else tempfile.gettempdir())
    sweep_temporary(memory, COUNTERS)
    with temporary(memory, COUNTERS) as counters:
        share_between_processes(counters)
        Master(settings, f"{host}:{settings.port}").run()


def _check_access(settings: Settings, host: str) -> None:
    if settings.no_auth and (settings.admin_key_file or settings.predict_key_file):
        raise Invalid("invalid_settings", "Give either --no-auth or key files, not both.")
    if settings.no_auth and not is_loopback(host.encode()):
        raise Invalid("invalid_settings", "--no-auth serves loopback only. Leave out --host.")
    chosen_keys(settings)


def _allow_many_files() -> None:
    """Each connection takes a descriptor, and the usual soft limit is 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 65536)), hard))
