"""A file becomes a stored table."""

import json
from pathlib import Path

import numpy as np
import polars as pl

from secateur.tables.column import Column
from secateur.tables.options import Limits, ReadOptions
from secateur.tables.table import Table


def ingest(
    source: Path,
    destination: Path,
    options: ReadOptions | None = None,
    limits: Limits | None = None,
) -> Table:
    options = options or ReadOptions()
    frame = pl.read_csv(source.read_bytes(), infer_schema=False)
    matrix = np.empty((frame.width, frame.height))
    specs = []
    for cells, out in zip(frame, matrix, strict=True):
        cells = cells.str.strip_chars().replace("", None)
        numbers = cells.cast(pl.Float64, strict=False)
        declared = options.types.get(cells.name, "number")
        if numbers.null_count() == cells.null_count() and declared == "number":
            column = Column(cells.name, "number")
            out[:] = numbers.to_numpy()
        else:
            if cells.str.contains(r"^\d{4}-\d\d-\d\d").all():
                column = Column(cells.name, "date", has_time=bool(cells.str.contains(":").any()))
            else:
                shown = {text.casefold(): text for text in cells.drop_nulls().unique().sort()}
                free = len(shown) > max(20, 0.9 * len(cells))
                categories = tuple(shown[key] for key in sorted(shown))
                column = Column(cells.name, "text" if free else "category", categories)
            out[:] = column.encode_series(cells)
        specs.append(column)
    destination.mkdir(parents=True)
    np.save(destination / "values.npy", matrix)
    described = [
        {"name": column.name, "type": column.type, "missing": int(np.isnan(values).sum())}
        for column, values in zip(specs, matrix, strict=True)
    ]
    stored = {"rows": frame.height, "columns": described, "notes": []}
    stored["specs"] = [column.to_dict() for column in specs]
    (destination / "table.json").write_text(json.dumps(stored))
    return Table.open(destination)
