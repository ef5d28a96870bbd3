"""What must hold of a model that is read from a document.

Kernels check no bounds, so every index that they follow is checked here.
"""

from typing import Any

import numpy as np

from secateur.engine.tree import (
    ABSOLUTE_ERROR,
    BLEND,
    COLUMN,
    HOUR,
    MEAN,
    OTHERWISE,
    PAIR,
    RATIO,
    SUM,
    VARIANCE,
    WEIGHT,
    YEAR,
    Floats,
    Ints,
    Records,
    Tree,
)
from secateur.errors import Invalid
from secateur.model.attributes import label_key
from secateur.model.model import Model
from secateur.tables.dates import FIRST, LAST

_LARGEST = 1e80  # of counts and targets, so that their products and squares stay finite
_ROUNDING = 1e-6


def require(holds: Any, where: str, fault: str) -> None:
    """Refuse the model unless `holds`, a truth value or an array of them, is true throughout."""
    if not (holds.all() if isinstance(holds, np.ndarray) else holds):
        raise Invalid(
            "invalid_model", f"The model is damaged: `{where}` {fault}. Export it again, unedited."
        )


def check_shape(n_children: Ints) -> None:
    """That these counts, in breadth-first order, make one tree: no cycle and no stray node."""
    where = "nodes.n_children"
    require((n_children == 0) | (n_children >= 2), where, "must be 0, or at least 2")
    require(n_children.sum() == len(n_children) - 1, where, "must add up to the nodes but the root")
    reached = 1 + n_children.cumsum() - n_children
    require(reached > np.arange(len(n_children)), where, "makes a cycle")


def check_model(model: Model) -> None:
    _check_columns(model)
    _check_answers(model)
    _check_splits(model)
    _check_sequence(model)


def _check_columns(model: Model) -> None:
    names = {column.name for column in model.inputs}
    require(len(names) == len(model.inputs), "inputs", "repeats a name")
    require(all(c.type != "text" for c in model.inputs), "inputs", "must not have the type text")
    require(len(model.classes) != 1, "classes", "must be none, or at least 2")
    kinds = set(map(type, model.classes))
    require(kinds <= {str, bool} or kinds <= {int, float}, "classes", "must be text or numbers")
    keys = set(map(label_key, model.classes))
    require(len(keys) == len(set(model.classes)) == len(model.classes), "classes", "has a repeat")
    require(model.classes or model.target.type == "number", "target", "must be a number")


def _check_answers(model: Model) -> None:
    tree = model.grown
    rows = tree.nodes["rows"]
    require((rows >= 0) & (rows < _LARGEST), "nodes.rows", "is out of range")
    _check_stats(model, tree.stats, "nodes.stats")
    _check_value(model, tree.value, "nodes.value")
    if tree.held_out is not None:
        _check_stats(model, tree.held_out, "nodes.held_out")
    if model.evidence is not None:
        _check_stats(model, model.evidence.stats, "evidence.stats")
        _check_value(model, model.evidence.value, "evidence.value")
    if model.costs is not None:
        require((model.costs >= 0) & (model.costs <= 1), "costs", "must lie between 0 and 1")
    below = np.bincount(tree.parent[1:], rows[1:], len(tree))
    blends = (tree.nodes["missing"] == BLEND) & ~tree.is_leaf
    shared = (rows > 0) & (np.abs(below - rows) <= _ROUNDING * rows)
    require(shared[blends], "nodes.rows", "of a split that blends must equal its children's")


def _check_stats(model: Model, stats: Floats, where: str) -> None:
    weights = stats if model.classes else stats[:, WEIGHT]
    require((weights >= 0) & (weights < _LARGEST), where, "holds a count that is out of range")
    if not model.classes:
        require(stats[:, [VARIANCE, ABSOLUTE_ERROR]] >= 0, where, "holds a negative spread")
        sizes = np.abs(stats[:, MEAN]) + np.sqrt(stats[:, VARIANCE]) + stats[:, ABSOLUTE_ERROR]
        require(sizes < _LARGEST, where, "holds a number that is out of range")


