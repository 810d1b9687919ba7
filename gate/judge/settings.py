"""The LLM judge's settings. `gate.settings.Settings` inherits them, so each is also a `GATE_*` variable."""

from typing import Literal

from pydantic import BaseModel, Field


class JudgeSettings(BaseModel):
    """Which judge runs, and within what limits."""

    judge: Literal["local", "anthropic"] = "local"
    judge_model: str = "claude-haiku-5-5"
    judge_deadline: float = Field(5.0, gt=0)
