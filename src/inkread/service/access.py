"""Access control: clients need the token or, if none is set, must be on this machine."""

import re
import secrets
from ipaddress import ip_address

from fastapi import HTTPException, Request


def is_loopback(host: str) -> bool:
    """Other names are not looked up: their owner could point them here."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def check_token(given: str | None, token: str) -> None:
    if given is None or not secrets.compare_digest(given.encode(), token.encode()):
        problem = "the token is wrong" if given else "send `Authorization: Bearer TOKEN`"
        raise HTTPException(401, problem, {"WWW-Authenticate": "Bearer"})


def check_local(request: Request) -> None:
    """Blocks cross-site requests and DNS rebinding, which any web site could use to get here."""
    host, origin = request.headers.get("host", ""), request.headers.get("origin")
    if not is_loopback(re.sub(r":\d+$", "", host).strip("[]")):
        raise HTTPException(403, "without a token, the service answers only as localhost")
    if origin not in (None, f"http://{host}"):
        raise HTTPException(403, "without a token, other web sites may not use the service")
