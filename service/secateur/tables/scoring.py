"""Files to predict, and the files that answer them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from secateur.engine.tree import Floats
from secateur.tables.column import Column
from secateur.tables.options import Limits, ReadOptions
from secateur.tables.spreadsheet import guard, guard_series
from secateur.tables.table import Table


def read_for_scoring(
    source: Path,
    columns: Sequence[Column],
    keep: list[str],
    options: ReadOptions,
    limits: Limits,
    absent_is_missing: bool = False,
) -> tuple[Floats, pl.DataFrame]:
    frame = pl.read_csv(source.read_bytes(), infer_schema=False)
    matrix = np.array([column.encode_series(frame[column.name]) for column in columns])
    return matrix.reshape(len(columns), frame.height), frame.select(keep)


def kept_columns(table: Table, keep: list[str]) -> pl.DataFrame:
    places = [table.index(name) for name in keep]
    return pl.DataFrame(
        {table.names[i]: list(map(table.column(i).decode, table.values[i])) for i in places},
        strict=False,
    )


def write_frame(frame: pl.DataFrame, format: str, destination: Path) -> None:
    if format == "csv":
        guarded = [guard_series(cells).alias(guard(cells.name)) for cells in frame]
        pl.DataFrame(guarded).write_csv(destination)
    elif format == "json":
        frame.write_json(destination)
    else:
        frame.write_parquet(destination)
