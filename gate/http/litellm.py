"""`POST /beta/litellm_basic_guardrail_api`."""

from typing import Any

from litestar import Controller, Request, post
from litestar.di import NamedDependency

from gate.access.guard import allow
from gate.access.identity import identity_of
from gate.guardrail.hooks import Guardrail, GuardrailReply
from gate.http.gating import read_body
from gate.http.problems import as_refusal
from gate.intake import parse_json
from gate.service import Service

_SHAPE = '{"input_type": "response", "litellm_call_id": "...", "texts": ["..."]}'


class LiteLlmController(Controller):
    """LiteLLM's generic guardrail."""

    tags = ("Gate",)

    @post(
        "/beta/litellm_basic_guardrail_api",
        status_code=200,
        operation_id="litellm_guardrail",
        summary="LiteLLM's generic guardrail",
        opt=allow("caller", headers=("x-api-key",)),
    )
    async def hook(
        self,
        request: Request[Any, Any, Any],
        service: NamedDependency[Service],
        guardrail: NamedDependency[Guardrail],
    ) -> GuardrailReply:
        """Keeps a request's evidence, then decides its response. The token may be in `x-api-key`.

        A body that cannot be checked, for whatever cause, gets a 200 with `BLOCKED`.
        """
        caller = identity_of(request)
        try:
            data = parse_json(await read_body(request, service.settings), service.settings, _SHAPE)
            return await guardrail.answer(data, caller)
        except Exception as error:
            refusal = as_refusal(error)
            service.metrics.count_refusal(refusal)
            return guardrail.failed(caller, refusal.detail)
