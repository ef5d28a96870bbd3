"""Where a row goes. Growth, validation and prediction all route through `branch_of`."""

import numpy as np

from secateur.engine.jit import helper, inlined, kernel, u
from secateur.engine.tree import (
    BLEND,
    COLUMN,
    DAY,
    HOUR,
    MONTH,
    PAIR,
    RATIO,
    SUM,
    UNSEEN,
    WEEKDAY,
    Floats,
    Ints,
    Record,
    Records,
    Tree,
)

TIE = 1e-9  # shares or scores this close count as equal, and the earlier one wins


@helper
def _date_part(op: int, seconds: float) -> float:
    days = int(np.floor(seconds / 86400.0))
    if op == HOUR:
        return np.floor((seconds - days * 86400.0) / 3600.0)
    if op == WEEKDAY:
        return float((days + 3) % 7 + 1)
    # Years counted from 1 March end with the leap day, and repeat every 146,097 days.
    centuries, quarter_days = divmod(4 * (days + 719468) + 3, 146097)
    years, quarter_days = divmod(quarter_days | 3, 1461)
    months, fifth_days = divmod(5 * (quarter_days // 4) + 2, 153)
    if op == DAY:
        return float(fifth_days // 5 + 1)
    if op == MONTH:
        return float((months + 2) % 12 + 1)
    return float(100 * centuries + years + (months >= 10))


@inlined
def tested_value(node: Record, values: Floats, row: int) -> float:
    """The value of the node's expression on one row of a value matrix."""
    a = values[u(node["column"]), u(row)]
    op = node["op"]
    if op == COLUMN or np.isnan(a):
        return a
    b = values[u(node["second"]), u(row)]
    if op == SUM:
        result = a + node["scale"] * b
    elif op == RATIO:
        result = a / b if b != 0 else np.nan
    elif op == PAIR:
        result = UNSEEN if (a < 0 or b < 0) and not np.isnan(b) else a * node["scale"] + b
    else:
        result = _date_part(op, a)
    return result if np.isfinite(result) else np.nan


@inlined
def branch_of(node: Record, keys: Floats, branches: Ints, value: float) -> int:
    """The branch that a tested value takes, or OTHERWISE or BLEND."""
    if np.isnan(value):
        return int(node["missing"])
    first, size = int(node["first_key"]), int(node["n_keys"])
    at = first
    if size == 0:
        return int(node["other"])
    while size > 1:
        half = size >> 1
        at += half * (keys[u(at + half)] <= value)
        size -= half
    key = keys[u(at)]
    if node["categorical"]:
        return int(branches[u(at)] if key == value else node["other"])
    return at - first + (key < value)


@inlined
def descend(
    nodes: Records, keys: Floats, branches: Ints, values: Floats, row: int, at: int
) -> tuple[int, bool]:
    """Follow a row down from node `at`: where it stops, and whether that is to be blended."""
    while nodes[u(at)]["n_children"]:
        node = nodes[u(at)]
        branch = branch_of(node, keys, branches, tested_value(node, values, row))
        if branch < 0:  # OTHERWISE or BLEND
            return at, branch == BLEND
        at = node["first_child"] + branch
    return at, False


@helper
def spread(
    nodes: Records, keys: Floats, branches: Ints, values: Floats, row: int, ends: Floats
) -> int:
    """Write the (node, share) of every place where a row ends into `ends`; return their count."""
    ends[0, 0], ends[0, 1] = 0.0, 1.0
    n_done, n_ends = 0, 1
    while n_done < n_ends:
        at, blend = descend(nodes, keys, branches, values, row, int(ends[n_done, 0]))
        if not blend:
            ends[n_done, 0] = at
            n_done += 1
            continue
        first, last = nodes[at]["first_child"], nodes[at]["first_child"] + nodes[at]["n_children"]
        share = ends[n_done, 1] / nodes[at]["rows"]
        ends[n_done, 0], ends[n_done, 1] = first, share * nodes[first]["rows"]
        for child in range(first + 1, last):
            ends[n_ends, 0], ends[n_ends, 1] = child, share * nodes[child]["rows"]
            n_ends += 1
    return n_ends


@kernel
def _route(nodes: Records, keys: Floats, branches: Ints, values: Floats, rule: Ints) -> int:
    n_blended = 0
    for row in range(values.shape[1]):
        at, blend = descend(nodes, keys, branches, values, row, 0)
        rule[row] = BLEND if blend else at
        n_blended += blend
    return n_blended


@kernel
def _blend(
    nodes: Records,
    keys: Floats,
    branches: Ints,
    value: Floats,
    values: Floats,
    rows: Ints,
    ends: Floats,
    rule: Ints,
    blends: Floats,
) -> None:
    for i in range(len(rows)):
        n_ends = spread(nodes, keys, branches, values, rows[i], ends)
        most = 0.0
        for end in range(n_ends):
            most = max(most, ends[end, 1])
            for output in range(value.shape[1]):
                blends[i, output] += ends[end, 1] * value[int(ends[end, 0]), output]
        heaviest = len(nodes)
        for end in range(n_ends):
            if ends[end, 1] >= most - TIE:
                heaviest = min(heaviest, int(ends[end, 0]))
        rule[rows[i]] = heaviest


@kernel
def _test_rows(nodes: Records, values: Floats, tested: Floats) -> None:
    for row in range(len(tested)):
        tested[row] = tested_value(nodes[0], values, row)


def tested_values(node: Record, values: Floats) -> Floats:
    """The value of a node's expression on every row."""
    tested = np.empty(values.shape[1])
    _test_rows(np.array([node]), frozen(values), tested)
    return tested


def frozen(values: Floats) -> Floats:
    """A value matrix as kernels take it. Numba compiles apart for writable arrays."""
    view = np.ascontiguousarray(values, np.float64).view(np.ndarray)
    view.flags.writeable = False
    return view


_NO_ROWS = np.empty(0, np.int64)


def route(tree: Tree, values: Floats) -> tuple[Ints, Ints, Floats]:
    """Each row's answering node; then the rows that blend several, and their blended values.

    The node of a blended row is the heaviest, the lowest id among equals. Every other row's
    answer is `tree.value[node]`.
    """
    values = frozen(values)
    rule = np.empty(values.shape[1], np.int64)
    if not _route(tree.nodes, tree.keys, tree.branches, values, rule):
        return rule, _NO_ROWS, tree.value[:0]
    rows = np.flatnonzero(rule == BLEND)
    blends = np.zeros((len(rows), tree.value.shape[1]))
    ends = np.empty((len(tree), 2))
    _blend(tree.nodes, tree.keys, tree.branches, tree.value, values, rows, ends, rule, blends)
    return rule, rows, blends


def decide(probabilities: Floats, costs: Floats | None) -> Ints:
    """The class of least expected cost for each row; the first among equals.

    `costs` is [actual, predicted], scaled so that its largest entry is 1. Without it, that is
    the likeliest class.
    """
    score = probabilities if costs is None else -(probabilities @ costs)
    return np.asarray((score >= score.max(axis=1, keepdims=True) - TIE).argmax(axis=1))
