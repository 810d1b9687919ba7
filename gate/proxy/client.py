"""The client's side of one proxied request: its upload, its hanging up and its reply."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from litestar import Request
from litestar.exceptions import InternalServerException
from litestar.middleware import ASGIMiddleware
from litestar.types import ASGIApp, Receive, Scope, Send

from gate.proxy.headers import Headers
from gate.proxy.upstream import too_late
from gate.refusal import Refusal

_UNTIMED = "untimed_receive"


class HungUp(Exception):
    """The client has gone."""


class BeforeAdmission(ASGIMiddleware):
    """Keeps the server's own `receive`. Admission's takes any wait on it for a slow upload."""

    async def handle(self, scope: Scope, receive: Receive, send: Send, next_app: ASGIApp) -> None:
        """See `ASGIMiddleware.handle`."""
        scope["state"][_UNTIMED] = receive
        await next_app(scope, receive, send)


class Client:
    """`body` is the upload, or only its start where `whole` is false."""

    def __init__(self, request: Request[Any, Any, Any], send: Send) -> None:
        self.request = request
        self.body = b""
        self.whole = False
        self.answered = False
        self._chunks = request.stream()
        self._send = send
        self._gone = False

    async def upload(self, most: int) -> None:
        """Reads until the body ends or is past `most`."""
        body = bytearray()
        try:
            while len(body) <= most and not self.whole:
                chunk = await anext(self._chunks, None)
                body += chunk or b""
                self.whole = chunk is None
        except InternalServerException:
            raise Refusal("invalid_request", "The connection closed before the body ended.") from None
        self.body = bytes(body)

    async def all_chunks(self) -> AsyncIterator[bytes]:
        """A body that is not `whole`, as it arrives."""
        yield self.body
        async for chunk in self._chunks:
            yield chunk

    @asynccontextmanager
    async def waiting(self, seconds: float) -> AsyncIterator[None]:
        """Ends the block when time is up or the client hangs up, so that the upstream stops generating."""
        try:
            async with asyncio.timeout(seconds) as limit:
                watcher = asyncio.create_task(self._watch(limit))
                try:
                    yield
                finally:
                    watcher.cancel()
        except TimeoutError:
            raise HungUp if self._gone else too_late() from None

    async def start(self, status: int, headers: Headers) -> None:
        """Sends the head of the reply."""
        self.answered = True
        await self._send({"type": "http.response.start", "status": status, "headers": headers})

    async def write(self, body: bytes, *, more: bool) -> None:
        """Sends a part of the reply's body."""
        await self._send({"type": "http.response.body", "body": body, "more_body": more})

    async def _watch(self, limit: asyncio.Timeout) -> None:
        if self.whole:
            await self.request.scope["state"][_UNTIMED]()
            self._gone = True
            if not limit.expired():
                limit.reschedule(0)
