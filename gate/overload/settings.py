"""The bounds of one serving process. `gate.settings.Settings` inherits them."""

from pydantic import BaseModel, Field


class OverloadSettings(BaseModel):
    """docs/overload.md describes each."""

    max_in_flight: int = Field(default=512, ge=1)
    max_in_flight_bytes: int = Field(default=32 * 1024 * 1024, ge=1)
    max_connections: int = Field(default=4096, ge=1)
    client_timeout: float = Field(default=10.0, gt=0, le=3600)
    # Longer than the 60 s after which most proxies close, so that the gate is not the side that does.
    idle_timeout: float = Field(default=75.0, gt=0, le=86400)
