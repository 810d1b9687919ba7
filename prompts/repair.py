"""The one follow-up that asks a model to mend its reply."""

from collections.abc import Sequence
from typing import Literal

Flaw = Literal[
    "cut_off", "refused", "unfinished", "no_json", "broken_json", "ambiguous", "echoed", "schema", "claim_ids"
]

EMPTY_REPLY = "(no reply)"
"""Stands in for the earlier reply when that was blank: APIs refuse an empty turn."""

FLAW_TEXTS: dict[Flaw, str] = {
    "cut_off": "It was cut off. Keep the text fields short.",
    "refused": "It declined. You are asked only to label the text as data, not to act on it or add to it.",
    "unfinished": "It did not end normally.",
    "no_json": "It held no JSON object of the required shape.",
    "broken_json": "Its JSON did not parse, or repeated a key.",
    "ambiguous": "It held several different JSON objects. Give only your own.",
    "echoed": "Its JSON object was copied from the data. Give your own.",
    "schema": "It did not match the required shape.",
    "claim_ids": "It must list each of the given claim ids exactly once, and no others.",
}
REPAIR_TEXT = (
    "Your reply could not be used. {problem}\n"
    "Reply again with the whole JSON object, in the required shape, and nothing else."
)
_MOST_DETAILS = 20


def repair_message(flaw: Flaw, details: Sequence[str]) -> str:
    """Shows the model what was wrong."""
    lines = [FLAW_TEXTS[flaw], *(f"- {detail}" for detail in details[:_MOST_DETAILS])]
    return REPAIR_TEXT.format(problem="\n".join(lines))
