"""Splitting a number in two: the best place, and a threshold that reads well."""

import numpy as np

from secateur.engine.criteria import (
    Pool,
    all_right,
    bar,
    clear,
    gain_of,
    is_allowed,
    move,
    move_all,
)
from secateur.engine.jit import helper, inlined, u
from secateur.engine.layout import MISSING, NO_GAIN, Criterion
from secateur.engine.tree import Record, Records

_POWERS = np.array([float(f"1e{exponent}") for exponent in range(309)])


@helper
def rounded(value: float, places: int) -> float:
    """To a number of decimal places, which may be negative."""
    power = _POWERS[min(abs(places), 308)]
    result = np.rint(value * power) / power if places >= 0 else np.rint(value / power) * power
    return result + 0.0  # never -0


@helper
def leading_place(value: float) -> int:
    """The decimal place of the first digit: 1 for 0.3, -1 for 42."""
    return -int(np.floor(np.log10(max(abs(value), 1e-308))))


@helper
def threshold_between(below: float, above: float) -> float:
    """The shortest decimal in the middle half of the gap; at least `below`, less than `above`."""
    middle, quarter = below / 2 + above / 2, above / 4 - below / 4
    first = leading_place(quarter) - 2
    for places in range(first, first + 4):
        candidate = rounded(middle, places)
        if abs(candidate - middle) <= quarter and below <= candidate < above:
            return candidate
    return middle if below <= middle < above else below


@inlined
def _sweep(
    criterion: int,
    pool: Pool,
    entries: Records,
    n_known: int,
    n: int,
    classes: Records,
    direction: int,
    score: Record,
) -> None:
    best, at, left_rows, missing_left, n_places = NO_GAIN, 0, 0.0, 0, 0
    to_beat = NO_GAIN
    for missing_first in range(1 + (n > n_known)):
        clear(classes)
        sides = all_right(pool)
        if missing_first:
            sides = move_all(pool, sides, classes, entries, n_known, n, 1.0)
        n_places = 0
        # With missing values on the right, the last place parts them from all the others.
        for i in range(1, n_known + (n > n_known and not missing_first)):
            sides = move(criterion, pool, sides, classes, entries[u(i - 1)], 1.0)
            is_place = entries[u(i - 1)]["value"] != entries[u(i)]["value"]
            if criterion > Criterion.GINI and not is_place:
                continue  # logarithms cost more than a mispredicted branch
            gain = gain_of(criterion, pool, sides)
            n_places += is_place & (gain > NO_GAIN)
            if is_place & (gain > to_beat) and is_allowed(
                pool, sides, classes, direction * (i < n_known)
            ):
                best, at, left_rows, missing_left = gain, i, sides.left_rows, missing_first
                to_beat = bar(pool, gain)
    score["gain"], score["at"], score["left_rows"] = best, at, left_rows
    score["missing_left"], score["n_choices"] = missing_left, max(n_places, 1)


@helper
def best_cut(
    pool: Pool,
    entries: Records,
    n_known: int,
    n: int,
    classes: Records,
    direction: int,
    score: Record,
) -> None:
    """Score the best cut, with the missing entries[n_known:n] tried on each side.

    Ties go to the lowest cut.
    """
    # A constant criterion gives the two commonest loops a copy of their own, free of branches.
    if pool.criterion == Criterion.GINI:
        _sweep(Criterion.GINI.value, pool, entries, n_known, n, classes, direction, score)
    elif pool.criterion == Criterion.SQUARED_ERROR:
        _sweep(Criterion.SQUARED_ERROR.value, pool, entries, n_known, n, classes, direction, score)
    else:
        _sweep(pool.criterion, pool, entries, n_known, n, classes, direction, score)
    score["n_branches"] = 2
    if score["gain"] > NO_GAIN:
        score["below"] = entries[score["at"] - 1]["value"]
        score["above"] = entries[score["at"]]["value"]


@helper
def group_around_cut(
    entries: Records, n_known: int, n: int, score: Record, groups: Records
) -> None:
    """Describe the scored cut as groups: below it, above it, and missing."""
    at, n_groups = score["at"], 0
    for start, stop, branch in (
        (0, at, 0),
        (at, n_known, 1),
        (n_known, n, 1 - score["missing_left"]),
    ):
        if stop > start:
            group = groups[n_groups]
            group["start"], group["stop"], group["branch"] = start, stop, branch
            group["key"] = MISSING if start == n_known else 0.0
            n_groups += 1
    if at < n_known:
        groups[0]["key"] = threshold_between(entries[at - 1]["value"], entries[at]["value"])
    score["n_groups"] = n_groups
