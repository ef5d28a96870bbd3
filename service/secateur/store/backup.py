"""A copy of a live data directory as it was at one moment."""

import filecmp
import os
import shutil
from contextlib import closing
from pathlib import Path

from secateur.errors import Conflict
from secateur.store import datasets, jobs
from secateur.store.database import FILE_NAME, connect
from secateur.store.directory import Store
from secateur.store.files import sync
from secateur.store.locks import locked


def copy_store(store: Store, folder: Path) -> None:
    """Fill an empty folder, check it and sync it. Writers wait only while files are linked."""
    with store.files.scratch() as links, store.read() as db:
        # A dataset's files go only after its row, so with writers held each row has its files,
        # and a second link keeps them whatever is deleted later.
        with locked(store.data_dir):
            for dataset_id in datasets.all_ids(db):
                original = store.files.datasets / dataset_id
                shutil.copytree(original, links / dataset_id, copy_function=os.link)
        (folder / FILE_NAME).touch(mode=0o600)
        with closing(connect(folder / FILE_NAME)) as copy:
            db.backup(copy)
            for job in jobs.running(copy):
                jobs.hand_back(copy, job["id"])
            [verdict] = copy.execute("PRAGMA integrity_check(1)").fetchone()
            if verdict != "ok" or copy.execute("PRAGMA foreign_key_check").fetchall():
                raise Conflict("damaged", f"The database fails its check: {verdict}")
        shutil.copytree(links, folder / "datasets", copy_function=_copy_checked)
    for path in (*folder.rglob("*"), folder):
        sync(path)


def _copy_checked(source: str, destination: str) -> None:
    shutil.copy(source, destination)
    if not filecmp.cmp(source, destination, shallow=False):
        raise Conflict("damaged", f"{destination} differs from its original.")
