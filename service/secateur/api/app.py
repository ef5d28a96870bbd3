"""The API's routes on a Flask app, and the OpenAPI document that describes them."""

from typing import Any

import orjson
import yaml
from flask import Flask, Response, current_app, request
from flask.json.provider import JSONProvider
from flask_smorest import Api

from secateur import __version__
from secateur.api import datasets, examples, inference, models, monitoring, predict, reports
from secateur.api.parsing import decode_body, scope
from secateur.api.problems import respond
from secateur.api.responses import Problem
from secateur.api.routes import answer, content, path_template

_DESCRIPTION = (
    "Upload a table, grow and prune a decision tree, predict with it, and export its rules. Every "
    "route but the health checks needs a key, as a bearer token or as the Basic password."
)


class _Json(JSONProvider):
    def dumps(self, obj: Any, **_: Any) -> str:
        return orjson.dumps(obj, option=orjson.OPT_SERIALIZE_NUMPY).decode()

    def loads(self, s: str | bytes, **_: Any) -> Any:
        return orjson.loads(s)


class _Api(Api):
    DEFAULT_ERROR_RESPONSE_NAME = "Problem"

    def _register_responses(self) -> None:
        problem = content(Problem, examples.PROBLEM, "application/problem+json")
        self.spec.components.response("Problem", answer("An RFC 9457 problem.", content=problem))
        failure = answer("This protocol's form of an error.", inference.InferenceError)
        self.spec.components.response("InferenceError", failure)

    def _register_pagination_header(self) -> None:
        """Lists carry their cursor in the body."""

    def _register_error_handlers(self) -> None:
        self._app.register_error_handler(Exception, respond)


def add_api(app: Flask) -> None:
    """The views find their `Service` in `app.extensions["secateur"]`."""
    app.json = _Json(app)
    app.url_map.strict_slashes = app.url_map.merge_slashes = False
    schemes = {
        "bearer": {"type": "http", "scheme": "bearer"},
        "basic": {"type": "http", "scheme": "basic"},
    }
    api = _Api(
        app,
        spec_kwargs={
            "title": "secateur",
            "version": __version__,
            "openapi_version": "3.1.0",
            "info": {"description": _DESCRIPTION},
            "security": [{name: []} for name in schemes],
            "components": {"securitySchemes": schemes},
        },
    )
    for module in (datasets, models, predict, reports, inference, monitoring):
        api.register_blueprint(module.blueprint)
    app.extensions["secateur.spec"] = api.spec
    app.add_url_rule("/openapi.json", "openapi_json", lambda: api.spec.to_dict())
    app.add_url_rule("/openapi.yaml", "openapi_yaml", _openapi_yaml)
    app.before_request(decode_body)
    app.after_request(_finish)


def openapi_yaml(app: Flask) -> str:
    # Through JSON, so that a value which is used twice is written twice and not as a YAML anchor.
    document = orjson.loads(orjson.dumps(app.extensions["secateur.spec"].to_dict()))
    first = dict.fromkeys(("openapi", "info", "security", "tags", "paths"))
    return str(yaml.safe_dump(first | document, sort_keys=False, width=100))


def _openapi_yaml() -> Response:
    return Response(openapi_yaml(current_app), mimetype="application/yaml")


def _finish(response: Response) -> Response:
    if request.url_rule:  # for the logs and the metrics
        scope()["route"] = path_template(request.url_rule)
    response.headers.setdefault("X-Content-Type-Options", "nosniff")
    response.headers.setdefault("Cache-Control", "no-store")
    return response
