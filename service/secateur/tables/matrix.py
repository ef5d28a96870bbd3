"""Writes a value matrix as an .npy file, piece by piece, without holding it in memory."""

import io
import os
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from secateur.engine.tree import Floats

HEADER_BYTES = 128
_SYNC_SECONDS = 0.1
STEP = 2**18  # rows moved at a time


class MatrixFile:
    """Each column has room for `n_rows`, which at first is only an upper bound.

    Plain writes, not a memory map: a full disk is then an OSError and not the process's end.
    """

    def __init__(self, path: Path, n_rows: int) -> None:
        self._file = path.open("x+b", buffering=0)
        self._n_rows = n_rows

    def close(self) -> None:
        self._file.close()

    def _offset(self, column: int, row: int) -> int:
        return HEADER_BYTES + 8 * (column * self._n_rows + row)

    def _write_at(self, offset: int, data: bytes | memoryview) -> None:
        while data:
            n_bytes = os.pwrite(self._file.fileno(), data, offset)
            data, offset = data[n_bytes:], offset + n_bytes

    def write(self, column: int, row: int, values: Floats) -> None:
        """Safe to call from several threads."""
        self._write_at(self._offset(column, row), np.ascontiguousarray(values).data.cast("B"))

    @contextmanager
    def syncing(self) -> Iterator[None]:
        """Keeps sending what has been written to the disk, so that `finish` waits less."""
        done = threading.Event()

        def sync() -> None:
            while not done.wait(_SYNC_SECONDS):
                os.fsync(self._file.fileno())

        with ThreadPoolExecutor(1, thread_name_prefix="table") as pool:
            synced = pool.submit(sync)
            try:
                yield
            finally:
                done.set()
        synced.result()  # the kernel reports a failed write only once

    def shrink(self, n_rows: int, moves: list[tuple[int, int]]) -> None:
        """Closes the gaps. `moves` are (from, to) for the columns to keep, ascending."""
        sources = [self._offset(column, 0) for column, _ in moves]
        self._n_rows = n_rows
        for source, (_, column) in zip(sources, moves, strict=True):
            if source == self._offset(column, 0):
                continue
            for row in range(0, n_rows, STEP):
                data = os.pread(self._file.fileno(), 8 * min(STEP, n_rows - row), source + 8 * row)
                self._write_at(self._offset(column, row), data)

    def finish(self, n_columns: int) -> None:
        header = io.BytesIO()
        shape = (n_columns, self._n_rows)
        np.lib.format.write_array_header_1_0(
            header, {"descr": "<f8", "fortran_order": False, "shape": shape}
        )
        assert header.tell() == HEADER_BYTES
        self._write_at(0, header.getvalue())
        self._file.truncate(self._offset(n_columns, 0))
        os.fsync(self._file.fileno())
