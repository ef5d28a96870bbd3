"""Constructed attributes: sums, differences, ratios, pairs of categories and parts of dates.

At a node, the strongest columns are combined into candidates. A few hundred rows thin those
out, and the finalists meet the best plain column on the node's sample, where they must win by
more than trying so many would give by chance.
"""

import numpy as np

from secateur.engine.criteria import Pool, bar, pool_of
from secateur.engine.cuts import leading_place, rounded
from secateur.engine.jit import helper, inlined, merged
from secateur.engine.layout import NO_GAIN, Criterion, Data, Split, Trials, Work
from secateur.engine.producers import add_up, scan, take_sample
from secateur.engine.scorer import score_entries
from secateur.engine.tree import (
    DAY,
    HOUR,
    MONTH,
    PAIR,
    RATIO,
    SUM,
    WEEKDAY,
    Floats,
    Ints,
    Record,
    Records,
)

# Each leading column is combined with the rest of the strongest. With the dates, that makes at
# most 3 x 30 + 22 + 4 x 4 candidates, which is MAX_CANDIDATES.
_NUMBERS, _LEADING_NUMBERS = 12, 3
_CATEGORIES, _LEADING_CATEGORIES = 8, 4
_MAX_DATES = 4
_CYCLES = ((MONTH, 365), (DAY, 31), (WEEKDAY, 7), (HOUR, 1))  # a cut of the year is one of the date
_MAX_PAIR_VALUES = 64
_MAX_LISTED_PAIRS = 6  # so that the condition stays short
_THINNING_ROWS = 512
_COEFFICIENT_PRICE = 2.0  # in degrees of freedom
_FINALISTS = 4
_NUDGES = (1.0, 1.3, 0.77, 1.12, 0.89, 1.05, 0.95, 0.0)  # the last stands for rounding


@helper
def pool_of_rows(
    criterion: int, data: Data, rows: Records, like: Pool, work: Work, totals: Floats
) -> Pool:
    settings = data.settings[0]
    add_up(criterion == Criterion.SQUARED_ERROR, settings["square_scale"], rows, totals)
    bounded = criterion == like.criterion
    low, high = (like.low, like.high) if bounded else (-np.inf, np.inf)
    return pool_of(criterion, settings, totals, low, high, work.classes)


@merged
def try_feature(
    data: Data,
    pool: Pool,
    feature: Record,
    cuts: Floats,
    rows: Records,
    work: Work,
    score: Record,
    split: Split,
    write: bool,
) -> float:
    """Scan and score one feature; return its merit."""
    regression = pool.criterion == Criterion.SQUARED_ERROR
    n = scan(regression, feature, data.values, rows, -np.inf, np.inf, work)
    score_entries(data.settings[0], pool, feature, cuts, n, work, score, split, write)
    if feature["op"] == PAIR and score["n_listed"] > _MAX_LISTED_PAIRS:
        score["merit"] = NO_GAIN
    return score["merit"]


@inlined
def _beats(pool: Pool, one: float, other: float) -> bool:
    return one > max(bar(pool, other), other)


@helper
def _strongest(
    pool: Pool, features: Records, scores: Records, categorical: bool, limit: int, ranked: Ints
) -> int:
    """Write the combinable features of one kind with most merit, best first; return their count."""
    n = 0
    for f in range(len(features)):
        fits = features[f]["combinable"] and (features[f]["n_categories"] > 0) == categorical
        if fits and not features[f]["is_date"] and scores[f]["gain"] > NO_GAIN:
            at = n
            while at and _beats(pool, scores[f]["merit"], scores[ranked[at - 1]]["merit"]):
                ranked[at] = ranked[at - 1]
                at -= 1
            ranked[at] = f
            n = min(n + 1, limit)
    return n


@inlined
def _propose(candidates: Records, n: int, op: int, a: Record, b: Record, scale: float) -> int:
    candidate = candidates[n]
    candidate["op"], candidate["column"], candidate["second"] = op, a["column"], b["column"]
    candidate["scale"], candidate["fill"], candidate["direction"] = scale, np.nan, 0
    candidate["n_categories"] = a["n_categories"] * b["n_categories"]
    return n + 1


