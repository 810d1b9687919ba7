"""Gets a valid reply from a model, or says why not: one repair, one deadline, a breaker and a cap on calls.

Nothing here knows the provider or the task, so every prompt and every transport shares it.
"""

import asyncio
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Generic

from pydantic import BaseModel

from gate.judge.breaker import Breaker
from gate.judge.reply import InvalidReply, read_reply
from gate.judge.settings import JudgeSettings
from gate.judge.transport import THINKING_TOKENS, ChatTransport, Completion, Message, TransportError
from prompts.prompt import Prompt, Reply
from prompts.repair import EMPTY_REPLY, FLAW_TEXTS, REPAIR_TEXT, Flaw, repair_message
from rules.assessment import JudgeFailure
from rules.fingerprint import fingerprint

_RETRY_PAUSE = (0.05, 0.25)


@dataclass(frozen=True)
class Question(Generic[Reply]):
    """One thing to ask."""

    prompt: Prompt[Reply]
    message: str
    reply_tokens: int
    """Room for a full reply. The repair gets twice as much."""
    check: Callable[[Reply], None] = lambda _: None
    """Raises InvalidReply for what the schema cannot see."""
    untrusted: Sequence[str] = ()
    """Users' text inside `message`. A reply copied from it is invalid."""


@dataclass
class Exchange(Generic[Reply]):
    """How a question went: it has a `reply`, or else a `failure` and an `error`."""

    reply: Reply | None = None
    failure: JudgeFailure | None = None
    error: str | None = None
    """Made of our own codes only."""
    attempts: int = 0
    input_tokens: int | None = None
    output_tokens: int | None = None
    flaws: list[Flaw] = field(default_factory=list)

    def count(self, completion: Completion) -> None:
        """Adds a completion's tokens. Counts that were never reported stay None."""
        if completion.input_tokens is not None:
            self.input_tokens = (self.input_tokens or 0) + completion.input_tokens
        if completion.output_tokens is not None:
            self.output_tokens = (self.output_tokens or 0) + completion.output_tokens

    def fail(self, *causes: str, outage: bool = False) -> None:
        """After an invalid reply nothing counts as an outage: a policy may fall back on those."""
        self.failure = "unreachable" if outage and not self.flaws else "invalid"
        self.error = ", then ".join([*self.flaws, *causes])


class Asker:
    """Asks one model, within the limits of the settings."""

    def __init__(self, transport: ChatTransport, settings: JudgeSettings) -> None:
        self.transport = transport
        self._settings = settings
        self._breaker = Breaker(settings.judge_breaker_failures, settings.judge_breaker_cooldown)
        self._slots = asyncio.Semaphore(settings.judge_max_in_flight)

    def version(self, prompt: Prompt[Reply]) -> str:
        """A hash of all that shapes the replies to this prompt."""
        asked = (prompt.version, prompt.system, _schema(prompt.reply), REPAIR_TEXT, FLAW_TEXTS)
        return fingerprint(self.transport.version, asked)

    async def ask(self, question: Question[Reply]) -> Exchange[Reply]:
        """Returns within the deadline, which also covers the wait for a free slot."""
        exchange: Exchange[Reply] = Exchange()
        if question.reply_tokens > self._settings.judge_max_output_tokens:
            exchange.fail("output_too_large")
            return exchange
        deadline = asyncio.get_running_loop().time() + self._settings.judge_deadline
        waiting = True
        try:
            async with asyncio.timeout_at(deadline), self._slots:
                waiting = False
                await self._converse(question, exchange, deadline)
        except TimeoutError:
            exchange.fail("no_free_slot" if waiting else "deadline", outage=True)
        except TransportError as error:
            exchange.fail(str(error), outage=error.outage)
        return exchange

    async def _converse(self, question: Question[Reply], exchange: Exchange[Reply], deadline: float) -> None:
        messages = [Message("user", question.message)]
        for attempt in (1, 2):
            size = len(question.prompt.system.encode()) + sum(len(turn.text.encode()) for turn in messages)
            if size > self._settings.judge_max_input_bytes:
                return exchange.fail("input_too_large")
            if not self._breaker.admits():
                return exchange.fail("breaker_open", outage=True)
            exchange.attempts = attempt
            completion = await self._call_with_retry(question, messages, attempt, deadline)
            exchange.count(completion)
            # A lone surrogate could be neither sent back nor stored.
            text = completion.text.encode(errors="replace").decode()
            try:
                if completion.stop != "finished":
                    raise InvalidReply(completion.stop)
                reply = read_reply(text, question.prompt.reply, question.untrusted)
                question.check(reply)
            except InvalidReply as invalid:
                exchange.flaws.append(invalid.flaw)
                messages.append(Message("assistant", text.strip() or EMPTY_REPLY))
                messages.append(Message("user", repair_message(invalid.flaw, invalid.details)))
            else:
                exchange.reply = reply
                return None
        return exchange.fail()

    async def _call_with_retry(
        self, question: Question[Reply], messages: Sequence[Message], attempt: int, deadline: float
    ) -> Completion:
        thinking = 0 if self._settings.judge_thinking == "off" else THINKING_TOKENS
        max_tokens = min((question.reply_tokens + thinking) * attempt, self._settings.judge_max_output_tokens)
        try:
            return await self._call(question.prompt, messages, max_tokens)
        except TransportError as error:
            pause = max(error.retry_after or 0, random.uniform(*_RETRY_PAUSE))
            left = deadline - asyncio.get_running_loop().time()
            # A pause that leaves the retry little time would only delay the escalation.
            if not error.outage or pause > left / 2 or not self._breaker.admits():
                raise
        await asyncio.sleep(pause)
        return await self._call(question.prompt, messages, max_tokens)

    async def _call(self, prompt: Prompt[Reply], messages: Sequence[Message], max_tokens: int) -> Completion:
        started = asyncio.get_running_loop().time()
        try:
            completion = await self.transport.complete(
                prompt.system, messages, _schema(prompt.reply), max_tokens
            )
        except TransportError as error:
            # Other faults must not open the breaker, or a wrong key would come to look like an outage.
            if error.outage:
                self._breaker.failed()
            else:
                self._breaker.succeeded()
            raise
        except asyncio.CancelledError:
            # A call that spent most of its time in our own queue says nothing about the API.
            if asyncio.get_running_loop().time() - started >= self._settings.judge_deadline / 2:
                self._breaker.failed()
            raise
        self._breaker.succeeded()
        return completion


@cache
def _schema(shape: type[BaseModel]) -> dict[str, Any]:
    return shape.model_json_schema()
