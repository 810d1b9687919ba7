"""Stored format 1: the record of a decision, which holds no user text.

Fields are listed one by one, so that a new field of a decision is never stored here by accident.
A later version may add optional fields; readers ignore those they do not know.
"""

from collections.abc import Callable
from datetime import datetime
from typing import Literal

from pydantic import AwareDatetime

from rules.assessment import Assessment, Outcome
from rules.claim import Claim, Verdict
from rules.decision import Decision, JudgeInfo, PolicyInfo
from rules.diagnosis.signals import Forensics
from rules.diagnosis.vocabulary import Diagnosis, Symptom
from rules.frozen import Frozen
from rules.trace import Generator, Trace


class ClaimFinding(Frozen):
    """What was found about one claim, without its words."""

    start: int
    """Code points into the answer."""
    end: int
    verdict: Verdict
    support: float | None
    local_verdict: Verdict | None
    critical: bool


class RecordedClaim(ClaimFinding):
    """A finding, with the places of its evidence."""

    evidence: tuple[tuple[int, int, int], ...]
    """The passage's index from 0, then start and end. Passage ids are the user's words."""


class Summary(Frozen):
    """A stored decision, without its text."""

    id: str
    created_at: AwareDatetime
    request_id: str | None
    """The caller's `id`."""
    query_hash: str
    """An HMAC of the query under the deployment's key."""
    retrieval_set_id: str
    generator: Generator | None
    decision: Outcome
    deliver: bool
    sufficiency_score: float
    reasons: tuple[str, ...]
    supported_claims_count: int
    unsupported_claims_count: int
    contradicted_claims_count: int
    judge: JudgeInfo
    policy: PolicyInfo
    latency_ms: float
    sampled: bool
    """Whether it is in the random audit sample."""
    rule_id: str | None = None
    """The root-cause rule that matched. Null if the decision was stored without a diagnosis."""


class DiagnosedSummary(Summary):
    """A summary with its diagnosis, which is made of numbers and fixed wording."""

    recommendation: str | None = None
    diagnosis: Diagnosis | None = None
    symptoms: tuple[Symptom, ...] = ()
    forensics: Forensics | None = None


class Record(DiagnosedSummary):
    """All that outlives the text of a decision."""

    format: Literal[1] = 1
    claims: tuple[RecordedClaim, ...]
    assessment: Assessment
    """What the policy read, so that another policy can be run on it."""
    draw: float
    """Uniform in [0, 1). It lets samples taken at different rates be thinned to one rate."""
    sample_rate: float
    """The rate in force: `sampled` is `draw < sample_rate`."""


def build_record(
    trace: Trace,
    decision: Decision,
    assessment: Assessment,
    *,
    now: datetime,
    draw: float,
    sample_rate: float,
    keyed_hash: Callable[[str, str], str],
) -> Record:
    """The record of a decision just made."""
    places = {passage.id: index for index, passage in enumerate(trace.passages)}
    return Record(
        id=decision.id,
        created_at=now,
        request_id=decision.request_id,
        query_hash=keyed_hash("query", trace.query),
        retrieval_set_id=trace.retrieval_set(),
        generator=trace.generator,
        decision=decision.decision,
        deliver=decision.deliver,
        sufficiency_score=decision.sufficiency_score,
        reasons=decision.reasons,
        supported_claims_count=decision.supported_claims_count,
        unsupported_claims_count=decision.unsupported_claims_count,
        contradicted_claims_count=decision.contradicted_claims_count,
        judge=decision.judge,
        policy=decision.policy,
        latency_ms=decision.latency_ms,
        sampled=draw < sample_rate,
        claims=tuple(_without_words(claim, places) for claim in decision.claims),
        rule_id=decision.rule_id,
        recommendation=decision.recommendation,
        diagnosis=decision.diagnosis,
        symptoms=decision.symptoms,
        forensics=decision.forensics,
        assessment=assessment,
        draw=draw,
        sample_rate=sample_rate,
    )


def _without_words(claim: Claim, places: dict[str, int]) -> RecordedClaim:
    return RecordedClaim(
        **{name: getattr(claim, name) for name in ClaimFinding.model_fields},
        evidence=tuple((places[found.passage_id], found.start, found.end) for found in claim.evidence),
    )
