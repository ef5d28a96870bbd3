"""One-byte codes for the histograms.

A column of up to 255 distinct values gets a bin for each. A number with more gets bins of about
equal counts, from a sample; a category with more is scanned instead.
"""

import numpy as np
from numpy.typing import NDArray

from secateur.engine.jit import inlined, kernel, prefetch, u
from secateur.engine.layout import MAX_BINS, record
from secateur.engine.tree import Floats, Ints, Record, Records

LARGEST = np.finfo(np.float64).max
_SLOTS = 1024
_ROWS_A_BLOCK = 512
_CELLS = 4096
_GUIDE = np.dtype([*record("shift step", "least spread").descr, ("firsts", "u1", (_CELLS,))])

Codes = NDArray[np.uint8]


@kernel
def _find_distinct(column: Floats, slots: Floats) -> bool:
    """Hash the column's values into `slots`, all NaN at first, unless there are too many."""
    n = 0
    bits = column.view(np.uint64)
    for i in range(len(column)):
        value, word = column[u(i)], bits[u(i)]
        slot = ((word ^ (word >> u(32))) * u(0x9E3779B97F4A7C15)) >> u(54)
        if slots[slot] == value or np.isnan(value):
            continue
        while not np.isnan(slots[slot]) and slots[slot] != value:
            slot = (slot + u(1)) & u(_SLOTS - 1)
        n += np.isnan(slots[slot])
        slots[slot] = value
        if n > MAX_BINS + 1:  # 0 and -0 count apart
            return False
    return True


def distinct_values(column: Floats) -> Floats | None:
    """The values, in no order; None when they are surely more than the bins."""
    slots = np.full(_SLOTS, np.nan)
    with np.errstate(over="ignore"):  # the hash wraps around
        return slots[~np.isnan(slots)] if _find_distinct(column, slots) else None


@kernel
def _quantile_edges(ordered: Floats, edges: Floats) -> int:
    """Close a bin whenever it has its share of the values that remain."""
    n_bins, start = 0, 0
    while start < len(ordered) and n_bins < MAX_BINS:
        stop = start + max((len(ordered) - start) // (MAX_BINS - n_bins), 1)
        top = edges[n_bins] = ordered[stop - 1]
        while stop < len(ordered) and ordered[stop] == top:
            stop += 1
        n_bins, start = n_bins + 1, stop
    return n_bins


def quantile_edges(sample: Floats, edges: Floats) -> int:
    """Write the top of each bin, the last being open; return their count."""
    ordered = np.sort(sample)
    n_bins = max(_quantile_edges(ordered[: np.searchsorted(ordered, np.nan)], edges), 1)
    edges[n_bins - 1] = LARGEST
    return n_bins


@inlined
def _stretched(value: float, least: float, spread: float) -> int:
    """About the logarithm of the distance above `least - spread`, from the bits of a float."""
    above = value - least if value > least else 0.0
    return int(np.float64(above + spread).view(np.int64) - np.float64(spread).view(np.int64))


@inlined
def _cell(value: float, least: float, spread: float, shift: int) -> int:
    """A value's place in a grid whose cells widen upward, since most skewed columns do."""
    return min(_stretched(value, least, spread) >> shift, _CELLS - 1)


@inlined
def _make_guide(tops: Floats, n_bins: int, guide: Record) -> None:
    """A first guess at the bin for each cell, and the binary search that can be left after it."""
    n_edges = max(n_bins - 2, 0)  # the last bin needs none
    least, spread, shift = tops[0], 1.0, 0
    if n_edges > 1:
        spread = tops[n_edges // 2] - least
        while _stretched(tops[n_edges - 1], least, spread) >> shift >= _CELLS:
            shift += 1
    guide["least"], guide["spread"], guide["shift"] = least, spread, shift
    firsts, filled, most = guide["firsts"], 0, 0
    for edge in range(n_edges):
        cell = _cell(tops[edge], least, spread, shift)
        for empty in range(filled, cell + 1):
            firsts[u(empty)] = edge
        filled, most = cell + 1, max(most, edge + 1 - firsts[cell])
    for empty in range(filled, _CELLS):
        firsts[u(empty)] = n_edges
    guide["step"] = 1
    while 2 * guide["step"] <= most:
        guide["step"] *= 2


@kernel
def _make_guides(features: Records, edges: Floats, guides: Records) -> None:
    for f in range(len(features)):
        _make_guide(edges[f], features[f]["n_bins"], guides[f])


def guides_for(features: Records, edges: Floats) -> Records:
    guides = np.empty(len(features), _GUIDE)
    _make_guides(features, edges, guides)
    return guides


@kernel
def encode(
    values: Floats, features: Records, edges: Floats, guides: Records, start: int, codes: Codes
) -> None:
    """Fill the row-major `codes` from table row `start` on."""
    for first in range(0, len(codes), _ROWS_A_BLOCK):
        last = min(first + _ROWS_A_BLOCK, len(codes))
        for f in range(len(features)):
            feature, tops, guide = features[f], edges[f], guides[f]
            column, missing = values[feature["column"], start:], feature["n_bins"] - 1
            if missing == 0:
                codes[first:last, f] = 0
                continue
            coming = values[features[min(f + 1, len(features) - 1)]["column"], start:]
            fill, firsts = feature["fill"], guide["firsts"]
            least, spread, shift = guide["least"], guide["spread"], guide["shift"]
            widest = guide["step"]
            for row in range(first, last):
                prefetch(coming, row)
                value = fill if np.isnan(column[u(row)]) else column[u(row)]
                code, step = np.int64(firsts[u(_cell(value, least, spread, shift))]), widest
                while step > 1:
                    code += step * (tops[u(min(code + step - 1, MAX_BINS))] < value)
                    step >>= 1
                code += tops[u(code)] < value
                codes[u(row), u(f)] = missing if np.isnan(value) else code


def lay_out(features: Records, width: int, budget: int) -> Ints:
    """Set each feature's `offset`; return the borders of blocks that fit `budget` cells."""
    borders, used = [0], 0
    offsets = []
    for f, n_bins in enumerate(features["n_bins"].tolist()):
        if used and (used + n_bins) * width > budget:
            borders.append(f)
            used = 0
        offsets.append(used)
        used += n_bins
    features["offset"] = offsets
    return np.array([*borders, len(features)])
