"""What each branch of a node means, as data and as text."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from secateur.engine.tree import BLEND, COLUMN, OTHERWISE, PAIR, SUM, Tree
from secateur.model.attributes import DATE_PARTS, OP_NAMES, Attribute
from secateur.tables.column import Column

# A list of categories longer than this is stated once and shared, not copied into every rule.
LONG_LIST = 100


@dataclass(eq=False)
class Condition:
    """Which values of an attribute pass.

    A number or a date passes when `low < value <= high`. A category passes when it is among
    `codes` or, if they are `excluded`, when it is not, which lets unseen categories through.
    `missing` is the share of a row that passes with no value: 0 or 1, except in a blend.
    """

    attribute: Attribute
    missing: float
    low: float = -math.inf
    high: float = math.inf
    codes: frozenset[int] | None = None
    excluded: bool = False

    @property
    def op(self) -> str:
        """`<=`, `>`, `range`, `in`, `not in`; `present` if any value passes, `missing` if none."""
        if self.codes is not None:
            if self.codes:
                return "not in" if self.excluded else "in"
            return "present" if self.excluded else "missing"
        if self.low >= self.high:
            return "missing"
        if self.low == -math.inf:
            return "present" if self.high == math.inf else "<="
        return ">" if self.high == math.inf else "range"

    @property
    def is_long(self) -> bool:
        return self.codes is not None and len(self.codes) > LONG_LIST

    @property
    def is_blended(self) -> bool:
        return 0 < self.missing < 1

    @cached_property
    def ordered(self) -> list[int]:
        return sorted(self.codes or ())

    def __and__(self, other: "Condition") -> "Condition":
        missing = self.missing * other.missing
        if self.codes is None or other.codes is None:
            low, high = max(self.low, other.low), min(self.high, other.high)
            return Condition(self.attribute, missing, low, high)
        if self.excluded and other.excluded:
            return Condition(self.attribute, missing, codes=self.codes | other.codes, excluded=True)
        if self.excluded or other.excluded:
            codes = other.codes - self.codes if self.excluded else self.codes - other.codes
        else:
            codes = self.codes & other.codes
        return Condition(self.attribute, missing, codes=codes)

    def phrase(self, most: int = LONG_LIST, list_name: str = "") -> tuple[str, str, str]:
        """The words before the attribute, those after it, and what else passes.

        A list of over `most` categories is cut short, or called `list_name`.
        """
        op, bound = self.op, self.attribute.bound_text
        missing = f"{percent(self.missing)} of missing" if self.is_blended else "missing"
        also = [f"or {missing}"] if self.missing else []
        before = ""
        if op == "missing":
            if self.is_blended:
                return "", "is missing", f"{percent(self.missing)} of it"
            return "", "is missing" if self.missing else "in {}", ""
        if op == "present":
            after = "is present"
        elif op == "range":
            before, after = f"{bound(self.low)} <", f"<= {bound(self.high)}"
        elif self.codes is None:
            after = f"{op} {bound(self.high if op == '<=' else self.low)}"
        elif list_name:
            after = f"{op} {list_name}"
        else:
            codes, excluded = self.ordered, self.excluded
            others = self.attribute.n_categories - len(codes)
            if excluded and 0 < others < len(codes) and others <= most:
                # The few that pass say more than the many that do not.
                codes = [c for c in range(self.attribute.n_categories) if c not in self.codes]
                excluded, also = False, ["or unseen", *also]
            texts = self.attribute.category_texts(codes[:most])
            if len(codes) == 1:
                after = f"{'!=' if excluded else '='} {texts[0]}"
            else:
                more = f", ... {len(codes) - most:,} more" if len(codes) > most else ""
                after = f"{'not in' if excluded else 'in'} {{{', '.join(texts)}{more}}}"
        return before, after, ", ".join(also)

    def wording(self, most: int = LONG_LIST, list_name: str = "") -> str:
        before, after, also = self.phrase(most, list_name)
        text = f"{before} {self.attribute.text} {after}".lstrip()
        return f"{text} ({also})" if also else text

    @cached_property
    def text(self) -> str:
        """Such as `30.5 < age <= 45.5 (or missing)`."""
        return self.wording(10 if self.is_long else LONG_LIST)

    def to_json(self, with_value: bool = True) -> dict[str, Any]:
        attribute, op = self.attribute, self.op
        value: Any = None
        if op == "range":
            value = {"above": attribute.bound(self.low), "at_most": attribute.bound(self.high)}
        elif op in ("<=", ">"):
            value = attribute.bound(self.high if op == "<=" else self.low)
        elif self.codes and with_value:
            value = attribute.categories(self.ordered)
        data = {"column": attribute.name, "op": op, "value": value, "missing": self.missing > 0}
        if self.is_blended:
            data["missing_share"] = self.missing
        if attribute.op != COLUMN:
            names = [column.name for column in attribute.columns]
            scale = {"scale": attribute.scale} if attribute.op == SUM else {}
            data["constructed"] = {"op": OP_NAMES[attribute.op], "columns": names, **scale}
        data["text"] = self.text
        return data


def percent(share: float) -> str:
    """A share to a tenth of a percent. Only none reads as 0%, and only all as 100%."""
    text = f"{100 * share:.1f}".removesuffix(".0")
    if text == "0" and share > 0:
        return "<0.1%"
    return ">99.9%" if text == "100" and share < 1 else f"{text}%"


Path = tuple[Condition, ...]


def narrowed(path: Path, condition: Condition) -> Path:
    """`path` and then `condition`, merged with what the path says of the same attribute."""
    for place in range(len(path) - 1, -1, -1):
        earlier = path[place]
        if earlier.attribute is condition.attribute:
            if earlier.is_long and condition.excluded:
                break  # merging would make a new copy of the long list at every node
            merged = earlier & condition
            if merged.codes is None or merged.excluded:
                return (*path[:place], merged, *path[place + 1 :])
            return narrowed(path[:place], merged) + path[place + 1 :]
    return (*path, condition)


class Branch(NamedTuple):
    """A way out of a node. `to` is the node itself for the values that have no child."""

    to: int
    condition: Condition


class Branches:
    """The branches of a tree's nodes, each worked out when it is first asked for."""

    def __init__(self, tree: Tree, columns: Sequence[Column]) -> None:
        self.tree, self.columns = tree, columns
        self._attributes: dict[tuple[int, int, int, float], Attribute] = {}
        self._known: dict[int, list[Branch]] = {}
        self._paths: dict[int, Path] = {0: ()}

    def __getitem__(self, node: int) -> list[Branch]:
        """The children in order, then the `otherwise` branch if there is one. None on a leaf."""
        if node not in self._known:
            self._known[node] = [] if self.tree.is_leaf[node] else self._branches(node)
        return self._known[node]

    def _branches(self, node: int) -> list[Branch]:
        tree = self.tree
        record = tree.nodes.item(node)
        first, n, op, a, b, categorical, scale, first_key, n_keys, other, missing = record[:11]
        scale = scale if op in (SUM, PAIR) else 0.0
        attribute = self._attributes.get((op, a, b, scale))
        if attribute is None:
            built = Attribute(op, self.columns[a], self.columns[b], scale)
            attribute = self._attributes.setdefault((op, a, b, scale), built)
        keys = tree.keys[first_key : first_key + n_keys].tolist()

        # Each list has a last place for `otherwise`, which OTHERWISE (-1) indexes.
        shares = [0.0] * (n + 1)
        if missing == BLEND:
            shares[:n] = (tree.nodes["rows"][first : first + n] / tree.nodes["rows"][node]).tolist()
        else:
            shares[missing] = 1.0
        if categorical:
            groups: list[list[int]] = [[] for _ in shares]
            ways = tree.branches[first_key : first_key + n_keys].tolist()
            for key, way in zip(keys, ways, strict=True):
                groups[way].append(int(key))
            groups[other] = [int(key) for key, way in zip(keys, ways, strict=True) if way != other]
            conditions = [
                Condition(attribute, share, codes=frozenset(group))
                for share, group in zip(shares, groups, strict=True)
            ]
            conditions[other].excluded = True
        else:
            edges = [-math.inf, *_settled(attribute, keys), math.inf]
            conditions = [Condition(attribute, share, math.inf, -math.inf) for share in shares]
            for i, way in enumerate(range(n_keys + 1) if keys else [other]):
                conditions[way].low, conditions[way].high = edges[i], edges[i + 1]

        branches = [Branch(first + i, conditions[i]) for i in range(n)]
        otherwise = conditions[OTHERWISE]
        if otherwise.missing or otherwise.op != "missing":
            branches.append(Branch(node, otherwise))
        return branches

    def into(self, node: int) -> Condition:
        """The condition between a node's parent and the node."""
        siblings = self[int(self.tree.parent[node])]
        return siblings[node - siblings[0].to].condition

    def path(self, node: int) -> Path:
        """The merged conditions from the root down to `node`."""
        below = []
        while node not in self._paths:
            below.append(node)
            node = int(self.tree.parent[node])
        path = self._paths[node]
        for node in reversed(below):
            path = self._paths[node] = narrowed(path, self.into(node))
        return path

    def rule(self, node: int) -> Path:
        """The conditions of the rule with this id: a leaf's, or a split's `otherwise`."""
        path = self.path(node)
        return narrowed(path, self[node][-1].condition) if self[node] else path


def _settled(attribute: Attribute, keys: list[float]) -> list[float]:
    """Thresholds on whole values, floored to say the same in those values' own terms."""
    if attribute.type == "date":
        step = 1 if attribute.a.has_time else 86400
        return [key // step * step for key in keys]
    return [key // 1 for key in keys] if attribute.op in DATE_PARTS else keys
