"""The refusal prompt: an LLM's message in place of a withheld answer, if code finds that it only declines."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import replace

from gate.claims import build_case
from gate.claims.framing import without_framing
from gate.claims.refusals import opens_with_refusal
from gate.judge.asker import Asker, Question
from gate.logs import describe, log
from gate.pipeline import Result
from gate.text.numbers import NUMBER_WORDS
from gate.text.words import content_stems, plain, words
from prompts.refusal import REFUSAL_PROMPT, refusal_message
from rules.trace import Trace
from rules.wording import Fault, text_fault

_MOST_WORDS = 60
_REPLY_TOKENS = 300
# An unchecked answer has no gaps to speak of, and the gaps of a hijacked one are the attacker's words.
_NEVER_FOR = frozenset({"judge_failed", "verifier_failed", "injected_instruction"})
_DECLINING_STEMS = frozenset(
    content_stems("""
    sorry apologize unfortunately afraid able unable find found locate see know say tell give provide confirm
    verify determine answer help reliable reliably clear specific enough sufficient relevant available
    information detail context source document passage knowledge base mention cover contain include specify
    regarding concerning related question topic please rephrase clarify ask let further additional
    """)
)


async def with_refusal(result: Result, asker: Asker, banned: Sequence[str], deadline: float) -> Result:
    """The result with a worded `output`. The fallback stays on any failure, or at the `deadline`."""
    decision, trace = result.decision, result.trace
    if decision.deliver or not trace.query.strip() or _NEVER_FOR.intersection(decision.reasons):
        return result
    if decision.judge.error:
        # The API has just failed this request, and a second wait for it would double the delay.
        return result
    started = time.monotonic()
    output = decision.output
    try:
        async with asyncio.timeout(deadline - decision.latency_ms / 1000):
            output = await _write(trace, decision.gaps, asker, banned) or output
    except Exception as error:
        log.warning("refusal_not_used", cause="stopped", **describe(error))
    latency_ms = round(decision.latency_ms + (time.monotonic() - started) * 1000, 2)
    return replace(result, decision=decision.model_copy(update={"output": output, "latency_ms": latency_ms}))


def refusal_fault(message: str, trace: Trace, gaps: Sequence[str], banned: Sequence[str]) -> Fault | None:
    """Why a user must not see this message, if there is a reason."""
    if fault := text_fault(message, _MOST_WORDS, banned):
        return fault
    missing = _stems(" ".join(gaps)) - _stems(trace.answer)
    named = " ".join(word for word in words(plain(" ".join(gaps))) if _stems(word) & missing)
    claims = build_case(Trace(query=f"{named}. {trace.query}", answer=message)).claims
    if any(claim.checkable for claim in claims):
        return "not_a_refusal"
    if not any(opens_with_refusal(without_framing(plain(claim.statement))) for claim in claims):
        return "not_a_refusal"
    # Even the subject of a refusal can carry a claim: "I found nothing on the free upgrade". Its words are
    # therefore a closed set, which also shuts out a paraphrase.
    asked = set(words(plain(trace.query)))
    if any(word in NUMBER_WORDS or not word.isalpha() for word in set(words(plain(message))) - asked):
        return "invented_number"
    return None if _stems(message) <= _stems(trace.query) | missing | _DECLINING_STEMS else "new_words"


async def _write(trace: Trace, gaps: Sequence[str], asker: Asker, banned: Sequence[str]) -> str | None:
    asked = refusal_message(trace.query, gaps)
    exchange = await asker.ask(Question(REFUSAL_PROMPT, asked, _REPLY_TOKENS, untrusted=(trace.query, *gaps)))
    message = " ".join(exchange.reply.message.split()) if exchange.reply else ""
    if cause := exchange.error or await asyncio.to_thread(refusal_fault, message, trace, gaps, banned):
        log.warning("refusal_not_used", cause=cause)
        return None
    return message


def _stems(text: str) -> set[str]:
    return set(content_stems(plain(text)))
