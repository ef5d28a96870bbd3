"""Made-up tables of any size, on which a tree keeps finding structure to depth 10 and beyond."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import pyarrow.parquet as pq

CHUNK = 100_000
CARDINALITIES = [3, 5, 8, 12, 20, 30, 50, 80, 120, 200]


@dataclass(frozen=True)
class Shape:
    rows: int
    columns: int
    classes: int = 2  # 0 for regression
    mixed: bool = False  # the last ten columns are categories, and a tenth of all cells missing

    def __str__(self):
        task = f"{self.classes} classes" if self.classes else "regression"
        return f"{self.rows:,} x {self.columns}, {task}" + ", mixed" * self.mixed

    def scaled(self, share):
        return replace(self, rows=int(self.rows * share))

    @property
    def categorical(self):
        return list(range(self.columns - len(CARDINALITIES), self.columns)) if self.mixed else []

    def _draw(self, n, seed):
        rng = np.random.default_rng(seed)
        x = rng.standard_normal((n, self.columns))
        signal = x[:, 0] + x[:, 1] * x[:, 2] + np.sin(2 * x[:, 3]) + x[:, 4:10].sum(axis=1) / 3
        for i, size in zip(self.categorical, CARDINALITIES, strict=False):
            x[:, i] = rng.integers(size, size=n)
            signal += np.sin(x[:, i] * 7) * 2 / np.sqrt(size)
        y = signal + rng.standard_normal(n) / 2
        if self.mixed:
            x[rng.random(x.shape) < 0.1] = np.nan
        if self.classes:
            y = np.digitize(y, np.linspace(-3, 3, self.classes + 1)[1:-1])
        return x, y

    def chunks(self):
        for seed, start in enumerate(range(0, self.rows, CHUNK), 1):
            yield self._draw(min(CHUNK, self.rows - start), seed)

    def arrays(self):
        return tuple(map(np.concatenate, zip(*self.chunks(), strict=True)))

    def fresh(self):
        return self._draw(50_000, 0)

    def frame(self, x, y):
        frame = pl.from_numpy(x, [f"x{i}" for i in range(self.columns)]).fill_nan(None)
        words = ("c" + pl.col(f"x{i}").cast(pl.Int32).cast(pl.String) for i in self.categorical)
        named = {f"x{i}": word for i, word in zip(self.categorical, words, strict=True)}
        return frame.with_columns(**named, y=y)


def write_parquet(shape, path):
    tables = (shape.frame(x, y).to_arrow() for x, y in shape.chunks())
    first = next(tables)
    with pq.ParquetWriter(path, first.schema, use_dictionary=False) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)
    return path
