from itertools import count
from pathlib import Path

import pytest

from secateur.errors import Problem
from secateur.tables.ingest import ingest
from secateur.tables.options import Limits, ReadOptions
from secateur.tables.readers import delimited, sheet
from secateur.tables.scoring import read_for_scoring


@pytest.fixture
def save(tmp_path):
    """Writes text or bytes, or copies a file, to a name that says nothing of the format."""
    numbers = count()

    def save(content):
        if isinstance(content, Path):
            content = content.read_bytes()
        path = tmp_path / f"upload-{next(numbers)}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read(save):
    def read(content, limits=None, **options):
        source = save(content)
        return ingest(source, source.with_suffix(".table"), ReadOptions(**options), limits)

    return read


@pytest.fixture
def refuse(read, tmp_path):
    """The problem that reading raises, having checked that it left nothing behind."""

    def refuse(content, limits=None, **options):
        before = set(tmp_path.iterdir())
        with pytest.raises(Problem) as caught:
            read(content, limits, **options)
        assert len(set(tmp_path.iterdir()) - before) == 1
        assert caught.value.status in (413, 422)
        return caught.value

    return refuse


@pytest.fixture
def score(save):
    def score(content, columns, keep=(), absent_is_missing=False, limits=None, **options):
        settings = ReadOptions(**options), limits or Limits()
        return read_for_scoring(save(content), columns, keep, *settings, absent_is_missing)

    return score


@pytest.fixture
def small_blocks(monkeypatch):
    """A few hundred rows then cross as many block boundaries as millions do."""
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 700)
    monkeypatch.setattr(delimited, "_BYTES_PER_COLUMN", 0)
    monkeypatch.setattr(delimited, "_ENDING_BYTES", 300)
    monkeypatch.setattr(sheet, "BLOCK_CELLS", 0)
    monkeypatch.setattr("secateur.tables.pipeline._SMALL_CELLS", 0)
