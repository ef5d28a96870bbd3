"""The datasets' folders, and scratch space that cannot outlive its process for long."""

import errno
import fcntl
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from secateur.errors import StorageFull
from secateur.settings import MB
from secateur.store.locks import is_locked, locked

BALLAST_BYTES = MB // 2


def sync(path: Path) -> None:
    """Wait until a file's bytes, or a folder's names, are on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def temporary(parent: Path, prefix: str = "") -> Iterator[Path]:
    """A new private folder, locked during the block and removed after it."""
    folder = parent / f"{prefix}{secrets.token_hex(8)}"
    with ExitStack() as held:
        with locked(parent, fcntl.LOCK_SH):  # no sweep until the folder has its own lock
            folder.mkdir(mode=0o700)
            held.enter_context(locked(folder))
        maker = os.getpid()
        try:
            yield folder
        finally:
            if os.getpid() == maker:  # and not a fork that leaves through the same block
                shutil.rmtree(folder, ignore_errors=True)


def sweep_temporary(parent: Path, prefix: str = "") -> None:
    """Remove the `temporary` folders whose processes have died."""
    strays = []
    with locked(parent):
        for path in parent.glob(prefix + "[0-9a-f]" * 16):
            with suppress(FileNotFoundError, PermissionError):  # just gone, or another user's
                if not is_locked(path):
                    strays.append(path)
    for path in strays:
        shutil.rmtree(path, ignore_errors=True)


def disk_full() -> StorageFull:
    return StorageFull("disk_full", "The service's disk is full. Delete datasets, or add space.")


class Files:
    def __init__(self, data_dir: Path, reserve_mb: float) -> None:
        self.datasets = data_dir / "datasets"
        self._scratch = data_dir / "tmp"
        self._ballast = data_dir / "run" / "ballast"
        self._reserve = reserve_mb * MB
        for folder in (self.datasets, self._scratch):
            folder.mkdir(exist_ok=True)

    def free_bytes(self) -> int:
        return shutil.disk_usage(self.datasets).free

    def has_room(self, n_bytes: int = 0) -> bool:
        return self.free_bytes() - n_bytes >= self._reserve

    def require_room(self, n_bytes: int = 0) -> None:
        if not self.has_room(n_bytes):
            raise StorageFull(
                "disk_full",
                f"This would leave less than the reserve of {self._reserve / MB:,.0f} MB free on "
                "the service's disk. Delete datasets or models, or add space.",
            )

    def lay_ballast(self) -> None:
        if not self._ballast.exists() and self.has_room(2 * BALLAST_BYTES):
            self._ballast.write_bytes(os.urandom(BALLAST_BYTES))  # which no disk can compress

    def make_room_to_delete(self) -> None:
        """A deletion is a write too, so a disk that something else has filled would refuse it."""
        if self.free_bytes() < BALLAST_BYTES:
            self._ballast.unlink(missing_ok=True)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """An empty folder on the datasets' disk, removed after the block or by a later sweep."""
        try:
            with temporary(self._scratch) as folder:
                yield folder
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise disk_full() from error
            raise

    def keep_dataset(self, staged: Path, dataset_id: str) -> None:
        """Move a synced folder into place. Call it in the transaction that adds its row."""
        staged.rename(self.datasets / dataset_id)
        sync(self.datasets)

    def remove_dataset(self, dataset_id: str) -> None:
        shutil.rmtree(self.datasets / dataset_id, ignore_errors=True)

    def sweep_scratch(self) -> None:
        sweep_temporary(self._scratch)
