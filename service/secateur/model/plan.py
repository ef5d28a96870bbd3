"""Everything about a training request that can be settled, or refused, before it is queued."""

from dataclasses import dataclass, replace
from decimal import ROUND_DOWN, Context
from typing import Any

import numpy as np

from secateur.engine.recipe import Examples, Recipe, Variable
from secateur.engine.tree import Floats
from secateur.errors import Invalid, Note, note
from secateur.model.features import choose_features
from secateur.model.frequencies import as_cases
from secateur.model.outcome import Outcome, read_outcome, read_weights
from secateur.model.params import Params, candidates_of, needs_validation, senseless
from secateur.model.recipes import recipe_of
from secateur.model.target import encode_target
from secateur.model.validation import LEAST_ROWS, Scheme, assign_folds, method_of, scheme_of
from secateur.tables.column import Column
from secateur.tables.names import Names
from secateur.tables.table import Table


@dataclass(frozen=True)
class Plan:
    table: Table  # the dataset, or the cases that it counts
    counted: bool  # whether it is the latter
    outcome: Outcome
    features: dict[int, Column]  # by their place in the table
    weight: str | None
    scheme: Scheme
    candidates: list[tuple[Params, Recipe]]  # one, unless there is a search
    outside: tuple[Floats, Floats] | None  # the validation table's target and weights
    notes: list[Note]

    @property
    def task(self) -> str:
        return self.outcome.task

    @property
    def target(self) -> Column:
        return self.outcome.column

    @property
    def params(self) -> Params:
        return self.candidates[0][0]

    def split(self, own_mapping: bool = False) -> tuple[Examples, list[int], list[Recipe]]:
        """The rows in their folds, the folds that validate, and each candidate's recipe.

        With `own_mapping`, every task maps the file anew, as those on other machines must.
        """
        table, outcome = self.table, self.outcome
        columns = None if self.counted else list(self.features)
        fold, folds, n_apart = assign_folds(
            self.scheme, table, columns, outcome, self.params["seed"], self.notes
        )
        # A row's copies validate together, so they are one observation, however many they are.
        mean = 1.0 if self.counted else float(outcome.weight.sum()) / n_apart
        recipes = [
            replace(r, row_unit=r.row_unit * max(mean // r.row_unit, 1))
            if needs_validation(params)
            else r
            for params, r in self.candidates
        ]
        variables = tuple(
            Variable(i, len(column.categories), column.type == "date")
            for i, column in self.features.items()
        )
        open_values = table.map_values if own_mapping else lambda: table.values
        examples = Examples(
            open_values, variables, len(outcome.classes), outcome.values, outcome.weight, fold
        )
        return examples, folds, recipes


def _roles(request: dict[str, Any], table: Table) -> dict[int, str]:
    named = {
        "target": request["target"],
        "weight": request.get("weight"),
        "group": request.get("validation", {}).get("group"),
    }
    roles: dict[int, str] = {}
    for role, name in named.items():
        if name is not None and (other := roles.setdefault(table.index(name), role)) != role:
            raise Invalid(
                "invalid_features", f"{name!r} cannot be both the {other} and the {role}."
            )
    return roles


def _row_unit(weight: Floats) -> float:
    """Whole weights count copies. Others say how much rows matter, and a row weighs their mean."""
    if not (weight % 1).any():
        return 1.0
    # Rounded down: with equal weights, one row must still reach a limit of one unit.
    mean = weight[weight > 0].mean() * (1 + 1e-12)
    return float(Context(prec=3, rounding=ROUND_DOWN).create_decimal_from_float(mean))


def _without_validation(
    candidates: list[Params], request: dict[str, Any], notes: list[Note]
) -> list[Params]:
    stated = request.get("validation", {}).get("method") == "none"
    why = "`validation.method` is `none`" if stated else "the table is too small to split"
    if request.get("search"):
        raise senseless(f"`search` compares candidates on validation rows, and {why}. Use `folds`.")
    (params,) = candidates
    if stated and needs_validation(params):
        raise senseless(
            f"`{params['pruning']}` pruning is chosen on validation rows, and {why}. "
            "Validate, or set `pruning` to `none` or `pessimistic`, or give a `ccp_alpha`."
        )
    if not stated:
        message = (
            f"With fewer than {LEAST_ROWS} rows or 2 groups, {why}: there is no validation score."
        )
        if needs_validation(params):
            params = params | {
                "pruning": "pessimistic",
                "confidence": 0.25,
                "standard_errors": None,
                "size_price": None,
            }
            message += " The tree is pruned by the pessimistic estimate instead."
        notes.append(note("too_small_to_validate", message))
    return [params]


def _outside(
    outcome: Outcome,
    features: dict[int, Column],
    weight: str | None,
    other: Table,
    notes: list[Note],
) -> tuple[Floats, Floats]:
    names = Names(other.names)
    names.require(
        [c.name for c in (outcome.column, *features.values())], "The validation table", False
    )
    target = encode_target(outcome.column, outcome.classes, other)
    weights = read_weights(other, weight if weight and names.find(weight) is not None else None)
    unusable = ~(target >= 0) if outcome.classes else np.isnan(target)
    if n_unusable := np.count_nonzero(unusable):
        weights[unusable] = 0
        message = (
            f"{n_unusable:,} validation rows have no label, or one that training lacks: left out."
        )
        notes.append(note("unusable_validation_rows", message, outcome.column.name))
    if not weights.any():
        raise Invalid("no_rows", f"No validation row has a value of {outcome.column.name!r}.")
    return target, weights


def plan_training(
    request: dict[str, Any], table: Table, validation_table: Table | None = None
) -> Plan:
    """`request` is what TrainingSchema loads; other keys are ignored."""
    notes: list[Note] = []
    roles = _roles(request, table)
    weight = table.names[table.index(request["weight"])] if "weight" in request else None
    outcome = read_outcome(table, request["target"], request.get("task"), weight, notes)
    row_unit = _row_unit(outcome.weight) if weight else 1.0
    stated, search = request.get("params", {}), request.get("search", {})
    candidates = candidates_of(stated, search, outcome.task, outcome.weight.sum(), row_unit)

    named = [
        name for p in candidates for name in (p["first_split"], *(p["monotonic"] or ())) if name
    ]
    features = choose_features(table, request, roles, map(table.index, named), notes)
    reduced_error = any(params["pruning"] == "reduced_error" for params in candidates)
    validation, cases = request.get("validation", {}), None
    if (
        weight
        and method_of(validation) in ("auto", "folds", "holdout")
        and "group" not in validation
    ):
        cases = as_cases(table, list(features), outcome)
    table, outcome = cases or (table, outcome)
    scheme = scheme_of(validation, table, outcome, reduced_error)
    if scheme["method"] == "none":
        candidates = _without_validation(candidates, request, notes)
    outside = None
    if scheme["method"] == "dataset" and validation_table:
        outside = _outside(outcome, features, weight, validation_table, notes)
    recipes = [(p, recipe_of(p, table, features, outcome, row_unit)) for p in candidates]
    return Plan(table, bool(cases), outcome, features, weight, scheme, recipes, outside, notes)
