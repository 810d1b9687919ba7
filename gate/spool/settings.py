"""The settings of the way to Redis, and of the spool. `gate.settings.Settings` inherits them."""

from pathlib import Path

from pydantic import BaseModel, Field, SecretStr


class SpoolSettings(BaseModel):
    """docs/resilience.md describes each."""

    redis_password: SecretStr | None = None
    redis_sentinel_password: SecretStr | None = None
    redis_ca_file: Path | None = None
    redis_cert_file: Path | None = None
    redis_key_file: Path | None = None
    spool_bytes: int = Field(default=1024**3, ge=0)
