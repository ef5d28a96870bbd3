"""Rows that are copies of one another, which would flatter a tree if some of them validated it."""

from collections.abc import Callable

import numpy as np

from secateur.engine.tree import Floats, Ints

_LEAST_SHARE = 0.01  # fewer copies than this cannot move a score much
_BY_CHANCE = 0.05  # chance may explain this share of the repeats among copies
_SAMPLE, _PAIRED_SAMPLE = 20_000, 128


def _repeated(hashes: Ints) -> Ints:
    """The places of values that occur more than once."""
    ordered = np.sort(hashes)
    twice = ordered[1:][ordered[1:] == ordered[:-1]]
    if not len(twice):
        return np.empty(0, np.int64)
    return np.flatnonzero(
        twice[np.minimum(np.searchsorted(twice, hashes), len(twice) - 1)] == hashes
    )


def _spaced(rows: Ints, most: int) -> Ints:
    return rows[:: -(-len(rows) // most)]


def chance_of_match(open_values: Callable[[], Floats], columns: list[int], rows: Ints) -> float:
    """That two of the rows agree on all the columns, were those independent."""
    sample = _spaced(rows, _SAMPLE)
    counts = (np.unique(open_values()[c, sample], return_counts=True)[1] for c in columns)
    return float(np.prod([((one / len(sample)) ** 2).sum() for one in counts]))


def _chance_of_dependent_match(values: Floats) -> float:
    """The same, letting each column follow the earlier one whose matches it follows best."""
    bits, (one, other) = values.view(np.uint64), np.triu_indices(values.shape[1], 1)
    matches = (bits[:, one] == bits[:, other]).astype(np.float32)
    both = matches @ matches.T
    alone = both.diagonal()
    given_earlier = np.tril((both + 1) / (alone + 1), -1).max(axis=1)
    return float(np.prod(np.maximum(given_earlier, (alone + 1) / (len(one) + 1)), dtype=np.float64))


def copy_groups(open_values: Callable[[], Floats], columns: list[int], rows: Ints) -> Ints | None:
    """A group for each of `rows`, shared by copies; None where repeats are few or are natural.

    They are natural where columns with these values would repeat rows by chance.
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
    groups = np.arange(len(rows))
    groups[suspects] = suspects[first][members]

    pairs = len(rows) ** 2 / 2
    expected = pairs * chance_of_match(open_values, columns, rows)
    if expected > _BY_CHANCE * (sizes * (sizes - 1) / 2).sum():
        return None
    # Measurements rarely depend on each other as closely as codes and names do.
    sample = _spaced(rows, _SAMPLE)
    if expected <= 0.01 or sum((open_values()[c, sample] % 1 > 0).any() for c in columns) > 1:
        return groups
    distinct = rows[groups == np.arange(len(rows))]
    values = open_values()[np.ix_(np.array(columns), _spaced(distinct, _PAIRED_SAMPLE))]
    expected = max(expected, pairs * _chance_of_dependent_match(values))
    return groups if expected <= _BY_CHANCE * (len(rows) - len(distinct)) else None
