"""A request's query, form fields and JSON body, checked against a schema."""

import codecs
import gzip
import hashlib
import zlib
from collections.abc import Iterator
from typing import Any

import orjson
from flask import current_app, g, request
from marshmallow import Schema, ValidationError, fields
from werkzeug.datastructures import MultiDict
from werkzeug.exceptions import UnsupportedMediaType

from secateur.errors import Invalid, Malformed, TooLarge, suggestion
from secateur.operations.service import Service
from secateur.operations.views import Json
from secateur.settings import MB
from secateur.store.receipts import Receipt

CHUNK_BYTES = MB
MAX_LISTED_ERRORS = 20


def service() -> Service:
    found: Service = current_app.extensions["secateur"]
    return found


def scope() -> dict[str, Any]:
    """What the server's middleware knows of this request, such as its `role`."""
    return request.environ.get("asgi.scope", {})


def load(schema: Schema, data: Any, kind: str = "field") -> Json:
    if not isinstance(data, dict):
        raise Invalid("invalid_request", "The body must be a JSON object.")
    try:
        return dict(schema.load(data))
    except ValidationError as error:
        found = list(_errors(error.messages, schema, [], kind))[:MAX_LISTED_ERRORS]
        detail = " ".join(f"{entry['field']}: {entry['message']}" for entry in found)
        raise Invalid("invalid_request", detail, errors=found) from None


def _errors(messages: Any, schema: Schema | None, path: list[str], kind: str) -> Iterator[Json]:
    """Marshmallow's nested messages as a flat list, with a suggestion for each unknown name."""
    if not isinstance(messages, dict):
        for message in messages:
            yield {"field": ".".join(path) or "body", "message": str(message)}
        return
    known = (
        {field.data_key or name: field for name, field in schema.fields.items()} if schema else {}
    )
    for key, inner in messages.items():
        name = str(key)[:100]
        if schema and inner == [schema.error_messages["unknown"]]:
            inner = [f"Unknown {kind}.{_hint(name, known, kind)}"]
        nested = getattr(known.get(key), "schema", None)
        yield from _errors(inner, nested, path if key == "_schema" else [*path, name], kind)


def _hint(name: str, known: dict[str, Any], kind: str) -> str:
    if kind == "field" and name in g.get("query_parameters", ()):
        return f" It belongs in the address, as ?{name}=."
    for outer, field in known.items():
        if isinstance(field, fields.Nested) and name in field.schema.fields:
            return f" It belongs inside `{outer}`."
    return suggestion(name, known) or f" Known here: {', '.join(known) or 'none'}."


def from_text(schema: Schema, texts: MultiDict[str, str]) -> Json:
    """Query parameters or form fields as the JSON values that they stand for.

    An object is JSON text. A list is JSON text, or names between commas, or the field repeated.
    """
    known = {field.data_key or name: field for name, field in schema.fields.items()}
    values: Json = {}
    for name, given in texts.lists():
        field, text = known.get(name), given[0]
        if isinstance(field, fields.List) and len(given) > 1:
            values[name] = given
        elif len(set(given)) > 1:
            raise Invalid("invalid_request", f"{name[:100]}: Given more than once.")
        elif isinstance(field, fields.List) and not text.lstrip().startswith("["):
            values[name] = text.split(",") if text else []
        elif isinstance(field, fields.List | fields.Dict | fields.Nested):
            try:
                values[name] = orjson.loads(text)
            except orjson.JSONDecodeError as error:
                raise Invalid("invalid_request", f"{name}: Must be JSON text: {error}.") from None
        else:
            values[name] = text
    return values


def load_query(schema: Schema, texts: MultiDict[str, str] | None = None) -> Json:
    texts = request.args if texts is None else texts
    return load(schema, from_text(schema, texts), "query parameter")


class _Gunzipped(gzip.GzipFile):
    def read(self, size: int | None = -1) -> bytes:
        try:
            return super().read(size)
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise Malformed("invalid_gzip", "The body is not whole gzip data.") from None


def decode_body() -> None:
    """Undo the request's `Content-Encoding` as it is read. The limits hold for the result."""
    encoding = request.headers.get("Content-Encoding", "identity").lower()
    if encoding == "gzip":
        request.stream = _Gunzipped(fileobj=request.stream, mode="rb")  # type: ignore[assignment]
    elif encoding != "identity":
        raise UnsupportedMediaType("The only Content-Encoding that can be read is gzip.")


def read_up_to(n_bytes: int) -> bytes:
    """The body's next bytes; fewer only at its end."""
    chunks = []
    while n_bytes > 0 and (chunk := request.stream.read(min(n_bytes, CHUNK_BYTES))):
        chunks.append(chunk)
        n_bytes -= len(chunk)
    return b"".join(chunks)


def json_limit() -> int:
    return int(service().settings.max_json_mb * MB)


def json_too_large() -> TooLarge:
    limit = service().settings.max_json_mb
    detail = f"A JSON request may have {limit:g} MB. Send rows in batches, or as a CSV file."
    return TooLarge("request_too_large", detail)


def read_body() -> bytes:
    """The whole body, within the limit of a JSON request."""
    limit = json_limit()
    if (request.content_length or 0) > limit or len(data := read_up_to(limit + 1)) > limit:
        raise json_too_large()
    return data


def parse_json(data: bytes) -> Any:
    try:
        return orjson.loads(data.removeprefix(codecs.BOM_UTF8))
    except orjson.JSONDecodeError as error:
        found = error.doc[error.pos : error.pos + 3]
        hint = " JSON has no NaN or Infinity: send null." if found in ("NaN", "Inf") else ""
        raise Malformed("invalid_json", f"The body is not valid JSON: {error}.{hint}") from None


def read_json() -> Any:
    """The body as JSON, whatever its content type, so that a plain `curl -d` works."""
    data = read_body()
    if not data.removeprefix(codecs.BOM_UTF8).lstrip().startswith((b"{", b"[")):
        raise Malformed(
            "invalid_json",
            "The body must be a JSON object (curl --json '{...}'). A table goes to POST "
            "/v1/datasets, or to POST /v1/models in a multipart form (curl -F file=@table.csv).",
        )
    return parse_json(data)


def idempotency_key() -> str | None:
    key = request.headers.get("Idempotency-Key")
    if key is not None and not 1 <= len(key) <= 255:
        raise Invalid("invalid_request", "Idempotency-Key: Must have 1 to 255 characters.")
    return key


def receipt(values: Json, file_digest: str | None = None) -> Receipt | None:
    """What identifies this request if it is sent again; None without an `Idempotency-Key`."""
    if (key := idempotency_key()) is None:
        return None
    try:
        content = orjson.dumps([request.path, values, file_digest], option=orjson.OPT_SORT_KEYS)
    except orjson.JSONEncodeError:
        raise Invalid("invalid_request", "A value is nested too deeply.") from None
    return Receipt(key, hashlib.sha256(content).digest())
