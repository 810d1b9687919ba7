"""What every format is read into."""

from dataclasses import dataclass
from typing import Any

from gate.refusal import Refusal


class Unreadable(Exception):
    """Why the rest of a file cannot be read. The words follow "Cannot read NAME: "."""


@dataclass(frozen=True)
class Row:
    """One row, or why it is none. A bad row costs no other its turn."""

    place: str
    """`line 3` in JSON Lines, else `row 3`: in a table, as a spreadsheet numbers it."""
    content: bytes | Refusal

    @property
    def body(self) -> bytes:
        """One JSON value in UTF-8, not yet parsed. One that is too long may be cut just past the limit."""
        if isinstance(self.content, Refusal):
            raise self.content
        return self.content


@dataclass(frozen=True)
class Record:
    """One row of a table, before it is known which is the header."""

    number: int
    cells: list[Any]
    """A cell that cannot be read is a Refusal, which counts only if its column is used."""
    fault: Refusal | None = None


@dataclass
class Meter:
    """How far the reading has come, in whichever unit the format can count."""

    done: int = 0
    total: int | None = None


def fault(detail: str) -> Refusal:
    """The refusal of a row. Its words never quote a cell."""
    return Refusal("invalid_request", detail)
