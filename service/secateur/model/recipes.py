"""Params, which name columns and classes, as the engine's recipe, which counts them."""

from dataclasses import fields
from typing import Any

import numpy as np

from secateur.engine.recipe import Recipe
from secateur.engine.tree import Floats
from secateur.errors import Invalid, suggestion
from secateur.model.attributes import label_key
from secateur.model.outcome import Outcome
from secateur.model.params import Params, senseless
from secateur.tables.column import Column
from secateur.tables.names import listed
from secateur.tables.table import Table


def _class_index(outcome: Outcome, key: str, param: str) -> int:
    codes = [outcome.column.encode(label) for label in outcome.classes]
    try:
        return codes.index(outcome.column.encode(key))
    except (ValueError, Invalid):
        keys = list(map(label_key, outcome.classes))
        raise senseless(
            f"`{param}` names the class {key!r}, and the classes are {listed(keys)}."
            + suggestion(key, keys)
        ) from None


def _class_weights(stated: Any, outcome: Outcome, counts: Floats) -> Floats:
    if stated == "balanced":
        return counts.mean() / counts
    weights = np.ones(len(counts))
    for key, weight in (stated or {}).items():
        weights[_class_index(outcome, key, "class_weights")] = weight
    return weights


def _priorities(params: Params, outcome: Outcome) -> tuple[Floats | None, Floats | None]:
    """The class weights for splits, and the costs for answers. Respells `costs` in `params`."""
    if not params["class_weights"] and not params["costs"]:
        return None, None
    k, keys = len(outcome.classes), list(map(label_key, outcome.classes))
    counts = np.bincount(outcome.values.astype(np.int64), outcome.weight, k).astype(np.float64)
    costs = 1 - np.eye(k)
    respelt: dict[str, dict[str, float]] = {}
    for actual, row in (params["costs"] or {}).items():
        for predicted, cost in row.items():
            i, j = _class_index(outcome, actual, "costs"), _class_index(outcome, predicted, "costs")
            costs[i, j] = respelt.setdefault(keys[i], {})[keys[j]] = cost
    params["costs"] = respelt or None
    costs *= _class_weights(params["class_weights"], outcome, counts)[:, None]
    # A class matters to splits by what mistaking it costs: Breiman's altered priors.
    regret = (costs - costs.min(axis=1, keepdims=True)).sum(axis=1)
    if not regret.any():
        raise senseless("`costs` makes every answer cost the same, so there is nothing to choose.")
    regret = np.maximum(regret, 1e-6 * regret.max())
    return regret * counts.sum() / (regret @ counts), costs


def _feature(table: Table, features: dict[int, Column], name: str, param: str) -> int:
    if (i := table.index(name)) not in features:
        raise senseless(f"`{param}` names {name!r}, which is not among the columns to learn from.")
    return i


def recipe_of(
    params: Params, table: Table, features: dict[int, Column], outcome: Outcome, row_unit: float
) -> Recipe:
    monotonic = {}
    for name, direction in (params["monotonic"] or {}).items():
        i = _feature(table, features, name, "monotonic")
        if features[i].type == "category":
            raise senseless(f"`monotonic` needs an order, and {name!r} holds categories.")
        if len(outcome.classes) > 2:
            raise senseless(
                "`monotonic` needs a number or two classes as the target, to have an order."
            )
        monotonic[i] = direction
    options: Params = {field.name: params.get(field.name) for field in fields(Recipe)}
    options |= {"monotonic": monotonic, "row_unit": row_unit}
    options["class_weights"], options["costs"] = _priorities(params, outcome)
    if params["first_split"] is not None:
        options["first_split"] = _feature(table, features, params["first_split"], "first_split")
    return Recipe(**options)
