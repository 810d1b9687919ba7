"""The metrics of the spool, and of Redis as this replica sees it."""

import asyncio
import time
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from prometheus_client import Metric

from audit.connection import StoreUnavailable, reaching_redis
from audit.store import Store
from gate.gauges import gauge
from gate.metrics import Metrics

if TYPE_CHECKING:
    from audit.spool import Spool

# Under a scrape's patience, so that a Redis that hangs reads as down and not as unknown.
_PATIENCE_SECONDS = 0.8


class SpoolMetrics:
    """Counters of this process, and gauges that the workers of one replica share."""

    def __init__(self, metrics: Metrics, store: Store) -> None:
        self.spooled = metrics.counter("spooled", "Decisions written to the spool.")
        self.replayed = metrics.counter("spool_replayed", "Decisions moved from the spool to Redis.")
        metrics.add_collector("redis", partial(_redis, store))
        if store.spool:
            metrics.add_collector("spool", partial(_spool, store.spool))


async def _spool(spool: "Spool") -> list[Metric]:
    totals = await asyncio.to_thread(spool.totals)
    age = max(0, time.time() - totals.oldest) if totals.entries > 0 and totals.oldest else 0
    return [
        gauge("spool_entries", "Decisions that wait in this replica's spool.", totals.entries),
        gauge("spool_bytes", "The spool's size on disk.", totals.bytes),
        gauge("spool_capacity_bytes", "The most that the spool may hold.", spool.capacity),
        gauge("spool_oldest_age_seconds", "The age of the oldest decision in the spool.", age),
        gauge("spool_damaged_entries", "Spool entries that cannot be read.", totals.damaged),
    ]


async def _redis(store: Store) -> list[Metric]:
    up = writable = False
    memory: dict[str, int] = {}
    with suppress(StoreUnavailable), reaching_redis():
        async with asyncio.timeout(_PATIENCE_SECONDS):
            try:
                await store.check()
                up = writable = True
            except StoreUnavailable as error:
                up = error.answered or bool(await store.redis.ping())
            memory = await store.redis.info("memory")
    return [
        gauge("redis_up", "Whether Redis answers this replica.", up),
        gauge("redis_writable", "Whether Redis takes this replica's writes.", writable),
        gauge("redis_memory_used_bytes", "The memory that Redis uses.", memory.get("used_memory")),
        gauge("redis_memory_max_bytes", "Redis's `maxmemory`; 0 if it has none.", memory.get("maxmemory")),
    ]
