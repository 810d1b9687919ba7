"""Who is at the console. With no tokens nothing proves the name: it is typed once, and kept in a cookie."""

import re
from urllib.parse import quote

from litestar.datastructures import Cookie

from gate.access.identity import identity_if_any
from gate.console.web import WebRequest, cookie

_COOKIE = "gate_reviewer"
LONGEST_NAME = 64


def current_reviewer(request: WebRequest) -> str | None:
    """The name that reviews and labels are recorded under. No other function decides that."""
    if (identity := identity_if_any(request)) is None:
        return None
    return identity.name or clean_name(request.cookies.get(_COOKIE, ""))


def clean_name(typed: str) -> str | None:
    """One line of printable text, or None if it cannot be a name."""
    name = re.sub(r"\s+", " ", typed).strip()
    return name if 0 < len(name) <= LONGEST_NAME and name.isprintable() else None


def remember(request: WebRequest, name: str) -> Cookie:
    """The cookie that makes this browser that reviewer."""
    return cookie(request, _COOKIE, quote(name, safe=""))
