"""Wakes other processes at once, in other containers too, through named pipes on the volume.

A pipe has a reader exactly while its listener lives, which also tells a dead worker from a slow
one. A wake-up carries no news: the listener looks in the database.
"""

import errno
import os
import secrets
import select
from contextlib import suppress
from pathlib import Path
from typing import Self

WORKERS = "worker"  # the topic of all workers; a waiting request's topic is its model's id


class Listener:
    """Hears of everything on a topic from the moment it is made."""

    def __init__(self, folder: Path, topic: str) -> None:
        self.name = f"{topic}.{secrets.token_hex(8)}"
        self._path = folder / self.name
        # Opened under another name first, since a pipe without a reader is taken for a stray.
        unopened = folder / f".{self.name}"
        os.mkfifo(unopened)
        self._pipe = os.open(unopened, os.O_RDWR | os.O_NONBLOCK)
        unopened.rename(self._path)

    def wait(self, seconds: float, *others: int) -> None:
        """Return when woken, when one of the `others` descriptors is readable, or in `seconds`."""
        poll = select.poll()
        for descriptor in (self._pipe, *others):
            poll.register(descriptor, select.POLLIN)
        poll.poll(max(seconds, 0) * 1000)
        with suppress(BlockingIOError):
            os.read(self._pipe, 65536)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._path.unlink(missing_ok=True)
        os.close(self._pipe)


class Signals:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def listen(self, topic: str) -> Listener:
        return Listener(self.folder, topic)

    def notify(self, topic: str) -> None:
        for name in os.listdir(self.folder):
            if name.startswith(f"{topic}."):
                self._reach(name, b"!")

    def listeners(self, topic: str = "") -> list[str]:
        """The names of those that live. The pipes of the others are removed."""
        names = (name for name in os.listdir(self.folder) if not name.startswith("."))
        return [name for name in names if name.startswith(topic) and self._reach(name, b"")]

    def _reach(self, name: str, message: bytes) -> bool:
        path = self.folder / name
        try:
            pipe = os.open(path, os.O_WRONLY | os.O_NONBLOCK)
        except OSError as error:
            if error.errno not in (errno.ENXIO, errno.ENOENT):
                raise
            path.unlink(missing_ok=True)
            return False
        with suppress(BlockingIOError, BrokenPipeError):  # woken already, or just gone
            os.write(pipe, message)
        os.close(pipe)
        return True
