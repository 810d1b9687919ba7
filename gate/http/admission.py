"""Takes a request on, or answers 503 before reading its body."""

import asyncio
import time

from litestar.middleware import ASGIMiddleware
from litestar.types import ASGIApp, Message, Receive, ReceiveMessage, Scope, Send

from gate.overload.metrics import OverloadMetrics
from gate.overload.refusals import Overloaded, too_slow
from gate.pipeline import ARRIVED, Pipeline
from gate.settings import Settings

_ALWAYS_ANSWERED = frozenset({"/healthz", "/readyz", "/metrics"})
_DECIDING = frozenset({"/v1/gate", "/v1/analyze"})
# The server buffers this much for any connection. Not counting it keeps stalled uploads of large bodies
# from shutting out requests of ordinary size.
_FREE_BYTES = 64 * 1024


class Admission(ASGIMiddleware):
    """One process's count of requests and of their bytes."""

    def __init__(self, settings: Settings, pipeline: Pipeline, metrics: OverloadMetrics) -> None:
        self.settings = settings
        self.metrics = metrics
        self.requests = 0
        self.bytes = 0
        self._pipeline = pipeline

    async def handle(self, scope: Scope, receive: Receive, send: Send, next_app: ASGIApp) -> None:
        """See `ASGIMiddleware.handle`."""
        if scope["path"] in _ALWAYS_ANSWERED:
            return await next_app(scope, receive, send)
        if scope["path"] in _DECIDING:
            self._pipeline.check_room()
        visit = _Visit(self, receive, send)
        announced = next((int(value) for name, value in scope["headers"] if name == b"content-length"), 0)
        # A body past its own limit is left for the 413: trying it again would not help.
        if announced <= self.settings.max_body_bytes:
            visit.check_bytes(announced)
        visit.take_place()
        try:
            await next_app(scope, visit.receive, visit.send)
        finally:
            visit.leave()


class _Visit:
    """One request. It holds a place only while the gate works on it, never while it waits for the client."""

    def __init__(self, admission: Admission, receive: Receive, send: Send) -> None:
        self._admission = admission
        self._receive = receive
        self._send = send
        self._upload_by = time.monotonic() + admission.settings.client_timeout
        self._placed = False
        self._received = 0
        self._charged = 0

    def check_bytes(self, size: int) -> int:
        """What a body of this size counts for. One that is alone always fits."""
        charge, others = max(0, size - _FREE_BYTES), self._admission.bytes - self._charged
        if charge and others and others + charge > self._admission.settings.max_in_flight_bytes:
            raise Overloaded("bytes")
        return charge

    def take_place(self) -> None:
        if self._admission.requests >= self._admission.settings.max_in_flight:
            raise Overloaded("requests")
        self._place(True)

    def leave(self) -> None:
        self._place(False)
        self._charge(0)

    async def receive(self) -> ReceiveMessage:
        self._place(False)
        try:
            async with asyncio.timeout(self._upload_by - time.monotonic()):
                message = await self._receive()
        except TimeoutError:
            self._admission.metrics.timeouts.labels("body").inc()
            raise too_slow("body", self._admission.settings.client_timeout) from None
        if message["type"] == "http.request":
            self._received += len(message["body"])
            self._charge(self.check_bytes(self._received))
            if not message["more_body"]:
                self.take_place()
                ARRIVED.set(time.monotonic())
        return message

    async def send(self, message: Message) -> None:
        self._place(False)
        await self._send(message)

    def _place(self, held: bool) -> None:
        if held != self._placed:
            self._placed = held
            self._admission.requests += 1 if held else -1
            self._admission.metrics.in_flight.set(self._admission.requests)

    def _charge(self, charge: int) -> None:
        self._admission.bytes += charge - self._charged
        self._charged = charge
