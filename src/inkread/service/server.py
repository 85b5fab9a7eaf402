"""Runs the service until a signal ends it."""

import asyncio
import logging
import signal
from typing import Any

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from inkread.core.errors import InkreadError
from inkread.service.app import make_app
from inkread.service.jobs import STOP_SIGNALS
from inkread.service.metrics import Metrics
from inkread.service.pool import ServicePool
from inkread.service.settings import ServiceSettings

IDLE_TIMEOUT = 30  # seconds that a connection may go without an active request

log = logging.getLogger(__name__)


def serve(settings: ServiceSettings) -> None:
    """A signal stops it once the admitted requests are answered; a second Ctrl+C does at once."""
    asyncio.run(_serve(settings))


async def _serve(settings: ServiceSettings) -> None:
    metrics = Metrics()
    pool = ServicePool(settings, metrics)
    config = uvicorn.Config(
        make_app(settings, pool, metrics),
        settings.host,
        settings.port,
        http=_IdleTimeoutProtocol,
        ws="none",
        lifespan="off",  # or FastAPI would set up telemetry from environment variables
        log_config=None,
        log_level="warning",
        access_log=False,
        server_header=False,
        timeout_keep_alive=IDLE_TIMEOUT,
    )
    async with pool.running():
        for each in STOP_SIGNALS:  # Uvicorn raises it again after draining
            signal.signal(each, lambda *_: None)
        try:
            await _Server(config).serve()
        except SystemExit:  # it has logged the cause
            raise InkreadError(f"cannot listen on {settings.host}, port {settings.port}") from None


class _Server(uvicorn.Server):
    """This and `_IdleTimeoutProtocol` use Uvicorn's internals, so its version is bounded."""

    async def startup(self, sockets: Any = None) -> None:
        await super().startup(sockets)
        host, port = self.servers[0].sockets[0].getsockname()[:2]
        log.info("listening on http://%s:%d", f"[{host}]" if ":" in host else host, port)

    async def shutdown(self, sockets: Any = None) -> None:
        draining = asyncio.create_task(super().shutdown(sockets))
        while not draining.done():
            await asyncio.wait([draining], timeout=0.1)
            if self.force_exit:  # after a second Ctrl+C, Uvicorn still waits for them to close
                for connection in list(self.server_state.connections):
                    connection.transport.abort()
        draining.result()
        await asyncio.gather(*self.server_state.tasks)  # if cancelled, each would log a traceback


class _IdleTimeoutProtocol(H11Protocol):
    """Closes idle connections. Uvicorn would wait forever for headers, or for a client to read."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._timer = self.loop.call_later(IDLE_TIMEOUT, self._check, None)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def _check(self, finished_before: object) -> None:
        finished = not self.cycle or self.cycle.response_complete or self.transport.is_closing()
        if finished and self.cycle is finished_before:
            self.transport.abort()
        else:
            self._timer = self.loop.call_later(
                IDLE_TIMEOUT, self._check, self.cycle if finished else None
            )
