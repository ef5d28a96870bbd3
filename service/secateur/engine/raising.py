"""Pessimistic pruning, and C4.5's subtree raising: a node's largest branch may take its place."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from secateur.engine.estimates import estimate, rows_of, with_stats
from secateur.engine.jit import kernel
from secateur.engine.losses import pessimistic_losses
from secateur.engine.pruning import prune_upward
from secateur.engine.recipe import Recipe
from secateur.engine.tally import Tally
from secateur.engine.tree import BLEND, OTHERWISE, Flags, Floats, Ints, Tree


def pessimistic_pruning(tree: Tree, stats: Floats, recipe: Recipe) -> tuple[Flags, Floats]:
    """The leaves by the pessimistic estimate, and each subtree's estimate after that pruning."""
    return prune_upward(tree, pessimistic_losses(tree, stats, recipe), slack=_slack(recipe))


def _slack(recipe: Recipe) -> float:
    return 0.0 if recipe.is_regression else 0.1  # of a row, in favour of the smaller tree


@kernel
def _multiply_down(parent: Ints, factors: Floats) -> None:
    for at in range(1, len(parent)):
        factors[at] *= factors[parent[at]]


@kernel
def _mark_ancestors(parent: Ints, marked: Flags) -> None:
    for at in range(len(parent) - 1, 0, -1):
        marked[parent[at]] |= marked[at]


def _subtrees(tree: Tree, tops: Ints) -> Flags:
    """These nodes, and all below them."""
    outside = np.ones(len(tree))
    outside[tops] = 0
    _multiply_down(tree.parent, outside)
    return np.asarray(outside == 0)


def _trial(tree: Tree, is_leaf: Flags, places: Ints, stand_in: Ints) -> tuple[Tree, Ints, Ints]:
    """Pruned subtrees raised to `places`, with only the splits that lead rows there.

    Also returns its nodes' former ids, and where the places are now. A raised subtree's `rows`
    are scaled to its new place, which keeps the shares of fractional missing values whole.
    """
    needed = np.zeros(len(tree), bool)
    needed[places] = True
    _mark_ancestors(tree.parent, needed)
    needed |= _subtrees(tree, stand_in[places]) & ~is_leaf
    trial, former = tree.select(~needed, stand_in)
    tops, rows = np.flatnonzero(np.isin(former, stand_in[places])), tree.nodes["rows"]
    scale = np.ones(len(trial))
    scale[tops] = rows[places] / rows[stand_in[places]]
    _multiply_down(trial.parent, scale)
    trial.nodes["rows"] *= scale
    return trial, former, tops


def _with_stats(tree: Tree, stats: Floats, recipe: Recipe) -> Tree:
    return estimate(with_stats(tree, stats[:, : tree.stats.shape[1]], recipe), recipe, 0)


def _shared_anew(tree: Tree, recipe: Recipe, tally: Callable[[Tree], Tally]) -> Tree:
    """Raised splits share out fractional missing values by the known rows that they now have."""
    rows = rows_of(tally(tree).through, recipe)
    if not (is_stale := ~np.isclose(rows, tree.nodes["rows"], rtol=1e-7)).any():
        return tree
    tree, ids = replace(tree, nodes=tree.nodes.copy()), np.arange(len(tree))
    for level, below in pairwise(tree.levels):
        if is_stale[: below.stop].any():
            top, _ = tree.select(tree.is_leaf | (ids >= below.start))
            missing = top.nodes["missing"][level]
            missing[missing == BLEND] = OTHERWISE
            known, parent = rows_of(tally(top).through[below], recipe), tree.parent[below]
            shares = known / np.bincount(parent, known)[parent]
            tree.nodes["rows"][below] = shares * tree.nodes["rows"][parent]
    return _with_stats(tree, tally(tree).through, recipe)


def raise_subtrees(grown: Tree, recipe: Recipe, tally: Callable[[Tree], Tally]) -> Tree:
    """From the deepest level up, try every node of a level at once; `tally` routes the rows."""
    tree = grown
    for depth in range(tree.depth - 2, -1 if recipe.first_split is None else 0, -1):
        is_leaf, estimates = pessimistic_pruning(tree, tree.stats, recipe)
        ids = np.arange(len(tree))
        children = ids[tree.levels[depth + 1]]
        by_size = children[np.argsort(tree.nodes["rows"][children].round(6), kind="stable")]
        stand_in = ids.copy()
        stand_in[tree.parent[by_size]] = by_size  # the largest is written last
        stand_in = np.where(is_leaf[stand_in], ids, stand_in)
        if not len(places := np.flatnonzero(stand_in != ids)):
            continue

        trial, former, tops = _trial(tree, is_leaf, places, stand_in)
        counted = tally(trial)
        raised = pessimistic_pruning(trial, counted.through, recipe)[1][tops]
        # A raised subtree must have a branch for every row that it now receives.
        stranded = rows_of(counted.stranded, recipe)
        _, stranded = prune_upward(trial, np.where(trial.is_leaf, 0, np.inf), stranded)
        refused = (raised > estimates[places] + _slack(recipe)) | (stranded[tops] > 0)
        if refused.all():
            continue
        stand_in[places[refused]] = places[refused]
        moved, stats = _subtrees(tree, stand_in[places[~refused]]), tree.stats.copy()
        stats[former[moved[former]]] = counted.through[moved[former], : stats.shape[1]]
        tree, _ = replace(tree, stats=stats).select(tree.is_leaf | (is_leaf & moved), stand_in)
        tree = _with_stats(tree, tree.stats, recipe)
    blends = (tree.nodes["missing"] == BLEND).any()
    return _shared_anew(tree, recipe, tally) if blends and tree is not grown else tree
