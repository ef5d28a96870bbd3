"""Parquet, whose columns arrive typed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO

import numpy as np
import polars as pl

from secateur.errors import Invalid
from secateur.tables.cells import as_words, plain
from secateur.tables.dates import typed_seconds
from secateur.tables.options import Limits
from secateur.tables.readers.sheet import Block, Sheet, Wanted
from secateur.tables.readers.text import STRIPPED

_BLOCK_CELLS = 2**22
_NANOSECONDS = pl.Datetime("ns", None)

# Polars would refuse a zone such as +05:30. Moments are stored in UTC whatever their zone.
os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")


@contextmanager
def _damage_as_refusal() -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        detail = (
            "The Parquet file is damaged or cut off, or it has a repeated column name or decimals "
            f"of over 38 digits. {STRIPPED}"
        )
        raise Invalid("damaged_file", detail) from None


def _scan(path: str) -> pl.LazyFrame:
    """Nanoseconds end in 2262, and Spark's 9999-12-31 or 0001-01-01 would be read as that year."""
    scan = partial(pl.scan_parquet, path, glob=False, hive_partitioning=False)
    schema = scan().collect_schema()
    wider = {name: pl.Datetime("us") for name, kind in schema.items() if kind == _NANOSECONDS}
    if not wider:
        return scan()
    casts = pl.ScanCastOptions(datetime_cast="nanosecond-downcast")
    return scan(schema={**schema, **wider}, cast_options=casts)


def _cells(column: pl.Series) -> pl.Series:
    """A date beyond the calendar, which is how databases store `infinity`, becomes that word."""
    cells = plain(column)
    if not cells.dtype.is_temporal():
        return cells
    beyond = np.flatnonzero(np.isnan(typed_seconds(cells)) & cells.is_not_null().to_numpy())
    if not len(beyond):
        return cells
    return as_words(cells.scatter(beyond, None)).scatter(beyond, "infinity")


class ParquetSheet(Sheet):
    def __init__(self, file: IO[bytes], limits: Limits) -> None:
        super().__init__()
        self._limits = limits
        with _damage_as_refusal():
            self._frame = _scan(file.name)
            self.header = self._frame.collect_schema().names()
            self.capacity = self._frame.select(pl.len()).collect().item()
        limits.check_shape(self.capacity, len(self.header))

    def blocks(self, wanted: Wanted) -> Iterator[Block]:
        if not wanted:
            if self.capacity:
                yield Block({}, np.arange(1, self.capacity + 1))
            return
        places = sorted(wanted)
        step = max(_BLOCK_CELLS // len(places), 2**12)
        first, n_bytes = 1, 0
        with _damage_as_refusal():
            for frame in self._frame.select(pl.nth(places)).collect_batches(chunk_size=step):
                if first - 1 + frame.height > self.capacity:
                    raise pl.exceptions.ComputeError("more rows than the file's footer counts")
                columns = dict(zip(places, map(_cells, frame.get_columns()), strict=True))
                n_bytes += int(frame.estimated_size())
                self._limits.check_bytes(n_bytes, "The unpacked table")
                if frame.height:
                    yield Block(columns, np.arange(first, first + frame.height))
                first += frame.height
