"""Labels decisions, and serves the audit sample for labelling in random order."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Literal

from audit.connection import reaching_redis
from audit.keys import position
from audit.labels import LABEL, MOST_LABELS, Label, NewLabel, StoredLabel, read_label
from audit.record import Record
from audit.sample_keys import SampleKeys
from audit.sample_marks import Mark
from audit.sample_tally import Tally
from audit.search import Search
from audit.store import Store
from audit.text import Text

_BATCH = 200
_MARKS_BATCH = 2000
_LEASE_SECONDS = 600
_EACH = f"{LABEL}:"

# A note is only added to a text that exists, so it takes that text's expiry and cannot undo an erasure.
_MARK = """#!lua
local record_key, text_key, marks, waiting, unlabelled, labelled = unpack(KEYS)
local id, mark, field, label, note, place, most = unpack(ARGV)
if redis.call('EXISTS', record_key) == 0 then return 'unknown' end
local count = redis.call('HGET', record_key, 'label-count')
if label == '' then
  if count then return 'stored' end
  redis.call('HSET', record_key, 'label-count', 0)
else
  if redis.call('HEXISTS', record_key, field) == 1 then return 'stored' end
  if tonumber(count or 0) >= tonumber(most) then return 'full' end
  redis.call('HINCRBY', record_key, 'label-count', 1)
  redis.call('HSET', record_key, 'label', label, field, label)
  redis.call('ZADD', labelled, 0, place)
  redis.call('HDEL', text_key, 'label')
  if note ~= '' and redis.call('EXISTS', text_key) == 1 then
    redis.call('HSET', text_key, 'label', note, field, note)
  end
