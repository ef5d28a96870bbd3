"""A range of a table's rows, and the tasks that run on it. Every task can be run again."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from secateur.engine import bins
from secateur.engine.layout import ROW, Data, Split, is_regression, new_work
from secateur.engine.partition import count_branches, deal
from secateur.engine.producers import add_up, fill_histogram, scan_shard
from secateur.engine.recipe import Examples
from secateur.engine.routing import frozen
from secateur.engine.tree import Floats, Ints, Records

# A task maps this much of the table at a time, so a worker's memory does not fill with it.
_MAPPED_CELLS = 1 << 22


class Grid(NamedTuple):
    """The units in which sums are exact: a target is a whole number of 1 / `scale`."""

    weight: float
    centre: float = 0.0
    scale: float = 1.0
    square_scale: float = 1.0


@dataclass(frozen=True, eq=False)
class Growing:
    """One tree's growth, as a shard needs to know it. Node 0 is the root."""

    name: str
    fold: int
    grid: Grid
    data: Data  # without values or codes
    class_weights: Floats
    n_totals: int
    origins: list[tuple[int, int]]  # each node's parent and branch
    splits: dict[int, Split]

    @property
    def width(self) -> int:
        return 2 if is_regression(self.data) else self.n_totals

    def totals_of(self, rows: Records) -> Floats:
        totals = np.empty(self.n_totals)
        add_up(is_regression(self.data), self.grid.square_scale, rows, totals)
        return totals


