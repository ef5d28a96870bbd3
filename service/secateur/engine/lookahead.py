"""Finding two columns that matter together although neither does alone, as in an XOR.

Each column is cut to a bit or two, and every pair of bits is screened at once by counting. For
the best pair, the two cuts are then fitted to each other in turn.
"""

import numpy as np

from secateur.engine.construct import pool_of_rows, try_feature
from secateur.engine.criteria import Pool
from secateur.engine.jit import helper, inlined, merged, u
from secateur.engine.layout import (
    MAX_SCREEN_BITS,
    NO_GAIN,
    SCREEN_ROWS,
    Criterion,
    Data,
    Split,
    Trials,
    Work,
)
from secateur.engine.routing import branch_of, tested_value
from secateur.engine.sorting import sort_entries
from secateur.engine.tree import Floats, Ints, Record, Records

_MEDIAN_OF = 63
_REFITS = 5  # odd, so that the first column is fitted last
_SURE = 8.0  # chi-square beyond what the best of so many pairs would reach by chance


@inlined
def _count_bits(word: np.uint64) -> int:
    """LLVM turns this loop into one instruction."""
    n = 0
    while word:
        word &= word - u(1)
        n += 1
    return n


@helper
def _draw_by_weight(rows: Records, total: float, drawn: Records) -> None:
    """Bits cannot be weighted, so each row is drawn in proportion to its weight."""
    at, so_far = 0, rows[0]["weight"]
    for i in range(len(drawn)):
        jitter = (i * 0.618 + 0.3) % 1
        while so_far <= (i + jitter) * total / len(drawn) and at < len(rows) - 1:
            at += 1
            so_far += rows[at]["weight"]
        drawn[i] = rows[at]


