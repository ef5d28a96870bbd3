"""Impurity, kept up to date as entries move from the right of a split to its left.

A side's *purity* is minus its impurity times its mass, less a part that no split changes. It
follows from two sums, so moving an entry costs the same for two classes or five hundred:

    criterion       terms                     purity
    squared error   sum of centred targets    terms^2 / mass
    gini            sum of count^2            terms / mass
    entropy         sum of count ln count     terms - mass ln mass

Counts and mass include the class weights; `rows` does not.
"""

from typing import NamedTuple

import numpy as np

from secateur.engine.jit import helper, inlined, u
from secateur.engine.layout import NO_GAIN, TOTAL, TOTAL_SQUARE, TOTAL_WEIGHT, Criterion
from secateur.engine.tree import Floats, Record, Records

_WHOLE = np.arange(1 << 14, dtype=np.float64)
_X_LN_X = _WHOLE * np.log(np.maximum(_WHOLE, 1))


class Pool(NamedTuple):
    """The rows that a split divides."""

    criterion: int
    terms: float
    mass: float
    rows: float
    purity: float
    centre: float  # in regression, the mean on the grid
    noise: float  # the gain that chance gives for each degree of freedom
    freedom: float  # the degrees of freedom of one two-way split
    min_leaf: float
    low: float  # monotonic constraints keep every level below this node within these
    high: float


class Sides(NamedTuple):
    left_terms: float
    right_terms: float
    left_mass: float
    left_rows: float


@inlined
def x_ln_x(x: float) -> float:
    whole = int(min(x, 1e18))
    if (u(whole) < u(len(_X_LN_X))) & (whole == x):
        return _X_LN_X[u(whole)]
    return x * np.log(x) if x > 0 else 0.0


@inlined
def purity_of(criterion: int, terms: float, mass: float) -> float:
    if criterion == Criterion.SQUARED_ERROR:
        return terms * terms / mass
    if criterion == Criterion.GINI:
        return terms / mass
    return terms - x_ln_x(mass)


@helper
def pool_of(
    criterion: int, settings: Record, totals: Floats, low: float, high: float, classes: Records
) -> Pool:
    """A node's pool. Also writes each class's `whole`."""
    terms = mass = rows = centre = 0.0
    freedom = 1.0
    if criterion == Criterion.SQUARED_ERROR:
        mass = rows = totals[TOTAL_WEIGHT]
        centre = np.rint(totals[TOTAL] / rows)
        terms = totals[TOTAL] - rows * centre
        noise = max(totals[TOTAL_SQUARE] / settings["square_scale"] / rows - centre * centre, 1.0)
    else:
        n_present = 0
        for label in range(len(classes)):
            whole = classes[label]["whole"] = totals[label] * classes[label]["weight"]
            terms += whole * whole if criterion == Criterion.GINI else x_ln_x(whole)
            mass += whole
            rows += totals[label]
            n_present += whole > 0
        freedom = max(n_present - 1.0, 1.0)
        noise = (1 - terms / (mass * mass)) / freedom if criterion == Criterion.GINI else 0.5
        noise *= mass / rows
    noise *= settings["row_unit"]
    purity, min_leaf = purity_of(criterion, terms, mass), settings["min_leaf"]
    return Pool(criterion, terms, mass, rows, purity, centre, noise, freedom, min_leaf, low, high)


@inlined
def all_right(pool: Pool) -> Sides:
    """The start of a sweep; every class's `left` must be 0."""
    return Sides(0.0, pool.terms, 0.0, 0.0)


@inlined
def clear(classes: Records) -> None:
    for label in range(len(classes)):
        classes[label]["left"] = 0.0


