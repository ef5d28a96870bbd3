"""Each request's log line and metrics, written for all that end in one turn of the event loop."""

import asyncio
import logging
import os
import select
import sys
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime

import orjson

from secateur.logs import logger
from secateur.operations.metrics import Metrics

_METHODS = frozenset(["GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS"])

Entry = tuple[str, str, str, str | None, int, float]


class Journal:
    """Bypasses `logging`, whose record and system call would cost as much as a prediction."""

    def __init__(self, metrics: Metrics) -> None:
        self._metrics = metrics
        self._entries: list[Entry] = []

    def record(self, *entry: *Entry) -> None:
        """Note a request's id, method, path, route, status and seconds."""
        if not self._entries:
            asyncio.get_running_loop().call_soon(self.flush)
        self._entries.append(entry)

    def flush(self) -> None:
        entries, self._entries = self._entries, []
        alike = defaultdict(list)
        for _, method, _, route, status, seconds in entries:
            alike[method, route, status].append(seconds)
        for (method, route, status), durations in alike.items():
            # A caller's own text would make a new series each time.
            known = method if method in _METHODS else "OTHER"
            self._metrics.count_requests(known, route or "other", status, durations)
        if logger.isEnabledFor(logging.INFO):
            with suppress(OSError):  # a full disk or a closed pipe must not stop the answers
                _write(entries)


def _write(entries: list[Entry]) -> None:
    now = orjson.Fragment(orjson.dumps(datetime.now(UTC), option=orjson.OPT_UTC_Z))
    pid, text = os.getpid(), b""
    for request_id, method, path, route, status, seconds in entries:
        line = orjson.dumps(
            {
                "time": now,
                "level": "info",
                "message": "request",
                "pid": pid,
                "request_id": request_id,
                "method": method,
                "path": path[:300],
                "route": route,
                "status": status,
                "ms": int(seconds * 1e6) / 1000,
            },
            option=orjson.OPT_APPEND_NEWLINE,
        )
        if len(text) + len(line) > select.PIPE_BUF:  # larger writes of two processes can mix
            os.write(sys.stderr.fileno(), text)
            text = b""
        text += line
    os.write(sys.stderr.fileno(), text)
