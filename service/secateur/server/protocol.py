"""uvicorn's HTTP protocol, made to decline an upgrade without losing the request's body."""

import sys

from httptools import HttpParserUpgrade, HttpRequestParser
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol


class Protocol(HttpToolsProtocol):
    """Java's client and `curl --http2` offer HTTP/2 on ordinary requests.

    The parser stops after such a request's headers, and uvicorn goes on as if it had no body. Here
    the request is parsed again without the offer.
    """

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
