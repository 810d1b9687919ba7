"""The settings of the diagnosis. `gate.settings.Settings` inherits them."""

from pathlib import Path

from pydantic import BaseModel, Field

from rules.diagnosis.vocabulary import PackName


class ForensicsSettings(BaseModel):
    """Which thresholds diagnose, and which model embeds."""

    pack: PackName = "recommended"
    min_score: float | None = Field(default=None, ge=0, le=1)
    """A caller's similarity under this is a finding. Unset, it is the pack's."""
    embedding_model: str | None = Field(default=None, pattern=r"^[\w.-]+/[\w.-]+@[\w.-]+$")
    """`NAME@REVISION` on Hugging Face, in place of all-MiniLM-L6-v2."""
    embedding_model_dir: Path | None = None
    """A copy of an embedding model's repository, used in place of a download."""
    embedding_cache_size: int = Field(default=10_000, ge=0)
    """How many passage vectors each process keeps."""
