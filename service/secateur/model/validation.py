"""The validation method in force, and the rows that it holds out."""

from typing import Any

import numpy as np

from secateur.engine import folds
from secateur.engine.recipe import ALWAYS_TRAINS
from secateur.engine.tree import Ints
from secateur.errors import Invalid, Note, note
from secateur.model.attributes import shown
from secateur.model.copies import copy_groups
from secateur.model.outcome import Outcome
from secateur.tables.table import Table

Scheme = dict[str, Any]

LEAST_ROWS = 30  # `auto` does not split a smaller table
_LEAST_GROUPS = 10
_MOST_ROWS_FOR_FOLDS, _MOST_CELLS_FOR_FOLDS = 100_000, 5_000_000
_MOST_ROWS_FOR_TEN_FOLDS = 3000

_FIELDS = {
    "auto": ("group",),
    "holdout": ("fraction", "group"),
    "dataset": ("dataset",),
    "time": ("column", "fraction", "group"),
    "folds": ("folds", "group"),
    "none": (),
}
_IMPLIED = {"dataset": "dataset", "column": "time", "folds": "folds", "fraction": "holdout"}


def _invalid(detail: str) -> Invalid:
    return Invalid("invalid_validation", detail)


def _groups(table: Table, name: str, rows: Ints) -> Ints:
    """A row without a value is a group of its own."""
    return np.unique(table.values[table.index(name), rows], return_inverse=True, equal_nan=False)[1]


def _automatic(n_rows: int, n_columns: int, n_groups: int, reduced_error: bool) -> Scheme:
    if n_rows < LEAST_ROWS or n_groups < 2:
        return {"method": "none"}
    if reduced_error:
        return {"method": "holdout", "fraction": 0.3}
    most = min(_MOST_ROWS_FOR_FOLDS, _MOST_CELLS_FOR_FOLDS // n_columns)
    if n_rows > max(most, _MOST_ROWS_FOR_TEN_FOLDS) and n_groups >= _LEAST_GROUPS:
        return {"method": "holdout", "fraction": 0.2 if n_rows <= 1_000_000 else 0.1}
    return {
        "method": "folds",
        "folds": min(10 if n_rows <= _MOST_ROWS_FOR_TEN_FOLDS else 5, n_groups),
    }


def method_of(stated: Scheme) -> str:
    method: str = stated.get("method", "auto")
    implied = (implied for name, implied in _IMPLIED.items() if name in stated)
    return next(implied, method) if method == "auto" else method


def scheme_of(stated: Scheme, table: Table, outcome: Outcome, reduced_error: bool) -> Scheme:
    """The method with every value in force; `auto` becomes another."""
    method = method_of(stated)
    for name in stated.keys() - {"method", *_FIELDS[method]}:
        raise _invalid(
            f"`validation.{name}` does not apply to the method `{method}`. Leave it out."
        )
    for name in {"dataset", "column"} & set(_FIELDS[method]) - stated.keys():
        raise _invalid(f"The validation method `{method}` needs `validation.{name}`.")
    if method == "time" and table.type(table.index(stated["column"])) not in ("date", "number"):
        raise _invalid(
            f"`validation.column` needs dates or numbers, and {stated['column']!r} has none."
        )

    n_rows = n_groups = int(np.count_nonzero(outcome.weight))
    if "group" in stated:
        n_groups = int(_groups(table, stated["group"], np.flatnonzero(outcome.weight)).max()) + 1
    if method == "auto":
        scheme = _automatic(n_rows, len(table.names), n_groups, reduced_error)
        return scheme if scheme["method"] == "none" else stated | scheme
    defaults = {"fraction": 0.25, "folds": 5}
    scheme = {name: defaults[name] for name in _FIELDS[method] if name in defaults}
    scheme = {"method": method} | scheme | stated | {"method": method}
    if "group" in _FIELDS[method] and n_groups < (needed := scheme.get("folds", 2)):
        what = "groups" if "group" in stated else "rows"
        raise _invalid(
            f"This validation needs {needed} {what} or more, and the table has {n_groups}."
        )
    return scheme


def assign_folds(
    scheme: Scheme,
    table: Table,
    columns: list[int] | None,
    outcome: Outcome,
    seed: int,
    notes: list[Note],
) -> tuple[Ints, list[int], int]:
    """Each row's fold, the folds that validate, and how many rows there are to deal out.

    Rows that are copies over `columns` count once.
    """
    method, fold = scheme["method"], np.full(table.n_rows, ALWAYS_TRAINS, np.int8)
    if method in ("none", "dataset"):
        return fold, [0] if method == "dataset" else [], int(np.count_nonzero(outcome.weight))
    rows, k = np.flatnonzero(outcome.weight), scheme.get("folds", 1)
    groups, n_apart = None, len(rows)
    if "group" in scheme:
        groups = _groups(table, scheme["group"], rows)
    elif method != "time" and columns:
        groups = copy_groups(table.map_values, columns, rows)
        if groups is not None and (n_groups := len(np.unique(groups))) >= max(k, _LEAST_GROUPS):
            message = (
                f"{len(rows) - n_groups:,} rows are copies of others. Copies stay on one side "
                "of each validation split, so that the score is not flattered."
            )
            notes.append(note("repeated_rows", message))
            n_apart = n_groups
        else:
            groups = None

    strata = outcome.values[rows], not outcome.classes, groups, seed
    if method == "time":
        times = table.values[table.index(scheme["column"]), rows]
        fold[rows] = folds.hold_out_latest(times, groups, scheme["fraction"])
    elif method == "holdout":
        fold[rows] = folds.hold_out(*strata, scheme["fraction"])
    else:
        fold[rows] = folds.into_folds(*strata, k)
    if not 0 < np.count_nonzero(fold == 0) < len(rows):
        raise _invalid(
            f"The `{method}` split leaves no rows on one side. Change `validation.fraction`, "
            "or use a table with more distinct rows, groups or times."
        )
    _note_rare_classes(outcome, rows, max(k, 2), notes)
    return fold, list(range(k)), n_apart


def _note_rare_classes(outcome: Outcome, rows: Ints, least: int, notes: list[Note]) -> None:
    if outcome.classes:
        counts = np.bincount(outcome.values[rows].astype(np.int64))
        if rare := [shown(outcome.classes[i]) for i in np.flatnonzero(counts < least)]:
            message = (
                f"Fewer than {least} rows have the class {', '.join(rare[:10])}"
                f"{' and others' if rare[10:] else ''}: too few for every validation split, "
                "so those scores are rough or undefined."
            )
            notes.append(note("rare_class", message, outcome.column.name))
