"""The rule list: one rule for each place where a row can end, with what was seen there."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from secateur.engine.routing import decide
from secateur.engine.tree import BLEND, MEAN, VARIANCE, WEIGHT, Floats, Tree
from secateur.model.attributes import Attribute, label_key
from secateur.model.conditions import Branches, Path
from secateur.model.metrics import count, counts
from secateur.model.model import Label, Model

_Z = 1.959963984540054  # 95% of a normal distribution lies within this many deviations
_STUDENT = (12.706, 4.303, 3.182, 2.776)  # the same for 1 to 4 degrees of freedom


class Rule(NamedTuple):
    id: int  # the leaf's; or, for an `otherwise` rule, the split's
    conditions: Path
    otherwise: bool
    prediction: Label


@dataclass(frozen=True)
class Outcomes:
    """What the rows that ended at each node turned out to be.

    A rule's `rate` is the share of its rows that have the class it predicts or, in regression,
    their mean.
    """

    stats: Floats  # like Tree.stats
    choice: list[int] | None  # the class that each node predicts; None in regression

    @cached_property
    def rows(self) -> list[Any]:
        return counts(self.stats[:, WEIGHT] if self.choice is None else self.stats.sum(axis=1))

    def rate(self, node: int) -> float | None:
        if not self.rows[node]:
            return None
        if self.choice is None:
            return float(self.stats.item(node, MEAN))
        return min(1.0, float(self.stats.item(node, self.choice[node]) / self.rows[node]))

    def hits(self, node: int) -> int | float:
        return count(self.stats.item(node, self.choice[node])) if self.choice else 0

    def deviation(self, node: int) -> float:
        return math.sqrt(self.stats.item(node, VARIANCE))

    def interval(self, node: int) -> tuple[float, float] | None:
        """A 95% interval for the rate: Wilson's for a share, Student's for a mean."""
        rate, n = self.rate(node), self.rows[node]
        if rate is None or (self.choice is None and n < 2):
            return None
        if self.choice is None:
            reach = _student(n - 1) * self.deviation(node) / math.sqrt(n - 1)
            return rate - reach, rate + reach
        centre = (n * rate + _Z**2 / 2) / (n + _Z**2)
        reach = _Z * math.sqrt(n * rate * (1 - rate) + _Z**2 / 4) / (n + _Z**2)
        return centre - reach if rate > 0 else 0.0, centre + reach if rate < 1 else 1.0


def _student(freedom: float) -> float:
    if freedom < 5:
        return _STUDENT[int(freedom) - 1]
    # Fisher's expansion in powers of 1 / freedom, right to two decimals from 5 upward.
    z, step = _Z, 1 / freedom
    third = (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384
    return z + step * ((z**3 + z) / 4 + step * ((5 * z**5 + 16 * z**3 + 3 * z) / 96 + step * third))


class RuleList:
    """A model's rules in the order of a walk down the tree, and the branches that they merge."""

    def __init__(self, model: Model) -> None:
        self.model, self.tree = model, model.tree
        self.branches = Branches(model.tree, model.columns)
        self.keys = list(map(label_key, model.classes))
        self.choice = decide(self.tree.value, model.costs).tolist() if model.classes else None
        blending = self.tree.nodes["missing"][~self.tree.is_leaf] == BLEND
        self.blends = bool(blending.any())
        self.always_blends = self.blends and bool(blending.all())

    @cached_property
    def ids(self) -> list[int]:
        ids, stack = [], [(0, False)]
        while stack:
            node, is_otherwise = stack.pop()
            if is_otherwise or not self.branches[node]:
                ids.append(node)
            else:
                stack += [(to, to == node) for to, _ in reversed(self.branches[node])]
        return ids

    def rule(self, node: int) -> Rule:
        otherwise = bool(self.branches[node])
        return Rule(node, self.branches.rule(node), otherwise, self.model.answers[node])

    def __iter__(self) -> Iterator[Rule]:
        return map(self.rule, self.ids)

    @cached_property
    def attributes(self) -> list[Attribute]:
        """Whatever the tree tests, each once."""
        splits = np.flatnonzero(~self.tree.is_leaf).tolist()
        return list(dict.fromkeys(self.branches[node][0].condition.attribute for node in splits))

    @cached_property
    def digits(self) -> int:
        """How many to show of a predicted number: more where it varies little for its size."""
        mean, variance = self.tree.stats[0, [MEAN, VARIANCE]] if not self.keys else (0, 0)
        if not mean or variance <= 0:
            return 4
        shared = math.floor(math.log10(abs(mean))) - math.floor(math.log10(variance) / 2)
        return min(max(shared + 3, 4), 15)

    @cached_property
    def train(self) -> Outcomes:
        return Outcomes(_ending_at(self.tree, self.tree.stats, bool(self.keys)), self.choice)

    @cached_property
    def held_out(self) -> Outcomes | None:
        if self.tree.held_out is None:
            return None
        return Outcomes(_ending_at(self.tree, self.tree.held_out, bool(self.keys)), self.choice)


def _ending_at(tree: Tree, stats: Floats, classified: bool) -> Floats:
    """`stats` of the rows that end at each node: on a split, those that no child took."""
    splits = np.flatnonzero(~tree.is_leaf)
    if not len(splits):
        return stats
    starts, own = tree.nodes["first_child"][splits], stats[splits]
    result = stats.copy()
    if classified:
        left = own - np.add.reduceat(stats, starts)
        result[splits] = np.where(left > 1e-9 * own.sum(axis=1, keepdims=True), left, 0)
        return result
    weight, offset = stats[:, WEIGHT], stats[:, MEAN] - stats[tree.parent, MEAN]
    left = own[:, WEIGHT] - np.add.reduceat(weight, starts)
    some = left > 1e-9 * own[:, WEIGHT]
    divisor = np.where(some, left, np.inf)
    shift = -np.add.reduceat(weight * offset, starts) / divisor
    squares = np.add.reduceat(weight * (stats[:, VARIANCE] + offset**2), starts)
    variance = (own[:, WEIGHT] * own[:, VARIANCE] - squares) / divisor - shift**2
    result[splits, WEIGHT] = left * some
    result[splits, MEAN] += shift
    result[splits, VARIANCE] = np.maximum(variance, 0)
    return result
