"""The pages on a Flask app, with what all of them share: their policy and their error page."""

from flask import Blueprint, Flask, Response, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.middleware.proxy_fix import ProxyFix

from secateur import __version__
from secateur.api.problems import as_problem
from secateur.web import docs, home, model, wording

# Swagger UI's icons are data: images. No page has an inline script or style.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def add_pages(app: Flask) -> None:
    pages = Blueprint(
        "pages",
        __name__,
        template_folder="templates",
        static_folder="static",
        static_url_path="/static",
    )
    for module in (home, model, docs):
        pages.register_blueprint(module.blueprint)
    pages.after_request(_restrict)
    pages.register_error_handler(Exception, _error_page)
    app.register_blueprint(pages)
    # Behind a TLS proxy, the command on a model's page must not send its key over plain HTTP.
    app.wsgi_app = ProxyFix(app.wsgi_app, x_for=0, x_proto=1)  # type: ignore[method-assign]
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters.update(wording.FILTERS)
    app.jinja_env.globals["version"] = __version__


def _restrict(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = POLICY
    response.headers["Referrer-Policy"] = "same-origin"
    return response


def _error_page(error: Exception) -> ResponseReturnValue:
    problem = as_problem(error)
    if request.accept_mimetypes.best == "application/json":  # the pages' own scripts ask so
        return problem.body(), problem.status
    return render_template("error.html", problem=problem.body()), problem.status
