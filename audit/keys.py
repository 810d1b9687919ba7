"""Stored format 1: the name of every Redis key."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from audit.record import Record

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Keys:
    """The keys under one prefix."""

    prefix: str

    def record(self, decision_id: str) -> str:
        """A hash. The field `record` never changes; what is learnt later gets fields beside it."""
        return f"{self.prefix}record:{decision_id}"

    def text(self, decision_id: str) -> str:
        """A hash of all the words about one decision, so that one DEL erases them."""
        return f"{self.prefix}text:{decision_id}"

    def erased(self, decision_id: str) -> str:
        """A mark that a decision's words were erased before it was saved, so that they are never stored."""
        return f"{self.prefix}erased:{decision_id}"

    def tombstone(self, decision_id: str) -> str:
        """A mark that erasure was asked for, so that no spool and no archive brings the words back."""
        return f"{self.prefix}tombstone:{decision_id}"

    def reviews(self, part: str) -> str:
        """The review queue: the sorted sets `open`, `expiry` and `closed`, and the hash `tally`."""
        return f"{self.prefix}reviews:{part}"

    def outbox(self, part: str) -> str:
        """Webhooks to send: the sorted sets `alerts` and `outcomes`, the hashes `events` and `attempts`."""
        return f"{self.prefix}outbox:{part}"

    def outage(self, reason: str) -> str:
        """A string: when the alert about a checker's current outage was made."""
        return f"{self.prefix}outage:{reason}"

    def idempotency(self, key_hash: str) -> str:
        """A string: a decision's id, a space and the HMAC of its request."""
        return f"{self.prefix}idempotency:{key_hash}"

    def session(self, id_hash: str) -> str:
        """A string that expires: the name of the token that a console session logged in with."""
        return f"{self.prefix}session:{id_hash}"

    def shadow(self, name: str) -> str:
        """A part of the shadow queue: `queue`, `bytes`, `set-aside`, `request:ID` or `idempotency:HMAC`."""
        return f"{self.prefix}shadow:{name}"

    def litellm(self, name: str) -> str:
        """LiteLLM's calls that wait for an answer: `call:HMAC`, `waiting` or `bytes`."""
        return f"{self.prefix}litellm:{name}"

    def index(self, name: str) -> str:
        """A sorted set of positions, ordered as text: `all`, `sampled`, an outcome and so on."""
        return f"{self.prefix}index:{name}"

    def indexes_of(self, record: Record) -> list[str]:
        """The indexes that list this record."""
        names = ("all", "untallied", record.decision, *(["sampled"] if record.sampled else []))
        return [self.index(name) for name in names]

    @property
    def evaluations(self) -> str:
        """A sorted set of evaluations, scored by time."""
        return f"{self.prefix}evaluations"

    @property
    def hash_key(self) -> str:
        """The deployment's key, unless a setting gives it."""
        return f"{self.prefix}hash-key"


def position(moment: datetime, decision_id: str = "") -> str:
    """A place in an index, and so a cursor. It sorts by time; with no id, before its whole instant."""
    microseconds = max(0, (moment - _EPOCH) // timedelta(microseconds=1))
    return f"{microseconds:018d}-{decision_id}"


def id_at(place: str) -> str:
    """The decision's id in a position."""
    return place.partition("-")[2]
