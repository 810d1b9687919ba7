"""Stored format 1: what users said of an answer. It is an opinion, and never a label."""

from typing import Literal

from pydantic import AwareDatetime

from rules.frozen import Frozen

Signal = Literal["helpful", "unhelpful", "incorrect", "outdated"]
MOST_FEEDBACK = 100


class Feedback(Frozen):
    """One signal, without words. It lives and expires with its record."""

    format: Literal[1] = 1
    id: str
    created_at: AwareDatetime
    signal: Signal
    passage_index: int | None = None
    """From 0. Null for a signal on the whole answer."""
    passage_hash: str | None = None
    """An HMAC of the passage's text. Ids would not do: by default they are only positions."""
