"""The LiteLLM guardrail's settings. `gate.settings.Settings` inherits them."""

from typing import Annotated

from pydantic import BaseModel, Field
from pydantic_settings import NoDecode

from gate.lists import FROM_TEXT

_Name = Annotated[str, Field(min_length=1)]


class GuardrailSettings(BaseModel):
    """docs/litellm.md describes each."""

    litellm_delimiters: Annotated[tuple[_Name, _Name] | None, NoDecode, FROM_TEXT] = None
    litellm_embedding_models: Annotated[tuple[_Name, ...], NoDecode, FROM_TEXT] = ()
    litellm_join_seconds: float = Field(default=600.0, gt=0, le=86400)
    litellm_join_bytes: int = Field(default=256 * 1024 * 1024, ge=1)
