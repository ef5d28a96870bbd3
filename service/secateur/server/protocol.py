"""uvicorn's HTTP protocol, with fewer system calls, a lingering close, and no upgrades."""

import asyncio
import sys
from collections.abc import Callable
from typing import Any

from httptools import HttpParserUpgrade, HttpRequestParser
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

LINGER_SECONDS = 30


class _Gathering:
    """A transport that sends all that one turn of the event loop wrote in one system call.

    uvicorn writes an answer's head and body apart, and a send costs as much as a prediction.
    """

    def __init__(self, transport: asyncio.Transport, answered_early: Callable[[], bool]) -> None:
        self._transport, self._answered_early = transport, answered_early
        self._lingers = False
        self._call_soon = asyncio.get_running_loop().call_soon
        self._parts: list[bytes] = []
        self.is_closing = transport.is_closing

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        if not self._parts:
            self._call_soon(self._send)
        self._parts.append(data)

    def _send(self) -> None:
        parts, self._parts = self._parts, []
        if parts and not (self._lingers or self.is_closing()):
            self._transport.write(b"".join(parts))

    def close(self) -> None:
        """A client that is still sending would lose a refusal to the reset, so it may finish."""
        self._send()
        if self._lingers or self.is_closing() or not self._answered_early():
            self._transport.close()
            return
        self._lingers = True
        self._transport.write_eof()
        asyncio.get_running_loop().call_later(LINGER_SECONDS, self._transport.close)


class Protocol(HttpToolsProtocol):
    """Java's client and `curl --http2` offer HTTP/2 on ordinary requests.

    The parser stops after such a request's headers, and uvicorn goes on as if it had no body. Here
    the request is parsed again without the offer.
    """

    def connection_made(self, transport: Any) -> None:
        super().connection_made(_Gathering(transport, self._answered_early))  # type: ignore[arg-type]

    def _answered_early(self) -> bool:
        cycle = self.cycle
        return bool(cycle and cycle.response_complete and cycle.more_body and not cycle.keep_alive)

    def _should_upgrade(self) -> bool:
        return self._get_upgrade() is not None

    def data_received(self, data: bytes) -> None:
        self._latest = data
        super().data_received(data)
        self._latest = b""

    def handle_websocket_upgrade(self) -> None:
        stop = sys.exception()
        assert isinstance(stop, HttpParserUpgrade)
        version = self.parser.get_http_version().encode()
        lines = [b"%s %s HTTP/%s" % (self.parser.get_method(), self.url, version)]
        lines += [b"%s: %s" % header for header in self.headers if header[0] != b"upgrade"]
        self.parser = HttpRequestParser(self)
        self.data_received(b"\r\n".join([*lines, b"", self._latest[stop.args[0] :]]))
