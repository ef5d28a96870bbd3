"""Pessimistic pruning, and C4.5's subtree raising: a node's largest branch may take its place."""

from collections.abc import Callable

import numpy as np

from secateur.engine.estimates import estimate, with_stats
from secateur.engine.losses import pessimistic_losses
from secateur.engine.pruning import prune_upward
from secateur.engine.recipe import Recipe
from secateur.engine.tally import Tally
from secateur.engine.tree import Flags, Floats, Ints, Tree


def pessimistic_pruning(tree: Tree, stats: Floats, recipe: Recipe) -> tuple[Flags, Floats]:
    """The leaves by the pessimistic estimate, and each subtree's estimate after that pruning."""
    return prune_upward(tree, pessimistic_losses(tree, stats, recipe), slack=_slack(recipe))


def _slack(recipe: Recipe) -> float:
    return 0.0 if recipe.is_regression else 0.1  # of a row, in favour of the smaller tree


def _raised(tree: Tree, depth: int, is_leaf: Flags, stand_in: Ints) -> Tree:
    """The tree with some nodes of one depth replaced by a pruned subtree from below.

    Nodes down to that depth keep their ids. A raised subtree's `rows` are scaled to those of its
    new place, which keeps the shares of fractional missing values whole.
    """
    level, rows = tree.levels[depth], tree.nodes["rows"]
    moved = stand_in != np.arange(len(tree))
    for below in tree.levels[depth + 1 :]:
        moved[below] = moved[tree.parent[below]]
    moved[level] = False
    raised, _ = tree.select(tree.is_leaf | (is_leaf & moved), stand_in)
    scale = np.ones(len(raised))
    scale[level] = rows[level] / rows[stand_in[level]]
    for below in raised.levels[depth + 1 :]:
        scale[below] = scale[raised.parent[below]]
    raised.nodes["rows"] *= scale
    return raised


def raise_subtrees(tree: Tree, recipe: Recipe, tally: Callable[[Tree], Tally]) -> Tree:
    """From the deepest level up, try every node of a level at once; `tally` routes the rows."""
    for depth in range(tree.depth - 2, -1 if recipe.first_split is None else 0, -1):
        level, ids = tree.levels[depth], np.arange(len(tree))
        is_leaf, estimates = pessimistic_pruning(tree, tree.stats, recipe)
        children = ids[tree.levels[depth + 1]]
        by_size = children[np.argsort(tree.nodes["rows"][children].round(6), kind="stable")]
        stand_in = ids.copy()
        stand_in[tree.parent[by_size]] = by_size  # the largest is written last
        stand_in = np.where(is_leaf[stand_in], ids, stand_in)
        if (stand_in == ids).all():
            continue

        trial = _raised(tree, depth, is_leaf, stand_in)
        counted = tally(trial)
        worse = pessimistic_pruning(trial, counted.through, recipe)[1][level] > estimates[
            level
        ] + _slack(recipe)
        # A raised subtree must have a branch for every row that it now receives.
        stranded = counted.stranded[:, 0] if recipe.is_regression else counted.stranded.sum(axis=1)
        _, stranded = prune_upward(trial, np.where(trial.is_leaf, 0, np.inf), stranded)
        stand_in[level] = np.where(worse | (stranded[level] > 0), ids[level], stand_in[level])
        if (stand_in != ids).any():
            tree = _raised(tree, depth, is_leaf, stand_in)
            stats = tally(tree).through[:, : tree.stats.shape[1]]
            tree = estimate(with_stats(tree, stats, recipe), recipe, 0)
    return tree
