"""How good answers are, from groups of rows that each got one answer."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from secateur.engine.routing import decide
from secateur.engine.tree import ABSOLUTE_ERROR, MEAN, VARIANCE, WEIGHT, Floats
from secateur.model.attributes import label_key
from secateur.model.model import Label

LEAST_PROBABILITY = 1e-6  # keeps the log loss of a sure but wrong answer finite


def count(weight: float) -> int | float:
    """A sum of row weights for JSON: whole where it is, and free of rounding dust."""
    rounded = float(f"{weight:.12g}") if weight % 1 else float(weight)
    return int(rounded) if rounded.is_integer() and rounded < 2**53 else rounded


def counts(weights: Floats) -> list[Any]:
    """`count` over an array, as nested lists."""
    if (weights % 1 == 0).all() and weights.max(initial=0) < 2**53:
        return list(weights.astype(np.int64).tolist())
    if weights.ndim > 1:
        return [counts(row) for row in weights]
    return [count(weight) for weight in weights.tolist()]


def ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole > 0 else None


def score(
    value: Floats, stats: Floats, classes: Sequence[Label], costs: Floats | None
) -> dict[str, Any]:
    """The metrics of groups with answers like `Tree.value` and outcomes like `Tree.stats`.

    `costs` only decides each group's class. A metric that is undefined is None. The confusion
    matrix is [actual][predicted], in the order of `classes`.
    """
    filled = (stats.sum(axis=1) if classes else stats[:, WEIGHT]) > 0
    value, stats = value[filled], stats[filled]
    return _classification(value, stats, classes, costs) if classes else _regression(value, stats)


def _classification(
    value: Floats, stats: Floats, classes: Sequence[Label], costs: Floats | None
) -> dict[str, Any]:
    by_answer = np.zeros((len(classes), len(classes)))
    np.add.at(by_answer, decide(value, costs), stats)
    confusion, rows = by_answer.T, stats.sum()
    hits, seen = confusion.diagonal(), stats > 0
    surprise = -np.log(np.clip(value[seen], LEAST_PROBABILITY, 1))
    keys = list(map(label_key, classes))
    return {
        "rows": count(rows),
        "accuracy": ratio(hits.sum(), confusion.sum()),
        "log_loss": ratio((stats[seen] * surprise).sum() + 0.0, rows),
        "auc": auc(value, stats),
        "precision": dict(zip(keys, map(ratio, hits, confusion.sum(axis=0)), strict=True)),
        "recall": dict(zip(keys, map(ratio, hits, confusion.sum(axis=1)), strict=True)),
        "confusion": counts(confusion),
    }


def auc(value: Floats, stats: Floats) -> float | None:
    """The mean, over the classes that occur, of the area for that class against the rest."""
    rows, areas = stats.sum(axis=1), []
    for label in range(1, 2) if stats.shape[1] == 2 else range(stats.shape[1]):
        positive = np.ascontiguousarray(stats[:, label])
        negative = rows - positive
        if (pairs := positive.sum() * negative.sum()) > 0:
            order = value[:, label].argsort()
            ranked = value[order, label]
            below = np.concatenate([[0], negative[order].cumsum()])
            own = np.flatnonzero(positive)
            # A tie counts as half: the mean of the negatives below, and below or level.
            beaten = sum(below[ranked.searchsorted(value[own, label], s)] for s in _SIDES)
            areas.append(min(1.0, (positive[own] * beaten).sum() / 2 / pairs))
    return float(np.mean(areas)) if areas else None


_SIDES: Any = ("left", "right")


def _regression(value: Floats, stats: Floats) -> dict[str, Any]:
    rows = stats[:, WEIGHT].sum()
    if not rows:
        return {"rows": 0, "r2": None, "rmse": None, "mae": None}
    share, mean, variance = stats[:, WEIGHT] / rows, stats[:, MEAN], stats[:, VARIANCE]
    squared_error = (share * (variance + (mean - value[:, 0]) ** 2)).sum()
    offset = mean - mean[0]  # exactly zero throughout when the target is constant
    unexplained = ratio(
        squared_error, (share * (variance + (offset - (share * offset).sum()) ** 2)).sum()
    )
    return {
        "rows": count(rows),
        "r2": None if unexplained is None else 1 - unexplained,
        "rmse": float(np.sqrt(squared_error)),
        "mae": float((share * stats[:, ABSOLUTE_ERROR]).sum()),
    }


def add_cost(
    metrics: dict[str, Any],
    stated_costs: Mapping[str, Mapping[str, float]] | None,
    classes: Sequence[Label],
) -> dict[str, Any]:
    """`metrics` with the mean `cost` of a row, if costs were stated (keyed by `label_key`)."""
    if not stated_costs or not classes:
        return metrics
    place = {label_key(label): i for i, label in enumerate(classes)}
    prices = 1 - np.eye(len(classes))
    for actual, row in stated_costs.items():
        for predicted, price in row.items():
            prices[place[actual], place[predicted]] = price
    confusion = np.array(metrics["confusion"], np.float64)
    return {**metrics, "cost": ratio((prices * confusion).sum(), confusion.sum())}
