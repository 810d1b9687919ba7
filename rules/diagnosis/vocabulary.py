"""What a diagnosis reads and says. None of it holds user text."""

from dataclasses import dataclass
from typing import Literal, Protocol, Self

from rules.assessment import Outcome
from rules.frozen import Frozen

RuleId = Literal["R00", "R01", "R02", "R03", "R04", "R05", "R06", "R07", "R08", "R09", "R10", "R11"]
PackName = Literal["recommended", "strict", "reference"]
FindingId = Literal["low-retrieval-score", "context-overload", "duplicate-chunks", "oversized-chunk"]
SymptomId = Literal[
    "empty_context_confident_answer",
    "retrieval_failure_masquerading",
    "unsupported_confident_claims",
    "injected_instruction_compliance",
    "context_overflow_truncation",
    "prompt_change_unmeasured",
]
Severity = Literal["error", "warning"]
Level = Literal["high", "medium", "low"]

_UNCHECKED = frozenset({"judge_failed", "verifier_failed", "empty_answer", "unsupported_language"})


class Decided(Protocol):
    """A decision, or its record."""

    @property
    def decision(self) -> Outcome: ...
    @property
    def reasons(self) -> tuple[str, ...]: ...
    @property
    def unsupported_claims_count(self) -> int: ...
    @property
    def contradicted_claims_count(self) -> int: ...


@dataclass(frozen=True)
class Standing:
    """How the answer fared with the policy."""

    decision: Outcome
    reasons: tuple[str, ...]
    failed_claims: int = 0
    """Partial, unsupported or contradicted."""

    @classmethod
    def of(cls, decided: Decided) -> Self:
        """The standing of a decision or a record."""
        failed = decided.unsupported_claims_count + decided.contradicted_claims_count
        return cls(decided.decision, decided.reasons, failed)

    @property
    def checked(self) -> bool:
        """Whether the verdicts are findings, and not merely "unchecked"."""
        return _UNCHECKED.isdisjoint(self.reasons)

    @property
    def withheld(self) -> bool:
        """In shadow mode too."""
        return self.decision != "release"


class Cause(Frozen):
    """A likely cause in the retrieved context."""

    id: str
    label: str
    description: str
    severity: Severity
    hallucination_risk: Level


class Observation(Frozen):
    """What a context finding saw."""

    rule: str
    severity: Severity
    message: str
    """The value and its threshold."""


class Diagnosis(Frozen):
    """What is wrong with the retrieved context, and all that is worth changing."""

    pack: PackName
    """The thresholds that were used."""
    primary_cause: Cause | None
    """Null with no findings."""
    contributing_causes: tuple[Cause, ...]
    evidence: tuple[Observation, ...]
    """One entry for each finding."""
    recommendations: tuple[str, ...]
    """From the rule, the findings and the symptoms: the most useful first, and none against another."""
    confidence: Level


class Symptom(Frozen):
    """A known way for generation to go wrong."""

    id: str
    evidence: str
    intervention: str


class Diagnosed(Frozen):
    """All that is concluded from the signals. A decision has the same fields."""

    rule_id: str
    """The root-cause rule that matched, from a set that may grow."""
    recommendation: str
    """One sentence on what to fix in the pipeline."""
    diagnosis: Diagnosis
    symptoms: tuple[Symptom, ...]
