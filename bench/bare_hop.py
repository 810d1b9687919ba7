"""The yardstick for throughput: a Litestar route that validates the body and writes it to Redis."""

import os
import secrets
from typing import Any

from litestar import Litestar, Request, post

from audit.connection import connect
from rules.trace import Trace


def create_app() -> Litestar:
    """For `uvicorn --factory`, with GATE_REDIS_URL set."""
    redis: Any = connect(os.environ["GATE_REDIS_URL"])

    @post("/v1/gate", status_code=200)
    async def hop(request: Request[Any, Any, Any]) -> dict[str, str]:
        body, name = await request.body(), secrets.token_hex(16)
        Trace.model_validate_json(body)
        await redis.pipeline().set(f"bare:{name}", body, ex=60).zadd("bare:index", {name: 0}).execute()
        return {"id": name}

    return Litestar([hop], logging_config=None)
