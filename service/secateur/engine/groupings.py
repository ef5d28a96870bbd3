"""Splitting a category: multiway, one against the rest, or the best subset.

Missing values, where they are scored at all, are one more category.
"""

import numpy as np

from secateur.engine.criteria import (
    Pool,
    Sides,
    all_right,
    bar,
    clear,
    gain_of,
    is_allowed,
    move_all,
)
from secateur.engine.jit import helper, inlined, u
from secateur.engine.layout import MISSING, NO_GAIN, Criterion, Work
from secateur.engine.sorting import sort_entries
from secateur.engine.tree import Floats, Record, Records

_POWER_ITERATIONS = 6
_EXCHANGE_PASSES = 4


@helper
def group_by_value(entries: Records, n: int, groups: Records) -> int:
    m = 0
    for i in range(n):
        if i == 0 or entries[u(i)]["value"] != entries[u(i - 1)]["value"]:
            group = groups[u(m)]
            group["start"], group["key"], group["rows"] = i, entries[u(i)]["value"], 0.0
            m += 1
        groups[u(m - 1)]["stop"] = i + 1
        groups[u(m - 1)]["rows"] += entries[u(i)]["weight"]
    return m


@helper
def assign_multiway(groups: Records, m: int, min_leaf: float) -> int:
    """A branch for each category; return their count.

    Those with too few rows share one, or join the largest if they are still too few together.
    """
    n_branches, rare_rows, largest = 0, 0.0, 0
    for g in range(m):
        largest = g if groups[g]["rows"] > groups[largest]["rows"] else largest
        if groups[g]["rows"] >= min_leaf:
            groups[g]["branch"] = n_branches
            n_branches += 1
        else:
            rare_rows += groups[g]["rows"]
    if n_branches == 0:
        return 0
    for g in range(m):
        if groups[g]["rows"] < min_leaf:
            groups[g]["branch"] = n_branches if rare_rows >= min_leaf else groups[largest]["branch"]
    return n_branches + (rare_rows >= min_leaf)


@inlined
def _shift(
    pool: Pool, sides: Sides, classes: Records, entries: Records, group: Record, sign: float
) -> Sides:
    return move_all(pool, sides, classes, entries, group["start"], group["stop"], sign)


@helper
def _improves(pool: Pool, sides: Sides, classes: Records, score: Record) -> bool:
    """Whether this division is the best so far; if so, `score` takes its gain."""
    gain = gain_of(pool.criterion, pool, sides)
    if gain > bar(pool, score["gain"]) and is_allowed(pool, sides, classes, 0):
        score["gain"], score["left_rows"] = gain, sides.left_rows
        return True
    return False


@helper
def one_against_rest(pool: Pool, m: int, work: Work, score: Record) -> None:
    entries, classes, groups = work.entries, work.classes, work.groups
    clear(classes)
    best = -1
    for g in range(1 if m == 2 else m):
        sides = _shift(pool, all_right(pool), classes, entries, groups[g], 1.0)
        best = g if _improves(pool, sides, classes, score) else best
        _shift(pool, sides, classes, entries, groups[g], -1.0)
    for g in range(m if best >= 0 else 0):
        groups[g]["branch"] = g != best


@helper
def _every_subset(pool: Pool, m: int, work: Work, score: Record) -> None:
    """In Gray's order, where each subset differs from the last by one category."""
    entries, classes, groups = work.entries, work.classes, work.groups
    clear(classes)
    sides, subset, best = all_right(pool), 0, 0
    for step in range(1, 1 << (m - 1)):
        g = 0
        while not step >> g & 1:
            g += 1
        subset ^= 1 << g
        sides = _shift(pool, sides, classes, entries, groups[g], 1.0 if subset >> g & 1 else -1.0)
        best = subset if _improves(pool, sides, classes, score) else best
    for g in range(m):
        groups[g]["branch"] = 1 - (best >> g & 1)


@inlined
def _project(
    regression: bool, entries: Records, group: Record, classes: Records, axis: Floats
) -> tuple[float, float]:
    """A group's mean target, with classes placed along `axis`; and its mass."""
    total = mass = 0.0
    for i in range(group["start"], group["stop"]):
        entry = entries[u(i)]
        if regression:
            total, mass = total + entry["target"], mass + entry["weight"]
        else:
            weight = entry["weight"] * classes[u(int(entry["target"]))]["weight"]
            total, mass = total + weight * axis[u(int(entry["target"]))], mass + weight
    return total / mass, mass


