"""From a request and a table to a model."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from secateur.engine.choice import Choice, trimmed
from secateur.engine.fitting import Outside, Rows
from secateur.engine.runner import Runner, Threads
from secateur.engine.shards import list_rows
from secateur.engine.tree import BLEND, Floats, Records, Tree
from secateur.errors import Invalid, note
from secateur.model.evaluate import answer_groups
from secateur.model.model import Model, Step
from secateur.model.params import Params
from secateur.model.plan import Plan, plan_training
from secateur.model.prune import scored_by_fold, step_metrics
from secateur.model.selection import SECOND_LOOK, best_of, fit_candidates
from secateur.model.suspicions import suspicions
from secateur.tables.table import Table


def train(
    request: dict[str, Any],
    table: Table,
    validation_table: Table | None = None,
    progress: Callable[[str, float], None] = lambda stage, fraction: None,
    runner: Runner | None = None,
) -> Model:
    runner = runner or Threads()
    progress("preparing", 0.0)
    plan = plan_training(request, table, validation_table)
    examples, folds, recipes = plan.split(own_mapping=runner.task_bytes is not None)
    rows = Rows(examples, runner, _outside(plan, validation_table))

    progress("growing", 0.05)
    choices = fit_candidates(
        rows, recipes, folds, lambda done: progress("growing", 0.05 + 0.85 * done)
    )
    progress("pruning", 0.9)
    best = best_of(choices)
    model = _model(plan, plan.candidates[best][0], rows, choices[best])
    _check_first_split(model)
    notes = plan.notes + suspicions(model, plan.table, plan.outcome)
    if recipes[best].construct and not choices[best].recipe.construct:
        message = (
            "Constructed attributes did no better on validation, so the tree uses plain columns."
        )
        notes.append(note("nothing_constructed", message))
    search = None
    if names := request.get("search"):
        models = (
            _model(plan, p, rows, c) for (p, _), c in zip(plan.candidates, choices, strict=True)
        )
        search = [_entry(one, names, i == best) for i, one in enumerate(models)]
    return replace(model, notes=notes, search=search)


def _check_first_split(model: Model) -> None:
    if model.params["first_split"] and len(model.tree) == 1:
        raise Invalid(
            "first_split_impossible",
            f"{model.params['first_split']!r} gives no first split: it has one value, or its "
            "branches break `min_samples_leaf`, `max_leaves` or `monotonic`.",
        )


def _outside(plan: Plan, table: Table | None) -> Outside | None:
    if plan.outside is None or table is None:
        return None
    target, weight = plan.outside
    rows = np.flatnonzero(weight)
    return Outside(
        lambda columns: table.encode([plan.features[i] for i in columns.tolist()]),
        list_rows(rows, weight[rows], target[rows]),
    )


def _steps(choice: Choice) -> list[Step]:
    alphas = np.append(0, np.maximum(np.diff(choice.train) / -np.diff(choice.leaves), 0))
    unknown = [None] * len(alphas)
    columns = (
        choice.leaves.tolist(),
        alphas.tolist(),
        choice.train.tolist(),
        unknown if choice.validation is None else choice.validation.tolist(),
        unknown if choice.standard_error is None else choice.standard_error.tolist(),
    )
    return [
        {
            "leaves": leaves,
            "alpha": alpha,
            "train": train,
            "validation": held,
            "standard_error": error,
        }
        for leaves, alpha, train, held, error in zip(*columns, strict=True)
    ]


def _model(plan: Plan, params: Params, rows: Rows, choice: Choice) -> Model:
    choice = trimmed(rows, choice)
    used, costs = set(choice.tree.used_columns().tolist()), choice.recipe.costs
    if choice.recipe.pruning_loss != params["pruning_loss"]:
        params = params | SECOND_LOOK
    model = Model(
        target=plan.target,
        classes=plan.outcome.classes,
        inputs=tuple(
            column
            if i in used or not column.categories
            else replace(column, categories=(), variants=())
            for i, column in plan.features.items()
        ),
        params=params | {"shrinkage": choice.recipe.shrinkage},
        validation=plan.scheme,
        weight=plan.weight,
        costs=None if costs is None else costs / costs.max(),
        grown=choice.tree.reading(np.array(list(plan.features))),
        collapse=choice.collapse,
        steps=_steps(choice),
        chosen=choice.chosen,
        evidence=choice.evidence,
        metrics={},
        notes=[],
        search=None,
    )
    model.metrics.update(step_metrics(model))
    if (model.tree.nodes["missing"] == BLEND).any():
        model.metrics.update(_blended_metrics(model, rows, choice))
    return model


def _answers(
    tree: Tree, _regression: bool, values: Floats, rows: Records
) -> list[tuple[Floats, Floats]]:
    if not len(rows):
        return []
    used = tree.used_columns()
    values = values[np.ix_(used, rows["row"])]
    _, value, stats = answer_groups(tree.reading(used), values, rows["target"], rows["weight"])
    return [(value, stats)]


def _blended_metrics(model: Model, rows: Rows, choice: Choice) -> dict[str, Any]:
    """Tallies count a blended row in shares; these score the one answer that predict gives it."""
    asks = {"train": [(choice.served, choice.fold, False)]}
    if choice.judges:
        asks["validation"] = [
            (judge.tree.select(collapse <= choice.chosen)[0], judge.fold, True)
            for judge, collapse in choice.judges
        ]
    metrics = {}
    for name, trees in asks.items():
        parts = (rows.total(_answers, choice.recipe, *ask) for ask in trees)
        folds = [(np.vstack([v for v, _ in p]), np.vstack([s for _, s in p])) for p in parts if p]
        metrics[name] = scored_by_fold(model, folds)
    return metrics


def _entry(model: Model, searched: dict[str, Any], chosen: bool) -> dict[str, Any]:
    metrics = model.metrics["validation"]
    return {
        "params": {name: model.params[name] for name in searched},
        "score": metrics["accuracy" if model.classes else "r2"],
        "leaves": model.tree.n_leaves,
        "chosen": chosen,
    } | {name: metrics[name] for name in ("log_loss", "cost", "rmse") if name in metrics}
