"""The LLM judge's settings. `gate.settings.Settings` inherits them, so each is also a `GATE_*` variable."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from prompts.judge import DEFAULT_VERSION


class JudgeSettings(BaseModel):
    """Which judge runs, and within what limits. docs/judge.md describes each."""

    judge: Literal["local", "anthropic", "openai"] = "local"
    judge_model: str | None = Field(default=None, min_length=1)
    judge_deadline: float = Field(default=5.0, gt=0, allow_inf_nan=False)
    judge_prompt: str = DEFAULT_VERSION
    judge_prompt_file: Path | None = None
    judge_thinking: Literal["off", "adaptive", "model_default"] = "off"
    judge_effort: Literal["low", "medium", "high", "xhigh", "max"] | None = None
    judge_temperature: float | None = Field(default=None, ge=0, le=2)
    judge_structured_output: bool = True
    # Meant for a 200,000-token window, with room for text as dense as 2.5 bytes a token.
    judge_max_input_bytes: int = Field(default=400_000, gt=0)
    judge_max_output_tokens: int = Field(default=32_000, gt=0)
    # As many as `max_in_flight` admits, so that no accepted request spends its deadline waiting for a slot.
    judge_max_in_flight: int = Field(default=512, gt=0)
    judge_breaker_failures: int = Field(default=5, gt=0)
    judge_breaker_cooldown: float = Field(default=10.0, gt=0, allow_inf_nan=False)

    @property
    def llm_model(self) -> str:
        """The model that is asked. Empty if none is named and the provider has no default."""
        return self.judge_model or ("" if self.judge == "openai" else "claude-haiku-5-5")
