"""/v2: the Open Inference Protocol, as KServe's and Triton's clients speak it."""

import json
from typing import Any

import numpy as np
import orjson
from flask import Response, request
from marshmallow import EXCLUDE, Schema, fields, post_load, validate

from secateur import __version__
from secateur.api import examples, requests, tensors
from secateur.api.parsing import load, parse_json, read_body, scope, service
from secateur.api.responses import Answer, anything, flag, many, mapping, text
from secateur.api.routes import BINARY, JSON, Blueprint, View, answer, content
from secateur.errors import Invalid, Malformed
from secateur.model.predict import Arrays
from secateur.operations import health, reports
from secateur.operations.loaded import Loaded
from secateur.operations.predict import predict_arrays
from secateur.operations.views import Json

blueprint = Blueprint(
    "inference",
    __name__,
    url_prefix="/v2",
    description="The Open Inference Protocol, with a tensor for each column.",
)
JSON_LENGTH = "Inference-Header-Content-Length"


class Lenient(Schema):
    """Clients add fields of their own to this protocol, and write null for those they omit."""

    parameters = fields.Dict(allow_none=True)

    class Meta:
        unknown = EXCLUDE

    @post_load
    def without_nulls(self, loaded: Json, **_: Any) -> Json:
        return {name: value for name, value in loaded.items() if value is not None}


class InputTensor(Lenient):
    name = fields.String(required=True)
    datatype = fields.String(required=True, validate=validate.OneOf([*tensors.DTYPES, "BYTES"]))
    shape = fields.List(
        fields.Integer(strict=True, validate=validate.Range(0, 10**9)),
        required=True,
        validate=validate.Length(max=8),
    )
    data = requests.Unchecked(**requests.about("NaN or an empty string is missing.", type="array"))


class WantedOutput(Lenient):
    name = fields.String(required=True)


class InferenceRequest(Lenient):
    id = fields.String(allow_none=True)
    inputs = fields.List(fields.Nested(InputTensor), required=True, validate=validate.Length(1))
    outputs = fields.List(fields.Nested(WantedOutput), allow_none=True)


class Tensor(Answer):
    name = text()
    datatype = text()
    shape = many(fields.Integer())
    parameters = mapping(optional=True)
    data = anything(optional=True, type="array")


class InferenceResponse(Answer):
    model_name = text()
    model_version = text()
    id = text()
    outputs = many(Tensor, "`prediction`, `probabilities` in the order of `classes`, and `rule`.")


class ModelMetadata(Answer):
    name = text()
    versions = many(fields.String())
    platform = text()
    inputs = many(Tensor, "Only those whose `parameters.required` is true need be sent.")
    outputs = many(Tensor)


class ServerMetadata(Answer):
    name = text()
    version = text()
    extensions = many(fields.String())


class Readiness(Answer):
    ready = flag()


class Liveness(Answer):
    live = flag()


class InferenceError(Answer):
    error = text()
    code = text()


_REQUEST = InferenceRequest()


def _declare(method: str, rule: str, success: Json, **options: Any) -> Any:
    return blueprint.declare(method, rule, {200: success, "default": "InferenceError"}, **options)


def _for_each_version(method: str, suffix: str, success: Json, **options: Any) -> Any:
    """Declare a model's route both with and without a version."""

    def register(view: View) -> View:
        versioned = {"operationId": f"{view.__name__}_of_version", **options}
        _declare(method, f"/models/<ref>{suffix}", success, **options)(view)
        _declare(method, f"/models/<ref>/versions/<version>{suffix}", success, **versioned)(view)
        return view

    return register


def _loaded(ref: str, version: str | None) -> Loaded:
    return service().loaded.get(ref if version is None else f"{ref}:{version}")


def _outputs(arrays: Arrays) -> dict[str, Any]:
    return {name: array for name, array in arrays._asdict().items() if array is not None}


@_declare("GET", "", answer("The server.", ServerMetadata))
def server_metadata() -> Json:
    """Name the server and its extensions"""
    return {"name": "secateur", "version": __version__, "extensions": ["binary_tensor_data"]}


@_declare("GET", "/health/live", answer("Alive.", Liveness), security=[])
def server_live() -> Json:
    """Check that the process answers"""
    return {"live": True}


