"""What the service tells a caller: problems that stop a request, and notes that do not."""

from collections.abc import Iterable
from difflib import get_close_matches
from http import HTTPStatus
from typing import Any, TypedDict


class Problem(Exception):
    """A failure that the caller can act on.

    `code` is stable; `detail` says what is wrong, where, and what would work. `extra` becomes
    further members of the RFC 9457 body.
    """

    status = 500

    def __init__(self, code: str, detail: str, **extra: Any) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail
        self.extra = extra

    def __str__(self) -> str:
        return self.detail

    def body(self) -> dict[str, Any]:
        """The RFC 9457 form, as it is sent to a caller or stored on a failed job."""
        return {
            "type": "about:blank",
            "title": HTTPStatus(self.status).phrase,
            "status": self.status,
            "code": self.code,
            "detail": self.detail,
            **self.extra,
        }


class Malformed(Problem):
    status = 400


class Unauthorized(Problem):
    status = 401


class Forbidden(Problem):
    status = 403


class NotFound(Problem):
    status = 404


class Conflict(Problem):
    status = 409


class TooLarge(Problem):
    status = 413


class Invalid(Problem):
    status = 422


class Busy(Problem):
    status = 429


class Unavailable(Problem):
    status = 503


class StorageFull(Problem):
    status = 507


class Note(TypedDict):
    """Something that the service decided or suspects."""

    code: str
    message: str
    column: str | None


def note(code: str, message: str, column: str | None = None) -> Note:
    return {"code": code, "message": message, "column": column}


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence, with a leading space, that offers the nearest known name; or nothing."""
    nearest = get_close_matches(name, list(known), n=1)
    return f" Did you mean {nearest[0]!r}?" if nearest else ""
