"""All that the policy reads about one answer.

An assessment holds no user text and depends on no threshold, so it is stored in the record and any
policy can be run on it again later.
"""

from typing import Annotated, Literal

from pydantic import Field

from rules.claim import Verdict
from rules.frozen import Frozen
from rules.trace import RiskLevel

Outcome = Literal["release", "hold", "escalate"]
JudgeFailure = Literal["unreachable", "invalid"]
Unit = Annotated[float, Field(ge=0, le=1)]


class LocalReading(Frozen):
    """The local verifier's view of one claim."""

    support: Unit | None
    """Null when the text asserts nothing."""
    contradicted: bool = False
    critical: bool = False
    foreign: bool = False
    """In a language that the verifier cannot judge, and not verbatim in the evidence."""


class JudgeReading(Frozen):
    """The LLM judge's view of one claim, after its evidence ids were checked."""

    verdict: Verdict
    critical: bool = False


class ClaimAssessment(Frozen):
    """Both views of one claim. A view is null when that checker failed or is off."""

    local: LocalReading | None = None
    judge: JudgeReading | None = None
    plain_fact: bool = False
    """Plainly checkable, so that no judge may call it `no_claim`."""
    cites_nothing: bool = False
    """It carries a citation marker that matches no passage."""


class JudgeOpinion(Frozen):
    """The LLM judge's view of the whole answer."""

    score: Unit
    decision: Outcome
    answerable: bool = True
    answers_query: bool = True
    followed_injection: bool = False


class Assessment(Frozen):
    """The checkers' findings on one answer."""

    claims: tuple[ClaimAssessment, ...] = ()
    empty_answer: bool = False
    has_evidence: bool = True
    requested_risk: RiskLevel | None = None
    verifier_failed: bool = False
    off_topic: bool = False
    """By the local verifier."""
    followed_injection: bool = False
    """By the local verifier."""
    judge: JudgeOpinion | None = None
    judge_failure: JudgeFailure | None = None
    """`unreachable`: the API gave no reply at all. `invalid`: any other failure."""
