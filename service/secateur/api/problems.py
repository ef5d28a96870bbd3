"""Every failure as an HTTP answer."""

import traceback
from typing import Any

import orjson
from flask import Response, current_app, request
from werkzeug.exceptions import HTTPException, MethodNotAllowed, NotFound

from secateur.api.routes import path_template
from secateur.errors import Problem, suggestion
from secateur.logs import log_exception

RETRY_SECONDS = 5
MAX_DETAIL_CHARACTERS = 5000


def render(problem: Problem, path: str) -> tuple[int, list[tuple[str, str]], bytes]:
    """The status, headers and body that report a problem with a request for `path`."""
    status, body = problem.status, problem.body()
    # A detail may quote the caller's text, which can be long or hold what UTF-8 cannot.
    body["detail"] = problem.detail[:MAX_DETAIL_CHARACTERS].encode(errors="replace").decode()
    headers = [("Content-Type", "application/problem+json")]
    if path == "/v2" or path.startswith("/v2/"):  # the Open Inference Protocol has its own form
        status = 400 if status == 422 else status
        body = {"error": body["detail"], "code": problem.code}
        headers = [("Content-Type", "application/json")]
    if status == 401:
        headers += [
            ("WWW-Authenticate", f'{kind} realm="secateur"') for kind in ("Basic", "Bearer")
        ]
    elif status in (429, 503):
        headers.append(("Retry-After", str(RETRY_SECONDS)))
    return status, headers, orjson.dumps(body, default=str)


def with_status(status: int, code: str, detail: str, **extra: Any) -> Problem:
    problem = Problem(code, detail, **extra)
    problem.status = status
    return problem


def respond(error: Exception) -> Response:
    """Flask's handler for every exception."""
    status, headers, body = render(as_problem(error), request.path)
    if isinstance(error, MethodNotAllowed):
        headers.append(("Allow", ", ".join(sorted(error.valid_methods or ()))))
    _release_frames(error)
    return Response(body, status, headers)


def _release_frames(error: BaseException | None) -> None:
    """An error and its frames can form a cycle, which keeps a large body until a collection."""
    while error is not None:
        traceback.clear_frames(error.__traceback__)
        error = error.__context__


def as_problem(error: Exception) -> Problem:
    if isinstance(error, Problem):
        return error
    if isinstance(error, NotFound):
        paths = map(path_template, current_app.url_map.iter_rules())
        hint = f"{suggestion(request.path[:200], paths)} /docs lists the routes."
        return with_status(404, "no_such_route", f"Nothing is at {request.path[:200]!r}.{hint}")
    if isinstance(error, MethodNotAllowed):
        allowed = ", ".join(sorted(error.valid_methods or ()))
        return with_status(405, "method_not_allowed", f"This route takes {allowed}.")
    if isinstance(error, HTTPException):
        code = error.name.lower().replace(" ", "_")
        return with_status(error.code or 500, code, error.description or error.name)
    if current_app.testing:
        raise error
    request_id = request.environ.get("asgi.scope", {}).get("request_id")
    log_exception("request failed", request_id=request_id)
    detail = "The service failed unexpectedly. Its log has the traceback under this request's id."
    return Problem("internal_error", detail, request_id=request_id)