def pieces(
    open_values: Callable[[], Floats], start: int, stop: int
) -> Iterator[tuple[Floats, int, int]]:
    """Ranges of rows, each with a mapping of its own."""
    while start < stop:
        values = frozen(open_values())
        end = min(start + max(_MAPPED_CELLS // len(values), 8192), stop)
        yield values, start, end
        start = end


def part_of(examples: Examples, start: int, stop: int) -> Examples:
    rows = slice(start, stop)
    return replace(
        examples,
        target=examples.target[rows],
        weight=examples.weight[rows],
        fold=examples.fold[rows],
    )


def list_rows(rows: Ints, weight: Floats, target: Floats) -> Records:
    listed = np.empty(len(rows), ROW)
    listed["row"], listed["weight"], listed["target"] = rows, weight, target
    return listed


def survey(
    open_values: Callable[[], Floats], columns: Ints, start: int, stop: int, sample: Ints
) -> tuple[list[Floats | None], Floats]:
    """For each numeric column: its distinct values if they are few, and the sampled rows."""
    found: list[Floats | None] = []
    sampled = np.empty((len(columns), len(sample)))
    for i, column in enumerate(columns.tolist()):
        values = frozen(open_values()[column])
        found.append(bins.distinct_values(values[start:stop]))
        values.take(sample, out=sampled[i], mode="clip")
    return found, sampled


def weigh_values(examples: Examples, start: int) -> list[Floats]:
    """For each variable: the weight of missing values, then of each category, or weight and sum."""
    sums = []
    for variable in examples.variables:
        values = examples.open_values()[variable.column, start : start + len(examples.weight)]
        known = ~np.isnan(values)
        weight = examples.weight[known]
        if variable.n_categories:
            of_known = np.bincount(values[known].astype(np.int64), weight, variable.n_categories)
        else:
            of_known = np.array([weight.sum(), (weight * values[known]).sum()])
        sums.append(np.concatenate([[examples.weight[~known].sum()], of_known]))
    return sums


class Shard:
    """Binned rows. It remembers which lie in which node, and works that out again if need be."""

    def __init__(
        self,
        examples: Examples,
        start: int,
        features: Records,
        edges: Floats,
        codes: NDArray[np.uint8] | None,
    ) -> None:
        self.examples, self.start, self.stop = examples, start, start + len(examples.target)
        shape = (len(examples.target), len(features))
        self.codes = np.empty(shape, np.uint8) if codes is None else codes
        guides = bins.guides_for(features, edges)
        for values, first, last in pieces(examples.open_values, self.start, self.stop):
            bins.encode(
                values, features, edges, guides, first, self.codes[first - start : last - start]
            )
        self._forget()

    def _forget(self) -> None:
        self._lock = threading.Lock()
        self._name = ""
        self._nodes: dict[int, tuple[Records, Floats]] = {}

    def __getstate__(self) -> tuple[Any, ...]:
        return self.examples, self.start, self.stop, self.codes

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.examples, self.start, self.stop, self.codes = state
        self._forget()

    def __sizeof__(self) -> int:
        return self.codes.nbytes + len(self.codes) * (ROW.itemsize + 18)

    def rows(self, fold: int, held_out: bool, grid: Grid | None = None) -> Records:
        """The rows inside or outside a fold; with a grid, in its units."""
        examples = self.examples
        at = np.flatnonzero(((examples.fold == fold) == held_out) & (examples.weight > 0))
        weight, target = examples.weight[at], examples.target[at]
        if grid:
            weight = np.maximum(np.rint(weight / grid.weight), 1) * grid.weight
            target = np.rint((target - grid.centre) * grid.scale)
        return list_rows(at + self.start, weight, target)

    def apply(self, task: Callable[..., Any], fold: int, held_out: bool, *first: Any) -> Any:
        """The sum of task(*first, values, rows) over the pieces of the shard."""
        rows, results = self.rows(fold, held_out), []
        for values, start, stop in pieces(self.examples.open_values, self.start, self.stop):
            low, high = np.searchsorted(rows["row"], [start, stop])
            results.append(task(*first, values, rows[low:high]))
            results = [sum(results[1:], results[0])]
        return results[0]

    def _data(self, growing: Growing) -> Data:
        values = frozen(self.examples.open_values())
        return growing.data._replace(values=values, codes=self.codes, first_row=self.start)

    def _node(self, growing: Growing, node: int) -> tuple[Records, Floats]:
        """A node's rows here and their totals, dealt down from the nearest node remembered."""
        with self._lock:
            if self._name != growing.name:
                self._name, self._nodes = growing.name, {}
            path = [node]
            while path[-1] not in self._nodes and path[-1]:
                path.append(growing.origins[path[-1]][0])
            if path[-1] not in self._nodes:
                rows = self.rows(growing.fold, False, growing.grid)
                self._nodes[0] = rows, growing.totals_of(rows)
            for parent in reversed(path[1:]):
                self._deal(growing, parent)
            return self._nodes[node]

    def _deal(self, growing: Growing, parent: int) -> None:
        rows, split = self._nodes.pop(parent)[0], growing.splits[parent]
        split = split._replace(branches=split.branches.copy())
        taken = np.empty(len(rows), np.int64)
        dealt = np.empty(count_branches(split, self._data(growing).values, rows, taken), ROW)
        totals = np.empty((len(split.branches), growing.n_totals))
        deal(growing.data.settings, split, rows, taken, dealt, totals)
        first_child = int(split.node["first_child"][0])
        for b, (place, size) in enumerate(split.branches[["place", "size"]].tolist()):
            self._nodes[first_child + b] = dealt[place : place + size], totals[b]

    def count(self, growing: Growing, nodes: list[int]) -> tuple[Ints, Floats]:
        """Each node's number of rows here, and their totals."""
        found = [self._node(growing, node) for node in nodes]
        return np.array([len(rows) for rows, _ in found]), np.array([totals for _, totals in found])

    def histograms(self, growing: Growing, nodes: list[int], block: int, n_cells: int) -> Floats:
        data, histograms = self._data(growing), np.zeros((len(nodes), n_cells))
        for node, histogram in zip(nodes, histograms, strict=True):
            fill_histogram(data, self._node(growing, node)[0], block, growing.width, histogram)
        return histograms

    def entries(self, growing: Growing, asks: list[tuple[int, int, float, float]]) -> list[Records]:
        """The entries for each (node, feature, low, high)."""
        listed = [self._node(growing, ask[0])[0] for ask in asks]
        work, found = new_work(growing.class_weights, max(map(len, listed))), []
        data = self._data(growing)
        for rows, (_, f, low, high) in zip(listed, asks, strict=True):
            n = scan_shard(data, rows, f, low, high, work)
            found.append(work.entries[:n].copy())
        return found

    def take(self, growing: Growing, asks: list[tuple[int, Ints | slice]]) -> list[Records]:
        """For each (node, positions), those of its rows here."""
        return [self._node(growing, node)[0][positions] for node, positions in asks]


def gather(
    open_values: Callable[[], Floats], data: Data, listed: list[Records]
) -> tuple[Data, list[Records]]:
    """Read and bin the listed rows alone, as a table of their own; renumber the lists to match."""
    wanted = np.unique(np.concatenate([rows["row"] for rows in listed]))
    columns = data.features["column"]
    compact = np.zeros((len(open_values()), len(wanted)))
    for values, start, stop in pieces(open_values, int(wanted[0]), int(wanted[-1]) + 1):
        low, high = np.searchsorted(wanted, [start, stop])
        compact[columns, low:high] = values[np.ix_(columns, wanted[low:high])]
    codes = np.empty((len(wanted), len(columns)), np.uint8)
    guides = bins.guides_for(data.features, data.edges)
    bins.encode(frozen(compact), data.features, data.edges, guides, 0, codes)
    renumbered = [
        list_rows(np.searchsorted(wanted, rows["row"]), rows["weight"], rows["target"])
        for rows in listed
    ]
    return data._replace(values=frozen(compact), codes=codes), renumbered
