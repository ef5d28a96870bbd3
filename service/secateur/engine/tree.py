"""A tree as flat arrays. Nothing recurses over it, so depth is no hazard.

Trees read a *value matrix*: float64, C order, one matrix row for each table column. A category
is its code (`UNSEEN` if training never saw it), a date is seconds since 1970, and NaN is missing.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from secateur.engine.jit import kernel

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Records = NDArray[np.void]
Record = Any  # one element of a structured array

UNSEEN = -1.0

# What a node tests, from the values a and b of its `column` and `second`. A result is missing
# when an operand is, or when it is not finite.
COLUMN = 0  # a
SUM = 1  # a + scale * b; a negative scale makes it a difference
RATIO = 2  # a / b
PAIR = 3  # a * scale + b for two categories, `scale` being b's count; UNSEEN if either is
YEAR = 4
MONTH = 5  # 1 to 12
DAY = 6  # of the month
WEEKDAY = 7  # Monday is 1 and Sunday is 7
HOUR = 8

OTHERWISE = -1  # as `other`: a category without a branch gets this node's own answer
BLEND = -2  # as `missing`: the row enters every child, in proportion to the children's `rows`

NODE = np.dtype(
    [
        ("first_child", np.int32),
        ("n_children", np.int32),  # 0 on a leaf, where the fields down to `gain` mean nothing
        ("op", np.int32),
        ("column", np.int32),
        ("second", np.int32),  # equals `column` unless the op takes two
        ("categorical", np.int32),
        ("scale", np.float64),
        ("first_key", np.int32),
        ("n_keys", np.int32),
        ("other", np.int32),  # the branch of a category that is not among the keys
        ("missing", np.int32),  # the branch of a missing value; a branch may hold those alone
        ("gain", np.float64),  # impurity removed by the split, times the rows
        ("rows", np.float64),  # the sum of the training rows' weights
        ("impurity", np.float64),
    ],
    align=True,
)

# The columns of `stats` in regression. In classification they are the classes' weights.
WEIGHT, MEAN, VARIANCE, ABSOLUTE_ERROR = range(4)  # the last is a mean, about the node's `value`


@dataclass(frozen=True)
class Tree:
    """Nodes in breadth-first order, root first; a node's children are adjacent.

    A node's keys ascend. On a number they are thresholds, and a value's branch is the count of
    keys below it, so `value <= key` goes left. On a category they are codes, and `branches` holds
    the branch of each. A split of missing against present values has no keys.
    """

    nodes: Records  # of NODE
    keys: Floats
    branches: NDArray[np.int32]  # beside `keys`
    stats: Floats  # (n_nodes, n_classes or 4), as observed on the training rows
    value: Floats  # (n_nodes, n_classes or 1): the probabilities or the number predicted
    held_out: Floats | None = None  # like `stats`, on rows that the tree was not grown on

    def __len__(self) -> int:
        return len(self.nodes)

    @cached_property
    def is_leaf(self) -> Flags:
        return np.asarray(self.nodes["n_children"] == 0)

    @cached_property
    def parent(self) -> Ints:
        """Each node's parent; -1 for the root."""
        return np.concatenate([[-1], np.repeat(np.arange(len(self)), self.nodes["n_children"])])

    @cached_property
    def levels(self) -> list[slice]:
        """The nodes at each depth, root first."""
        ends = 1 + np.cumsum(self.nodes["n_children"])
        levels = [slice(0, 1)]
        while (start := levels[-1].stop) < len(self):
            levels.append(slice(start, int(ends[start - 1])))
        return levels

    @property
    def n_leaves(self) -> int:
        return int(self.is_leaf.sum())

    @property
    def depth(self) -> int:
        return len(self.levels) - 1

    def children(self, node: int) -> range:
        first = int(self.nodes["first_child"][node])
        return range(first, first + int(self.nodes["n_children"][node]))

    def key_range(self, node: int) -> slice:
        """Where the node's part of `keys` and `branches` lies."""
        first = int(self.nodes["first_key"][node])
        return slice(first, first + int(self.nodes["n_keys"][node]))

    def select(self, is_leaf: Flags, stand_in: Ints | None = None) -> tuple["Tree", Ints]:
        """The tree cut off at `is_leaf`, in breadth-first order, and its nodes' former ids.

        `stand_in` names, for each node, the node whose subtree takes its place.
        """
        n_children = np.where(is_leaf, 0, self.nodes["n_children"])
        stand_in = np.arange(len(self)) if stand_in is None else stand_in
        kept = np.empty(len(self), np.int64)
        kept = kept[: _breadth_first(self.nodes["first_child"].copy(), n_children, stand_in, kept)]

        nodes = self.nodes.take(kept)
        nodes["n_children"] = n_children[kept]
        split_bytes = nodes.view(np.uint8).reshape(len(nodes), -1)[:, : NODE.fields["rows"][1]]  # type: ignore[index]
        split_bytes[nodes["n_children"] == 0] = 0
        keys = ranges(nodes["first_key"], nodes["n_keys"])
        nodes["first_key"] = np.cumsum(nodes["n_keys"]) - nodes["n_keys"]
        nodes["first_child"] = 1 + np.cumsum(nodes["n_children"]) - nodes["n_children"]
        held_out = None if self.held_out is None else self.held_out[kept]
        parts = self.keys[keys], self.branches[keys], self.stats[kept], self.value[kept]
        return Tree(nodes, *parts, held_out), kept

    def used_columns(self) -> Ints:
        splits = ~self.is_leaf
        return np.union1d(self.nodes["column"][splits], self.nodes["second"][splits])

    def reading(self, columns: Ints) -> "Tree":
        """The same tree for a value matrix that holds only `columns`, which ascend."""
        nodes = join_records([self.nodes])
        for field in ("column", "second"):
            nodes[field] = np.searchsorted(columns, nodes[field])
        return replace(self, nodes=nodes)


@kernel
def _breadth_first(first_child: Ints, n_children: Ints, stand_in: Ints, order: Ints) -> int:
    order[0], done, n = stand_in[0], 0, 1
    while done < n:
        for branch in range(n_children[order[done]]):
            order[n] = stand_in[first_child[order[done]] + branch]
            n += 1
        done += 1
    return n


def as_bytes(records: Records) -> Records:
    """NumPy copies records field by field, and plain bytes eight times as fast."""
    return records.view(f"V{records.itemsize}")


def join_records(parts: Sequence[Records]) -> Records:
    return np.concatenate(list(map(as_bytes, parts))).view(parts[0].dtype)


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """The ranges [start, start + length), one after another."""
    offsets = np.cumsum(lengths) - lengths
    return np.arange(lengths.sum()) + np.repeat(starts - offsets, lengths)
