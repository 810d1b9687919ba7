"""What uvicorn leaves unbounded: the number of connections, the size of headers, and a client's time."""

import asyncio
import time
from contextlib import suppress
from typing import Any, Literal

from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol, RequestResponseCycle

from gate.http.problems import MEDIA_TYPE, as_problem
from gate.overload.metrics import OverloadMetrics
from gate.overload.refusals import Overloaded, too_slow
from gate.overload.settings import OverloadSettings
from gate.refusal import Refusal

Awaited = Literal["request", "headers", "body", "hang_up"]

_MOST_URL_BYTES = 16 * 1024
_MOST_HEADER_BYTES = 64 * 1024
_MOST_HEADERS = 200
_MOST_PIPELINED = 64
_SWEEP_SECONDS = 0.2
# For a client to read a refusal, or at shutdown to send the request that it has just connected for.
_GRACE_SECONDS = 1.0


class Connections:
    """The connections of one process. Calling it makes uvicorn's protocol for a new one."""

    def __init__(self, settings: OverloadSettings, most: int) -> None:
        self.settings = settings
        self.most = most
        self.metrics: OverloadMetrics | None = None
        self.open: set[Connection] = set()
        # Those on which it is the client's turn, the longest wait first.
        self.waiting: dict[Connection, None] = {}
        self._sweeping = False

    def __call__(self, **arguments: Any) -> "Connection":
        if not self._sweeping:
            self._sweeping = True
            self._sweep()
        return Connection(self, **arguments)

    def make_room(self) -> bool:
        """Closes the connection that has waited longest for its client, if the limit is reached."""
        if len(self.open) >= self.most:
            oldest = next((one for one in self.waiting if not one.transport.get_write_buffer_size()), None)
            if oldest is None:
                return False
            oldest.drop()
        return True

    def _sweep(self) -> None:
        asyncio.get_running_loop().call_later(_SWEEP_SECONDS, self._sweep)
        now = time.monotonic()
        for connection in list(self.open):
            connection.check_time(now)


