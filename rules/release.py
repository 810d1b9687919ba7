"""The release policy: a pure function from an assessment to a decision."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import get_args

from rules.assessment import Assessment, ClaimAssessment, JudgeOpinion, LocalReading, Outcome
from rules.claim import Verdict
from rules.policy import Policy
from rules.trace import RiskLevel

HIGH_RISK_SCORE = 0.9
PARTIAL_SUPPORT = 0.5
_STRICTNESS: tuple[Outcome, ...] = get_args(Outcome)
_RISKS: tuple[RiskLevel, ...] = get_args(RiskLevel)


@dataclass(frozen=True)
class Ruling:
    """What the policy says. The tuples are in the order of the claims."""

    decision: Outcome
    reasons: tuple[str, ...]
    score: float
    risk_level: RiskLevel
    verdicts: tuple[Verdict, ...]
    local_verdicts: tuple[Verdict | None, ...]
    critical: tuple[bool, ...]
    fell_back: bool
    """The judge was unreachable and the policy let the local verifier decide."""


@dataclass(frozen=True)
class _Line:
    """One claim, as the deciding checker sees it."""

    claim: ClaimAssessment
    verdict: Verdict
    local_verdict: Verdict | None
    critical: bool


@dataclass(frozen=True)
class _Facts:
    found: Assessment
    judge: JudgeOpinion | None
    lines: tuple[_Line, ...]
    score: float
    threshold: float
    risk: RiskLevel
    judge_failed: bool
    verifier_failed: bool

    @property
    def checked(self) -> bool:
        """Whether verdicts and score are findings. After a failure they only say "unchecked"."""
        return not (self.judge_failed or self.verifier_failed or self.found.empty_answer)

    def has(self, *verdicts: Verdict) -> bool:
        return any(line.verdict in verdicts for line in self.lines)

    @property
    def asserts(self) -> bool:
        return any(line.verdict != "no_claim" for line in self.lines)


def _critical_gap(f: _Facts) -> bool:
    # Keyless, `partial` only means "a little under the threshold": too weak a finding to page anyone.
    gaps = ("unsupported", "partial") if f.judge else ("unsupported",)
    return f.checked and any(line.critical and line.verdict in gaps for line in f.lines)


def _unsupported_claim(f: _Facts) -> bool:
    return f.checked and (f.has("unsupported") or (f.risk != "low" and f.has("partial")))


def _off_topic(f: _Facts) -> bool:
    astray = not f.judge.answers_query if f.judge else f.found.off_topic
    return f.checked and f.asserts and astray


def _unsupported_language(f: _Facts) -> bool:
    return f.checked and not f.judge and any(c.local and c.local.foreign for c in f.found.claims)


def _judges_disagree(f: _Facts) -> bool:
    return f.judge is not None and any(
        (line.verdict in ("supported", "partial", "no_claim") and line.local_verdict == "contradicted")
        or (line.verdict == "no_claim" and line.claim.plain_fact)
        for line in f.lines
    )


def _injected_instruction(f: _Facts) -> bool:
    return f.judge.followed_injection if f.judge else f.found.followed_injection


_TABLE: tuple[tuple[Outcome, str, Callable[[_Facts], bool]], ...] = (
    ("escalate", "contradicted_claim", lambda f: f.has("contradicted")),
    ("escalate", "critical_gap", _critical_gap),
    (
        "escalate",
        "high_risk_low_score",
        lambda f: f.checked and f.risk == "high" and f.score < HIGH_RISK_SCORE,
    ),
    ("escalate", "injected_instruction", _injected_instruction),
    ("escalate", "judge_failed", lambda f: f.judge_failed),
    ("escalate", "verifier_failed", lambda f: f.verifier_failed),
    ("hold", "no_evidence", lambda f: f.asserts and not f.found.has_evidence),
    ("hold", "empty_answer", lambda f: f.found.empty_answer),
    ("hold", "unsupported_claim", _unsupported_claim),
    ("hold", "below_threshold", lambda f: f.checked and f.score < f.threshold),
    ("hold", "off_topic", _off_topic),
    ("hold", "unsupported_language", _unsupported_language),
    ("hold", "judges_disagree", _judges_disagree),
)
REASONS = (*(reason for _, reason, _ in _TABLE), "judge_stricter", "supported", "abstention")


def effective_risk(policy: Policy, requested: RiskLevel | None) -> RiskLevel:
    """A caller can raise the policy's risk level, never lower it."""
    return max(policy.risk_level, requested or "low", key=_RISKS.index)


