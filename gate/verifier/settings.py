"""The local verifier's settings. `gate.settings.Settings` inherits them."""

from typing import Literal

from pydantic import BaseModel


class VerifierSettings(BaseModel):
    """Which verifier runs."""

    verifier: Literal["fast"] = "fast"
