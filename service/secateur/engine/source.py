"""A table made ready for growing: its bins, its grid and its shards."""

from collections.abc import Callable, Iterator
from functools import reduce
from itertools import pairwise
from operator import add
from typing import Any

import numpy as np

from secateur.engine import bins
from secateur.engine.layout import FEATURE, MAX_BINS
from secateur.engine.producers import sample_position
from secateur.engine.recipe import Examples
from secateur.engine.runner import Runner
from secateur.engine.shards import Grid, Growing, Shard, part_of, survey, weigh_values
from secateur.engine.tree import Floats, Records, join_records

_EDGE_SAMPLE = 8192
_HISTOGRAM_CELLS = 1 << 22  # 32 MB


def shard_borders(n_rows: int, n_columns: int) -> list[tuple[int, int]]:
    """They follow from the table alone, so that sums of errors round alike on any machine."""
    cells = n_rows * (n_columns + 16)
    doublings = min(cells.bit_length() - 22, n_rows.bit_length() - 12, 4)  # for threads
    n_shards = max(1 << max(doublings, 0), -(-cells // 2**25))
    return list(pairwise(n_rows * i // n_shards for i in range(n_shards + 1)))


def _unit(total: float) -> float:
    """The power of two in whose multiples any sum up to twice `total` is exact."""
    return float(np.ldexp(1.0, max(int(np.frexp(total)[1]) - 51, -1000)))


def grid_of(examples: Examples) -> Grid:
    weight, target = examples.weight, examples.target
    total = weight.sum()
    if examples.n_classes:
        return Grid(_unit(total))
    # Centred on one of its own values, a target of whole numbers loses nothing to the grid.
    distance = np.abs(target - (weight * target).sum() / total)
    centre = float(target[np.where(weight > 0, distance, np.inf).argmin()])
    distance = np.where(weight > 0, np.abs(target - centre), 0)
    scale = 1 / _unit(max((weight * distance).sum(), 1e-200))
    squares = (weight * (distance * scale) ** 2).sum()
    return Grid(_unit(total), centre, scale, 1 / _unit(max(squares, 1.0)))


class Source:
    """`quantiles` bins numbers of many values, which are otherwise scanned."""

    def __init__(self, examples: Examples, runner: Runner, quantiles: bool, impute: bool) -> None:
        self.examples, self.runner = examples, runner
        self.grid = grid_of(examples)
        self.borders = shard_borders(len(examples.target), len(examples.variables))
        parts = [(part_of(examples, start, stop), start) for start, stop in self.borders]

        features = self.features = np.zeros(len(examples.variables), FEATURE)
        for field in ("column", "n_categories", "is_date"):
            features[field] = [getattr(variable, field) for variable in examples.variables]
        features["second"], features["fill"], features["combinable"] = features["column"], np.nan, 1
        if impute:
            _set_fills(features, list(runner.map(weigh_values, parts)))
        self.edges = self._set_bins(quantiles)
        # Sums of a few values mostly restate them, and read badly.
        features["combinable"] &= (features["n_categories"] > 0) | (features["n_bins"] != 3)
        width = examples.n_classes or 2
        self.blocks = bins.lay_out(features, width, _HISTOGRAM_CELLS)
        self.n_cells = int((features["offset"] + features["n_bins"]).max()) * width

        # Where tasks share memory, the shards fill one array, and any task can read any row.
        n_local = len(examples.target) if runner.task_bytes is None else 0
        self.codes = np.empty((n_local, len(features)), np.uint8)
        self._shards = runner.keep(
            Shard,
            (
                (*part, features, self.edges, self.codes[start:stop] if n_local else None)
                for part, (start, stop) in zip(parts, self.borders, strict=True)
            ),
        )

    def _set_bins(self, quantiles: bool) -> Floats:
        features, n_rows = self.features, len(self.examples.target)
        edges = np.full((len(features), MAX_BINS + 1), np.inf)
        narrow = (features["n_categories"] > 0) & (features["n_categories"] <= MAX_BINS)
        edges[narrow] = np.arange(MAX_BINS + 1)
        features["n_bins"] = np.where(narrow, features["n_categories"], 0) + 1
        features["exact"] = narrow

        numeric = np.flatnonzero(features["n_categories"] == 0)
        n_sampled = min(_EDGE_SAMPLE if len(numeric) < 2000 else _EDGE_SAMPLE // 4, n_rows)
        sample = sample_position(np.arange(n_sampled * quantiles), n_sampled, n_rows)
        columns, open_values = features["column"][numeric], self.examples.open_values
        calls = (
            (open_values, columns, start, stop, sample[(start <= sample) & (sample < stop)])
            for start, stop in self.borders
        )
        found, samples = zip(*self.runner.map(survey, calls), strict=True)
        sampled = np.concatenate(samples, axis=1)
        for i, f in enumerate(numeric.tolist()):
            if all(shard[i] is not None for shard in found):
                values = np.concatenate(
                    [features["fill"][f : f + 1], *(shard[i] for shard in found)]
                )
                values = np.unique(values[~np.isnan(values)]) + 0.0
                if len(values) <= MAX_BINS:
                    edges[f, : len(values)] = values
                    features["n_bins"][f], features["exact"][f] = max(len(values), 1) + 1, True
                    continue
            if quantiles:
                features["n_bins"][f] = bins.quantile_edges(sampled[i], edges[f]) + 1
        return edges

    def each(self, task: Callable[..., Any], *arguments: Any) -> Iterator[Any]:
        """Run a method of Shard on every shard."""
        return self.runner.map(task, ((shard, *arguments) for shard in self._shards))

    def each_with(self, task: Callable[..., Any], first: Any, own: list[Any]) -> Iterator[Any]:
        """The same, with a last argument for each shard."""
        calls = zip(self._shards, own, strict=True)
        return self.runner.map(task, ((shard, first, last) for shard, last in calls))

    def whole(self, growing: Growing) -> tuple[Records, Floats]:
        """The root's rows and totals, where the shards are in this process."""
        parts = [shard.rows(growing.fold, False, growing.grid) for shard in self._shards]
        rows = join_records(parts)
        return rows, growing.totals_of(rows)

    def total(self, task: Callable[..., Any], fold: int, held_out: bool, *first: Any) -> Any:
        """The sum of task(*first, values, rows) over the rows inside or outside a fold."""
        return reduce(add, self.each(Shard.apply, task, fold, held_out, *first))


def _set_fills(features: Records, by_shard: list[list[Floats]]) -> None:
    """The commonest category, or the mean."""
    for feature, parts in zip(features, zip(*by_shard, strict=True), strict=True):
        sums = reduce(add, parts)
        feature["combinable"] = sums[0] == 0
        if feature["n_categories"]:
            feature["fill"] = sums[1:].argmax()
        elif sums[1] and np.isfinite(sums[2]):
            feature["fill"] = float(f"{sums[2] / sums[1]:.13g}")
