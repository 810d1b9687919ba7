"""Stored format 1: what a person said of an answer after reading its passages."""

from typing import Literal

from pydantic import AwareDatetime

from rules.assessment import Outcome
from rules.frozen import Frozen

LABEL = "label"
"""The field of the record's hash that holds the label in force, and of the text hash that holds its note."""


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
