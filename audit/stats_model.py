"""What can be asked of the statistics, and what they answer."""

from typing import Literal

from pydantic import ConfigDict

from audit.rates import Accuracy
from audit.sample_marks import Mark, Stratum
from audit.search import Moment
from rules.frozen import Frozen
from rules.policy import Mode

Period = Literal["hour", "day", "week", "month"]


class Scope(Frozen):
    """Conditions on decisions, which must all match."""

    model_config = ConfigDict(extra="forbid")

    policy: str | None = None
    """The policy's name."""
    policy_version: str | None = None
    scorer_version: str | None = None
    mode: Mode | None = None
    since: Moment | None = None
    """Decided at or after this time: ISO 8601, in UTC unless it has an offset."""
    until: Moment | None = None
    """Decided before this time."""

    def covers(self, stratum: Stratum) -> bool:
        """Whether all but the times match."""
        return (
            self.policy in (None, stratum.policy)
            and self.policy_version in (None, stratum.policy_version)
            and self.scorer_version in (None, stratum.scorer_version)
            and self.mode in (None, stratum.mode)
        )

    def admits(self, mark: Mark) -> bool:
        """Whether the mark's decision matches."""
        return (
            (self.since is None or mark.decided_at >= self.since)
            and (self.until is None or mark.decided_at < self.until)
            and self.covers(mark.stratum)
        )


class StatsQuery(Scope):
    """Conditions, and a breakdown."""

    by: Literal["policy", "policy_version", "mode", "hour", "day", "week", "month"] | None = None
    """Fills `groups`. Periods are in UTC, and weeks start on Monday."""


class SampleCounts(Frozen):
    """How far the audit sample has been labelled."""

    size: int
    """The next three together. An unlabelled decision leaves the count when its record expires."""
    labelled: int
    skipped: int
    unlabelled: int
    unlabelled_share: float | None
    """Skipped or unlabelled, over `size`."""
    rate: float | None
    """The lowest `sample_rate` above 0 under which any of these decisions was made."""
    thinned_out: int
    """Labels left out of the rates because their draw is not under `rate`."""
    paused: bool
    """Some decisions were made at a `sample_rate` of 0. The rates say nothing of those."""


class OutsideSample(Frozen):
    """Labels on decisions that were not drawn. They are in no rate."""

    labelled: int
    bad: int
    bad_released: int


class Figures(Accuracy):
    """The rates, from the labelled part of the audit sample."""

    sample: SampleCounts
    outside_sample: OutsideSample


class Group(Figures):
    """The figures of one part, thinned to its own lowest rate."""

    key: str
    """The name, version or mode, or the start of the period."""


class Stats(Figures):
    """The figures of all that matches."""

    groups: tuple[Group, ...] = ()
