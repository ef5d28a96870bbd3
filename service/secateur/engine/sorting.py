"""A stable sort of entries by value, in about linear time."""

import numpy as np

from secateur.engine.jit import helper, inlined, u
from secateur.engine.layout import SORT_BUCKETS
from secateur.engine.tree import Ints, Records

_FEW = 10  # in a bucket, left to insertion
_RANKED = 64  # up to this many, comparing every pair costs less than mispredicted branches do


@inlined
def _insertion_sort(entries: Records, start: int, stop: int) -> None:
    for i in range(start + 1, stop):
        entry = entries[u(i)]
        value, weight, target = entry["value"], entry["weight"], entry["target"]
        if entries[u(i - 1)]["value"] <= value:
            continue
        at = i
        while at > start and entries[u(at - 1)]["value"] > value:
            entries[u(at)] = entries[u(at - 1)]
            at -= 1
        entry = entries[u(at)]
        entry["value"], entry["weight"], entry["target"] = value, weight, target


@helper
def _rank_sort(entries: Records, start: int, n: int, spare: Records, counts: Ints) -> None:
    """Count the values below each one, for four at a time, which the compiler vectorises."""
    ranks, values = counts[_RANKED:], counts[2 * _RANKED :].view(np.float64)
    for i in range(n):
        spare[u(i)] = entries[u(start + i)]
        counts[u(i)], values[u(i)] = 0, entries[u(start + i)]["value"]
    for i in range(0, n, 4):
        a, b, c, d = values[u(i)], values[u(i + 1)], values[u(i + 2)], values[u(i + 3)]
        below = 0, 0, 0, 0
        for j in range(n):
            v = values[u(j)]
            below = below[0] + (v < a), below[1] + (v < b), below[2] + (v < c), below[3] + (v < d)
        ranks[u(i)], ranks[u(i + 1)], ranks[u(i + 2)], ranks[u(i + 3)] = below
    for i in range(n):
        rank = ranks[u(i)]
        entries[u(start + rank + counts[u(rank)])] = spare[u(i)]
        counts[u(rank)] += 1  # equal values follow one another


@helper
def sort_entries(entries: Records, first: int, last: int, spare: Records, counts: Ints) -> None:
    """Sort the finite values in entries[first:last].

    Ranges are dealt into buckets of equal width until all are short, and insertion ends the job.
    `counts` holds the buckets' sizes and, after them, the ranges still to deal.
    """
    if last - first <= _RANKED:
        _rank_sort(entries, first, last - first, spare, counts)
        return
    top = SORT_BUCKETS + 3
    counts[top - 2], counts[top - 1] = first, last
    while top > SORT_BUCKETS + 1:
        top -= 2
        start, stop = counts[top], counts[top + 1]
        if stop - start <= _RANKED:
            _rank_sort(entries, start, stop - start, spare, counts)
            continue
        least = most = entries[start]["value"]
        for i in range(start, stop):
            value = entries[u(i)]["value"]
            least, most = min(least, value), max(most, value)
            spare[u(i - start)] = entries[u(i)]
        if least == most:
            continue
        n_buckets = min(2 * (stop - start), SORT_BUCKETS)
        # The range and its reciprocal must both be finite.
        factor = 0.25 if most - least > 1e300 else 2.0**200 if most - least < 1e-300 else 1.0
        least *= factor
        scale = (n_buckets - 1) / (most * factor - least)
        counts[:n_buckets] = 0
        for i in range(stop - start):
            counts[u(int((spare[u(i)]["value"] * factor - least) * scale))] += 1
        at = start
        for bucket in range(n_buckets):
            size = counts[u(bucket)]
            if size > _FEW:
                counts[top], counts[top + 1] = at, at + size
                top += 2
            counts[u(bucket)] = at
            at += size
        for i in range(stop - start):
            bucket = int((spare[u(i)]["value"] * factor - least) * scale)
            entries[u(counts[u(bucket)])] = spare[u(i)]
            counts[u(bucket)] += 1
    _insertion_sort(entries, first, last)
