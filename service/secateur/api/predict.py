"""/v1/models/{ref}/predict, for JSON rows, files and stored datasets."""

import re
from pathlib import Path
from typing import Any

from flask import Response, request
from werkzeug.wsgi import FileWrapper

from secateur.api import examples, requests, responses
from secateur.api.datasets import upload_forms
from secateur.api.parsing import (
    CHUNK_BYTES,
    from_text,
    json_limit,
    json_too_large,
    load,
    load_query,
    parse_json,
    read_up_to,
    scope,
    service,
)
from secateur.api.routes import BINARY, JSON, Blueprint, answer, content
from secateur.api.uploads import is_multipart, received
from secateur.errors import Forbidden, Malformed, TooLarge, suggestion
from secateur.operations.datasets import Upload
from secateur.operations.keys import PREDICT
from secateur.operations.loaded import Loaded
from secateur.operations.predict import predict_rows, score_file
from secateur.operations.views import Json

blueprint = Blueprint("predict", __name__, url_prefix="/v1/models", description="Predictions.")

ROW_OPTIONS = requests.RowOptions()
_ROWS, _SCORING, _FILE = requests.Rows(), requests.ScoringOptions(), requests.FileOptions()
_OBJECT = re.compile(rb"(\xef\xbb\xbf)?\s*\{")
_ENVELOPE = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"?(rows|columns|dataset)"?\s*:')
_ACCEPTED = {kind: name for name, kind in requests.FILE_FORMATS.items()} | {
    "application/x-parquet": "parquet",
    "application/parquet": "parquet",
}
_RECORDS = {"type": "array", "items": {"type": "object"}}
_ANSWERS = {
    **content({"oneOf": [responses.Predictions, _RECORDS]}, examples.PREDICTIONS),
    **content({"type": "string"}, examples.SCORED, "text/csv"),
    **content(BINARY, media_type=requests.FILE_FORMATS["parquet"]),
}


@blueprint.declare(
    "POST",
    "/<ref>/predict",
    {200: answer("An answer for each row, in order.", content=_ANSWERS), 409: "Problem"},
    query=requests.FileOptions,
    raw=content(requests.Rows, examples.ROWS) | upload_forms(requests.FileOptions),
)
def predict(ref: str) -> Response:
    """Predict

    `rows`, or `columns` and `data`, get JSON back. A file in any upload format, or a `dataset`,
    gets CSV, or JSON records or Parquet by `Accept`. Columns match by name; null is missing.
    """
    loaded = service().loaded.get(ref)
    head, body = (b"", None) if is_multipart() else _read_envelope()
    if body is None:
        with received(head, is_kept=False) as sent:
            options = load(_FILE, from_text(_FILE, sent.fields), "option")
            return _scored(loaded, sent.require_upload(), options, sent.folder)
    if "dataset" not in body:
        return Response(
            predict_rows(service(), loaded, body, **load_query(ROW_OPTIONS)), mimetype=JSON
        )
    if scope().get("role") == PREDICT:
        raise Forbidden("admin_only", "Scoring a stored dataset needs an admin key.")
    files = service().store.files
    with files.scratch() as folder:
        return _scored(loaded, body["dataset"], load_query(_SCORING) | body, folder)


def _read_envelope() -> tuple[bytes, Json | None]:
    """What was read of the body, and its content if it is one of the JSON forms and no file."""
    if not (data := read_up_to(4096)):
        return data, load(_ROWS, {})
    if not _OBJECT.match(data):
        return data, None
    data += read_up_to(json_limit() + 1 - len(data))
    try:
        if len(data) > json_limit():
            raise json_too_large()
        body = parse_json(data)
    except (Malformed, TooLarge):
        if _ENVELOPE.match(data):
            raise
        return data, None  # JSON Lines, or a large JSON file
    return data, load(_ROWS, body) if _is_envelope(body) else None


def _is_envelope(body: dict[str, Any]) -> bool:
    """Tells a request, even a misspelt one, from a file that is one JSON object."""
    lists = [key for key, value in body.items() if isinstance(value, list)]
    if not lists:  # a file of one record, unless it says that it is a request
        return request.mimetype == JSON or body.keys() <= _ROWS.fields.keys()
    has_records = any(isinstance(item, dict) for key in lists for item in body[key][:1])
    return not has_records or any(suggestion(key, ["rows"]) for key in lists)


def _scored(loaded: Loaded, source: Upload | str, options: Json, folder: Path) -> Response:
    accepted = _ACCEPTED[request.accept_mimetypes.best_match(_ACCEPTED, "text/csv")]
    format = options.setdefault("format", accepted)
    path = folder / "answers"
    n_unseen = score_file(service(), loaded, source, options, path)
    headers = {
        "Content-Length": str(path.stat().st_size),
        "Content-Disposition": f'attachment; filename="predictions.{format}"',
        "Secateur-Model": loaded.id,
        "Secateur-Version": str(loaded.version),
        "Secateur-Unseen": str(n_unseen),
    }
    # The open file stays readable after its scratch folder has gone.
    chunks = FileWrapper(path.open("rb"), CHUNK_BYTES)
    return Response(chunks, headers=headers, mimetype=requests.FILE_FORMATS[format])
