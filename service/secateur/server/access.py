"""Who may call what. A route that is not listed here needs the admin role."""

import base64
import binascii
import re
from functools import lru_cache

from secateur.errors import Forbidden, Unauthorized
from secateur.operations.keys import ADMIN, digest
from secateur.server.asgi import Headers

# The kinds of request. Each has threads of its own, so that one kind cannot starve another.
PROBE, PREDICTION, MONITORING, OTHER = "probe", "prediction", "monitoring", "other"

_V2_MODEL = r"/v2/models/[^/]+(?:/versions/[^/]+)?"
_POSTS = re.compile(rf"(?:/v1/models/(?P<ref>[^/]+)/predict|{_V2_MODEL}/infer)/?")
_READS = re.compile(
    rf"(?P<{PROBE}>(?:/v2)?/health/(?:live|ready)/?)"
    rf"|(?P<{MONITORING}>/metrics|/v2|{_V2_MODEL}(?:/ready)?)/?"
)
_SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
_LOOPBACK = re.compile(rb"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?", re.IGNORECASE)
_FORWARDING = frozenset(
    b"forwarded via x-forwarded-for x-forwarded-host x-forwarded-proto x-real-ip".split()
)


def classify(method: str, path: str) -> tuple[str, str | None]:
    """A request's kind, and its model's reference if it is a /v1 prediction."""
    if method == "POST" and (match := _POSTS.fullmatch(path)):
        return PREDICTION, match["ref"]
    if method in ("GET", "HEAD") and (match := _READS.fullmatch(path)):
        return match.lastgroup or OTHER, None
    return OTHER, None


def is_loopback(host: bytes) -> bool:
    return _LOOPBACK.fullmatch(host) is not None


def refuse_cross_site(method: str, headers: Headers) -> None:
    """A browser sends its Basic password, and reaches loopback, on behalf of any site's page."""
    if (site := headers.get(b"sec-fetch-site")) is not None:
        is_foreign = site not in (b"same-origin", b"none")
    elif (origin := headers.get(b"origin")) is not None:
        is_foreign = origin.partition(b"://")[2].lower() != headers.get(b"host", b"-").lower()
    else:
        return
    if is_foreign and method not in _SAFE_METHODS:
        raise Forbidden("cross_site", "A page of another site may not write to this service.")


def local_role(headers: Headers) -> str:
    """The role under --no-auth, which is for callers on this machine alone."""
    if not is_loopback(headers.get(b"host", b"")) or not _FORWARDING.isdisjoint(headers):
        raise Forbidden(
            "not_local",
            "With --no-auth the service answers only requests sent straight to localhost. Start it "
            "without that option to serve other hosts or to sit behind a proxy.",
        )
    return ADMIN


def key_role(headers: Headers, roles: dict[bytes, str], kind: str) -> str:
    """The role of the request's key, which must allow this kind of request."""
    if not (presented := _digest_of(headers.get(b"authorization", b""))):
        raise Unauthorized(
            "key_required",
            "Send a key as `Authorization: Bearer KEY`, or as the password in a browser. The "
            "first one is in admin.key in the data directory.",
        )
    if (role := roles.get(presented)) is None:
        raise Unauthorized("invalid_key", "This key is unknown or has been revoked.")
    if kind == OTHER and role != ADMIN:
        raise Forbidden("admin_only", "This needs an admin key. A predict key may only predict.")
    return role


@lru_cache(maxsize=64)
def _digest_of(authorization: bytes) -> bytes | None:
    return digest(key) if (key := _key(authorization)) else None


def _key(authorization: bytes) -> bytes:
    scheme, _, credentials = authorization.partition(b" ")
    scheme = scheme.lower()
    if scheme == b"bearer":
        return credentials.strip()
    try:
        return base64.b64decode(credentials).partition(b":")[2] if scheme == b"basic" else b""
    except binascii.Error:
        return b""
