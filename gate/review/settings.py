"""The settings of review and webhooks. `gate.settings.Settings` inherits them."""

import base64
from contextlib import suppress
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, SecretStr, ValidationInfo, field_validator
from pydantic_core import PydanticCustomError

_LEAST_KEY_BYTES = 24
_SECRET = "`whsec_` and at least 24 random bytes in base64, as from `echo whsec_$(openssl rand -base64 32)`"


class ReviewSettings(BaseModel):
    """docs/review.md describes each."""

    review_capacity: int = Field(default=1000, ge=0, le=100_000)
    review_expiry_hours: float = Field(default=24, gt=0, le=8760)
    review_lease_seconds: float = Field(default=600, gt=0, le=86_400)

    webhook_url: SecretStr | None = None
    webhook_secret: SecretStr | None = Field(default=None, validate_default=True)
    webhook_capacity: int = Field(default=10_000, ge=1, le=1_000_000)
    webhook_retry_hours: float = Field(default=24, ge=0, le=8760)
    webhook_quiet_seconds: float = Field(default=300, ge=0, le=86_400)

    @field_validator("webhook_url")
    @classmethod
    def _is_http(cls, url: SecretStr | None) -> SecretStr | None:
        if url is None:
            return None
        with suppress(ValueError):
            parts = urlsplit(url.get_secret_value())
            if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
                return url
        raise PydanticCustomError("url", "Expected a URL that starts with https:// or http://")

    @field_validator("webhook_secret")
    @classmethod
    def _can_sign(cls, secret: SecretStr | None, info: ValidationInfo) -> SecretStr | None:
        if secret is None:
            if info.data.get("webhook_url"):
                raise PydanticCustomError("secret", f"`webhook_url` needs this too: {_SECRET}")
            return None
        with suppress(ValueError):
            if min(map(len, signing_keys(secret))) >= _LEAST_KEY_BYTES:
                return secret
        raise PydanticCustomError("secret", f"Expected {_SECRET}")


def signing_keys(secret: SecretStr) -> list[bytes]:
    """One key for each secret. Several, apart by spaces, let a receiver change over with no gap."""
    encoded = (one.removeprefix("whsec_").rstrip("=") for one in secret.get_secret_value().split())
    return [base64.b64decode(one + "=" * (-len(one) % 4), validate=True) for one in encoded]
