"""What each node predicts, and how impure it is, from its training statistics."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from secateur.engine.recipe import Recipe
from secateur.engine.tree import COLUMN, MEAN, VARIANCE, WEIGHT, Floats, Tree, join_records


def impurity_of(criterion: str, stats: Floats, class_weights: Floats | None = None) -> Floats:
    """The variance, the Gini index, or the entropy in bits, of each row of `stats`."""
    if criterion == "squared_error":
        return stats[:, VARIANCE]
    counts = stats if class_weights is None else stats * class_weights
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)
    if criterion == "gini":
        return np.asarray((shares * (1 - shares)).sum(axis=1))
    return np.asarray(0.0 - (shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=1))


def rows_of(stats: Floats, recipe: Recipe) -> Floats:
    return stats[:, WEIGHT] if recipe.is_regression else stats.sum(axis=1)


def with_stats(tree: Tree, stats: Floats, recipe: Recipe) -> Tree:
    """The tree with these training statistics, and the rows, impurities and gains they imply."""
    nodes, weights = join_records([tree.nodes]), recipe.class_weights
    mass = nodes["rows"] = rows_of(stats, recipe)
    if weights is not None:
        mass = stats @ weights
    nodes["impurity"] = impurity_of(recipe.criterion, stats, weights)
    total = mass * nodes["impurity"]
    after = np.bincount(tree.parent[1:], total[1:], len(tree))
    nodes["gain"] = np.where(tree.is_leaf, 0, np.maximum(total - after, 0))
    return replace(tree, nodes=nodes, stats=stats)


def estimate(tree: Tree, recipe: Recipe, shrinkage: float) -> Tree:
    """Set each node's value: observed, shrunk toward its ancestors', and kept monotonic."""
    rows, parent = tree.nodes["rows"][:, None], tree.parent
    observed = tree.stats[:, [MEAN]] if recipe.is_regression else tree.stats / rows
    value = observed.copy()
    if shrinkage:
        # Each change from parent to child is trusted by the rows behind it (after Agarwal and
        # others, 2022). Trust falls along a path, so a value is a mean of its ancestors' own.
        if recipe.is_regression:
            trust = rows / (rows + shrinkage)
        else:
            trust = rows / (rows + shrinkage / 4) * rows[parent] / (rows[parent] + shrinkage)
        change = (observed - observed[parent]) * trust
        for level in tree.levels[1:]:
            value[level] = value[parent[level]] + change[level]
        if not recipe.is_regression:
            value = value.clip(0, 1)  # of rounding errors
    if recipe.monotonic:
        value[:, -1] = _clipped(tree, value[:, -1], recipe)
        if not recipe.is_regression:
            value[:, 0] = 1 - value[:, 1:].sum(axis=1)
    return replace(tree, value=value)


def _clipped(tree: Tree, value: Floats, recipe: Recipe) -> list[float]:
    """Growth orders the observed values; shrinking and blending can disturb that a little."""
    clipped, low, high = value.tolist(), [-np.inf] * len(tree), [np.inf] * len(tree)
    for at in np.flatnonzero(~tree.is_leaf).tolist():
        node, children = tree.nodes[at], tree.children(at)
        for child in children:
            low[child], high[child] = low[at], high[at]
            clipped[child] = min(max(clipped[child], low[at]), high[at])
        direction = recipe.monotonic.get(node["column"], 0) if node["op"] == COLUMN else 0
        rising = children[: node["n_keys"] + 1][::direction] if direction else ()
        for lower, upper in pairwise(rising):
            clipped[upper] = max(clipped[upper], clipped[lower])
            high[lower] = low[upper] = (clipped[lower] + clipped[upper]) / 2
    return list(clipped)
