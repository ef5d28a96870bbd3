"""The one grower.

Near the root it works a level at a time: each shard counts its rows, and the counts are summed
and scored here. A node small enough for one task is finished there as a subtree. Both take the
same steps on exact sums, so where the work runs does not change the tree.
"""

import uuid
from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from itertools import pairwise

import numpy as np

from secateur.engine.layout import (
    MINUS_LEAST,
    ROW,
    SAMPLE_ROWS,
    SCORE,
    TOTAL,
    TOTAL_WEIGHT,
    Split,
    is_regression,
    new_split,
    new_work,
)
from secateur.engine.producers import sample_position
from secateur.engine.recipe import Recipe
from secateur.engine.runner import Threads
from secateur.engine.search import choose_feature, may_split, node_pool, score_features, settle
from secateur.engine.setup import growing_for
from secateur.engine.shards import Shard
from secateur.engine.source import Source
from secateur.engine.subtree import may_improve
from secateur.engine.tasks import Bud, Part, Place, grow_buds, improve_bud, kept
from secateur.engine.tree import NODE, Floats, Records, Tree, join_records

_LEVEL_BYTES = 1 << 26  # the histograms of the nodes that are worked on together
_LEAST_TASK_CELLS = 1 << 18  # below this, a level's round trips cost more than they save
_NO_ROWS = np.empty(0, ROW)


def bytes_a_row(n_features: int) -> int:
    """In a task that holds it: its values and codes, and its part of the scratch space."""
    return 9 * n_features + 200


def grow(
    source: Source,
    recipe: Recipe,
    fold: int,
    alone: bool = True,
    progress: Callable[[float], None] = lambda fraction: None,
) -> Tree:
    """Grow on the rows outside a fold. In regression, `stats` holds only weights and rough means.

    Unless it runs `alone`, the whole tree is one task on the calling thread.
    """
    return _Grower(source, recipe, fold, progress).grow(alone)


def alternatives(
    source: Source, recipe: Recipe, fold: int, path: list[tuple[Split, int]]
) -> tuple[Records, Records, list[Split | None]]:
    """Where (split, branch) steps lead: the node's rows, and each feature's score and split."""
    return _Grower(source, recipe, fold, lambda fraction: None).alternatives(path)


