"""Runs other policies on stored assessments. Nothing is scored again, and nothing is stored."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from audit.rates import FalseRelease, Labelled, Share, accuracy
from audit.record import Record
from audit.sample import Sample
from audit.search import Filter
from audit.stats import Statistics
from audit.stats_model import Scope
from rules.assessment import Outcome
from rules.frozen import Frozen
from rules.policy import Policy
from rules.release import Ruling, apply_policy

Running = Mapping[str, tuple[Policy, str]]
"""Policies by name, each with its scorer version."""


class Flip(Frozen):
    """A decision that would change."""

    id: str
    policy: str
    before: Outcome
    after: Outcome
    score: float
    reasons: tuple[str, ...]
    """Under the new policy."""
    grounded: bool | None
    """Its label, if it has one."""


class Side(Frozen):
    """The replayed decisions under the old policies, or the new."""

    release: int
    hold: int
    escalate: int
    review_load: int
    """Held or escalated, less the empty answers: what people would review when it is enforced."""
    false_release: FalseRelease
    """On the labelled audit sample, as is the next."""
    good_withheld: Share


class Replay(Frozen):
    """What other settings would have decided."""

    replayed: int
    flipped: int
    review_load_change: int
    before: Side
    after: Side
    needs_eval: int
    """Left out: the new settings would score them differently, which only `gate eval` can show."""
    unknown_policy: int
    """Left out: the new settings have no policy of their name."""
    flips: tuple[Flip, ...]


class _Counts:
    def __init__(self) -> None:
        self.outcomes = Counter[Outcome]()
        self.review_load = 0
        self.labels: list[Labelled] = []

    def add(self, decision: Outcome, record: Record) -> None:
        self.outcomes[decision] += 1
        self.review_load += decision != "release" and not record.assessment.empty_answer

    def side(self) -> Side:
        found, outcomes = accuracy(self.labels), self.outcomes
        return Side(
            release=outcomes["release"],
            hold=outcomes["hold"],
            escalate=outcomes["escalate"],
            review_load=self.review_load,
            false_release=found.false_release,
            good_withheld=found.good_withheld,
        )


async def replay(sample: Sample, running: Running, scope: Scope) -> Replay:
    """Streams the records once. The rates also take the labelled records that have outlived the others."""
    before, after = _Counts(), _Counts()
    (chosen,) = await Statistics(sample).select([scope])
    grounded = {mark.decision_id: mark.grounded for mark in chosen.marks}
    flips = []
    needs_eval = unknown_policy = 0
    async for entry in sample.store.stream(Filter(policy=scope.policy, since=scope.since, until=scope.until)):
        record = entry.record
        if record.policy.name not in running:
            unknown_policy += 1
        elif (ruling := _rule(record, running)) is None:
            needs_eval += 1
        else:
            before.add(record.decision, record)
            after.add(ruling.decision, record)
            if ruling.decision != record.decision:
                flips.append(_flip(record, ruling, grounded.get(record.id)))

    labels = {mark.decision_id: mark.labelled for mark in chosen.thinned if mark.grounded is not None}
    async for record in sample.records(list(labels)):
        if ruling := _rule(record, running):
            before.labels.append(label := labels[record.id])
            abstention = "abstention" in ruling.reasons
            after.labels.append(replace(label, decision=ruling.decision, abstention=abstention))
    return Replay(
        replayed=before.outcomes.total(),
        flipped=len(flips),
        review_load_change=after.review_load - before.review_load,
        before=before.side(),
        after=after.side(),
        needs_eval=needs_eval,
        unknown_policy=unknown_policy,
        flips=tuple(flips),
    )


def _rule(record: Record, running: Running) -> Ruling | None:
    policy, scorer_version = running.get(record.policy.name, (None, None))
    same = policy and scorer_version == record.policy.scorer_version
    return apply_policy(record.assessment, policy) if policy and same else None


def _flip(record: Record, ruling: Ruling, grounded: bool | None) -> Flip:
    return Flip(
        id=record.id,
        policy=record.policy.name,
        before=record.decision,
        after=ruling.decision,
        score=ruling.score,
        reasons=ruling.reasons,
        grounded=grounded,
    )
