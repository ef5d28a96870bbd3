"""The nested sequence of subtrees, from the grown tree to its root, and how each step scores.

Every split has a *rank*, and splits are undone in order of rank. Among the splits that the
pruning method leaves standing, the rank is the cost-complexity alpha. Those that it removes rank
below zero, so that the sequence passes through the method's own tree.
"""

import numpy as np

from secateur.engine.evidence import Evidence, joined
from secateur.engine.losses import losses, squared_losses
from secateur.engine.pruning import best_of_size, collapse_alphas, prune_upward
from secateur.engine.raising import pessimistic_pruning
from secateur.engine.recipe import Recipe
from secateur.engine.tally import Tally
from secateur.engine.tree import Flags, Floats, Ints, Tree

_JUST_BELOW_ZERO = -1e-300


def evidence_of(tree: Tree, collapse: Ints, n_steps: int, tally: Tally | None = None) -> Evidence:
    """The groups of a tally on this tree, or else of its training rows."""
    last = np.append(collapse, n_steps)[tree.parent]
    if tally is None:
        return Evidence(tree.value, tree.stats, collapse, last).take(collapse < last)
    leaves = Evidence(tree.value, tally.through, collapse, last).take(collapse < last)
    inner = Evidence(tree.value, tally.stranded, np.zeros_like(last), collapse)
    return joined([leaves, inner.take(inner.rows > 0)])


def _method_leaves(tree: Tree, recipe: Recipe, loss: Floats, held_out: Tally | None) -> Flags:
    is_leaf = tree.is_leaf
    if recipe.pruning == "pessimistic":
        is_leaf, _ = pessimistic_pruning(tree, tree.stats, recipe)
    elif recipe.pruning == "reduced_error" and held_out:
        as_leaf = losses(recipe.pruning_loss, recipe, tree.value, held_out.through)
        as_split = losses(recipe.pruning_loss, recipe, tree.value, held_out.stranded)
        is_leaf, _ = prune_upward(tree, as_leaf, as_split)
    if recipe.first_split is not None:
        is_leaf = np.append(tree.is_leaf[0], is_leaf[1:])
    if recipe.max_leaves:
        # Many subtrees make the same number of errors; impurity tells them apart.
        impurity = tree.nodes["impurity"] * tree.nodes["rows"]
        nudge = 1e-6 * loss[0] / max(impurity[0], 1e-300) * impurity
        is_leaf = best_of_size(tree, loss + nudge, is_leaf, recipe.max_leaves)
    return is_leaf


def rank_splits(tree: Tree, recipe: Recipe, held_out: Tally | None) -> Floats:
    """Each node's rank; minus infinity on leaves. No node outranks its parent."""
    loss = losses(recipe.pruning_loss, recipe, tree.value, tree.stats)
    is_leaf = _method_leaves(tree, recipe, loss, held_out)
    rows = tree.nodes["rows"][0]
    ranks = collapse_alphas(tree, loss, is_leaf) / rows
    if is_leaf is not tree.is_leaf:
        alphas = collapse_alphas(tree, loss, tree.is_leaf) / rows
        removed = -1 / (np.maximum(alphas, 0) + 1e-12 * loss[0] / rows + 1e-150)
        ranks = np.where((ranks < 0) & ~tree.is_leaf, removed, ranks)
    return ranks


class Sequence:
    """Step 0 is the whole tree; step s has undone every split that ranks up to `tops[s - 1]`."""

    def __init__(self, tree: Tree, ranks: Floats) -> None:
        ordered = np.unique(ranks[~tree.is_leaf])
        apart = np.diff(ordered, append=np.inf) > 1e-10 * np.abs(ordered)
        self.tops = ordered[apart]
        self.n_steps = len(self.tops) + 1
        self.collapse = np.where(tree.is_leaf, 0, np.searchsorted(self.tops, ranks) + 1)
        self.method_step = int(np.searchsorted(self.tops, 0))
        self.training = evidence_of(tree, self.collapse, self.n_steps)
        self.leaves = self.training.by_step(np.ones(len(self.training.first)), self.n_steps).astype(
            int
        )

    def typical_ranks(self) -> Floats:
        """For each step, the rank at which another tree stands in for it: a geometric mean."""
        low, high = np.append(-np.inf, self.tops), np.append(self.tops, np.inf)
        with np.errstate(invalid="ignore"):
            typical = np.sign(high) * np.sqrt(np.abs(low)) * np.sqrt(np.abs(high))
        typical[-1] = np.inf
        if self.method_step < self.n_steps - 1:
            typical[self.method_step] = _JUST_BELOW_ZERO
        return np.asarray(typical)


def curve(evidence: Evidence, measure: str, recipe: Recipe, n_steps: int, rows: float) -> Floats:
    """The mean loss at each step."""
    return evidence.by_step(losses(measure, recipe, evidence.value, evidence.stats), n_steps) / rows


def standard_errors(evidence: Evidence, recipe: Recipe, means: Floats, rows: float) -> Floats:
    squares = squared_losses(recipe.pruning_loss, recipe, evidence.value, evidence.stats)
    return np.sqrt(
        np.maximum(evidence.by_step(squares, len(means)) / rows - means**2, 0)
        / rows
        * recipe.row_unit
    )
