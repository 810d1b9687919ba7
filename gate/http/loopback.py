"""Keeps a gate with no access control to this machine.

Binding to loopback is not enough: a web page can post to it (a foreign Origin), or read it under a name
that resolves to 127.0.0.1 (a foreign Host).
"""

import ipaddress
import re
from typing import Any

from litestar.connection import ASGIConnection
from litestar.handlers import BaseRouteHandler

from gate.refusal import Refusal

_HOST_HEADER = re.compile(r"(?:\[(?P<v6>[^\]]+)\]|(?P<name>[^:]+))(?::\d+)?")


def is_loopback(host: str) -> bool:
    """Whether a name or an address can only mean this machine."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


async def only_this_machine(
    connection: ASGIConnection[Any, Any, Any, Any], handler: BaseRouteHandler
) -> None:
    """A guard for every route that is not marked `open`."""
    if handler.opt.get("open"):
        return
    host = connection.headers.get("host", "localhost").lower()
    parts = _HOST_HEADER.fullmatch(host)
    if not parts or not is_loopback(parts["v6"] or parts["name"]):
        raise Refusal("foreign_origin", "The `Host` header must be localhost or a loopback address.")
    if connection.headers.get("origin", f"http://{host}").lower() != f"http://{host}":
        raise Refusal("foreign_origin", "The `Origin` header must be the gate's own, or absent.")
