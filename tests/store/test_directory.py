import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace

import pytest

from secateur.errors import Conflict, NotFound, StorageFull
from secateur.store import database, datasets
from secateur.store.cache import FreshCache
from secateur.store.directory import Store


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "data")) as opened:
        yield opened


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_a_directory_from_a_newer_release_is_refused_untouched(store):
    with store.write() as db:
        db.execute("PRAGMA user_version = 999")
    store.close()
    before = contents(store.data_dir)
    with pytest.raises(Conflict, match="newer release"):
        Store(store.data_dir)
    assert contents(store.data_dir) == before


def test_a_migration_that_fails_leaves_no_trace(store, monkeypatch):
    broken = SimpleNamespace(read_text=lambda _: "CREATE TABLE half (x); SELECT nonsense;")
    n_known = len(database.MIGRATIONS)
    monkeypatch.setattr(database, "MIGRATIONS", [*database.MIGRATIONS, broken])
    with pytest.raises(sqlite3.OperationalError):
        Store(store.data_dir)
    with store.read() as db:
        assert database.schema_version(db) == n_known
        assert db.execute("SELECT * FROM sqlite_schema WHERE name = 'half'").fetchall() == []


def test_datasets_without_their_database_are_not_taken_for_strays(tmp_path):
    (tmp_path / "datasets" / datasets.new_id()).mkdir(parents=True)
    with pytest.raises(NotFound, match="Restore"):
        Store(tmp_path)


def test_a_sweep_removes_what_a_killed_process_left_and_nothing_else(store):
    killed = """if True:
        import os, pathlib, sys
        from secateur.store.directory import Store
        store = Store(pathlib.Path(sys.argv[1]))
        with store.signals.listen("worker"), store.files.scratch() as folder, store.write():
            (folder / "table").mkdir()
            store.files.keep_dataset(folder / "table", "d_0123456789abcdef")
            os.kill(os.getpid(), 9)
    """
    kept = datasets.new_id()
    store.sweep()
    with store.files.scratch() as folder, store.signals.listen("worker"):
        (store.files.datasets / kept).mkdir()
        with store.write() as db:
            datasets.add(db, kept, None)
        before = contents(store.data_dir).keys()
        assert subprocess.run([sys.executable, "-c", killed, store.data_dir]).returncode == -9
        assert len(contents(store.data_dir).keys() - before) == 3
        store.sweep()
        assert contents(store.data_dir).keys() == before
    assert not folder.exists()


def test_a_full_database_is_a_507(store):
    with pytest.raises(StorageFull), store.write() as db:
        db.execute("PRAGMA max_page_count = 1")
        datasets.add(db, "d", "x" * 100_000)


def test_a_disk_with_no_room_at_all_gives_some_up_for_a_deletion(store, monkeypatch):
    ballast = store.data_dir / "run" / "ballast"
    store.sweep()
    store.files.make_room_to_delete()
    assert ballast.stat().st_blocks > 0
    monkeypatch.setattr(store.files, "free_bytes", lambda: 0)
    store.files.make_room_to_delete()
    store.sweep()
    assert not ballast.exists()


def test_a_cache_is_dropped_by_a_write_through_another_store(store):
    look_ups = []
    cache = FreshCache(store.database, lambda key: look_ups.append(key) or len(look_ups))
    with closing(Store(store.data_dir)) as other:
        assert [cache.get("a"), cache.get("a")] == [1, 1]
        with other.write():
            pass
        assert cache.peek("a") == 1
        with other.write(invalidates=True):
            pass
        assert [cache.peek("a"), cache.get("a")] == [None, 2]


def test_an_answer_that_a_write_overtook_is_not_cached(store):
    def overtaken(_):
        with store.write(invalidates=True):
            return "stale"

    cache = FreshCache(store.database, overtaken)
    assert [cache.get("a"), cache.peek("a")] == ["stale", None]


def test_nothing_is_cached_after_a_writer_died_in_its_commit(store):
    cache = FreshCache(store.database, str.upper)
    store.database.generation[0] |= 1
    assert [cache.get("a"), cache.peek("a")] == ["A", None]
    store.sweep()
    assert [cache.get("a"), cache.peek("a")] == ["A", "A"]


def test_a_notice_reaches_its_own_topic_alone(store):
    with store.signals.listen("a") as first, store.signals.listen("ab") as second:
        store.signals.notify("a")
        first.wait(3600)
        with pytest.raises(BlockingIOError):
            os.read(second._pipe, 1)
    assert store.signals.listeners() == []
