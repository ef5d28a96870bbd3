"""A model's report on itself, as JSON."""

from typing import Any

import numpy as np

from secateur.engine.tree import MEAN, VARIANCE
from secateur.model.attributes import label_key
from secateur.model.conditions import Branches
from secateur.model.metrics import counts
from secateur.model.model import Model


def summary(model: Model) -> dict[str, Any]:
    required = {column.name for column in model.columns}
    return {
        "target": model.target.name,
        "task": model.task,
        "classes": list(model.classes) or None,
        "inputs": [
            {"name": column.name, "type": column.type, "required": column.name in required}
            for column in model.inputs
        ],
        "params": model.params,
        "validation": model.validation,
        "leaves": model.tree.n_leaves,
        "depth": model.tree.depth,
        "metrics": model.metrics,
        "importance": importance(model),
        "notes": model.notes,
        "search": model.search,
    }


def importance(model: Model) -> dict[str, float]:
    """Each input's share of the impurity that the splits remove, largest first.

    A split on two columns credits each with half.
    """
    splits = model.tree.nodes[~model.tree.is_leaf]
    gain = np.maximum(splits["gain"], 0)
    totals = np.zeros(len(model.columns))
    for field in ("column", "second"):
        totals += np.bincount(splits[field], gain, len(totals))
    shares = (totals / (totals.sum() or 1)).tolist()
    used = sorted(zip(model.columns, shares, strict=True), key=lambda pair: -pair[1])
    result = {column.name: share for column, share in used}
    return result | {column.name: 0.0 for column in model.inputs if column.name not in result}


def tree_nodes(model: Model) -> list[dict[str, Any]]:
    """Every node of the chosen tree, root first. `condition` leads from the parent to the node."""
    tree, keys = model.tree, list(map(label_key, model.classes))
    branches = Branches(tree, model.columns)
    parents, impurities = tree.parent.tolist(), tree.nodes["impurity"].tolist()
    rows, values = counts(tree.nodes["rows"]), tree.value.tolist()
    observed = counts(tree.stats) if keys else tree.stats.tolist()
    nodes = []
    for i, answer in enumerate(model.answers):
        ways = branches[i]
        node = {
            "id": i,
            "parent": parents[i] if i else None,
            "column": ways[0].condition.attribute.name if ways else None,
            "children": [way.to for way in ways if way.to != i],
            "condition": branches.into(i).to_json() if i else None,
            "otherwise": ways[-1].condition.to_json() if ways and ways[-1].to == i else None,
            "rows": rows[i],
            "counts": dict(zip(keys, observed[i], strict=True)) if keys else None,
            "impurity": impurities[i],
            "prediction": answer,
        }
        if keys:
            node["probabilities"] = dict(zip(keys, values[i], strict=True))
        else:
            node["mean"] = observed[i][MEAN]
            node["standard_deviation"] = max(observed[i][VARIANCE], 0) ** 0.5
        nodes.append(node)
    return nodes


def pruning_steps(model: Model) -> list[dict[str, Any]]:
    """The pruning sequence, from the largest tree to the root alone."""
    return [{**step, "chosen": i == model.chosen} for i, step in enumerate(model.steps)]
