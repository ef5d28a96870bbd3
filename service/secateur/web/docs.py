"""/docs: Swagger UI over openapi.yaml, from this host alone."""

from importlib import resources

from flask import Blueprint, render_template

blueprint = Blueprint(
    "docs",
    __name__,
    static_folder=str(resources.files("flask_swagger_ui") / "dist"),
    static_url_path="/static/swagger",
)


@blueprint.get("/docs")
def page() -> str:
    return render_template("docs.html")
