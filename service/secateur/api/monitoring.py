"""Health checks and metrics."""

from flask import Response

from secateur.api import responses
from secateur.api.parsing import service
from secateur.api.routes import Blueprint, answer, content
from secateur.operations import health
from secateur.operations.views import Json

blueprint = Blueprint("monitoring", __name__, description="Health checks and metrics.")
_OK = {200: answer("It is.", responses.Status, {"status": "ok"})}


@blueprint.declare("GET", "/health/live", _OK, security=[])
def live() -> Json:
    """Check that the process answers"""
    return {"status": "ok"}


@blueprint.declare("GET", "/health/ready", _OK | {503: "Problem"}, security=[])
def ready() -> Json:
    """Check that it should be sent requests

    A 503 while it shuts down, or when its database cannot be read.
    """
    health.check_ready(service())
    return {"status": "ok"}


@blueprint.declare(
    "GET",
    "/metrics",
    {200: answer("Of all processes.", content=content({"type": "string"}, None, "text/plain"))},
)
def metrics() -> Response:
    """Read the metrics, in Prometheus's text format"""
    kind = "text/plain; version=0.0.4; charset=utf-8"
    return Response(service().metrics.exposition(), content_type=kind)
