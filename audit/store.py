"""Writes, reads and erases decisions in Redis."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Literal

from redis.asyncio import Redis
from redis.exceptions import ResponseError

from audit.connection import Retention, StoreUnavailable, milliseconds, reaching_redis, redis_time
from audit.evaluations import MOST_EVALUATIONS, Evaluation
from audit.feedback import MOST_FEEDBACK, Feedback
from audit.hash_key import Hasher, HashKey
from audit.keys import Keys, id_at, position
from audit.labels import LABEL, read_label
from audit.record import Record, Summary
from audit.review import REVIEW, WORDS, Terms, summarize_review, with_words
from audit.review_scripts import ADMIT, admission, environment
from audit.search import Filter, Search
from audit.text import Text
from audit.view import Page, StoredDecision, present, summarize

if TYPE_CHECKING:
    from audit.spool import Spool

_BATCH = 200
_OUR_ID = re.compile("[0-9a-f]{32}")
# Bounds the work of one search, whose filter may match almost nothing.
MOST_SCANNED = 5000

# The shebang makes Redis refuse the whole script when it is out of memory, not fail halfway.
_SAVE = f"""#!lua
{ADMIT}
local record_key, text_key, receipt_key, erased_key, tombstone_key = unpack(KEYS)
local record, record_ms, text, text_ms, receipt, receipt_ms, place, oldest, entry, late = unpack(ARGV)
if receipt ~= '' then
  local first = redis.call('SET', receipt_key, receipt, 'NX', 'GET', 'PX', receipt_ms)
  if first and first ~= receipt and late == '' then return first end
end
if redis.call('HSETNX', record_key, 'record', record) == 0 then return 0 end
redis.call('PEXPIRE', record_key, record_ms)
local has_text = text ~= '' and redis.call('EXISTS', erased_key, tombstone_key) == 0
if has_text then
  redis.call('HSET', text_key, 'text', text)
  redis.call('PEXPIRE', text_key, text_ms)
end
for i = 6, #KEYS do
  redis.call('ZADD', KEYS[i], 0, place)
  redis.call('ZREMRANGEBYLEX', KEYS[i], '-', '(' .. oldest)
end
admit(cjson.decode(entry), has_text)
return 1
"""

# Erasure must work when Redis is out of memory.
_ERASE = """#!lua flags=allow-oom
local record_key, text_key, erased_key, tombstone_key = unpack(KEYS)
local mark_ms, promised, possible = unpack(ARGV)
local known = redis.call('EXISTS', record_key)
if promised ~= '' then redis.call('SET', erased_key, 1, 'NX', 'PX', mark_ms) end
if known == 1 or possible ~= '' then redis.call('SET', tombstone_key, 1, 'NX', 'PX', mark_ms) end
return {known, redis.call('DEL', text_key)}
"""

# A field is only ever added to a hash that exists, so it takes that hash's expiry and cannot undo an erasure.
_ADD_FEEDBACK = """#!lua
local record_key, text_key = KEYS[1], KEYS[2]
local field, feedback, comment, most = unpack(ARGV)
if redis.call('EXISTS', record_key) == 0 then return 'unknown' end
if redis.call('HEXISTS', record_key, field) == 0 then
  if tonumber(redis.call('HGET', record_key, 'feedback-count') or 0) >= tonumber(most) then return 'full' end
  redis.call('HINCRBY', record_key, 'feedback-count', 1)
  redis.call('HSET', record_key, field, feedback)
end
if comment == '' or redis.call('EXISTS', text_key) == 0 then return 'stored' end
redis.call('HSET', text_key, field, comment)
return 'with_comment'
"""
_FEEDBACK = "feedback:"
Added = Literal["stored", "with_comment", "unknown", "full"]
Eraser = Callable[[str], Awaitable[bool]]
"""Deletes what another store holds of a decision's words, and says whether it knew the id."""


