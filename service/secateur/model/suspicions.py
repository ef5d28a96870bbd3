"""What a reviewer should be told about a trained tree."""

import numpy as np

from secateur.engine.producers import sample_position
from secateur.engine.routing import tested_values
from secateur.engine.tree import COLUMN, NODE, RATIO, SUM, Floats, Records
from secateur.errors import Note, note
from secateur.model.attributes import Attribute
from secateur.model.model import Model
from secateur.model.outcome import Outcome
from secateur.model.validation import LEAST_ROWS
from secateur.tables.table import Table

_LEAK = {"classification": 0.88, "regression": 0.97}  # shares of the target's variance
_SAMPLE = 4000
_SUSPECTS = 4


def _explained(tested: Floats, edges: Floats | None, outcome: Floats, n_classes: int) -> float:
    """The share of the variance that the other rows of each row's bin predict."""
    if edges is None:
        bins = np.unique(tested, return_inverse=True)[1]
    else:
        bins = np.where(np.isnan(tested), len(edges) + 1, np.searchsorted(edges, tested))
    sizes = np.bincount(bins)
    if (sizes[bins] == 1).any():  # lone values speak for each other
        bins = np.where(sizes[bins] == 1, len(sizes), bins)
        sizes = np.bincount(bins)
    if n_classes:
        _, cells = np.unique(bins * n_classes + outcome.astype(np.int64), return_inverse=True)
        within = 1 - np.bincount(cells)[cells] / sizes[bins]
        variance = 1 - ((np.bincount(outcome.astype(np.int64)) / len(outcome)) ** 2).sum()
    else:
        means = np.bincount(bins, outcome) / np.maximum(sizes, 1)
        within, variance = (outcome - means[bins]) ** 2, outcome.var()
    left_out = within * (sizes / np.maximum(sizes - 1, 1))[bins] ** (1 if n_classes else 2)
    return float(1 - left_out.mean() / variance) if variance > 0 else 0.0


def _suspects(model: Model) -> Records:
    """The strongest splits' expressions, then simple mixes of their two strongest numbers."""
    splits = model.tree.nodes[~model.tree.is_leaf]
    splits = splits[np.argsort(-splits["gain"], kind="stable")[:_SUSPECTS]]
    used = dict.fromkeys(
        splits[["column", "second"]].tolist()[i][j] for i in range(len(splits)) for j in (0, 1)
    )
    numbers = [column for column in used if model.columns[column].type == "number"][:2]
    mixes = np.zeros(3 if len(numbers) == 2 else 0, NODE)
    if len(mixes):
        mixes["op"], mixes["scale"] = (SUM, SUM, RATIO), (1, -1, 0)
        mixes["column"], mixes["second"] = numbers
    return np.concatenate([splits, mixes], dtype=NODE)


def _leaks(model: Model, table: Table, outcome: Outcome) -> list[Note]:
    train = model.metrics["train"]
    rows = np.flatnonzero(outcome.weight)
    if len(rows) < LEAST_ROWS or (train.get("accuracy") or train.get("r2") or 0) < 0.88:
        return []
    n = min(len(rows), _SAMPLE)
    rows = rows[sample_position(np.arange(n), n, len(rows))]
    suspects = _suspects(model)
    values = np.zeros((len(model.columns), n))
    for i in np.union1d(suspects["column"], suspects["second"]).tolist():
        values[i] = table.map_values()[table.index(model.columns[i].name), rows]
    notes: list[Note] = []
    named: set[str] = set()
    for node in suspects:
        attribute, tested = Attribute.of(node, model.columns), tested_values(node, values)
        names = {column.name for column in attribute.columns}
        edges = None
        if not node["categorical"]:
            ordered = np.sort(tested[~np.isnan(tested)])
            own = model.tree.keys[node["first_key"] : node["first_key"] + node["n_keys"]]
            edges = np.union1d(ordered[:: max(len(ordered) // 64, 5)], own)
        share = _explained(tested, edges, outcome.values[rows], len(model.classes))
        if share >= _LEAK[model.task] and not names & named:
            named |= names
            message = (
                f"{attribute.name!r} alone nearly determines {model.target.name!r} "
                f"({share:.0%} of its variance). If {' or '.join(map(repr, sorted(names)))} "
                "is known only after the outcome, that is a leak: list it in `ignore`."
            )
            notes.append(note("possible_leak", message, attribute.columns[0].name))
    return notes


def _dates(model: Model) -> list[Note]:
    splits = model.tree.nodes[~model.tree.is_leaf]
    cut = np.unique(splits["column"][(splits["op"] == COLUMN) & (splits["n_keys"] > 0)])
    message = (
        "The tree splits on the date {!r} itself, so all later rows go one way, which randomly "
        "chosen validation rows cannot show. Use `time` validation to see how the tree ages."
    )
    dates = [model.columns[i].name for i in cut.tolist() if model.columns[i].type == "date"]
    random = model.validation["method"] in ("folds", "holdout")
    return [note("date_split", message.format(name), name) for name in dates if random]


def _lone_root(model: Model) -> list[Note]:
    if len(model.tree) > 1:
        return []
    pruning = model.params["pruning"]
    if len(model.grown) == 1:
        why = "no column gives a split that the size limits, `min_gain` and the constraints allow"
    elif pruning == "none" or model.params["max_leaves"]:
        why = "no split both fits `max_leaves` and is worth keeping"
    elif pruning == "pessimistic" or model.params["ccp_alpha"] is not None:
        why = "no split saves enough on the training rows to survive pruning"
    else:
        why = "no split did better than one answer for all on the validation rows"
    return [note("root_only", f"The tree is the root alone: {why}.")]


def suspicions(model: Model, table: Table, outcome: Outcome) -> list[Note]:
    notes = _lone_root(model) or _leaks(model, table, outcome) + _dates(model)
    if model.params["pruning"] == "reduced_error" and model.validation["method"] != "folds":
        message = (
            "Reduced-error pruning fits the tree to its validation rows, so their score is "
            "optimistic. Evaluate it on another table."
        )
        notes.append(note("optimistic_validation", message))
    return notes
