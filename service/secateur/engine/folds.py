"""Which rows validate. Rows of one group stay together, and the splits are stratified."""

import numpy as np

from secateur.engine.recipe import ALWAYS_TRAINS
from secateur.engine.tree import Floats, Ints

_STRATA = 32  # of a number
_SAMPLE = 4096


def _ranks(target: Floats, regression: bool, groups: Ints | None, seed: int) -> Ints:
    """Each row's group's place in a shuffled order that keeps like targets together."""
    members = None
    if groups is not None:
        _, first, members = np.unique(groups, return_index=True, return_inverse=True)
        target = target[first]
    if regression:
        sample = np.sort(target[:: -(-len(target) // _SAMPLE)])
        target = np.searchsorted(sample[:: -(-len(sample) // _STRATA)], target).astype(np.float64)
    shuffled = np.random.default_rng(seed).permutation(len(target))
    order = shuffled[np.argsort(target.astype(np.int16)[shuffled], kind="stable")]
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.arange(len(order))
    return ranks if members is None else ranks[members]


def into_folds(target: Floats, regression: bool, groups: Ints | None, seed: int, k: int) -> Ints:
    return (_ranks(target, regression, groups, seed) % k).astype(np.int8)


def hold_out(
    target: Floats, regression: bool, groups: Ints | None, seed: int, share: float
) -> Ints:
    ranks = _ranks(target, regression, groups, seed)
    held = np.floor((ranks + 1) * share + 0.5) > np.floor(ranks * share + 0.5)
    return np.where(held, np.int8(0), np.int8(ALWAYS_TRAINS))


def hold_out_latest(times: Floats, groups: Ints | None, share: float) -> Ints:
    """Rows of one time stay together, a group counts at its latest, and rows without one train."""
    times = np.where(np.isnan(times), -np.inf, times)
    if groups is not None:
        _, members = np.unique(groups, return_inverse=True)
        latest = np.full(members.max() + 1, -np.inf)
        np.maximum.at(latest, members, times)
        times = latest[members]
    at = max(len(times) - max(round(share * len(times)), 1), 0)
    start = np.partition(times, at)[at]
    held = times >= start if start > times.min() else times > start
    return np.where(held, np.int8(0), np.int8(ALWAYS_TRAINS))
