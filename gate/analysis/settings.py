"""The wording layer's settings. `gate.settings.Settings` inherits them."""

from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints, field_validator
from pydantic_core import from_json
from pydantic_settings import NoDecode

Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class AnalysisSettings(BaseModel):
    """What an LLM may write besides verdicts. docs/analyze.md describes each."""

    banned_phrases: Annotated[tuple[Phrase, ...], NoDecode] = ()
    analysis_deadline: float = Field(default=15.0, gt=0, allow_inf_nan=False)
    refusal_prompt: bool = False

    @field_validator("banned_phrases", mode="before")
    @classmethod
    def _from_text(cls, value: object) -> object:
        """A variable holds a JSON array, or phrases between commas."""
        if not isinstance(value, str):
            return value
        if value.lstrip().startswith("["):
            return from_json(value)
        return [phrase for phrase in value.split(",") if phrase.strip()]
