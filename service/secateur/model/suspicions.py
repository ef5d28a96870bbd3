"""What a reviewer should be told about a trained tree."""

import numpy as np

from secateur.engine.tree import COLUMN
from secateur.errors import Note, note
from secateur.model.leaks import leaks
from secateur.model.model import Model
from secateur.model.outcome import Outcome
from secateur.model.params import needs_validation
from secateur.tables.table import Table


def date_splits(model: Model) -> list[Note]:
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
    params, losses = model.params, [step["validation"] or 0 for step in model.steps]
    if not model.tree.nodes["impurity"][0]:
        why = f"every row that it was grown on has the same {model.target.name!r}"
    elif len(model.grown) == 1:
        why = "no column gives a split that the size limits, `min_gain` and the constraints allow"
    elif (params["max_leaves"] or np.inf) < len(model.grown.children(0)):
        why = "the best first split has more branches than `max_leaves`"
    elif not needs_validation(params):
        why = "no split saves enough on the training rows to be kept"
    elif min(losses) < losses[-1]:
        why = (
            "on the validation rows, no tree within the limits beat one answer for all by more "
            "than chance might. Prune it to more leaves to see the splits that came closest"
        )
    else:
        why = "no split did better than one answer for all on the validation rows"
    return [note("root_only", f"The tree is the root alone: {why}.")]


def suspicions(model: Model, table: Table, outcome: Outcome) -> list[Note]:
    notes = _lone_root(model) + leaks(model, table, outcome) + date_splits(model)
    if model.params["pruning"] == "reduced_error" and model.validation["method"] != "folds":
        message = (
            "Reduced-error pruning fits the tree to its validation rows, so their score is "
            "optimistic. Evaluate it on another table."
        )
        notes.append(note("optimistic_validation", message))
    return notes
