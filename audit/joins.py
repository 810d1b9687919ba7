"""Keeps what a model was asked until its answer arrives, on whichever replica."""

from datetime import timedelta

from audit.connection import milliseconds, reaching_redis
from audit.store import Store

# A `waiting` member is `{id}:{bytes}`, so the sum can be put right after the call's own key has expired.
_FORGET = """
local stem, waiting, total = ARGV[1], KEYS[1], KEYS[2]
local function forget(member)
  local id, size = string.match(member, '^(.*):(%d+)$')
  if redis.call('ZREM', waiting, member) == 1 then redis.call('DECRBY', total, size) end
  return stem .. id
end
local id = ARGV[2]
local call = stem .. id
local function drop_words()
  local words = redis.call('HGET', call, 'request')
  if words then
    redis.call('HDEL', call, 'request')
    forget(id .. ':' .. #words)
  end
  return words
end
"""

_PUT = f"""#!lua
{_FORGET}
local request, digest, keep_ms, most = ARGV[3], ARGV[4], ARGV[5], tonumber(ARGV[6])
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
for _, member in ipairs(redis.call('ZRANGEBYSCORE', waiting, '-inf', '(' .. now, 'LIMIT', 0, 100)) do
  forget(member)
end
local first = redis.call('HGET', call, 'digest')
drop_words()
if first and first ~= digest then
  redis.call('HSET', call, 'digest', '')
  redis.call('PEXPIRE', call, keep_ms)
  return 0
end
while tonumber(redis.call('GET', total) or 0) + #request > most do
  local oldest = redis.call('ZRANGE', waiting, 0, 0)[1]
  if not oldest then break end
  redis.call('HDEL', forget(oldest), 'request')
end
redis.call('HSET', call, 'request', request, 'digest', digest)
if first then redis.call('HSET', call, 'shared', 1) end
if redis.call('ZADD', waiting, now + keep_ms, id .. ':' .. #request) == 1 then
  redis.call('INCRBY', total, #request)
end
for _, key in ipairs({{call, waiting, total}}) do redis.call('PEXPIREAT', key, now + keep_ms) end
return 1
"""

# While a second call may still be on its way under this id, the digest keeps other evidence from it.
_TAKE = f"""#!lua flags=allow-oom
{_FORGET}
local words = drop_words()
if words and redis.call('HEXISTS', call, 'shared') == 0 then redis.call('DEL', call) end
return words
"""


class Joins:
    """Every method raises StoreUnavailable when Redis fails.

    A request is deleted as it is taken, before its decision has an id. So erasure finds no copy here.
    """

    def __init__(self, store: Store, keep: timedelta, most_bytes: int) -> None:
        self._store = store
        self._bounds = (milliseconds(keep), most_bytes)
        self._keys = [store.keys.litellm("waiting"), store.keys.litellm("bytes")]
        self._put = store.redis.register_script(_PUT)
        self._take = store.redis.register_script(_TAKE)

    async def put(self, caller: str, call_id: str, request: str) -> bool:
        """Past the bound, the oldest requests go: most are of calls that failed, and get no answer.

        False if another request waits under this id. Their answers cannot be told apart, so neither is kept.
        """
        digest = (await self._store.hasher())("litellm-request", request)
        names = await self._names(caller, call_id)
        with reaching_redis():
            return bool(await self._put(keys=self._keys, args=[*names, request, digest, *self._bounds]))

    async def take(self, caller: str, call_id: str) -> str | None:
        """The request, once."""
        names = await self._names(caller, call_id)
        with reaching_redis():
            request: str | None = await self._take(keys=self._keys, args=names)
        return request

    async def _names(self, caller: str, call_id: str) -> list[str]:
        # A token's name has no space.
        id = (await self._store.hasher())("litellm-call", f"{caller} {call_id}")
        return [self._store.keys.litellm("call:"), id]
