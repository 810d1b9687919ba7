"""The review queue: list, claim under a lease, resolve."""

import secrets
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal

from audit import review_scripts as scripts
from audit.connection import reaching_redis, redis_time
from audit.keys import id_at
from audit.record import Record
from audit.review import (
    LANES,
    OPEN,
    REVIEW,
    Claimant,
    Lane,
    Resolution,
    ReviewPage,
    ReviewSearch,
    ReviewSummary,
    summarize_review,
)
from audit.store import MOST_SCANNED, Store
from audit.view import ClaimedReview, ReviewItem

_BATCH = 200
_STATUS = {"approve": "approved", "edit": "edited", "reject": "rejected"}
_TAKE_TALLY = """#!lua flags=allow-oom
local counts = redis.call('HGETALL', KEYS[1])
redis.call('DEL', KEYS[1])
return counts
"""

Why = Literal["unknown", "held", "lease_lost", "closed", "text_gone"]
_MESSAGES: dict[Why, str] = {
    "unknown": "There is no review with this id. The decision was not queued, or its record has expired.",
    "held": "Another reviewer holds this item.",
    "lease_lost": "This lease has run out, or is not the item's. Claim the item again.",
    "closed": "This item is already resolved, or has expired.",
    "text_gone": "The decision's text is gone, so this item can only be rejected.",
}


class ReviewRefused(Exception):
    """Nothing was changed. The message is for the reviewer."""

    def __init__(self, why: Why) -> None:
        super().__init__(_MESSAGES[why])
        self.why = why


@dataclass(frozen=True)
class Backlog:
    """The open items of one lane."""

    size: int
    oldest: timedelta | None


class Reviews:
    """Methods raise ReviewRefused, and StoreUnavailable when Redis fails. `Store.save` fills the queue."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._redis = store.redis
        self._keys = store.keys

    async def read(self, decision_id: str) -> ReviewItem:
        """A review, with all that its reviewer needs to see."""
        shown = await self._store.show(decision_id)
        if shown is None or shown.review is None:
            raise ReviewRefused("unknown")
        return ReviewItem(**dict(shown.review), context=shown)

    async def search(self, search: ReviewSearch) -> ReviewPage:
        """A page of matches. Open items come in the order of service, closed ones with the latest first."""
        cursor = search.cursor
        items: list[ReviewSummary] = []
        # One more than a page shows whether there is another.
        size = min(search.limit + 1, _BATCH)
        for _ in range(MOST_SCANNED // _BATCH):
            rows = await self._after(cursor, size, waiting=search.status in ("open", *OPEN))
            for place, review in rows:
                if review and search.matches(review):
                    if len(items) == search.limit:
                        return ReviewPage(items=tuple(items), next_cursor=cursor)
                    items.append(review)
                cursor = place
            if len(rows) < size:
                return ReviewPage(items=tuple(items), next_cursor=None)
            size = _BATCH
        return ReviewPage(items=tuple(items), next_cursor=cursor)

    async def claim(self, decision_id: str, claimant: Claimant) -> ClaimedReview:
        """Takes one item. If this reviewer holds it already, the new lease replaces the old."""
        lease = secrets.token_hex(16)
        item = await self._change(scripts.CLAIM, decision_id, claimant.reviewer, lease)
        return ClaimedReview(**dict(item), lease=lease)

    async def claim_next(self, claimant: Claimant) -> ClaimedReview | None:
        """Takes the first item that nobody holds, if there is one."""
        lease = secrets.token_hex(16)
        found = await self._run(scripts.CLAIM_NEXT, claimant.reviewer, lease)
        return ClaimedReview(**dict(await self.read(found)), lease=lease) if found else None

    async def renew(self, decision_id: str, lease: str) -> ReviewItem:
        """Starts the lease's time again. No lease outlasts its item."""
        return await self._change(scripts.RENEW, decision_id, lease)

    async def release(self, decision_id: str, lease: str) -> ReviewItem:
        """Gives the item back. It keeps its place."""
        return await self._change(scripts.RELEASE, decision_id, lease)

    async def resolve(self, decision_id: str, given: Resolution) -> ReviewItem:
        """Ends the review. Repeating it with the same lease, action and answer changes nothing."""
        words = (given.output or "", given.note or "")
        return await self._change(scripts.RESOLVE, decision_id, given.lease, _STATUS[given.action], *words)

    async def expire(self) -> None:
        """Closes the items whose time is up, which writes their events. Readers see them closed before."""
        while await self._run(scripts.EXPIRE, str(_BATCH)) == _BATCH:
            pass

    async def backlog(self) -> dict[Lane, Backlog]:
        """Each lane's open items, held or not."""
        key = self._keys.reviews("open")
        batch = self._redis.pipeline(transaction=False).time()
        for rank in range(len(LANES)):
            bounds = f"[{rank}", f"({rank + 1}"
            batch.zlexcount(key, *bounds).zrangebylex(key, *bounds, 0, 1)
        with reaching_redis():
            (seconds, microseconds), *rows = await batch.execute()
        now = seconds * 1_000_000 + microseconds
        return {
            lane: Backlog(size, timedelta(microseconds=max(0, now - int(first[0][2:20]))) if first else None)
            for lane, size, first in zip(LANES, rows[::2], rows[1::2], strict=True)
        }

    async def take_tally(self) -> dict[str, int]:
        """What the scripts have counted since anyone last asked."""
        with reaching_redis():
            flat = await self._redis.eval(_TAKE_TALLY, 1, self._keys.reviews("tally"))
        return dict(zip(flat[::2], map(int, flat[1::2]), strict=True))

    async def _run(self, script: str, *arguments: str) -> Any:
        with reaching_redis():
            return await self._redis.register_script(script)(args=[*arguments, self._store.environment])

    async def _change(self, script: str, decision_id: str, *arguments: str) -> ReviewItem:
        if (reply := await self._run(script, decision_id, *arguments)) != "done":
            raise ReviewRefused(reply)
        return await self.read(decision_id)

    async def _after(
        self, cursor: str | None, size: int, *, waiting: bool
    ) -> list[tuple[str, ReviewSummary | None]]:
        first, last = "-+" if waiting else "+-"
        key = self._keys.reviews("open" if waiting else "closed")
        with reaching_redis():
            in_order = self._redis.zrangebylex if waiting else self._redis.zrevrangebylex
            places = await in_order(key, f"({cursor}" if cursor else first, last, 0, size)
            batch = self._redis.pipeline(transaction=False).time()
            for place in places:
                batch.hmget(self._keys.record(id_at(place[2:] if waiting else place)), "record", REVIEW)
            clock, *rows = await batch.execute()
        return [
            (place, state and summarize_review(Record.model_validate_json(record), state, redis_time(clock)))
            for place, (record, state) in zip(places, rows, strict=True)
        ]
