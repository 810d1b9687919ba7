"""What the pipeline asks of an LLM judge."""

from dataclasses import dataclass
from typing import Protocol

from gate.case import Case
from rules.assessment import JudgeFailure, JudgeOpinion, JudgeReading
from rules.claim import Evidence
from rules.decision import JudgeInfo
from rules.trace import RiskLevel


@dataclass(frozen=True)
class JudgeReview:
    """A validated reply, with one reading and one evidence tuple for each claim; or else `failure`."""

    info: JudgeInfo
    failure: JudgeFailure | None = None
    opinion: JudgeOpinion | None = None
    readings: tuple[JudgeReading, ...] = ()
    evidence: tuple[tuple[Evidence, ...], ...] = ()
    gaps: tuple[str, ...] = ()
    rationale: str = ""
    recommended_action: str = ""
    repairs: int = 0


class Judge(Protocol):
    """Has an LLM label the claims."""

    model: str
    version: str
    """Changes whenever a score could: the model, the prompt, sampling settings."""

    async def review(self, case: Case, rubric_threshold: float, risk_level: RiskLevel) -> JudgeReview:
        """Returns within the judge's deadline. A failure is a value, not an exception."""
        ...

    async def aclose(self) -> None:
        """Closes its connections."""
        ...
