"""Takes shadow requests in: validates, samples and queues them."""

import json
import random
from typing import Literal

from audit.shadow import ShadowQueue, Standing
from audit.store import Attempt, Receipt, Store
from gate.access.identity import Identity
from gate.intake import parse_json
from gate.pipeline import new_id
from gate.refusal import Code, Refusal
from gate.service import Service
from gate.settings import Settings
from gate.shadow.metrics import ShadowMetrics
from rules.frozen import Frozen

_UNDECIDED: dict[Standing, tuple[Code, str]] = {
    "queued": ("still_queued", "This shadow request is queued, and has no decision yet. Try again."),
    "set_aside": ("set_aside", "This shadow request kept failing, and was set aside. See `gate set-aside`."),
    "erased": ("not_found", "This shadow request was erased before it was decided."),
}


class ShadowReply(Frozen):
    """What became of a shadow request."""

    id: str | None
    """The id that its decision will have. Null if it was not queued."""
    status: Literal["queued", "sampled_out"]
    """`sampled_out`: `shadow_sample_rate` left it out, so it was not queued and gets no decision."""


def build_queue(settings: Settings, store: Store) -> ShadowQueue:
    """The queue of this store, whose erasure then reaches it."""
    return ShadowQueue(store, settings.shadow_queue_entries, settings.shadow_queue_bytes)


class Desk:
    """One process's way into the queue."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self.queue = build_queue(service.settings, service.store)
        self.metrics = ShadowMetrics(service.metrics, self.queue)

    async def accept(self, body: bytes, key: str | None, caller: Identity) -> ShadowReply:
        """Returns once the request is in Redis, or is sampled out. Raises Refusal when there is no room."""
        settings = self._service.settings
        data = parse_json(body, settings)
        job = caller.job(data, settings)
        attempt = await self._service.attempt(key, data, caller.name) if key else None
        # An HMAC is as good as a draw, and a retry gets the same one.
        if random.Random(attempt.key_hash if attempt else None).random() >= settings.shadow_sample_rate:
            if attempt and (first := await self.queue.receipt(attempt)):
                return self._replay(first, attempt)
            self.metrics.count_drop("sampled_out")
            return ShadowReply(id=None, status="sampled_out")

        id, text = new_id(), body.decode(json.detect_encoding(body))
        added = await self.queue.add(id, text, attempt, job.policy_name)
        if attempt and isinstance(added, Receipt):
            return self._replay(added, attempt)
        if not added:
            self.metrics.count_drop("full")
            raise _no_room(len(text.encode()), settings)
        self.metrics.accepted.inc()
        return ShadowReply(id=id, status="queued")

    async def why_undecided(self, id: str, reader: Identity) -> Refusal | None:
        """What to tell the reader of an id that was promised and has no record."""
        standing = await self.queue.standing(id)
        if standing is None or not reader.may_use(await self._policy_of(id)):
            return None
        return Refusal(*_UNDECIDED[standing])

    async def _policy_of(self, id: str) -> str | None:
        if policy := await self.queue.policy_of(id):
            return policy
        # It may have been decided in the meantime.
        found = await self._service.store.read(id)
        return found[0].policy.name if found else None

    def _replay(self, first: Receipt, attempt: Attempt) -> ShadowReply:
        if first.body_hash != attempt.body_hash:
            raise Refusal("idempotency_conflict", "This `Idempotency-Key` was first sent with another body.")
        self._service.metrics.count_replay()
        return ShadowReply(id=first.decision_id, status="queued")


def _no_room(size: int, settings: Settings) -> Refusal:
    if size > settings.shadow_queue_bytes:
        return Refusal("too_large", "The request is larger than the whole queue (`shadow_queue_bytes`).")
    return Refusal(
        "queue_full",
        "The shadow queue is full (`shadow_queue_entries`, `shadow_queue_bytes`). "
        "The request was not queued. Add workers, or lower `shadow_sample_rate`.",
    )
