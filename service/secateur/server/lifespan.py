"""A web worker's start, its sweeps and its end."""

import asyncio
import signal
from collections.abc import Callable
from typing import Any

from secateur.logs import log_exception
from secateur.operations.service import Service
from secateur.server.asgi import Receive, Send

SWEEP_SECONDS = 60


async def lifespan(
    service: Service, receive: Receive, send: Send, at_end: Callable[[], None]
) -> None:
    await receive()
    _drain_on_sigterm(service)
    sweeping = asyncio.create_task(_sweep(service))
    await send({"type": "lifespan.startup.complete"})
    await receive()
    sweeping.cancel()
    at_end()
    service.close()
    await send({"type": "lifespan.shutdown.complete"})


def _drain_on_sigterm(service: Service) -> None:
    """The server waits for open requests before it says that it is ending: too late for a wait."""
    servers_own: Any = signal.getsignal(signal.SIGTERM)

    def drain(*arguments: Any) -> None:
        service.draining = True
        servers_own(*arguments)

    signal.signal(signal.SIGTERM, drain)


async def _sweep(service: Service) -> None:
    while True:
        try:
            await asyncio.to_thread(service.store.sweep)
        except Exception:
            log_exception("sweep failed")
        await asyncio.sleep(SWEEP_SECONDS)
