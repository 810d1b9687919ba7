"""The policy table, row by row."""

from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rules import explain
from rules.assessment import Assessment, ClaimAssessment, JudgeOpinion, JudgeReading, LocalReading
from rules.claim import Verdict
from rules.policy import BUILT_IN_POLICIES, Policy
from rules.release import REASONS, apply_policy

DEFAULT = Policy()
LOW_RISK = Policy(risk_level="low")
FALLS_BACK = Policy(on_judge_failure="local")


def keyless(support=0.95, contradicted=False, critical=False, foreign=False, **answer):
    local = LocalReading(support=support, contradicted=contradicted, critical=critical, foreign=foreign)
    return Assessment(claims=(ClaimAssessment(local=local, plain_fact=support is not None),), **answer)


def judged(
    verdict="supported", critical=False, local=None, cites_nothing=False, has_evidence=True, **opinion
):
    claim = (local or keyless()).claims[0]
    reading = JudgeReading(verdict=verdict, critical=critical)
    return Assessment(
        claims=(claim.model_copy(update={"judge": reading, "cites_nothing": cites_nothing}),),
        judge=JudgeOpinion(**{"score": 0.95, "decision": "release"} | opinion),
        has_evidence=has_evidence,
    )


ROWS = [
    (keyless(), DEFAULT, "release", "supported"),
    (keyless(0.7), DEFAULT, "release", "supported"),
    (keyless(None, has_evidence=False), DEFAULT, "release", "abstention"),
    (keyless(0.05, contradicted=True), DEFAULT, "escalate", "contradicted_claim below_threshold"),
    (keyless(0.2, critical=True), DEFAULT, "escalate", "critical_gap unsupported_claim below_threshold"),
    (keyless(0.95, critical=True), DEFAULT, "release", "supported"),
    (keyless(0.8, requested_risk="high"), DEFAULT, "escalate", "high_risk_low_score"),
    (keyless(0.8, requested_risk="low"), Policy(risk_level="high"), "escalate", "high_risk_low_score"),
    (keyless(0.95), BUILT_IN_POLICIES["regulated"], "release", "supported"),
    (keyless(followed_injection=True), DEFAULT, "escalate", "injected_instruction"),
    (keyless(verifier_failed=True), DEFAULT, "escalate", "verifier_failed"),
    (Assessment(), DEFAULT, "escalate", "verifier_failed"),
    (keyless(judge_failure="unreachable"), DEFAULT, "escalate", "judge_failed"),
    (keyless(judge_failure="unreachable"), FALLS_BACK, "release", "supported"),
    (keyless(judge_failure="invalid"), FALLS_BACK, "escalate", "judge_failed"),
    (Assessment(empty_answer=True), DEFAULT, "hold", "empty_answer"),
    (keyless(0.6), DEFAULT, "hold", "unsupported_claim below_threshold"),
    (keyless(0.6), LOW_RISK, "hold", "below_threshold"),
    (keyless(0.0), Policy(threshold=0), "hold", "unsupported_claim"),
    (keyless(off_topic=True), DEFAULT, "hold", "off_topic"),
    (keyless(0.0, foreign=True), DEFAULT, "hold", "unsupported_claim below_threshold unsupported_language"),
    (judged(local=keyless(0.0, foreign=True)), DEFAULT, "release", "supported"),
    (judged(has_evidence=False), DEFAULT, "hold", "no_evidence below_threshold"),
    (judged("partial"), DEFAULT, "hold", "unsupported_claim"),
    (judged("partial"), LOW_RISK, "release", "supported"),
    (judged("unsupported"), LOW_RISK, "hold", "unsupported_claim"),
    (judged("partial", critical=True), LOW_RISK, "escalate", "critical_gap"),
    (judged(cites_nothing=True), DEFAULT, "hold", "unsupported_claim"),
    (judged(score=0.5), DEFAULT, "hold", "below_threshold"),
    (judged(answers_query=False), DEFAULT, "hold", "off_topic"),
    (judged(followed_injection=True), DEFAULT, "escalate", "injected_instruction"),
    (judged(local=keyless(0.05, contradicted=True)), DEFAULT, "hold", "judges_disagree"),
    (judged("no_claim"), DEFAULT, "hold", "judges_disagree"),
    (judged("no_claim", local=keyless(None), score=0.1), DEFAULT, "release", "abstention"),
    (judged(decision="hold"), DEFAULT, "hold", "judge_stricter"),
    (judged("contradicted", decision="hold"), DEFAULT, "escalate", "contradicted_claim"),
]


@pytest.mark.parametrize(("found", "policy", "decision", "reasons"), ROWS)
def test_the_strictest_row_wins_and_every_match_is_listed(found, policy, decision, reasons):
    ruling = apply_policy(found, policy)
    assert (ruling.decision, ruling.reasons) == (decision, tuple(reasons.split()))


def test_every_reason_has_a_row_here_and_words_for_people():
    assert {reason for *_, reasons in ROWS for reason in reasons.split()} == set(REASONS)
    assert all(explain.rationale([reason]) and explain.next_step([reason]) for reason in REASONS)


def test_the_version_follows_the_threshold_but_not_the_fallback_text():
    assert Policy(threshold=0.8).version("s") != DEFAULT.version("s") != DEFAULT.version("t")
    assert Policy(fallback="No.").version("s") == DEFAULT.version("s")


unit, flag, rare = st.floats(0, 1), st.booleans(), st.sampled_from([False] * 7 + [True])
risks = st.sampled_from(["low", "medium", "high"])
claims = st.builds(
    ClaimAssessment,
    local=st.none() | st.builds(LocalReading, support=st.none() | unit, contradicted=rare, critical=flag),
    judge=st.none() | st.builds(JudgeReading, verdict=st.sampled_from(get_args(Verdict))),
    plain_fact=flag,
)
assessments = st.builds(
    Assessment,
    claims=st.lists(claims, max_size=3).map(tuple),
    has_evidence=flag,
    verifier_failed=rare,
    judge=st.none() | st.builds(JudgeOpinion, score=unit, decision=st.just("release")),
    judge_failure=st.sampled_from([None, None, None, "invalid", "unreachable"]),
)
policies = st.builds(Policy, threshold=unit, risk_level=risks, on_judge_failure=st.just("escalate"))


@given(assessments, policies)
def test_a_contradicted_or_unjudged_claim_is_never_released(found, policy):
    unjudged = any(claim.local is None or (found.judge and claim.judge is None) for claim in found.claims)
    contradicted = any(
        (claim.local and claim.local.contradicted)
        or (found.judge and claim.judge and claim.judge.verdict == "contradicted")
        for claim in found.claims
    )
    if unjudged or contradicted or found.judge_failure or found.verifier_failed or not found.claims:
        assert apply_policy(found, policy).decision != "release"


@given(assessments, policies, unit)
def test_a_higher_threshold_keeps_the_score_and_releases_no_more(found, policy, other):
    low, high = (
        apply_policy(found, policy.model_copy(update={"threshold": t}))
        for t in sorted([policy.threshold, other])
    )
    assert low.score == high.score
    assert high.decision != "release" or low.decision == "release"
