"""All that a provider has to supply: one chat call, with no retries and no reading of the reply."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from gate.judge.settings import JudgeSettings
from rules.fingerprint import fingerprint

Stop = Literal["finished", "cut_off", "refused", "unfinished"]
THINKING_TOKENS = 8_000


@dataclass(frozen=True)
class Message:
    """One turn of a chat."""

    role: Literal["user", "assistant"]
    text: str


@dataclass(frozen=True)
class Completion:
    """What the model said. A token count is None when the API did not report it."""

    text: str
    stop: Stop
    input_tokens: int | None
    output_tokens: int | None


class TransportError(Exception):
    """The API gave no model reply. The message is ours: an API's error text can quote the request."""

    def __init__(self, message: str, *, outage: bool, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.outage = outage
        """True if waiting may mend it; False for a fault in the request or the configuration."""
        self.retry_after = retry_after

    @classmethod
    def from_status(cls, status: int, headers: Mapping[str, str]) -> "TransportError":
        """Classifies an HTTP error."""
        retry_after = headers.get("retry-after")
        try:
            seconds = max(0.0, float(retry_after)) if retry_after else None
        except ValueError:
            # A date: whoever sends one means a longer wait than any judge's deadline.
            seconds = float("inf")
        return cls(f"http_{status}", outage=status in (408, 429) or status >= 500, retry_after=seconds)


class ChatTransport(Protocol):
    """One provider's chat API."""

    model: str
    version: str
    """Changes with all that can change the model's reply: endpoint, model and sampling settings."""

    async def complete(
        self, system: str, messages: Sequence[Message], schema: dict[str, Any], max_tokens: int
    ) -> Completion:
        """Gets one reply, or raises TransportError. The caller sets the deadline, by cancelling."""
        ...

    async def aclose(self) -> None:
        """Closes its connections."""
        ...


def version_of(settings: JudgeSettings, host: str, port: int | None, path: str) -> str:
    """A transport's `version`, from its settings and its address."""
    return fingerprint(
        (settings.judge, host, port, path),
        settings.llm_model,
        settings.judge_thinking,
        settings.judge_effort,
        settings.judge_temperature,
        settings.judge_structured_output,
    )


def tokens_in(usage: object, *names: str) -> int | None:
    """The sum of these counts, of those that an API reported and that make sense."""
    reported = (getattr(usage, name, None) for name in names)
    counts = [count for count in reported if type(count) is int and 0 <= count < 2**31]
    return sum(counts) if counts else None
