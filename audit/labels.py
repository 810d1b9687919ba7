"""Stored format 1: what a person said of an answer after reading its passages."""

from typing import Annotated, Literal

from pydantic import AwareDatetime, ConfigDict, Field, StringConstraints

from rules.assessment import Outcome
from rules.frozen import Frozen

LABEL = "label"
"""The field of the record's hash that holds the label in force, and of the text hash that holds its note."""
MOST_LABELS = 100


class NewLabel(Frozen):
    """A judgement of one answer against its passages."""

    # A misspelt `expected_decision` that was ignored would be lost without a word.
    model_config = ConfigDict(extra="forbid")

    grounded: bool
    """Whether the passages support every claim of the answer."""
    reviewer: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
    """Who says so. It stays with the record."""
    expected_decision: Outcome | None = None
    """What the gate should have said."""
    note: str | None = Field(default=None, max_length=2000)
    """Kept and erased with the decision's text."""


class Label(Frozen):
    """One person's judgement, without words."""

    format: Literal[1] = 1
    id: str
    created_at: AwareDatetime
    grounded: bool
    """Whether the passages support every claim of the answer."""
    reviewer: str
    expected_decision: Outcome | None = None
    """What the gate should have said."""


class StoredLabel(Label):
    """A label read back."""

    note: str | None = None
    """Null once the decision's text is gone."""


def read_label(label: str | None, note: str | None) -> StoredLabel | None:
    """From the field `LABEL` of the record's hash and of the text hash."""
    if label is None:
        return None
    return StoredLabel(**dict(Label.model_validate_json(label)), note=note)
