"""The two sources of a feature's entries at a node: a histogram, or a scan of the raw values."""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from secateur.engine.jit import helper, inlined, kernel, prefetch, u
from secateur.engine.layout import (
    MINUS_LEAST,
    MISSING,
    MOST,
    TOTAL,
    TOTAL_SQUARE,
    TOTAL_WEIGHT,
    Criterion,
    Data,
    Work,
)
from secateur.engine.routing import tested_value
from secateur.engine.sorting import sort_entries
from secateur.engine.tree import RATIO, SUM, Floats, Record, Records

_AHEAD = 12  # rows between asking for a cache line and using it
_COLUMNS_A_PASS = 64  # their part of the histogram stays in the processor's second cache


@inlined
def amount_of(row: Record) -> float:
    """Weight times number, kept on the grid."""
    return np.rint(row["weight"] * row["target"])


@kernel
def add_up(regression: bool, square_scale: float, rows: Records, totals: Floats) -> None:
    """The totals of a node's rows."""
    totals[:] = 0.0
    if not regression:
        for i in range(len(rows)):
            totals[u(int(rows[u(i)]["target"]))] += rows[u(i)]["weight"]
        return
    weight, total, square, least, most = 0.0, 0.0, 0.0, np.inf, -np.inf
    for i in range(len(rows)):
        target = rows[i]["target"]
        weight += rows[i]["weight"]
        total += amount_of(rows[i])
        square += np.rint(rows[i]["weight"] * np.rint(target * target * square_scale))
        least, most = min(least, target), max(most, target)
    totals[TOTAL_WEIGHT], totals[TOTAL], totals[TOTAL_SQUARE] = weight, total, square
    totals[MINUS_LEAST], totals[MOST] = -least, most


@kernel
def fill_histogram(data: Data, rows: Records, block: int, width: int, histogram: Floats) -> None:
    """Count `rows` into a block's bins, of `width` cells each: classes, or weight and amount."""
    first, last = data.blocks[block], data.blocks[block + 1]
    features, codes = data.features, data.codes
    histogram[: (features[last - 1]["offset"] + features[last - 1]["n_bins"]) * width] = 0.0
    regression = data.settings[0]["criterion"] == Criterion.SQUARED_ERROR
    for start in range(first, last, _COLUMNS_A_PASS):
        stop = min(start + _COLUMNS_A_PASS, last)
        for i in range(0, len(rows), 2):  # two rows share the loop over columns
            for ahead in range(i + _AHEAD, i + _AHEAD + 2):
                coming = codes[u(rows[u(min(ahead, len(rows) - 1))]["row"] - data.first_row)]
                prefetch(coming, start)
                prefetch(coming, stop - 1)
            a, b = rows[u(i)], rows[u(min(i + 1, len(rows) - 1))]
            lines = codes[u(a["row"] - data.first_row)], codes[u(b["row"] - data.first_row)]
            is_pair = i + 1 < len(rows)
            weights = a["weight"], b["weight"] * is_pair
            if regression:
                amounts = amount_of(a), amount_of(b) * is_pair
                for f in range(start, stop):
                    offset = features[u(f)]["offset"]
                    for k in range(2):
                        cell = 2 * (offset + lines[k][u(f)])
                        sums = histogram[u(cell)] + weights[k], histogram[u(cell + 1)] + amounts[k]
                        histogram[u(cell)], histogram[u(cell + 1)] = sums
            else:
                labels = int(a["target"]), int(b["target"])
                for f in range(start, stop):
                    offset = features[u(f)]["offset"]
                    for k in range(2):
                        histogram[u((offset + lines[k][u(f)]) * width + labels[k])] += weights[k]


@inlined
def _emit(
    regression: bool, cells: Floats, at: int, width: int, value: float, entries: Records, n: int
) -> int:
    """Append the cells of one bin that are not empty."""
    for label in range(1 if regression else width):
        entry, weight = entries[u(n)], cells[u(at + label)]
        entry["value"], entry["weight"] = value, weight
        entry["target"] = cells[u(at + 1)] if regression else label
        n += weight > 0
    return n


@kernel
def read_histogram(
    regression: bool, feature: Record, edges: Floats, histogram: Floats, width: int, to: Records
) -> int:
    """Write a feature's entries, whose values are the tops of their bins; return their count."""
    n, at, last = 0, feature["offset"] * width, feature["n_bins"] - 1
    for code in range(last):
        n = _emit(regression, histogram, at + code * width, width, edges[u(code)], to, n)
    return _emit(regression, histogram, at + last * width, width, MISSING, to, n)