@inlined
def move(
    criterion: int, pool: Pool, sides: Sides, classes: Records, entry: Record, sign: float
) -> Sides:
    """Move an entry to the left or, with a sign of -1, back."""
    rows = mass = sign * entry["weight"]
    if criterion == Criterion.SQUARED_ERROR:
        to_left = sign * entry["target"] - rows * pool.centre
        to_right = -to_left
    else:
        label = classes[u(int(entry["target"]))]
        mass = rows * label["weight"]
        left = label["left"]
        right = label["whole"] - left
        label["left"] = left + mass
        if criterion == Criterion.GINI:
            to_left, to_right = mass * (2 * left + mass), mass * (mass - 2 * right)
        else:
            before = (label["left_term"], label["right_term"]) if left else (0.0, x_ln_x(right))
            label["left_term"], label["right_term"] = x_ln_x(left + mass), x_ln_x(right - mass)
            to_left, to_right = label["left_term"] - before[0], label["right_term"] - before[1]
    return Sides(
        sides.left_terms + to_left,
        sides.right_terms + to_right,
        sides.left_mass + mass,
        sides.left_rows + rows,
    )


@helper
def move_all(
    pool: Pool, sides: Sides, classes: Records, entries: Records, start: int, stop: int, sign: float
) -> Sides:
    for i in range(start, stop):
        sides = move(pool.criterion, pool, sides, classes, entries[u(i)], sign)
    return sides


@helper
def without(pool: Pool, classes: Records, entries: Records, start: int, stop: int) -> Pool:
    """The pool less some entries, which also leave each class's `whole`."""
    clear(classes)
    gone = move_all(pool, all_right(pool), classes, entries, start, stop, 1.0)
    for label in range(len(classes)):
        classes[label]["whole"] -= classes[label]["left"]
    terms, mass, rows = gone.right_terms, pool.mass - gone.left_mass, pool.rows - gone.left_rows
    return Pool(
        pool.criterion, terms, mass, rows, purity_of(pool.criterion, terms, mass), *pool[5:]
    )


@inlined
def is_pure(purity: float, mass: float) -> bool:
    """Whether a side with this purity, by entropy, holds one class."""
    return purity > -1e-9 * mass


@inlined
def homogeneity(pool: Pool, pure_rows: float, gain: float) -> float:
    """Rows in pure branches, and a fraction of a row that lets entropy break ties."""
    return pure_rows if is_pure(pool.purity, pool.mass) else pure_rows + 0.5 * gain / -pool.purity


@inlined
def gain_of(criterion: int, pool: Pool, sides: Sides) -> float:
    """What a two-way split gains; NO_GAIN where a side is too small."""
    right_mass, right_rows = pool.mass - sides.left_mass, pool.rows - sides.left_rows
    left = purity_of(criterion, sides.left_terms, sides.left_mass)
    right = purity_of(criterion, sides.right_terms, right_mass)
    gain = left + right - pool.purity
    if criterion == Criterion.HOMOGENEITY:
        pure = is_pure(left, sides.left_mass) * sides.left_rows
        gain = homogeneity(pool, pure + is_pure(right, right_mass) * right_rows, gain)
    return gain if min(sides.left_rows, right_rows) >= pool.min_leaf else NO_GAIN


@inlined
def bar(pool: Pool, gain: float) -> float:
    """What a later candidate must exceed to beat this gain by more than rounding."""
    if pool.criterion == Criterion.SQUARED_ERROR:
        return gain * (1 + 1e-12) + 1e-6
    return gain + 1e-12 * pool.mass


@inlined
def levels_of(pool: Pool, sides: Sides, classes: Records) -> tuple[float, float]:
    """Each side's mean, or its share of the last class: what monotonic constraints order."""
    right_rows = pool.rows - sides.left_rows
    if pool.criterion == Criterion.SQUARED_ERROR:
        left, right = sides.left_terms / sides.left_rows, sides.right_terms / right_rows
        return pool.centre + left, pool.centre + right
    last = classes[len(classes) - 1]
    left, right = last["left"] / last["weight"], (last["whole"] - last["left"]) / last["weight"]
    return left / sides.left_rows, right / right_rows


@inlined
def is_allowed(pool: Pool, sides: Sides, classes: Records, direction: int) -> bool:
    """Whether a two-way split keeps to the monotonic constraints."""
    if direction == 0 and pool.low == -np.inf and pool.high == np.inf:
        return True
    left, right = levels_of(pool, sides, classes)
    within = pool.low <= min(left, right) and max(left, right) <= pool.high
    return within and direction * (right - left) >= 0
