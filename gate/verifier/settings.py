"""The local verifier's settings. `gate.settings.Settings` inherits them."""

from pathlib import Path
from typing import Literal

import platformdirs
from pydantic import BaseModel, Field

from gate.cores import usable_cores


def _default_threads() -> int:
    # One short input does not keep more than four cores busy.
    return min(4, usable_cores())


class VerifierSettings(BaseModel):
    """Which verifier runs, and where its models are."""

    verifier: Literal["standard", "fast"] = "standard"
    verifier_threads: int = Field(default_factory=_default_threads, ge=1, le=256)
    models_dir: Path = Field(
        default_factory=lambda: platformdirs.user_cache_path("rag-release-gate") / "models"
    )
    entailment_model_dir: Path | None = None
    """A copy of the entailment model's repository, used in place of a download."""
