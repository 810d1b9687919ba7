"""Shadow traffic's settings. `gate.settings.Settings` inherits them."""

from pydantic import BaseModel, Field


class ShadowSettings(BaseModel):
    """The queue's bounds and its workers. docs/shadow.md describes each."""

    shadow_sample_rate: float = Field(default=1.0, ge=0, le=1)
    shadow_queue_entries: int = Field(default=10_000, ge=1)
    shadow_queue_bytes: int = Field(default=256 * 1024 * 1024, ge=1)
    shadow_in_serve: bool = True
    shadow_concurrency: int = Field(default=8, ge=1, le=1000)
    shadow_lease_seconds: float = Field(default=15.0, ge=0.1, le=3600)
    worker_host: str = "127.0.0.1"
    worker_port: int = Field(default=8001, ge=0, le=65535)
