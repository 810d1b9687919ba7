"""The clock of one request: it times each stage, and stops it at the deadline."""

import asyncio
import time
import traceback
from collections.abc import Awaitable, Callable
from typing import TypeVar

import structlog

from gate.overload.lane import Ticket
from gate.overload.refusals import Overloaded

T = TypeVar("T")
Runner = Callable[[Ticket, Callable[[], T]], Awaitable[T]]
log = structlog.get_logger()

# Shares of the deadline: the longest wait in a queue, and the least that takes the blame when time runs out.
_LONGEST_WAIT, _BLAMED_WAIT = 2 / 3, 1 / 10
# The event loop's timers can fire this many seconds early.
_TICK = 0.002


class Stages:
    """Times the stages of one request, and turns a failure or the deadline into None."""

    def __init__(self, arrived: float | None, allowed: float) -> None:
        self.started = time.monotonic() if arrived is None else arrived
        self.deadline = self.started + allowed
        self.seconds: dict[str, float] = {}
        self._ticket = Ticket(None if arrived is None else arrived + _LONGEST_WAIT * allowed)
        self._blamed_wait = float("inf") if arrived is None else _BLAMED_WAIT * allowed

    async def queue(self, name: str, run: Runner[T], work: Callable[[], T]) -> T | None:
        """A stage in a lane. Time that ran out in the queue is overload, not a failure."""
        result = await self.run(name, run(self._ticket, work))
        if (
            result is None
            and self._ticket.waited > self._blamed_wait
            and time.monotonic() >= self.deadline - _TICK
        ):
            raise Overloaded("cpu")
        return result

    async def run(self, name: str, work: Awaitable[T]) -> T | None:
        started = time.monotonic()
        try:
            async with asyncio.timeout(self.deadline - started):
                result = await work
            # The timeout cannot interrupt work on the event loop.
            if time.monotonic() > self.deadline:
                raise TimeoutError
            return result
        except Overloaded:
            raise
        except Exception as error:
            # An exception's message can quote users' text. Its type and place cannot.
            frame = traceback.extract_tb(error.__traceback__)[-1]
            log.error(
                "stage_failed", stage=name, error=type(error).__name__, at=f"{frame.name}:{frame.lineno}"
            )
            return None
        finally:
            self.seconds[name] = time.monotonic() - started
