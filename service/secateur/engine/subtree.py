"""Growing everything below a node in one task, depth first."""

from typing import NamedTuple

from secateur.engine.construct import (
    best_construction,
    pool_of_rows,
    try_feature,
    write_construction,
)
from secateur.engine.criteria import Pool
from secateur.engine.jit import helper, kernel, merged, u
from secateur.engine.layout import (
    SAMPLE_ROWS,
    Criterion,
    Data,
    Split,
    Trials,
    Work,
    record,
)
from secateur.engine.lookahead import look_ahead
from secateur.engine.partition import count_branches, deal
from secateur.engine.producers import fill_histogram, read_histogram, scan, take_sample
from secateur.engine.search import (
    cells_a_bin,
    choose_feature,
    may_split,
    node_pool,
    score_features,
    settle,
)
from secateur.engine.tree import BLEND, Floats, Ints, Records

_LOOKAHEAD_DEPTH = 6
_LOOKAHEAD_MARGIN = 2.0  # a pair spends two levels, so it must gain twice what one split does

# A node still to be searched. Its rows are rows[start:stop], and it may use the histograms from
# `slot` on; when it is `counted`, that one is already its own.
TASK = record(ints="node start stop depth slot counted", floats="low high")
COUNTS = record(ints="nodes keys tasks rows")


class Growth(NamedTuple):
    """A subtree in progress. The top task's rows are the last in use."""

    nodes: Records
    totals: Floats
    keys: Floats
    routes: Ints
    tasks: Records
    rows: Records
    dealt: Records
    histograms: Floats
    scores: Records
    counts: Records  # how much of each array is in use, and then how much is wanted


@kernel
def improve(
    data: Data,
    pool: Pool,
    sample: Records,
    scores: Records,
    f: int,
    depth: int,
    work: Work,
    split: Split,
    trials: Trials,
) -> bool:
    """Write a split that beats feature f's on a sample of the node's rows, if there is one."""
    settings, score = data.settings[0], trials.scores[-1]
    pool = pool_of_rows(pool.criterion, data, sample, pool, work, trials.totals)
    try_feature(data, pool, data.features[f], data.cuts[f], sample, work, score, split, False)
    gain, winner = max(score["gain"], 0.0), -1
    if settings["construct"]:
        winner = best_construction(data, pool, sample, scores, score, work, split, trials)
        gain = gain if winner < 0 else max(gain, trials.scores[winner]["gain"])
    to_beat = _LOOKAHEAD_MARGIN * gain / (pool.noise * pool.freedom)
    hopeful = settings["lookahead"] and depth < _LOOKAHEAD_DEPTH
    hopeful = hopeful and to_beat * settings["row_unit"] < pool.rows  # a chi-square is at most that
    if hopeful and look_ahead(data, pool, sample, scores, to_beat, work, split, trials):
        return True
    return winner >= 0 and write_construction(data, pool, winner, sample, work, split, trials)


@kernel
def may_improve(all_settings: Records, pool: Pool, depth: int) -> bool:
    settings = all_settings[0]
    forced = depth == 0 and settings["first_split"] >= 0
    large = pool.rows >= settings["min_rows_to_improve"]
    return (settings["construct"] or settings["lookahead"]) and large and not forced


@merged
def _find_split(data: Data, growth: Growth, work: Work, split: Split, trials: Trials) -> bool:
    """Search the top task's node."""
    task, scores = growth.tasks[growth.counts[0]["tasks"] - 1], growth.scores
    rows, histogram = growth.rows[task["start"] : task["stop"]], growth.histograms[task["slot"]]
    totals, width = growth.totals[task["node"]], cells_a_bin(data, work)
    pool = node_pool(data.settings, totals, task["low"], task["high"], work)
    if len(rows) <= data.settings[0]["max_scanned_rows"]:
        histogram = histogram[:0]
    for block in range(len(data.blocks) - 1):
        if len(histogram) and not task["counted"]:
            fill_histogram(data, rows, block, width, histogram)
        first, last = data.blocks[block], data.blocks[block + 1]
        score_features(data, pool, rows, histogram, first, last, work, split, scores)
    task["counted"] = len(histogram) > 0 and len(data.blocks) == 2
    f = choose_feature(data.settings, pool, scores, task["depth"])
    if f < 0:
        return False
    if may_improve(data.settings, pool, task["depth"]):
        sample = trials.sample[: take_sample(rows, SAMPLE_ROWS, trials.sample)]
        if improve(data, pool, sample, scores, f, task["depth"], work, split, trials):
            return True
        pool = node_pool(data.settings, totals, task["low"], task["high"], work)
    feature, score = data.features[f], scores[f]
    regression = pool.criterion == Criterion.SQUARED_ERROR
    if task["counted"] and feature["exact"]:
        n = read_histogram(regression, feature, data.edges[f], histogram, width, work.entries)
    else:
        n = scan(regression, feature, data.values, rows, score["below"], score["above"], work)
    return settle(data, pool, f, n, task["depth"], work, split, score)


