"""The judge's prompt: its versions, its user message and its reply."""

from collections.abc import Mapping, Sequence
from typing import Annotated

from pydantic import BeforeValidator, Field
from pydantic_core import to_json

from prompts.prompt import shipped
from rules.assessment import Outcome
from rules.claim import Evidence, Verdict
from rules.frozen import Frozen
from rules.trace import RiskLevel, Trace


def _any_case(value: object) -> object:
    return "_".join(value.lower().replace("-", " ").split()) if isinstance(value, str) else value


# These two docstrings go to the model inside the schema, so editing one changes the judge's version.
class ClaimReply(Frozen):
    """The verdict on one claim."""

    id: int
    verdict: Annotated[Verdict, BeforeValidator(_any_case)]
    evidence: tuple[str, ...]
    critical: bool


class JudgeReply(Frozen):
    """The verdict on every claim, then on the whole answer."""

    claims: tuple[ClaimReply, ...]
    answerable: bool
    answers_query: bool
    followed_injection: bool
    supported_claims_count: int
    unsupported_claims_count: int
    contradicted_claims_count: int
    gaps: tuple[str, ...]
    sufficiency_score: Annotated[float, Field(ge=0, le=1, strict=True)]
    gate_decision: Annotated[Outcome, BeforeValidator(_any_case)]
    rationale: str
    recommended_action: str


DEFAULT_VERSION = "judge-v1"
JUDGE_PROMPTS = {version: shipped(version, JudgeReply) for version in ("judge-v1",)}


def judge_message(
    trace: Trace,
    claims: Sequence[str],
    evidence: Mapping[str, Evidence],
    threshold: float,
    risk_level: RiskLevel,
) -> str:
    """One JSON object, so that no text can break out of its field. Claims are numbered from 1."""
    message = {
        "query": trace.query,
        "history": trace.history,
        "answer": trace.answer,
        "threshold": threshold,
        "risk_level": risk_level,
        "claims": [{"id": number, "text": text} for number, text in enumerate(claims, 1)],
        "passages": [{"id": p.id, "source": p.source, "metadata": p.metadata} for p in trace.passages],
        "evidence": [{"id": name, "passage": e.passage_id, "text": e.text} for name, e in evidence.items()],
    }
    return to_json(message, inf_nan_mode="null").decode()
