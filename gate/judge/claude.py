"""The Messages API, through the official SDK. It is slow to import, so only `load_transport` does."""

import logging
from collections.abc import Sequence
from typing import Any

import anthropic
from anthropic.types import MessageParam, OutputConfigParam, ThinkingConfigParam

from gate.errors import SetupError
from gate.judge.endpoint import read_base_url, read_key
from gate.judge.settings import JudgeSettings
from gate.judge.transport import Completion, Message, Stop, TransportError, tokens_in, version_of

_STOPS: dict[str | None, Stop] = {
    "end_turn": "finished",
    "max_tokens": "cut_off",
    "model_context_window_exceeded": "cut_off",
    "refusal": "refused",
}
_THINKING: dict[str, ThinkingConfigParam] = {"off": {"type": "disabled"}, "adaptive": {"type": "adaptive"}}


class ClaudeTransport:
    """A ChatTransport for Claude, and for any server that speaks its API."""

    def __init__(self, settings: JudgeSettings) -> None:
        # At debug level the SDK logs whole requests, and with them users' text.
        logging.getLogger("anthropic").setLevel(logging.WARNING)
        self._settings = settings
        self._client = anthropic.AsyncAnthropic(
            api_key=_api_key(),
            base_url=read_base_url(
                "ANTHROPIC_BASE_URL", "https://api.anthropic.com", "http://127.0.0.1:8080"
            ),
            # The SDK's retries obey any Retry-After, however long, and the breaker could not see them.
            max_retries=0,
            # Per read, so no deadline; but unless one is set the SDK refuses a large max_tokens.
            timeout=settings.judge_deadline + 1,
            open_telemetry=False,
            http_client=anthropic.DefaultAioHttpClient(follow_redirects=False),
        )
        # The SDK imports this on first use, which would otherwise eat into the first request's deadline.
        self._messages = self._client.messages
        url = self._client.base_url
        self.model = settings.llm_model
        self.version = version_of(settings, url.host, url.port, url.path)

    async def complete(
        self, system: str, messages: Sequence[Message], schema: dict[str, Any], max_tokens: int
    ) -> Completion:
        """Uses `create`, because `parse` ignores why the model stopped."""
        temperature = self._settings.judge_temperature
        try:
            reply = await self._messages.create(
                model=self.model,
                system=system,
                messages=[_turn(message) for message in messages],
                max_tokens=max_tokens,
                thinking=_THINKING.get(self._settings.judge_thinking, anthropic.omit),
                output_config=self._output_config(schema) or anthropic.omit,
                extra_body=None if temperature is None else {"temperature": temperature},
            )
            return _completion(reply)
        except anthropic.APIStatusError as error:
            raise TransportError.from_status(error.status_code, error.response.headers) from None
        except anthropic.APIConnectionError:
            raise TransportError("connection_failed", outage=True) from None
        except (anthropic.APIError, AttributeError, RecursionError, TypeError, ValueError):
            # The SDK does not validate a 200: HTML comes back as a str, and any JSON as a Message.
            raise TransportError("not_a_message", outage=False) from None

    async def aclose(self) -> None:
        """Closes its connections."""
        await self._client.close()

    def _output_config(self, schema: dict[str, Any]) -> OutputConfigParam:
        config: OutputConfigParam = {}
        if self._settings.judge_structured_output:
            config["format"] = {"type": "json_schema", "schema": anthropic.transform_schema(schema)}
        if self._settings.judge_effort:
            config["effort"] = self._settings.judge_effort
        return config


def _turn(message: Message) -> MessageParam:
    if message.role == "user":
        return {"role": "user", "content": message.text}
    return {"role": "assistant", "content": message.text}


def _completion(reply: anthropic.types.Message) -> Completion:
    return Completion(
        text="".join(block.text for block in reply.content if block.type == "text"),
        stop=_STOPS.get(reply.stop_reason, "unfinished"),
        # The API reports cached input apart from `input_tokens`.
        input_tokens=tokens_in(
            reply.usage, "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"
        ),
        output_tokens=tokens_in(reply.usage, "output_tokens"),
    )


def _api_key() -> str:
    """Always passed to the SDK, which would otherwise look for a profile on disk."""
    if not (key := read_key("anthropic")):
        raise SetupError(
            "GATE_JUDGE=anthropic needs a key. Set ANTHROPIC_API_KEY, or run without one: GATE_JUDGE=local."
        )
    return key
