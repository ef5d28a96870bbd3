"""What a tree's steps are scored on, once the rows themselves are gone."""

from dataclasses import dataclass

import numpy as np

from secateur.engine.tree import WEIGHT, Flags, Floats, Ints


@dataclass(frozen=True)
class Evidence:
    """Rows in groups that got one answer, so that any step of the sequence can be scored.

    A group is a node of a tree; it answers at the steps from `first` up to, but not including,
    `last`.
    """

    value: Floats  # like Tree.value
    stats: Floats  # like Tree.stats
    first: Ints
    last: Ints

    @property
    def rows(self) -> Floats:
        return self.stats[:, WEIGHT] if self.value.shape[1] == 1 else self.stats.sum(axis=1)

    def take(self, groups: Flags) -> "Evidence":
        return Evidence(
            self.value[groups], self.stats[groups], self.first[groups], self.last[groups]
        )

    def at(self, step: int) -> "Evidence":
        return self.take((self.first <= step) & (step < self.last))

    def by_step(self, amounts: Floats, n_steps: int) -> Floats:
        """The sum at each step of an amount for each group."""
        changes = np.bincount(self.first, amounts, n_steps + 1) - np.bincount(
            self.last, amounts, n_steps + 1
        )
        return np.maximum(np.cumsum(changes[:n_steps]), 0)


def joined(parts: list[Evidence]) -> Evidence:
    fields = ("value", "stats", "first", "last")
    return Evidence(*(np.concatenate([getattr(part, name) for part in parts]) for name in fields))
