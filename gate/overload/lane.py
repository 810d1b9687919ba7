"""Threads for one kind of CPU work, with a queue that knows how long its wait is."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

from gate.overload.refusals import Overloaded

T = TypeVar("T")

_REMEMBERED = 40


@dataclass
class Ticket:
    """One job's way through the lanes."""

    start_by: float | None = None
    """The `time.monotonic()` after which it leaves a queue as Overloaded. None waits for ever."""
    waited: float = 0.0
    """Seconds spent behind other jobs."""


class Lane:
    """First come, first served. Work that is cancelled while it waits is never begun."""

    def __init__(self, name: str, threads: int, first_guess: float = 0.0) -> None:
        self._threads = threads
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix=name)
        self._unfinished: set[Future[Any]] = set()
        self._seconds = deque([first_guess] * 4, maxlen=_REMEMBERED)
        self._turn = asyncio.Lock()

    def wait_behind(self, jobs: int) -> float:
        """The seconds until a thread is free for a job that has so many ahead of it."""
        if jobs < self._threads:
            return 0.0
        # The slowest tenth is left out, so that one huge request does not shed the bursts after it.
        recent = sorted(self._seconds)
        usual = recent[: len(recent) * 9 // 10]
        return (jobs - self._threads + 1) * sum(usual) / len(usual) / self._threads

    async def run(self, ticket: Ticket, work: Callable[[], T]) -> T:
        """The result of `work()`. Raises Overloaded if no thread is free by the ticket's time."""
        queued, behind = time.monotonic(), len(self._unfinished) >= self._threads

        def timed() -> T:
            began = time.monotonic()
            if behind:
                ticket.waited += began - queued
            try:
                return work()
            finally:
                self._seconds.append(time.monotonic() - began)

        future = self._pool.submit(timed)
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        result = asyncio.wrap_future(future)
        try:
            if behind and ticket.start_by is not None:
                await asyncio.wait([result], timeout=ticket.start_by - queued)
                if future.cancel():
                    raise Overloaded("cpu")
            return await result
        finally:
            result.cancel()

    async def run_light(self, ticket: Ticket, work: Callable[[], T], pause: float = 0.0) -> T:
        """The same on the event loop, for milliseconds of pure Python.

        On a thread it would hold the interpreter lock, and the loop would wait for that after each read and
        write. Jobs take turns, and the loop has `pause` seconds for other things before each.
        """
        queued, behind = time.monotonic(), self._turn.locked()
        async with self._turn:
            await asyncio.sleep(pause)
            began = time.monotonic()
            if behind:
                ticket.waited += began - queued
                if ticket.start_by is not None and began > ticket.start_by:
                    raise Overloaded("cpu")
            try:
                return work()
            finally:
                # It takes the time of all the threads.
                self._seconds.append((time.monotonic() - began) * self._threads)

    def close(self) -> None:
        """Stops the threads."""
        self._pool.shutdown(wait=False, cancel_futures=True)
