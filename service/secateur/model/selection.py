"""Growing every candidate on the same folds, and picking one."""

from collections.abc import Callable
from dataclasses import replace

from secateur.engine.choice import Choice, choose
from secateur.engine.fitting import Rows, grow_all
from secateur.engine.recipe import ALL_ROWS, Recipe
from secateur.engine.tree import COLUMN


def _choices(
    rows: Rows, recipes: list[Recipe], folds: list[int], progress: Callable[[float], None]
) -> list[Choice]:
    grown_outside = folds if len(folds) == 1 else [ALL_ROWS, *folds]
    trees = grow_all(
        rows, [(recipe, fold) for recipe in recipes for fold in grown_outside], progress
    )
    choices: list[Choice] = []
    ready = {}
    for i, tree in enumerate(trees):
        ready[grown_outside[i % len(grown_outside)]] = tree
        if len(ready) == len(grown_outside):
            choices.append(choose(rows, recipes[len(choices)], ready, folds))
            ready = {}
    return choices


def fit_candidates(
    rows: Rows, recipes: list[Recipe], folds: list[int], progress: Callable[[float], None]
) -> list[Choice]:
    """Each recipe's pruned tree: without constructed attributes, unless they earn their place."""
    doubted = bool(folds) and any(recipe.construct for recipe in recipes)
    first_share = 0.75 if doubted else 1
    choices = _choices(rows, recipes, folds, lambda done: progress(first_share * done))
    again = [i for i, c in enumerate(choices) if doubted and (c.served.nodes["op"] != COLUMN).any()]
    plain = [replace(recipes[i], construct=False) for i in again]
    rivals = _choices(rows, plain, folds, lambda done: progress(0.75 + 0.25 * done))
    for i, rival in zip(again, rivals, strict=True):
        if not _earns_its_place(choices[i], rival):
            choices[i] = rival
    return choices


def _earns_its_place(constructed: Choice, plain: Choice) -> bool:
    """By beating the plain tree, or by being no larger and within a standard error of it."""
    assert constructed.validation is not None
    assert plain.validation is not None and plain.standard_error is not None
    loss, rival = constructed.validation[constructed.chosen], plain.validation[plain.chosen]
    if constructed.leaves[constructed.chosen] <= plain.leaves[plain.chosen]:
        return bool(loss <= rival + plain.standard_error[plain.chosen])
    return bool(loss < rival)


def best_of(choices: list[Choice]) -> int:
    """The fewest validation errors; then the best probabilities, if all aim at those; then the
    fewest leaves; then the earliest.
    """
    if len(choices) == 1:
        return 0
    # Costs are part of the question when they are fixed, and cannot be compared when they vary.
    costs = [None if c.recipe.costs is None else c.recipe.costs.tolist() for c in choices]
    comparable = all(other == costs[0] for other in costs)
    judged = [
        c if comparable else replace(c, recipe=replace(c.recipe, costs=None)) for c in choices
    ]
    by_probability = comparable and all(c.recipe.pruning_loss == "probability" for c in choices)

    def key(c: Choice) -> tuple[float, ...]:
        loss = c.validation[c.chosen] if by_probability and c.validation is not None else 0
        return float(f"{c.errors:.10g}"), float(f"{loss:.3g}"), c.leaves[c.chosen]

    keys = list(map(key, judged))
    return keys.index(min(keys))
