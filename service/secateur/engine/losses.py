"""What an answer costs on a group of rows, by each measure that pruning can use."""

from statistics import NormalDist

import numpy as np

from secateur.engine.recipe import Recipe
from secateur.engine.routing import decide
from secateur.engine.tally import FOURTH_POWER
from secateur.engine.tree import MEAN, VARIANCE, WEIGHT, Floats, Tree

_LEAST_PROBABILITY = 1e-6
_ERRORS_IN_PROBABILITY = 2.0  # the Brier score alone would give up some accuracy


def _errors(recipe: Recipe, value: Floats) -> Floats:
    if recipe.costs is None:
        return np.asarray(np.arange(value.shape[1]) != decide(value, None)[:, None], np.float64)
    return np.asarray(recipe.costs.T[decide(value, recipe.costs / recipe.costs.max())])


def _surprise(measure: str, recipe: Recipe, value: Floats) -> Floats:
    """The Brier score, whose mean on training rows is the Gini index; or, for entropy, bits."""
    weights = 1.0
    if recipe.class_weights is not None:
        weights = recipe.class_weights  # type: ignore[assignment]
        value = value * weights / (value @ recipe.class_weights)[:, None]
    if measure == "impurity" and recipe.criterion != "gini":
        return np.asarray(-np.log2(np.maximum(value, _LEAST_PROBABILITY)) * weights)
    return np.asarray((1 - 2 * value + (value * value).sum(axis=1, keepdims=True)) * weights)


def _by_class(measure: str, recipe: Recipe, value: Floats) -> Floats:
    """The loss of each answer on one row of each class."""
    if measure == "errors":
        return _errors(recipe, value)
    loss = _surprise(measure, recipe, value)
    if measure != "probability":
        return loss
    errors = _errors(recipe, value)
    if recipe.costs is not None:  # in units of an average mistake, as the Brier score is
        errors = errors / (recipe.costs.sum() / (recipe.costs.size - len(recipe.costs)))
    return loss + _ERRORS_IN_PROBABILITY * errors


def losses(measure: str, recipe: Recipe, value: Floats, stats: Floats) -> Floats:
    """The summed loss of each group. On a number, every measure is the squared error."""
    if recipe.is_regression:
        return np.asarray(
            stats[:, WEIGHT] * (stats[:, VARIANCE] + (stats[:, MEAN] - value[:, 0]) ** 2)
        )
    return np.asarray(np.einsum("ij,ij->i", stats, _by_class(measure, recipe, value)))


def squared_losses(measure: str, recipe: Recipe, value: Floats, stats: Floats) -> Floats:
    """The same for the square of each row's loss. `stats` is a tally about this `value`."""
    if recipe.is_regression:
        return stats[:, WEIGHT] * stats[:, FOURTH_POWER]
    return np.asarray(np.einsum("ij,ij->i", stats, _by_class(measure, recipe, value) ** 2))


def association(recipe: Recipe, value: Floats, stats: Floats, usual: Floats) -> float:
    """How far answers and outcomes stray from the `usual` answer together, in standard errors.

    The variance is the geometric mean of the observed one, which would doubt a few rare rows that
    were all found, and that under independence, which would trust one lucky hit.
    """
    apart = value - usual
    if recipe.is_regression:
        rows, outcome = stats[:, WEIGHT], stats[:, MEAN] - usual[0]
        products, scatter = apart[:, 0] * outcome, outcome**2 + stats[:, VARIANCE]
        squares = apart[:, 0] ** 2 * scatter
        independent = (rows @ apart[:, 0] ** 2) * (rows @ scatter) / rows.sum()
    else:
        rows, products = stats, apart - (apart @ usual)[:, None]
        squares = products**2
        independent = stats.sum(axis=1) @ squares @ usual
    total = (rows * products).sum()
    observed = max((rows * squares).sum() - total**2 / rows.sum(), 0)
    variance = np.sqrt(observed) * np.sqrt(independent) * recipe.row_unit
    return float(total / np.sqrt(max(variance, 1e-300)))


def pessimistic_losses(tree: Tree, stats: Floats, recipe: Recipe) -> Floats:
    """An upper confidence limit on each node's loss as a leaf, from training rows alone."""
    confidence = recipe.confidence or 0.25
    z = NormalDist().inv_cdf(1 - confidence)
    if recipe.is_regression:
        # One more row, as scattered as the parent's, keeps a lone row from looking certain.
        n, variance = np.maximum(stats[:, WEIGHT] / recipe.row_unit, 1e-9), stats[:, VARIANCE]
        squares = n * variance + variance[np.maximum(tree.parent, 0)]
        return np.asarray(squares * (1 + z * np.sqrt(2 / n)))
    # Quinlan (1993): the binomial limit, exact at no errors and otherwise by a normal
    # approximation with a continuity correction, joined by a line below one error.
    counts = stats if recipe.class_weights is None else stats * recipe.class_weights
    counts = counts / recipe.row_unit
    n = np.maximum(counts.sum(axis=1), 1e-9)
    errors = np.maximum(n - counts.max(axis=1), 0)
    rate = np.minimum((np.maximum(errors, 1) + 0.5) / n, 1)
    spread = z * np.sqrt(rate * (1 - rate) / n + (z / (2 * n)) ** 2)
    limit = n * (rate + z * z / (2 * n) + spread) / (1 + z * z / n)
    at_none = n * (1 - confidence ** (1 / n))
    return np.asarray(at_none + np.minimum(errors, 1) * (limit - at_none))
