"""`inkread serve`."""

import logging
import re
from collections.abc import Callable
from typing import Any

import click

from inkread.cli import options
from inkread.system.cores import processes_for, usable_cores
from inkread.system.extras import needing_extra


def _checked_token(_context: object, _option: object, token: str | None) -> str | None:
    if token is not None and not re.fullmatch("[!-~]+", token):
        raise click.BadParameter("give ASCII letters, digits or signs, without spaces")
    return token


def _limit(
    *names: str, default: int, metavar: str, help: str, least: int = 1
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    kind, help = click.IntRange(min=least), f"{help}; {default} by default."
    return click.option(*names, type=kind, default=default, metavar=metavar, help=help)


@click.command("serve")
@click.option("--host", default="127.0.0.1", help="Loopback by default; any other needs a token.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, help="8000 by default.")
@click.option(
    "--token",
    envvar="INKREAD_TOKEN",
    show_envvar=True,
    callback=_checked_token,
    help="What clients must send as their bearer token.",
)
@options.threads
@options.count_option("--workers", help="Processes; one per core by default.")
@_limit("--queue", default=64, least=0, metavar="N", help="Requests that may wait")
@_limit("--max-upload", "upload_megabytes", default=200, metavar="MB", help="The largest upload")
@_limit("--timeout", "seconds", default=600, metavar="SECONDS", help="To upload, wait or read")
@options.device
@options.model
@options.lexicon
def command(threads: int | None, workers: int | None, **given: Any) -> None:
    """Read over HTTP, and in a web page. Needs the `serve` extra."""
    with needing_extra("serve", "serve"):
        from inkread.service.access import is_loopback
        from inkread.service.server import serve
        from inkread.service.settings import ServiceSettings

    if not given["token"] and not is_loopback(given["host"]):
        raise click.UsageError("--host is not loopback, so give --token or set INKREAD_TOKEN")
    logging.basicConfig(format="%(asctime)s inkread: %(message)s")
    logging.getLogger("inkread").setLevel(logging.INFO)
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # it quotes damaged forms
    given["reader"] = {name: given.pop(name) for name in ("model", "device", "lexicon")}
    threads = threads or usable_cores()
    workers = workers or processes_for(given["reader"]["device"], threads)
    serve(ServiceSettings(threads=threads, workers=workers, **given))
