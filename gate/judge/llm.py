"""The LLM judge: puts a case to the model, and believes only what it can check in the reply."""

from collections import Counter
from collections.abc import Mapping
from functools import partial

from gate.case import Case
from gate.judge.asker import Asker, Question
from gate.judge.protocol import JudgeReview
from gate.judge.reply import InvalidReply
from prompts.judge import ClaimReply, JudgeReply, judge_message
from prompts.prompt import Prompt
from rules.assessment import JudgeOpinion, JudgeReading
from rules.claim import Evidence
from rules.decision import JudgeInfo
from rules.trace import RiskLevel

# Room, not estimates: a claim's entry with three evidence ids and a gap is about 200 characters.
_TOKENS_PER_REPLY = 512
_TOKENS_PER_CLAIM = 80


class LlmJudge:
    """A Judge over any chat transport."""

    def __init__(self, asker: Asker, prompt: Prompt[JudgeReply]) -> None:
        self._asker = asker
        self._prompt = prompt
        self.model = asker.transport.model
        self.version = asker.version(prompt)

    async def review(self, case: Case, rubric_threshold: float, risk_level: RiskLevel) -> JudgeReview:
        """Returns within the judge's deadline. A failure is a value, not an exception."""
        trace = case.trace
        supplied = {f"e{number}": sentence for number, sentence in enumerate(case.sentences, 1)}
        claims = [claim.text for claim in case.claims]
        exchange = await self._asker.ask(
            Question(
                self._prompt,
                judge_message(trace, claims, supplied, rubric_threshold, risk_level),
                reply_tokens=_TOKENS_PER_REPLY + _TOKENS_PER_CLAIM * len(claims),
                check=partial(_check_claim_ids, len(claims)),
                untrusted=(
                    trace.answer,
                    trace.query,
                    *(passage.text for passage in trace.passages),
                    *(turn.content for turn in trace.history),
                ),
            )
        )
        reply = exchange.reply
        verdicts = sorted(reply.claims if reply else (), key=lambda claim: claim.id)
        info = JudgeInfo(
            kind="llm",
            model=self.model,
            prompt_version=self._prompt.version,
            attempts=exchange.attempts,
            input_tokens=exchange.input_tokens,
            output_tokens=exchange.output_tokens,
            dropped_evidence_ids=sum(name not in supplied for claim in verdicts for name in claim.evidence),
            error=exchange.error,
        )
        repairs = max(0, exchange.attempts - 1)
        if reply is None:
            return JudgeReview(info, failure=exchange.failure, repairs=repairs)
        evidence = tuple(_cited(claim, supplied) for claim in verdicts)
        return JudgeReview(
            info,
            opinion=JudgeOpinion(
                score=reply.sufficiency_score,
                decision=reply.gate_decision,
                answerable=reply.answerable,
                answers_query=reply.answers_query,
                followed_injection=reply.followed_injection,
            ),
            readings=tuple(map(_reading, verdicts, evidence)),
            evidence=evidence,
            gaps=tuple(gap.strip() for gap in reply.gaps if gap.strip()),
            rationale=reply.rationale.strip(),
            recommended_action=reply.recommended_action.strip(),
            repairs=repairs,
        )

    async def aclose(self) -> None:
        """Closes its connections."""
        await self._asker.transport.aclose()


def _check_claim_ids(count: int, reply: JudgeReply) -> None:
    asked = range(1, count + 1)
    given = Counter(claim.id for claim in reply.claims)
    faults = {
        "missing": [number for number in asked if number not in given],
        "repeated": [number for number, times in given.items() if times > 1],
        "unknown": [number for number in given if number not in asked],
    }
    if details := [f"{fault}: {numbers}" for fault, numbers in faults.items() if numbers]:
        raise InvalidReply("claim_ids", details)


def _cited(claim: ClaimReply, supplied: Mapping[str, Evidence]) -> tuple[Evidence, ...]:
    return tuple(supplied[name] for name in dict.fromkeys(claim.evidence) if name in supplied)


def _reading(claim: ClaimReply, evidence: tuple[Evidence, ...]) -> JudgeReading:
    baseless = claim.verdict in ("supported", "partial") and not evidence
    return JudgeReading(verdict="unsupported" if baseless else claim.verdict, critical=claim.critical)
