"""The request parameters on which OpenAI-compatible servers differ, and what to try when one is refused."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from gate.judge.settings import JudgeSettings

_FORMAT_WORDS = ("response_format", "json_schema", "json_object", "structured output")
_EFFORT_WORDS = ("reasoning_effort", "reasoning.effort", "reasoning effort", "reasoning value", "think")


@dataclass(frozen=True)
class Dialect:
    """One way to ask. No choice here loosens the validation of the reply."""

    limit: Literal["max_tokens", "max_completion_tokens"]
    format: Literal["json_schema", "json_object"] | None
    no_reasoning: bool

    @classmethod
    def first(cls, settings: JudgeSettings, *, openai: bool) -> "Dialect":
        """Other servers start with the older limit: one that lacks the newer may ignore it in silence."""
        return cls(
            limit="max_completion_tokens" if openai else "max_tokens",
            format="json_schema" if settings.judge_structured_output else None,
            no_reasoning=settings.judge_thinking == "off" and settings.judge_effort is None,
        )

    def after(self, complaint: str) -> "Dialect | None":
        """What to try after a refusal in these words. None if it is about something else."""
        complaint = complaint.lower()
        if self.no_reasoning and any(word in complaint for word in _EFFORT_WORDS):
            return replace(self, no_reasoning=False)
        if self.format and any(word in complaint for word in _FORMAT_WORDS):
            return replace(self, format="json_object" if self.format == "json_schema" else None)
        if self.limit == "max_tokens" and "max_completion_tokens" in complaint:
            return replace(self, limit="max_completion_tokens")
        return None

    def parameters(self, schema: dict[str, Any], max_tokens: int) -> dict[str, Any]:
        """Its part of a request."""
        sent: dict[str, Any] = {self.limit: max_tokens}
        if self.no_reasoning:
            sent["reasoning_effort"] = "none"
        if self.format:
            sent["response_format"] = {"type": self.format}
        if self.format == "json_schema":
            shape = {"name": schema["title"], "strict": True, "schema": _closed(schema)}
            sent["response_format"]["json_schema"] = shape
        return sent


def _closed(node: Any) -> Any:
    """Strict mode wants every object to require all its fields, and to allow no others."""
    if isinstance(node, list):
        return [_closed(child) for child in node]
    if not isinstance(node, dict):
        return node
    closed = {key: _closed(child) for key, child in node.items()}
    if node.get("type") == "object":
        closed |= {"required": list(node["properties"]), "additionalProperties": False}
    return closed
