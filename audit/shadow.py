"""The queue of shadow requests: a bounded Redis Stream, its consumer group, and what was set aside."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

from pydantic import AwareDatetime

from audit import shadow_scripts as scripts
from audit.connection import milliseconds, reaching_redis
from audit.store import Attempt, Receipt, Store
from rules.frozen import Frozen

MOST_SET_ASIDE = 1000
# Even where no text is retained, a request has to outlast an outage of the workers.
_SHORTEST_WAIT = timedelta(days=1)

Standing = Literal["queued", "set_aside", "erased"]


@dataclass(frozen=True)
class Taken:
    """A request that one worker holds."""

    entry: str
    """Its place in the stream."""
    id: str
    tries: int
    """How many were begun before this one."""


@dataclass(frozen=True)
class Gone:
    """A request that needs no more work."""

    expired: bool
    """True if its text ran out in the queue; False if it was decided, erased or set aside."""


@dataclass(frozen=True)
class Backlog:
    """What is not decided yet, whether it waits or is being worked on."""

    entries: int
    bytes: int
    lag_seconds: float
    set_aside: int


class SetAside(Frozen):
    """A request that kept failing. It holds no user text."""

    id: str
    cause: str
    """An error's type or code, or `worker_died`."""
    expires_at: AwareDatetime


class ShadowQueue:
    """The queue under a store's prefix. Every method raises StoreUnavailable when Redis fails."""

    def __init__(self, store: Store, most_entries: int, most_bytes: int) -> None:
        self._redis, self._keys, self._keep = store.redis, store.keys, store.retention
        self._bounds = (most_entries, most_bytes)
        self._text_retention = min(self._keep.text, self._keep.record)
        self._scripts: dict[str, Any] = {}
        store.join_erasure(self._erase)

    async def add(
        self, id: str, body: str, attempt: Attempt | None = None, policy: str = "default"
    ) -> Receipt | bool:
        """Queues once for each id. False if there is no room; a taken attempt gives its first use."""
        first = await self._run(
            scripts.ADD,
            id,
            body,
            *self._bounds,
            milliseconds(max(self._text_retention, _SHORTEST_WAIT)),
            attempt.body_hash if attempt else "",
            milliseconds(min(self._keep.idempotency, self._keep.record)),
            policy,
            about=id,
            key_hash=attempt.key_hash if attempt else "",
        )
        return Receipt(*first.split()) if isinstance(first, str) else bool(first)

    async def receipt(self, attempt: Attempt) -> Receipt | None:
        """The first use of this attempt's key, if there was one."""
        with reaching_redis():
            first = await self._redis.get(self._keys.shadow(f"idempotency:{attempt.key_hash}"))
        return Receipt(*first.split()) if first else None

    async def policy_of(self, id: str) -> str | None:
        """The policy that a request was accepted under, until it is decided or gone."""
        with reaching_redis():
            policy: str | None = await self._redis.hget(self._request(id), "policy")
        return policy

    async def take(self, worker: str, lease: timedelta, wait: timedelta) -> Taken | None:
        """A request whose lease ran out, else the oldest new one. With neither, None after a wait for one."""
        found = await self._run(scripts.TAKE, worker, milliseconds(lease), self._request(""))
        if isinstance(found, list):
            return Taken(*found)
        # This read only wakes us and takes nothing, so that it is safe to cancel.
        with reaching_redis():
            await self._redis.xread({self._keys.shadow("queue"): found or 0}, 1, milliseconds(wait))
        return None

    async def begin(self, taken: Taken) -> str | Gone:
        """Counts a try and gives the request's JSON. One that was decided or is gone leaves the queue."""
        found = await self._run(scripts.BEGIN, taken.entry, taken.tries + 1, about=taken.id)
        return found if isinstance(found, str) else Gone(expired=bool(found))

    async def renew(self, worker: str, lease: timedelta, entries: Iterable[str]) -> None:
        """Extends the leases that this worker still has, and removes idle consumers that hold nothing."""
        await self._run(scripts.RENEW, worker, milliseconds(lease), *entries)

    async def finish(self, taken: Taken) -> None:
        """Deletes a request that was decided."""
        await self._run(scripts.FINISH, taken.id, taken.entry, about=taken.id)

    async def note_failure(self, taken: Taken, cause: str) -> None:
        """Keeps the cause. The request is tried again when its lease runs out."""
        await self._run(scripts.NOTE, cause, about=taken.id)

    async def set_aside(self, taken: Taken) -> bool:
        """Moves a request out of the queue, and drops the oldest past the bounds. False if it had left."""
        keep_ms = self._text_retention // timedelta(milliseconds=1)
        arguments = (taken.id, taken.entry, keep_ms, MOST_SET_ASIDE, self._bounds[1], self._request(""))
        return bool(await self._run(scripts.SET_ASIDE, *arguments, about=taken.id))

    async def leave(self, worker: str) -> None:
        """Ends a worker's leases, so that others need not wait them out."""
        await self._run(scripts.LEAVE, worker)

    async def list_set_aside(self) -> list[SetAside]:
        """The oldest first."""
        with reaching_redis():
            listed = await self._redis.zrange(self._keys.shadow("set-aside"), 0, -1, withscores=True)
            batch = self._redis.pipeline(transaction=False)
            for id, _ in listed:
                batch.hmget(self._request(id), "tries", "cause")
            fields = await batch.execute()
        return [
            SetAside(id=id, cause=cause or "worker_died", expires_at=datetime.fromtimestamp(ms / 1000, UTC))
            for (id, ms), (tries, cause) in zip(listed, fields, strict=True)
            if tries is not None
        ]

    async def retry(self, id: str) -> bool:
        """Queues a request that was set aside. False if there is no room, or it is gone."""
        return bool(await self._run(scripts.RETRY, id, *self._bounds, about=id))

    async def standing(self, id: str) -> Standing | None:
        """Why an id had no record a moment ago. None if it was never promised, or is forgotten."""
        found: Standing | None = await self._run(scripts.STANDING, about=id)
        return found

    async def backlog(self) -> Backlog:
        """By Redis's clock, so that every reader gets the same."""
        entries, size, lag_ms, set_aside = await self._run(scripts.BACKLOG)
        return Backlog(entries, size, lag_ms / 1000, set_aside)

    async def _erase(self, id: str) -> bool:
        return bool(await self._run(scripts.ERASE, id, milliseconds(self._keep.record), about=id))

    def _request(self, id: str) -> str:
        return self._keys.shadow(f"request:{id}")

    async def _run(self, script: str, *arguments: str | int, about: str = "", key_hash: str = "") -> Any:
        keys = [
            *map(self._keys.shadow, ("queue", "bytes", "set-aside")),
            self._request(about),
            self._keys.record(about),
            self._keys.erased(about),
            self._keys.shadow(f"idempotency:{key_hash}"),
        ]
        if script not in self._scripts:
            self._scripts[script] = self._redis.register_script(script)
        with reaching_redis():
            return await self._scripts[script](keys=keys, args=arguments)
