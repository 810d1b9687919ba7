"""Proxy mode's settings. `gate.settings.Settings` inherits them."""

from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from rules.frozen import Frozen

_Mark = Annotated[str, Field(min_length=1)]
_PRESETS_OF = {"delimiters": ("openai", "anthropic"), "user_documents": ("anthropic",), "keep": ("generic",)}


class ProxyTable(Frozen):
    """The `[proxy]` table. docs/proxy.md describes each key."""

    model_config = ConfigDict(extra="forbid")

    upstream: str
    preset: Literal["generic", "openai", "anthropic"] = "generic"
    policy: str | None = None
    timeout: float = Field(default=600.0, gt=0, le=86400)
    connect_timeout: float = Field(default=10.0, gt=0, le=3600)
    # A stream spends some 250 bytes on each token.
    max_response_bytes: int = Field(default=16 * 1024 * 1024, ge=1)
    delimiters: tuple[_Mark, _Mark] | None = None
    user_documents: bool = False
    keep: tuple[str, ...] = ()
    pass_paths: tuple[Annotated[str, Field(pattern="^/")], ...] = ()

    @field_validator("upstream")
    @classmethod
    def _plain_url(cls, url: str) -> str:
        try:
            parts = urlsplit(url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable or any(mark in url for mark in "?# ") or "@" in parts.netloc:
            raise ValueError("expected an http or https URL with no password, query or fragment")
        return url

    @model_validator(mode="after")
    def _fits_preset(self) -> Self:
        for key, presets in _PRESETS_OF.items():
            if getattr(self, key) and self.preset not in presets:
                raise ValueError(f"`{key}` needs the preset {' or '.join(presets)}")
        return self


class ProxySettings(BaseModel):
    """Proxy mode is off without its table."""

    proxy: ProxyTable | None = None