@inlined
def _short(coefficient: float, digits: int) -> float:
    return rounded(coefficient, leading_place(coefficient) + digits - 1)


@helper
def _propose_numbers(
    values: Floats, rows: Records, axis: Floats, a: Record, b: Record, candidates: Records, n: int
) -> int:
    """Propose a ratio, a plain sum or difference, and the least-squares mix of two numbers.

    `axis` places the classes on a line; it is empty in regression.
    """
    w = sx = sy = sz = xx = xy = yy = xz = yz = x0 = y0 = 0.0
    least_x = least_y = np.inf
    for i in range(len(rows)):
        x, y = values[a["column"], rows[i]["row"]], values[b["column"], rows[i]["row"]]
        if np.isnan(x) or np.isnan(y):
            continue
        least_x, least_y = min(least_x, x), min(least_y, y)
        if w == 0:
            x0, y0 = x, y
        x, y, weight = x - x0, y - y0, rows[i]["weight"]
        z = axis[int(rows[i]["target"])] if len(axis) else rows[i]["target"]
        w, sx, sy, sz = w + weight, sx + weight * x, sy + weight * y, sz + weight * z
        xx, xy, yy = xx + weight * x * x, xy + weight * x * y, yy + weight * y * y
        xz, yz = xz + weight * x * z, yz + weight * y * z
    if w == 0:
        return n
    xx, xy, yy = xx - sx * sx / w, xy - sx * sy / w, yy - sy * sy / w
    xz, yz = xz - sx * sz / w, yz - sy * sz / w
    if not (0 < xx < np.inf and 0 < yy < np.inf):
        return n
    if least_y > 0 or (least_y == 0 and least_x <= 0):
        n = _propose(candidates, n, RATIO, a, b, 0.0)
    elif least_x > 0:
        n = _propose(candidates, n, RATIO, b, a, 0.0)
    mix = (xx * yz - xy * xz) / (yy * xz - xy * yz)
    if np.isfinite(mix) and mix != 0:
        if 0.04 < xx / yy < 25:  # of a size, so perhaps of one unit
            n = _propose(candidates, n, SUM, a, b, np.sign(mix))
        if abs(mix) < 1:  # the coefficient reads best on the smaller column
            a, b, mix = b, a, 1 / mix
        if abs(mix) < 1e9:
            n = _propose(candidates, n, SUM, a, b, _short(mix, 2))
    return n


@helper
def _propose_date_parts(
    values: Floats, rows: Records, date: Record, candidates: Records, n: int
) -> int:
    """Only parts that come round again: within one cycle, a trend would pass for a season."""
    first, last = np.inf, -np.inf
    for i in range(len(rows)):
        seconds = values[date["column"], rows[i]["row"]]
        if not np.isnan(seconds):
            first, last = min(first, seconds), max(last, seconds)
    for op, days in _CYCLES:
        if last - first >= 1.5 * days * 86400:
            n = _propose(candidates, n, op, date, date, 0.0)
    return n


@helper
def _place_classes(
    data: Data, rows: Records, feature: Record, score: Record, classes: Records, axis: Floats
) -> None:
    """Place each class by its share of rows below the feature's best cut."""
    axis[:] = 0.0
    for i in range(len(rows)):
        if data.values[feature["column"], rows[i]["row"]] <= score["below"]:
            label = classes[int(rows[i]["target"])]
            axis[int(rows[i]["target"])] += rows[i]["weight"] * label["weight"] / label["whole"]


