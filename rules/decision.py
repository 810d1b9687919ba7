"""What the gate answers."""

from typing import Literal

from rules.assessment import Outcome
from rules.claim import Claim
from rules.diagnosis.signals import Forensics
from rules.diagnosis.vocabulary import Diagnosis, Symptom
from rules.frozen import Frozen
from rules.policy import Mode
from rules.trace import RiskLevel


class JudgeInfo(Frozen):
    """Who judged the claims. It holds no user text."""

    kind: Literal["local", "llm"]
    """`local` with an `error` means that the LLM was unreachable and the policy let the local verifier
    decide.
    """
    model: str
    prompt_version: str | None = None
    attempts: int = 0
    """Replies asked of the LLM: 1, or 2 with the repair; 0 if no call was made."""
    input_tokens: int | None = None
    output_tokens: int | None = None
    dropped_evidence_ids: int = 0
    """Evidence ids that the LLM cited but was never given."""
    error: str | None = None
    """Why there was no valid reply."""


class PolicyInfo(Frozen):
    """The policy that decided."""

    name: str
    mode: Mode
    threshold: float
    risk_level: RiskLevel
    """The policy's, or the caller's if that is higher."""
    version: str
    """A hash of all that can change a decision."""
    scorer_version: str
    """A hash of all that can change a score: not the threshold or the mode."""


class Decision(Frozen):
    """Whether an answer may go out, and why."""

    id: str
    """Ours, and unguessable."""
    request_id: str | None
    """The caller's `id`."""
    decision: Outcome
    deliver: bool
    """Whether the answer may be shown: on `release`, and always in shadow mode."""
    output: str
    """The text to show: the answer, or the policy's fallback."""
    sufficiency_score: float
    """0 to 1: the weakest claim's support or, with an LLM judge, its score. 0 when unchecked."""
    reasons: tuple[str, ...]
    """Stable codes, from a set that may grow."""
    claims: tuple[Claim, ...]
    supported_claims_count: int
    unsupported_claims_count: int
    """`partial` claims count here."""
    contradicted_claims_count: int
    gaps: tuple[str, ...]
    """What evidence is missing."""
    rationale: str
    recommended_action: str
    """The next step for this answer."""
    rule_id: str
    """The root-cause rule that matched, from a set that may grow."""
    recommendation: str
    """One sentence on what to fix in the pipeline."""
    diagnosis: Diagnosis
    symptoms: tuple[Symptom, ...]
    forensics: Forensics
    judge: JudgeInfo
    policy: PolicyInfo
    ignored_fields: tuple[str, ...] = ()
    """Fields of the request that the gate does not know."""
    latency_ms: float
    """Time inside the gate."""
