"""The wording layer's settings. `gate.settings.Settings` inherits them."""

from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints
from pydantic_settings import NoDecode

from gate.lists import FROM_TEXT

Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class AnalysisSettings(BaseModel):
    """What an LLM may write besides verdicts. docs/analyze.md describes each."""

    banned_phrases: Annotated[tuple[Phrase, ...], NoDecode, FROM_TEXT] = ()
    analysis_deadline: float = Field(default=15.0, gt=0, allow_inf_nan=False)
    refusal_prompt: bool = False
