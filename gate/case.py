"""A trace cut into the pieces that both checkers read."""

from dataclasses import dataclass
from typing import Literal

from rules.claim import Evidence
from rules.trace import Trace

Form = Literal["sentence", "item", "lead_in", "row", "code", "fragment", "polar"]


@dataclass(frozen=True, slots=True)
class ClaimSpan:
    """One part of the answer, before it is judged."""

    text: str
    """Exactly `answer[start:end]`."""
    start: int
    end: int
    statement: str
    """The text without Markdown syntax or citation markers; a table row has its headers."""
    context: str = ""
    """Earlier text of the answer that the statement leans on, such as a list's lead-in."""
    checkable: bool = True
    """False for a greeting, a bare lead-in or a refusal."""
    plain_fact: bool = True
    """Checkable beyond doubt: not a heading, a question or a lead-in."""
    dangling_citations: tuple[str, ...] = ()
    form: Form = "sentence"
    """`polar` is a bare yes or no, whose statement is made from the query."""
    cited: tuple[str, ...] = ()
    """The ids of the passages that its citation markers name."""


@dataclass(frozen=True, slots=True)
class Case:
    """A trace with its claims, and every sentence of every passage in order."""

    trace: Trace
    claims: tuple[ClaimSpan, ...]
    sentences: tuple[Evidence, ...]
    statements: tuple[str, ...] = ()
    """Each sentence as plain text: a table row with its headers, a JSON field with its path."""
