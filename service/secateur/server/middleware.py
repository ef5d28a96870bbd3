"""What happens around every request: its id, the access check, its log line and its metrics."""

import asyncio
import itertools
import re
import secrets
from collections.abc import Awaitable
from time import perf_counter

from secateur.api.problems import render
from secateur.errors import Problem
from secateur.operations.service import Service
from secateur.server import access
from secateur.server.asgi import App, Message, Receive, Scope, Send, send_whole
from secateur.server.journal import Journal
from secateur.server.lifespan import lifespan

_CALLERS_ID = re.compile(rb"[\w.:=/+-]{1,128}")


class Middleware:
    """Adds `request_id`, `by_name`, `kind`, `ref` and `role` to the scope, and reads `route`."""

    def __init__(self, service: Service, app: App) -> None:
        self._service = service
        self._app = app
        self._journal = Journal(service.metrics)
        self._ids = map(f"{secrets.token_hex(6)}-{{:x}}".format, itertools.count(1))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await lifespan(self._service, receive, send, self._journal.flush)
            return
        started, status = perf_counter(), 499  # stays so if the caller leaves without an answer
        method, path = scope["method"], scope["path"]
        headers = scope["by_name"] = dict(scope["headers"])
        given = headers.get(b"x-request-id", b"")
        is_usable = given and _CALLERS_ID.fullmatch(given)
        request_id = scope["request_id"] = given.decode() if is_usable else next(self._ids)

        def send_marked(message: Message) -> Awaitable[None]:
            nonlocal status
            if "status" in message:
                status = message["status"]
                message["headers"].append((b"x-request-id", request_id.encode()))
            return send(message)

        kind, scope["ref"] = access.classify(method, path)
        scope["kind"] = kind
        try:
            access.refuse_cross_site(method, headers)
            if self._service.settings.no_auth:
                scope["role"] = access.local_role(headers)
            elif kind != access.PROBE:
                keyring = self._service.keyring
                if (roles := keyring.peek()) is None:
                    roles = await asyncio.to_thread(keyring.roles)
                scope["role"] = access.key_role(headers, roles, kind)
            await self._app(scope, receive, send_marked)
        except Problem as problem:
            code, pairs, body = render(problem, path)
            encoded = [(name.lower().encode(), value.encode()) for name, value in pairs]
            await send_whole(send_marked, code, encoded, body)
        finally:
            seconds = perf_counter() - started
            self._journal.record(request_id, method, path, scope.get("route"), status, seconds)