@dataclass(frozen=True)
class Attempt:
    """An idempotency key and the request sent with it, both as HMACs."""

    key_hash: str
    body_hash: str


@dataclass(frozen=True)
class Receipt:
    """The first use of an idempotency key."""

    decision_id: str
    body_hash: str


@dataclass(frozen=True)
class Entry:
    """A record, with what was learnt about it later. It holds no user text."""

    record: Record
    feedback: tuple[Feedback, ...]


class Store:
    """The decisions under one key prefix. Every method raises StoreUnavailable when Redis fails."""

    def __init__(
        self,
        redis: Redis,
        prefix: str,
        retention: Retention,
        hash_key: str | None = None,
        *,
        embedded: bool = False,
        terms: Terms | None = None,
        spool: "Spool | None" = None,
    ) -> None:
        # redis-py types each reply as "sync or async, bytes or text"; `connect` has settled both.
        self.redis: Any = redis
        self.keys = Keys(prefix)
        self.retention = retention
        self.environment = environment(self.keys, retention, terms or Terms())
        self.spool = spool
        self.hash_key = HashKey(redis, self.keys.hash_key, hash_key, spool)
        self._embedded = embedded
        self._rewrite_due = False
        self._erasers: list[Eraser] = []
        self._erase = redis.register_script(_ERASE)
        self._save = redis.register_script(_SAVE)
        self._add_feedback = redis.register_script(_ADD_FEEDBACK)

    async def hasher(self) -> Hasher:
        """An HMAC of a purpose and a value under the deployment's key, which is made on first use."""
        return await self.hash_key.hasher()

    async def save(self, record: Record, text: Text, attempt: Attempt | None = None) -> Receipt | bool:
        """Stores a decision with its review item and its alerts, all or nothing.

        Says whether the id was new: if not, nothing changes. A taken attempt gives its first use instead.
        """
        first = await self._write(record, text, attempt, None)
        return Receipt(*first.split()) if isinstance(first, str) else bool(first)

    async def save_late(
        self, record: Record, text: Text | None, attempt: Attempt | None, age: timedelta
    ) -> None:
        """Stores a decision that its caller got `age` ago, and so even if its attempt is taken."""
        await self._write(record, text, attempt, max(age, timedelta()))

    async def receipt(self, attempt: Attempt) -> Receipt | None:
        """The first use of this attempt's key, if there was one."""
        with reaching_redis():
            first = await self.redis.get(self.keys.idempotency(attempt.key_hash))
        return Receipt(*first.split()) if first else None

    async def read(self, decision_id: str) -> tuple[Record, Text | None] | None:
        """A record, with its text while that is kept."""
        with reaching_redis():
            # A full Redis refuses every transaction, even one that only reads.
            batch = self.redis.pipeline(transaction=False)
            batch.hget(self.keys.record(decision_id), "record").hget(self.keys.text(decision_id), "text")
            record, text = await batch.execute()
        if record is None:
            self._refuse_if_spooled(decision_id)
            return None
        return Record.model_validate_json(record), Text.model_validate_json(text) if text else None

    async def show(self, decision_id: str) -> StoredDecision | None:
        """A decision as readers see it, with its label and its review."""
        with reaching_redis():
            batch = self.redis.pipeline(transaction=False).time()
            batch.hmget(self.keys.record(decision_id), "record", LABEL, REVIEW)
            batch.hmget(self.keys.text(decision_id), "text", LABEL, *WORDS)
            clock, (stored, label, state), (words, note, *reviewers_words) = await batch.execute()
        if stored is None:
            self._refuse_if_spooled(decision_id)
            return None
        record, text = Record.model_validate_json(stored), Text.model_validate_json(words) if words else None
        summary = state and summarize_review(record, state, redis_time(clock))
        review = summary and with_words(summary, text, *reviewers_words)
        return present(record, text).model_copy(update={"label": read_label(label, note), "review": review})

    def join_erasure(self, eraser: Eraser) -> None:
        """Makes `erase_text` reach a store that holds words before their decision is saved."""
        self._erasers.append(eraser)

    async def erase_text(self, decision_id: str) -> bool:
        """Deletes a decision's words, and those of a save still to come. False if the id is unknown here."""
        spooled, fault = False, None
        try:
            spooled = await asyncio.to_thread(self.spool.erase, decision_id) if self.spool else False
        except OSError as error:
            fault = error.strerror
        try:
            known = await self._erase_in_redis(decision_id)
        except StoreUnavailable as error:
            done = "the text is erased from this replica's spool, but " if spooled else ""
            raise StoreUnavailable(f"{error}; {done}copies in Redis or other spools may remain") from None
        if fault:
            raise StoreUnavailable(
                f"the text is erased from Redis, but not from this replica's spool: {fault}"
            )
        return known or spooled

    async def rewrite_files(self) -> None:
        """The embedded server's append-only file holds erased words until it is rewritten.

        A rewrite that is already running began too early, so call this again later.
        """
        if self._rewrite_due:
            with reaching_redis(), suppress(ResponseError):
                await self.redis.bgrewriteaof()
                self._rewrite_due = False

    async def search(self, search: Search) -> Page:
        """A page of matches, the newest first. Decisions made meanwhile do not shift later pages."""
        bounds = [bound for bound in (search.cursor, search.until and position(search.until)) if bound]
        cursor = min(bounds, default=None)
        oldest = f"[{position(search.since)}" if search.since else "-"
        items: list[Summary] = []
        for _ in range(MOST_SCANNED // _BATCH):
            rows = await self._older(search.index, cursor, oldest)
            for place, stored in rows:
                if stored and search.matches(record := Record.model_validate_json(stored)):
                    if len(items) == search.limit:
                        return Page(items=tuple(items), next_cursor=cursor)
                    items.append(summarize(record))
                cursor = place
            if len(rows) < _BATCH:
                return Page(items=tuple(items), next_cursor=None)
        return Page(items=tuple(items), next_cursor=cursor)

    async def stream(self, wanted: Filter) -> AsyncIterator[Entry]:
        """Every match, the oldest first, holding one batch at a time. It ends under steady traffic too."""
        index = self.keys.index(wanted.index)
        with reaching_redis():
            newest = await self.redis.zrange(index, -1, -1)
        if not newest:
            return
        start = f"[{position(wanted.since)}" if wanted.since else "-"
        end = f"[{min(newest[0], position(wanted.until)) if wanted.until else newest[0]}"
        while True:
            with reaching_redis():
                places = await self.redis.zrangebylex(index, start, end, 0, _BATCH)
                batch = self.redis.pipeline(transaction=False)
                for place in places:
                    batch.hgetall(self.keys.record(id_at(place)))
                hashes = await batch.execute()
            for fields in filter(None, hashes):
                if wanted.matches(record := Record.model_validate_json(fields["record"])):
                    yield Entry(record, _feedback_in(fields))
            if len(places) < _BATCH:
                return
            start = f"({places[-1]}"

    async def add_feedback(self, decision_id: str, feedback: Feedback, comment: str) -> Added:
        """Once for each feedback id. The comment is dropped if the decision's text is gone."""
        with reaching_redis():
            added: Added = await self._add_feedback(
                keys=[self.keys.record(decision_id), self.keys.text(decision_id)],
                args=[_FEEDBACK + feedback.id, feedback.model_dump_json(), comment, MOST_FEEDBACK],
            )
        return added

    async def feedback(self, decision_id: str) -> list[tuple[Feedback, str | None]]:
        """A decision's feedback, the oldest first, each with its comment while that is kept."""
        with reaching_redis():
            found = _feedback_in(await self.redis.hgetall(self.keys.record(decision_id)))
            fields = [_FEEDBACK + one.id for one in found]
            comments = await self.redis.hmget(self.keys.text(decision_id), fields) if fields else []
        return list(zip(found, comments, strict=True))

    async def save_evaluations(self, evaluations: Sequence[Evaluation]) -> None:
        """Stores all or nothing, and drops the oldest past the cap."""
        scored = {one.model_dump_json(): one.created_at.timestamp() for one in evaluations}
        with reaching_redis():
            batch = self.redis.pipeline().zadd(self.keys.evaluations, scored)
            await batch.zremrangebyrank(self.keys.evaluations, 0, -MOST_EVALUATIONS - 1).execute()

    async def evaluations(self) -> list[Evaluation]:
        """The recorded evaluations, the oldest first."""
        with reaching_redis():
            stored = await self.redis.zrange(self.keys.evaluations, 0, -1)
        return [Evaluation.model_validate_json(one) for one in stored]

    async def check(self) -> None:
        """Returns if Redis would take a write now. A full or read-only server still answers PING."""
        with reaching_redis():
            await self.redis.eval("#!lua\nreturn 1", 0)

    async def aclose(self) -> None:
        """Closes the connections."""
        await self.redis.aclose()

    async def _write(
        self, record: Record, text: Text | None, attempt: Attempt | None, age: timedelta | None
    ) -> int | str:
        keys, keep, terms = self.keys, self.retention.after(age or timedelta()), self.environment
        if age is not None:
            limits = json.loads(terms)
            terms = json.dumps(limits | {"wait_ms": max(1, limits["wait_ms"] - milliseconds(age))})
        with reaching_redis():
            first: int | str = await self._save(
                keys=[
                    keys.record(record.id),
                    keys.text(record.id),
                    keys.idempotency(attempt.key_hash if attempt else ""),
                    keys.erased(record.id),
                    keys.tombstone(record.id),
                    *keys.indexes_of(record),
                ],
                args=[
                    record.model_dump_json(),
                    milliseconds(keep.record),
                    text.model_dump_json() if text and keep.text else "",
                    milliseconds(keep.text),
                    f"{record.id} {attempt.body_hash}" if attempt else "",
                    milliseconds(keep.idempotency),
                    position(record.created_at, record.id),
                    position(record.created_at - self.retention.record),
                    admission(record),
                    "" if age is None else "late",
                    terms,
                ],
            )
        return first

    async def _erase_in_redis(self, decision_id: str) -> bool:
        keys = self.keys
        with reaching_redis():
            promised = any([await eraser(decision_id) for eraser in self._erasers])
            known, deleted = await self._erase(
                keys=[name(decision_id) for name in (keys.record, keys.text, keys.erased, keys.tombstone)],
                args=[
                    milliseconds(self.retention.record),
                    "promised" if promised else "",
                    # Another replica's spool, or an archive, may hold an id that Redis does not know.
                    "possible" if _OUR_ID.fullmatch(decision_id) else "",
                ],
            )
        self._rewrite_due |= self._embedded and bool(deleted or promised)
        await self.rewrite_files()
        return promised or bool(known)

    def _refuse_if_spooled(self, decision_id: str) -> None:
        if self.spool and self.spool.holds(decision_id):
            raise StoreUnavailable("the decision still waits in this replica's spool")

    async def _older(self, index: str, cursor: str | None, oldest: str) -> list[tuple[str, str | None]]:
        with reaching_redis():
            newest = f"({cursor}" if cursor else "+"
            places = await self.redis.zrevrangebylex(self.keys.index(index), newest, oldest, 0, _BATCH)
            batch = self.redis.pipeline(transaction=False)
            for place in places:
                batch.hget(self.keys.record(id_at(place)), "record")
            return list(zip(places, await batch.execute(), strict=True))


def _feedback_in(fields: dict[str, str]) -> tuple[Feedback, ...]:
    found = (Feedback.model_validate_json(one) for name, one in fields.items() if name.startswith(_FEEDBACK))
    return tuple(sorted(found, key=lambda one: one.created_at))
