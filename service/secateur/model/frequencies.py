"""Tables that list each combination of values and class once, weighted by its count.

Holding out such a row would hide the combination from the tree altogether, so validation deals
out the cases that it counts.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from secateur.engine.tree import Floats, Ints, ranges
from secateur.model.copies import chance_of_match
from secateur.model.outcome import Outcome
from secateur.tables.table import Table

_MOST_CELLS = 200_000
_LEAST_FILLED = 0.2  # of the combinations that the columns allow


class Repeated(Table):
    """A table with these rows of another."""

    def __init__(self, table: Table, places: Ints) -> None:
        super().__init__(table.path)
        self._table, self._places, self.n_rows = table, places, len(places)

    def __reduce__(self) -> tuple[Any, ...]:
        return Repeated, (self._table, self._places)

    def map_values(self) -> Floats:
        values = self._table.values.take(self._places, axis=1)
        values.flags.writeable = False
        return values


def as_cases(table: Table, columns: list[int], outcome: Outcome) -> tuple[Table, Outcome] | None:
    """A row for each case, or for equal lots of very many; None unless this is such a table."""
    rows = np.flatnonzero(outcome.weight)
    counts, most = outcome.weight[rows], _MOST_CELLS // (len(rows) * len(table.names))
    if not outcome.classes or most < 2 or (counts % 1).any() or (counts == 1).all():
        return None
    if len(rows) * chance_of_match(table.map_values, columns, rows) < _LEAST_FILLED:
        return None
    listed = np.vstack([table.values[columns][:, rows], outcome.values[rows]]).view(np.uint64)
    n_lines, n_combinations = (np.unique(part, axis=1).shape[1] for part in (listed, listed[:-1]))
    # A sample that met so many combinations twice would have met some with the same class.
    if n_lines < len(rows) or n_combinations > 0.8 * len(rows):
        return None
    lots = np.minimum(counts, most).astype(np.int64)
    of = np.repeat(np.arange(len(rows)), lots)
    turn = ranges(np.zeros_like(lots), lots)
    weight = (counts[of] + turn) // lots[of]
    places = rows[of]
    return Repeated(table, places), replace(outcome, values=outcome.values[places], weight=weight)
