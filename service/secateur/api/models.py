"""/v1/models: training, versions and aliases."""

from typing import Any

from secateur.api import examples, requests, responses
from secateur.api.parsing import from_text, load, load_query, read_json, receipt, service
from secateur.api.routes import BINARY, LOCATION, Blueprint, answer, content
from secateur.api.uploads import is_multipart, received
from secateur.errors import Conflict, Invalid
from secateur.operations import aliases, models, training
from secateur.operations.views import Json

blueprint = Blueprint(
    "models", __name__, url_prefix="/v1/models", description="Training, versions and aliases."
)
_WAIT, _TRAINING, _UPLOAD = requests.Wait(), requests.Training(), requests.TrainingUpload()
_IMPORT = requests.ImportOptions()
_MODEL = {200: answer("The model.", responses.Model, examples.MODEL)}
_CREATED = {201: answer("The model, ready.", responses.Model, examples.MODEL, headers=LOCATION)}
_ALIAS = {200: answer("The alias.", responses.Alias, examples.ALIAS)}


def _located(model: Json, status: int = 201) -> Any:
    return model, status, {"Location": f"/v1/models/{model['id']}"}


@blueprint.declare(
    "POST",
    "",
    {
        **_CREATED,
        202: answer("The model, not yet finished.", responses.Model, headers=LOCATION),
        **dict.fromkeys((429, 507), "Problem"),
    },
    query=requests.Wait,
    raw=content(requests.Training, examples.TRAINING)
    | content(requests.with_file(requests.TrainingUpload), media_type="multipart/form-data"),
    creates=True,
)
def train_model() -> Any:
    """Train a model

    With `wait`, the answer is 201 when it is ready, 422 with the cause when it has failed, 409
    when it was cancelled, and 202 while it still runs. The multipart form takes `file` in place of
    `dataset`, the upload's options, and nested fields as JSON text.
    """
    if is_multipart():
        with received() as form:
            wait = load_query(_WAIT, form.take("wait")).get("wait", 0)
            sent = from_text(_UPLOAD, form.fields)
            fields = load(_UPLOAD, sent)
            proof = receipt(fields, form.digest)
            model_id = training.submit(service(), fields, sent, form.upload, proof)
    else:
        wait = load_query(_WAIT).get("wait", 0)
        fields = load(_TRAINING, sent := read_json())
        model_id = training.submit(service(), fields, sent, None, receipt(fields))

    model = models.get_model(service(), model_id, wait)
    if wait and model["status"] == "failed":
        raise Invalid(model["error"]["code"], model["error"]["detail"], model=model_id)
    if wait and model["status"] == "cancelled":
        raise Conflict("cancelled", "The model was cancelled.", model=model_id)
    return _located(model, 201 if wait and model["status"] == "ready" else 202)


@blueprint.declare(
    "GET",
    "",
    {200: answer("Newest first.", responses.page_of(responses.Model))},
    query=requests.ModelPage,
)
def list_models(query: Json) -> Json:
    """List models"""
    return models.list_models(service(), **query)


@blueprint.declare(
    "POST",
    "/import",
    _CREATED,
    query=requests.ImportOptions,
    raw=content(BINARY, media_type="application/octet-stream")
    | content(requests.with_file(requests.ImportOptions), media_type="multipart/form-data"),
    creates=True,
)
def import_model() -> Any:
    """Import a `secateur` export

    Without `name` it gets a name of its own, so that importing never changes live answers.
    """
    with received() as sent:
        options = load(_IMPORT, from_text(_IMPORT, sent.fields), "option")
        proof = receipt(options, sent.digest)
        upload = sent.require_upload()
        return _located(models.import_model(service(), upload.path, options.get("name"), proof))


@blueprint.declare("GET", "/<ref>", _MODEL, query=requests.Wait)
def get_model(ref: str, query: Json) -> Json:
    """Read a model, whatever its status"""
    return models.get_model(service(), ref, **query)


@blueprint.declare("DELETE", "/<ref>", {204: answer("Deleted."), 409: "Problem"})
def delete_model(ref: str) -> Any:
    """Delete a model

    Takes an id or an exact version. A 409 while an alias points to it.
    """
    models.delete_model(service(), ref)
    return "", 204


@blueprint.declare("POST", "/<ref>/cancel", _MODEL | {409: "Problem"})
def cancel_model(ref: str) -> Json:
    """Cancel a queued or running model"""
    return models.cancel_model(service(), ref)


@blueprint.declare(
    "POST", "/<ref>/prune", _CREATED, body=requests.PruneSize, example={"leaves": 3}, creates=True
)
def prune_model(ref: str, body: Json) -> Any:
    """Save another step of the pruning sequence as a new version

    The largest step with at most `leaves` leaves. Nothing is trained again.
    """
    return _located(models.prune_model(service(), ref, body["leaves"], receipt(body)))


@blueprint.declare(
    "GET", "/<name>/aliases", {200: answer("All.", responses.page_of(responses.Alias))}
)
def list_aliases(name: str) -> Json:
    """List a name's aliases"""
    return aliases.list_aliases(service(), name)


@blueprint.declare("GET", "/<name>/aliases/<alias>", _ALIAS)
def get_alias(name: str, alias: str) -> Json:
    """Read an alias"""
    return aliases.get_alias(service(), name, alias)


@blueprint.declare(
    "PUT",
    "/<name>/aliases/<alias>",
    _ALIAS | {409: "Problem"},
    body=requests.AliasMove,
    example={"version": 1},
)
def set_alias(name: str, alias: str, body: Json) -> Json:
    """Point an alias at a version

    It is in force on every process once this has answered. A move that could break callers is a
    409 that lists the `reasons`, unless `force` is true.
    """
    load(requests.AliasName(), {"alias": alias})
    return aliases.set_alias(service(), name, alias, **body)


@blueprint.declare("DELETE", "/<name>/aliases/<alias>", {204: answer("Deleted.")})
def delete_alias(name: str, alias: str) -> Any:
    """Delete an alias"""
    aliases.delete_alias(service(), name, alias)
    return "", 204
