"""The review of a withheld answer. Its outcome is never a label: withheld answers are no random sample."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Annotated, Literal, get_args

from pydantic import AwareDatetime, ConfigDict, Field, StringConstraints, ValidationInfo, field_validator
from pydantic_core import PydanticCustomError

from audit.record import Record
from audit.text import Text
from rules.assessment import Outcome
from rules.frozen import Frozen

REVIEW = "review"
"""The field of the record's hash that holds the state."""
WORDS = ("review:output", "review:note")
"""The fields of the text hash that hold the edited answer and the note."""

Lane = Literal["escalate", "unchecked", "hold"]
LANES: tuple[Lane, ...] = get_args(Lane)
Status = Literal["pending", "claimed", "approved", "edited", "rejected"]
OPEN: tuple[Status, ...] = ("pending", "claimed")
Cause = Literal["reviewer", "expired", "queue_full"]
Reviewer = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f]*$"),
]

FAILURES = ("judge_failed", "verifier_failed")
# The reasons to escalate that can stand beside a failure.
_FINDINGS = {"contradicted_claim", "injected_instruction", "judge_stricter"}


@dataclass(frozen=True)
class Terms:
    """The operator's limits on the queue and the outbox."""

    capacity: int = 0
    """Open items in each lane. 0 queues nothing."""
    wait: timedelta = timedelta(days=1)
    lease: timedelta = timedelta(minutes=10)
    outbox: int = 0
    """Undelivered events of each kind. 0 writes none."""
    quiet: timedelta = timedelta(minutes=5)
    """The least time between two alerts about one checker."""


class Step(Frozen):
    """Who did what, and when."""

    action: Literal[
        "queued", "claimed", "released", "lapsed", "approved", "edited", "rejected", "expired", "queue_full"
    ]
    """`released`: the lease was given back. `lapsed`: it ran out."""
    at: AwareDatetime
    reviewer: str | None = None


class State(Frozen):
    """Stored format 1, as the scripts write it. It holds no user text."""

    status: Status
    """Final once it is `approved`, `edited` or `rejected`."""
    cause: Cause | None = None
    """What ended the review."""
    lane: Lane
    """Served in this order: `escalate`, `unchecked` (escalated because a checker failed), `hold`."""
    queued_at: AwareDatetime
    expires_at: AwareDatetime
    reviewer: str | None = None
    """Who holds it, or who resolved it."""
    lease_expires_at: AwareDatetime | None = None
    resolved_at: AwareDatetime | None = None
    history: tuple[Step, ...]

    def at(self, now: datetime) -> "State":
        """With what time alone has changed. The scripts apply the same two rules before they write."""
        state, held_until = self, self.lease_expires_at
        if held_until and held_until <= now:
            lapsed = Step(action="lapsed", at=held_until, reviewer=self.reviewer)
            state = state._after(lapsed, status="pending", reviewer=None, lease_expires_at=None)
        if state.status in OPEN and self.expires_at <= now:
            expired = Step(action="expired", at=self.expires_at)
            state = state._after(expired, status="rejected", cause="expired", resolved_at=expired.at)
        return state

    def _after(self, step: Step, **changes: object) -> "State":
        return self.model_copy(update={**changes, "history": (*self.history, step)})


class ReviewSummary(State):
    """A review without its words."""

    id: str
    """The decision's id."""
    request_id: str | None
    decision: Outcome
    reasons: tuple[str, ...]
    policy: str
    sufficiency_score: float


class Review(ReviewSummary):
    """A review, with the text to show."""

    deliver: bool
    """Whether `output` is an answer that a reviewer approved or wrote."""
    output: str | None
    """That answer, or else the policy's fallback. Null once the decision's text is gone."""
    note: str | None


class ReviewPage(Frozen):
    """Open reviews in the order of service, or closed ones with the latest first."""

    items: tuple[ReviewSummary, ...]
    next_cursor: str | None
    """Pass it as `cursor` for the next page. Only null ends the list: a page can be short or empty."""


class _Input(Frozen):
    model_config = ConfigDict(extra="forbid")


class ReviewSearch(_Input):
    """Filters, which must all match, and a page."""

    status: Literal["open", "closed", Status] = "open"
    """`open` is pending or claimed; `closed` is approved, edited or rejected."""
    lane: Lane | None = None
    decision: Literal["hold", "escalate"] | None = None
    reason: str | None = None
    policy: str | None = None
    reviewer: str | None = None
    request_id: str | None = None
    limit: int = Field(default=50, ge=1, le=500)
    cursor: str | None = Field(default=None, pattern=r"^([0-2]-)?[0-9]{18}-[0-9a-zA-Z_-]{1,64}$")
    """The `next_cursor` of the page before."""

    def matches(self, review: ReviewSummary) -> bool:
        """Whether a review passes the filters."""
        exact = ("lane", "decision", "policy", "reviewer", "request_id")
        return (
            self.status in (review.status, "open" if review.status in OPEN else "closed")
            and self.reason in (None, *review.reasons)
            and all(getattr(self, name) in (None, getattr(review, name)) for name in exact)
        )


class Claimant(_Input):
    """Who asks for an item."""

    reviewer: Reviewer
    """Kept for as long as the record."""


class Leased(_Input):
    """Proof of a claim."""

    lease: str = Field(min_length=1, max_length=64)
    """From the reply to the claim."""


class Resolution(Leased):
    """What the holder of a lease decided."""

    action: Literal["approve", "edit", "reject"]
    output: str | None = Field(default=None, validate_default=True)
    """The answer to show instead. Required for `edit`, and only for it. It is not checked again."""
    note: str | None = Field(default=None, max_length=2000)
    """Kept and erased with the decision's text."""

    @field_validator("output")
    @classmethod
    def _only_for_edit(cls, output: str | None, info: ValidationInfo) -> str | None:
        action = info.data.get("action")
        if action == "edit" and not (output and output.strip()):
            raise PydanticCustomError("needed", "An edit needs the new answer")
        if action in ("approve", "reject") and output is not None:
            raise PydanticCustomError("unused", "Only an edit takes a new answer")
        return output


def lane_of(record: Record) -> Lane | None:
    """Where a decision would wait. None if it was delivered, as every shadow decision is."""
    if record.decision == "release" or record.policy.mode != "enforce":
        return None
    if set(FAILURES) & set(record.reasons) and not _FINDINGS & set(record.reasons):
        return "unchecked"
    return record.decision


def summarize_review(record: Record, state: str, now: datetime) -> ReviewSummary:
    """From the field `REVIEW` of the record's hash, at Redis's time."""
    current = State.model_validate_json(state).at(now)
    return ReviewSummary.model_validate({**dict(record), **dict(current), "policy": record.policy.name})


def with_words(review: ReviewSummary, text: Text | None, edited: str | None, note: str | None) -> Review:
    """Adds the fields `WORDS` of the text hash."""
    passed = {"approved": text and text.request.answer, "edited": edited}.get(review.status)
    fallback = text.output if text else None
    return Review(**dict(review), deliver=bool(passed), output=passed or fallback, note=note)
