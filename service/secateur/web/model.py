"""A model's page, and the parts of it that its scripts ask for.

Each takes `?leaves=N`, and then shows that step of the pruning sequence in place of the saved one.
"""

from contextlib import suppress
from typing import Any

from flask import Blueprint, render_template, request
from marshmallow import EXCLUDE, Schema, fields, validate

from secateur.api.parsing import load, load_query, read_json, service
from secateur.errors import Conflict, NotFound
from secateur.exports import DIALECTS, EXPORT_FORMATS, RULE_FORMATS
from secateur.exports.colours import HIGH, LOW, MIDDLE
from secateur.exports.svg import Drawing
from secateur.model import describe
from secateur.model.rules import Outcomes, RuleList
from secateur.operations import datasets, models, preview, reports
from secateur.operations.loaded import Loaded
from secateur.operations.views import Json
from secateur.web import charts, folding, report

blueprint = Blueprint("model", __name__, url_prefix="/models/<ref>")
SAMPLED_ROWS = 1500


class Size(Schema):
    class Meta:
        unknown = EXCLUDE  # links gather tracking parameters on their way round an office

    leaves = fields.Integer(load_default=None, validate=validate.Range(1, 10**9))


class Folds(Schema):
    """The splits to draw open: these, or all that can be. `reveal` adds those above a node."""

    open = fields.List(fields.Integer(strict=True), validate=validate.Length(max=10**5))
    all = fields.Boolean()
    reveal = fields.Integer(strict=True)


class TriedRow(Schema):
    columns = fields.List(fields.String(), required=True)
    data = fields.List(fields.Raw(), required=True, validate=validate.Length(equal=1))


def _leaves() -> int | None:
    leaves: int | None = load_query(Size())["leaves"]
    return leaves


def _shown(ref: str) -> tuple[Loaded, RuleList]:
    loaded = preview.at_size(service(), ref, _leaves())
    return loaded, RuleList(loaded.model)


def _known_node(rules: RuleList, node: int) -> int:
    if not 0 <= node < len(rules.tree):
        raise NotFound("unknown_node", f"This tree's nodes are 0 to {len(rules.tree) - 1}.")
    return node


def _drawn(rules: RuleList, opened: set[int]) -> dict[str, Any]:
    drawing = Drawing(rules, opened)
    return {
        "rules": rules,
        "drawing": drawing,
        "cards": list(folding.reading_order(drawing)),
        "n_leaves": folding.leaves_below(rules.tree),
    }


@blueprint.get("")
def page(ref: str) -> str:
    view = models.get_model(service(), ref)
    if view["status"] != "ready":
        return render_template("job.html", view=view)
    saved = service().loaded.get(view["id"]).model
    loaded, rules = _shown(view["id"])
    model, dataset = loaded.model, _dataset(view)
    metrics = model.metrics["validation"] or model.metrics["train"]
    url = f"{request.host_url}v1/models/{view['name']}:{view['version']}/predict"
    return render_template(
        "model/page.html",
        view=view,
        model=model,
        dataset=dataset,
        described={column["name"]: column for column in dataset["columns"]} if dataset else {},
        is_preview=model.chosen != saved.chosen,
        metrics=metrics,
        versions=models.list_models(service(), name=view["name"]),
        **_drawn(rules, folding.first_view(rules)),
        overview=folding.overview(rules.tree),
        scale=(LOW, MIDDLE, HIGH),
        curve=charts.pruning_curve(model, model.steps[saved.chosen]),
        listed=report.largest_rules(rules),
        importance=(importance := describe.importance(model)),
        inputs=sorted(model.columns, key=lambda column: -importance[column.name]),
        **_errors(loaded, metrics, dataset),
        rule_formats=RULE_FORMATS,
        export_formats=EXPORT_FORMATS,
        dialects=DIALECTS,
        curl=report.curl_command(url, rules, not service().settings.no_auth),
    )


def _dataset(view: Json) -> Json | None:
    """None if it has been deleted, or the model was imported."""
    with suppress(NotFound):
        return view["dataset"] and datasets.get_dataset(service(), view["dataset"])
    return None


def _errors(loaded: Loaded, metrics: Json, dataset: Json | None) -> dict[str, Any]:
    if len(loaded.model.classes) > report.MOST_CLASSES_IN_MATRIX:
        return {"mistakes": report.commonest_mistakes(metrics["confusion"])}
    if loaded.model.classes:
        return {}
    sample = None
    if dataset:
        sample = preview.sampled_answers(service(), loaded, dataset["id"], SAMPLED_ROWS)
    return {"plot": charts.predicted_against_actual(loaded.model, sample)}


@blueprint.post("/drawing")
def drawing(ref: str) -> str:
    """It changes nothing, but the list of open splits can be too long for an address."""
    folds, (_, rules) = load(Folds(), read_json()), _shown(ref)
    if folds.get("all"):
        opened = set(folding.largest_splits(rules.tree, folding.MOST_ENDS))
    else:
        opened = set(folds["open"]) if "open" in folds else folding.first_view(rules)
    if "reveal" in folds:
        opened.update(folding.ancestors(rules.tree, _known_node(rules, folds["reveal"])))
    return render_template("model/drawing.html", **_drawn(rules, opened))


@blueprint.get("/nodes/<int:node>")
@blueprint.get("/nodes/<int:node>/otherwise", defaults={"otherwise": True})
def node_panel(ref: str, node: int, otherwise: bool = False) -> str:
    _, rules = _shown(ref)
    is_rule = bool(rules.tree.is_leaf[_known_node(rules, node)]) or otherwise
    return render_template(
        "model/node.html",
        rules=rules,
        node=node,
        is_rule=is_rule,
        otherwise=otherwise,
        conditions=rules.branches.rule(node) if otherwise else rules.branches.path(node),
        seen=rules.train if is_rule else Outcomes(rules.tree.stats, rules.choice),
        n_leaves=folding.leaves_below(rules.tree)[node],
    )


@blueprint.get("/nodes/<int:node>/candidates")
def candidates(ref: str, node: int) -> str:
    """Apart from the node's panel, since they take a pass over the dataset."""
    try:
        found = reports.split_candidates(service(), ref, node, _leaves())
    except Conflict as problem:
        return render_template("model/candidates.html", problem=problem)
    return render_template("model/candidates.html", rules=_shown(ref)[1], **found)


@blueprint.post("/answer")
def answer(ref: str) -> str:
    loaded, rules = _shown(ref)
    tried = preview.try_row(loaded, load(TriedRow(), read_json()))
    return render_template("model/answer.html", rules=rules, tried=tried)
