"""All that follows the pipeline and may use an LLM: the refusal, and the worded diagnosis."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

from gate.analysis.declining import with_refusal
from gate.analysis.questions import Suggester, mismatch, similarity
from gate.analysis.wording import Worded, advice_for, checked_wording, wording_question
from gate.errors import SetupError
from gate.judge import load_transport
from gate.judge.asker import Asker, Exchange, Question
from gate.logs import describe, log
from gate.pipeline import Job, Pipeline, Result
from gate.settings import Settings
from prompts.prompt import Reply
from rules.analysis import Analysis, Wording
from rules.decision import Decision
from rules.diagnosis import diagnose
from rules.diagnosis.vocabulary import Standing
from rules.explanations import fixed_explanations

TokenUse = Literal["decision", "refusal", "analysis"]
CountTokens = Callable[[TokenUse, int | None, int | None], None]


class _CountingAsker(Asker):
    """Reports the input and output tokens of each question."""

    def __init__(self, settings: Settings, count: Callable[[int | None, int | None], None]) -> None:
        super().__init__(load_transport(settings), settings)
        self._count = count

    async def ask(self, question: Question[Reply]) -> Exchange[Reply]:
        exchange = await super().ask(question)
        self._count(exchange.input_tokens, exchange.output_tokens)
        return exchange


@dataclass
class _Conversation:
    """The calls of one analysis, with what they cost and what was rejected."""

    asker: Asker
    exchanges: dict[str, Exchange[Any]] = field(default_factory=dict)
    rejected: dict[str, str] = field(default_factory=dict)

    async def ask(self, part: str, question: Question[Reply]) -> Reply | None:
        try:
            exchange = await self.asker.ask(question)
        except Exception as error:
            log.error("wording_failed", **describe(error))
            exchange = Exchange(error="internal_error")
        self.exchanges[question.prompt.version] = exchange
        if exchange.error:
            self.rejected[part] = exchange.error
        return exchange.reply

    def summary(self) -> Wording:
        def total(name: str) -> int | None:
            counts = [n for found in self.exchanges.values() if (n := getattr(found, name)) is not None]
            return sum(counts) if counts else None

        return Wording(
            source="action" if "recommendation" in self.rejected else "llm",
            model=self.asker.transport.model,
            prompt_versions=tuple(self.exchanges),
            input_tokens=total("input_tokens"),
            output_tokens=total("output_tokens"),
            rejected=self.rejected,
        )


class Analyst:
    """Each asker has its own breaker and slots, so no wording can take the judge away from traffic."""

    def __init__(self, pipeline: Pipeline, settings: Settings, count: CountTokens = lambda *_: None) -> None:
        if settings.refusal_prompt and settings.judge == "local":
            raise SetupError(
                "GATE_REFUSAL_PROMPT needs an LLM. Set GATE_JUDGE=anthropic or openai, or unset it."
            )
        self._pipeline = pipeline
        self._settings = settings
        self._count = count
        refusals, analyses = partial(count, "refusal"), partial(count, "analysis")
        self._refuser = _CountingAsker(settings, refusals) if settings.refusal_prompt else None
        patient = settings.model_copy(update={"judge_deadline": settings.analysis_deadline})
        self._writer = None if settings.judge == "local" else _CountingAsker(patient, analyses)

    async def decide(self, job: Job, use: TokenUse = "decision") -> Result:
        """The pipeline's result, with the refusal prompt's `output` if that is on."""
        result = await self._pipeline.run(job)
        if review := result.judge_review:
            self._count(use, review.info.input_tokens, review.info.output_tokens)
        if self._refuser is None:
            return result
        settings = self._settings
        return await with_refusal(result, self._refuser, settings.banned_phrases, settings.deadline)

    async def analyze(self, job: Job) -> Analysis:
        """The decision with its full diagnosis. No failure of the LLM's wording fails it."""
        started = time.monotonic()
        decision = (await self.decide(replace(job, patient=True), "analysis")).decision
        closeness = None
        if self._writer is None:
            worded = Worded(decision.recommendation, fixed_explanations(decision.forensics))
            wording = Wording(source="template", rejected={})
        else:
            conversation = _Conversation(self._writer)
            decision, closeness = await self._suggest(job, decision, conversation)
            worded = await self._word(decision, conversation)
            wording = conversation.summary()
        advice = advice_for(decision)
        latency_ms = round((time.monotonic() - started) * 1000, 2)
        return Analysis(
            **dict(decision) | {"recommendation": worded.recommendation, "latency_ms": latency_ms},
            root_cause=advice.root_cause,
            component=advice.component,
            explanations=worded.explanations,
            question_similarity=closeness,
            wording=wording,
        )

    async def aclose(self) -> None:
        """Closes its own connections, not the pipeline."""
        for asker in filter(None, (self._refuser, self._writer)):
            await asker.transport.aclose()

    async def _suggest(
        self, job: Job, decision: Decision, conversation: _Conversation
    ) -> tuple[Decision, float | None]:
        fit, suggester = decision.forensics.query_fit, Suggester.of(job.trace)
        if not fit.triggered or not suggester.supplied:
            return decision, None
        reply = await conversation.ask("suggested_questions", suggester.question())
        questions = suggester.read(reply, self._settings.banned_phrases) if reply else ()
        if not questions:
            conversation.rejected.setdefault("suggested_questions", "too_few")
            return decision, None
        closeness = None
        # A query that the pipeline did not embed, such as a huge one, is not tried again here.
        if (embedder := self._pipeline.embedder) and decision.forensics.best_relevance is not None:
            try:
                async with asyncio.timeout(self._settings.analysis_deadline):
                    closeness = await similarity(job.trace, questions, embedder)
            except Exception as error:
                log.error("wording_failed", **describe(error))
        kind = fit.mismatch_type if closeness is None else mismatch(closeness)
        fit = fit.model_copy(update={"suggested_questions": questions, "mismatch_type": kind})
        signals = decision.forensics.model_copy(update={"query_fit": fit})
        diagnosed = diagnose(signals, Standing.of(decision), job.pack or self._pipeline.pack)
        return decision.model_copy(update=dict(diagnosed, forensics=signals)), closeness

    async def _word(self, decision: Decision, conversation: _Conversation) -> Worded:
        advice, signals = advice_for(decision), decision.forensics
        reply = await conversation.ask("recommendation", wording_question(advice, signals))
        if reply is None:
            return Worded(advice.action, fixed_explanations(signals))
        worded = checked_wording(reply, advice, signals, self._settings.banned_phrases)
        conversation.rejected |= worded.rejected
        return worded