class _Grower:
    def __init__(
        self, source: Source, recipe: Recipe, fold: int, progress: Callable[[float], None]
    ) -> None:
        self.source, self.runner, self.progress = source, source.runner, progress
        self.growing, self.data = growing_for(source, recipe, fold, uuid.uuid4().hex)
        self.shared = self.runner.task_bytes is None
        self.place: Place = self.data if self.shared else source.examples.open_values
        self.here = self.runner if self.shared else Threads()
        self.totals: list[Floats] = []
        self.parts: dict[int, Part] = {}

    def grow(self, alone: bool) -> Tree:
        n_rows, n_features = len(self.source.examples.target), len(self.data.features)
        task_rows = max(n_rows // (3 * self.runner.n_threads), _LEAST_TASK_CELLS // n_features)
        if self.runner.task_bytes:
            task_rows = min(task_rows, self.runner.task_bytes // bytes_a_row(n_features))
        self.task_rows = max(task_rows, self.data.settings[0]["max_scanned_rows"])
        if self.shared and not (alone and self.runner.n_threads > 1 and n_rows > self.task_rows):
            return self._grow_whole()

        batch = max(_LEVEL_BYTES // (8 * self.source.n_cells), 2)
        large, small = self._buds([(0, 0, -np.inf, np.inf)]), []
        self.n_rows, self.n_done = max(sum(bud.size for bud in large), 1), 0
        while large:
            buds, large = large[-batch:], large[:-batch]
            small += [bud for bud in buds if bud.size <= self.task_rows]
            large += self._split([bud for bud in buds if bud.size > self.task_rows])
            if len(small) >= batch or not large:
                self._finish(small)
                small = []
        return self._assemble()

    def alternatives(
        self, path: list[tuple[Split, int]]
    ) -> tuple[Records, Records, list[Split | None]]:
        node, origins = 0, self.growing.origins
        for split, branch in path:
            split.node["first_child"], self.growing.splits[node] = len(origins), split
            origins += [(node, b) for b in range(len(split.branches))]
            node = int(split.node["first_child"][0]) + branch
        (bud,) = self._buds([(node, 0, -np.inf, np.inf)], every=True)
        self.data.settings["skip_losers"] = False
        (scores,) = self._score([bud])
        self.data.settings["first_split"] = 0  # a forced split stands whatever it gains
        splits: list[Split | None] = []
        step = max(self.here.n_threads, _LEAST_TASK_CELLS // max(bud.size, 1))
        for start in range(0, len(scores), step):
            some = scores[start : start + step].copy()
            asks = [(bud, start + i, s["below"], s["above"]) for i, s in enumerate(some)]
            splits += self._settle(asks, some)
        return self._rows([bud])[0], scores, splits

    def _grow_whole(self) -> Tree:
        rows, totals = self.source.whole(self.growing)
        self.totals.append(totals)
        if may_split(self.data.settings, totals, 0):
            root = Bud(0, 0, -np.inf, np.inf, totals, np.array([len(rows)]))
            (self.parts[0],) = grow_buds(
                self.data, self.growing, self.source.n_cells, [root], [rows]
            )
        return self._assemble()

    def _buds(self, born: list[tuple[int, int, float, float]], every: bool = False) -> list[Bud]:
        """Count new nodes, each (id, depth, low, high); return those that may split."""
        nodes = [node for node, *_ in born]
        sizes, parts = zip(*self.source.each(Shard.count, self.growing, nodes), strict=True)
        totals = np.sum(parts, axis=0)
        if is_regression(self.data):
            totals[:, MINUS_LEAST:] = np.max(parts, axis=0)[:, MINUS_LEAST:]
        self.totals += list(totals)
        buds = [
            Bud(*one, *counts)
            for one, *counts in zip(born, totals, np.transpose(sizes), strict=True)
        ]
        return buds if every else [bud for bud in buds if self._may_split(bud)]

    def _may_split(self, bud: Bud) -> bool:
        return may_split(self.data.settings, bud.totals, bud.depth)

    def _count(self, buds: list[Bud], block: int) -> None:
        if buds:
            nodes = [bud.node for bud in buds]
            parts = self.source.each(
                Shard.histograms, self.growing, nodes, block, self.source.n_cells
            )
            for bud, histogram in zip(buds, reduce(np.add, parts), strict=True):
                bud.histogram = histogram

    def _rows(self, buds: list[Bud], limit: int | None = None) -> list[Records]:
        """Each bud's rows, or a sample of them, from all the shards."""
        asks: list[list[tuple[int, object]]] = [[] for _ in self.source.borders]
        for bud in buds:
            if limit is None or bud.size <= limit:
                positions: list[object] = [slice(None)] * len(asks)
            else:
                sample, starts = (
                    sample_position(np.arange(limit), limit, bud.size),
                    np.cumsum(bud.sizes),
                )
                by_shard = np.split(sample, np.searchsorted(sample, starts[:-1]))
                positions = [
                    at - start for at, start in zip(by_shard, starts - bud.sizes, strict=True)
                ]
            for of_shard, at in zip(asks, positions, strict=True):
                of_shard.append((bud.node, at))
        found = self.source.each_with(Shard.take, self.growing, asks)
        return [join_records(parts) for parts in zip(*found, strict=True)]

    def _score(self, buds: list[Bud]) -> Records:
        """Every feature's score at each bud."""
        data, class_weights = self.data, self.growing.class_weights
        scores = np.zeros((len(buds), len(data.features)), SCORE)
        scanned = np.flatnonzero(data.features["n_bins"] == 1)
        in_place = self.shared and len(scanned) > 0
        listed = self._rows(buds) if in_place else [_NO_ROWS] * len(buds)

        def score(bud: Bud, rows: Records, first: int, last: int, into: Records) -> None:
            assert bud.histogram is not None
            work = new_work(class_weights, len(rows))
            pool = node_pool(data.settings, bud.totals, bud.low, bud.high, work)
            score_features(
                data, pool, rows, bud.histogram, first, last, work, new_split(work), into
            )

        for block, (start, stop) in enumerate(pairwise(data.blocks.tolist())):
            self._count([bud for bud in buds if block or bud.histogram is None], block)
            n_ranges = 2 * self.here.n_threads if in_place else -(-self.here.n_threads // len(buds))
            ranges = list(pairwise(np.linspace(start, stop, n_ranges + 1).astype(int).tolist()))
            each = zip(buds, listed, scores, strict=True)
            list(
                self.here.map(
                    score, [(bud, rows, *r, into) for bud, rows, into in each for r in ranges]
                )
            )
        for f in () if in_place else scanned.tolist():
            self._settle([(bud, f, -np.inf, np.inf) for bud in buds], scores[:, f])
            scores["below"][:, f], scores["above"][:, f] = -np.inf, np.inf
        return scores

    def _settle(
        self, asks: list[tuple[Bud, int, float, float]], scores: Records
    ) -> list[Split | None]:
        """For each (bud, feature, low, high), the split of the entries from all the shards."""
        data = self.data

        def one(bud: Bud, f: int, parts: list[Records], score: Records) -> Split | None:
            entries = join_records(parts)
            work = new_work(self.growing.class_weights, len(entries))
            work.entries[: len(entries)] = entries.take(np.argsort(entries["value"], kind="stable"))
            split, pool = (
                new_split(work),
                node_pool(data.settings, bud.totals, bud.low, bud.high, work),
            )
            stands = settle(data, pool, f, len(entries), bud.depth, work, split, score)
            return kept(split) if stands else None

        if not asks:
            return []
        found = self.source.each(
            Shard.entries, self.growing, [(bud.node, *rest) for bud, *rest in asks]
        )
        each = zip(asks, zip(*found, strict=True), scores, strict=True)
        return list(
            self.here.map(one, [(bud, f, parts, score) for (bud, f, *_), parts, score in each])
        )

    def _split(self, buds: list[Bud]) -> list[Bud]:
        """Split large nodes; return their children that may split in turn."""
        if not buds:
            return []
        settings, scores = self.data.settings, self._score(buds)
        work, chosen, hopeful = new_work(self.growing.class_weights, 0), {}, []
        for i, bud in enumerate(buds):
            pool = node_pool(settings, bud.totals, bud.low, bud.high, work)
            if (f := choose_feature(settings, pool, scores[i], bud.depth)) >= 0:
                chosen[i] = f
                hopeful += [i] if may_improve(settings, pool, bud.depth) else []

        splits: dict[int, Split | None] = {}
        if hopeful:
            samples = self._rows([buds[i] for i in hopeful], SAMPLE_ROWS)
            calls = (
                (
                    self.place,
                    self.growing,
                    replace(buds[i], histogram=None),
                    sample,
                    scores[i],
                    chosen[i],
                )
                for i, sample in zip(hopeful, samples, strict=True)
            )
            splits.update(zip(hopeful, self.runner.map(improve_bud, calls), strict=True))
        plain = [i for i in chosen if not splits.get(i)]
        best = scores[plain, [chosen[i] for i in plain]]
        asks = [
            (buds[i], chosen[i], s["below"], s["above"]) for i, s in zip(plain, best, strict=True)
        ]
        splits.update(zip(plain, self._settle(asks, best), strict=True))
        return self._branch([(buds[i], split) for i, split in splits.items() if split])

    def _branch(self, splits: list[tuple[Bud, Split]]) -> list[Bud]:
        origins, born = self.growing.origins, []
        first_born = len(origins)
        for bud, split in splits:
            split.node["first_child"] = len(origins)
            self.growing.splits[bud.node] = split
            for b, (low, high) in enumerate(split.branches[["low", "high"]].tolist()):
                born.append((len(origins), bud.depth + 1, low, high))
                origins.append((bud.node, b))
        children = self._buds(born, every=True) if born else []

        twins = []
        if len(self.data.blocks) == 2 and not self.data.settings[0]["fractional"]:
            for bud, split in splits:
                first = split.node[0]["first_child"] - first_born
                family = sorted(children[first : first + len(split.branches)], key=lambda c: c.size)
                if len(family) == 2 and self._may_split(family[1]):
                    twins.append((bud, *family))
        self._count([smaller for _, smaller, _ in twins], 0)
        for bud, smaller, larger in twins:
            larger.histogram = bud.histogram - smaller.histogram  # type: ignore[operator]
        self.progress(0.3 * (1 - 1 / (1 + max((bud.depth for bud in children), default=0))))
        return [bud for bud in children if self._may_split(bud)]

    def _finish(self, buds: list[Bud]) -> None:
        """Grow small nodes as subtrees, the largest first, several to a task."""
        capacity = self.task_rows if self.runner.task_bytes else self.task_rows // 4
        packs: list[list[Bud]] = []
        room = 0
        for bud in sorted(buds, key=lambda bud: -bud.size):
            if bud.size > room:
                packs.append([])
                room = capacity
            packs[-1].append(bud)
            room -= bud.size
        # Scans of raw values repay a compact copy of the task's rows, which stays in the cache.
        mostly_scanned = (self.data.features["n_bins"] == 1).mean() > 0.5
        place = self.source.examples.open_values if mostly_scanned else self.place
        # Row lists pass through this process, so a cluster gets them a few tasks at a time.
        step = max(len(packs), 1) if self.shared else 4 * self.runner.n_threads
        for start in range(0, len(packs), step):
            wave = packs[start : start + step]
            listed = iter(self._rows([bud for pack in wave for bud in pack]))
            plain = replace(self.growing, origins=[], splits={})
            calls = [
                (place, plain, self.source.n_cells, pack, [next(listed) for _ in pack])
                for pack in wave
            ]
            for pack, parts in zip(wave, self.runner.map(grow_buds, calls), strict=True):
                self.parts.update((bud.node, part) for bud, part in zip(pack, parts, strict=True))
                self.n_done += sum(bud.size for bud in pack)
                self.progress(0.3 + 0.7 * min(self.n_done / self.n_rows, 1))

    def _assemble(self) -> Tree:
        """Join the top of the tree and its subtrees, in breadth-first order."""
        top, splits = np.zeros(len(self.totals), NODE), self.growing.splits
        n_keys = 0
        for node, split in splits.items():
            top[node] = split.node[0]
            top["first_key"][node], n_keys = n_keys, n_keys + len(split.keys)
        n_nodes, roots = len(top), []
        for part in self.parts.values():
            roots.append(n_nodes)
            part.nodes["first_child"] += n_nodes
            part.nodes["first_key"] += n_keys
            n_nodes, n_keys = n_nodes + len(part.nodes), n_keys + len(part.keys)
        stand_in = np.arange(n_nodes)
        stand_in[list(self.parts)] = roots

        keyed: list[Split | Part] = [*splits.values(), *self.parts.values()]
        nodes = join_records([top, *(part.nodes for part in self.parts.values())])
        keys = np.concatenate([np.empty(0), *(part.keys for part in keyed)])
        routes = np.concatenate([np.empty(0, np.int32), *(part.routes for part in keyed)])
        stats = np.concatenate([self.totals, *(part.totals for part in self.parts.values())])
        if is_regression(self.data):
            grid, rows = self.growing.grid, stats[:, TOTAL_WEIGHT]
            value = (grid.centre + stats[:, TOTAL] / rows / grid.scale)[:, None]
            stats = np.column_stack([rows, value, np.zeros((len(rows), 2))])
        else:
            rows = stats.sum(axis=1)
            value = stats / rows[:, None]
        nodes["rows"] = rows
        return Tree(nodes, keys, routes, stats, value).select(nodes["n_children"] == 0, stand_in)[0]
