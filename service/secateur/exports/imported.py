"""The way back in: a `secateur` export that may have come from anywhere."""

from typing import Any

from marshmallow import Schema, fields, validate

from secateur.model import document
from secateur.model.attributes import label_key
from secateur.model.checks import require
from secateur.model.model import Model
from secateur.model.options import Flag, Number, ParamsSchema, ValidationSchema


def _figure() -> Number:
    return Number(required=True, allow_none=True)


class _Regression(Schema):
    rows = Number(required=True, validate=validate.Range(0))
    r2, rmse, mae = _figure(), _figure(), _figure()


class _Classification(Schema):
    rows = Number(required=True, validate=validate.Range(0))
    accuracy, log_loss, auc = _figure(), _figure(), _figure()
    cost = Number(allow_none=True)
    precision = fields.Dict(values=_figure(), required=True)
    recall = fields.Dict(values=_figure(), required=True)
    confusion = fields.Raw(required=True)  # checked by hand, since it may have a million cells


class _Note(Schema):
    code = fields.String(required=True)
    message = fields.String(required=True)
    column = fields.String(required=True, allow_none=True)


class _Candidate(Schema):
    params = fields.Dict(required=True)
    score = _figure()
    leaves = fields.Integer(strict=True, required=True)
    chosen = Flag(required=True)
    log_loss, cost, rmse = (Number(allow_none=True) for _ in range(3))


def read_export(data: bytes) -> Model:
    """The model in an export. `loads` checks its tree; this checks its report on itself too."""
    model = document.loads(data)
    keys = list(map(label_key, model.classes))
    _check(ParamsSchema(), _stated(model.params), "params")
    for name in ("algorithm", "costs"):
        require(name in model.params, "params", f"lacks {name!r}")
    for actual, prices in (model.params["costs"] or {}).items():
        require({actual, *prices} <= set(keys), "params.costs", "names an unknown class")
    require(model.validation.get("method"), "validation", "lacks 'method'")
    _check(ValidationSchema(), _stated(model.validation), "validation")
    _check(_Note(many=True), model.notes, "notes")
    _check(_Candidate(many=True), model.search or [], "search")
    for candidate in model.search or []:
        _check(ParamsSchema(), _stated(candidate["params"]), "search")

    parts = {"train", "validation", "baseline"}
    require(model.metrics.keys() == parts, "metrics", "must hold train, validation and baseline")
    for part, metrics in model.metrics.items():
        if part != "validation" or metrics is not None:
            _check_metrics(metrics, keys, f"metrics.{part}")
    return model


def _stated(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _check(schema: Schema, data: Any, where: str) -> None:
    errors = schema.validate(data)
    require(not errors, where, f"is not valid: {errors!s:.300}")


def _check_metrics(metrics: Any, keys: list[str], where: str) -> None:
    _check(_Classification() if keys else _Regression(), metrics, where)
    if keys:
        named = metrics["precision"].keys() == metrics["recall"].keys() == set(keys)
        require(named, where, "must have a precision and a recall for each class")
        rows = metrics["confusion"]
        square = isinstance(rows, list) and len(rows) == len(keys)
        square = square and all(isinstance(row, list) and len(row) == len(keys) for row in rows)
        counted = square and all(
            set(map(type, row)) <= {int, float} and min(row) >= 0 for row in rows
        )
        require(counted, f"{where}.confusion", "must have a count for each pair of classes")