@helper
def _median(values: Floats, rows: Records, work: Work) -> float:
    """A rough median, lowered where need be so that some values exceed it."""
    entries, n = work.entries, 0
    for i in range(0, len(rows), -(-len(rows) // _MEDIAN_OF)):
        entries[n]["value"] = values[rows[i]["row"]]
        n += not np.isnan(entries[n]["value"])
    sort_entries(entries, 0, n, work.spare, work.counts)
    at = n // 2
    while at and entries[at]["value"] == entries[n - 1]["value"]:
        at -= 1
    return entries[at]["value"]


@inlined
def _bit_of(feature: Record, value: float, cut: float) -> bool:
    """For a category, `cut` says which bit of its code to take."""
    if feature["n_categories"]:
        return not np.isnan(value) and int(value) >> int(cut) & 1 == 1
    return value > cut


@helper
def _cut_to_bits(data: Data, rows: Records, scores: Records, work: Work, trials: Trials) -> int:
    """Fill `trials.bits`, with each one's feature in `ranked` and its cut in `scores`."""
    n = 0
    for f in range(len(data.features)):
        feature = data.features[f]
        column = data.values[feature["column"]]
        for bit in range(1 + (feature["n_categories"] > 2)):
            if n == MAX_SCREEN_BITS or scores[f]["gain"] == NO_GAIN or feature["direction"]:
                continue
            cut = float(bit) if feature["n_categories"] else _median(column, rows, work)
            bits = trials.bits[n]
            bits[:] = 0
            for i in range(len(rows)):
                is_set = _bit_of(feature, column[u(rows[u(i)]["row"])], cut)
                bits[u(i >> 6)] |= u(is_set) << u(i & 63)
            trials.ranked[n], trials.scores[n]["below"] = f, cut
            n += 1
    return n


@inlined
def _count_both(a: Ints, b: Ints, target: Ints, n_words: int) -> tuple[int, int]:
    rows = positives = 0
    for word in range(n_words):
        both = a[u(word)] & b[u(word)]
        rows += _count_bits(both)
        positives += _count_bits(both & target[u(word)])
    return rows, positives


@inlined
def _purity(positives: int, rows: int) -> float:
    return positives * positives / max(rows, 1)


@helper
def _best_pair(n_bits: int, n: int, trials: Trials, counts: Ints) -> tuple[int, int, float]:
    """The two bits whose four cells explain most beyond each alone, and that as a chi-square."""
    bits, target, n_words = trials.bits, trials.bits[MAX_SCREEN_BITS], (n + 63) // 64
    p = _count_both(target, target, target, n_words)[0]
    for a in range(n_bits):
        counts[2 * a], counts[2 * a + 1] = _count_both(bits[a], bits[a], target, n_words)
    best, first, second = 0.0, -1, -1
    for a in range(n_bits):
        na, pa = counts[2 * a], counts[2 * a + 1]
        for b in range(a + 1, n_bits):
            if trials.ranked[a] == trials.ranked[b]:
                continue
            nb, pb = counts[2 * b], counts[2 * b + 1]
            nab, pab = _count_both(bits[a], bits[b], target, n_words)
            gain = _purity(pab, nab) + _purity(p - pa - pb + pab, n - na - nb + nab)
            gain += _purity(pa - pab, na - nab) + _purity(pb - pab, nb - nab) + _purity(p, n)
            gain -= (
                _purity(pa, na)
                + _purity(p - pa, n - na)
                + _purity(pb, nb)
                + _purity(p - pb, n - nb)
            )
            if gain > best:
                best, first, second = gain, a, b
    return first, second, best * n * n / max(p * (n - p), 1)


@inlined
def _response(pool: Pool, row: Record, commonest: int) -> float:
    if pool.criterion == Criterion.SQUARED_ERROR:
        return row["target"] - pool.centre
    return 1.0 if row["target"] == commonest else 0.0


@helper
def _contrast(pool: Pool, sample: Records, commonest: int, to: Records) -> None:
    """Replace each side, 0 or 1, in `to` by the row's deviation from that side's mean, signed.

    A split that gains on this is one whose effect differs between the sides.
    """
    w0 = w1 = s0 = s1 = squares = 0.0
    for i in range(len(sample)):
        weight, side = sample[i]["weight"], to[i]["target"]
        response = _response(pool, sample[i], commonest)
        w0, s0 = w0 + weight * (1 - side), s0 + weight * (1 - side) * response
        w1, s1 = w1 + weight * side, s1 + weight * side * response
        squares += weight * response * response
    scale = 2**20 / np.sqrt(max(squares / (w0 + w1), 1e-300))
    for i in range(len(sample)):
        response = _response(pool, sample[i], commonest)
        deviation = response - s1 / w1 if to[i]["target"] else s0 / w0 - response
        to[i] = sample[i]
        to[i]["target"] = np.rint(deviation * scale)


@merged
def look_ahead(
    data: Data,
    pool: Pool,
    sample: Records,
    scores: Records,
    to_beat: float,
    work: Work,
    split: Split,
    trials: Trials,
) -> bool:
    """Write the first split of a pair whose joint effect exceeds the chi-square `to_beat`."""
    commonest, classes = 0, work.classes
    for label in range(len(classes)):
        commonest = label if classes[label]["whole"] > classes[commonest]["whole"] else commonest
    n_drawn = min(np.ceil(pool.rows / data.settings[0]["row_unit"]), SCREEN_ROWS)
    screen = trials.screen[: int(n_drawn)]
    _draw_by_weight(sample, pool.rows, screen)
    n_bits = _cut_to_bits(data, screen, scores, work, trials)
    target = trials.bits[MAX_SCREEN_BITS]
    target[:] = 0
    for i in range(len(screen)):
        target[i >> 6] |= u(_response(pool, screen[i], commonest) > 0) << u(i & 63)
    a, b, chi_square = _best_pair(n_bits, len(screen), trials, work.counts)
    if a < 0 or chi_square < 4 * np.log(n_bits):
        return False

    contrast, feature = trials.screen[: len(sample)], data.features[trials.ranked[b]]
    for i in range(len(sample)):
        value = data.values[feature["column"], sample[i]["row"]]
        contrast[i]["target"] = _bit_of(feature, value, trials.scores[b]["below"])
    score = trials.scores[b]
    for turn in range(_REFITS):
        _contrast(pool, sample, commonest, contrast)
        squares = 0.0
        for i in range(len(contrast)):
            squares += contrast[i]["weight"] * contrast[i]["target"] ** 2
        f = trials.ranked[b if turn % 2 else a]
        signed = pool_of_rows(
            Criterion.SQUARED_ERROR.value, data, contrast, pool, work, trials.totals
        )
        signed = Pool(*signed[:6], 0.0, *signed[7:9], -np.inf, np.inf)
        try_feature(
            data, signed, data.features[f], data.cuts[f], contrast, work, score, split, True
        )
        if score["gain"] == NO_GAIN or squares == 0:
            return False
        chi_square = split.node[0]["gain"] / squares * signed.rows / data.settings[0]["row_unit"]
        for i in range(len(sample)):
            value = tested_value(split.node[0], data.values, sample[i]["row"])
            contrast[i]["target"] = branch_of(split.node[0], split.keys, split.routes, value) == 0
    for child in range(split.node[0]["n_children"]):
        split.branches[child]["low"], split.branches[child]["high"] = pool.low, pool.high
    for bit in (a, b):  # refitting a subset gains by chance with every category
        if data.features[trials.ranked[bit]]["n_categories"]:
            chi_square -= scores[trials.ranked[bit]]["n_groups"] - 2
    return chi_square > max(to_beat, 4 * np.log(n_bits) + _SURE)
