"""Judging each step of the pruning sequence on validation rows, and choosing one."""

from dataclasses import dataclass, replace

import numpy as np

from secateur.engine.estimates import estimate
from secateur.engine.evidence import Evidence, joined
from secateur.engine.fitting import Rows
from secateur.engine.losses import association
from secateur.engine.recipe import ALL_ROWS, Recipe
from secateur.engine.sequence import Sequence, curve, evidence_of, rank_splits, standard_errors
from secateur.engine.tally import Tally
from secateur.engine.tree import Floats, Ints, Tree

_SHRINKAGES = (1.0, 4.0, 16.0)
_KEPT_LEAVES = 256  # a model keeps steps of up to this many leaves, or twice the chosen size


@dataclass(frozen=True)
class Judge:
    """A tree, the fold that it has not seen, and where that fold's rows go."""

    tree: Tree
    fold: int
    tally: Tally


@dataclass(frozen=True)
class Choice:
    """A tree's pruning sequence, its losses at each step, and the step to use."""

    recipe: Recipe  # with the shrinkage in force
    tree: Tree
    fold: int  # the one that `tree` has not seen
    collapse: Ints
    leaves: Ints
    train: Floats
    chosen: int
    judges: tuple[tuple[Judge, Ints], ...] = ()  # each with its nodes' collapse steps
    evidence: Evidence | None = None
    validation: Floats | None = None
    standard_error: Floats | None = None

    def loss(self, measure: str) -> float:
        """The chosen step's summed loss on validation, whichever measure chose it."""
        assert self.evidence
        return float(curve(self.evidence, measure, self.recipe, len(self.leaves), 1)[self.chosen])

    @property
    def served(self) -> Tree:
        return self.tree.select(self.collapse <= self.chosen)[0]


def _smallest_within(recipe: Recipe, first: int, last: int, means: Floats, errors: Floats) -> int:
    """The last step, so the smallest tree, that is within so many standard errors of the best."""
    best = first + int(means[first : last + 1].argmin())
    limit = means[best] * (1 + 1e-12) + (recipe.standard_errors or 0) * errors[best]
    return first + int(np.flatnonzero(means[first : last + 1] <= limit)[-1])


def _price_of_size(recipe: Recipe, leaves: Ints, best: float, at_root: float) -> Floats:
    """Each doubling costs the same: little where little is explained, or little is left to."""
    return np.asarray((recipe.size_price or 0) * np.sqrt(best * (at_root - best)) * np.log2(leaves))


def could_be_luck(recipe: Recipe, tree: Tree, groups: Evidence, n_columns: int) -> bool:
    """The luckiest cut of a noise column looks good on every fold alike."""
    signal = association(recipe, groups.value, groups.stats, tree.value[0])
    return bool(signal < 1 + np.sqrt(2 * np.log(10 * n_columns)))


def _median_size(recipe: Recipe, judges: list[Judge]) -> float:
    """The leaves of the folds' trees, each pruned on its own fold."""
    splits = (j.tree.nodes[rank_splits(j.tree, recipe, j.tally) >= 0] for j in judges)
    return float(np.median([1 + (nodes["n_children"] - 1).sum() for nodes in splits]))