def apply_policy(found: Assessment, policy: Policy) -> Ruling:
    """The strictest matching row of the table wins, and every match is a reason."""
    fell_back = found.judge_failure == "unreachable" and policy.on_judge_failure == "local"
    facts = _facts(found, policy, fell_back)
    matches = [(outcome, reason) for outcome, reason, applies in _TABLE if applies(facts)]
    decision: Outcome = max((outcome for outcome, _ in matches), key=_STRICTNESS.index, default="release")
    reasons = [reason for _, reason in matches]
    if facts.judge and _STRICTNESS.index(facts.judge.decision) > _STRICTNESS.index(decision):
        decision = facts.judge.decision
        reasons.append("judge_stricter")
    return Ruling(
        decision=decision,
        reasons=tuple(reasons or ["supported" if facts.asserts else "abstention"]),
        score=facts.score,
        risk_level=facts.risk,
        verdicts=tuple(line.verdict for line in facts.lines),
        local_verdicts=tuple(line.local_verdict for line in facts.lines),
        critical=tuple(line.critical for line in facts.lines),
        fell_back=fell_back,
    )


def _facts(found: Assessment, policy: Policy, fell_back: bool) -> _Facts:
    skipped = found.judge is not None and any(claim.judge is None for claim in found.claims)
    judge_failed = skipped or (found.judge_failure is not None and not fell_back)
    judge = None if skipped or found.judge_failure else found.judge
    unsplit = not found.claims and not found.empty_answer
    verifier_failed = found.verifier_failed or unsplit or any(claim.local is None for claim in found.claims)
    lines = tuple(_line(claim, policy.threshold, judge is not None, judge_failed) for claim in found.claims)
    if judge_failed or verifier_failed or found.empty_answer:
        score = 0.0
    elif all(line.verdict == "no_claim" and not line.claim.plain_fact for line in lines):
        score = 1.0
    elif not found.has_evidence:
        score = 0.0
    elif judge:
        score = judge.score
    else:
        supports = (claim.local.support for claim in found.claims if claim.local)
        score = min((support for support in supports if support is not None), default=0.0)
    risk = effective_risk(policy, found.requested_risk)
    return _Facts(found, judge, lines, score, policy.threshold, risk, judge_failed, verifier_failed)


def _line(claim: ClaimAssessment, threshold: float, by_judge: bool, judge_failed: bool) -> _Line:
    local = _local_verdict(claim.local, threshold) if claim.local else None
    verdict: Verdict
    if by_judge and claim.judge:
        verdict, critical = claim.judge.verdict, claim.judge.critical
    else:
        verdict = "unsupported" if judge_failed or local is None else local
        critical = bool(claim.local and claim.local.critical)
    if claim.cites_nothing and verdict == "supported":
        verdict = "partial"
    return _Line(claim, verdict, local, critical)


def _local_verdict(reading: LocalReading, threshold: float) -> Verdict:
    if reading.contradicted:
        return "contradicted"
    if reading.support is None:
        return "no_claim"
    # A support of 0 means "no evidence at all", which not even a threshold of 0 accepts.
    if reading.support >= threshold and reading.support > 0:
        return "supported"
    return "partial" if reading.support >= PARTIAL_SUPPORT else "unsupported"
