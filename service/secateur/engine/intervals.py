"""Splitting a number into intervals, which look at its values and not at the target."""

import numpy as np

from secateur.engine.cuts import leading_place, rounded, threshold_between
from secateur.engine.jit import helper, inlined
from secateur.engine.layout import MAX_CUT_PLACES, MISSING, Cutting
from secateur.engine.tree import Floats, Records

_STRIDE = MAX_CUT_PLACES + 8


@helper
def _equal_width(entries: Records, n: int, bins: int, cuts: Floats) -> int:
    least, most = entries[0]["value"], entries[n - 1]["value"]
    width = most / bins - least / bins
    for i in range(1, bins):
        cuts[i - 1] = rounded(least + i * width, leading_place(width) + 5)
    return bins - 1


@helper
def _equal_frequency(entries: Records, n: int, bins: int, cuts: Floats) -> int:
    """Cuts at the gaps between values that lie nearest to each quantile."""
    total = 0.0
    for i in range(n):
        total += entries[i]["weight"]
    n_cuts, quantile, so_far = 0, 1, 0.0
    gap, gap_weight, last_cut = 0, 0.0, 0  # the latest gap, and the weight below it
    for i in range(1, n + 1):
        so_far += entries[i - 1]["weight"]
        if i < n and entries[i]["value"] == entries[i - 1]["value"]:
            continue
        while quantile < bins and so_far * bins >= quantile * total:
            wanted = quantile * total / bins
            earlier = i == n or (gap > 0 and wanted - gap_weight <= so_far - wanted)
            at = gap if earlier else i
            if at > last_cut:
                cuts[n_cuts] = threshold_between(entries[at - 1]["value"], entries[at]["value"])
                n_cuts, last_cut = n_cuts + 1, at
            quantile += 1
        gap, gap_weight = i, so_far
    return n_cuts


@helper
def _places(entries: Records, n: int, sums: Floats) -> int:
    """Write the gaps that k-means may cut at, with the weight and the sum below each.

    That is every gap, unless there are too many; then they are thinned evenly in both rank and
    value, which keeps every wide one.
    """
    least, span = entries[0]["value"], entries[n - 1]["value"] / 2 - entries[0]["value"] / 2
    n_values = 1
    for i in range(1, n):
        n_values += entries[i]["value"] != entries[i - 1]["value"]
    every = 1 if n_values <= MAX_CUT_PLACES else -(-n_values // (MAX_CUT_PLACES // 2))
    sums[0] = sums[_STRIDE] = sums[2 * _STRIDE] = 0.0
    m, rank, last, weight, total = 0, 0, 0.0, 0.0, 0.0
    for i in range(1, n + 1):
        weight += entries[i - 1]["weight"]
        total += entries[i - 1]["weight"] * ((entries[i - 1]["value"] / 2 - least / 2) / span)
        if i < n and entries[i]["value"] == entries[i - 1]["value"]:
            continue
        rank += 1
        position = (entries[min(i, n - 1)]["value"] / 2 - least / 2) / span
        if i == n or rank % every == 0 or position - last > 2 / MAX_CUT_PLACES:
            m, last = m + 1, position
            sums[m], sums[_STRIDE + m], sums[2 * _STRIDE + m] = i, weight, total
    return m


@inlined
def _tightness(sums: Floats, start: int, stop: int) -> float:
    total = sums[2 * _STRIDE + stop] - sums[2 * _STRIDE + start]
    return total * total / (sums[_STRIDE + stop] - sums[_STRIDE + start])


@helper
def _kmeans(entries: Records, n: int, bins: int, cuts: Floats, sums: Floats) -> int:
    """The optimal clusters, by dynamic programming.

    Where the last cluster starts never moves left as its end moves right, so each round solves
    the ends by halves and searches only between the answers of their solved neighbours.
    """
    m = _places(entries, n, sums)
    k = min(bins, m)
    before, best = sums[3 * _STRIDE : 4 * _STRIDE], sums[4 * _STRIDE : 5 * _STRIDE]
    for stop in range(1, m + 1):
        best[stop] = _tightness(sums, 0, stop)
    for cluster in range(1, k):
        before, best = best, before
        starts = sums[(5 + cluster) * _STRIDE :]
        step = 1
        while 2 * step <= m - cluster:
            step *= 2
        while step:
            for stop in range(cluster + step, m + 1, 2 * step):
                first = int(starts[stop - step]) if stop - step > cluster else cluster
                last = int(starts[stop + step]) if stop + step <= m else m
                best[stop] = -1.0
                for start in range(first, min(last, stop - 1) + 1):
                    tightness = before[start] + _tightness(sums, start, stop)
                    if tightness > best[stop] * (1 + 1e-13):
                        best[stop], starts[stop] = tightness, start
            step //= 2
    for cluster in range(k - 1, 0, -1):
        m = int(sums[(5 + cluster) * _STRIDE + m])
        at = int(sums[m])
        cuts[cluster - 1] = threshold_between(entries[at - 1]["value"], entries[at]["value"])
    return k - 1


@helper
def find_intervals(
    cutting: int, bins: int, entries: Records, n: int, sums: Floats, cuts: Floats
) -> None:
    """Write the cuts between the intervals of n known entries, padded with infinity."""
    cuts[:] = np.inf
    if n == 0 or entries[0]["value"] == entries[n - 1]["value"]:
        return
    if cutting == Cutting.EQUAL_WIDTH:
        _equal_width(entries, n, bins, cuts)
    elif cutting == Cutting.EQUAL_FREQUENCY:
        _equal_frequency(entries, n, bins, cuts)
    else:
        _kmeans(entries, n, bins, cuts, sums)


@helper
def group_by_intervals(
    entries: Records, n_known: int, n: int, cuts: Floats, min_leaf: float, groups: Records
) -> tuple[int, int]:
    """One branch for each interval, and one for missing values; return the counts of both.

    An interval with too few rows joins the next, and the last joins the one before. Too few
    missing values join the largest.
    """
    m, start, at, rows, largest = 0, 0, 0, 0.0, 0
    for cut in range(len(cuts) + 1):
        key = cuts[cut] if cut < len(cuts) else np.inf
        while at < n_known and entries[at]["value"] <= key:
            rows += entries[at]["weight"]
            at += 1
        if rows >= min_leaf:
            group = groups[m]
            group["start"], group["stop"], group["branch"] = start, at, m
            group["key"], group["rows"] = min(key, 1e308), rows
            largest = m if rows > groups[largest]["rows"] else largest
            m, start, rows = m + 1, at, 0.0
    if m == 0:
        return 0, 0
    groups[m - 1]["stop"] = n_known
    if n == n_known:
        return m, m
    rows = 0.0
    for i in range(n_known, n):
        rows += entries[i]["weight"]
    group = groups[m]
    group["start"], group["stop"], group["key"] = n_known, n, MISSING
    group["branch"] = m if rows >= min_leaf else largest
    return m + 1, m + (rows >= min_leaf)
