"""C4.5's subtree raising: a node's largest branch may take its place, with all of its rows."""

from collections.abc import Callable

import numpy as np

from secateur.engine.estimates import estimate, with_stats
from secateur.engine.losses import pessimistic_losses
from secateur.engine.pruning import prune_upward
from secateur.engine.recipe import Recipe
from secateur.engine.tally import Tally
from secateur.engine.tree import Flags, Floats, Tree


def pessimistic_pruning(tree: Tree, stats: Floats, recipe: Recipe) -> tuple[Flags, Floats]:
    """The leaves by the pessimistic estimate, and each subtree's estimate after that pruning."""
    return prune_upward(tree, pessimistic_losses(tree, stats, recipe), slack=_slack(recipe))


def _slack(recipe: Recipe) -> float:
    return 0.0 if recipe.is_regression else 0.1  # of a row, in favour of the smaller tree


def raise_subtrees(tree: Tree, recipe: Recipe, tally: Callable[[Tree], Tally]) -> Tree:
    """From the deepest level up, try every node of a level at once; `tally` routes the rows."""
    for depth in range(tree.depth - 2, -1 if recipe.first_split is None else 0, -1):
        level = tree.levels[depth]
        is_leaf, estimates = pessimistic_pruning(tree, tree.stats, recipe)
        children = np.arange(tree.levels[depth + 1].start, tree.levels[depth + 1].stop)
        by_size = children[np.argsort(tree.nodes["rows"][children], kind="stable")]
        stand_in = np.arange(len(tree))
        stand_in[tree.parent[by_size]] = by_size  # the largest is written last
        stand_in = np.where(is_leaf[stand_in], np.arange(len(tree)), stand_in)
        if (stand_in == np.arange(len(tree))).all():
            continue

        # Nodes down to this level keep their ids, whatever happens below.
        below = np.arange(len(tree)) >= level.stop
        trial, _ = tree.select(tree.is_leaf | (is_leaf & below), stand_in)
        counted = tally(trial)
        raised = pessimistic_pruning(trial, counted.through, recipe)[1][level]
        # A raised subtree must have a branch for every row that it now receives.
        stranded = counted.stranded[:, :1] if recipe.is_regression else counted.stranded
        lost = prune_upward(trial, np.where(trial.is_leaf, 0, np.inf), stranded.sum(axis=1))[1][
            level
        ]
        at = np.arange(level.start, level.stop)
        refused = at[(raised > estimates[level] + _slack(recipe)) | (lost > 0)]
        stand_in[refused] = refused
        if (moved := stand_in != np.arange(len(tree))).any():
            tree, _ = tree.select(tree.is_leaf | (is_leaf & below & _under(tree, moved)), stand_in)
            tree = estimate(
                with_stats(tree, tally(tree).through[:, : tree.stats.shape[1]], recipe), recipe, 0
            )
    return tree


def _under(tree: Tree, flags: Flags) -> Flags:
    flags = flags.copy()
    for level in tree.levels[1:]:
        flags[level] |= flags[tree.parent[level]]
    return flags
