"""Work on rows that one task holds: a whole subtree, or the sample of a large node."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from secateur.engine.layout import (
    ROW,
    SCORE,
    Data,
    Split,
    new_split,
    new_trials,
    new_work,
)
from secateur.engine.search import node_pool
from secateur.engine.shards import Growing, gather
from secateur.engine.subtree import COUNTS, TASK, Growth, grow_subtree, improve
from secateur.engine.tree import NODE, Floats, Ints, Records, as_bytes, join_records

_HISTOGRAMS_BYTES = 1 << 27

# Either the binned table, in this process, or the way to open its file.
Place = Data | Callable[[], Floats]


@dataclass
class Bud:
    """A node that may yet be split."""

    node: int
    depth: int
    low: float
    high: float
    totals: Floats
    sizes: Ints  # its rows in each shard
    histogram: Floats | None = None

    @property
    def size(self) -> int:
        return int(self.sizes.sum())


@dataclass(frozen=True)
class Part:
    """Nodes whose children and keys are numbered from 0 within the part."""

    nodes: Records
    totals: Floats
    keys: Floats
    routes: NDArray[np.int32]


def _load(place: Place, growing: Growing, listed: list[Records]) -> tuple[Data, list[Records]]:
    return (place, listed) if isinstance(place, Data) else gather(place, growing.data, listed)


def kept(split: Split) -> Split:
    """A copy that outlives the scratch space."""
    n_keys, n_children = split.node[0]["n_keys"], split.node[0]["n_children"]
    keys, routes = split.keys[:n_keys].copy(), split.routes[:n_keys].copy()
    return Split(split.node.copy(), keys, routes, split.branches[:n_children].copy())


def improve_bud(
    place: Place, growing: Growing, bud: Bud, sample: Records, scores: Records, f: int
) -> Split | None:
    data, (sample,) = _load(place, growing, [sample])
    work = new_work(growing.class_weights, len(sample))
    split, trials = new_split(work), new_trials(len(scores), growing.n_totals)
    pool = node_pool(data.settings, bud.totals, bud.low, bud.high, work)
    return (
        kept(split)
        if improve(data, pool, sample, scores, f, bud.depth, work, split, trials)
        else None
    )


def _enlarged(array: Any, size: int) -> Any:
    if size <= len(array):
        return array
    larger = np.empty((2 * size, *array.shape[1:]), array.dtype)
    as_bytes(larger)[: len(array)] = as_bytes(array)
    return larger


def grow_buds(
    place: Place, growing: Growing, n_cells: int, buds: list[Bud], listed: list[Records]
) -> list[Part]:
    """The subtree below each bud, from its rows."""
    data, listed = _load(place, growing, listed)
    most = max(map(len, listed))
    work = new_work(growing.class_weights, most)
    split, trials = new_split(work), new_trials(len(data.features), growing.n_totals)
    n_slots = max(min(most.bit_length() + 1, _HISTOGRAMS_BYTES // (8 * n_cells)), 1)
    room = 1024
    growth = Growth(
        nodes=np.empty(room, NODE),
        totals=np.empty((room, growing.n_totals)),
        keys=np.empty(room),
        routes=np.empty(room, np.int32),
        tasks=np.empty(room, TASK),
        rows=np.empty(most, ROW),
        dealt=np.empty(most, ROW),
        histograms=np.empty((n_slots, n_cells)),
        scores=np.zeros(len(data.features), SCORE),
        counts=np.zeros(2, COUNTS),
    )
    parts = []
    for bud, rows in zip(buds, listed, strict=True):
        as_bytes(growth.rows)[: len(rows)], growth.totals[0] = as_bytes(rows), bud.totals
        growth.nodes[0], growth.counts[0] = 0, (1, 0, 1, 0)
        growth.tasks[0] = (
            0,
            0,
            len(rows),
            bud.depth,
            0,
            bud.histogram is not None,
            bud.low,
            bud.high,
        )
        if bud.histogram is not None:
            growth.histograms[0] = bud.histogram
        while not grow_subtree(data, growth, work, split, trials):
            nodes, keys, _, rows_wanted = growth.counts[1].tolist()
            sizes = {"nodes": nodes, "totals": nodes, "tasks": nodes, "keys": keys, "routes": keys}
            sizes |= {"rows": rows_wanted, "dealt": rows_wanted}
            growth = growth._replace(
                **{name: _enlarged(getattr(growth, name), size) for name, size in sizes.items()}
            )
        nodes, keys, _, _ = growth.counts[0].tolist()
        used: list[Any] = [growth.totals[:nodes], growth.keys[:keys], growth.routes[:keys]]
        parts.append(Part(join_records([growth.nodes[:nodes]]), *(array.copy() for array in used)))
    return parts