def _judge_steps(
    recipe: Recipe, tree: Tree, fold: int, judges: list[Judge], n_columns: int
) -> Choice:
    """`judges` is empty, or holds this same tree, or the trees of the folds."""
    own = judges[0].tally if judges and judges[0].tree is tree else None
    sequence = Sequence(tree, rank_splits(tree, recipe, own))
    n_steps, chosen = sequence.n_steps, sequence.method_step
    last = max(n_steps - 1 - (recipe.first_split is not None), chosen)
    typical = sequence.typical_ranks()
    if recipe.ccp_alpha is not None:
        chosen = min(int((sequence.tops <= recipe.ccp_alpha * (1 + 1e-12)).sum()), last)
        typical[chosen] = recipe.ccp_alpha
    train = curve(sequence.training, recipe.pruning_loss, recipe, n_steps, tree.nodes["rows"][0])
    choice = Choice(recipe, tree, fold, sequence.collapse, sequence.leaves, train, chosen)
    if not judges:
        return choice

    if own:
        collapses = [sequence.collapse]
    else:
        if recipe.pruning == "reduced_error":
            # The final tree has no rows of its own to be pruned on: it takes the folds' size.
            small_enough = sequence.leaves <= _median_size(recipe, judges)
            chosen = int(np.clip(small_enough.argmax(), chosen, last))
        collapses = [np.searchsorted(typical, rank_splits(j.tree, recipe, None)) for j in judges]
    judged = tuple(zip(judges, collapses, strict=True))
    evidence = joined([evidence_of(j.tree, collapse, n_steps, j.tally) for j, collapse in judged])
    rows = float(evidence.at(n_steps - 1).rows.sum())
    means = curve(evidence, recipe.pruning_loss, recipe, n_steps, rows)
    errors = standard_errors(evidence, recipe, means, rows)
    if recipe.pruning == "cost_complexity" and recipe.ccp_alpha is None:
        priced = means + _price_of_size(recipe, sequence.leaves, means[chosen:].min(), means[-1])
        chosen = _smallest_within(recipe, chosen, last, priced, errors)
        if recipe.size_price and could_be_luck(recipe, tree, evidence.at(chosen), n_columns):
            chosen = last
    return replace(
        choice,
        chosen=chosen,
        judges=judged,
        evidence=evidence,
        validation=means,
        standard_error=errors,
    )


def choose(rows: Rows, recipe: Recipe, trees: dict[int, Tree], folds: list[int]) -> Choice:
    """`trees` has one grown outside each of `folds`, and the final one where there are several."""
    final = ALL_ROWS if ALL_ROWS in trees else folds[0]

    def attempt(shrinkage: float, tallies: dict[int, Tally] | None) -> Choice:
        valued = {fold: estimate(tree, recipe, shrinkage) for fold, tree in trees.items()}
        tallies = tallies or {fold: rows.tally(recipe, valued[fold], fold, True) for fold in folds}
        judges = [Judge(valued[fold], fold, tallies[fold]) for fold in folds]
        return _judge_steps(
            replace(recipe, shrinkage=shrinkage),
            valued[final],
            final,
            judges,
            len(rows.examples.variables),
        )

    if not isinstance(recipe.shrinkage, str):
        return attempt(recipe.shrinkage, None)
    strengths = [strength * recipe.row_unit for strength in _SHRINKAGES]
    if not folds:
        return attempt(strengths[1], None)
    first = attempt(strengths[0], None)
    tallies = {judge.fold: judge.tally for judge, _ in first.judges}
    best = min(
        [first, *(attempt(shrinkage, tallies) for shrinkage in strengths[1:])],
        key=lambda c: c.loss("probability"),
    )
    # A tally of numbers measures errors about the values that it was made with.
    return attempt(float(best.recipe.shrinkage), None) if recipe.is_regression else best


def trimmed(rows: Rows, choice: Choice) -> Choice:
    """Without the steps too large to keep, and with every statistic that a model reports."""
    recipe, limit = choice.recipe, max(_KEPT_LEAVES, 2 * choice.leaves[choice.chosen])
    start = int(np.argmax(choice.leaves <= limit))
    tree, kept = choice.tree.select(choice.collapse <= start)
    if recipe.is_regression and (recipe.shrinkage or recipe.monotonic or recipe.subtree_raising):
        stats = rows.tally(recipe, tree, choice.fold, False).through
        tree = replace(tree, stats=stats[:, : tree.stats.shape[1]].copy())
    choice = replace(
        choice,
        tree=tree,
        collapse=np.maximum(choice.collapse[kept] - start, 0),
        leaves=choice.leaves[start:],
        train=choice.train[start:],
        chosen=choice.chosen - start,
        judges=tuple((judge, np.maximum(collapse - start, 0)) for judge, collapse in choice.judges),
    )
    if choice.evidence is None or choice.validation is None or choice.standard_error is None:
        return choice
    width, judge = tree.stats.shape[1], choice.judges[0][0]
    if judge.fold == choice.fold:
        tree = replace(tree, held_out=judge.tally.through[kept, :width])
    e = choice.evidence
    e = Evidence(e.value, e.stats[:, :width], np.maximum(e.first - start, 0), e.last - start)
    return replace(
        choice,
        tree=tree,
        evidence=e.take((e.last > 0) & (e.rows > 0)),
        validation=choice.validation[start:],
        standard_error=choice.standard_error[start:],
    )
