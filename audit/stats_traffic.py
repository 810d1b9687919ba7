"""Counts over all decisions, labelled or not."""

from collections import Counter
from datetime import UTC, datetime
from typing import get_args

from audit.connection import reaching_redis
from audit.keys import position
from audit.sample import Sample
from audit.stats_model import Bucket, Cause, Period
from audit.stats_periods import periods
from rules.assessment import Outcome

_OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)


async def decisions_over_time(sample: Sample, since: datetime, period: Period) -> list[Bucket]:
    """Every period from the one that holds `since` until now, the empty ones too."""
    store, spans = sample.store, list(periods(since, datetime.now(UTC), period))
    with reaching_redis():
        batch = store.redis.pipeline(transaction=False)
        for start, end in spans:
            for outcome in _OUTCOMES:
                batch.zlexcount(store.keys.index(outcome), f"[{position(start)}", f"({position(end)}")
        counts = iter(await batch.execute())
    return [Bucket(start=start, **{outcome: next(counts) for outcome in _OUTCOMES}) for start, _ in spans]


async def causes(sample: Sample, since: datetime) -> list[Cause]:
    """The root-cause rules that matched from the start of that day in UTC, the most withheld first."""
    await sample.tally.catch_up()
    with reaching_redis():
        batch = sample.store.redis.pipeline(transaction=False)
        for start, _ in periods(since, datetime.now(UTC), "day"):
            batch.hgetall(sample.keys.causes(start.date()))
        days = await batch.execute()
    decisions, withheld = Counter[str](), Counter[str]()
    for field, count in (pair for day in days for pair in day.items()):
        rule_id, _, outcome = field.rpartition(" ")
        decisions[rule_id] += int(count)
        withheld[rule_id] += int(count) * (outcome != "release")
    ranked = sorted(filter(None, decisions), key=lambda rule: (-withheld[rule], -decisions[rule], rule))
    return [Cause(rule_id=rule, decisions=decisions[rule], withheld=withheld[rule]) for rule in ranked]
