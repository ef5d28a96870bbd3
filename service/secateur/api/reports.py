"""What a ready model can show: its tree, its rules, its exports, its score on other data."""

from flask import Response

from secateur.api import examples, requests, responses
from secateur.api.parsing import service
from secateur.api.routes import BINARY, JSON, Blueprint, answer, content
from secateur.exports import EXPORT_FORMATS, RULE_FORMATS, Rendered
from secateur.operations import reports
from secateur.operations.loaded import Loaded
from secateur.operations.views import Json

blueprint = Blueprint(
    "reports",
    __name__,
    url_prefix="/v1/models",
    description="A ready model's tree, rules and exports. Any other model gets a 409.",
)


def _formats(formats: Json, json_content: Json) -> Json:
    media_types = (format.media_type.partition(";")[0] for format in formats.values())
    others = {kind: {"schema": BINARY} for kind in media_types if kind != JSON}
    return answer("In the format asked for.", content=json_content | others)


def _file(loaded: Loaded, rendered: Rendered, disposition: str) -> Response:
    filename = f"{loaded.name}-{loaded.version}.{rendered.extension}"
    headers = {
        "Content-Disposition": f'{disposition}; filename="{filename}"',
        # A drawing opened on its own is a document of this origin, so it may run nothing.
        "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'",
    }
    return Response(rendered.body, headers=headers, content_type=rendered.media_type)


@blueprint.declare("GET", "/<ref>/tree", {200: answer("The tree.", responses.Tree)})
def get_tree(ref: str) -> Json:
    """Read the tree, as a flat list of nodes"""
    return reports.tree(service(), ref)


@blueprint.declare(
    "GET",
    "/<ref>/nodes/<int:node>/candidates",
    {200: answer("Each column's best split.", responses.Candidates), 409: "Problem"},
)
def get_candidates(ref: str, node: int) -> Json:
    """See why a split was chosen

    Worked out from the training dataset, so a 409 once that is deleted.
    """
    return reports.split_candidates(service(), ref, node)


@blueprint.declare("GET", "/<ref>/pruning", {200: answer("The steps.", responses.Pruning)})
def get_pruning(ref: str) -> Json:
    """Read the pruning sequence"""
    return reports.pruning(service(), ref)


@blueprint.declare(
    "POST",
    "/<ref>/evaluate",
    {200: answer("The metrics, and each rule then and now.", responses.Evaluation)},
    query=requests.Absent,
    body=requests.DatasetChoice,
    example={"dataset": examples.DATASET_ID},
)
def evaluate_model(ref: str, query: Json, body: Json) -> Json:
    """Score a model against a dataset that holds the target"""
    return reports.evaluation(service(), ref, **body, **query)


@blueprint.declare(
    "GET",
    "/<ref>/rules",
    {200: _formats(RULE_FORMATS, content(responses.Rules, examples.RULES))},
    query=requests.RuleOptions,
)
def get_rules(ref: str, query: Json) -> Response:
    """Read the rules, or get them as SQL, Python or a drawing"""
    loaded = service().loaded.get(ref)
    return _file(loaded, reports.rules(loaded, **query), "inline")


@blueprint.declare(
    "GET",
    "/<ref>/export",
    {200: _formats(EXPORT_FORMATS, content({"type": "object"}))},
    query=requests.ExportOptions,
)
def export_model(ref: str, query: Json) -> Response:
    """Export a model for another service or runtime"""
    loaded = service().loaded.get(ref)
    return _file(loaded, reports.export(loaded, **query), "attachment")
