"""The target and the row weights of a training table, as the engine takes them."""

from dataclasses import dataclass

import numpy as np

from secateur.engine.tree import Floats
from secateur.errors import Invalid, Note, note
from secateur.model.model import Label
from secateur.tables.column import Column
from secateur.tables.table import Table

MAX_CLASSES = 1000
_MAX_GUESSED_CLASSES = 10
_LARGEST_TARGET = 1e60  # standard errors take its fourth power
_LIGHTEST, _HEAVIEST = 1e-12, 1e15


@dataclass(frozen=True)
class Outcome:
    column: Column
    classes: tuple[Label, ...]
    values: Floats  # a class index or a number; 0 where the weight is
    weight: Floats

    @property
    def task(self) -> str:
        return "classification" if self.classes else "regression"


def read_weights(table: Table, name: str | None) -> Floats:
    if name is None:
        return np.ones(table.n_rows)
    i = table.index(name)
    if table.type(i) != "number":
        raise Invalid("invalid_weight", f"The weight column {name!r} must hold numbers.")
    weight = np.array(table.values[i])
    if not (valid := (weight == 0) | ((weight >= _LIGHTEST) & (weight <= _HEAVIEST))).all():
        raise Invalid(
            "invalid_weight",
            f"Column {name!r}, row {int(valid.argmin()) + 1:,}: a weight must be 0, or a number "
            f"from {_LIGHTEST:g} to {_HEAVIEST:g}.",
        )
    return weight


def _few_whole_values(values: Floats) -> bool:
    return all(
        len(distinct := np.unique(some)) <= _MAX_GUESSED_CLASSES and not (distinct % 1).any()
        for some in (values[:1000], values)
    )


def _task(column: Column, known: Floats, stated: str | None, notes: list[Note]) -> str:
    name = column.name
    if column.type in ("date", "text"):
        raise Invalid(
            "invalid_target",
            f"The target {name!r} is of type {column.type}, and not a category or a number. "
            "Choose another target, or upload this one as a category with `types`.",
        )
    if column.type == "category":
        if stated == "regression":
            raise Invalid(
                "invalid_target", f"Regression needs numbers, and {name!r} holds categories."
            )
        return "classification"
    if stated is None and _few_whole_values(known):
        message = (
            f"The target {name!r} has only a few whole values, so they are treated as classes. "
            'Set "task": "regression" to predict a number.'
        )
        notes.append(note("target_classified", message, name))
        return "classification"
    return stated or "regression"


def read_outcome(
    table: Table, target: str, task: str | None, weight_column: str | None, notes: list[Note]
) -> Outcome:
    i = table.index(target)
    column, values, weight = table.column(i), table.values[i], read_weights(table, weight_column)
    name, missing = column.name, np.isnan(values)
    if n_missing := np.count_nonzero(missing):
        weight[missing] = 0
        rows = "1 row has" if n_missing == 1 else f"{n_missing:,} rows have"
        notes.append(note("missing_target", f"{rows} no {name!r}: left out of training.", name))
    used = weight > 0
    known = values if used.all() else values[used]
    if not len(known):
        raise Invalid("no_rows", f"No row has both a value of {name!r} and a weight above 0.")

    if _task(column, known, task, notes) == "regression":
        if np.abs(known).max() > _LARGEST_TARGET:
            detail = f"The target {name!r} has values beyond {_LARGEST_TARGET:g}. Rescale it."
            raise Invalid("invalid_target", detail)
        return Outcome(column, (), np.where(used, values, 0), weight)
    labels = np.unique(known)
    if len(labels) > MAX_CLASSES:
        raise Invalid(
            "too_many_classes",
            f"The target {name!r} has {len(labels):,} classes; the limit is {MAX_CLASSES:,}. "
            "Merge the rare ones or, if they are numbers, use regression.",
        )
    classes = tuple(map(column.decode, labels.tolist()))
    if len(classes) == 1:
        detail = f"Every row has the same {name!r}, {classes[0]!r}: there is nothing to tell apart."
        raise Invalid("constant_target", detail)
    are_indices = (labels == np.arange(len(labels))).all()
    indices = np.where(used, values if are_indices else np.searchsorted(labels, values), 0.0)
    return Outcome(column, classes, indices, weight)
