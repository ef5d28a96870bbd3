"""The front page, and a dataset's page, from which a model is trained."""

import re
from collections import defaultdict

from flask import Blueprint, Response, render_template

from secateur.api import requests
from secateur.api.parsing import load_query, service
from secateur.operations import datasets, models
from secateur.operations.views import Json

blueprint = Blueprint("home", __name__)
LISTED_DATASETS, SHOWN_ROWS, SHOWN_COLUMNS = 20, 8, 60


@blueprint.get("/")
def front() -> str:
    return _lists(models=models.list_models(service()), datasets=_datasets())


@blueprint.get("/models")
def model_list() -> str:
    return _lists(models=models.list_models(service(), **load_query(requests.ModelPage())))


@blueprint.get("/datasets")
def dataset_list() -> str:
    return _lists(datasets=_datasets(load_query(requests.Page()).get("after")))


def _datasets(after: str | None = None) -> Json:
    return datasets.list_datasets(service(), LISTED_DATASETS, after)


def _lists(**pages: Json) -> str:
    by_name = defaultdict(list)
    for model in pages.get("models", {}).get("items", ()):
        by_name[model["name"]].append(model)
    return render_template("home.html", by_name=by_name, **pages)


@blueprint.get("/example.csv")
def example() -> Response:
    return Response(datasets.EXAMPLE.read_bytes(), mimetype="text/csv")


@blueprint.get("/datasets/<dataset_id>")
def dataset_page(dataset_id: str) -> str:
    dataset = datasets.get_dataset(service(), dataset_id)
    notes = defaultdict(list)
    for note in dataset["notes"]:
        notes[note["column"]].append(note)
    names = [column["name"] for column in dataset["columns"]]
    return render_template(
        "dataset.html",
        dataset=dataset,
        notes=notes,
        general_notes=[note for note in dataset["notes"] if note["column"] not in names],
        shown_columns=names[:SHOWN_COLUMNS],
        rows=datasets.dataset_rows(service(), dataset_id, 0, SHOWN_ROWS)["rows"],
        trained=models.list_models(service(), dataset=dataset_id)["items"],
        name=_free_name(dataset["name"] or ""),
    )


def _free_name(filename: str) -> str:
    """A model's name from a file's. Never one in use, whose callers would get the new version."""
    name = "-".join(re.findall(r"[a-z0-9]+", filename.lower().partition(".")[0][:60]))
    return "" if models.list_models(service(), 1, name=name)["items"] else name
