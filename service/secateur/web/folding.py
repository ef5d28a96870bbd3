"""Which splits of a tree are drawn open, and an overview of all that is not."""

import heapq
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from secateur.engine.tree import Ints, Tree
from secateur.exports.svg import Card, Drawing
from secateur.model.rules import RuleList

# A first view is cut to what can be read on a laptop's screen without zooming.
FIRST_WIDTH, FIRST_HEIGHT, FIRST_ENDS = 1360, 880, 15
MOST_ENDS = 2000  # of "Open all": a browser slows down on more
OVERVIEW_WIDTH, OVERVIEW_DEPTH = 1000, 14


def largest_splits(tree: Tree, most_ends: int) -> list[int]:
    """Splits from the root down, most rows first, until `most_ends` branches show."""
    opened: list[int] = []
    n_ends, waiting = 1, [(0.0, 0)]
    while waiting:
        children = tree.children(node := heapq.heappop(waiting)[1])
        if children and (not node or n_ends + len(children) - 1 <= most_ends):
            opened.append(node)
            n_ends += len(children) - 1
            for child in children:
                heapq.heappush(waiting, (-tree.nodes["rows"][child], child))
    return opened


def first_view(rules: RuleList) -> set[int]:
    """The root, then each of the largest splits that still fits."""
    opened = {0}
    for node in largest_splits(rules.tree, 2 * FIRST_ENDS)[1:]:
        if rules.tree.parent[node] in opened:
            drawing = Drawing(rules, opened | {node})
            if drawing.width <= FIRST_WIDTH and drawing.height <= FIRST_HEIGHT:
                opened.add(node)
    return opened


def ancestors(tree: Tree, node: int) -> list[int]:
    """From the node's parent up to the root."""
    above = []
    while node:
        above.append(node := int(tree.parent[node]))
    return above


def leaves_below(tree: Tree) -> Ints:
    n_leaves = tree.is_leaf.astype(np.int64)
    for level in reversed(tree.levels[1:]):
        np.add.at(n_leaves, tree.parent[level], n_leaves[level].copy())
    return n_leaves


def reading_order(drawing: Drawing) -> Iterator[Card]:
    """Depth first, as a screen reader and the arrow keys walk a tree."""
    stack = drawing.cards[:1]
    while stack:
        yield (card := stack.pop())
        stack += reversed(card.children)


class Block(NamedTuple):
    node: int
    depth: int
    left: float
    width: float
    is_end: bool  # nothing is drawn below it, so it reaches the bottom


def overview(tree: Tree) -> list[Block]:
    """An icicle chart: each node lies under its parent, as wide as its rows."""
    widths = tree.nodes["rows"] * OVERVIEW_WIDTH / (tree.nodes["rows"][0] or 1)
    blocks, waiting = [], [(0, 0, 0.0)]
    for node, depth, left in waiting:
        is_end = tree.is_leaf[node] or depth == OVERVIEW_DEPTH - 1 or widths[node] < 2
        blocks.append(Block(node, depth, left, widths.item(node), bool(is_end)))
        for child in () if is_end else tree.children(node):
            if widths[child] >= 0.2:
                waiting.append((child, depth + 1, left))
            left += widths.item(child)
    return blocks
