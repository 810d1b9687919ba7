"""Decides queued requests, as one consumer of the group."""

import asyncio
import os
import secrets
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from datetime import timedelta

from audit.connection import StoreUnavailable
from audit.shadow import Gone, Taken
from gate.background import running
from gate.intake import build_job, parse_json
from gate.logs import describe, log
from gate.pipeline import Job
from gate.refusal import Refusal
from gate.service import Service
from gate.shadow.desk import Desk

MOST_TRIES = 3
# How long each shadow request gives way to inline ones.
_PATIENCE_SECONDS = 0.5
_REDIS_PAUSE_SECONDS = 0.5
# Under the Redis client's socket timeout.
_LONGEST_READ = timedelta(seconds=1)


class Worker:
    """`inline_idle` is set while this process has no inline request to give way to."""

    def __init__(self, service: Service, desk: Desk, inline_idle: asyncio.Event | None = None) -> None:
        self._service = replace(service, metrics=service.metrics.for_shadow())
        self._queue, self._metrics = desk.queue, desk.metrics
        self._inline_idle = inline_idle
        self._lease = timedelta(seconds=service.settings.shadow_lease_seconds)
        self._name = f"{socket.gethostname()}-{os.getpid()}-{secrets.token_hex(3)}"
        self._held: set[str] = set()
        self._tasks: set[asyncio.Task[None]] = set()
        self._stopping = False

    @asynccontextmanager
    async def working(self) -> AsyncIterator[None]:
        """Works during the block. Afterwards it finishes what it has begun, and hands back the rest."""
        async with running([self._renew], then=self._leave), running([self._take], then=self._drain):
            yield

    async def _take(self) -> None:
        while True:
            await self._until_fewer_than(self._service.settings.shadow_concurrency)
            if self._inline_idle:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_PATIENCE_SECONDS):
                        await self._inline_idle.wait()
            taken = await self._queue.take(self._name, self._lease, min(self._lease, _LONGEST_READ))
            # An outage of Redis or a lost group can hand us an entry that we are working on.
            if taken is None or taken.entry in self._held:
                continue
            if taken.tries >= MOST_TRIES:
                await self._set_aside(taken)
                continue
            self._held.add(taken.entry)
            # The last try runs alone, so that a request which kills workers takes no others with it.
            alone = taken.tries == MOST_TRIES - 1
            if alone:
                await self._until_fewer_than(1)
            task = asyncio.create_task(self._work(taken))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
            if alone:
                await self._until_fewer_than(1)

    async def _until_fewer_than(self, count: int) -> None:
        while len(self._tasks) >= count:
            await asyncio.wait(self._tasks, return_when=asyncio.FIRST_COMPLETED)

    async def _work(self, taken: Taken) -> None:
        try:
            await self._try(taken)
        except Exception as error:
            cause = error.code if isinstance(error, Refusal) else type(error).__name__
            self._metrics.failures.inc()
            log.error("shadow_failed", id=taken.id, cause=cause, **describe(error))
            with suppress(StoreUnavailable):
                await self._queue.note_failure(taken, cause)
                if taken.tries + 1 >= MOST_TRIES:
                    await self._set_aside(taken)
        finally:
            self._held.discard(taken.entry)

    async def _try(self, taken: Taken) -> None:
        """An outage of Redis is no fault of the request, so it is waited out within one try."""
        while True:
            try:
                return await self._decide(taken)
            except StoreUnavailable:
                if await self._store_is_up():
                    raise
            while not await self._store_is_up():
                if self._stopping:
                    return None
                await asyncio.sleep(_REDIS_PAUSE_SECONDS)

    async def _decide(self, taken: Taken) -> None:
        # Read first: a request that still has its body afterwards had its policy then.
        policy = await self._queue.policy_of(taken.id) or "default"
        body = await self._queue.begin(taken)
        if isinstance(body, Gone):
            if body.expired:
                self._metrics.count_drop("expired")
            return
        # A full Redis would refuse the record only after the judge was paid.
        await self._service.store.check()
        await self._service.decide(self._job(taken.id, body, policy))
        await self._queue.finish(taken)

    def _job(self, id: str, body: str, policy: str) -> Job:
        settings = self._service.settings
        job = build_job(parse_json(body.encode(), settings), settings, policy)
        # Nobody waits for this decision, so its diagnosis can wait for the embeddings.
        return replace(job, id=id, policy=job.policy.model_copy(update={"mode": "shadow"}), patient=True)

    async def _store_is_up(self) -> bool:
        try:
            await self._service.store.check()
        except StoreUnavailable:
            return False
        return True

    async def _set_aside(self, taken: Taken) -> None:
        if await self._queue.set_aside(taken):
            self._metrics.set_aside.inc()
            log.warning("shadow_set_aside", id=taken.id)

    async def _renew(self) -> None:
        while True:
            await asyncio.sleep(self._lease.total_seconds() / 3)
            # Backing off would let leases run out. `_take` reports the outage.
            with suppress(StoreUnavailable):
                await self._queue.renew(self._name, self._lease, self._held)

    async def _drain(self) -> None:
        self._stopping = True
        if self._tasks:
            _, late = await asyncio.wait(self._tasks, timeout=self._service.settings.deadline + 5)
            for task in late:
                task.cancel()
            await asyncio.gather(*late, return_exceptions=True)

    async def _leave(self) -> None:
        with suppress(StoreUnavailable):
            await self._queue.leave(self._name)