@helper
def _principal_axis(pool: Pool, m: int, work: Work, axis: Floats) -> None:
    """Turn `axis` toward the direction in which the categories' class shares vary most."""
    entries, classes, groups = work.entries, work.classes, work.groups
    turned = work.sums[len(classes) : 2 * len(classes)]
    for _ in range(_POWER_ITERATIONS):
        mean = 0.0
        for label in range(len(classes)):
            mean += axis[label] * classes[label]["whole"] / pool.mass
        turned[:] = 0.0
        for g in range(m):
            deviation = _project(False, entries, groups[g], classes, axis)[0] - mean
            for i in range(groups[g]["start"], groups[g]["stop"]):
                label = int(entries[u(i)]["target"])
                turned[u(label)] += deviation * entries[u(i)]["weight"] * classes[label]["weight"]
        size = 1e-300
        for label in range(len(classes)):
            size = max(size, abs(turned[label]))
        for label in range(len(classes)):
            axis[label] = np.rint(turned[label] / size * 2**20)  # whole, so that sums are exact


@helper
def _best_prefix(pool: Pool, m: int, work: Work, axis: Floats, score: Record) -> None:
    """Order the categories by their mean, and try each cut of that order."""
    entries, classes, groups = work.entries, work.classes, work.groups
    order, regression = work.spare, pool.criterion == Criterion.SQUARED_ERROR
    for g in range(m):
        order[g]["value"] = _project(regression, entries, groups[g], classes, axis)[0]
        order[g]["target"] = g
    sort_entries(order, 0, m, work.spare[m:], work.counts)
    clear(classes)
    sides, best = all_right(pool), -1
    for i in range(m - 1):
        sides = _shift(pool, sides, classes, entries, groups[u(int(order[i]["target"]))], 1.0)
        best = i if _improves(pool, sides, classes, score) else best
    for i in range(m if best >= 0 else 0):
        groups[u(int(order[i]["target"]))]["branch"] = i > best


@helper
def _exchange(pool: Pool, m: int, work: Work, score: Record) -> None:
    """Move single categories across for as long as that helps."""
    entries, classes, groups = work.entries, work.classes, work.groups
    clear(classes)
    sides = all_right(pool)
    for g in range(m):
        if groups[g]["branch"] == 0:
            sides = _shift(pool, sides, classes, entries, groups[g], 1.0)
    for _ in range(_EXCHANGE_PASSES):
        before = score["gain"]
        for g in range(m):
            sign = 1.0 if groups[g]["branch"] else -1.0
            moved = _shift(pool, sides, classes, entries, groups[g], sign)
            if _improves(pool, moved, classes, score):
                sides, groups[g]["branch"] = moved, 1 - groups[g]["branch"]
            else:
                _shift(pool, moved, classes, entries, groups[g], -sign)
        if score["gain"] == before:
            break


@helper
def best_subset(pool: Pool, m: int, max_exhaustive: int, work: Work, score: Record) -> None:
    """The best subset, or a local optimum when both the classes and the categories are many.

    With a number or two classes, the best subset is a prefix of the categories in order of their
    mean (Breiman and others, 1984).
    """
    if pool.freedom > 1 and m <= max_exhaustive:
        _every_subset(pool, m, work, score)
        return
    classes, commonest = work.classes, 0
    axis = work.sums[: len(classes)]
    for label in range(len(classes)):
        commonest = label if classes[label]["whole"] > classes[commonest]["whole"] else commonest
    axis[:] = 0.0
    axis[commonest] = 1.0
    _best_prefix(pool, m, work, axis, score)
    if pool.freedom > 1:
        _principal_axis(pool, m, work, axis)
        _best_prefix(pool, m, work, axis, score)
        if score["gain"] > NO_GAIN:
            _exchange(pool, m, work, score)


@helper
def list_smaller_side(pool: Pool, groups: Records, m: int, score: Record) -> None:
    """Make branch 0 the smaller, whose categories a rule lists; unseen ones take branch 1."""
    excess = 2 * score["left_rows"] - pool.rows
    swap = excess > 0 or (excess == 0 and groups[0]["branch"] == 1)
    score["n_listed"] = 0
    for g in range(m):
        groups[g]["branch"] ^= swap
        score["n_listed"] += groups[g]["branch"] == 0 and groups[g]["key"] != MISSING
