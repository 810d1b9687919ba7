"""Stored decisions as readers see them."""

from audit.labels import StoredLabel
from audit.record import ClaimFinding, DiagnosedSummary, Record, Summary
from audit.review import Review
from audit.text import Text, restore
from rules.claim import Evidence
from rules.frozen import Frozen
from rules.trace import Trace


class StoredClaim(ClaimFinding):
    """A claim. Its words are null once the text is gone."""

    text: str | None = None
    evidence: tuple[Evidence, ...] | None = None


class StoredDecision(DiagnosedSummary):
    """A decision read back. Every field that holds words is null once the text is gone."""

    text_available: bool
    """False once the text was erased or has expired."""
    request: Trace | None = None
    output: str | None = None
    claims: tuple[StoredClaim, ...]
    gaps: tuple[str, ...] | None = None
    rationale: str | None = None
    recommended_action: str | None = None
    ignored_fields: tuple[str, ...] | None = None
    label: StoredLabel | None = None
    review: Review | None = None
    """Null unless the decision was queued for review."""


class ReviewItem(Review):
    """A review, with the query, passages, claims and gaps of its decision."""

    context: StoredDecision


class ClaimedReview(ReviewItem):
    """An item that the caller now holds."""

    lease: str
    """Send it to renew, release or resolve. No other reply shows it."""


class Page(Frozen):
    """Decisions, the newest first."""

    items: tuple[Summary, ...]
    next_cursor: str | None
    """Pass it as `cursor` for the next page. Only null ends the list: a page can be short or empty."""


def summarize(record: Record) -> Summary:
    """The public part of a record."""
    return Summary.model_validate(dict(record))


def present(record: Record, text: Text | None) -> StoredDecision:
    """The record, joined with its text while there is one."""
    if text is None:
        findings = [{**dict(claim), "evidence": None} for claim in record.claims]
        return StoredDecision.model_validate({**dict(record), "claims": findings, "text_available": False})
    claims = [dict(claim) for claim in restore(record, text).claims]
    return StoredDecision.model_validate(
        {**dict(record), **dict(text), "claims": claims, "text_available": True}
    )
