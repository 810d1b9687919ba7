"""Decisions over time, and why answers were withheld, at a cost that does not grow with traffic.

Each outcome's index is counted exactly. Past `MOST_READ` of one outcome, evenly spaced records stand for
the rest, so a rare outcome is never lost among the common ones.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import get_args

from audit.connection import reaching_redis
from audit.keys import id_at, position
from audit.record import Summary
from audit.search import Filter
from audit.store import Store
from rules.assessment import Outcome

MOST_READ = 1000
_BATCH = 200
_MOST_BARS, _FEWEST_BARS = 48, 12
_DAY = 86400
# Seconds in a bar, their name, and how a bar's start is written.
_STEPS = (
    (1, "a second", "%H:%M:%S"),
    (10, "10 seconds", "%H:%M:%S"),
    (60, "a minute", "%H:%M"),
    (300, "5 minutes", "%H:%M"),
    (3600, "an hour", "%d %b %H:%M"),
    (6 * 3600, "6 hours", "%d %b %H:%M"),
    (_DAY, "a day", "%d %b"),
    (7 * _DAY, "7 days", "%d %b %Y"),
    (90 * _DAY, "90 days", "%d %b %Y"),
)

Counts = dict[str, float]


def _counts() -> Counts:
    return defaultdict(float)


@dataclass
class Activity:
    """Counts, which are estimates if `estimated`."""

    outcomes: Counts = field(default_factory=_counts)
    reasons: Counts = field(default_factory=_counts)
    """Of withheld answers, as are `rules`."""
    rules: Counts = field(default_factory=_counts)
    bars: list[tuple[str, Counts]] = field(default_factory=list)
    step: str = ""
    estimated: bool = False

    @property
    def total(self) -> float:
        return sum(self.outcomes.values())

    @property
    def withheld(self) -> float:
        return self.outcomes["hold"] + self.outcomes["escalate"]


async def read_activity(store: Store, wanted: Filter) -> Activity:
    """The decisions of a policy and a mode since a time. The bars run from the first of them to the last."""
    activity = Activity()
    oldest = datetime.now(UTC) - store.retention.record
    seen: list[tuple[float, Outcome, float]] = []
    for outcome in get_args(Outcome):
        summaries, weight = await _spread(store, outcome, max(wanted.since or oldest, oldest))
        activity.estimated |= weight > 1
        for one in summaries:
            if wanted.policy in (None, one.policy.name) and wanted.mode in (None, one.policy.mode):
                seen.append((one.created_at.timestamp(), outcome, weight))
                _count(activity, one, weight)
    if seen:
        activity.step, activity.bars = _bars(seen)
    return activity


def _count(activity: Activity, one: Summary, weight: float) -> None:
    activity.outcomes[one.decision] += weight
    if one.decision != "release":
        for reason in one.reasons:
            activity.reasons[reason] += weight
        if one.rule_id:
            activity.rules[one.rule_id] += weight


async def _spread(store: Store, outcome: Outcome, since: datetime) -> tuple[list[Summary], float]:
    index, start = store.keys.index(outcome), position(since)
    summaries: list[Summary] = []
    with reaching_redis():
        counting = store.redis.pipeline(transaction=False).zlexcount(index, "-", f"({start}").zcard(index)
        first, end = await counting.execute()
        taken = min(end - first, MOST_READ)
        ranks = [first + int((number + 0.5) * (end - first) / taken) for number in range(taken)]
        for offset in range(0, taken, _BATCH):
            batch = store.redis.pipeline(transaction=False)
            for rank in ranks[offset : offset + _BATCH]:
                batch.zrange(index, rank, rank)
            for places in filter(None, await batch.execute()):
                batch.hget(store.keys.record(id_at(places[0])), "record")
            summaries += map(Summary.model_validate_json, filter(None, await batch.execute()))
    return summaries, (end - first) / taken if taken else 1


def _bars(seen: list[tuple[float, Outcome, float]]) -> tuple[str, list[tuple[str, Counts]]]:
    first, last = min(seen)[0], max(seen)[0]
    size, name, pattern = next((step for step in _STEPS if last - first < step[0] * _MOST_BARS), _STEPS[-1])
    end = int(last // size)
    bars = {number: _counts() for number in range(min(int(first // size), end - _FEWEST_BARS + 1), end + 1)}
    for moment, outcome, weight in seen:
        bars[int(moment // size)][outcome] += weight
    return name, [(datetime.fromtimestamp(n * size, UTC).strftime(pattern), bar) for n, bar in bars.items()]
