"""Another table's target, in a model's terms."""

from collections.abc import Iterable, Sequence

import numpy as np

from secateur.engine.tree import UNSEEN, Floats
from secateur.errors import Invalid
from secateur.model.model import Label
from secateur.tables.column import Column
from secateur.tables.table import Table


def encode_target(target: Column, classes: Sequence[Label], table: Table) -> Floats:
    """Each row's number, or the index of its class: NaN if missing, UNSEEN if not in `classes`.

    A table whose labels are mostly unknown is refused, since it must spell them another way.
    """
    place = table.index(target.name)
    values: Floats = table.encode([target])[0]
    if not classes:
        return values
    codes = np.array([target.encode(label) for label in classes])
    order = codes.argsort()
    nearest = order[np.minimum(codes[order].searchsorted(values), len(codes) - 1)]
    present = ~np.isnan(values)
    labels = np.where(codes[nearest] == values, nearest, np.where(present, UNSEEN, np.nan))
    unknown = int((labels == UNSEEN).sum())
    if 2 * unknown > present.sum():
        own, rows = np.unique(table.values[place][present], return_counts=True)
        commonest = own[np.argsort(-rows, kind="stable")[:21]]
        theirs = list(map(table.column(place).decode, commonest.tolist()))
        raise Invalid(
            "unknown_labels",
            f"{unknown:,} of {present.sum():,} labels in the column {target.name!r} are unknown to "
            f"the model. The table has {_listed(theirs)}; the model has {_listed(classes)}. "
            "Spell them as the training table does.",
        )
    return labels


def _listed(labels: Iterable[Label]) -> str:
    texts = list(map(repr, labels))
    return ", ".join(texts[:20]) + (", ..." if texts[20:] else "")
