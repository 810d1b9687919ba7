"""LiteLLM's two hooks: the first carries the evidence, and the second the answer."""

import asyncio
import json
from contextlib import suppress
from datetime import timedelta
from typing import Any, Literal, get_args

from pydantic import Field, ValidationError

from audit.connection import StoreUnavailable
from audit.joins import Joins
from gate.access.identity import Identity
from gate.chat import read_messages
from gate.intake import invalid_fields
from gate.pipeline import Job
from gate.proxy.reading import continued
from gate.refusal import FieldError, invalid_field
from gate.service import Service
from rules.frozen import Frozen
from rules.policy import Policy

Result = Literal[
    "stored", "passed", "released", "withheld", "no_messages", "reused_id", "missed_join", "image", "error"
]
_UNCHECKED: dict[Result, str] = {
    "no_messages": "The call has no messages. An embedding model belongs in `litellm_embedding_models`.",
    "reused_id": "Another call has this `x-litellm-call-id`. Give each call its own.",
    "missed_join": "No request is waiting for it. The guardrail needs `mode: [pre_call, post_call]` and "
    "`streaming_buffer_until_moderated: true`, and a call must end within `litellm_join_seconds`.",
    "image": "It holds an image.",
}


class GuardrailHook(Frozen):
    """What LiteLLM sends. Other fields, `request_data` among them, are ignored and never kept."""

    input_type: Literal["request", "response"]
    litellm_call_id: str = Field(min_length=1, max_length=1024)
    structured_messages: list[Any] | None = None
    """A request's chat messages."""
    texts: list[str] | None = None
    """A response's texts. Each gets a decision of its own."""
    tool_calls: list[Any] | None = None
    images: list[Any] | None = None
    model: str | None = None


class GuardrailReply(Frozen):
    """What LiteLLM is to do. A text is never replaced: it would send a stream's own chunks all the same."""

    action: Literal["NONE", "BLOCKED"]
    blocked_reason: str | None = None
    """For the client: the policy's fallback, or why the gate could not check. It never quotes the answer."""


_PROCEED = GuardrailReply(action="NONE")
# The most choices that OpenAI's API gives.
_MOST_TEXTS = 128


class Guardrail:
    """Answers the hooks under the token's first policy. A body cannot name one: a client may shape it."""

    def __init__(self, service: Service) -> None:
        settings = service.settings
        self._service = service
        # `map` describes the operator's own records, not the requests that are made here.
        self._settings = settings.model_copy(update={"map": {}})
        keep = timedelta(seconds=settings.litellm_join_seconds)
        self._joins = Joins(service.store, keep, settings.litellm_join_bytes)
        self._hooks = service.metrics.counter("litellm_hooks", "Calls of LiteLLM's guardrail.", "result")
        for result in get_args(Result):
            self._hooks.labels(result)

    async def answer(self, data: dict[str, Any], caller: Identity) -> GuardrailReply:
        """Raises Refusal or StoreUnavailable, which `failed` turns into a reply."""
        hook = _read(data)
        result = await (self._before if hook.input_type == "request" else self._after)(hook, caller)
        if result in _UNCHECKED:
            return self.failed(caller, _UNCHECKED[result], result)
        self._hooks.labels(result).inc()
        return self._block(caller, self._policy(caller).fallback) if result == "withheld" else _PROCEED

    def failed(self, caller: Identity, cause: str, result: Result = "error") -> GuardrailReply:
        """A block, not an HTTP error, which LiteLLM can be set to take as a release."""
        self._hooks.labels(result).inc()
        return self._block(caller, f"The release gate cannot check this answer. {cause}")

    async def _before(self, hook: GuardrailHook, caller: Identity) -> Result:
        if not hook.structured_messages:
            # A streamed `/v1/completions` looks just like an embedding, and never reaches the second hook.
            return "passed" if hook.model in self._settings.litellm_embedding_models else "no_messages"
        chat = read_messages(hook.structured_messages, self._settings.litellm_delimiters)
        request = chat.fields() | {"answer": chat.prefill, "generator": {"model": hook.model}}
        # What is past a limit fails here, before the model is paid for.
        caller.job(request, self._settings)
        stored = await self._joins.put(
            caller.name, hook.litellm_call_id, json.dumps(request, ensure_ascii=False)
        )
        return "stored" if stored else "reused_id"

    async def _after(self, hook: GuardrailHook, caller: Identity) -> Result:
        texts = [text for text in dict.fromkeys(hook.texts or ()) if text.strip()]
        if hook.tool_calls and not (texts or hook.images):
            with suppress(StoreUnavailable):
                await self._joins.take(caller.name, hook.litellm_call_id)
            return "passed"
        stored = await self._joins.take(caller.name, hook.litellm_call_id)
        if stored is None:
            return "missed_join"
        if hook.images:
            return "image"
        if len(texts) > _MOST_TEXTS:
            raise invalid_field("texts", f"Expected at most {_MOST_TEXTS}.")
        request = json.loads(stored) | {"id": hook.litellm_call_id}
        answers = [continued(request["answer"], text) for text in texts or [""]]
        jobs = [caller.job(request | {"answer": answer}, self._settings) for answer in answers]
        return "released" if await self._all_released(jobs) else "withheld"

    async def _all_released(self, jobs: list[Job]) -> bool:
        outcomes = await asyncio.gather(*map(self._service.decide, jobs), return_exceptions=True)
        released = True
        for outcome in outcomes:
            if isinstance(outcome, BaseException):
                raise outcome
            released &= outcome.decision == "release"
        return released

    def _policy(self, caller: Identity) -> Policy:
        return self._settings.policies[caller.policies[0] if caller.policies else "default"]

    def _block(self, caller: Identity, reason: str) -> GuardrailReply:
        if self._policy(caller).mode == "shadow":
            return _PROCEED
        return GuardrailReply(action="BLOCKED", blocked_reason=reason)


def _read(data: dict[str, Any]) -> GuardrailHook:
    try:
        return GuardrailHook.model_validate(data)
    except ValidationError as error:
        faults = {str(fault["loc"][0]): f"{fault['msg']}." for fault in error.errors()}
        raise invalid_fields([FieldError(field=name, detail=why) for name, why in faults.items()]) from None
