"""Hands requests to Flask, on threads set apart for each kind of request."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from a2wsgi import WSGIMiddleware
from flask import Flask

from secateur.errors import Malformed
from secateur.server.asgi import Message, Receive, Scope, Send
from secateur.settings import MB

START_BYTES = MB  # a body up to this size is read before a thread is taken
FAST_BYTES = MB // 16
SILENCE_SECONDS = 60
THREADS, THREADS_THAT_WAIT = 32, 1024  # started as they are needed


async def _next_part(receive: Receive) -> Message:
    """Raises if the caller has gone or fallen silent, which must not pass for the body's end."""
    try:
        async with asyncio.timeout(SILENCE_SECONDS):
            message = await receive()
    except TimeoutError:
        message = {}
    if "body" not in message:
        raise _broken_off()
    return message


def _broken_off() -> Malformed:
    return Malformed("incomplete_request", "The request was broken off before its body's end.")


async def read_start(scope: Scope, receive: Receive) -> tuple[bytes, bool]:
    """The body if it is small, or else its start; and whether that is all of it."""
    # Reading would tell a client that waits for "100 Continue" to send what may yet be refused.
    if int(scope["by_name"].get(b"content-length", 0)) > START_BYTES:
        return b"", False
    # A timer would add a tenth to the cost of a prediction.
    message = await (receive() if scope["ref"] else _next_part(receive))
    if "body" not in message:
        raise _broken_off()
    if not message["more_body"]:
        return message["body"], True
    message = await _filled(message, receive)
    return message["body"], not message["more_body"]


async def _filled(message: Message, receive: Receive) -> Message:
    """Joined with the parts that follow, to just over `START_BYTES`."""
    parts, n_bytes = [message["body"]], len(message["body"])
    while message["more_body"] and n_bytes <= START_BYTES:
        message = await _next_part(receive)
        parts.append(message["body"])
        n_bytes += len(parts[-1])
    return message | {"body": b"".join(parts)}


class Bridge:
    def __init__(self, app: Flask) -> None:
        def wsgi(environ: Any, start_response: Any) -> Iterable[bytes]:
            environ["wsgi.input_terminated"] = True  # or Flask reads a chunked body as empty
            return app(environ, start_response)

        self._prompt: dict[str, Any] = defaultdict(lambda: WSGIMiddleware(wsgi, THREADS))
        self._slow: dict[str, Any] = defaultdict(lambda: WSGIMiddleware(wsgi, THREADS_THAT_WAIT))

    async def run(
        self, scope: Scope, start: bytes, is_whole: bool, receive: Receive, send: Send
    ) -> None:
        """Serve a request of whose body `start` has been read."""
        unread = [{"type": "http.request", "body": start, "more_body": not is_whole}]

        async def receive_again() -> Message:
            if unread:
                return unread.pop()
            message = await _next_part(receive)
            is_fast = len(message["body"]) >= FAST_BYTES  # waking the thread would slow it down
            return await _filled(message, receive) if is_fast else message

        is_slow = not is_whole or b"wait=" in scope["query_string"]
        await (self._slow if is_slow else self._prompt)[scope["kind"]](scope, receive_again, send)
