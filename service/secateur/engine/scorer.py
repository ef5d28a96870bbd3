"""The one scorer: a feature's best split, from its entries, whichever producer gave them."""

import numpy as np

from secateur.engine.criteria import (
    Pool,
    all_right,
    clear,
    homogeneity,
    is_pure,
    levels_of,
    move_all,
    purity_of,
    without,
    x_ln_x,
)
from secateur.engine.cuts import best_cut, group_around_cut
from secateur.engine.groupings import (
    assign_multiway,
    best_subset,
    group_by_value,
    list_smaller_side,
    one_against_rest,
)
from secateur.engine.intervals import find_intervals, group_by_intervals
from secateur.engine.jit import helper, inlined
from secateur.engine.layout import MISSING, NO_GAIN, Criterion, Cutting, Grouping, Split, Work
from secateur.engine.routing import branch_of
from secateur.engine.tree import BLEND, COLUMN, OTHERWISE, Floats, Record, Records

_MAX_EXHAUSTIVE_PAIRS = 6


@inlined
def count_known(entries: Records, n: int) -> int:
    while n and entries[n - 1]["value"] == MISSING:
        n -= 1
    return n


@inlined
def _is_multiway(settings: Record, feature: Record) -> bool:
    """Constructed attributes always split in two, to keep their conditions short."""
    if feature["op"] != COLUMN:
        return False
    if feature["n_categories"]:
        return settings["grouping"] == Grouping.MULTIWAY
    return settings["cutting"] != Cutting.BEST_CUT


@helper
def _measure(pool: Pool, work: Work, direction: int, score: Record) -> tuple[float, float, bool]:
    """Fill in each branch's rows and level from the groups.

    Returns the fall in impurity, the rows in pure branches, and whether the levels keep to the
    monotonic constraints.
    """
    entries, classes, groups, branches = work.entries, work.classes, work.groups, work.branches
    for b in range(score["n_branches"]):
        branches[b]["first_group"] = -1
    for g in range(score["n_groups"] - 1, -1, -1):
        branch = branches[groups[g]["branch"]]
        groups[g]["next"], branch["first_group"] = branch["first_group"], g
    clear(classes)
    gain, pure_rows, allowed = -pool.purity, 0.0, True
    for b in range(score["n_branches"]):
        sides, first = all_right(pool), branches[b]["first_group"]
        for sign in (1.0, -1.0):  # there and back, which leaves the classes clear
            g = first
            while g >= 0:
                start, stop = groups[g]["start"], groups[g]["stop"]
                sides = move_all(pool, sides, classes, entries, start, stop, sign)
                g = groups[g]["next"]
            if sign > 0:
                purity = purity_of(pool.criterion, sides.left_terms, sides.left_mass)
                gain += purity
                pure_rows += is_pure(purity, sides.left_mass) * sides.left_rows
                branches[b]["rows"] = sides.left_rows
                branches[b]["level"] = levels_of(pool, sides, classes)[0]
        allowed &= pool.low <= branches[b]["level"] <= pool.high
        if b and groups[first]["key"] != MISSING:
            allowed &= direction * (branches[b]["level"] - branches[b - 1]["level"]) >= 0
    return gain, pure_rows, allowed


@helper
def _score_multiway(pool: Pool, work: Work, direction: int, score: Record) -> None:
    if score["n_branches"] > 1:
        gain, pure_rows, allowed = _measure(pool, work, direction, score)
        if pool.criterion == Criterion.HOMOGENEITY:
            gain = homogeneity(pool, pure_rows, gain)
        score["gain"] = gain if allowed else NO_GAIN


@inlined
def _chance_gain(settings: Record, pool: Pool, feature: Record, score: Record) -> float:
    """About what the best split of a useless feature with this many choices would gain."""
    freedom = pool.freedom * (score["n_branches"] - 1)
    if not feature["n_categories"]:
        freedom += 0.85 * np.log(score["n_choices"])
    elif score["n_branches"] == 2 and settings["grouping"] == Grouping.ONE_VS_REST:
        freedom += 1.2 * np.log(score["n_groups"] - 1)
    elif score["n_branches"] == 2:
        freedom += 0.7 * np.sqrt(pool.freedom) * (score["n_groups"] - 2)
    return freedom * pool.noise


@helper
def _rate(
    settings: Record, pool: Pool, known: Pool, feature: Record, branches: Records, score: Record
) -> None:
    """Turn the gain into the merit by which features compete."""
    if settings["numeric_penalty"] and not feature["n_categories"]:
        score["gain"] -= 2 * pool.noise * np.log(score["n_choices"])
    merit = score["gain"] - feature["price"] * pool.noise
    if settings["unbiased"]:
        merit -= _chance_gain(settings, pool, feature, score)
    score["net_gain"] = merit
    if settings["by_ratio"]:
        info = x_ln_x(pool.rows) - x_ln_x(pool.rows - known.rows)
        if _is_multiway(settings, feature):
            for b in range(score["n_branches"]):
                info -= x_ln_x(branches[b]["rows"])
        else:
            info -= x_ln_x(score["left_rows"]) + x_ln_x(known.rows - score["left_rows"])
        merit *= pool.rows / max(info, 1e-300)
    score["merit"] = merit


