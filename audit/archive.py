"""Archive format 1: a whole store as JSON Lines, with no key prefix and nothing of Redis's own encodings.

A decision is one line. Indexes, the review queue and the unlabelled sample follow from the decisions, so they
are rebuilt on import, and an archive of a running gate cannot disagree with itself.
"""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from typing import Annotated, Literal

from pydantic import AwareDatetime, Field, TypeAdapter, ValidationError, field_validator

from audit.labels import LABEL, Label
from audit.record import Record
from audit.review import REVIEW, State
from audit.sample_marks import Mark
from audit.text import Text
from rules.frozen import Frozen

FORMAT = 1
Expiry = Annotated[int, Field(gt=0, lt=2**53)] | None
"""Milliseconds since 1970, so that time spent in a file counts against retention. Null is never."""
Kind = Literal["string", "hash", "zset"]

PLAIN_KEYS: dict[Kind, re.Pattern[str]] = {
    "string": re.compile(r"(idempotency|shadow:idempotency|outage|sample:lease|erased|tombstone):[^:]+"),
    "hash": re.compile(r"certificates|sample:strata|tries:[^:]+:[^:]+"),
    "zset": re.compile(r"evaluations|sample:active:[^:]+|scores:[^:]+:[^:]+"),
}
"""The keys that travel as they are. Whole names are matched, since another gate's prefix can extend ours."""


class ArchiveError(Exception):
    """The file cannot be imported. The message quotes none of it."""


class Header(Frozen):
    """The first line."""

    kind: Literal["header"] = "header"
    format: Literal[1] = 1
    exported_at: AwareDatetime
    hash_key: str | None
    """The generated key. One from the settings stays out."""
    key_id: str | None


class ShadowLine(Frozen):
    """A shadow request with no decision yet."""

    kind: Literal["shadow"] = "shadow"
    id: str
    fields: dict[str, str] = Field(min_length=1)
    set_aside: bool
    expires_at: int


class EventLine(Frozen):
    """A webhook event that was not delivered yet."""

    kind: Literal["event"] = "event"
    id: str
    decision_id: str
    queue: Literal["alerts", "outcomes"]
    event: str
    attempts: int
    due_at: int


class DecisionLine(Frozen):
    """The two hashes of one decision, and so its feedback, labels and review too."""

    kind: Literal["decision"] = "decision"
    record: dict[str, str]
    record_expires_at: Expiry
    text: dict[str, str]
    text_expires_at: Expiry


class MarkLine(Frozen):
    """A label or a skip. Their order is the order in which they were given."""

    kind: Literal["mark"] = "mark"
    mark: str

    @field_validator("mark")
    @classmethod
    def _readable(cls, mark: str) -> str:
        Mark.model_validate_json(mark)
        return mark


class KeyLine(Frozen):
    """One of `PLAIN_KEYS`."""

    kind: Literal["key"] = "key"
    name: str
    value: str | dict[str, str] | dict[str, float]
    """A string, a hash's fields, or a sorted set's members with their scores."""
    expires_at: Expiry

    @field_validator("name")
    @classmethod
    def _known(cls, name: str) -> str:
        if kind_of(name) is None:
            raise ValueError
        return name


class Trailer(Frozen):
    """The last line."""

    kind: Literal["end"] = "end"
    sha256: str
    """Of all the lines before it."""


Line = Header | ShadowLine | EventLine | DecisionLine | MarkLine | KeyLine
_ANY_LINE: TypeAdapter[Line | Trailer] = TypeAdapter(Annotated[Line | Trailer, Field(discriminator="kind")])


def kind_of(name: str) -> Kind | None:
    """The type of a key that travels as it is."""
    return next((kind for kind, names in PLAIN_KEYS.items() if names.fullmatch(name)), None)


def encode(line: Line | Trailer) -> bytes:
    """With its line break."""
    return line.model_dump_json().encode() + b"\n"


def decode(rows: Iterable[bytes]) -> Iterator[Line]:
    """Raises ArchiveError at the first fault, which for a file cut short is at its end."""
    digest, ended = hashlib.sha256(), False
    for number, row in enumerate(rows, 1):
        if ended:
            if row.strip():
                raise ArchiveError(f"line {number} comes after its end")
            continue
        line = _parse(row, number)
        if isinstance(line, Trailer):
            if line.sha256 != digest.hexdigest():
                raise ArchiveError("its checksum does not match, so it was changed or damaged")
            ended = True
        else:
            digest.update(row)
            yield line
    if not ended:
        raise ArchiveError("it is cut short")


def _parse(row: bytes, number: int) -> Line | Trailer:
    if number == 1:
        _check_format(row)
    try:
        line = _ANY_LINE.validate_json(row)
        if isinstance(line, DecisionLine):
            Record.model_validate_json(line.record["record"])
            for model, stored in (
                (Text, line.text.get("text")),
                (Label, line.record.get(LABEL)),
                (State, line.record.get(REVIEW)),
            ):
                if stored is not None:
                    model.model_validate_json(stored)
    except (ValidationError, KeyError):
        raise ArchiveError(
            f"line {number} is damaged" if row.endswith(b"\n") else "it is cut short"
        ) from None
    return line


def _check_format(row: bytes) -> None:
    try:
        first = json.loads(row)
        found = first["format"] if first["kind"] == "header" else None
    except (ValueError, KeyError, TypeError, RecursionError):
        found = None
    if not isinstance(found, int):
        raise ArchiveError("it was not written by `gate export --all`")
    if found != FORMAT:
        raise ArchiveError(f"it has format {found}, which needs a later version of the gate")
