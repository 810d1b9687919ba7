"""The LLM judge."""

from gate.judge.protocol import Judge
from gate.judge.settings import JudgeSettings


def load_judge(settings: JudgeSettings) -> Judge | None:
    """The configured LLM judge, or None when the local verifier decides alone."""
    if settings.judge == "local":
        return None
    raise NotImplementedError
