"""A scripted Messages API that approves after a fixed time, on connections that it keeps open."""

import asyncio
from typing import Any

from litestar import Litestar, Response, post

from tests.support.scripted_llm import approves

SECONDS = 0.3


@post("/v1/messages", status_code=200)
async def messages(data: dict[str, Any]) -> Response[bytes]:
    waiting = asyncio.create_task(asyncio.sleep(SECONDS))
    reply = approves(data).body.encode()
    await waiting
    return Response(reply, media_type="application/json")


app = Litestar([messages], logging_config=None)
