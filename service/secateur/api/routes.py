"""How a route is declared: once, for both its checks and its part of openapi.yaml."""

import re
from collections.abc import Callable
from functools import wraps
from typing import Any

import flask_smorest
from flask import g
from marshmallow import Schema
from werkzeug.routing import Rule

from secateur.api.parsing import load, load_query, read_json
from secateur.operations.views import Json

View = Callable[..., Any]

JSON = "application/json"
BINARY = {"type": "string", "format": "binary"}
LOCATION = {"Location": {"description": "Where it now is.", "schema": {"type": "string"}}}

_IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "For a day, the same request with the same key gets the same resource back.",
    "schema": {"type": "string", "minLength": 1, "maxLength": 255},
}
_PATH_PARAMETERS = {
    "ref": (
        "churn",
        "An id, `NAME:VERSION`, `NAME:ALIAS`, or `NAME`: the alias `prod` once that exists, and "
        "until then the newest ready version.",
    ),
    "name": ("churn", "A model's name."),
    "version": ("1", "A version's number, or an alias."),
    "alias": ("prod", "Starts with a letter."),
    "dataset": ("d_5f1c09a27be84d36", "A dataset's id."),
    "source": ("warehouse", "A name that the operator has given to a database."),
    "node": (0, "A node's id. The root is 0."),
}


def path_template(rule: Rule) -> str:
    """A route as openapi.yaml writes it."""
    return re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", rule.rule)


def content(schema: Any, example: Any = None, media_type: str = JSON) -> Json:
    return {media_type: {"schema": schema} | ({} if example is None else {"example": example})}


def answer(description: str, schema: Any = None, example: Any = None, **more: Any) -> Json:
    body = {} if schema is None else {"content": content(schema, example)}
    return {"description": description, **body, **more}


class Blueprint(flask_smorest.Blueprint):
    def declare(
        self,
        method: str,
        rule: str,
        responses: dict[Any, Any],
        *,
        query: type[Schema] | None = None,
        body: type[Schema] | None = None,
        example: Any = None,
        raw: Json | None = None,
        creates: bool = False,
        **documentation: Any,
    ) -> Callable[[View], View]:
        """Declare a view, which gets its `query` and JSON `body` loaded, under those names.

        A view that reads its own body documents it as `raw`, and loads its own query, since form
        fields may stand in for it. `responses` only document: views return plain JSON values,
        and the tests hold them to the schemas. A view that `creates` takes an `Idempotency-Key`.
        """
        query_schema = (query or Schema)()
        body_schema = body() if body else None

        def register(view: View) -> View:
            @wraps(view)
            def checked(**arguments: Any) -> Any:
                g.query_parameters = query_schema.fields  # to point a misplaced field there
                if raw is None or query is None:
                    loaded = load_query(query_schema)
                    arguments |= {"query": loaded} if query else {}
                if body_schema:
                    arguments["body"] = load(body_schema, read_json())
                return view(**arguments)

            parameters: list[Json] = [
                {"in": "path", "name": name, "example": shown, "description": about}
                for name, (shown, about) in _PATH_PARAMETERS.items()
                if f"{name}>" in rule
            ]
            operation = {"operationId": view.__name__, "responses": responses, **documentation}
            operation["parameters"] = [{"in": "query", "schema": query}] if query else []
            operation["parameters"] += [_IDEMPOTENCY_KEY] if creates else []
            if body or raw:
                operation["requestBody"] = {
                    "required": True,
                    "content": raw or content(body, example),
                }
            self.route(rule, methods=[method], parameters=parameters)(
                self.doc(**operation)(checked)
            )
            return view

        return register
