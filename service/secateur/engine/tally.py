"""What rows a tree's nodes receive, in training or validation."""

from dataclasses import dataclass

import numpy as np

from secateur.engine.jit import kernel, u
from secateur.engine.routing import descend, frozen, spread
from secateur.engine.tree import Floats, Ints, Records, Tree

FOURTH_POWER = 4  # a column of regression tallies after those of Tree.stats: the error's mean


@dataclass(frozen=True)
class Tally:
    """Like Tree.stats: for the rows that reach each node, and those that an inner one answers."""

    through: Floats
    stranded: Floats

    def take(self, nodes: Ints) -> "Tally":
        return Tally(self.through[nodes], self.stranded[nodes])


@kernel
def _add_rows(
    nodes: Records,
    keys: Floats,
    branches: Ints,
    parent: Ints,
    answers: Floats,
    values: Floats,
    rows: Records,
    ends: Floats,
    sums: Floats,
) -> None:
    for i in range(len(rows)):
        row, target = rows[u(i)]["row"], rows[u(i)]["target"]
        at, blend = descend(nodes, keys, branches, values, row, 0)
        ends[0, 0], ends[0, 1] = at, 1.0
        for end in range(spread(nodes, keys, branches, values, row, ends) if blend else 1):
            at, weight = int(ends[end, 0]), ends[end, 1] * rows[u(i)]["weight"]
            stranded = nodes[u(at)]["n_children"] > 0
            while at >= 0:
                cells = sums[u(stranded), u(at)]
                if len(answers):
                    error = target - answers[u(at)]
                    square = error * error
                    cells[0] += weight
                    cells[1] += weight * error
                    cells[2] += weight * square
                    cells[3] += weight * abs(error)
                    cells[4] += weight * square * square
                else:
                    cells[u(int(target))] += weight
                # Classes' weights add up from the children's, in `tally_of`; errors do not.
                at, stranded = at if stranded else parent[u(at)] if len(answers) else -1, False


@kernel
def _pass_up(parent: Ints, sums: Floats) -> None:
    for at in range(len(parent) - 1, 0, -1):
        for label in range(sums.shape[1]):
            sums[parent[at], label] += sums[at, label]


def sum_rows(tree: Tree, regression: bool, values: Floats, rows: Records) -> Floats:
    """Sums that add up across shards, for `tally_of`."""
    answers = tree.value[: len(tree) * regression, 0].copy()
    sums = np.zeros((2, len(tree), 5 if regression else tree.value.shape[1]))
    arrays = tree.nodes, tree.keys, tree.branches, tree.parent, answers
    _add_rows(*arrays, frozen(values), rows, np.empty((len(tree), 2)), sums)
    return sums


def tally_of(tree: Tree, regression: bool, sums: Floats) -> Tally:
    if regression:
        # Errors about the node's own answer keep their digits whatever the target's offset.
        sums[..., 1:] /= np.maximum(sums[..., :1], 1e-300)
        sums[..., 2] = np.maximum(sums[..., 2] - sums[..., 1] ** 2, 0)
        sums[..., 1] += tree.value[:, 0]
    else:
        _pass_up(tree.parent, sums[0])
    return Tally(sums[0], sums[1])
