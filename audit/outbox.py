"""Events that wait in Redis until the operator's webhook has taken them. They hold no user text."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from pydantic import AwareDatetime

from audit.connection import milliseconds, reaching_redis
from audit.keys import Keys
from rules.frozen import Frozen

# Each kind has its own bound, so that a flood of outcomes cannot crowd out an alert.
KINDS = ("alerts", "outcomes")

EMIT = """
local function tally(name) redis.call('HINCRBY', env.tally, name, 1) end

local function emit(queue, id, name, data)
  if env.outbox == 0 then return end
  if redis.call('ZCARD', queue) >= env.outbox then return tally('dropped') end
  redis.call('HSET', env.events, id, cjson.encode({format = 1, type = name, timestamp = now, data = data}))
  redis.call('ZADD', queue, now, id)
end
"""
"""Lua for the scripts that cause events, so that a change and its event are one write."""

# Sending frees memory, so it goes on when Redis is full.
_SCRIPT = """#!lua flags=allow-oom
local events, attempts = KEYS[1], KEYS[2]
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
"""
_TAKE = (
    _SCRIPT
    + """
local most, lease_ms, taken = tonumber(ARGV[1]), ARGV[2], {}
for i = 3, #KEYS do
  for _, id in ipairs(redis.call('ZRANGEBYSCORE', KEYS[i], '-inf', now, 'LIMIT', 0, most - #taken)) do
    local event = redis.call('HGET', events, id)
    if event then
      redis.call('ZADD', KEYS[i], now + lease_ms, id)
      table.insert(taken, {id, event, redis.call('HINCRBY', attempts, id, 1), now})
    else
      redis.call('ZREM', KEYS[i], id)
    end
  end
end
return taken
"""
)
_POSTPONE = (
    _SCRIPT
    + """
local id, attempt, delay_ms = unpack(ARGV)
if redis.call('HGET', attempts, id) ~= attempt then return end
for i = 3, #KEYS do redis.call('ZADD', KEYS[i], 'XX', now + delay_ms, id) end
"""
)
_REMOVE = (
    _SCRIPT
    + """
redis.call('HDEL', events, ARGV[1])
redis.call('HDEL', attempts, ARGV[1])
for i = 3, #KEYS do redis.call('ZREM', KEYS[i], ARGV[1]) end
"""
)


class Event(Frozen):
    """The body of a webhook."""

    type: str
    timestamp: AwareDatetime
    data: dict[str, Any]


@dataclass(frozen=True)
class Delivery:
    """One attempt to send an event."""

    id: str
    """The same at every attempt."""
    event: Event
    attempt: int
    """From 1."""
    age: timedelta


class Outbox:
    """Shared by every replica. Every method raises StoreUnavailable when Redis fails."""

    def __init__(self, redis: Any, keys: Keys) -> None:
        self._redis = redis
        self._queues = {kind: keys.outbox(kind) for kind in KINDS}
        self._keys = [keys.outbox("events"), keys.outbox("attempts"), *self._queues.values()]
        self._take, self._postpone, self._remove = map(redis.register_script, (_TAKE, _POSTPONE, _REMOVE))

    async def take(self, most: int, lease: timedelta) -> list[Delivery]:
        """Events that are due, alerts first. Each is due again after `lease`, in case this process dies."""
        with reaching_redis():
            taken = await self._take(keys=self._keys, args=[most, milliseconds(lease)])
        deliveries = []
        for event_id, stored, attempt, now in taken:
            event = Event.model_validate_json(stored)
            age = datetime.fromtimestamp(now / 1000, UTC) - event.timestamp
            deliveries.append(Delivery(event_id, event, attempt, age))
        return deliveries

    async def postpone(self, delivery: Delivery, delay: timedelta) -> None:
        """Sets the time of the next attempt, unless another process has begun one."""
        with reaching_redis():
            await self._postpone(keys=self._keys, args=[delivery.id, delivery.attempt, milliseconds(delay)])

    async def remove(self, delivery: Delivery) -> None:
        """Forgets an event that was delivered or given up."""
        with reaching_redis():
            await self._remove(keys=self._keys, args=[delivery.id])

    async def sizes(self) -> dict[str, int]:
        """The undelivered events of each kind."""
        with reaching_redis():
            return {kind: await self._redis.zcard(queue) for kind, queue in self._queues.items()}
