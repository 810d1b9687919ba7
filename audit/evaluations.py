"""Stored format 1: the figures of an evaluation, which hold none of its rows' text."""

from typing import Literal

from pydantic import AwareDatetime

from audit.rates import FalseRelease
from rules.decision import PolicyInfo
from rules.frozen import Frozen

# They do not expire: a prompt stays measured for as long as it is in use.
MOST_EVALUATIONS = 10_000


class Evaluation(Frozen):
    """One candidate, on the answers of one generator prompt version."""

    format: Literal[1] = 1
    created_at: AwareDatetime
    candidate: str
    prompt_version: str | None
    rows: int
    released: int
    unchecked: int
    """Rows on which a checker failed."""
    false_release: FalseRelease
    policies: tuple[PolicyInfo, ...]
    passed: bool | None
    """Whether the candidate met `--max-false-release`. Null with no limit."""
