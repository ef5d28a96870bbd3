"""Why a node splits as it does: each column's best split there, tabulated as by hand."""

from dataclasses import replace
from typing import Any

import numpy as np

from secateur.engine.estimates import impurity_of, rows_of
from secateur.engine.fitting import Rows
from secateur.engine.grower import alternatives
from secateur.engine.layout import BRANCH, Split
from secateur.engine.recipe import ALL_ROWS, Recipe
from secateur.engine.runner import Threads
from secateur.engine.tally import sum_rows, tally_of
from secateur.engine.tree import (
    BLEND,
    COLUMN,
    MEAN,
    NODE,
    OTHERWISE,
    VARIANCE,
    WEIGHT,
    Floats,
    Records,
    Tree,
)
from secateur.errors import NotFound
from secateur.model.attributes import label_key
from secateur.model.conditions import Branches
from secateur.model.metrics import count, counts
from secateur.model.model import Model
from secateur.model.plan import plan_training
from secateur.tables.column import Column
from secateur.tables.table import Table

_ROWS_FOR_THREADS = 50_000  # on fewer, they would only fight over the interpreter's lock


def _split_at(tree: Tree, node: int, places: list[int]) -> Split:
    """A node's split, over the table's value matrix."""
    record, children = tree.nodes[[node]], tree.children(node)
    for field in ("column", "second"):
        record[field] = places[record[field][0]]
    record["first_key"] = 0
    branches = np.zeros(len(children), BRANCH)
    branches["share"] = tree.nodes["rows"][children] / record["rows"]
    keys = tree.key_range(node)
    return Split(record, tree.keys[keys].copy(), tree.branches[keys].copy(), branches)


def _stump(split: Split, value: Floats) -> Tree:
    nodes = np.zeros(1 + len(split.branches), NODE)
    nodes[0] = split.node[0]
    nodes["first_child"][0], nodes["rows"] = 1, [1, *split.branches["share"]]
    values = np.tile(value, (len(nodes), 1))
    return Tree(nodes, split.keys, split.routes, values, values)


class _Tabulator:
    def __init__(
        self, model: Model, recipe: Recipe, values: Floats, rows: Records, node: int
    ) -> None:
        self.recipe, self.values, self.rows = recipe, values, rows
        self.keys, self.value = list(map(label_key, model.classes)), model.tree.value[node]

    def _mass(self, stats: Floats) -> Floats:
        if self.recipe.is_regression:
            return stats[:, WEIGHT]
        weights = self.recipe.class_weights
        return stats.sum(axis=1) if weights is None else stats @ weights

    def _gain(self, criterion: str, whole: Floats, parts: Floats) -> float:
        """The fall in impurity from all the parts together to each apart, as a share of `whole`."""
        mass = self._mass(parts)
        if self.recipe.is_regression:
            mean = parts[:, MEAN] @ mass / mass.sum()
            fall = (parts[:, MEAN] - mean) ** 2 @ mass
        else:
            together = np.vstack([parts.sum(axis=0), parts])
            impurity = impurity_of(criterion, together, self.recipe.class_weights)
            fall = (impurity[0] - impurity[1:]) @ mass
        return max(float(fall / self._mass(whole)[0]), 0.0)

    def entry(self, split: Split, columns: dict[int, Column]) -> dict[str, Any]:
        recipe, stump = self.recipe, _stump(split, self.value)
        # Fractional missing values are set aside, as C4.5 does when it scores a split.
        known = replace(stump, nodes=stump.nodes.copy())
        known.nodes["missing"][known.nodes["missing"] == BLEND] = OTHERWISE
        sums = sum_rows(known, recipe.is_regression, self.values, self.rows)
        stats = tally_of(known, recipe.is_regression, sums).through
        whole, parts = stats[:1], stats[1:]
        sizes = rows_of(stats, recipe)
        set_aside = count(max(round(sizes[0] - sizes[1:].sum(), 9), 0))
        split_info = float(impurity_of("entropy", np.array([[*sizes[1:], set_aside]]))[0])
        impurity = impurity_of(recipe.criterion, stats, recipe.class_weights).tolist()
        gain = self._gain(recipe.criterion, whole, parts)
        pure = parts[:, VARIANCE] == 0 if recipe.is_regression else (parts > 0).sum(axis=1) == 1
        used = stump.used_columns()
        ways = Branches(stump.reading(used), [columns[i] for i in used.tolist()])[0]
        observed = counts(parts) if self.keys else parts[:, MEAN].tolist()
        return {
            "column": ways[0].condition.attribute.name,
            "impurity_after": max(impurity[0] - gain, 0.0),
            "gain": gain,
            "split_info": split_info,
            "gain_ratio": self._gain("entropy", whole, parts) / split_info if split_info else None,
            "homogeneous_rows": count(sizes[1:][pure].sum()),
            "missing_rows": set_aside,
            "branches": [
                {"condition": way.condition.to_json(), "rows": count(size), "impurity": after}
                | (
                    {"counts": dict(zip(self.keys, seen, strict=True))}
                    if self.keys
                    else {"mean": seen}
                )
                for way, size, after, seen in zip(
                    ways, sizes[1:], impurity[1:], observed, strict=False
                )
            ],
        }


def candidates(model: Model, request: dict[str, Any], table: Table, node_id: int) -> dict[str, Any]:
    """Best first, by the merit that the model's params give. Columns with no split are left out."""
    tree = model.tree
    if not 0 <= node_id < len(tree):
        raise NotFound(
            "unknown_node", f"This tree's nodes are 0 to {len(tree) - 1}, and not {node_id}."
        )
    as_trained = {"params": model.params, "search": {}, "validation": model.validation}
    plan = plan_training(
        request | as_trained | {"features": [c.name for c in model.inputs], "ignore": []}, table
    )
    examples, folds, (recipe,) = plan.split()
    runner = Threads()
    source = Rows(examples, runner).source(recipe)

    places, path, at = [table.index(column.name) for column in model.columns], [], node_id
    while at:
        parent = int(tree.parent[at])
        path.append((_split_at(tree, parent, places), at - tree.children(parent).start))
        at = parent
    rows, scores, splits = alternatives(
        source, recipe, 0 if len(folds) == 1 else ALL_ROWS, path[::-1]
    )
    rows["target"] = plan.outcome.values[rows["row"]]

    gains = scores["net_gain"]
    average = (
        gains[gains >= 0].mean() if recipe.average_gain_filter and (gains >= 0).any() else -np.inf
    )
    merits = [float(f"{merit:.10g}") for merit in scores["merit"]]
    order = sorted(range(len(scores)), key=lambda f: (gains[f] < average - 1e-9, -merits[f]))
    listed = [split for f in order if (split := splits[f])]
    chosen = None
    if not tree.is_leaf[node_id]:
        chosen = _split_at(tree, node_id, places)
        plain = chosen.node[0]["op"] == COLUMN
        same = [
            i for i, s in enumerate(listed) if plain and s.node["column"] == chosen.node["column"]
        ]
        listed[(same or [0])[0] : (same or [-1])[0] + 1] = [chosen]
    tabulator = _Tabulator(model, recipe, plan.table.values, rows, node_id)
    if len(rows) < _ROWS_FOR_THREADS:
        runner = Threads(1)
    entries = runner.map(tabulator.entry, [(split, plan.features) for split in listed])
    return {
        "node": node_id,
        "criterion": recipe.criterion,
        "rows": count(tree.nodes["rows"][node_id]),
        "impurity": float(tree.nodes["impurity"][node_id]),
        "candidates": [
            entry | {"chosen": split is chosen}
            for entry, split in zip(entries, listed, strict=True)
        ],
    }
