"""Decides and records: a decision is returned only once it is in Redis or in the spool."""

import json
import random
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property, partial
from typing import Any

from audit.connection import StoreUnavailable
from audit.record import build_record
from audit.reviews import Reviews
from audit.store import Attempt, Receipt, Store
from audit.text import build_text, restore, reword
from gate.analysis.analyst import Analyst
from gate.logs import log_decision
from gate.metrics import Metrics
from gate.pipeline import Job, Pipeline, Result
from gate.refusal import Refusal
from gate.settings import Settings
from gate.spool.recorder import Recorder
from rules.decision import Decision

_chance = random.SystemRandom()


@dataclass(frozen=True)
class Settled:
    """A stored decision."""

    decision: Decision
    first: bool
    """False if an earlier call had stored it."""


@dataclass(frozen=True)
class Service:
    """What one serving process holds."""

    settings: Settings
    pipeline: Pipeline
    analyst: Analyst
    store: Store
    metrics: Metrics

    @cached_property
    def reviews(self) -> Reviews:
        """The review queue."""
        return Reviews(self.store)

    @cached_property
    def recorder(self) -> Recorder:
        """The way of inline decisions into Redis or the spool."""
        return Recorder(self.store, self.metrics)

    async def attempt(self, key: str, request: dict[str, Any], caller: str = "") -> Attempt:
        """A caller's idempotency key and request, as HMACs. Spacing and key order make no other request."""
        keyed_hash = await self.store.hasher()
        body = json.dumps(request, sort_keys=True)
        return Attempt(keyed_hash("idempotency", json.dumps([caller, key])), keyed_hash("body", body))

    async def decide(self, job: Job, attempt: Attempt | None = None) -> Decision:
        """The stored decision for this job; for a repeated attempt or id, the first one."""
        return (await self.settle(job, attempt)).decision

    async def settle(self, job: Job, attempt: Attempt | None = None) -> Settled:
        """Like `decide`, and says whether this call stored it. Only that one logs and counts the decision."""
        started = time.monotonic()
        # While Redis is away, a retry is decided afresh.
        with suppress(StoreUnavailable):
            if attempt and (first := await self.recorder.receipt(attempt)):
                return await self._replay(first, attempt, job)
        result = await self.analyst.decide(job)
        self.metrics.count_work(result)
        # Concurrent attempts all get this far. The write picks one, so there is no lock to go stale.
        saved = await self._record(result, attempt, promised=job.id is not None)
        if attempt and isinstance(saved, Receipt):
            return await self._replay(saved, attempt, job)
        if not saved:
            return Settled(await self._stored(result.decision.id, job) or result.decision, first=False)
        self.metrics.time("total", time.monotonic() - started)
        return Settled(result.decision, first=True)

    async def aclose(self) -> None:
        """Closes the analyst, the pipeline and the store."""
        await self.analyst.aclose()
        await self.pipeline.aclose()
        if self.store.spool:
            await self.recorder.flush()
        await self.store.aclose()

    async def _record(self, result: Result, attempt: Attempt | None, *, promised: bool) -> Receipt | bool:
        started = time.monotonic()
        trace, decision = result.trace, result.decision
        keyed_hash = await self.store.hasher()
        record = build_record(
            trace,
            decision,
            result.assessment,
            now=datetime.now(UTC),
            draw=_chance.random(),
            sample_rate=self.settings.sample_rate,
            keyed_hash=keyed_hash,
        )
        # A promised decision needs no spool: its request stays queued until Redis has the record.
        save = self.store.save if promised else partial(self.recorder.save, hasher=keyed_hash)
        saved = await save(record, build_text(trace, decision), attempt)
        # An id made for this call can only be known because the client repeated a write whose reply was lost.
        if isinstance(saved, Receipt) or (promised and not saved):
            return saved
        self.metrics.time("record", time.monotonic() - started)
        self.metrics.count_decision(decision)
        rationale = decision.rationale if self.settings.log_rationale else None
        log_decision(record, keyed_hash, callers_set_id=bool(trace.retrieval_set_id), rationale=rationale)
        return True

    async def _replay(self, first: Receipt, attempt: Attempt, job: Job) -> Settled:
        if first.body_hash != attempt.body_hash:
            raise Refusal("idempotency_conflict", "This `Idempotency-Key` was first sent with another body.")
        decision = await self._stored(first.decision_id, job)
        if decision is None:
            raise Refusal(
                "idempotency_conflict", "The decision for this `Idempotency-Key` is gone. Use a new key."
            )
        self.metrics.count_replay()
        return Settled(decision, first=False)

    async def _stored(self, decision_id: str, job: Job) -> Decision | None:
        found = await self.store.read(decision_id)
        if found is None:
            return None
        record, text = found
        return restore(record, text or reword(record, job.trace, job.policy.fallback, job.ignored_fields))