@helper
def _write_split(
    settings: Record, known: Pool, feature: Record, work: Work, score: Record, split: Split
) -> None:
    node, groups, branches = split.node[0], work.groups, work.branches
    node["op"], node["column"], node["second"] = feature["op"], feature["column"], feature["second"]
    node["scale"], node["categorical"] = feature["scale"], feature["n_categories"] > 0
    node["n_children"], node["first_key"] = score["n_branches"], 0
    node["gain"] = _measure(known, work, 0, score)[0]
    largest = 0
    for b in range(score["n_branches"]):
        branches[b]["share"] = branches[b]["rows"] / known.rows
        largest = b if branches[b]["rows"] > branches[largest]["rows"] else largest

    m = score["n_groups"]
    node["missing"] = largest
    if groups[m - 1]["key"] == MISSING:
        m -= 1
        node["missing"] = groups[m]["branch"]
    node["other"], n_keys = 0, 0
    if node["categorical"]:
        node["other"] = OTHERWISE if _is_multiway(settings, feature) else 1
    for g in range(m if node["categorical"] else m - 1):
        if not node["categorical"] or groups[g]["branch"] != node["other"]:
            split.keys[n_keys], split.routes[n_keys] = groups[g]["key"], groups[g]["branch"]
            n_keys += 1
    node["n_keys"] = n_keys
    if settings["fractional"]:
        node["missing"] = BLEND
    elif not np.isnan(feature["fill"]):
        route = branch_of(node, split.keys, split.routes, feature["fill"])
        node["missing"] = route if route != OTHERWISE else largest

    # Each interval's descendants stay on their side of the midpoints between neighbours.
    for b in range(score["n_branches"]):
        branches[b]["low"], branches[b]["high"] = known.low, known.high
    for b in range(n_keys if feature["direction"] else 0):
        lower, upper = (b, b + 1) if feature["direction"] > 0 else (b + 1, b)
        middle = (branches[b]["level"] + branches[b + 1]["level"]) / 2
        branches[lower]["high"] = branches[upper]["low"] = middle


@helper
def score_entries(
    settings: Record,
    pool: Pool,
    feature: Record,
    static_cuts: Floats,
    n: int,
    work: Work,
    score: Record,
    split: Split,
    write: bool,
) -> None:
    """Score the n entries in `work` and, if asked and there is one, write their best split."""
    entries, classes, groups = work.entries, work.classes, work.groups
    score["gain"] = score["net_gain"] = score["merit"] = NO_GAIN
    score["n_choices"], score["below"] = 1, 0.0
    if n < 2 or entries[0]["value"] == entries[n - 1]["value"]:
        return
    n_known, known = count_known(entries, n), pool
    set_aside = settings["fractional"] and n_known < n
    if set_aside:
        for label in range(len(classes)):
            classes[label]["kept"] = classes[label]["whole"]
        known, n = without(pool, classes, entries, n_known, n), n_known

    multiway = _is_multiway(settings, feature)
    if feature["n_categories"]:
        m = score["n_groups"] = group_by_value(entries, n, groups)
        score["n_branches"] = assign_multiway(groups, m, pool.min_leaf) if multiway else 2
        if multiway:
            _score_multiway(known, work, 0, score)
        elif m == 2 or settings["grouping"] == Grouping.ONE_VS_REST:
            one_against_rest(known, m, work, score)
        elif m > 2:
            limit = settings["max_exhaustive"] if feature["op"] == COLUMN else _MAX_EXHAUSTIVE_PAIRS
            best_subset(known, m, limit, work, score)
        if not multiway and score["gain"] > NO_GAIN:
            list_smaller_side(known, groups, m, score)
    elif multiway:
        cuts = static_cuts
        if not settings["static"]:
            cuts = work.cuts[: settings["bins"] - 1]
            find_intervals(settings["cutting"], settings["bins"], entries, n_known, work.sums, cuts)
        counts = group_by_intervals(entries, n_known, n, cuts, pool.min_leaf, groups)
        score["n_groups"], score["n_branches"] = counts
        score["below"] = groups[0]["key"] if counts[0] else 0.0
        _score_multiway(known, work, feature["direction"], score)
    else:
        wary = known
        if settings["numeric_penalty"]:  # C4.5 also keeps cuts away from the ends
            min_leaf = max(
                pool.min_leaf, min(25 * settings["row_unit"], 0.1 * known.rows / len(classes))
            )
            wary = Pool(*known[:8], min_leaf, known.low, known.high)
        best_cut(wary, entries, n_known, n, classes, feature["direction"], score)
        if write and score["gain"] > NO_GAIN:
            group_around_cut(entries, n_known, n, score, groups)

    if score["gain"] > NO_GAIN:
        if write:
            _write_split(settings, known, feature, work, score, split)
        _rate(settings, pool, known, feature, work.branches, score)
    if set_aside:
        for label in range(len(classes)):
            classes[label]["whole"] = classes[label]["kept"]
