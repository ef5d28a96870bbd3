"""The steps that find a node's split: score every feature, choose one, and settle its cut."""

import numpy as np

from secateur.engine.ceiling import might_beat
from secateur.engine.criteria import Pool, bar, pool_of
from secateur.engine.intervals import find_intervals
from secateur.engine.jit import inlined, kernel
from secateur.engine.layout import (
    MINUS_LEAST,
    MOST,
    NO_GAIN,
    TOTAL_WEIGHT,
    Criterion,
    Data,
    Split,
    Work,
)
from secateur.engine.producers import read_histogram, scan
from secateur.engine.scorer import count_known, score_entries
from secateur.engine.tree import Floats, Record, Records


@inlined
def cells_a_bin(data: Data, work: Work) -> int:
    return 2 if data.settings[0]["criterion"] == Criterion.SQUARED_ERROR else len(work.classes)


@kernel
def may_split(all_settings: Records, totals: Floats, depth: int) -> bool:
    """Whether a node is mixed, large and shallow enough to be searched."""
    settings = all_settings[0]
    if settings["criterion"] == Criterion.SQUARED_ERROR:
        rows, mixed = totals[TOTAL_WEIGHT], -totals[MINUS_LEAST] < totals[MOST]
    else:
        rows, n_present = 0.0, 0
        for weight in totals:
            rows, n_present = rows + weight, n_present + (weight > 0)
        mixed = n_present > 1
    large = rows >= max(settings["min_split"], 2 * settings["min_leaf"])
    return mixed and large and depth < settings["max_depth"]


@kernel
def node_pool(all_settings: Records, totals: Floats, low: float, high: float, work: Work) -> Pool:
    settings = all_settings[0]
    return pool_of(settings["criterion"], settings, totals, low, high, work.classes)


@kernel
def score_features(
    data: Data,
    pool: Pool,
    rows: Records,
    histogram: Floats,
    first: int,
    last: int,
    work: Work,
    split: Split,
    scores: Records,
) -> None:
    """Score features first to last: from their block's histogram, or by scanning `rows`.

    An empty histogram means that all are scanned.
    """
    regression, width = pool.criterion == Criterion.SQUARED_ERROR, cells_a_bin(data, work)
    best = NO_GAIN
    for f in range(first, last):
        feature, score = data.features[f], scores[f]
        binned = len(histogram) > 0 and feature["n_bins"] > 1
        bounded = binned and not feature["n_categories"]
        if (best > 0 and data.settings[0]["skip_losers"]) and (
            len(rows) == 2  # every split of them is the same
            or (bounded and not might_beat(best, pool, feature, histogram, width, work))
        ):
            score["gain"] = score["merit"] = NO_GAIN
            continue
        if binned:
            n = read_histogram(regression, feature, data.edges[f], histogram, width, work.entries)
        else:
            n = scan(regression, feature, data.values, rows, -np.inf, np.inf, work)
        score_entries(data.settings[0], pool, feature, data.cuts[f], n, work, score, split, False)
        best = max(best, score["gain"])
        if not binned or feature["exact"]:
            score["below"], score["above"] = -np.inf, np.inf
        elif score["gain"] > NO_GAIN:
            # The cut is settled among the raw values of the two bins beside it.
            code = 0
            while data.edges[f, code] < score["below"]:
                code += 1
            score["below"] = data.edges[f, code - 1] if code else -np.inf


@inlined
def is_enough(settings: Record, pool: Pool, gain: float) -> bool:
    if settings["numeric_penalty"]:  # a cut must more than pay for itself
        return gain > bar(pool, settings["min_gain"] * pool.mass)
    return bar(pool, max(gain, 0.0)) >= settings["min_gain"] * pool.mass


@kernel
def choose_feature(all_settings: Records, pool: Pool, scores: Records, depth: int) -> int:
    """The feature of most merit, the earliest among equals; -1 if none will do."""
    settings = all_settings[0]
    if depth == 0 and settings["first_split"] >= 0:
        forced = settings["first_split"]
        return forced if scores[forced]["gain"] > NO_GAIN else -1
    least = NO_GAIN
    if settings["average_gain_filter"]:
        total, n = 0.0, 0
        for f in range(len(scores)):
            if scores[f]["net_gain"] >= 0:
                total, n = total + scores[f]["net_gain"], n + 1
        least = total / n if n else NO_GAIN
    best, to_beat = -1, NO_GAIN
    for f in range(len(scores)):
        gain, merit = scores[f]["gain"], scores[f]["merit"]
        competes = pool.criterion == Criterion.HOMOGENEITY or is_enough(settings, pool, gain)
        if merit > to_beat and competes and bar(pool, scores[f]["net_gain"]) >= least:
            best, to_beat = f, max(bar(pool, merit), merit)
    return best


@kernel
def settle(
    data: Data, pool: Pool, f: int, n: int, depth: int, work: Work, split: Split, score: Record
) -> bool:
    """Write the split of the chosen feature's n entries in `work`; say whether it stands."""
    settings = data.settings[0]
    score_entries(settings, pool, data.features[f], data.cuts[f], n, work, score, split, True)
    if score["gain"] == NO_GAIN:
        return False
    forced = depth == 0 and settings["first_split"] >= 0
    return forced or is_enough(settings, pool, split.node[0]["gain"])


@kernel
def fix_intervals(data: Data, rows: Records, f: int, work: Work) -> None:
    """Write a feature's static cuts."""
    settings = data.settings[0]
    regression = settings["criterion"] == Criterion.SQUARED_ERROR
    n = scan(regression, data.features[f], data.values, rows, -np.inf, np.inf, work)
    n = count_known(work.entries, n)
    find_intervals(settings["cutting"], settings["bins"], work.entries, n, work.sums, data.cuts[f])
