"""Work that runs beside the requests, for as long as the process serves."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager

from audit.connection import StoreUnavailable
from gate.logs import describe, log

Task = Callable[[], Awaitable[None]]
"""Runs until it is cancelled. If it raises, it is started again; if it returns, it is done."""

_FIRST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 10.0


@asynccontextmanager
async def running(tasks: Sequence[Task], then: Callable[[], Awaitable[None]]) -> AsyncIterator[None]:
    """Runs the tasks during the block. Afterwards it cancels them, waits for them and calls `then`."""
    pending = {asyncio.create_task(_keep_up(task)) for task in tasks}
    try:
        yield
    finally:
        # A library can swallow a cancellation that meets its own timeout, so it is repeated.
        while pending:
            for task in pending:
                task.cancel()
            _, pending = await asyncio.wait(pending, timeout=5)
        await then()


async def _keep_up(task: Task) -> None:
    clock = asyncio.get_running_loop().time
    pause = _FIRST_PAUSE_SECONDS
    while True:
        started = clock()
        try:
            return await task()
        except StoreUnavailable as error:
            log.error("store_unavailable", error=str(error))
        except Exception as error:
            log.error("task_failed", **describe(error))
        if clock() - started > _LONGEST_PAUSE_SECONDS:
            pause = _FIRST_PAUSE_SECONDS
        await asyncio.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
