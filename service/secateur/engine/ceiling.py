"""A quick upper bound on a binned number's gain, which spares the scorer most of the losers.

It takes every cut at once in loops that the compiler vectorises, and ignores what can only lower
a gain: monotonic constraints and, with class weights, the size of leaves.
"""

import numpy as np

from secateur.engine.criteria import Pool
from secateur.engine.jit import helper, inlined, u
from secateur.engine.layout import MAX_BINS, Criterion, Work
from secateur.engine.tree import Floats, Record

_ROOM = MAX_BINS + 9


@inlined
def _accumulate(cells: Floats, at: int, width: int, n: int, start: float, sums: Floats) -> None:
    """Running sums of every `width`-th cell, two at a step to halve the wait on each addition."""
    for b in range(0, n - 1, 2):
        one, other = cells[u(at + b * width)], cells[u(at + (b + 1) * width)]
        sums[u(b)] = start + one
        start += one + other
        sums[u(b + 1)] = start
    if n % 2:
        sums[u(n - 1)] = start + cells[u(at + (n - 1) * width)]


@inlined
def _most_purity(left: Floats, right: Floats, mass: Floats, whole: float, least: float) -> float:
    """The largest left / mass + right / (whole - mass). Overwrites `left`."""
    for b in range(len(left)):
        rest = whole - mass[b]
        purity = (left[b] * rest + right[b] * mass[b]) / max(mass[b] * rest, 1e-300)
        left[b] = purity if min(mass[b], rest) >= least else 0.0
    # Numbers of one sign order like their bits, whose maximum the compiler can vectorise.
    bits, most = left.view(np.int64), 0
    for b in range(len(bits)):
        most = max(most, bits[b])
    bits[0] = most
    return left[0]


@helper
def gain_ceiling(pool: Pool, feature: Record, histogram: Floats, width: int, work: Work) -> float:
    """For Gini and squared error, with missing values on either side."""
    n, at, classes = feature["n_bins"] - 1, feature["offset"] * width, work.classes
    sums, mass = work.sums[:n], work.sums[_ROOM : _ROOM + n]
    left, right = work.sums[2 * _ROOM : 2 * _ROOM + n], work.sums[3 * _ROOM : 3 * _ROOM + n]
    missing, most, least = histogram[at + n * width : at + (n + 1) * width], 0.0, pool.min_leaf
    has_missing = False
    for cell in missing:
        has_missing |= cell != 0
    for missing_left in range(1 + has_missing):
        if pool.criterion == Criterion.SQUARED_ERROR:
            _accumulate(histogram, at, width, n, missing_left * missing[0], mass)
            _accumulate(histogram, at + 1, width, n, missing_left * missing[1], sums)
            for b in range(n):
                terms = sums[u(b)] - mass[u(b)] * pool.centre
                left[u(b)], right[u(b)] = terms * terms, (pool.terms - terms) ** 2
        else:
            for b in range(n):
                left[u(b)] = right[u(b)] = mass[u(b)] = 0.0
            for label in range(width):
                whole, weight = classes[label]["whole"], classes[label]["weight"]
                if whole == 0:
                    continue
                least = min(least, pool.min_leaf * weight)
                _accumulate(histogram, at + label, width, n, missing_left * missing[label], sums)
                for b in range(n):
                    count = sums[u(b)] * weight
                    mass[u(b)] += count
                    left[u(b)] += count * count
                    right[u(b)] += (whole - count) * (whole - count)
        most = max(most, _most_purity(left, right, mass, pool.mass, least * (1 - 1e-9)))
    return most * (1 + 1e-11) - pool.purity