@helper
def _count_children(data: Data, growth: Growth, split: Split, slot: int, width: int) -> None:
    """Give two children their histograms: count the smaller, and subtract it from the parent's."""
    larger, smaller = split.branches[0], split.branches[1]
    if larger["place"] > smaller["place"]:
        larger, smaller = smaller, larger
    whole, part = growth.histograms[slot], growth.histograms[slot + 1]
    rows = growth.dealt[smaller["place"] : smaller["place"] + smaller["size"]]
    fill_histogram(data, rows, 0, width, part)
    for cell in range(len(whole)):
        whole[u(cell)] -= part[u(cell)]


@helper
def _push_children(data: Data, growth: Growth, split: Split, width: int) -> None:
    """Replace the top task by those of its children that may split, the largest lowest."""
    used, node, branches = growth.counts[0], split.node[0], split.branches
    used["tasks"] -= 1
    task = growth.tasks[used["tasks"]]
    start, depth, slot = task["start"], task["depth"] + 1, task["slot"]
    largest = 0
    while branches[largest]["place"]:
        largest += 1
    subtract = (
        task["counted"]
        and node["n_children"] == 2
        and branches[0]["size"] + branches[1]["size"] == task["stop"] - start
        and node["missing"] != BLEND
        and slot + 1 < len(growth.histograms)
        and branches[largest]["size"] > data.settings[0]["max_scanned_rows"]
        and may_split(data.settings, growth.totals[node["first_child"] + largest], depth)
    )
    if subtract:
        _count_children(data, growth, split, slot, width)
    for turn in range(node["n_children"]):
        b = largest if turn == 0 else turn - (turn <= largest)
        branch, child = branches[b], node["first_child"] + b
        growth.nodes[child]["n_children"] = 0
        if not may_split(data.settings, growth.totals[child], depth):
            continue
        for i in range(branch["size"]):
            growth.rows[u(start + i)] = growth.dealt[u(branch["place"] + i)]
        task = growth.tasks[used["tasks"]]
        task["node"], task["start"], task["stop"] = child, start, start + branch["size"]
        task["depth"], task["low"], task["high"] = depth, branch["low"], branch["high"]
        task["slot"], task["counted"] = slot + turn * subtract, subtract
        start += branch["size"]
        used["tasks"] += 1


@kernel
def grow_subtree(data: Data, growth: Growth, work: Work, split: Split, trials: Trials) -> bool:
    """Work off the tasks. False means that an array is too small: enlarge it and call again."""
    used, wanted, node = growth.counts[0], growth.counts[1], split.node[0]
    while used["tasks"]:
        task = growth.tasks[used["tasks"] - 1]
        if not _find_split(data, growth, work, split, trials):
            used["tasks"] -= 1
            continue
        rows = growth.rows[task["start"] : task["stop"]]
        wanted["rows"] = task["start"] + count_branches(split, data.values, rows, work.counts)
        wanted["nodes"] = used["nodes"] + node["n_children"]
        wanted["keys"] = used["keys"] + node["n_keys"]
        if (
            wanted["rows"] > len(growth.rows)
            or wanted["nodes"] > len(growth.nodes)
            or wanted["keys"] > len(growth.keys)
        ):
            return False
        deal(data.settings, split, rows, work.counts, growth.dealt, growth.totals[used["nodes"] :])
        for key in range(node["n_keys"]):
            growth.keys[used["keys"] + key] = split.keys[key]
            growth.routes[used["keys"] + key] = split.routes[key]
        node["first_child"], node["first_key"] = used["nodes"], used["keys"]
        growth.nodes[task["node"]] = node
        used["nodes"], used["keys"] = wanted["nodes"], wanted["keys"]
        _push_children(data, growth, split, cells_a_bin(data, work))
    return True
