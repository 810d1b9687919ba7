"""Puts each decision in Redis or else in the spool, and empties the spool when Redis is back."""

import asyncio
import time
from collections.abc import Awaitable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from audit.connection import TIMEOUT_SECONDS, SentinelPool, StoreUnavailable, probing, reaching_redis
from audit.hash_key import Hasher, key_id
from audit.record import Record
from audit.spool_replay import Fate, Head, Replayer
from audit.store import Attempt, Receipt, Store
from audit.text import Text
from gate.background import Task
from gate.logs import log
from gate.metrics import Metrics
from gate.spool.metrics import SpoolMetrics

Reply = TypeVar("Reply")

_PAUSE_SECONDS = 0.5
# A refusal that comes quicker than this costs a request little, so each may try for itself.
_SLOW_SECONDS = 0.25
# Longer than one probe and its pause, which renew it or end it.
_AVOID_SECONDS = 5
_ADVICE = (
    "Decisions go to the spool until Redis takes writes. Check GATE_REDIS_URL; Redis 7 or later is needed."
)


class Recorder:
    """One process's writes. With no spool, it passes Redis's failures on."""

    def __init__(self, store: Store, metrics: Metrics) -> None:
        self._store, self._spool = store, store.spool
        self._pool = store.redis.connection_pool
        self._metrics = SpoolMetrics(metrics, store)
        self._writable = True
        # Its own, so that a write never queues behind the verifier.
        self._threads = ThreadPoolExecutor(8, "spool")

    def tasks(self) -> list[Task]:
        """What has to run beside the requests."""
        return [self._watch, self._replay, self._follow_master]

    async def receipt(self, attempt: Attempt) -> Receipt | None:
        """The first use of this attempt's key, if there was one."""
        return await self._in_time(self._store.receipt(attempt))

    async def save(
        self, record: Record, text: Text, attempt: Attempt | None, hasher: Hasher
    ) -> Receipt | bool:
        """As `Store.save`. It raises StoreUnavailable only if the spool refuses too."""
        try:
            return await self._in_time(self._store.save(record, text, attempt))
        except StoreUnavailable as error:
            if self._spool is None:
                raise
            cause = str(error)
        head = Head(record=record, attempt=attempt, key_id=key_id(hasher)).model_dump_json().encode()
        words = text.model_dump_json().encode() if self._store.retention.text else b""
        entry = (record.id, record.created_at.timestamp(), head, words)
        try:
            await asyncio.get_running_loop().run_in_executor(self._threads, self._spool.add, *entry)
        except OSError as error:
            raise StoreUnavailable(f"{cause}; so does the spool: {error.strerror}") from None
        self._metrics.spooled.inc()
        return True

    async def check(self) -> None:
        """Returns if a decision could be stored now. The spool is asked first, since Redis may hang."""
        if self._spool:
            with suppress(OSError):
                return await asyncio.get_running_loop().run_in_executor(self._threads, self._spool.check)
        return await self._store.check()

    async def start(self) -> None:
        """Says now if the spool could not be written when it is needed, and replays what a last run left."""
        if self._spool and self._spool.capacity:
            try:
                await asyncio.to_thread(self._spool.check)
            except OSError as error:
                message = f"Requests get 503 while Redis is away. Check {self._spool.folder}."
                log.error("spool_unavailable", error=error.strerror, message=message)
        await self.flush()

    async def flush(self) -> None:
        """Replays for a moment."""
        if self._spool:
            with suppress(StoreUnavailable, OSError):
                async with asyncio.timeout(TIMEOUT_SECONDS):
                    await Replayer(self._store, self._spool, self._tell).run()

    async def _in_time(self, call: Awaitable[Reply]) -> Reply:
        started = time.monotonic()
        try:
            with reaching_redis():
                async with asyncio.timeout(TIMEOUT_SECONDS):
                    return await call
        except StoreUnavailable as error:
            if self._spool and not error.answered and time.monotonic() - started > _SLOW_SECONDS:
                self._pool.avoid(_AVOID_SECONDS)
            raise

    async def _watch(self) -> None:
        probing.set(True)
        while True:
            try:
                await self._in_time(self._probe())
            except StoreUnavailable as error:
                if error.answered:
                    self._pool.avoid(0)
                if self._writable:
                    log.error("store_unavailable", error=str(error), message=_ADVICE)
                self._writable = False
            else:
                self._pool.avoid(0)
                if not self._writable:
                    log.info("store_available")
                self._writable = True
            await asyncio.sleep(_PAUSE_SECONDS)

    async def _probe(self) -> None:
        await self._store.hash_key.refresh()
        await self._store.rewrite_files()
        await self._store.check()

    async def _replay(self) -> None:
        if self._spool is None:
            return
        replayer = Replayer(self._store, self._spool, self._tell)
        while True:
            started = time.monotonic()
            # `_watch` reports the outage.
            with suppress(StoreUnavailable):
                await replayer.run()
            # Listing a large spool is work, and little comes of it until Redis is back.
            rested = time.monotonic() + 10 * (time.monotonic() - started)
            await asyncio.sleep(_PAUSE_SECONDS)
            for _ in range(int((rested - time.monotonic()) / _PAUSE_SECONDS)):
                if not self._writable:
                    await asyncio.sleep(_PAUSE_SECONDS)

    async def _follow_master(self) -> None:
        """A master that was replaced goes on taking writes until it is told, and then loses them."""
        while isinstance(self._pool, SentinelPool):
            with suppress(StoreUnavailable), reaching_redis():
                await self._pool.get_master_address()  # type: ignore[no-untyped-call]
            await asyncio.sleep(_PAUSE_SECONDS)

    def _tell(self, fate: Fate, id: str) -> None:
        if fate == "replayed":
            self._metrics.replayed.inc()
        else:
            log.error("spool_entry", id=id, fate=fate)
