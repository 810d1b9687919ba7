"""The false-release rate and its companions, from the labelled audit sample."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice

from audit.connection import reaching_redis
from audit.rates import Accuracy, CurvePoint, accuracy, risk_coverage
from audit.sample import Sample
from audit.sample_marks import Mark, Stratum
from audit.stats_model import Figures, Group, OutsideSample, Period, SampleCounts, Scope, Stats, StatsQuery
from audit.stats_periods import periods

MOST_PERIODS = 1000


class TooManyPeriods(Exception):
    """A breakdown would have more than MOST_PERIODS groups."""


@dataclass(frozen=True)
class Traffic:
    """When a stratum had its first and last decision."""

    stratum: Stratum
    first: datetime
    last: datetime


@dataclass(frozen=True)
class Selection:
    """The marks of one scope, with what is known of the decisions that have none."""

    marks: Sequence[Mark]
    rate: float | None
    unlabelled: int
    paused: bool

    @property
    def thinned(self) -> list[Mark]:
        """The labels and skips that every decision had the same chance to be among."""
        return [mark for mark in self.marks if mark.sampled and mark.draw < (self.rate or 0)]

    def accuracy(self) -> Accuracy:
        """The rates. Skips are in none."""
        return accuracy([mark.labelled for mark in self.thinned if mark.grounded is not None])

    def figures(self) -> Figures:
        """The rates, with how much of the sample is behind them."""
        found = self.accuracy()
        labelled = sum(mark.sampled and mark.grounded is not None for mark in self.marks)
        skipped = sum(mark.grounded is None for mark in self.marks)
        size = labelled + skipped + self.unlabelled
        outside = [mark for mark in self.marks if not mark.sampled]
        bad = [mark for mark in outside if not mark.grounded]
        return Figures(
            **dict(found),
            sample=SampleCounts(
                size=size,
                labelled=labelled,
                skipped=skipped,
                unlabelled=self.unlabelled,
                unlabelled_share=(size - labelled) / size if size else None,
                rate=self.rate,
                thinned_out=labelled - found.labelled,
                paused=self.paused,
            ),
            outside_sample=OutsideSample(
                labelled=len(outside),
                bad=len(bad),
                bad_released=sum(mark.decision == "release" for mark in bad),
            ),
        )


class Statistics:
    """It reads labels and tallies, never all the records. Raises StoreUnavailable when Redis fails."""

    def __init__(self, sample: Sample) -> None:
        self._sample = sample

    async def stats(self, query: StatsQuery | None = None) -> Stats:
        """The figures of all that matches, and of each group if a breakdown is asked for."""
        query = query or StatsQuery()
        traffic = await self.traffic(query)
        whole = await self._select(query, traffic, (await self._sample.marks()).values())
        groups = []
        for key, scope in _parts(query, traffic):
            part = await self._select(scope, traffic, whole.marks)
            if part.rate or part.paused or part.marks:
                groups.append(Group(**dict(part.figures()), key=key))
        return Stats(**dict(whole.figures()), groups=tuple(groups))

    async def risk_coverage(self, scope: Scope | None = None) -> list[CurvePoint]:
        """By score alone. Scores of different scorers do not compare, so name one in the scope."""
        (found,) = await self.select([scope or Scope()])
        return risk_coverage(mark.labelled for mark in found.thinned if mark.grounded is not None)

    async def select(self, scopes: Sequence[Scope]) -> list[Selection]:
        """The marks of each scope."""
        traffic, marks = await self.traffic(Scope()), await self._sample.marks()
        return [await self._select(scope, traffic, marks.values()) for scope in scopes]

    async def traffic(self, scope: Scope) -> list[Traffic]:
        """The strata that a scope covers, whatever its times. The one used last comes first."""
        sample = self._sample
        await sample.tally.catch_up()
        strata = [stratum for stratum in await sample.tally.strata() if scope.covers(stratum)]
        with reaching_redis():
            batch = sample.store.redis.pipeline(transaction=False)
            for stratum in strata:
                for rank in (0, -1):
                    batch.zrange(sample.keys.active(stratum.id), rank, rank, withscores=True)
            ends = [datetime.fromtimestamp(found[0][1], UTC) for found in await batch.execute()]
        return sorted(map(Traffic, strata, ends[::2], ends[1::2]), key=lambda one: one.last, reverse=True)

    async def _select(self, scope: Scope, traffic: Sequence[Traffic], marks: Iterable[Mark]) -> Selection:
        sample, chosen = self._sample, [mark for mark in marks if scope.admits(mark)]
        strata = [one.stratum for one in traffic if scope.covers(one.stratum)]
        since = scope.since.timestamp() if scope.since else 0.0
        until = f"({scope.until.timestamp()}" if scope.until else "+inf"
        kept = (datetime.now(UTC) - sample.store.retention.record).timestamp()
        with reaching_redis():
            batch = sample.store.redis.pipeline(transaction=False)
            for stratum in strata:
                batch.zcount(sample.keys.active(stratum.id), since, until)
                batch.zcount(sample.keys.unlabelled(stratum.id), max(since, kept), until)
            counts = await batch.execute()
        active, unlabelled = counts[::2], counts[1::2]
        # A rate counts even if it drew nothing: its decisions are as much a part of the traffic as any.
        rates = {s.sample_rate for s, *found in zip(strata, active, unlabelled, strict=True) if any(found)}
        rates |= {mark.stratum.sample_rate for mark in chosen}
        return Selection(chosen, min(rates - {0}, default=None), sum(unlabelled), paused=0 in rates)


def _parts(query: StatsQuery, traffic: Sequence[Traffic]) -> list[tuple[str, Scope]]:
    if query.by is None or not traffic:
        return []
    if query.by in ("policy", "policy_version", "mode"):
        values = sorted({getattr(one.stratum, query.by) for one in traffic})
        return [(value, query.model_copy(update={query.by: value})) for value in values]
    return _by_period(query, traffic, query.by)


def _by_period(scope: Scope, traffic: Sequence[Traffic], period: Period) -> list[tuple[str, Scope]]:
    first, last = min(one.first for one in traffic), max(one.last for one in traffic)
    first, last = max(first, scope.since or first), min(last, scope.until or last)
    spans = list(islice(periods(first, last, period), MOST_PERIODS + 1)) if first <= last else []
    if len(spans) > MOST_PERIODS:
        raise TooManyPeriods
    return [
        (
            f"{start:%Y-%m-%dT%H:%M:%SZ}",
            scope.model_copy(
                update={"since": max(start, scope.since or start), "until": min(end, scope.until or end)}
            ),
        )
        for start, end in spans
    ]
