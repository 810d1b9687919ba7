"""The one server that the proxy calls."""

import re
from collections.abc import AsyncIterable, AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import unquote

import aiohttp
from yarl import URL

from gate.proxy.settings import ProxyTable
from gate.refusal import Refusal

_URL_PATH = re.compile(r"(/([\w.~!$&'()*+,=:@-]|%[0-9A-Fa-f]{2})+)*/?", re.ASCII)
# Some server takes each of these, once decoded, for a step up, a separator or the end of the path.
_AMBIGUOUS = re.compile(r"[/\\%;?#\x00-\x1f\x7f]|^[.\s]+$")
# Under the 5 s after which uvicorn and Node close an idle connection: a POST is not sent twice.
_IDLE_SECONDS = 4


def plain_path(raw: str) -> str:
    """The decoded path, with no slash at either end. Raises Refusal if it could leave the upstream's base."""
    segments = [unquote(segment) for segment in raw.strip("/").split("/")]
    if not _URL_PATH.fullmatch(raw) or any(map(_AMBIGUOUS.search, segments)):
        raise Refusal("invalid_request", "The path has an empty or dotted segment, or a hidden separator.")
    return "/".join(segments)


class Upstream:
    """Follows no redirect, keeps no cookie, and takes no proxy or password from the environment."""

    def __init__(self, table: ProxyTable) -> None:
        self._table = table
        self._base = URL(table.upstream)
        self._session: aiohttp.ClientSession | None = None

    @asynccontextmanager
    async def call(
        self,
        method: str,
        path: str,
        query: str,
        headers: list[tuple[str, str]],
        body: bytes | AsyncIterable[bytes],
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """The response, with its body unread and still compressed. `path` has passed `plain_path`."""
        try:
            async with self._open().request(
                method, self._url(path, query), headers=headers, data=body or None, allow_redirects=False
            ) as response:
                yield response
        except (aiohttp.ClientError, OSError) as error:
            # Its message holds the URL, whose query may hold a key.
            cause = type(error).__name__
            if isinstance(error, TimeoutError):
                raise too_late() from None
            detail = f"The upstream could not be reached, or broke off its response ({cause})."
            raise Refusal("upstream_unreachable", detail) from None

    async def aclose(self) -> None:
        """Closes its connections."""
        if self._session:
            await self._session.close()

    def _url(self, path: str, query: str) -> URL:
        base = self._base.raw_path
        if path:
            base = base.rstrip("/")
            # One SDK wants `/v1` in its base URL and the other does not, so people write it in both places.
            base = base.removesuffix("/v1") if path.startswith("/v1/") else base
        return URL.build(
            scheme=self._base.scheme,
            authority=self._base.raw_authority,
            path=base + path,
            query_string=query,
            encoded=True,
        )

    def _open(self) -> aiohttp.ClientSession:
        """Made on first use, since it needs the running loop. Admission bounds its connections."""
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=_IDLE_SECONDS),
            timeout=aiohttp.ClientTimeout(total=None, connect=self._table.connect_timeout),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            skip_auto_headers=("Accept", "Content-Type", "User-Agent"),
        )
        return self._session


def too_late() -> Refusal:
    """The refusal of an upstream that took too long."""
    return Refusal("upstream_timeout", "The upstream took too long (`timeout`, `connect_timeout`).")
