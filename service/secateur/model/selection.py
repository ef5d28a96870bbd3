"""Growing every candidate on the same folds, and picking one."""

from collections.abc import Callable
from dataclasses import replace

from secateur.engine.choice import Choice, choose, could_be_luck
from secateur.engine.fitting import Rows, grow_all
from secateur.engine.recipe import ALL_ROWS, Recipe
from secateur.engine.tree import COLUMN
from secateur.model.params import PRESETS, Params

# Where mistakes are rare, or one outlier makes most of the loss, a real split gains little beside
# a standard error, and less in errors than the splits below it that fit noise.
SECOND_LOOK: Params = {"pruning_loss": "impurity", "standard_errors": 0.0, "construct": False}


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

    again = [i for i, choice in enumerate(choices) if _deserves_a_second_look(choice)]
    keener = [replace(recipes[i], **SECOND_LOOK) for i in again]
    for i, rival in zip(again, _choices(rows, keener, folds, lambda done: None), strict=True):
        if _is_beyond_luck(rival, len(rows.examples.variables)):
            choices[i] = rival
    return choices


def _deserves_a_second_look(choice: Choice) -> bool:
    """A root left alone by `auto`'s own pruning."""
    as_preset = all(
        getattr(choice.recipe, name) == PRESETS["auto"][name]
        for name in ("pruning_loss", "standard_errors", "size_price")
    )
    return as_preset and bool(choice.leaves[choice.chosen] == 1 < choice.leaves[0])


def _is_beyond_luck(second: Choice, n_columns: int) -> bool:
    """Without the standard error's caution, each split of each column is a chance to fit noise."""
    assert second.evidence
    chances = n_columns * int(second.leaves[second.chosen] - 1)
    groups = second.evidence.at(second.chosen)
    return chances > 0 and not could_be_luck(second.recipe, second.tree, groups, chances)


def _earns_its_place(constructed: Choice, plain: Choice) -> bool:
    """By beating the plain tree, or by being no larger and within a standard error of it."""
    assert constructed.validation is not None
    assert plain.validation is not None and plain.standard_error is not None
    loss, rival = constructed.validation[constructed.chosen], plain.validation[plain.chosen]
    if constructed.leaves[constructed.chosen] <= plain.leaves[plain.chosen]:
        return bool(loss <= rival + plain.standard_error[plain.chosen])
    return bool(loss < rival)


def best_of(choices: list[Choice]) -> int:
    """The fewest validation errors; then the best probabilities, if any aims at those; then the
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
    by_probability = comparable and any(c.recipe.pruning_loss == "probability" for c in choices)

    def key(c: Choice) -> tuple[float, ...]:
        errors, loss = c.loss("errors"), c.loss("probability") if by_probability else 0
        return float(f"{errors:.10g}"), float(f"{loss:.3g}"), c.leaves[c.chosen]

    keys = list(map(key, judged))
    return keys.index(min(keys))
