"""Every change to a review, as Lua. Each script is atomic, and reads the time from Redis.

The last argument of each is `environment`. Open items sit in one sorted set as `{lane}-{position}`, so that
its order as text is the order of service.
"""

import json
from typing import Any

from audit.connection import Retention, milliseconds
from audit.keys import Keys, position
from audit.outbox import EMIT
from audit.record import Record
from audit.review import FAILURES, LANES, Terms, lane_of

_SHARED = (
    """
local env = cjson.decode(ARGV[#ARGV])
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
"""
    + EMIT
    + """
local function id_at(place) return string.match(place, '^%d%-%d+%-(.*)$') end

local function keep(item) redis.call('HSET', env.record .. item.id, 'review', cjson.encode(item)) end

local function step(item, action, at, reviewer)
  if #item.history >= 200 then table.remove(item.history, 2) end
  table.insert(item.history, {action = action, at = at, reviewer = reviewer})
end

local function unclaim(item, action, at)
  step(item, action, at, item.reviewer)
  item.status, item.reviewer, item.lease, item.lease_expires_at = 'pending', nil, nil, nil
end

local function load(id)
  local stored = redis.call('HGET', env.record .. id, 'review')
  if not stored then return nil end
  local item = cjson.decode(stored)
  if item.status == 'claimed' and item.lease_expires_at <= now then
    unclaim(item, 'lapsed', item.lease_expires_at)
  end
  return item
end

local function is_open(item) return not item.cause and now < item.expires_at end

local function dequeue(place)
  redis.call('ZREM', env.open, place)
  redis.call('ZREM', env.expiry, place)
end

local function close(item, status, cause, at)
  local outcome = cause == 'reviewer' and status or cause
  item.status, item.cause, item.resolved_at, item.lease_expires_at = status, cause, at, nil
  step(item, outcome, at, item.reviewer)
  keep(item)
  dequeue(item.place)
  redis.call('ZADD', env.closed, 0, string.format('%015.0f000-%s', at, item.id))
  redis.call('ZREMRANGEBYLEX', env.closed, '-', string.format('(%015.0f', math.max(0, now - env.record_ms)))
  tally(cause == 'queue_full' and 'refused:' .. item.lane or 'resolved:' .. outcome)
  local event = cause == 'expired' and 'review.expired' or 'review.resolved'
  emit(env.outcomes, 'review_' .. item.id, event, {id = item.id, status = status, cause = cause})
end
"""
)

ADMIT = (
    _SHARED
    + """
local function alert(entry)
  for _, reason in ipairs(entry.working) do
    local since = redis.call('GET', env.outage .. reason)
    if since then redis.call('PEXPIREAT', env.outage .. reason, since + env.quiet_ms) end
  end
  -- The mark stays until the checker works again. Its day of life makes a reminder of a long outage.
  for _, reason in ipairs(entry.failed) do
    if redis.call('SET', env.outage .. reason, now, 'NX', 'PX', math.max(86400000, env.quiet_ms)) then
      emit(env.alerts, reason .. '_' .. entry.id, 'checker.failed', {id = entry.id, reason = reason})
    end
  end
  if entry.escalated then
    emit(env.alerts, 'escalated_' .. entry.id, 'decision.escalated', entry.escalated)
  end
end

local function admit(entry, has_text)
  if env.outbox > 0 then alert(entry) end
  if not (entry.lane and has_text and env.capacity > 0) then return end
  local item = {format = 1, id = entry.id, lane = entry.lane, place = entry.place, status = 'pending',
    queued_at = now, expires_at = now + env.wait_ms, history = {{action = 'queued', at = now}}}
  local rank = string.sub(item.place, 1, 1)
  if redis.call('ZLEXCOUNT', env.open, '[' .. rank, '(' .. (rank + 1)) >= env.capacity then
    return close(item, 'rejected', 'queue_full', now)
  end
  keep(item)
  redis.call('ZADD', env.open, 0, item.place)
  redis.call('ZADD', env.expiry, item.expires_at, item.place)
end
"""
)
"""Defines `admit`, for the script that saves a decision."""