def _check_value(model: Model, value: Floats, where: str) -> None:
    require(np.abs(value) < _LARGEST, where, "is out of range")
    if model.classes:
        within = (value >= 0) & (value <= 1 + _ROUNDING)
        require(within, where, "must hold probabilities")
        require(np.abs(value.sum(axis=1) - 1) < _ROUNDING, where, "must add up to 1 at each node")


def _check_splits(model: Model) -> None:
    tree = model.grown
    splits = tree.nodes[~tree.is_leaf]
    op, a, b, n = splits["op"], splits["column"], splits["second"], splits["n_children"]
    require((op >= COLUMN) & (op <= HOUR), "splits.op", "is unknown")
    for field in ("column", "second"):
        within = (splits[field] >= 0) & (splits[field] < len(model.inputs))
        require(within, f"splits.{field}", "is not the index of an input")
    require(np.abs(splits["gain"]) < _LARGEST**3, "splits.gain", "is out of range")
    require((a == b) | (op == SUM) | (op == RATIO) | (op == PAIR), "splits.second", "is not needed")

    types = np.array([column.type for column in model.inputs], dtype=str)
    needed = np.select(
        [op == COLUMN, op == PAIR, op >= YEAR], [types[a], "category", "date"], "number"
    )
    suits = (types[a] == needed) & (types[b] == needed)
    require(suits, "splits.op", "does not suit the type of its column")
    categorical = needed == "category"
    require(splits["categorical"] == categorical, "splits.categorical", "does not suit its column")
    sizes = np.array([len(column.categories) for column in model.inputs], dtype=np.float64)
    pairs = op == PAIR
    counted = (splits["scale"] == sizes[b]) & (sizes[b] > 0)
    require(counted[pairs], "splits.scale", "of a pair must be its second column's count")

    other, missing = splits["other"], splits["missing"]
    require((missing >= BLEND) & (missing < n), "splits.missing", "is not a branch")
    reads_other = categorical | (splits["n_keys"] == 0)
    require(((other >= OTHERWISE) & (other < n))[reads_other], "splits.other", "is not a branch")
    require((splits["n_keys"] < n)[~categorical], "splits.n_keys", "needs more children")
    n_codes = sizes[a] * np.where(pairs, sizes[b], 1)
    _check_keys(tree, splits, n_codes, (needed == "date") & (op == COLUMN))


def _check_keys(tree: Tree, splits: Records, n_codes: Floats, on_date: Any) -> None:
    keys, owner = tree.keys, np.repeat(np.arange(len(splits)), splits["n_keys"])
    require((keys[1:] > keys[:-1]) | (owner[1:] != owner[:-1]), "splits.keys", "must ascend")
    dates = keys[on_date[owner]]
    require((dates >= FIRST) & (dates <= LAST), "splits.keys", "is not a date")
    is_code = splits["categorical"][owner] == 1
    codes, branches, owner = keys[is_code], tree.branches[is_code], owner[is_code]
    known = (codes == np.floor(codes)) & (codes >= 0) & (codes < n_codes[owner])
    require(known, "splits.keys", "is not the code of a category")
    within = (branches >= OTHERWISE) & (branches < splits["n_children"][owner])
    require(within, "splits.branches", "is not a branch")


def _check_sequence(model: Model) -> None:
    tree, collapse, n_steps = model.grown, model.collapse, len(model.steps)
    require(0 <= model.chosen < n_steps, "chosen", "is not the index of a step")
    require((collapse >= 0) & (collapse < n_steps), "nodes.collapse", "is not the index of a step")
    require(collapse[tree.is_leaf] == 0, "nodes.collapse", "of a leaf must be 0")
    gone = np.append(n_steps, collapse[tree.parent[1:]])  # the step that takes a node away
    require(collapse <= gone, "nodes.collapse", "of a node must not exceed its parent's")
    changes = np.bincount(collapse, minlength=n_steps + 1) - np.bincount(gone)
    leaves = np.array([step["leaves"] for step in model.steps])
    require(leaves == changes.cumsum()[:-1], "steps.leaves", "does not match the tree")
    if (evidence := model.evidence) is not None:
        for steps in (evidence.first, evidence.last):
            require((steps >= 0) & (steps <= n_steps), "evidence", "names an unknown step")
