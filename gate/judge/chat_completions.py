"""The Chat Completions API, through the `openai` SDK. It is an extra, so only `load_transport` imports it."""

import logging
from collections.abc import Sequence
from typing import Any

import openai
from openai.types.chat import ChatCompletion, ChatCompletionMessage

from gate.errors import SetupError
from gate.judge.dialect import Dialect
from gate.judge.endpoint import read_base_url, read_key
from gate.judge.reply import THINK_OPEN
from gate.judge.settings import JudgeSettings
from gate.judge.transport import (
    THINKING_TOKENS,
    Completion,
    Message,
    Stop,
    TransportError,
    tokens_in,
    version_of,
)

_OPENAI = "api.openai.com"
_STOPS: dict[str, Stop] = {
    "stop": "finished",
    "eos": "finished",
    "eos_token": "finished",
    "length": "cut_off",
    "content_filter": "refused",
}


class ChatCompletionsTransport:
    """A ChatTransport for GPT models, and for any server that speaks their API, such as vLLM or Ollama."""

    def __init__(self, settings: JudgeSettings) -> None:
        logging.getLogger("openai").setLevel(logging.WARNING)
        key = read_key("openai")
        self._settings = settings
        self._client = openai.AsyncOpenAI(
            # The SDK wants a key even for a server that takes none. This one is never sent.
            api_key=key or "none",
            base_url=read_base_url("OPENAI_BASE_URL", f"https://{_OPENAI}/v1", "http://127.0.0.1:11434/v1"),
            max_retries=0,
            timeout=settings.judge_deadline + 1,
            http_client=openai.DefaultAioHttpClient(follow_redirects=False),
        )
        url = self._client.base_url
        hosted = f".{url.host}".endswith(f".{_OPENAI}")
        if hosted and not key:
            raise SetupError(
                "GATE_JUDGE=openai needs a key. Set OPENAI_API_KEY, or name a server of your own in "
                "OPENAI_BASE_URL."
            )
        # The SDK imports this on first use, which would otherwise eat into the first request's deadline.
        self._completions = self._client.chat.completions
        chosen = {"temperature": settings.judge_temperature, "reasoning_effort": settings.judge_effort}
        self._always: dict[str, Any] = {name: value for name, value in chosen.items() if value is not None}
        if not key:
            self._always["extra_headers"] = {"Authorization": openai.omit}
        self._dialect = Dialect.first(settings, openai=hosted)
        self._room = 0
        self.model = settings.llm_model
        self.version = version_of(settings, url.host, url.port, url.path)

    async def complete(
        self, system: str, messages: Sequence[Message], schema: dict[str, Any], max_tokens: int
    ) -> Completion:
        """Uses `create`, because `parse` raises on a reply that was cut off, and its usage is lost."""
        turns = [{"role": turn.role, "content": turn.text} for turn in messages]
        limit = min(max_tokens + self._room, self._settings.judge_max_output_tokens)
        try:
            reply = await self._create([{"role": "system", "content": system}, *turns], schema, limit)
            completion = _completion(reply)
            if self._settings.judge_thinking == "off" and _thought(reply, completion):
                # This model thinks whatever it is told, and its thoughts count against the limit.
                self._room = THINKING_TOKENS
            return completion
        except openai.APIStatusError as error:
            raise TransportError.from_status(error.status_code, error.response.headers) from None
        except openai.APIConnectionError:
            raise TransportError("connection_failed", outage=True) from None
        except (openai.APIError, AttributeError, LookupError, RecursionError, TypeError, ValueError):
            # The SDK does not validate a 200: HTML comes back as a str, and any JSON as a ChatCompletion.
            raise TransportError("not_a_message", outage=False) from None

    async def aclose(self) -> None:
        """Closes its connections."""
        await self._client.close()

    async def _create(self, messages: list[Any], schema: dict[str, Any], limit: int) -> ChatCompletion:
        dialect = started = self._dialect
        while True:
            parameters = dialect.parameters(schema, limit) | self._always
            try:
                reply: ChatCompletion = await self._completions.create(
                    model=self.model, messages=messages, **parameters
                )
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                if (simpler := dialect.after(error.response.text)) is None:
                    raise
                dialect = simpler
            else:
                # Kept only once it has worked: an error can quote a user who merely named a parameter.
                if dialect != started:
                    self._dialect = dialect
                return reply


def _completion(reply: ChatCompletion) -> Completion:
    (choice,) = reply.choices
    return Completion(
        text=_text(choice.message),
        stop="refused" if choice.message.refusal else _STOPS.get(choice.finish_reason, "unfinished"),
        input_tokens=tokens_in(reply.usage, "prompt_tokens"),
        output_tokens=tokens_in(reply.usage, "completion_tokens"),
    )


def _text(message: ChatCompletionMessage) -> str:
    """Never the reasoning beside it, where a draft is not a verdict. Some servers send a list of parts."""
    content: Any = "" if message.content is None else message.content
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content if part["type"] == "text")


def _thought(reply: ChatCompletion, completion: Completion) -> bool:
    apart = reply.choices[0].message.model_extra or {}
    counted = tokens_in(getattr(reply.usage, "completion_tokens_details", None), "reasoning_tokens")
    return bool(
        counted
        or apart.get("reasoning")
        or apart.get("reasoning_content")
        or THINK_OPEN.match(completion.text)
    )
