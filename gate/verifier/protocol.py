"""What the pipeline asks of a local verifier."""

from dataclasses import dataclass
from typing import Protocol

from gate.case import Case
from rules.assessment import LocalReading
from rules.claim import Evidence


@dataclass(frozen=True)
class LocalReview:
    """The tuples have one entry for each claim of the case."""

    readings: tuple[LocalReading, ...]
    evidence: tuple[tuple[Evidence, ...], ...]
    off_topic: bool = False
    followed_injection: bool = False


class Verifier(Protocol):
    """Checks claims on this machine."""

    name: str
    version: str
    """Changes whenever a support could."""

    def verify(self, case: Case, deadline: float) -> LocalReview:
        """Runs on a worker thread. Raises TimeoutError once `time.monotonic()` passes `deadline`."""
        ...
