"""Reads OpenAI-style chat messages as a query, its history and the evidence.

Only the application writes system, developer and tool messages. An end user writes the user's turns and can
steer the assistant's, so neither is ever evidence.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gate.intake import invalid_fields
from gate.refusal import FieldError, Refusal

Delimiters = tuple[str, str]
"""What opens and what closes a passage, such as `<doc>` and `</doc>`. Neither is empty."""

_EVIDENCE_ROLES = ("system", "developer", "tool", "function")
_TEXT_PARTS = ("text", "input_text", "output_text")


@dataclass(frozen=True)
class Conversation:
    """What a chat request holds for the gate."""

    query: str
    """The last user turn that has text."""
    history: tuple[dict[str, str], ...]
    """The user's and the assistant's turns before it."""
    passages: tuple[dict[str, str], ...]
    prefill: str = ""
    """The text of a closing assistant turn, which some servers continue."""

    def fields(self) -> dict[str, Any]:
        """A request of `/v1/gate`, but for its `answer`."""
        return {"query": self.query, "history": list(self.history), "passages": list(self.passages)}


def read_messages(messages: object, delimiters: Delimiters | None = None) -> Conversation:
    """Each evidence message is a passage or, with delimiters, each part between them. Raises Refusal."""
    if not isinstance(messages, list):
        raise _wrong_shape("messages", "an array of messages")
    turns: list[dict[str, str]] = []
    passages: list[dict[str, str]] = []
    prefill = ""
    for position, message in enumerate(messages):
        if not isinstance(message, dict) or not isinstance(role := message.get("role"), str):
            raise _wrong_shape(f"messages[{position}]", "an object with a `role`")
        text = text_of(message.get("content"), f"messages[{position}].content")
        prefill = text if role == "assistant" else ""
        if role in _EVIDENCE_ROLES:
            passages += [{"text": part, "source": role} for part in _parts(text, delimiters) if part.strip()]
        elif role in ("user", "assistant") and text.strip():
            turns.append({"role": role, "content": text})
    asked = max((position for position, turn in enumerate(turns) if turn["role"] == "user"), default=None)
    if asked is None:
        return Conversation("", tuple(turns), tuple(passages), prefill)
    return Conversation(turns[asked]["content"], tuple(turns[:asked]), tuple(passages), prefill)


def text_of(content: object, field: str = "content") -> str:
    """A message's text. Images, audio and files are passed over."""
    if content is None or isinstance(content, str):
        return content or ""
    if not isinstance(content, list):
        raise _wrong_shape(field, "a string, or an array of parts")
    texts = (
        part.get("text") if isinstance(part, dict) and part.get("type") in _TEXT_PARTS else part
        for part in content
    )
    return "\n\n".join(text for text in texts if isinstance(text, str))


def _parts(text: str, delimiters: Delimiters | None) -> Iterator[str]:
    """A part that is never closed is no evidence: it would run on into whatever follows it."""
    if delimiters is None:
        yield text
        return
    opening, closing = delimiters
    position = 0
    while (start := text.find(opening, position)) >= 0:
        end = text.find(closing, start + len(opening))
        if end < 0:
            return
        # Instructions often name the opening mark before the first real one.
        yield text[start + len(opening) : end].rpartition(opening)[2].strip()
        position = end + len(closing)


def _wrong_shape(field: str, expected: str) -> Refusal:
    return invalid_fields([FieldError(field=field, detail=f"Expected {expected}.")])
