"""Answers from the database, kept until any process changes what they rest on."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from secateur.store.database import Database

Value = TypeVar("Value")
MAX_ENTRIES = 100_000


class FreshCache(Generic[Value]):
    """Emptied by every write that `invalidates`, before that write is acknowledged."""

    def __init__(self, database: Database, look_up: Callable[[str], Value]) -> None:
        self._now = database.generation
        self._look_up = look_up
        self._lock = threading.Lock()
        self._state: tuple[int, dict[str, Value]] = (-1, {})

    def peek(self, key: str) -> Value | None:
        """The value if it is at hand. Never blocks."""
        generation, entries = self._state
        return entries.get(key) if generation == self._now[0] else None

    def get(self, key: str) -> Value:
        if (value := self.peek(key)) is not None:
            return value
        # Read before the look-up, so that a write in between leaves the entry unreachable.
        generation = self._now[0]
        value = self._look_up(key)
        with self._lock:
            if generation % 2 == 0 and generation == self._now[0]:
                if self._state[0] != generation or len(self._state[1]) >= MAX_ENTRIES:
                    self._state = (generation, {})
                self._state[1][key] = value
        return value
