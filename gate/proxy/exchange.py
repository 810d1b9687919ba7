"""One proxied request, from the client's upload to its reply."""

import random
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import get_args

from aiohttp import ClientResponse

from audit.connection import StoreUnavailable
from gate.access.identity import identity_of
from gate.access.tokens import Tokens
from gate.http.admission import Admission
from gate.intake import parse_json, too_large
from gate.logs import describe, log
from gate.pipeline import new_id
from gate.proxy import headers
from gate.proxy.client import Client, HungUp
from gate.proxy.headers import Headers
from gate.proxy.judging import Judging, read
from gate.proxy.metrics import Outcome
from gate.proxy.reading import Json, Preset, Reader, Unreadable, Way
from gate.proxy.room import Held
from gate.proxy.settings import ProxyTable
from gate.proxy.upstream import Upstream, plain_path
from gate.proxy.wire import is_object
from gate.refusal import Refusal
from gate.settings import Settings
from gate.shadow.metrics import ShadowMetrics
from rules.assessment import Outcome as Verdict

ROOT = "/proxy"
_NO_CONTENT, _NOT_MODIFIED = 204, 304


@dataclass(frozen=True)
class Proxy:
    """What all of one process's exchanges share."""

    settings: Settings
    table: ProxyTable
    preset: Preset
    upstream: Upstream
    judging: Judging
    tokens: Tokens
    admission: Admission
    shadow_metrics: ShadowMetrics


