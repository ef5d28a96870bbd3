"""A model at another step of its pruning sequence."""

from dataclasses import replace
from typing import Any

import numpy as np

from secateur.engine.tree import BLEND, Floats
from secateur.errors import Invalid, note
from secateur.model.metrics import add_cost, auc, score
from secateur.model.model import Model
from secateur.model.suspicions import date_splits

# These describe the step that training chose.
_OF_THE_STEP = ("root_only", "pruned_again", "approximate_metrics", "date_split")


def scored(model: Model, value: Floats, stats: Floats) -> dict[str, Any]:
    metrics = score(value, stats, model.classes, model.costs)
    return add_cost(metrics, model.params["costs"], model.classes)


def scored_by_fold(model: Model, folds: list[tuple[Floats, Floats]]) -> dict[str, Any]:
    """Pooled, but for the AUC: two trees' probabilities rank rows by their fold, not their risk."""
    metrics = scored(model, *map(np.concatenate, zip(*folds, strict=True)))
    if model.classes and len(folds) > 1:
        areas = [area for fold in folds if (area := auc(*fold)) is not None]
        metrics["auc"] = float(np.mean(areas)) if areas else None
    return metrics


def step_metrics(model: Model) -> dict[str, Any]:
    """The chosen step's metrics. The baseline is the root alone, on validation rows if any."""
    tree, evidence = model.tree, model.evidence
    train = scored(model, tree.value[tree.is_leaf], tree.stats[tree.is_leaf])
    if evidence is None:
        baseline = scored(model, tree.value[:1], tree.stats[:1])
        return {"train": train, "validation": None, "baseline": baseline}
    root = evidence.at(len(model.steps) - 1)
    fold = np.cumsum(evidence.last == len(model.steps))  # each fold's groups start at its root
    chosen = [evidence.take(fold == i).at(model.chosen) for i in np.unique(fold)]
    usual = root.value, root.stats
    if model.classes:  # each fold's own shares lean away from its held-out rows
        usual = tree.value[:1], root.stats.sum(axis=0, keepdims=True)
    return {
        "train": train,
        "validation": scored_by_fold(model, [(one.value, one.stats) for one in chosen]),
        "baseline": scored(model, *usual),
    }


def prune(model: Model, leaves: int) -> Model:
    """The largest step of at most `leaves` leaves."""
    if leaves < 1:
        raise Invalid("invalid_leaves", "A tree has at least 1 leaf.")
    chosen = next(i for i, step in enumerate(model.steps) if step["leaves"] <= leaves)
    if chosen == model.chosen:
        return model
    pruned = replace(model, chosen=chosen)
    notes = [one for one in model.notes if one["code"] not in _OF_THE_STEP] + date_splits(pruned)
    size = pruned.tree.n_leaves
    code = "pruned_again" if size > 1 else "root_only"
    notes.append(
        note(code, f"This is the {size}-leaf step of the pruning sequence, taken on request.")
    )
    if (pruned.tree.nodes["missing"] == BLEND).any():
        message = (
            "In these metrics a row with a missing value counts in shares at each leaf that it "
            "reaches. Evaluate the model to score the blended answers."
        )
        notes.append(note("approximate_metrics", message))
    return replace(pruned, metrics=step_metrics(pruned), notes=notes)
