"""Answers small JSON predictions for loaded models on the event loop.

A thread and Flask cost several times what such a prediction does. This calls the operation that
the Flask route calls, and leaves every other request, and every failure, to that route.
"""

from functools import lru_cache
from urllib.parse import parse_qsl

import orjson
from werkzeug.datastructures import MultiDict

from secateur.api.parsing import load_query
from secateur.api.predict import ROW_OPTIONS
from secateur.operations.predict import predict_rows
from secateur.operations.service import Service
from secateur.operations.views import Json
from secateur.server.asgi import Receive, Scope, Send, send_whole
from secateur.server.bridge import Bridge, read_start
from secateur.settings import MB

ROUTE = "/v1/models/{ref}/predict"
MAX_ROWS, MAX_EXPLAINED_ROWS = 10_000, 100  # more would hold up the loop's other requests


class Front:
    def __init__(self, service: Service, bridge: Bridge) -> None:
        self._service = service
        self._bridge = bridge
        self._max_bytes = service.settings.max_json_mb * MB

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start, is_whole = await read_start(scope, receive)
        if is_whole and scope["ref"] and (answer := self._answer(scope, start)):
            scope["route"] = ROUTE
            await send_whole(send, 200, [(b"content-type", b"application/json")], answer)
        else:
            await self._bridge.run(scope, start, is_whole, receive, send)

    def _answer(self, scope: Scope, data: bytes) -> bytes | None:
        loaded = self._service.loaded.peek(scope["ref"])
        if loaded is None or len(data) > self._max_bytes:
            return None
        try:
            body, options = orjson.loads(data), _options(scope["query_string"])
            if len(body) == 1:
                rows = body["rows"]
            elif len(body) == 2 and type(body["columns"]) is list:
                rows = body["data"]
            else:
                return None
            most = MAX_EXPLAINED_ROWS if options.get("explain") else MAX_ROWS
            if type(rows) is not list or len(rows) > most:
                return None
            return predict_rows(self._service, loaded, body, **options)
        except Exception:
            return None


@lru_cache(maxsize=64)
def _options(query: bytes) -> Json:
    return load_query(ROW_OPTIONS, MultiDict(parse_qsl(query.decode(), keep_blank_values=True)))
