"""`POST /v1/shadow`."""

from typing import Annotated, Any

from litestar import Controller, Request, Response, post
from litestar.di import NamedDependency
from litestar.openapi import ResponseSpec
from litestar.params import HeaderParameter

from gate.access.guard import allow
from gate.access.identity import identity_of
from gate.http.gating import read_body
from gate.service import Service
from gate.shadow.desk import Desk, ShadowReply

_Key = Annotated[
    str | None, HeaderParameter(name="Idempotency-Key", description="Makes a retry return the first id.")
]
_SAMPLED_OUT = ResponseSpec(ShadowReply, generate_examples=False, description="Sampled out, so not queued.")


class ShadowController(Controller):
    """Takes mirrored traffic."""

    tags = ("Gate",)

    @post(
        "/v1/shadow",
        status_code=202,
        operation_id="shadow",
        summary="Queue for a shadow decision",
        responses={200: _SAMPLED_OUT},
        opt=allow("caller"),
    )
    async def shadow(
        self,
        request: Request[Any, Any, Any],
        service: NamedDependency[Service],
        desk: NamedDependency[Desk],
        key: _Key = None,
    ) -> Response[ShadowReply]:
        """Takes the body of `/v1/gate`. A worker later decides it in shadow mode, under the id given here."""
        reply = await desk.accept(await read_body(request, service.settings), key, identity_of(request))
        if reply.id is None:
            return Response(reply, status_code=200)
        return Response(reply, headers={"Location": f"/v1/decisions/{reply.id}"})
