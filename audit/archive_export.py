"""Reads a whole store as the lines of an archive, a batch at a time. The gate may go on running."""

import hashlib
import json
import re
from collections.abc import AsyncIterator
from datetime import UTC, datetime
from typing import Any

from audit.archive import (
    DecisionLine,
    EventLine,
    Header,
    KeyLine,
    Line,
    MarkLine,
    ShadowLine,
    Trailer,
    encode,
    kind_of,
)
from audit.connection import reaching_redis
from audit.hash_key import hasher_of, key_id
from audit.outbox import KINDS
from audit.sample_keys import SampleKeys
from audit.store import Store

# A request can be megabytes long.
_FEW = 32
_MANY = 1000
# The expiry of a key that went between the read of its value and that of its expiry.
_GONE = -2


async def export_store(store: Store) -> AsyncIterator[bytes]:
    """Each line of the archive. Raises StoreUnavailable when Redis fails."""
    digest = hashlib.sha256()
    # Queues go before decisions, so that a request decided meanwhile is in one or both. Erasures go last.
    for part in (_header, _shadow_requests, _events, _decisions, _marks, _plain_keys):
        with reaching_redis():
            async for line in part(store):
                digest.update(row := encode(line))
                yield row
    yield encode(Trailer(sha256=digest.hexdigest()))


async def _header(store: Store) -> AsyncIterator[Line]:
    generated = None if store.hash_key.given else await store.redis.get(store.keys.hash_key)
    key = store.hash_key.given or generated
    yield Header(exported_at=datetime.now(UTC), hash_key=generated, key_id=key and key_id(hasher_of(key)))


async def _shadow_requests(store: Store) -> AsyncIterator[Line]:
    redis, name, start = store.redis, store.keys.shadow, "-"
    ids = []
    while entries := await redis.xrange(name("queue"), start, count=_MANY):
        ids += [fields["id"] for _, fields in entries]
        start = f"({entries[-1][0]}"
        if len(entries) < _MANY:
            break
    for id in ids + await redis.zrange(name("set-aside"), 0, -1):
        key = name(f"request:{id}")
        fields, expiry = await _batch(store).hgetall(key).pexpiretime(key).execute()
        if fields and expiry != _GONE:
            queued = fields.pop("entry", None)
            yield ShadowLine(id=id, fields=fields, set_aside=not queued, expires_at=expiry)


async def _events(store: Store) -> AsyncIterator[Line]:
    redis, name = store.redis, store.keys.outbox
    for queue in KINDS:
        async for id, due in redis.zscan_iter(name(queue), count=_MANY):
            event, attempts = (
                await _batch(store).hget(name("events"), id).hget(name("attempts"), id).execute()
            )
            if event:
                about = json.loads(event)["data"]["id"]
                fields = {"queue": queue, "event": event, "attempts": attempts or 0, "due_at": int(due)}
                yield EventLine(id=id, decision_id=about, **fields)


async def _decisions(store: Store) -> AsyncIterator[Line]:
    start = store.keys.record("")
    async for names in _scan(store, start):
        ids = [name for name in names if ":" not in name]
        for first in range(0, len(ids), _FEW):
            batch = _batch(store)
            for id in ids[first : first + _FEW]:
                for key in (store.keys.record(id), store.keys.text(id)):
                    batch.hgetall(key).pexpiretime(key)
            replies = await batch.execute()
            for place in range(0, len(replies), 4):
                record, record_ms, text, text_ms = replies[place : place + 4]
                text = {} if text_ms == _GONE else text
                if record and record_ms != _GONE:
                    ends = {"record_expires_at": _expiry(record_ms), "text_expires_at": _expiry(text_ms)}
                    yield DecisionLine(record=record, text=text, **ends)


async def _marks(store: Store) -> AsyncIterator[Line]:
    key, start = SampleKeys(store.keys.prefix).marks, 0
    while marks := await store.redis.lrange(key, start, start + _MANY - 1):
        for mark in marks:
            yield MarkLine(mark=mark)
        start += len(marks)


async def _plain_keys(store: Store) -> AsyncIterator[Line]:
    async for names in _scan(store, store.keys.prefix):
        wanted = {name: kind for name in names if (kind := kind_of(name))}
        batch = _batch(store)
        for name, kind in wanted.items():
            key = store.keys.prefix + name
            if kind == "zset":
                batch.zrange(key, 0, -1, withscores=True)
            else:
                (batch.get if kind == "string" else batch.hgetall)(key)
            batch.pexpiretime(key)
        replies: list[Any] = await batch.execute()
        for (name, kind), value, expiry in zip(wanted.items(), replies[::2], replies[1::2], strict=True):
            if value and expiry != _GONE:
                yield KeyLine(
                    name=name, value=dict(value) if kind == "zset" else value, expires_at=_expiry(expiry)
                )


async def _scan(store: Store, start: str) -> AsyncIterator[list[str]]:
    """What follows `start` in each key that begins with it."""
    pattern, cursor = re.sub(r"[\\*?\[\]]", r"\\\g<0>", start) + "*", 0
    while True:
        cursor, keys = await store.redis.scan(cursor, pattern, _MANY)
        yield [key.removeprefix(start) for key in keys]
        if not cursor:
            return


def _batch(store: Store) -> Any:
    """No transaction, since a full Redis refuses those, and that is when a store is moved."""
    return store.redis.pipeline(transaction=False)


def _expiry(reply: int) -> int | None:
    return reply if reply > 0 else None