_SCRIPT = (
    "#!lua"
    + _SHARED
    + """
local function extend(item)
  item.lease_expires_at = math.min(now + env.lease_ms, item.expires_at)
  keep(item)
  return 'done'
end

local function claim(item, reviewer, lease)
  if item.lease ~= lease then step(item, 'claimed', now, reviewer) end
  item.status, item.reviewer, item.lease = 'claimed', reviewer, lease
  return extend(item)
end

local function fault(item, lease)
  if not item then return 'unknown' end
  if not is_open(item) then return 'closed' end
  if lease and item.lease ~= lease then return 'lease_lost' end
end
"""
)

CLAIM = (
    _SCRIPT
    + """
local item, reviewer, lease = load(ARGV[1]), ARGV[2], ARGV[3]
return fault(item) or (item.reviewer and item.reviewer ~= reviewer and 'held') or claim(item, reviewer, lease)
"""
)

CLAIM_NEXT = (
    _SCRIPT
    + """
local reviewer, lease, start = ARGV[1], ARGV[2], '-'
while true do
  local places = redis.call('ZRANGEBYLEX', env.open, start, '+', 'LIMIT', 0, 50)
  if #places == 0 then return false end
  for _, place in ipairs(places) do
    local item = load(id_at(place))
    if not fault(item) and (item.status == 'pending' or item.lease == lease) then
      claim(item, reviewer, lease)
      return item.id
    end
  end
  start = '(' .. places[#places]
end
"""
)

RENEW = (
    _SCRIPT
    + """
local item = load(ARGV[1])
return fault(item, ARGV[2]) or extend(item)
"""
)

RELEASE = (
    _SCRIPT
    + """
local item, lease = load(ARGV[1]), ARGV[2]
if item and item.released == lease then return 'done' end
local why = fault(item, lease)
if why then return why end
unclaim(item, 'released', now)
item.released = lease
keep(item)
return 'done'
"""
)

# Words are only added to a text hash that exists, so they take its expiry and cannot undo an erasure.
RESOLVE = (
    _SCRIPT
    + """
local id, lease, status, output, note = unpack(ARGV)
local item, text_key = load(id), env.text .. id
if item and item.lease == lease and item.status == status then
  local first = redis.call('HGET', text_key, 'review:output')
  if not first or first == output then return 'done' end
end
local why = fault(item, lease)
if why then return why end
if redis.call('HEXISTS', text_key, 'text') == 1 then
  if output ~= '' then redis.call('HSET', text_key, 'review:output', output) end
  if note ~= '' then redis.call('HSET', text_key, 'review:note', note) end
elseif status ~= 'rejected' then
  return 'text_gone'
end
close(item, status, 'reviewer', now)
return 'done'
"""
)

EXPIRE = (
    _SCRIPT
    + """
local due = redis.call('ZRANGEBYSCORE', env.expiry, '-inf', now, 'LIMIT', 0, ARGV[1])
for _, place in ipairs(due) do
  local item = load(id_at(place))
  if item and not item.cause then close(item, 'rejected', 'expired', item.expires_at) else dequeue(place) end
end
return #due
"""
)


def environment(keys: Keys, retention: Retention, terms: Terms) -> str:
    """The names and limits that the scripts read."""
    return json.dumps(
        {
            "record": keys.record(""),
            "text": keys.text(""),
            "outage": keys.outage(""),
            **{name: keys.reviews(name) for name in ("open", "expiry", "closed", "tally")},
            **{name: keys.outbox(name) for name in ("alerts", "outcomes", "events")},
            "capacity": terms.capacity,
            "outbox": terms.outbox,
            # Nobody can review an answer whose text is gone.
            "wait_ms": milliseconds(min(terms.wait, retention.text, retention.record)),
            "lease_ms": milliseconds(terms.lease),
            "quiet_ms": milliseconds(terms.quiet),
            "record_ms": milliseconds(retention.record),
        }
    )


def admission(record: Record) -> str:
    """What `admit` needs to know of a decision."""
    lane = lane_of(record)
    failed = [reason for reason in FAILURES if reason in record.reasons]
    answered = {"judge_failed": record.assessment.judge is not None, "verifier_failed": bool(record.claims)}
    entry: dict[str, Any] = {
        "id": record.id,
        "failed": failed if lane else [],
        "working": [reason for reason in FAILURES if answered[reason] and reason not in failed],
    }
    if lane and "empty_answer" not in record.reasons:
        entry |= {"lane": lane, "place": f"{LANES.index(lane)}-{position(record.created_at, record.id)}"}
    if lane == "escalate":
        entry["escalated"] = {"id": record.id, "reasons": record.reasons, "policy": record.policy.name}
    return json.dumps(entry)