class Connection(HttpToolsProtocol):
    """Knows what it is waiting for from its client, and until when."""

    def __init__(self, all_: Connections, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._all = all_
        self._timeout = all_.settings.client_timeout
        self._awaited: Awaited | None = None
        self._due = self._reply_due = float("inf")
        self._running: RequestResponseCycle | None = None
        self._unparsed = 0
        self._closes_after_body = False
        self._refusal = Refusal("invalid_request", "The request is not valid HTTP/1.1.")

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        room = self._all.make_room()
        self._all.open.add(self)
        self._await("request", self._timeout)
        if not room:
            self._refuse(Overloaded("connections"))

    def connection_lost(self, exc: Exception | None) -> None:
        self._forget()
        super().connection_lost(exc)
        # uvicorn tells only the last request of a pipeline, not the one that is being answered.
        if self._running and not self._running.response_complete:
            self._running.disconnected = True

    def data_received(self, data: bytes) -> None:
        if self._awaited == "hang_up":
            return
        # The parser keeps a header to itself until it ends, so one that never does is seen only here.
        self._unparsed += len(data)
        super().data_received(data)
        if self._unparsed > _MOST_HEADER_BYTES:
            self._refuse(_large_headers())

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._await("headers", self._timeout)

    def on_url(self, url: bytes) -> None:
        super().on_url(url)
        if len(self.url) > _MOST_URL_BYTES:
            self._stop_parsing(Refusal("uri_too_long", f"The URL is over {_MOST_URL_BYTES} bytes."))

    def on_header(self, name: bytes, value: bytes) -> None:
        super().on_header(name, value)
        if len(self.headers) > _MOST_HEADERS:
            self._stop_parsing(_large_headers())

    def on_headers_complete(self) -> None:
        if sum(len(name) + len(value) for name, value in self.headers) > _MOST_HEADER_BYTES:
            self._stop_parsing(_large_headers())
        if len(self.pipeline) >= _MOST_PIPELINED:
            self._stop_parsing(Refusal("over_limit", f"Over {_MOST_PIPELINED} requests are pipelined."))
        super().on_headers_complete()
        # Closing while a refused body is still on its way would reset the connection, and lose the refusal.
        self._closes_after_body, self.cycle.keep_alive = not self.cycle.keep_alive, True
        self._unparsed = 0
        self._await("body", self._timeout)

    def on_body(self, body: bytes) -> None:
        self._unparsed = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        super().on_message_complete()
        self._unparsed = 0
        self._await(None)
        if self._closes_after_body:
            self.cycle.keep_alive = False
        if self.cycle.response_complete:
            self._rest()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        # `check_time` keeps the idle time: uvicorn's timer is stopped for good by any stray byte.
        self._unset_keepalive_if_required()
        self._reply_due = time.monotonic() + self._timeout
        if self._awaited is None and self.cycle.response_complete:
            self._rest()

    def send_400_response(self, msg: str) -> None:
        self._refuse(self._refusal)

    def shutdown(self) -> None:
        if self._awaited in ("request", "headers") and self.cycle is None:
            self.deadline = time.monotonic()
            self._due = min(self._due, self.deadline + _GRACE_SECONDS)
        else:
            super().shutdown()

    def check_time(self, now: float) -> None:
        """Ends the connection if its client is late."""
        if self.transport.get_write_buffer_size():
            if now > self._reply_due:
                self._count("reply")
                self.drop()
            return
        # A relayed stream can run for minutes, so its reader is late only from when it was last up to date.
        self._reply_due = now + self._timeout
        if now > self._due and not self._answering():
            if self._awaited == "headers":
                self._count("headers")
                self._refuse(too_slow("headers", self._timeout))
            else:
                self.drop()

    def drop(self) -> None:
        """Closes now. `transport.close` would wait for the client to read."""
        self._forget()
        self.transport.abort()

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:
        self._running = cycle
        super()._start_asgi_task(cycle, app)

    def _answering(self) -> bool:
        """While the application has the request, it times the body itself."""
        return bool(self.cycle and not self.cycle.response_complete and not self.cycle.disconnected)

    def _rest(self) -> None:
        if self.cycle.keep_alive:
            self._await("request", self._all.settings.idle_timeout)
        else:
            self.transport.close()

    def _await(self, awaited: Awaited | None, seconds: float = float("inf")) -> None:
        self._awaited, self._due = awaited, time.monotonic() + seconds
        self._all.waiting.pop(self, None)
        if awaited and self in self._all.open:
            self._all.waiting[self] = None

    def _forget(self) -> None:
        self._all.open.discard(self)
        self._await(None)

    def _stop_parsing(self, refusal: Refusal) -> None:
        """An exception in a callback stops the parser, and uvicorn then calls `send_400_response`."""
        self._refusal = refusal
        raise ValueError(refusal.code)

    def _refuse(self, refusal: Refusal) -> None:
        """Answers without the application, then discards what the client still sends."""
        self._unparsed = 0
        answered = self._awaited == "body" and self.cycle.response_started
        if self.pipeline or answered or (self._awaited != "body" and self._answering()):
            # Another reply is due first, or has gone out, and this one would be taken for it.
            self.drop()
            self._awaited = "hang_up"
            return
        if self._answering():
            self.cycle.disconnected, self.cycle.waiting_for_100_continue = True, False
            self.cycle.message_event.set()
        if self._all.metrics:
            self._all.metrics.count_refusal(refusal)
        self._await("hang_up", _GRACE_SECONDS)
        if not self.transport.is_closing():
            self.transport.write(_reply(refusal))
            with suppress(OSError):
                self.transport.write_eof()

    def _count(self, phase: str) -> None:
        if self._all.metrics:
            self._all.metrics.timeouts.labels(phase).inc()


def _large_headers() -> Refusal:
    detail = f"The headers are over {_MOST_HEADER_BYTES} bytes, or over {_MOST_HEADERS} in number."
    return Refusal("headers_too_large", detail)


def _reply(refusal: Refusal) -> bytes:
    problem = as_problem(refusal)
    body = problem.model_dump_json().encode()
    headers = f"content-type: {MEDIA_TYPE}\r\ncontent-length: {len(body)}\r\nconnection: close\r\n"
    if isinstance(refusal, Overloaded):
        headers += "retry-after: 1\r\n"
    return STATUS_LINE[problem.status] + f"{headers}\r\n".encode() + body
