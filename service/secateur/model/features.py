"""Which columns a tree may test."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from secateur.errors import Invalid, Note, note
from secateur.tables.column import Column
from secateur.tables.table import Table

# Fewer distinct whole numbers than this prove nothing, without a telling name and with one.
_LEAST_ROWS, _LEAST_ROWS_IF_NAMED = 20, 8
_YEARS = 1700, 2100
_NAMED_AS_ID = re.compile(r"(?i:(^|[\W_])(id|key|index|idx|row|no|nr|number|#)$)|[a-z](Id|ID)$")
_NAMED_AS_MEASURE = re.compile(
    r"(?i)(^|[\W_])(age|year|month|week|day|hour|minute|second|time)s?($|[\W_])"
)


def _is_identifier(table: Table, i: int, about: dict[str, Any]) -> bool:
    """Text, a category that never repeats, or whole numbers that count or name the rows."""
    n, kind = table.n_rows - about["missing"], about["type"]
    if kind == "text":
        return True
    named = bool(_NAMED_AS_ID.search(about["name"]))
    least, filled = (_LEAST_ROWS_IF_NAMED, 0.9) if named else (_LEAST_ROWS, 1)
    if kind == "date" or n < max(least, filled * table.n_rows):
        return False
    if kind == "category":
        return bool(about["distinct"] == n)
    span = about["max"] - about["min"] + 1
    counts = span <= 1.02 * n and (about["min"] % 100 in (0, 1) or n >= 100)
    are_years = _YEARS[0] <= about["min"] <= about["max"] <= _YEARS[1]
    measures = are_years or _NAMED_AS_MEASURE.search(about["name"])
    if span < n or not (named or (counts and not measures)):
        return False
    values = table.values[i]
    values = values[~np.isnan(values)] if about["missing"] else values
    return all(
        not (some % 1).any() and len(np.unique(some)) == len(some)
        for some in (values[:100], values)
    )


def choose_features(
    table: Table,
    request: dict[str, Any],
    roles: dict[int, str],
    wanted: Iterable[int],
    notes: list[Note],
) -> dict[int, Column]:
    """The columns to learn from, by their place in the table.

    `roles` are the columns that serve as the target, weights or groups. `wanted` are those that
    params name, which count as asked for.
    """
    ignored = {table.index(name) for name in request.get("ignore", ())}
    if "features" in request:
        named = {table.index(name) for name in request["features"]}
        for i in named:
            if i in ignored or roles.get(i, "group") != "group":
                other = "in `ignore`" if i in ignored else f"the {roles[i]}"
                detail = (
                    f"{table.names[i]!r} is in `features` and is also {other}. It can be only one."
                )
                raise Invalid("invalid_features", detail)
        chosen = sorted(named)
    else:
        about, asked_for = table.describe(), set(wanted)
        free = [i for i in range(len(table.names)) if i not in ignored and i not in roles]
        ids = {i for i in free if i not in asked_for and _is_identifier(table, i, about[i])}
        if ids == set(free):  # a lone counter is more likely a measurement
            ids = {i for i in ids if about[i]["type"] != "number"}
        for name in (table.names[i] for i in sorted(ids)):
            message = (
                f"{name!r} looks like an identifier or free text, so it is left out. "
                "Name it in `features` to use it."
            )
            notes.append(note("identifier", message, name))
        chosen = [i for i in free if i not in ids]
    if not chosen:
        raise Invalid(
            "no_features",
            "No column is left to learn from, once the target, identifiers, free text and `ignore` "
            "are set aside. Name the columns to use in `features`.",
        )
    columns = {i: table.column(i) for i in chosen}
    return {i: replace(c, type="category") if c.type == "text" else c for i, c in columns.items()}
