"""Counts each decision once, after it was saved, so that statistics never read the whole store.

Saving a decision lists it in the index `untallied`. Whoever needs the figures empties that index first.
"""

import json
from datetime import UTC, datetime, timedelta
from typing import Any

from pydantic import AwareDatetime

from audit.connection import milliseconds, reaching_redis
from audit.keys import id_at
from audit.sample_keys import SampleKeys
from audit.sample_marks import Stratum
from audit.store import Store
from rules.decision import PolicyInfo
from rules.frozen import Frozen

MOST_SCORES = 1000
_BATCH = 250

# Taking a decision off the index and counting it are one step, so workers may race and calls may repeat.
_TALLY = """#!lua
local untallied, strata, waiting = unpack(KEYS)
local keep_ms, most_scores = ARGV[2], tonumber(ARGV[3])
for _, one in ipairs(cjson.decode(ARGV[1])) do
  if redis.call('ZREM', untallied, one.place) == 1 and one.id then
    redis.call('HSETNX', strata, one.stratum_id, one.stratum)
    redis.call('ZADD', one.active, 'LT', one.at, one.hour .. ' first')
    redis.call('ZADD', one.active, 'GT', one.at, one.hour .. ' last')
    redis.call('ZADD', one.scores, one.at, one.score)
    redis.call('ZREMRANGEBYRANK', one.scores, 0, -most_scores - 1)
    redis.call('PEXPIRE', one.scores, keep_ms)
    if one.draw and redis.call('HEXISTS', one.record, 'label-count') == 0 then
      redis.call('ZADD', waiting, one.draw, one.id)
      redis.call('ZADD', one.unlabelled, one.at, one.id)
    end
  end
end
"""

# With no stratum yet, nothing was ever counted: the store may hold records from before there were tallies.
_BEGIN = """#!lua
local untallied, strata, all = unpack(KEYS)
if redis.call('EXISTS', strata) == 0 then redis.call('ZUNIONSTORE', untallied, 1, all) end
"""

_FORGET = """#!lua flags=allow-oom
local waiting, unlabelled = unpack(KEYS)
local expired = redis.call('ZRANGEBYSCORE', unlabelled, '-inf', '(' .. ARGV[1], 'LIMIT', 0, 2000)
if #expired > 0 then
  redis.call('ZREM', waiting, unpack(expired))
  redis.call('ZREM', unlabelled, unpack(expired))
end
"""


class _Head(Frozen):
    """The part of a record that is tallied."""

    id: str
    created_at: AwareDatetime
    sufficiency_score: float
    policy: PolicyInfo
    draw: float
    sample_rate: float


class Tally:
    """Every method raises StoreUnavailable when Redis fails."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._keys = SampleKeys(store.keys.prefix)
        self._tally = store.redis.register_script(_TALLY)
        self._begun = False
        self._forget = store.redis.register_script(_FORGET)

    async def catch_up(self) -> None:
        """Counts what was saved before this call. It ends under steady traffic too."""
        store, index = self._store, self._store.keys.index("untallied")
        with reaching_redis():
            if not self._begun:
                await store.redis.eval(_BEGIN, 3, index, self._keys.strata, store.keys.index("all"))
                self._begun = True
            newest = await store.redis.zrange(index, -1, -1)
            while newest and (
                places := await store.redis.zrangebylex(index, "-", f"[{newest[0]}", 0, _BATCH)
            ):
                batch = store.redis.pipeline(transaction=False)
                for place in places:
                    batch.hget(store.keys.record(id_at(place)), "record")
                rows = [
                    {"place": place} | (self._row(_Head.model_validate_json(stored)) if stored else {})
                    for place, stored in zip(places, await batch.execute(), strict=True)
                ]
                keep = milliseconds(store.retention.record + timedelta(days=1))
                await self._tally(
                    keys=[index, self._keys.strata, self._keys.waiting],
                    args=[json.dumps(rows), keep, MOST_SCORES],
                )

    async def strata(self) -> list[Stratum]:
        """Each that has had traffic."""
        with reaching_redis():
            return [Stratum.model_validate_json(s) for s in await self._store.redis.hvals(self._keys.strata)]

    async def forget_expired(self) -> None:
        """Drops some of the unlabelled ids whose records have expired."""
        oldest = (datetime.now(UTC) - self._store.retention.record).timestamp()
        for stratum in await self.strata():
            with reaching_redis():
                await self._forget(
                    keys=[self._keys.waiting, self._keys.unlabelled(stratum.id)], args=[oldest]
                )

    def _row(self, head: _Head) -> dict[str, Any]:
        keys, policy, at = self._keys, head.policy, head.created_at.astimezone(UTC)
        stratum = Stratum.of(policy, head.sample_rate)
        stratum_id = stratum.id
        # Numbers go as text, because Lua would round them to 14 digits.
        return {
            "id": head.id,
            "record": self._store.keys.record(head.id),
            "at": repr(at.timestamp()),
            "hour": f"{at:%Y%m%d%H}",
            "stratum_id": stratum_id,
            "stratum": stratum.model_dump_json(),
            "active": keys.active(stratum_id),
            "unlabelled": keys.unlabelled(stratum_id),
            "scores": keys.scores(policy.name, policy.scorer_version),
            "score": f"{head.id} {head.sufficiency_score}",
            "draw": head.draw < head.sample_rate and repr(head.draw),
        }
