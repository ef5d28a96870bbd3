"""A request's file, streamed to scratch space, and the fields that came with it."""

import hashlib
import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from flask import request
from werkzeug.datastructures import MultiDict
from werkzeug.exceptions import RequestEntityTooLarge
from werkzeug.formparser import MultiPartParser

from secateur.api.parsing import CHUNK_BYTES, idempotency_key, service
from secateur.errors import Invalid, Malformed, TooLarge
from secateur.operations.datasets import Upload
from secateur.settings import MB

ROOM_CHECK_BYTES = 32 * MB
MAX_FIELD_BYTES = 4 * MB
MAX_PARTS = 100


@dataclass(frozen=True)
class Received:
    upload: Upload | None
    digest: str | None  # of the file, if the request has an `Idempotency-Key`
    fields: MultiDict[str, str]  # the query's and the form's
    folder: Path  # scratch space

    def take(self, name: str) -> MultiDict[str, str]:
        """Remove one field, and return it alone."""
        return MultiDict((name, value) for value in self.fields.poplist(name))

    def require_upload(self) -> Upload:
        if self.upload is None:
            raise Invalid(
                "no_file",
                "The request holds no file. Send it as the body (curl --data-binary @table.csv) "
                "or as the multipart part `file` (curl -F file=@table.csv).",
            )
        return self.upload


def _check_size(n_bytes: int) -> None:
    if n_bytes > service().limits.max_bytes:
        limit = service().settings.max_upload_mb
        raise TooLarge("file_too_large", f"A file may have {limit:g} MB (--max-upload-mb).")


class _Spool(io.BufferedWriter):
    """Writes a file within the limits on size and on free disk."""

    def __init__(self, path: Path) -> None:
        super().__init__(io.FileIO(path, "w"))
        self.n_bytes = 0
        self.hash = hashlib.sha256() if idempotency_key() else None

    def write(self, data: Any) -> int:
        before, self.n_bytes = self.n_bytes, self.n_bytes + len(data)
        _check_size(self.n_bytes)
        if before // ROOM_CHECK_BYTES != self.n_bytes // ROOM_CHECK_BYTES:
            service().store.files.require_room()
        if self.hash:
            self.hash.update(data)
        return super().write(data)


def is_multipart() -> bool:
    return request.mimetype == "multipart/form-data"


@contextmanager
def received(head: bytes = b"", *, is_kept: bool = True) -> Iterator[Received]:
    """The raw body, of which `head` has been read, or the multipart part `file`.

    A small file that is not to be kept may use the disk's reserve, so that predictions go on.
    """
    files, length = service().store.files, request.content_length or 0
    _check_size(length - is_multipart() * MAX_FIELD_BYTES)
    if is_kept or length > ROOM_CHECK_BYTES:
        files.require_room(length)
    with files.scratch() as folder:
        path, fields = folder / "upload", MultiDict(request.args)
        with _Spool(path) as spool:
            if is_multipart():
                filename = _read_multipart(spool, fields)
                has_file = filename is not None
            else:
                spool.write(head)
                while chunk := request.stream.read(CHUNK_BYTES):
                    spool.write(chunk)
                filename, has_file = None, spool.n_bytes > 0
        upload = Upload(path, filename or None) if has_file else None
        yield Received(upload, spool.hash.hexdigest() if spool.hash else None, fields, folder)


def _read_multipart(spool: _Spool, fields: MultiDict[str, str]) -> str | None:
    """Add the form's fields to `fields`, and return the file's name if there is a file."""
    unused = [spool]

    def destination(*_: Any, **__: Any) -> _Spool:
        if not unused:
            raise Invalid("invalid_request", "Send one file, as the part `file`.")
        return unused.pop()

    boundary = request.mimetype_params.get("boundary", "").encode()
    parser = MultiPartParser(
        destination, MAX_FIELD_BYTES, buffer_size=CHUNK_BYTES, max_form_parts=MAX_PARTS
    )
    try:
        form, files = parser.parse(request.stream, boundary, request.content_length)
    except ValueError:
        detail = "The multipart body is cut off, or does not match its Content-Type's boundary."
        raise Malformed("invalid_multipart", detail) from None
    except RequestEntityTooLarge:
        detail = f"A form may have {MAX_PARTS} fields of {MAX_FIELD_BYTES // MB} MB, and one file."
        raise TooLarge("request_too_large", detail) from None
    if "file" in form:
        raise Invalid(
            "no_file",
            "The part `file` is a text field, not a file. With curl, put @ before the path: "
            "-F file=@table.csv.",
        )
    for name in files.keys() - {"file"}:
        raise Invalid("invalid_request", f"The file's part must be `file`, not {name[:100]!r}.")
    fields.update(form)
    return (files["file"].filename or "")[:200] if files else None
