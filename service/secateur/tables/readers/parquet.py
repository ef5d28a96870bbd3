"""Parquet, whose columns arrive typed."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import numpy as np
import polars as pl

from secateur.errors import Invalid
from secateur.tables.cells import plain
from secateur.tables.options import Limits
from secateur.tables.readers.sheet import Block, Sheet, Wanted
from secateur.tables.readers.text import STRIPPED

_BLOCK_CELLS = 2**22


@contextmanager
def _damage_as_refusal() -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        detail = f"The Parquet file is damaged or cut off. {STRIPPED}"
        raise Invalid("damaged_file", detail) from None


class ParquetSheet(Sheet):
    def __init__(self, file: IO[bytes], limits: Limits) -> None:
        super().__init__()
        self._limits = limits
        with _damage_as_refusal():
            self._frame = pl.scan_parquet(file.name, glob=False, hive_partitioning=False)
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
                columns = dict(zip(places, map(plain, frame.get_columns()), strict=True))
                n_bytes += int(frame.estimated_size())
                self._limits.check_bytes(n_bytes, "The unpacked table")
                if frame.height:
                    yield Block(columns, np.arange(first, first + frame.height))
                first += frame.height
