"""The stylesheet, the script and the icon, served from the package."""

import hashlib
from importlib.resources import files

from litestar import Response, get
from litestar.datastructures import CacheControlHeader
from litestar.exceptions import NotFoundException
from litestar.params import FromPath

from gate.access.guard import BEFORE_LOGIN
from gate.console.web import HEADERS, address

_TYPES = {"console.css": "text/css", "console.js": "text/javascript", "icon.svg": "image/svg+xml"}
_CONTENT = {name: (files("gate.console") / "static" / name).read_bytes() for name in _TYPES}
_VERSION = hashlib.sha256(b"".join(_CONTENT.values())).hexdigest()[:12]


def asset_address(name: str) -> str:
    """It changes with the content, so an upgrade is never met by a cached file."""
    return address(f"/static/{name}", v=_VERSION)


@get("/static/{name:str}", cache_control=CacheControlHeader(max_age=3600), opt=BEFORE_LOGIN)
async def asset(name: FromPath[str]) -> Response[bytes]:
    """One of the three files."""
    if name not in _CONTENT:
        raise NotFoundException
    return Response(_CONTENT[name], media_type=_TYPES[name], headers=HEADERS)
