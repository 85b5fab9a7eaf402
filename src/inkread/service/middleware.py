"""ASGI middleware: security headers, metrics, and a lingering close."""

import asyncio
import logging
import time
from contextlib import suppress

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from inkread.service.metrics import Metrics

CLIENT_LEFT = 499  # as in nginx
LINGER = 5  # seconds
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
HEADERS = [(b"content-security-policy", POLICY.encode()), (b"x-content-type-options", b"nosniff")]

log = logging.getLogger(__name__)


def with_security_headers(app: ASGIApp) -> ASGIApp:
    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = dict(message["headers"])
                headers.setdefault(b"cache-control", b"no-cache")  # an update changes the page
                message["headers"] = [*headers.items(), *HEADERS]
            await send(message)

        await app(scope, receive, with_headers)

    return serve


def with_metrics(app: ASGIApp, metrics: Metrics) -> ASGIApp:
    """Only the route is recorded: queries and file names can be private, and are unbounded."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), CLIENT_LEFT

        async def recording_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await app(scope, receive, recording_status)
        finally:
            seconds = time.perf_counter() - started
            route = getattr(scope.get("route"), "path", "other")
            metrics.requests.labels(route, status).inc()
            metrics.seconds.labels(route).observe(seconds)
            if scope["method"] == "POST":
                log.info("POST %s %d %.2f s", route, status, seconds)

    return serve


def with_lingering_close(app: ASGIApp) -> ASGIApp:
    """After an early refusal, reads and discards the rest of the upload before closing.

    Most clients look for a reply only once they have sent everything, and would get a reset.
    """

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        unread = scope["method"] == "POST"

        async def reading() -> Message:
            nonlocal unread
            message = await receive()
            unread = message.get("more_body", False)
            return message

        async def sending(message: Message) -> None:
            if unread and message["type"] == "http.response.body" and not message.get("more_body"):
                await send({**message, "more_body": True})
                with suppress(TimeoutError):
                    async with asyncio.timeout(LINGER):
                        while unread:
                            await reading()
                message = {"type": "http.response.body"}
            await send(message)

        await app(scope, reading, sending)

    return serve
