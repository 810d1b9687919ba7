"""A part of the answer, and what was found about it."""

from typing import Literal

from rules.frozen import Frozen

Verdict = Literal["supported", "partial", "unsupported", "contradicted", "no_claim"]


class Evidence(Frozen):
    """A stretch of one passage."""

    passage_id: str
    start: int
    """Code points into the passage's text."""
    end: int
    text: str


class Claim(Frozen):
    """One part of the answer. Together the claims cover all of it."""

    text: str
    start: int
    """Code points into `answer`."""
    end: int
    verdict: Verdict
    """The LLM judge's verdict if there is one, else the local verifier's. Unchecked is `unsupported`."""
    support: float | None
    """The local verifier's support, 0 to 1. Null if it failed or there was nothing to check."""
    local_verdict: Verdict | None
    """The local verifier's verdict. Null if it failed."""
    critical: bool
    """Whether the claim is safety-relevant: a dose, a legal duty, a promise of money."""
    evidence: tuple[Evidence, ...]
    """What supports or contradicts it; for an unsupported claim, the closest text."""
