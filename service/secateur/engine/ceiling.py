"""A quick test of whether a binned number might beat a gain, which spares the scorer most losers.

It is for Gini and squared error, divides nothing, and ignores what can only lower a gain:
monotonic constraints and, with weights on many classes, the size of leaves.
"""

from secateur.engine.criteria import Pool
from secateur.engine.jit import helper, inlined, u
from secateur.engine.layout import MAX_BINS, Criterion, Work
from secateur.engine.tree import Floats, Record, Records

_ROOM = MAX_BINS + 9


@inlined
def _with_two_cells(pool: Pool, cells: Floats, missing: int, classes: Records, gain: float) -> bool:
    """Gini on two classes is twice the squared error of one's indicator.

    Either way a cut gains excess^2 * whole / (mass * rest), where the left side's mass, and the
    excess of its sum over the mean's, are linear in its two cells.
    """
    if pool.criterion == Criterion.SQUARED_ERROR:
        to_rows, to_mass = (1.0, 0.0), (1.0, 0.0)
        to_excess, least = (-pool.centre - pool.terms / pool.mass, 1.0), gain / pool.mass
    else:
        to_rows, to_mass = (1.0, 1.0), (classes[0]["weight"], classes[1]["weight"])
        to_excess = -to_mass[0] * classes[1]["whole"], to_mass[1] * classes[0]["whole"]
        least = gain * pool.mass / 2  # the excess is scaled by the whole mass
    one, other = missing * cells[-2], missing * cells[-1]
    for at in range(0, len(cells) - 2, 2):
        one, other = one + cells[u(at)], other + cells[u(at + 1)]
        mass = to_mass[0] * one + to_mass[1] * other
        excess = to_excess[0] * one + to_excess[1] * other
        if excess * excess > least * mass * (pool.mass - mass):
            rows = to_rows[0] * one + to_rows[1] * other
            if min(rows, pool.rows - rows) >= pool.min_leaf:
                return True
    return False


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
def _with_many_classes(pool: Pool, cells: Floats, missing: int, work: Work, gain: float) -> bool:
    """Every cut at once, in loops that the compiler vectorises."""
    classes, width, least = work.classes, len(work.classes), pool.min_leaf
    n = len(cells) // width - 1
    sums, mass = work.sums[:n], work.sums[_ROOM : _ROOM + n]
    left, right = work.sums[2 * _ROOM : 2 * _ROOM + n], work.sums[3 * _ROOM : 3 * _ROOM + n]
    for b in range(n):
        left[u(b)] = right[u(b)] = mass[u(b)] = 0.0
    for label in range(width):
        whole, weight = classes[label]["whole"], classes[label]["weight"]
        if whole == 0:
            continue
        least = min(least, pool.min_leaf * weight)
        _accumulate(cells, label, width, n, missing * cells[n * width + label], sums)
        for b in range(n):
            count = sums[u(b)] * weight
            mass[u(b)] += count
            left[u(b)] += count * count
            right[u(b)] += (whole - count) * (whole - count)
    n_better, purity, least = 0, (gain + pool.purity) * (1 - 1e-11), least * (1 - 1e-9)
    for b in range(n):
        own, rest = mass[u(b)], pool.mass - mass[u(b)]
        is_purer = left[u(b)] * rest + right[u(b)] * own > purity * own * rest
        n_better += is_purer & (own >= least) & (rest >= least)
    return n_better > 0


@helper
def might_beat(
    gain: float, pool: Pool, feature: Record, histogram: Floats, width: int, work: Work
) -> bool:
    """With missing values on either side."""
    cells = histogram[feature["offset"] * width : (feature["offset"] + feature["n_bins"]) * width]
    has_missing, gain = False, gain * (1 - 1e-6)  # for rounding errors
    for cell in cells[-width:]:
        has_missing |= cell != 0
    for missing_left in range(1 + has_missing):
        if width == 2:
            if _with_two_cells(pool, cells, missing_left, work.classes, gain):
                return True
        elif _with_many_classes(pool, cells, missing_left, work, gain):
            return True
    return False
