"""The schemas of requests."""

from typing import Any

from marshmallow import Schema, ValidationError, fields, validate, validates_schema

from secateur.exports import DIALECTS, EXPORT_FORMATS, IDENTIFIER_CASES, RULE_FORMATS, SORTS
from secateur.model.options import Flag, TrainingSchema
from secateur.operations.models import MAX_WAIT_SECONDS
from secateur.operations.views import DEFAULT_LIMIT
from secateur.store import models

STATUSES = ["queued", "running", "ready", "failed", "cancelled"]
FILE_FORMATS = {
    "csv": "text/csv",
    "json": "application/json",
    "parquet": "application/vnd.apache.parquet",
}


def about(description: str, **more: Any) -> dict[str, Any]:
    return {"metadata": {"description": description, **more}}


def _one_of(choices: Any, description: str, **options: Any) -> fields.String:
    return fields.String(validate=validate.OneOf(list(choices)), **about(description), **options)


def _names(description: str) -> fields.List[str]:
    return fields.List(fields.String(), **about(description))


def _not_reserved(name: str) -> None:
    if name == "import" or models.ID.fullmatch(name) or name.endswith("\n"):
        raise ValidationError("This name is reserved. Choose another.")


def _model_name(description: str) -> fields.String:
    rule = "Use up to 100 letters, digits, dots, hyphens and underscores, from a letter or digit."
    shape = validate.Regexp(r"^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$", error=rule)
    return fields.String(validate=[shape, _not_reserved], **about(f"{description} {rule}"))


def _dataset_name() -> fields.String:
    return fields.String(validate=validate.Length(1, 200), **about("A label; need not be unique."))


class Page(Schema):
    limit = fields.Integer(load_default=DEFAULT_LIMIT, validate=validate.Range(1, 1000))
    after = fields.String(
        validate=validate.Regexp(r"^[0-9]{1,18}$", error="Must be the `next` of an earlier page."),
        **about("The `next` of the page before."),
    )


class ModelPage(Page):
    name = fields.String(**about("Only this name's versions."))
    status = _one_of(STATUSES, "Only models with this status.")
    dataset = fields.String(**about("Only models trained on this dataset."))


class RowPage(Schema):
    limit = fields.Integer(load_default=100, validate=validate.Range(1, 100_000))
    offset = fields.Integer(load_default=0, validate=validate.Range(0, 10**15))


class Wait(Schema):
    wait = fields.Float(
        validate=validate.Range(0),
        **about(f"Seconds to wait for the outcome; more than {MAX_WAIT_SECONDS} counts as that."),
    )


class Typing(Schema):
    types = fields.Dict(
        keys=fields.String(),
        values=fields.String(),
        **about("`{column: type}` as JSON: `number`, `category`, `date` or `text`."),
    )
    decimal = fields.String(**about("The decimal mark: `.` or `,`."))
    date_order = fields.String(**about("`dmy`, `mdy` or `ymd`."))


class Reading(Typing):
    """How to read a file. What is not given is worked out from it."""

    separator = fields.String(**about("One character, or `tab`."))
    encoding = fields.String(**about("Needed unless it is UTF-8, UTF-16 or Windows-1252."))
    header = fields.Boolean(**about("Whether the first row holds the columns' names."))
    columns = _names("Names for a file without a header, or in place of its own.")
    sheet = fields.String(**about("Of a workbook."))
    table = fields.String(**about("Of a SQLite file."))


class DatasetOptions(Reading):
    name = _dataset_name()


class SourceQuery(Typing):
    query = fields.String(required=True, **about("One SELECT. It runs read-only."))
    name = _dataset_name()


class Training(TrainingSchema):
    dataset = fields.String(**about("The id of the table to train on."))
    target = fields.String(**about("The column to predict. Required, unless `like` supplies it."))
    name = _model_name("The model becomes this name's next version.")
    like = fields.String(
        **about("A model whose request supplies every field not given, and every other param.")
    )


class TrainingUpload(Training, Reading):
    pass


class ImportOptions(Schema):
    name = _model_name("The model becomes this name's next version.")


class Absent(Schema):
    absent = _one_of(["error", "missing"], "What a column that the tree uses and a row lacks is.")


class RowOptions(Absent):
    explain = fields.Boolean(**about("Add the conditions passed and each column's contribution."))


class ScoringOptions(RowOptions):
    keep = _names("For a file or a dataset: columns to repeat before the answers.")
    format = _one_of(FILE_FORMATS, "For a file or a dataset: the answer's format, over `Accept`.")


class FileOptions(ScoringOptions, Reading):
    pass


class Unchecked(fields.Raw):
    """A list whose items are checked by column later, which is many times faster."""

    def _deserialize(self, value: Any, attr: Any, data: Any, **kwargs: Any) -> Any:
        if not isinstance(value, list):
            raise ValidationError("Must be a list.")
        return value


class Rows(Schema):
    """One of: `rows`; `columns` and `data`; `dataset`."""

    rows = Unchecked(**about("`{column: value}` each.", type="array", items={"type": "object"}))
    columns = _names("The names of the values in each row of `data`.")
    data = Unchecked(**about("A list of values each.", type="array", items={"type": "array"}))
    dataset = fields.String(**about("A stored dataset to score. Needs the admin role."))
    keep = _names("With `dataset`: columns to repeat before the answers.")

    @validates_schema
    def one_form(self, body: dict[str, Any], **_: Any) -> None:
        if set(body) not in ({"rows"}, {"columns", "data"}, {"dataset"}, {"dataset", "keep"}):
            raise ValidationError("Send `rows`, or `columns` and `data`, or `dataset`.")


class DatasetChoice(Schema):
    dataset = fields.String(required=True, **about("A dataset's id."))


class PruneSize(Schema):
    leaves = fields.Integer(required=True, strict=True, validate=validate.Range(1, 10**9))


class AliasMove(Schema):
    version = fields.Integer(required=True, strict=True, validate=validate.Range(1, 10**14))
    force = Flag(**about("Move it even if that could break callers."))


class AliasName(Schema):
    alias = fields.String(
        validate=validate.Regexp(
            r"[A-Za-z][A-Za-z0-9._-]{0,99}\Z",
            error="Use up to 100 letters, digits, dots, hyphens and underscores, from a letter.",
        )
    )


class RuleOptions(Schema):
    format = _one_of(RULE_FORMATS, "By default `json`.")
    class_ = fields.String(data_key="class", **about("Keep the rules that predict this class."))
    sort = _one_of(SORTS, "The order of the rules.")
    dialect = _one_of(DIALECTS, "For `sql`.")
    table = fields.String(**about("For `sql`: the table to read, as `table` or `schema.table`."))
    identifier_case = _one_of(IDENTIFIER_CASES, "For `sql`: fits warehouses that fold names.")


class ExportOptions(Schema):
    format = _one_of(EXPORT_FORMATS, "By default `secateur`.")


def with_file(schema: type[Schema]) -> type[Schema]:
    """The multipart form that holds a schema's fields beside a file, for openapi.yaml."""
    file = fields.String(required=True, metadata={"format": "binary"})
    return schema.from_dict({"file": file}, name=f"{schema.__name__}Form")
