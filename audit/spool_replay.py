"""Stored format 1: a spool's entries, and their way into Redis."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Literal

from pydantic import ValidationError

from audit.connection import StoreUnavailable, reaching_redis
from audit.hash_key import key_id
from audit.record import Record
from audit.store import Attempt, Store
from audit.text import Text
from rules.frozen import Frozen

if TYPE_CHECKING:
    from audit.spool import Listed, Spool

Fate = Literal["replayed", "expired", "damaged", "refused"]
_AT_ONCE = 8
_BATCH = 1000


class Head(Frozen):
    """The first line of an entry. The second is its Text, or nothing."""

    format: Literal[1] = 1
    record: Record
    attempt: Attempt | None
    key_id: str
    """Of the key behind its HMACs."""


class Replayer:
    """Methods raise StoreUnavailable when Redis fails, and OSError when the disk does."""

    def __init__(self, store: Store, spool: "Spool", tell: Callable[[Fate, str], None]) -> None:
        self._store, self._spool, self._tell = store, spool, tell
        self._wordless: set[str] = set()

    async def run(self) -> None:
        """One pass, unless another process is making one. What Redis cannot take yet is still aged."""
        with self._spool.turn() as ours:
            if not ours or not (listed := await asyncio.to_thread(self._spool.survey)):
                return
            listed = await asyncio.to_thread(self._age, listed)
            try:
                await self._store.check()
            except StoreUnavailable as error:
                if error.answered:
                    await self._honour_erasures(listed)
                raise
            await self._honour_erasures([entry for entry in listed if entry.damaged])
            waiting = [entry for entry in listed if not entry.damaged]
            for first in range(0, len(waiting), _AT_ONCE):
                moves = map(self._move, waiting[first : first + _AT_ONCE])
                # All end before the turn does, whichever fails.
                for failure in filter(None, await asyncio.gather(*moves, return_exceptions=True)):
                    raise failure

    def _age(self, listed: list["Listed"]) -> list["Listed"]:
        keep, now, left = self._store.retention, time.time(), []
        self._wordless &= {entry.id for entry in listed}
        for entry in listed:
            if now - entry.decided_at >= keep.record.total_seconds():
                self._spool.remove(entry)
                self._tell("expired", entry.id)
                continue
            if now - entry.decided_at >= keep.text.total_seconds():
                self._drop_words(entry.id)
            left.append(entry)
        return left

    def _drop_words(self, id: str) -> None:
        if id not in self._wordless:
            # An entry that cannot be opened must not hold up the rest.
            with suppress(OSError):
                self._spool.erase(id)
                self._wordless.add(id)

    async def _honour_erasures(self, listed: Sequence["Listed"]) -> None:
        for first in range(0, len(listed), _BATCH):
            ids = [entry.id for entry in listed[first : first + _BATCH]]
            with reaching_redis():
                marks = await self._store.redis.mget(map(self._store.keys.tombstone, ids))
            for id in (id for id, mark in zip(ids, marks, strict=True) if mark):
                await asyncio.to_thread(self._drop_words, id)

    async def _move(self, entry: "Listed") -> None:
        found = await asyncio.to_thread(self._read, entry.id)
        if found is None:
            return
        head, text = found
        record, attempt, hasher = head.record, head.attempt, await self._store.hasher()
        if head.key_id != key_id(hasher):
            attempt = None
            if text:
                record = record.model_copy(update={"query_hash": hasher("query", text.request.query)})
        try:
            await self._store.save_late(record, text, attempt, datetime.now(UTC) - record.created_at)
        except StoreUnavailable:
            # If Redis takes other writes, the fault is this entry's, and it waits for the next pass.
            await self._store.check()
            self._tell("refused", entry.id)
            return
        await asyncio.to_thread(self._spool.remove, entry)
        self._tell("replayed", entry.id)

    def _read(self, id: str) -> tuple[Head, Text | None] | None:
        try:
            first, words = self._spool.read(id)
            head = Head.model_validate_json(first)
        except FileNotFoundError:
            return None
        except ValidationError:
            self._spool.mark_damaged(id)
            self._tell("damaged", id)
            return None
        except OSError:
            self._tell("refused", id)
            return None
        try:
            return head, Text.model_validate_json(words) if words else None
        except ValidationError:
            self._tell("damaged", id)
            return head, None
