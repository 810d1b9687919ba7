"""Joins the checkers' reviews: into an assessment for the policy, then into the decision."""

from collections import Counter

from gate.case import Case
from gate.judge.protocol import JudgeReview
from gate.verifier.protocol import LocalReview
from rules import explain
from rules.assessment import Assessment, ClaimAssessment
from rules.claim import Claim
from rules.decision import Decision, JudgeInfo, PolicyInfo
from rules.diagnosis.signals import Forensics
from rules.diagnosis.vocabulary import Diagnosed
from rules.release import Ruling
from rules.trace import Trace


def assess(
    trace: Trace, case: Case | None, local: LocalReview | None, review: JudgeReview | None
) -> Assessment:
    """The text-free findings. A claim that a checker left out gets no reading, which the policy escalates."""
    if case is None:
        return Assessment(verifier_failed=True, requested_risk=trace.risk_level)
    by_verifier = dict(enumerate(local.readings if local else ()))
    by_judge = dict(enumerate(review.readings if review else ()))
    return Assessment(
        claims=tuple(
            ClaimAssessment(
                local=by_verifier.get(index),
                judge=by_judge.get(index),
                plain_fact=span.plain_fact,
                cites_nothing=bool(span.dangling_citations),
            )
            for index, span in enumerate(case.claims)
        ),
        empty_answer=not case.claims,
        has_evidence=bool(case.sentences),
        requested_risk=trace.risk_level,
        verifier_failed=local is None,
        off_topic=bool(local and local.off_topic),
        followed_injection=bool(local and local.followed_injection),
        judge=review.opinion if review else None,
        judge_failure=(review.failure or (None if review.opinion else "invalid")) if review else None,
    )


def compose(
    *,
    decision_id: str,
    trace: Trace,
    case: Case | None,
    claims: tuple[Claim, ...],
    review: JudgeReview | None,
    ruling: Ruling,
    signals: Forensics,
    diagnosed: Diagnosed,
    verifier_name: str,
    policy: PolicyInfo,
    fallback: str,
    ignored_fields: tuple[str, ...],
    latency_ms: float,
) -> Decision:
    """The decision that the caller gets."""
    valid = review if review and review.opinion else None
    counts = Counter(claim.verdict for claim in claims)
    deliver = ruling.decision == "release" or policy.mode == "shadow"
    # The judge's words explain its own decision. Where code overruled it, they would mislead.
    agreed = valid if valid and valid.opinion and valid.opinion.decision == ruling.decision else None
    unchecked = {"judge_failed", "verifier_failed"} & set(ruling.reasons)
    gaps = [] if unchecked else list(valid.gaps if valid else ()) or explain.claim_gaps(claims)
    dangling = [marker for span in (case.claims if case else ()) for marker in span.dangling_citations]
    return Decision(
        id=decision_id,
        request_id=trace.id,
        decision=ruling.decision,
        deliver=deliver,
        output=trace.answer if deliver else fallback,
        sufficiency_score=ruling.score,
        reasons=ruling.reasons,
        claims=claims,
        supported_claims_count=counts["supported"],
        unsupported_claims_count=counts["unsupported"] + counts["partial"],
        contradicted_claims_count=counts["contradicted"],
        gaps=(*gaps, *explain.citation_gaps(dangling)),
        rationale=(agreed.rationale if agreed else "") or explain.rationale(ruling.reasons),
        recommended_action=(agreed.recommended_action if agreed else "") or explain.next_step(ruling.reasons),
        **dict(diagnosed),
        forensics=signals,
        judge=_judge_info(review, ruling, verifier_name),
        policy=policy,
        ignored_fields=ignored_fields,
        latency_ms=latency_ms,
    )


def judged_claims(
    case: Case | None, local: LocalReview | None, review: JudgeReview | None, ruling: Ruling
) -> tuple[Claim, ...]:
    """Each claim with its verdict and evidence."""
    review = review if review and review.opinion else None
    supports = dict(enumerate(reading.support for reading in (local.readings if local else ())))
    evidence = dict(enumerate(review.evidence if review else local.evidence if local else ()))
    return tuple(
        Claim(
            text=span.text,
            start=span.start,
            end=span.end,
            verdict=ruling.verdicts[index],
            support=supports.get(index),
            local_verdict=ruling.local_verdicts[index],
            critical=ruling.critical[index],
            evidence=evidence.get(index, ()),
        )
        for index, span in enumerate(case.claims if case else ())
    )


def _judge_info(review: JudgeReview | None, ruling: Ruling, verifier_name: str) -> JudgeInfo:
    if review is None:
        return JudgeInfo(kind="local", model=verifier_name)
    if ruling.fell_back:
        return review.info.model_copy(update={"kind": "local", "model": verifier_name})
    return review.info
