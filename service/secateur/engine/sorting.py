"""A stable sort of entries by value, in about linear time."""

import numpy as np

from secateur.engine.jit import helper, inlined, u
from secateur.engine.layout import SORT_BUCKETS
from secateur.engine.tree import Ints, Records

_FEW = 20  # left to insertion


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
def sort_entries(entries: Records, first: int, last: int, spare: Records, counts: Ints) -> None:
    """Sort the finite values in entries[first:last].

    Ranges are dealt into buckets of equal width until all are short, and insertion ends the job.
    `counts` holds the buckets' sizes and, after them, the ranges still to deal.
    """
    top = SORT_BUCKETS + 1
    if last - first > _FEW:
        counts[top], counts[top + 1] = first, last
        top += 2
    while top > SORT_BUCKETS + 1:
        top -= 2
        start, stop = counts[top], counts[top + 1]
        least = most = entries[start]["value"]
        for i in range(start, stop):
            value = entries[u(i)]["value"]
            least, most = min(least, value), max(most, value)
            spare[u(i - start)] = entries[u(i)]
        if least == most:
            continue
        n_buckets = min(2 * (stop - start), SORT_BUCKETS)
        factor = 1.0 if np.isfinite(most - least) else 0.25
        least *= factor
        width = max((most * factor - least) / (n_buckets - 1), 5e-324)
        counts[: n_buckets + 1] = 0
        for i in range(stop - start):
            bucket = min(int((spare[u(i)]["value"] * factor - least) / width), n_buckets - 1)
            counts[u(bucket)] += 1
        at = start
        for bucket in range(n_buckets):
            size = counts[u(bucket)]
            if size > _FEW:
                counts[top], counts[top + 1] = at, at + size
                top += 2
            counts[u(bucket)] = at
            at += size
        for i in range(stop - start):
            bucket = min(int((spare[u(i)]["value"] * factor - least) / width), n_buckets - 1)
            entries[u(counts[u(bucket)])] = spare[u(i)]
            counts[u(bucket)] += 1
    _insertion_sort(entries, first, last)
