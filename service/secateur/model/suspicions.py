"""What a reviewer should be told about a trained tree."""

import numpy as np

from secateur.engine.tree import COLUMN
from secateur.errors import Note, note
from secateur.model.leaks import leaks
from secateur.model.model import Model
from secateur.model.outcome import Outcome
from secateur.tables.table import Table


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
    notes = _lone_root(model) + leaks(model, table, outcome) + _dates(model)
    if model.params["pruning"] == "reduced_error" and model.validation["method"] != "folds":
        message = (
            "Reduced-error pruning fits the tree to its validation rows, so their score is "
            "optimistic. Evaluate it on another table."
        )
        notes.append(note("optimistic_validation", message))
    return notes
