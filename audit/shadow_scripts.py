"""The Lua behind `audit.shadow`. Each script is one atomic step, and running it twice does no harm.

The stream holds only ids and sizes. Words are in a hash for each request, because XDEL only marks an
entry as deleted, and its bytes would stay in Redis's memory and snapshots.
"""

# Every script but the one that adds work runs when Redis is out of memory: they are what frees some.
_ADDS = "#!lua\n"
_FREES = "#!lua flags=allow-oom\n"
_READS = "#!lua flags=no-writes\n"

_BASE = """
local stream, bytes, aside, request, record, erased, receipt = unpack(KEYS)
local group = 'workers'

local function now()
  local time = redis.call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

local function queued_bytes()
  return redis.call('XLEN', stream) == 0 and 0 or tonumber(redis.call('GET', bytes) or 0)
end

local function append(id, size, most_entries, most_bytes)
  local total = queued_bytes() + size
  if redis.call('XLEN', stream) >= tonumber(most_entries) or total > tonumber(most_bytes) then
    return false
  end
  redis.call('SET', bytes, total)
  redis.call('HSET', request, 'entry', redis.call('XADD', stream, '*', 'id', id, 'bytes', size), 'tries', 0)
  return true
end

local function remove(entry)
  local found = entry and redis.call('XRANGE', stream, entry, entry)[1]
  if not found then return 0 end
  redis.call('SET', bytes, math.max(0, queued_bytes() - found[2][4]))
  redis.call('XACK', stream, group, entry)
  return redis.call('XDEL', stream, entry)
end

local function pending(...)
  local found = redis.pcall('XPENDING', stream, group, ...)
  return found.err and {} or found
end
"""

ADD = f"""{_ADDS}{_BASE}
local id, body, most_entries, most_bytes, wait_ms, body_hash, receipt_ms, policy = unpack(ARGV)
local first = body_hash ~= '' and redis.call('GET', receipt)
if first and first ~= id .. ' ' .. body_hash then return first end
if redis.call('EXISTS', request, record, erased) > 0 then return 1 end
if not append(id, #body, most_entries, most_bytes) then return 0 end
redis.call('HSET', request, 'body', body, 'policy', policy)
redis.call('PEXPIRE', request, wait_ms)
if body_hash ~= '' then redis.call('SET', receipt, id .. ' ' .. body_hash, 'PX', receipt_ms) end
return 1
"""

TAKE = f"""{_FREES}{_BASE}
local worker, lease_ms, request_prefix = unpack(ARGV)
if redis.call('XLEN', stream) == 0 then return false end
-- From the start of the stream, which holds only unfinished work. The error is "it exists".
redis.pcall('XGROUP', 'CREATE', stream, group, 0)
local stale = pending('IDLE', lease_ms, '-', '+', 1)[1]
local found = stale and redis.call('XCLAIM', stream, group, worker, 0, stale[1])[1]
if not found then
  local fresh = redis.call('XREADGROUP', 'GROUP', group, worker, 'COUNT', 1, 'STREAMS', stream, '>')
  found = fresh and fresh[1][2][1]
end
if not found then return redis.call('XREVRANGE', stream, '+', '-', 'COUNT', 1)[1][1] end
local id = found[2][2]
return {{found[1], id, tonumber(redis.call('HGET', request_prefix .. id, 'tries') or 0)}}
"""

BEGIN = f"""{_FREES}{_BASE}
local entry, tries = unpack(ARGV)
if redis.call('EXISTS', record) == 1 then
  remove(entry)
  redis.call('DEL', request)
  return 0
end
if redis.call('HGET', request, 'entry') ~= entry then return remove(entry) end
redis.call('HSET', request, 'tries', tries)
return redis.call('HGET', request, 'body')
"""

NOTE = f"""{_FREES}{_BASE}
if redis.call('EXISTS', request) == 1 then redis.call('HSET', request, 'cause', ARGV[1]) end
"""

