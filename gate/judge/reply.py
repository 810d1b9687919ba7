"""Finds the one JSON object in a model's reply, and validates it."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pydantic import ValidationError

from prompts.prompt import Reply
from prompts.repair import Flaw

# The first closing tag ends the block, so a planted one can only expose more objects, not hide one.
THINK_OPEN = re.compile(r"\s*<(think|thinking)>", re.IGNORECASE)
_OBJECT_START = re.compile(r"""\{\s*(?:["']|\w+\s*:)""")


class InvalidReply(Exception):
    """`flaw` may be recorded. `details` are for the model alone."""

    def __init__(self, flaw: Flaw, details: Sequence[str] = ()) -> None:
        super().__init__(flaw)
        self.flaw = flaw
        self.details = details


def read_reply(text: str, shape: type[Reply], untrusted: Iterable[str] = ()) -> Reply:
    """Allows a fence, prose and a leading think block, but nothing that could pass off a planted object.

    `untrusted` is the users' text that the model was shown.
    """
    fields = shape.model_fields.keys()
    candidates = [
        (value, source) for value, source in _objects(_after_thinking(text)) if fields & value.keys()
    ]
    if not candidates:
        raise InvalidReply("no_json")
    first, source = candidates[0]
    if any(value != first for value, _ in candidates):
        raise InvalidReply("ambiguous")
    try:
        reply = shape.model_validate_json(source)
    except ValidationError as error:
        details = [f"{'.'.join(map(str, found['loc']))}: {found['msg']}" for found in error.errors()]
        raise InvalidReply("schema", details) from None
    squeezed = _squeeze(source)
    if any(squeezed in _squeeze(shown) for shown in untrusted):
        raise InvalidReply("echoed")
    return reply


def _after_thinking(text: str) -> str:
    opened = THINK_OPEN.match(text)
    if not opened:
        return text
    closed = re.search(f"</{opened[1]}>", text, re.IGNORECASE)
    return text[closed.end() :] if closed else ""


def _objects(text: str) -> Iterator[tuple[dict[str, Any], str]]:
    """Each outermost object with its source. A broken one is never searched for a sound one inside it."""
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    end = 0
    while start := _OBJECT_START.search(text, end):
        try:
            value, end = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            raise InvalidReply("broken_json") from None
        yield value, text[start.start() : end]


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(pairs)
    if len(value) < len(pairs):
        raise ValueError("a key is repeated")
    return value


def _squeeze(text: str) -> str:
    return "".join(text.split())
