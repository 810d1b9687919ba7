"""Keeps a gate with no tokens to this machine.

Binding to loopback is not enough: a web page can post to it (a foreign Origin), or read it under a name
that resolves to 127.0.0.1 (a foreign Host).
"""

import ipaddress
import re
from typing import Any

from litestar.connection import ASGIConnection

from gate.errors import SetupError
from gate.refusal import Refusal
from gate.settings import Settings

_HOST_HEADER = re.compile(r"(?:\[(?P<v6>[^\]]+)\]|(?P<name>[^:]+))(?::\d+)?")


def is_loopback(host: str) -> bool:
    """Whether a name or an address can only mean this machine."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def check_host(host: str, settings: Settings) -> None:
    """Raises SetupError unless the gate may listen there."""
    if not settings.has_tokens and not is_loopback(host):
        raise SetupError(
            f"Refusing to listen on {host}: with no tokens the gate has no access control. Set one, as with "
            "GATE_ADMIN_TOKEN=$(openssl rand -hex 32), or use 127.0.0.1, ::1 or localhost."
        )


def only_this_machine(connection: ASGIConnection[Any, Any, Any, Any]) -> None:
    """Refuses a request that a foreign web page could have made."""
    host = connection.headers.get("host", "localhost").lower()
    parts = _HOST_HEADER.fullmatch(host)
    if not parts or not is_loopback(parts["v6"] or parts["name"]):
        raise Refusal("foreign_origin", "The `Host` header must be localhost or a loopback address.")
    if connection.headers.get("origin", f"http://{host}").lower() != f"http://{host}":
        raise Refusal("foreign_origin", "The `Origin` header must be the gate's own, or absent.")
