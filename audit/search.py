"""What to look for among the records."""

from datetime import UTC, datetime
from typing import Annotated

from pydantic import AfterValidator, ConfigDict, Field

from audit.record import Record
from rules.assessment import Outcome
from rules.frozen import Frozen
from rules.policy import Mode

Moment = Annotated[datetime, AfterValidator(lambda moment: moment.replace(tzinfo=moment.tzinfo or UTC))]


class Filter(Frozen):
    """Conditions on records, which must all match."""

    model_config = ConfigDict(extra="forbid")

    decision: Outcome | None = None
    reason: str | None = None
    """One of the decision's `reasons`."""
    policy: str | None = None
    """The policy's name."""
    mode: Mode | None = None
    sampled: bool | None = None
    request_id: str | None = None
    retrieval_set_id: str | None = None
    query_hash: str | None = None
    since: Moment | None = None
    """At or after this time: ISO 8601, in UTC unless it has an offset."""
    until: Moment | None = None
    """Before this time."""

    @property
    def index(self) -> str:
        """The smallest index that holds every match."""
        return "sampled" if self.sampled else self.decision or "all"

    def matches(self, record: Record) -> bool:
        """Whether a record passes the filters. Time is left to the index."""
        pairs = (
            (self.decision, record.decision),
            (self.policy, record.policy.name),
            (self.mode, record.policy.mode),
            (self.sampled, record.sampled),
            (self.request_id, record.request_id),
            (self.retrieval_set_id, record.retrieval_set_id),
            (self.query_hash, record.query_hash),
        )
        return all(wanted in (None, found) for wanted, found in pairs) and self.reason in (
            None,
            *record.reasons,
        )


class Search(Filter):
    """Filters, which must all match, and a page."""

    limit: int = Field(default=50, ge=1, le=500)
    cursor: str | None = Field(default=None, pattern=r"^[0-9]{18}-[0-9a-zA-Z_-]{1,64}$")
    """The `next_cursor` of the page before."""