FINISH = f"""{_FREES}{_BASE}
local id, entry = unpack(ARGV)
remove(entry)
remove(redis.call('HGET', request, 'entry'))
redis.call('ZREM', aside, id)
redis.call('DEL', request)
"""

ERASE = f"""{_FREES}{_BASE}
local id, mark_ms = unpack(ARGV)
remove(redis.call('HGET', request, 'entry'))
redis.call('ZREM', aside, id)
if redis.call('DEL', request) == 1 then redis.call('SET', erased, 1, 'PX', mark_ms) end
return redis.call('EXISTS', erased)
"""

RENEW = f"""{_FREES}{_BASE}
local worker, lease_ms = unpack(ARGV)
for i = 3, #ARGV do
  if pending(ARGV[i], ARGV[i], 1, worker)[1] then
    redis.call('XCLAIM', stream, group, worker, 0, ARGV[i], 'JUSTID')
  end
end
-- A live worker that is removed for idleness loses nothing: its next read adds it again.
local consumers = redis.pcall('XINFO', 'CONSUMERS', stream, group)
for _, consumer in ipairs(consumers.err and {{}} or consumers) do
  local name, held, idle = consumer[2], consumer[4], consumer[6]
  if held == 0 and idle >= tonumber(lease_ms) then
    redis.call('XGROUP', 'DELCONSUMER', stream, group, name)
  end
end
"""

LEAVE = f"""{_FREES}{_BASE}
local worker = ARGV[1]
local held = pending('-', '+', 10000, worker)
for _, entry in ipairs(held) do
  redis.call('XCLAIM', stream, group, worker, 0, entry[1], 'TIME', 1, 'JUSTID')
end
if #held == 0 then redis.pcall('XGROUP', 'DELCONSUMER', stream, group, worker) end
"""

SET_ASIDE = f"""{_FREES}{_BASE}
local id, entry, keep_ms, most_entries, most_bytes, request_prefix = unpack(ARGV)
if remove(entry) == 0 then return 0 end
if redis.call('EXISTS', record) == 1 then
  redis.call('DEL', request)
  return 0
end
redis.call('HDEL', request, 'entry')
redis.call('PEXPIRE', request, keep_ms, 'LT')
redis.call('ZADD', aside, now() + redis.call('PTTL', request), id)
local count, total = 0, 0
for _, other in ipairs(redis.call('ZREVRANGE', aside, 0, -1)) do
  local size = redis.call('HSTRLEN', request_prefix .. other, 'body')
  count, total = count + 1, total + size
  if size == 0 or count > tonumber(most_entries) or total > tonumber(most_bytes) then
    redis.call('ZREM', aside, other)
    redis.call('DEL', request_prefix .. other)
  end
end
local last = redis.call('ZRANGE', aside, -1, -1, 'WITHSCORES')[2]
if last then redis.call('PEXPIREAT', aside, last) end
return 1
"""

RETRY = f"""{_ADDS}{_BASE}
local id, most_entries, most_bytes = unpack(ARGV)
local size = redis.call('HSTRLEN', request, 'body')
if size == 0 then return 0 end
if redis.call('HEXISTS', request, 'entry') == 1 then return 1 end
if not append(id, size, most_entries, most_bytes) then return 0 end
redis.call('HDEL', request, 'cause')
redis.call('ZREM', aside, id)
return 1
"""

STANDING = f"""{_READS}{_BASE}
if redis.call('EXISTS', record) + redis.call('HEXISTS', request, 'entry') > 0 then return 'queued' end
if redis.call('EXISTS', request) == 1 then return 'set_aside' end
return redis.call('EXISTS', erased) == 1 and 'erased'
"""

BACKLOG = f"""{_READS}{_BASE}
local oldest = redis.call('XRANGE', stream, '-', '+', 'COUNT', 1)[1]
local lag_ms = oldest and math.max(0, now() - string.match(oldest[1], '%d+')) or 0
return {{redis.call('XLEN', stream), queued_bytes(), lag_ms, redis.call('ZCOUNT', aside, now(), '+inf')}}
"""
