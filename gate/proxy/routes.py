"""`/proxy`, under which the upstream's paths lie."""

from typing import Any

from litestar import Request, Response, Router, route
from litestar.types import ASGIApp, Receive, Scope, Send

from gate.access.guard import allow
from gate.access.tokens import Tokens
from gate.errors import SetupError
from gate.http.admission import Admission
from gate.http.problems import answer_error
from gate.logs import log
from gate.proxy.anthropic import AnthropicPreset
from gate.proxy.client import Client, HungUp
from gate.proxy.exchange import ROOT, Exchange, Proxy
from gate.proxy.generic import GenericPreset
from gate.proxy.headers import TOKEN
from gate.proxy.judging import Judging
from gate.proxy.metrics import Outcome, ProxyMetrics
from gate.proxy.openai import OpenAIPreset
from gate.proxy.reading import Preset
from gate.proxy.schema import METHODS
from gate.proxy.settings import ProxyTable
from gate.proxy.upstream import Upstream
from gate.refusal import Code, Refusal
from gate.service import Service
from gate.settings import Settings
from gate.shadow.desk import Desk

_OUTCOMES: dict[Code, Outcome] = {
    "upstream_unreadable": "unreadable",
    "upstream_unreachable": "unreachable",
    "upstream_timeout": "unreachable",
}
_NO_TOKEN = "This needs a token of the gate's in `X-Gate-Token`, beside the upstream's own key."


class ProxyRoutes:
    """They answer 404 on a gate with no `[proxy]` table. Raises SetupError for an unknown policy."""

    def __init__(self, service: Service, desk: Desk, tokens: Tokens, admission: Admission) -> None:
        settings = service.settings
        self._service = service
        self._metrics = ProxyMetrics(service.metrics)
        self._proxy = None
        if table := settings.proxy:
            if table.policy not in (None, *settings.policies):
                raise SetupError(f"`proxy.policy` must be one of: {', '.join(settings.policies)}.")
            parts = _preset(table, settings), Upstream(table), Judging(service, desk)
            self._proxy = Proxy(settings, table, *parts, tokens, admission, desk.metrics)

    def router(self) -> Router:
        """Its handler takes a body of any size: one that is only passed on has no limit."""

        @route(["/", "/{path:path}"], http_method=list(METHODS), request_max_body_size=None)
        async def forward(request: Request[Any, Any, Any]) -> ASGIApp:
            async def answer(_: Scope, __: Receive, send: Send) -> None:
                await self._forward(Client(request, send))

            return answer

        return Router(
            ROOT,
            route_handlers=[forward],
            opt=allow("caller", headers=(TOKEN,)),
            # The framework deep-copies a router, and with a bound method it would copy the whole service.
            exception_handlers={Exception: lambda request, error: self._answer_error(request, error)},
            include_in_schema=False,
        )

    async def aclose(self) -> None:
        """Closes the connections to the upstream."""
        if self._proxy:
            await self._proxy.upstream.aclose()

    async def _forward(self, client: Client) -> None:
        if self._proxy is None:
            raise Refusal("not_found", "Proxy mode is off: `gate.toml` has no `[proxy]` table.")
        outcome: Outcome = "refused"
        try:
            outcome = await Exchange(self._proxy, client).run()
        except HungUp:
            outcome = "abandoned"
        except Refusal as refusal:
            outcome = _OUTCOMES.get(refusal.code, "refused")
            if outcome != "refused":
                log.warning(refusal.code, message=refusal.detail)
            # The server closes an unfinished reply's connection, which tells the client that it was cut.
            if not client.answered:
                raise
        finally:
            self._metrics.count(outcome)

    def _answer_error(self, request: Request[Any, Any, Any], error: Exception) -> Response[Any]:
        if isinstance(error, Refusal) and error.code == "unauthorized":
            error = Refusal(error.code, _NO_TOKEN)
        response = answer_error(self._service.metrics, request, error)
        if self._proxy and (body := self._proxy.preset.error(response.content)):
            return Response(body, status_code=response.status_code, headers=response.headers)
        return response


def _preset(table: ProxyTable, settings: Settings) -> Preset:
    if table.preset == "generic":
        return GenericPreset(table, settings.map)
    return OpenAIPreset(table) if table.preset == "openai" else AnthropicPreset(table)
