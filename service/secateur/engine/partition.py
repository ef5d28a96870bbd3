"""Dealing a node's rows to its children, which keep them in order."""

import numpy as np

from secateur.engine.jit import kernel, prefetch, u
from secateur.engine.layout import Criterion, Split
from secateur.engine.producers import add_up
from secateur.engine.routing import branch_of, tested_value
from secateur.engine.tree import BLEND, Floats, Ints, Records

_AHEAD = 16


@kernel
def count_branches(split: Split, values: Floats, rows: Records, taken: Ints) -> int:
    """Write each row's branch into `taken` and each branch's `size`; return the sizes' sum."""
    node, branches = split.node[0], split.branches
    for b in range(node["n_children"]):
        branches[b]["size"] = 0
    n_blended = 0
    for i in range(len(rows)):
        prefetch(values[u(node["column"])], rows[u(min(i + _AHEAD, len(rows) - 1))]["row"])
        value = tested_value(node, values, rows[u(i)]["row"])
        branch = taken[u(i)] = branch_of(node, split.keys, split.routes, value)
        if branch == BLEND:
            n_blended += 1
        else:
            branches[u(branch)]["size"] += 1
    for b in range(node["n_children"]):
        branches[b]["size"] += n_blended
    return len(rows) + n_blended * (node["n_children"] - 1)


@kernel
def deal(
    all_settings: Records, split: Split, rows: Records, taken: Ints, dealt: Records, totals: Floats
) -> None:
    """Copy each branch's rows to `dealt`, from its `place` on, and add them up in `totals`.

    The largest branch comes first. A blended row enters every branch with a share of its weight,
    unless that rounds to nothing, so a `size` may shrink.
    """
    settings, branches, n_children = all_settings[0], split.branches, split.node[0]["n_children"]
    largest = 0
    for b in range(n_children):
        largest = b if branches[b]["size"] > branches[largest]["size"] else largest
    place = branches[largest]["size"]
    for b in range(n_children):
        branches[b]["place"] = 0 if b == largest else place
        place += 0 if b == largest else branches[b]["size"]
        branches[b]["size"] = branches[b]["place"]  # the next free place, for now
    grid = settings["weight_grid"]
    for i in range(len(rows)):
        if taken[u(i)] != BLEND:
            branch = branches[u(taken[u(i)])]
            dealt[u(branch["size"])] = rows[u(i)]
            branch["size"] += 1
            continue
        for b in range(n_children):
            branch = branches[b]
            weight = np.rint(rows[i]["weight"] * branch["share"] / grid) * grid
            dealt[branch["size"]] = rows[i]
            dealt[branch["size"]]["weight"] = weight
            branch["size"] += weight > 0
    regression = settings["criterion"] == Criterion.SQUARED_ERROR
    for b in range(n_children):
        start, stop = branches[b]["place"], branches[b]["size"]
        branches[b]["size"] = stop - start
        add_up(regression, settings["square_scale"], dealt[start:stop], totals[b])