@helper
def _merge_equals(regression: bool, entries: Records, n: int, classes: Records) -> int:
    """Join the sorted entries that share a value and a class."""
    for label in range(len(classes)):
        classes[label]["slot"] = -1
    kept, run = 0, 0
    for i in range(n):
        entry = entries[u(i)]
        if entry["value"] != entries[u(run)]["value"]:
            run = kept
        label = classes[u(0 if regression else int(entry["target"]))]
        if label["slot"] < run:
            entries[u(kept)] = entry
            label["slot"] = kept
            kept += 1
        else:
            entries[u(label["slot"])]["weight"] += entry["weight"]
            if regression:
                entries[u(label["slot"])]["target"] += entry["target"]
    return kept


@helper
def _join_roundings(entries: Records, n: int, is_sum: bool) -> None:
    """Keep cuts from falling between 0.1 + 0.2 and 0.3. A sum errs at the scale of its terms."""
    size = max(abs(entries[n // 8]["value"]), abs(entries[n * 7 // 8]["value"])) if is_sum else 0.0
    for i in range(1, n):
        before, entry = entries[u(i - 1)]["value"], entries[u(i)]
        if entry["value"] - before <= 1e-10 * size + 1e-14 * abs(before):
            entry["value"] = before


@helper
def scan(
    regression: bool,
    feature: Record,
    values: Floats,
    rows: Records,
    low: float,
    high: float,
    work: Work,
) -> int:
    """Write a feature's entries from its raw values; return their count.

    Only values in (low, high] are kept apart. Those below count as `low`, and those above as the
    next number after `high`.
    """
    entries, lumps = work.entries, work.sums
    width = 2 if regression else len(work.classes)
    windowed = low > -np.inf or high < np.inf
    first = n = width if windowed else 0
    n_lumped = 0
    for i in range(len(rows)):
        prefetch(values[u(feature["column"])], rows[u(min(i + _AHEAD, len(rows) - 1))]["row"])
        row = rows[u(i)]
        value = tested_value(feature, values, row["row"])
        if np.isnan(value):
            value = feature["fill"]
        target = amount_of(row) if regression else row["target"]
        # Counted, since two comparisons would be two branches, and the first a coin toss.
        side = int(value > low) + int(value > high) + 3 * int(np.isnan(value))
        if side == 1:
            entry = entries[u(n)]
            entry["value"], entry["weight"], entry["target"] = value, row["weight"], target
            n += 1
            continue
        if n_lumped == 0:
            lumps[: 3 * width] = 0.0
        n_lumped += 1
        cell = (side + 1) // 2 * width
        if regression:
            lumps[u(cell)] += row["weight"]
            lumps[u(cell + 1)] += target
        else:
            lumps[u(cell + int(target))] += row["weight"]
    sort_entries(entries, first, n, work.spare, work.counts)
    if feature["op"] == SUM or feature["op"] == RATIO:
        _join_roundings(entries, n, feature["op"] == SUM)
    if windowed:
        n_below = _emit(regression, lumps, 0, width, low, work.spare, 0) if n_lumped else 0
        for i in range(n_below):
            entries[i] = work.spare[i]
        for i in range(first, n):
            entries[u(i - first + n_below)] = entries[u(i)]
        n += n_below - first
    if n_lumped:
        n = _emit(regression, lumps, width, width, np.nextafter(high, np.inf), entries, n)
        n = _emit(regression, lumps, 2 * width, width, MISSING, entries, n)
    if feature["n_categories"]:
        n = _merge_equals(regression, entries, n, work.classes)
    return n


@kernel
def scan_shard(data: Data, rows: Records, f: int, low: float, high: float, work: Work) -> int:
    """`scan`, in as few entries as it takes, since they travel."""
    regression = data.settings[0]["criterion"] == Criterion.SQUARED_ERROR
    n = scan(regression, data.features[f], data.values, rows, low, high, work)
    return _merge_equals(regression, work.entries, n, work.classes)


@register_jitable
def sample_position(i: Any, n_sampled: int, n_rows: int) -> Any:
    """One row from each of `n_sampled` equal stretches, jittered to miss periodic patterns."""
    start, stop = i * n_rows // n_sampled, (i + 1) * n_rows // n_sampled
    return start + (i * 40503 % 65536) * (stop - start) // 65536


@helper
def take_sample(rows: Records, size: int, sample: Records) -> int:
    n = min(size, len(rows))
    for i in range(n):
        sample[i] = rows[sample_position(i, n, len(rows))]
    return n