end
redis.call('PERSIST', record_key)
redis.call('RPUSH', marks, mark)
redis.call('ZREM', waiting, id)
redis.call('ZREM', unlabelled, id)
return 'stored'
"""


class LabelledSearch(Search):
    """A search among the labelled decisions, whose index is never trimmed by age."""

    @property
    def index(self) -> str:
        return "labelled"


class Sample:
    """The labels of one store. Every method raises StoreUnavailable when Redis fails."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.keys = SampleKeys(store.keys.prefix)
        self.tally = Tally(store)
        self._mark = store.redis.register_script(_MARK)
        self._marks: dict[str, Mark] = {}
        self._read = 0
        self._last: str | None = None
        self._reading = asyncio.Lock()

    async def label(self, decision_id: str, given: NewLabel) -> StoredLabel | Literal["unknown", "full"]:
        """Puts a label in force, and keeps the earlier ones. The record then never expires."""
        label = Label.model_validate(
            {**dict(given), "id": secrets.token_hex(16), "created_at": datetime.now(UTC)}
        )
        record = await self._record(decision_id)
        done = await self._save(Mark.of(label.id, record, label), label, given.note) if record else "unknown"
        if done != "stored":
            return done
        with reaching_redis():
            note = await self.store.redis.hget(self.store.keys.text(decision_id), _EACH + label.id)
        return StoredLabel(**dict(label), note=note)

    async def skip(self, decision_id: str) -> bool:
        """Notes that a sampled decision was passed over. False if the sample has no such decision.

        A certificate counts it as bad until it is labelled. A labelled decision is left as it is.
        """
        record = await self._record(decision_id)
        if record is None or not record.sampled:
            return False
        return await self._save(Mark.of(secrets.token_hex(16), record, None), None, None) == "stored"

    async def history(self, decision_id: str) -> list[StoredLabel] | None:
        """A decision's labels, the oldest first. None if there is no such decision."""
        keys = self.store.keys
        with reaching_redis():
            fields = await self.store.redis.hgetall(keys.record(decision_id))
            names = [name for name in fields if name.startswith(_EACH)]
            notes = await self.store.redis.hmget(keys.text(decision_id), names) if names else []
        labels = filter(None, map(read_label, (fields[name] for name in names), notes))
        return sorted(labels, key=lambda label: label.created_at) if fields else None

    async def next_unlabelled(self, reviewer: str, policy: str | None = None) -> tuple[Record, Text] | None:
        """The next sampled decision in random order that nobody else was shown in the last ten minutes."""
        async for record, text in self.unlabelled(batch=10):
            if policy in (None, record.policy.name):
                with reaching_redis():
                    lease = self.keys.lease(record.id)
                    holder = await self.store.redis.set(lease, reviewer, nx=True, get=True, ex=_LEASE_SECONDS)
                if holder in (None, reviewer):
                    return record, text
        return None

    async def unlabelled(self, batch: int = _BATCH) -> AsyncIterator[tuple[Record, Text]]:
        """The sampled decisions that have their text and no label or skip, in the order of their draws.

        That order is random, and whatever is labelled from its start is itself a sample at a lower rate.
        """
        await self.tally.catch_up()
        redis, start = self.store.redis, "-inf"
        while True:
            with reaching_redis():
                page = await redis.zrangebyscore(self.keys.waiting, start, "+inf", 0, batch, withscores=True)
            if not page:
                return
            ids = [decision_id for decision_id, _ in page]
            found = await self.with_text(ids)
            if gone := set(ids) - {record.id for record, _ in found}:
                with reaching_redis():
                    await redis.zrem(self.keys.waiting, *gone)
            for one in found:
                yield one
            start, batch = f"({page[-1][1]!r}", _BATCH

    async def with_text(self, ids: Sequence[str]) -> list[tuple[Record, Text]]:
        """Those of these decisions that still have their text."""
        keys = self.store.keys
        with reaching_redis():
            batch = self.store.redis.pipeline(transaction=False)
            for decision_id in ids:
                batch.hget(keys.record(decision_id), "record").hget(keys.text(decision_id), "text")
            stored = await batch.execute()
        return [
            (Record.model_validate_json(record), Text.model_validate_json(text))
            for record, text in zip(stored[::2], stored[1::2], strict=True)
            if record and text
        ]

    async def records(self, ids: Sequence[str]) -> AsyncIterator[Record]:
        """Those of these decisions that are stored."""
        for first in range(0, len(ids), _BATCH):
            with reaching_redis():
                batch = self.store.redis.pipeline(transaction=False)
                for decision_id in ids[first : first + _BATCH]:
                    batch.hget(self.store.keys.record(decision_id), "record")
                stored = await batch.execute()
            for one in filter(None, stored):
                yield Record.model_validate_json(one)

    async def marks(self) -> Mapping[str, Mark]:
        """The mark in force for each decision. Only those added since the last call are read."""
        async with self._reading:
            while True:
                start = max(0, self._read - 1)
                with reaching_redis():
                    rows = await self.store.redis.lrange(self.keys.marks, start, start + _MARKS_BATCH)
                if self._read and rows[:1] != [self._last]:
                    # Redis was emptied, restored, or failed over to a replica that was behind.
                    self._marks, self._read, self._last = {}, 0, None
                    continue
                for row in rows[bool(self._read) :]:
                    mark = Mark.model_validate_json(row)
                    self._marks[mark.decision_id] = mark
                    self._read, self._last = self._read + 1, row
                if len(rows) <= _MARKS_BATCH:
                    return dict(self._marks)

    async def _record(self, decision_id: str) -> Record | None:
        found = [record async for record in self.records([decision_id])]
        return found[0] if found else None

    async def _save(
        self, mark: Mark, label: Label | None, note: str | None
    ) -> Literal["stored", "unknown", "full"]:
        keys, decision_id = self.store.keys, mark.decision_id
        with reaching_redis():
            done: Literal["stored", "unknown", "full"] = await self._mark(
                keys=[
                    keys.record(decision_id),
                    keys.text(decision_id),
                    self.keys.marks,
                    self.keys.waiting,
                    self.keys.unlabelled(mark.stratum.id),
                    keys.index("labelled"),
                ],
                args=[
                    decision_id,
                    mark.model_dump_json(),
                    _EACH + mark.id,
                    label.model_dump_json() if label else "",
                    note or "",
                    position(mark.decided_at, decision_id),
                    MOST_LABELS,
                ],
            )
        return done
