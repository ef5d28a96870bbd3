"""Ways to choose a subtree. Each takes every node's loss as a leaf."""

import numpy as np

from secateur.engine.jit import helper, kernel
from secateur.engine.tree import Flags, Floats, Ints, Records, Tree

_SEARCHED_LEAVES = 2000


def savings(tree: Tree, loss: Floats) -> Floats:
    """How much less loss each node's children have than the node, rounding errors aside."""
    saved = loss - np.bincount(tree.parent[1:], loss[1:], len(tree))
    return np.where(tree.is_leaf | (np.abs(saved) <= 1e-12 * loss), 0, saved)


@helper
def _merge(a: int, b: int, alpha: Floats, links: Ints) -> int:
    """Merge two skew heaps, in which the largest alpha is on top; -1 is the empty one."""
    root = last = -1
    while a >= 0 and b >= 0:
        if alpha[a] < alpha[b]:
            a, b = b, a
        if last < 0:
            root = a
        else:
            links[last, 0] = a
        last, a = a, links[a, 1]
        links[last, 1] = links[last, 0]
    if last < 0:
        return max(a, b)
    links[last, 0] = max(a, b)
    return root


@kernel
def _weakest_links(
    nodes: Records, is_leaf: Flags, saved: Floats, links: Ints, alpha: Floats
) -> None:
    """Bottom up, a node absorbs the splits below it that would outlast it, strongest first.

    links[t] holds t's two heap children, the top of its subtree's heap and its extra leaves.
    """
    for t in range(len(nodes) - 1, -1, -1):
        if is_leaf[t]:
            continue
        first, heap, extra = nodes[t]["first_child"], -1, nodes[t]["n_children"] - 1
        for child in range(first, first + nodes[t]["n_children"]):
            heap = _merge(heap, links[child, 2], alpha, links)
        while heap >= 0 and alpha[heap] * extra > saved[t]:
            saved[t] += saved[heap]
            extra += links[heap, 3]
            heap = _merge(links[heap, 0], links[heap, 1], alpha, links)
        alpha[t], links[t, 3] = max(saved[t] / extra, 0.0), extra
        links[t, 2] = _merge(heap, t, alpha, links)
    for t in range(len(nodes)):
        for child in range(
            nodes[t]["first_child"], nodes[t]["first_child"] + nodes[t]["n_children"]
        ):
            alpha[child] = min(alpha[child], alpha[t])


def collapse_alphas(tree: Tree, loss: Floats, is_leaf: Flags) -> Floats:
    """The price of a leaf from which each node is best left unsplit (Breiman and others, 1984).

    It is minus infinity at and below `is_leaf`.
    """
    alpha = np.full(len(tree), -np.inf)
    _weakest_links(tree.nodes, is_leaf, savings(tree, loss), np.full((len(tree), 4), -1), alpha)
    return alpha


@kernel
def _prune_upward(
    nodes: Records, as_leaf: Floats, slack: float, best: Floats, is_leaf: Flags
) -> None:
    for t in range(len(nodes) - 1, -1, -1):
        for child in range(
            nodes[t]["first_child"], nodes[t]["first_child"] + nodes[t]["n_children"]
        ):
            best[t] += best[child]
        is_leaf[t] = nodes[t]["n_children"] == 0 or as_leaf[t] <= best[t] * (1 + 1e-12) + slack
        if is_leaf[t]:
            best[t] = as_leaf[t]


def prune_upward(
    tree: Tree, as_leaf: Floats, as_split: Floats | None = None, slack: float = 0.0
) -> tuple[Flags, Floats]:
    """Make a leaf of each node that loses no more as one, give or take `slack`.

    `as_split` is what a node loses itself when it is split. Also returns each subtree's loss.
    """
    best, is_leaf = (
        np.zeros(len(tree)) if as_split is None else as_split.copy(),
        tree.is_leaf.copy(),
    )
    _prune_upward(tree.nodes, np.ascontiguousarray(as_leaf), slack, best, is_leaf)
    return is_leaf, best


def _best_sums(a: Floats, b: Floats, size: int) -> tuple[Floats, Ints]:
    """For each total up to `size`, the best a[i] + b[j] with i + j at that total, and its j."""
    best = np.full(min(len(a) + len(b) - 1, size), -np.inf)
    from_b = np.zeros(len(best), np.int64)
    short, long = (a, b) if len(a) < len(b) else (b, a)
    for i, value in enumerate(short[: len(best)].tolist()):
        sums = value + long[: len(best) - i]
        better = np.flatnonzero(sums > best[i : i + len(sums)])
        best[i + better], from_b[i + better] = sums[better], better if short is a else i
    return best, from_b


def best_of_size(tree: Tree, loss: Floats, is_leaf: Flags, max_leaves: int) -> Flags:
    """Of the subtrees above `is_leaf` with at most `max_leaves`, the one of least loss.

    It searches between the cost-complexity steps `_SEARCHED_LEAVES` smaller and larger.
    """
    alpha, extra = collapse_alphas(tree, loss, is_leaf), tree.nodes["n_children"] - 1
    order = np.argsort(-alpha, kind="stable")[: np.count_nonzero(alpha > -np.inf)]
    leaves = 1 + np.cumsum(extra[order])
    if not len(order) or leaves[-1] <= max_leaves:
        return is_leaf
    low, high = np.searchsorted(leaves, max_leaves + np.array([-1, 1]) * _SEARCHED_LEAVES)
    is_leaf = np.ones(len(tree), bool)
    is_leaf[order[:low]] = False
    searched, room = np.sort(order[low : high + 1]).tolist(), max_leaves - extra[order[:low]].sum()

    # saved[t][j] is the most that t's subtree can save with exactly j extra leaves, and the
    # splits that stand in any case count as one node, -1.
    saving, above = savings(tree, loss), np.where(is_leaf[tree.parent], tree.parent, -1)
    saved = {t: np.append(np.full(extra[t], -np.inf), saving[t])[:room] for t in searched}
    saved[-1], shares = np.zeros(1), {}
    for t in reversed(searched):
        or_unsplit = np.append(0.0, saved.pop(t)[1:])
        saved[above[t]], shares[t] = _best_sums(saved[above[t]], or_unsplit, room)
    allowed = {-1: int(saved[-1].argmax())}
    for t in searched:
        if above[t] in allowed and (own := int(shares[t][allowed[above[t]]])):
            is_leaf[t], allowed[t] = False, own
            allowed[above[t]] -= own
    return is_leaf