@merged
def _candidates(
    data: Data, pool: Pool, rows: Records, scores: Records, work: Work, split: Split, trials: Trials
) -> int:
    features, ranked, candidates = data.features, trials.ranked, trials.features
    n = 0
    n_ranked = _strongest(pool, features, scores, False, _NUMBERS, ranked)
    if n_ranked > 1:
        axis = trials.axis[: 0 if pool.criterion == Criterion.SQUARED_ERROR else len(work.classes)]
        if len(axis):
            lead, score = features[ranked[0]], trials.scores[0]
            try_feature(data, pool, lead, data.cuts[ranked[0]], rows, work, score, split, False)
            _place_classes(data, rows, lead, score, work.classes, axis)
        for i in range(min(n_ranked, _LEADING_NUMBERS)):
            for j in range(i + 1, n_ranked):
                a, b = features[ranked[i]], features[ranked[j]]
                n = _propose_numbers(data.values, rows, axis, a, b, candidates, n)
    n_ranked = _strongest(pool, features, scores, True, _CATEGORIES, ranked)
    for i in range(min(n_ranked, _LEADING_CATEGORIES)):
        for j in range(i + 1, n_ranked):
            a, b = features[min(ranked[i], ranked[j])], features[max(ranked[i], ranked[j])]
            if a["n_categories"] * b["n_categories"] <= _MAX_PAIR_VALUES:
                n = _propose(candidates, n, PAIR, a, b, float(b["n_categories"]))
    n_dates = 0
    for f in range(len(features)):
        if features[f]["is_date"] and features[f]["combinable"] and n_dates < _MAX_DATES:
            n_dates += 1
            n = _propose_date_parts(data.values, rows, features[f], candidates, n)
    return n


@merged
def _tune(
    data: Data,
    pool: Pool,
    candidate: Record,
    sample: Records,
    work: Work,
    score: Record,
    split: Split,
) -> None:
    """Nudge a sum's coefficient while that gains beyond noise; then shorten it if it can."""
    best, merit = candidate["scale"], NO_GAIN
    for factor in _NUDGES:
        candidate["scale"] = _short(best * factor, 2) if factor else _short(best, 1)
        if candidate["scale"] != best or merit == NO_GAIN:
            tried = try_feature(
                data, pool, candidate, data.cuts[0], sample, work, score, split, False
            )
            if tried > merit + (pool.noise if factor else -2 * pool.noise):
                best, merit = candidate["scale"], tried
    candidate["scale"] = best


@merged
def write_construction(
    data: Data, like: Pool, c: int, sample: Records, work: Work, split: Split, trials: Trials
) -> bool:
    candidate, score = trials.features[c], trials.scores[c]
    pool = pool_of_rows(like.criterion, data, sample, like, work, trials.totals)
    if candidate["op"] == SUM and abs(candidate["scale"]) != 1:
        _tune(data, pool, candidate, sample, work, score, split)
    return (
        try_feature(data, pool, candidate, data.cuts[0], sample, work, score, split, True) > NO_GAIN
    )


@merged
def best_construction(
    data: Data,
    like: Pool,
    sample: Records,
    scores: Records,
    rival: Record,
    work: Work,
    split: Split,
    trials: Trials,
) -> int:
    """The best candidate in `trials.features` that beats the `rival` score; -1 if none does."""
    candidates, results, no_cuts = trials.features, trials.scores, data.cuts[0]
    screen = trials.screen[: take_sample(sample, _THINNING_ROWS, trials.screen)]
    pool = pool_of_rows(like.criterion, data, screen, like, work, trials.totals)
    pool = Pool(*pool[:8], pool.min_leaf * pool.rows / like.rows, -np.inf, np.inf)
    n = _candidates(data, pool, screen, scores, work, split, trials)
    for c in range(n):
        fitted = candidates[c]["op"] == SUM and abs(candidates[c]["scale"]) != 1
        candidates[c]["price"] = np.log(n) + _COEFFICIENT_PRICE * fitted
        try_feature(data, pool, candidates[c], no_cuts, screen, work, results[c], split, False)

    pool = pool_of_rows(like.criterion, data, sample, like, work, trials.totals)
    best, to_beat = -1, max(rival["merit"], 0.0)
    for _ in range(min(_FINALISTS, n)):
        c = 0
        for other in range(n):
            c = other if _beats(pool, results[other]["merit"], results[c]["merit"]) else c
        candidate, result = candidates[c], results[c]
        if result["merit"] == NO_GAIN:
            break
        merit = try_feature(data, pool, candidate, no_cuts, sample, work, result, split, False)
        result["merit"] = NO_GAIN
        if _beats(pool, merit, to_beat) and _beats(pool, result["net_gain"], rival["net_gain"]):
            best, to_beat = c, merit
    return best
