"""Rows that are copies of one another, which would flatter a tree if some of them validated it."""

from collections.abc import Callable

import numpy as np

from secateur.engine.tree import Floats, Ints

_LEAST_SHARE = 0.01  # fewer copies than this cannot move a score much


def _repeated(hashes: Ints) -> Ints:
    """The places of values that occur more than once."""
    ordered = np.sort(hashes)
    twice = ordered[1:][ordered[1:] == ordered[:-1]]
    if not len(twice):
        return np.empty(0, np.int64)
    return np.flatnonzero(
        twice[np.minimum(np.searchsorted(twice, hashes), len(twice) - 1)] == hashes
    )


def _chance_of_match(column: Floats) -> float:
    counts = np.unique(column, return_counts=True)[1]
    return float(((counts / len(column)) ** 2).sum())


def copy_groups(open_values: Callable[[], Floats], columns: list[int], rows: Ints) -> Ints | None:
    """A group for each of `rows`, shared by copies; None where repeats are few or are natural.

    They are natural where independent columns with these values would repeat rows by chance.
    """
    suspects, hashes = np.arange(len(rows)), np.zeros(len(rows), np.uint64)
    for done, column in enumerate(columns, 1):
        hashes ^= (open_values()[column, rows[suspects]] + 0.0).view(np.uint64)
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
        if done & (done - 1) == 0 or done == len(columns):  # most tables are cleared early
            kept = _repeated(hashes)
            suspects, hashes = suspects[kept], hashes[kept]
            if len(suspects) < max(_LEAST_SHARE * len(rows), 2):
                return None
    _, first, members, sizes = np.unique(hashes, True, True, True)
    sample = rows[:: -(-len(rows) // 20_000)]
    expected = (
        len(rows) ** 2 / 2 * np.prod([_chance_of_match(open_values()[c, sample]) for c in columns])
    )
    # Measurements rarely depend on each other as closely as codes and names do.
    measured = sum(bool((open_values()[c, sample] % 1 > 0).any()) for c in columns) > 1
    if expected > (0.05 * (sizes * (sizes - 1) / 2).sum() if measured else 0.01):
        return None
    groups = np.arange(len(rows))
    groups[suspects] = suspects[first][members]
    return groups
