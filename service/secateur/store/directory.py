"""A data directory: the database, the files beside it, and the pipes between its processes."""

import os
from pathlib import Path

from secateur.errors import NotFound
from secateur.store import datasets, receipts
from secateur.store.database import FILE_NAME, Database, migrate
from secateur.store.files import Files
from secateur.store.signals import Signals


class Store:
    def __init__(self, data_dir: Path, reserve_mb: float = 0, *, create: bool = True) -> None:
        self.data_dir = data_dir = data_dir.absolute()
        if not (data_dir / FILE_NAME).exists():
            if not create:
                raise NotFound("no_data_dir", f"{data_dir} holds no database. Set --data-dir.")
            if any(data_dir.glob("datasets/*")):  # a sweep would take them all for strays
                raise NotFound(
                    "no_database",
                    f"{data_dir} holds datasets/ but no {FILE_NAME}. Restore the database, or "
                    "choose another --data-dir.",
                )
            data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            (data_dir / FILE_NAME).touch(mode=0o600)
        migrate(data_dir)
        pipes = data_dir / "run" / "listeners"
        pipes.mkdir(parents=True, exist_ok=True)
        self.database = Database(data_dir, data_dir / "run" / "generation")
        self.read, self.write = self.database.read, self.database.write
        self.files = Files(data_dir, reserve_mb)
        self.signals = Signals(pipes)

    def sweep(self) -> None:
        """Remove what dead processes left behind, and receipts past their day."""
        # While no one writes, a dataset's folder without a row cannot be about to get one.
        with self.write(durable=False) as db:
            receipts.expire(db)
            strays = set(os.listdir(self.files.datasets)) - datasets.all_ids(db)
        for name in filter(datasets.ID.fullmatch, strays):
            self.files.remove_dataset(name)
        self.files.sweep_scratch()
        self.signals.listeners()
        self.files.lay_ballast()

    def close(self) -> None:
        self.database.close()
