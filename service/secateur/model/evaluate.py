"""A model against another table: its metrics, and each rule's share and score then and now."""

import math
from typing import Any

import numpy as np

from secateur.engine.routing import route
from secateur.engine.tree import MEAN, UNSEEN, VARIANCE, Floats, Ints, Tree
from secateur.errors import Invalid, Note, note
from secateur.model.metrics import add_cost, score
from secateur.model.model import Model
from secateur.model.outcome import read_weights
from secateur.model.rules import Outcomes, RuleList
from secateur.model.target import encode_target
from secateur.tables.names import Names
from secateur.tables.table import Table


def evaluate(model: Model, table: Table, absent_is_missing: bool = False) -> dict[str, Any]:
    """`metrics`, `confusion` (None in regression), `rules` and `notes`.

    The metrics score what predict answers. A blended row counts toward its heaviest rule.
    """
    notes: list[Note] = []
    outcome = encode_target(model.target, model.classes, table)
    weight = _weights(model, table, notes)
    usable = _usable(model, outcome, notes) & (weight > 0)
    if not usable.any():
        detail = f"No row has a value of {model.target.name!r} to compare the prediction with."
        raise Invalid("no_rows", detail)
    values = table.encode(model.columns, absent_is_missing)
    for column, cells in zip(model.columns, values, strict=True):
        if column.type == "category" and (n_rows := np.count_nonzero(cells == UNSEEN)):
            message = f"{n_rows:,} rows hold a category of {column.name!r} that training never saw."
            notes.append(note("unseen_categories", message, column.name))

    outcome, weight = outcome[usable], weight[usable]
    rule, value, stats = answer_groups(model.tree, values.compress(usable, axis=1), outcome, weight)
    metrics = score(value, stats, model.classes, model.costs)
    if len(value) > len(model.tree):
        stats = _stats(model.tree.value, rule, outcome, weight)
    return {
        "metrics": add_cost(metrics, model.params.get("costs"), model.classes),
        "classes": list(model.classes) or None,
        "confusion": metrics.get("confusion"),
        "rules": _rules(RuleList(model), stats),
        "notes": notes,
    }


def _usable(model: Model, outcome: Floats, notes: list[Note]) -> Any:
    name, usable = model.target.name, ~np.isnan(outcome)
    if n_rows := np.count_nonzero(~usable):
        notes.append(note("missing_target", f"{n_rows:,} rows have no {name!r}: left out.", name))
    if model.classes and (n_rows := np.count_nonzero(outcome == UNSEEN)):
        message = f"{n_rows:,} rows have a label that the model does not know: left out."
        notes.append(note("unknown_labels", message, name))
        usable &= outcome != UNSEEN
    return usable


def _weights(model: Model, table: Table, notes: list[Note]) -> Floats:
    if model.weight is None or Names(table.names).find(model.weight) is not None:
        return read_weights(table, model.weight)
    message = f"The table has no weight column {model.weight!r}, so each row counts once."
    notes.append(note("no_weights", message, model.weight))
    return np.ones(table.n_rows)


def answer_groups(
    tree: Tree, values: Floats, outcome: Floats, weight: Floats
) -> tuple[Ints, Floats, Floats]:
    """Each row's rule; then each answer, a node's or a blended row's, and its rows' statistics."""
    rule, blended, blends = route(tree, values)
    group = rule.copy()
    group[blended] = len(tree) + np.arange(len(blended))
    value = np.concatenate([tree.value, blends])
    return rule, value, _stats(value, group, outcome, weight)


def _stats(value: Floats, group: Ints, outcome: Floats, weight: Floats) -> Floats:
    """Like `Tree.stats`, for the rows that got each of the answers in `value`."""
    if value.shape[1] > 1:
        cell = group * value.shape[1] + outcome.astype(np.int64)
        return np.bincount(cell, weight, value.size).astype(np.float64).reshape(value.shape)
    rows = np.bincount(group, weight, len(value))

    def mean_of(numbers: Floats) -> Floats:
        return np.bincount(group, weight * numbers, len(value)) / np.where(rows > 0, rows, 1)

    mean = outcome[0] + mean_of(outcome - outcome[0])  # exact when the target is constant
    variance = mean_of((outcome - mean[group]) ** 2)
    return np.column_stack([rows, mean, variance, mean_of(np.abs(outcome - value[group, 0]))])


def _rules(rules: RuleList, stats: Floats) -> list[dict[str, Any]]:
    sources = {
        "then": rules.train,
        "held_out": rules.held_out,
        "now": Outcomes(stats, rules.choice),
    }
    totals = {name: sum(seen.rows) for name, seen in sources.items() if seen}
    return [
        {
            "id": rule.id,
            "text": " and ".join(condition.text for condition in rule.conditions),
            "prediction": rule.prediction,
            **{
                name: seen and _standing(seen, rule.id, totals[name], rule.prediction)
                for name, seen in sources.items()
            },
        }
        for rule in rules
    ]


def _standing(seen: Outcomes, node: int, total: float, prediction: Any) -> dict[str, Any]:
    """`score` is the rule's accuracy, or in regression its root mean squared error."""
    rows, rate = seen.rows[node], seen.rate(node)
    standing = {"rows": rows, "share": rows / (total or 1), "score": rate}
    if seen.choice is None:
        bias, variance = seen.stats[node, MEAN] - prediction, seen.stats[node, VARIANCE]
        standing |= {"score": math.sqrt(variance + bias**2) if rows else None, "mean": rate}
    return standing | {"interval": seen.interval(node)}
