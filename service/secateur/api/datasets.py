"""/v1/datasets and /v1/sources."""

from typing import Any

from marshmallow import Schema

from secateur.api import examples, requests, responses
from secateur.api.parsing import from_text, load, receipt, service
from secateur.api.routes import BINARY, LOCATION, Blueprint, answer, content
from secateur.api.uploads import received
from secateur.operations import datasets
from secateur.operations.views import Json

blueprint = Blueprint(
    "datasets", __name__, url_prefix="/v1", description="Tables to train on and to score."
)
_OPTIONS = requests.DatasetOptions()
_CREATED = {201: answer("The dataset.", responses.Dataset, examples.DATASET, headers=LOCATION)}


def _created(dataset: Json) -> Any:
    return dataset, 201, {"Location": f"/v1/datasets/{dataset['id']}"}


def upload_forms(schema: type[Schema]) -> Json:
    """How a table and its options may be sent."""
    return {
        **content(BINARY, media_type="application/octet-stream"),
        **content({"type": "string"}, examples.CSV, "text/csv"),
        **content(requests.with_file(schema), media_type="multipart/form-data"),
    }


@blueprint.declare(
    "POST",
    "/datasets",
    _CREATED,
    query=requests.DatasetOptions,
    raw=upload_forms(requests.DatasetOptions),
    creates=True,
)
def add_dataset() -> Any:
    """Upload a table

    CSV, TSV, JSON, JSON Lines, Parquet, xlsx or SQLite, plain or gzipped, told apart by content.
    Send it as the body or as the part `file`. Options are query parameters or form fields.
    """
    with received() as sent:
        options = load(_OPTIONS, from_text(_OPTIONS, sent.fields), "option")
        proof = receipt(options, sent.digest)
        return _created(datasets.add_dataset(service(), sent.require_upload(), options, proof))


@blueprint.declare(
    "GET",
    "/datasets",
    {200: answer("Newest first.", responses.page_of(responses.Dataset))},
    query=requests.Page,
)
def list_datasets(query: Json) -> Json:
    """List datasets"""
    return datasets.list_datasets(service(), **query)


@blueprint.declare(
    "GET", "/datasets/<dataset>", {200: answer("The dataset.", responses.Dataset, examples.DATASET)}
)
def get_dataset(dataset: str) -> Json:
    """Describe a dataset as it was understood"""
    return datasets.get_dataset(service(), dataset)


@blueprint.declare("DELETE", "/datasets/<dataset>", {204: answer("Deleted."), 409: "Problem"})
def delete_dataset(dataset: str) -> Any:
    """Delete a dataset and its files

    Its models stay. A 409 while an unfinished job needs it.
    """
    datasets.delete_dataset(service(), dataset)
    return "", 204


@blueprint.declare(
    "GET",
    "/datasets/<dataset>/rows",
    {200: answer("The rows.", responses.DatasetRows, {**examples.ROWS, "next": None})},
    query=requests.RowPage,
)
def get_rows(dataset: str, query: Json) -> Json:
    """Read a dataset's rows"""
    return datasets.dataset_rows(service(), dataset, **query)


@blueprint.declare("GET", "/sources", {200: answer("All.", responses.page_of(responses.Source))})
def list_sources() -> Json:
    """List the databases that the operator has named"""
    return datasets.list_sources(service())


@blueprint.declare(
    "POST",
    "/sources/<source>/datasets",
    _CREATED,
    body=requests.SourceQuery,
    example={"query": "SELECT tenure, plan, churned FROM customers"},
    creates=True,
)
def add_query(source: str, body: Json) -> Any:
    """Make a dataset from a query"""
    return _created(datasets.add_query(service(), source, body, receipt(body)))