@_declare("GET", "/health/ready", answer("Ready.", Readiness), security=[])
def server_ready() -> Json:
    """Check that it should be sent requests"""
    health.check_ready(service())
    return {"live": True, "ready": True}


@_for_each_version("GET", "", answer("The model's tensors.", ModelMetadata))
def model_metadata(ref: str, version: str | None = None) -> Json:
    """Describe a model's inputs and outputs"""
    loaded = _loaded(ref, version)
    model = loaded.model
    required = {column.name for column in model.columns}
    no_answers = _outputs(loaded.predictor.arrays(np.empty((len(required), 0))))
    return {
        "name": loaded.name,
        "versions": list(map(str, reports.versions(service(), loaded.name))),
        "platform": "secateur",
        "inputs": [
            {
                "name": column.name,
                "datatype": "FP64" if column.type == "number" else tensors.BYTES,
                "shape": [-1],
                "parameters": {"type": column.type, "required": column.name in required},
            }
            for column in model.inputs
        ],
        "outputs": [
            {"name": name, "datatype": tensors.datatype(array), "shape": [-1, *array.shape[1:]]}
            for name, array in no_answers.items()
        ],
        "classes": model.classes or None,
    }


@_for_each_version("GET", "/ready", answer("Ready.", Readiness))
def model_ready(ref: str, version: str | None = None) -> Json:
    """Check that a model can predict"""
    return {"name": _loaded(ref, version).name, "ready": True}


_BINARY = content(BINARY, media_type="application/octet-stream")


@_for_each_version(
    "POST",
    "/infer",
    answer("The outputs.", content=content(InferenceResponse) | _BINARY),
    raw=content(InferenceRequest, examples.INFERENCE) | _BINARY,
)
def infer(ref: str, version: str | None = None) -> Response:
    """Predict

    The parameter `absent: "missing"` lets a request leave out inputs that the tree uses.
    """
    loaded = _loaded(ref, version)
    body, binary = _read_request()
    parameters = body.get("parameters", {})
    rows = list(map(list, zip(*tensors.read_columns(body["inputs"], binary), strict=True)))
    compact = {"columns": [tensor["name"] for tensor in body["inputs"]], "data": rows}
    arrays = _outputs(predict_arrays(service(), loaded, compact, parameters.get("absent")))

    outputs: list[Json] = []
    parts = []
    for wanted in body.get("outputs") or [{"name": name} for name in arrays]:
        if (name := wanted["name"]) not in arrays or any(name == o["name"] for o in outputs):
            detail = f"Ask for each of {', '.join(arrays)} at most once, and for nothing else."
            raise Invalid("unknown_output", f"Output {name[:100]!r}: {detail}")
        as_binary = wanted.get("parameters", {}).get(
            "binary_data", parameters.get("binary_data_output")
        )
        tensor, data = tensors.written(name, arrays[name], bool(as_binary))
        outputs.append(tensor)
        parts.append(data)
    about = {"model_name": loaded.name, "model_version": str(loaded.version)}
    about["id"] = body.get("id") or scope().get("request_id", "")
    head = orjson.dumps({**about, "outputs": outputs}, option=orjson.OPT_SERIALIZE_NUMPY)
    if all("data" in tensor for tensor in outputs):
        return Response(head, mimetype=JSON)
    headers = {JSON_LENGTH: str(len(head))}
    return Response(b"".join([head, *parts]), headers=headers, mimetype="application/octet-stream")


def _read_request() -> tuple[Json, bytes]:
    data = read_body()
    n_json = request.headers.get(JSON_LENGTH, len(data), type=int)
    if not 0 <= n_json <= len(data):
        raise Malformed("invalid_json", f"{JSON_LENGTH} lies outside the body.")
    try:
        body = parse_json(data[:n_json])
    except Malformed as error:
        try:  # Triton's client writes a missing number as NaN, which strict JSON lacks
            body = json.loads(data[:n_json])
            json.dumps(body, ensure_ascii=False).encode()  # refuses half a surrogate pair
        except (ValueError, RecursionError):
            raise error from None
    return load(_REQUEST, body), data[n_json:]
