"""The little that a report reads of one answer, whichever source it came from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from audit.feedback import Feedback
from audit.store import Entry
from gate.pipeline import Result
from rules.assessment import Outcome
from rules.decision import PolicyInfo
from rules.diagnosis.signals import Forensics
from rules.diagnosis.vocabulary import Diagnosis, Standing, Symptom
from rules.frozen import Frozen
from rules.trace import Count, Generator


@dataclass(frozen=True, slots=True)
class Digest:
    """One answer. What its source does not say is null."""

    id: str
    policy: str
    decision: Outcome
    deliver: bool
    reasons: tuple[str, ...]
    supported_claims: int
    checkable_claims: int
    unchecked: bool = False
    empty_retrieval: bool = False
    answerable: bool | None = None
    rule_id: str | None = None
    symptoms: tuple[str, ...] = ()
    findings: tuple[str, ...] = ()
    at: datetime | None = None
    prompt_version: str | None = None
    prompt_tokens: int | None = None
    feedback: tuple[Feedback, ...] = ()

    @property
    def withheld(self) -> bool:
        """In shadow mode too."""
        return self.decision != "release"


class _Decided(Frozen):
    """The fields that a decision and its record share. Older ones have no diagnosis."""

    id: str
    decision: Outcome
    deliver: bool
    reasons: tuple[str, ...]
    supported_claims_count: Count
    unsupported_claims_count: Count
    contradicted_claims_count: Count
    policy: PolicyInfo
    generator: Generator | None = None
    rule_id: str | None = None
    diagnosis: Diagnosis | None = None
    symptoms: tuple[Symptom, ...] = ()
    forensics: Forensics | None = None


def digest_decision(fields: Mapping[str, object], at: datetime | None) -> Digest:
    """Raises ValidationError if the fields are not those of a decision."""
    found = _Decided.model_validate(fields)
    standing, signals, generator = Standing.of(found), found.forensics, found.generator or Generator()
    blank = signals is not None and 0 in (signals.passage_count, signals.longest_passage)
    return Digest(
        id=found.id,
        policy=found.policy.name,
        decision=found.decision,
        deliver=found.deliver,
        reasons=found.reasons,
        supported_claims=found.supported_claims_count,
        checkable_claims=found.supported_claims_count + standing.failed_claims,
        unchecked=not standing.checked,
        empty_retrieval=blank or "no_evidence" in found.reasons,
        answerable=signals.answerable if signals and standing.checked else None,
        rule_id=found.rule_id,
        symptoms=tuple(one.id for one in found.symptoms),
        findings=tuple(one.rule for one in found.diagnosis.evidence) if found.diagnosis else (),
        at=at,
        prompt_version=generator.prompt_version or None,
        prompt_tokens=generator.prompt_tokens,
    )


def digest_entry(entry: Entry) -> Digest:
    """Of a stored decision."""
    record = entry.record
    digest = digest_decision(dict(record), record.created_at)
    return replace(digest, empty_retrieval=not record.assessment.has_evidence, feedback=entry.feedback)


def digest_result(result: Result, at: datetime | None) -> Digest:
    """Of a decision just made."""
    digest = digest_decision({**dict(result.decision), "generator": result.trace.generator}, at)
    return replace(digest, empty_retrieval=not result.assessment.has_evidence)
