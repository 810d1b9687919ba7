"""Decides the answers of a proxied response, at once or through the shadow queue."""

import asyncio
import time
from collections.abc import Sequence

from gate.access.identity import Identity
from gate.intake import build_job, parse_json
from gate.pipeline import ARRIVED, Job, new_id
from gate.proxy.reading import Json, Reader, Reading, Unreadable
from gate.refusal import Refusal
from gate.service import Service
from gate.shadow.desk import Desk
from rules.decision import Decision

# Up to this much is read sooner than a thread could be handed it.
_INLINE_BYTES = 64 * 1024


async def read(reader: Reader, body: bytes) -> Reading:
    """A long stream has thousands of events, which would hold up other requests."""
    return reader(body) if len(body) <= _INLINE_BYTES else await asyncio.to_thread(reader, body)


class Judging:
    """One process's way from cases to decisions."""

    def __init__(self, service: Service, desk: Desk) -> None:
        self._service = service
        self._desk = desk
        # A case is already in our own shape.
        self._settings = service.settings.model_copy(update={"map": {}})

    def policy_for(self, caller: Identity, named: str | None) -> str:
        """The table's policy, or else the caller's first. Raises Refusal if the caller may not use it."""
        return caller.job({"answer": "", "policy": named}, self._settings).policy_name

    def check(self, asked: Json, policy: str) -> None:
        """Raises Refusal now, and not after the upstream has been paid for an answer."""
        build_job(asked | {"answer": ""}, self._settings, policy)
        self._service.pipeline.check_room()

    async def decide(self, cases: Sequence[Json], policy: str) -> list[Decision]:
        """A recorded decision for each case."""
        decided: dict[str, Decision] = {}
        jobs = self._jobs(cases, policy)
        for job in jobs:
            if job.trace.answer not in decided:
                # The upstream's time is not taken from the deadline.
                ARRIVED.set(time.monotonic())
                decided[job.trace.answer] = await self._service.decide(job)
        return [decided[job.trace.answer] for job in jobs]

    async def queue(self, cases: Sequence[Json], policy: str, first_id: str) -> bool:
        """False if the queue had no room."""
        for position, job in enumerate(self._jobs(cases, policy)):
            text = job.trace.model_dump_json(exclude_defaults=True)
            # A worker would refuse it past these limits.
            parse_json(text.encode(), self._settings)
            if not await self._desk.queue.add(new_id() if position else first_id, text, None, policy):
                self._desk.metrics.count_drop("full")
                return False
            self._desk.metrics.accepted.inc()
        return True

    def _jobs(self, cases: Sequence[Json], policy: str) -> list[Job]:
        try:
            return [build_job(case, self._settings, policy) for case in cases]
        except Refusal as refusal:
            raise Unreadable(refusal.detail.rstrip(".")) from None