class Exchange:
    """Raises Refusal, and then the client has had nothing of the response, unless it was being relayed."""

    def __init__(self, proxy: Proxy, client: Client) -> None:
        self._proxy = proxy
        self._client = client
        self._request = client.request
        self._path = self._request.scope["raw_path"].decode("latin-1").removeprefix(ROOT)
        self._held = Held(proxy.admission, proxy.table.max_response_bytes)

    async def run(self) -> Outcome:
        """Forwards the request, and answers it."""
        proxy = self._proxy
        way = self._way()
        policy = proxy.judging.policy_for(identity_of(self._request), proxy.table.policy)
        in_shadow = proxy.settings.policies[policy].mode == "shadow"
        if way == "refused" and not in_shadow:
            detail = "The gate cannot judge what this path returns, so it does not forward it (`pass_paths`)."
            raise Refusal("not_proxied", detail)
        await self._client.upload(proxy.settings.max_body_bytes)
        self._held.request_bytes = len(self._client.body)
        try:
            if in_shadow:
                return await self._shadow(way, policy)
            return await (self._enforce(policy) if way == "judged" else self._pass())
        finally:
            self._held.let_go()

    def _way(self) -> Way:
        if not self._request.scope["raw_path"].startswith(ROOT.encode()):
            raise Refusal("invalid_request", f"The path must start with `{ROOT}`, with no escapes in it.")
        path = plain_path(self._path)
        if any(path == passed.strip("/") for passed in self._proxy.table.pass_paths):
            return "passed"
        return self._proxy.preset.way(self._request.method, path)

    def _ask(self) -> tuple[Json, Reader]:
        settings, body = self._proxy.settings, self._client.body
        if not self._client.whole:
            raise too_large(settings)
        if self._request.headers.get("content-encoding", "identity").lower() != "identity":
            raise Refusal("invalid_request", "`Content-Encoding` is not supported. Send plain JSON.")
        asked = parse_json(body, settings, "the upstream takes") if body else dict(self._request.query_params)
        return self._proxy.preset.ask(asked)

    @asynccontextmanager
    async def _forward(self, *, whole: bool = False) -> AsyncIterator[ClientResponse]:
        proxy, client, scope = self._proxy, self._client, self._request.scope
        sent = headers.to_upstream(scope["headers"], proxy.tokens, whole=whole)
        body = client.body if client.whole else client.all_chunks()
        query = scope["query_string"].decode("latin-1")
        async with (
            client.waiting(proxy.table.timeout),
            proxy.upstream.call(self._request.method, self._path, query, sent, body) as response,
        ):
            yield response

    async def _pass(self) -> Outcome:
        async with self._forward() as response:
            if response.status != _NOT_MODIFIED:
                _refuse_redirect(response)
            await self._relay(response)
        return await self._relayed(response)

    async def _enforce(self, policy: str) -> Outcome:
        asked, reader = self._ask()
        self._proxy.judging.check(asked, policy)
        async with self._forward(whole=True) as response:
            _refuse_redirect(response)
            if _has_answer(response):
                async for chunk in response.content.iter_any():
                    self._held.add(chunk)
            else:
                await self._relay(response)
        if self._client.answered:
            return await self._relayed(response)
        return await self._judge(response, reader, policy)

    async def _judge(self, response: ClientResponse, reader: Reader, policy: str) -> Outcome:
        body = self._held.plain(_encoding(response))
        reading = await read(reader, body)
        decisions = await self._proxy.judging.decide(reading.cases, policy)
        fallbacks = [None if decision.deliver else decision.output for decision in decisions]
        withheld = any(fallback is not None for fallback in fallbacks)
        sent = headers.as_they_came(response.raw_headers)
        if reading.clean and not withheld:
            sent = headers.for_release(sent, inflated=bool(_encoding(response)))
        else:
            sent, body = headers.for_rebuilt(sent, streamed=not is_object(body)), reading.rebuild(fallbacks)
        if decisions:
            worst = max(decisions, key=lambda decision: get_args(Verdict).index(decision.decision))
            sent += [(headers.DECISION, worst.decision.encode()), (headers.DECISION_ID, worst.id.encode())]
        await self._client.start(response.status, [*sent, (b"content-length", b"%d" % len(body))])
        await self._client.write(body, more=False)
        if withheld or not decisions:
            return "withheld" if withheld else "tool_call"
        return "released" if reading.clean else "trimmed"

    async def _shadow(self, way: Way, policy: str) -> Outcome:
        promised = None
        # An SDK hangs up at a stream's last event, which can be before the upstream's last byte.
        with suppress(HungUp):
            async with self._forward() as response:
                if way == "judged" and _has_answer(response):
                    promised = self._draw()
                await self._relay(response, promised)
        if not self._client.answered:
            return "abandoned"
        outcome = await self._relayed(response)
        if promised:
            return await self._queue(response, policy, promised)
        return "unjudged" if way != "passed" and _has_answer(response) else outcome

    def _draw(self) -> str | None:
        """The id that the decision will have, unless `shadow_sample_rate` leaves it out."""
        if random.random() < self._proxy.settings.shadow_sample_rate:
            return new_id()
        self._proxy.shadow_metrics.count_drop("sampled_out")
        return None

    async def _queue(self, response: ClientResponse, policy: str, promised: str) -> Outcome:
        """The client has its reply, so nothing that fails here can touch it."""
        try:
            reading = await read(self._ask()[1], self._held.plain(_encoding(response)))
            if await self._proxy.judging.queue(reading.cases, policy, promised):
                return "shadowed" if reading.cases else "tool_call"
        except Refusal as refusal:
            log.warning("proxy_unjudged", id=promised, message=refusal.detail)
        except StoreUnavailable as error:
            log.error("store_unavailable", error=str(error))
        except Exception as error:
            log.error("proxy_unjudged", id=promised, **describe(error))
        return "unjudged"

    async def _relay(self, response: ClientResponse, promised: str | None = None) -> None:
        """Sends each part on as it comes. For a promised decision, it keeps a copy."""
        named: Headers = [(headers.DECISION_ID, promised.encode())] if promised else []
        await self._client.start(response.status, headers.as_they_came(response.raw_headers) + named)
        async for chunk in response.content.iter_any():
            if promised:
                self._held.add_if_room(chunk)
            await self._client.write(chunk, more=True)

    async def _relayed(self, response: ClientResponse) -> Outcome:
        await self._client.write(b"", more=False)
        return "upstream_error" if response.status >= 400 else "passed"


def _has_answer(response: ClientResponse) -> bool:
    return response.status < 300 and response.status != _NO_CONTENT


def _refuse_redirect(response: ClientResponse) -> None:
    """The client would follow it, and fetch its answer from beyond the gate."""
    if 300 <= response.status < 400:
        raise Unreadable(f"it is a redirect ({response.status}). Set `upstream` to where it leads")


def _encoding(response: ClientResponse) -> str:
    return ",".join(response.headers.getall("content-encoding", ())).strip().lower()
