"""The routes."""

import html
import mimetypes
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.types import ASGIApp

from inkread.outputs.formats import Format
from inkread.outputs.result import one_line
from inkread.service import access, middleware, uploads
from inkread.service.handler import JobHandler
from inkread.service.messages import BUG
from inkread.service.metrics import Metrics
from inkread.service.options import Options, Problem, ReadingOptions, WritingOptions
from inkread.service.pool import ServicePool
from inkread.service.refusal import Refusal
from inkread.service.replies import PREVIEW_TYPE
from inkread.service.settings import ServiceSettings
from inkread.version import VERSION

STATIC = Path(__file__).with_name("static")
STATIC_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
REFUSALS = {
    400: "The form is damaged.",
    401: "The token is missing or wrong.",
    403: "Without a token, the request came under another host name or from another site.",
    408: "The upload is too slow.",
    413: "The upload is too large.",
    415: "The body is not a multipart form.",
    422: "An option is wrong, or the file or result cannot be read.",
    429: "The queue is full. Retry-After says how many seconds to wait.",
    500: "The fault is the service's: a bug, or a full disk.",
}
Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def make_app(settings: ServiceSettings, pool: ServicePool, metrics: Metrics) -> ASGIApp:
    # FastAPI's documentation pages load their scripts from another site.
    app = FastAPI(title="inkread", version=VERSION, docs_url=None, redoc_url=None)
    app.exception_handler(RequestValidationError)(_validation_error)
    app.exception_handler(Exception)(_internal_error)

    async def has_token(bearer: Bearer) -> None:
        access.check_token(bearer.credentials if bearer else None, settings.token or "")

    async def is_local(request: Request) -> None:
        access.check_local(request)

    guard = [Depends(has_token if settings.token else is_local)]
    media_types = [format.spec.media_type for format in Format]

    @app.post("/v1/read", dependencies=guard, **_openapi(uploads.TO_READ, *media_types))
    async def read(options: Annotated[Options, Query()]) -> Response:
        """Read an image or a PDF. If a streamed reply fails, the connection is broken off."""
        return JobHandler(options, pool, settings)

    @app.post("/v1/write", dependencies=guard, **_openapi(uploads.TO_WRITE, *media_types))
    async def write(options: Annotated[WritingOptions, Query()]) -> Response:
        """Write a stored result, with its corrections. Formats that show the pages need `file`."""
        return JobHandler(options, pool, settings)

    @app.post("/v1/preview", dependencies=guard, **_openapi(uploads.TO_READ, PREVIEW_TYPE))
    async def preview(options: Annotated[ReadingOptions, Query()]) -> Response:
        """A line per page, with a JPEG `picture` in Base64 and the `result`; or with a `detail`."""
        return JobHandler(options, pool, settings)

    @app.get("/healthz", responses={503: {"description": "No worker can be started."}})
    async def health() -> Response:
        if pool.is_healthy:
            return JSONResponse({"status": "ok"})
        return JSONResponse({"status": "no workers"}, 503)

    @app.get("/metrics", dependencies=guard, response_class=Response, responses=_refusals(401, 403))
    async def measurements() -> Response:
        """For Prometheus."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return HTMLResponse(_web_page())

    for suffix, media_type in STATIC_TYPES.items():  # the registry of Windows may say otherwise
        mimetypes.add_type(media_type, suffix)
    app.mount("/static", StaticFiles(directory=STATIC))
    measured = middleware.with_metrics(middleware.with_security_headers(app), metrics)
    return middleware.with_lingering_close(measured)


def _web_page() -> str:
    """index.html, with a download button for each format."""
    buttons = []
    for format in sorted(Format, key=lambda each: each.spec.menu_position):
        english, chinese = map(html.escape, format.spec.label)
        extension = format.spec.extensions[0]
        pixels = " data-pixels" * (format.spec.needs_source or format.spec.embeds_pictures)
        buttons.append(
            f'<button value="{format}" data-extension="{extension}"{pixels}>'
            f'<span data-en="{english}" data-zh="{chinese}"></span>'
            f"<small>{extension}</small></button>"
        )
    page = (STATIC / "index.html").read_text("utf-8")
    return page.replace("<!-- formats -->", "".join(buttons))


def _openapi(form: uploads.Form, *media_types: str) -> dict[str, Any]:
    result = {"description": "The result.", "content": {each: {} for each in media_types}}
    return {"responses": _refusals(*REFUSALS) | {200: result}, "openapi_extra": form.openapi}


def _refusals(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Problem, "description": REFUSALS[status]} for status in statuses}


async def _internal_error(_request: Request, _error: Exception) -> Response:
    """The error is raised again afterwards, so Uvicorn logs it and closes the connection."""
    refusal = Refusal(BUG, {"Connection": "close"})
    return JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)


async def _validation_error(_request: Request, error: RequestValidationError) -> Response:
    """Names the first invalid option. Unlike FastAPI's own reply, it does not echo the value."""
    first = error.errors()[0]
    cause = first.get("ctx", {}).get("error", first["msg"])
    if first["type"] == "extra_forbidden":
        cause = "there is no such option"
    return JSONResponse({"detail": one_line(": ".join(map(str, [*first["loc"][1:], cause])))}, 422)
