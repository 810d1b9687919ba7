"""`POST /v1/gate`."""

from typing import Annotated, Any

from litestar import Controller, Request, post
from litestar.di import NamedDependency
from litestar.exceptions import InternalServerException
from litestar.exceptions.http_exceptions import RequestEntityTooLarge
from litestar.params import HeaderParameter

from gate.access.guard import allow
from gate.access.identity import identity_of
from gate.intake import parse_json, too_large
from gate.refusal import Refusal
from gate.service import Service
from gate.settings import Settings
from rules.decision import Decision

IdempotencyKey = Annotated[
    str | None,
    HeaderParameter(name="Idempotency-Key", description="Makes a retry return the first decision."),
]


class GatingController(Controller):
    """Decides answers."""

    tags = ("Gate",)

    @post("/v1/gate", status_code=200, operation_id="gate", summary="Decide and record", opt=allow("caller"))
    async def gate(
        self, request: Request[Any, Any, Any], service: NamedDependency[Service], key: IdempotencyKey = None
    ) -> Decision:
        """Checks each claim of the answer against the passages. All three outcomes are 200."""
        data = parse_json(await read_body(request, service.settings), service.settings)
        caller = identity_of(request)
        job = caller.job(data, service.settings)
        return await service.decide(job, await service.attempt(key, data, caller.name) if key else None)


async def read_body(request: Request[Any, Any, Any], settings: Settings) -> bytes:
    """The body, read only as far as its limit."""
    if request.headers.get("content-encoding", "identity").lower() != "identity":
        raise Refusal("invalid_request", "`Content-Encoding` is not supported. Send plain JSON.")
    try:
        return await request.body()
    except RequestEntityTooLarge:
        raise too_large(settings) from None
    except InternalServerException:
        raise Refusal("invalid_request", "The connection closed before the body ended.") from None
