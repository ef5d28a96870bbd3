"""Why a row got its answer: how far each column moved it from the root's value.

Each step down the tree changes the node's value, and that change is credited to the column that
was tested (Saabas's method), half each if there were two. A blended row takes every path in its
share. So the root's value and the contributions add up to the prediction.
"""

import numpy as np

from secateur.engine.jit import kernel
from secateur.engine.routing import frozen, spread
from secateur.engine.tree import Floats, Ints, Records, Tree


@kernel
def _credit(
    nodes: Records,
    keys: Floats,
    branches: Ints,
    parent: Ints,
    value: Floats,
    values: Floats,
    outputs: Ints,
    ends: Floats,
    credits: Floats,
) -> None:
    for row in range(values.shape[1]):
        output = outputs[row]
        for end in range(spread(nodes, keys, branches, values, row, ends)):
            at = int(ends[end, 0])
            while at:
                above = parent[at]
                half = 0.5 * ends[end, 1] * (value[at, output] - value[above, output])
                credits[row, nodes[above]["column"]] += half
                credits[row, nodes[above]["second"]] += half
                at = above


def contributions(tree: Tree, values: Floats, outputs: Ints) -> Floats:
    """(n_rows, n_columns): what each column adds to the row's column `outputs[row]` of `value`."""
    credits, ends = np.zeros(values.shape[::-1]), np.empty((len(tree), 2))
    arrays = tree.nodes, tree.keys, tree.branches, tree.parent, tree.value
    _credit(*arrays, frozen(values), outputs.astype(np.int64), ends, credits)
    return credits
