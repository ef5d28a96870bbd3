"""One-byte codes for the histograms.

A column of up to 255 distinct values gets a bin for each. A number with more gets bins of about
equal counts, from a sample; a category with more is scanned instead.
"""

import numpy as np
from numpy.typing import NDArray

from secateur.engine.jit import kernel, u
from secateur.engine.layout import MAX_BINS
from secateur.engine.tree import Floats, Ints, Records

LARGEST = np.finfo(np.float64).max
_SLOTS = 1024
_ROWS_A_BLOCK = 512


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


@kernel
def encode(
    values: Floats, features: Records, edges: Floats, start: int, codes: NDArray[np.uint8]
) -> None:
    """Fill the row-major `codes` from table row `start` on."""
    for first in range(0, len(codes), _ROWS_A_BLOCK):
        last = min(first + _ROWS_A_BLOCK, len(codes))
        for f in range(len(features)):
            feature, tops = features[f], edges[f]
            column, fill, missing = (
                values[feature["column"], start:],
                feature["fill"],
                feature["n_bins"] - 1,
            )
            if missing == 0:
                codes[first:last, f] = 0
            elif feature["n_categories"]:
                for row in range(first, last):
                    value = fill if np.isnan(column[u(row)]) else column[u(row)]
                    codes[u(row), u(f)] = missing if np.isnan(value) else int(value)
            else:
                for row in range(first, last):
                    value = fill if np.isnan(column[u(row)]) else column[u(row)]
                    code = u(0)
                    for step in range(7, -1, -1):  # a binary search without branches
                        code += u(tops[code + u((1 << step) - 1)] < value) << u(step)
                    codes[u(row), u(f)] = u(missing) if np.isnan(value) else code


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
