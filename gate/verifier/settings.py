"""The local verifier's settings. `gate.settings.Settings` inherits them."""

import os
from pathlib import Path
from typing import Literal

import platformdirs
from pydantic import BaseModel, Field


def _default_threads() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    # One short input does not keep more than four cores busy.
    return min(4, cores or 1)


class VerifierSettings(BaseModel):
    """Which verifier runs, and where its models are."""

    verifier: Literal["standard", "fast"] = "standard"
    verifier_threads: int = Field(default_factory=_default_threads, ge=1, le=256)
    models_dir: Path = Field(
        default_factory=lambda: platformdirs.user_cache_path("rag-release-gate") / "models"
    )
    entailment_model_dir: Path | None = None
    """A copy of the entailment model's repository, used in place of a download."""
