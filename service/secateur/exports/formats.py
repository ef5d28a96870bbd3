"""Every format of `/rules` and `/export`."""

from collections.abc import Callable
from dataclasses import asdict
from typing import NamedTuple

from secateur.errors import Invalid, suggestion
from secateur.exports import (
    csv_rules,
    dot,
    estimator,
    json_rules,
    onnx_graph,
    pmml,
    python,
    sql,
    svg,
    text,
)
from secateur.exports.source import Origin
from secateur.model import document
from secateur.model.model import Model
from secateur.model.rules import RuleList


class Rendered(NamedTuple):
    body: bytes
    media_type: str  # a whole Content-Type, with the charset where it is text
    extension: str  # without the dot


class Format(NamedTuple):
    render: Callable[..., bytes]
    media_type: str
    extension: str
    options: tuple[str, ...] = ()


def _document(rules: RuleList, origin: Origin) -> bytes:
    return document.dumps(rules.model, asdict(origin))


_REVIEW = ("class_", "sort")
_SQL = ("dialect", "table", "identifier_case")

RULE_FORMATS = {
    "json": Format(json_rules.render, "application/json", "json", _REVIEW),
    "text": Format(text.render, "text/plain; charset=utf-8", "txt", _REVIEW),
    "csv": Format(csv_rules.render, "text/csv; charset=utf-8", "csv", _REVIEW),
    "sql": Format(sql.render, "text/plain; charset=utf-8", "sql", _SQL),
    "python": Format(python.render, "text/x-python; charset=utf-8", "py"),
    "dot": Format(dot.render, "text/vnd.graphviz; charset=utf-8", "dot"),
    "svg": Format(svg.render, "image/svg+xml", "svg"),
}
EXPORT_FORMATS = {
    "secateur": Format(_document, "application/json", "secateur.json"),
    "pmml": Format(pmml.render, "application/xml", "pmml"),
    "onnx": Format(onnx_graph.render, "application/octet-stream", "onnx"),
    "joblib": Format(estimator.render, "application/octet-stream", "joblib"),
}


def render_rules(
    model: Model, origin: Origin, format: str = "json", **options: str | None
) -> Rendered:
    """The rules in one of `RULE_FORMATS`. Raises Invalid for what the format cannot do.

    The options are `class_` and `sort` for a reviewer's formats, and `dialect`, `table` and
    `identifier_case` for SQL. None stands for one that was not given.
    """
    given = {name: value for name, value in options.items() if value is not None}
    return _render(RULE_FORMATS, format, model, origin, given)


def render_export(model: Model, origin: Origin, format: str = "secateur") -> Rendered:
    """The model in one of `EXPORT_FORMATS`. Raises Invalid for what the format cannot hold."""
    return _render(EXPORT_FORMATS, format, model, origin, {})


def _render(
    formats: dict[str, Format], name: str, model: Model, origin: Origin, options: dict[str, str]
) -> Rendered:
    if name not in formats:
        hint = suggestion(name, formats) or f" There are {', '.join(formats)}."
        raise Invalid("unknown_format", f"There is no format {name!r}.{hint}")
    format = formats[name]
    for option in options.keys() - format.options:
        takers = ", ".join(other for other in formats if option in formats[other].options)
        raise Invalid(
            "unused_option",
            f"`{option.rstrip('_')}` does not apply to the format {name}, only to {takers}.",
        )
    body = format.render(RuleList(model), origin, **options)
    return Rendered(body, format.media_type, format.extension)
