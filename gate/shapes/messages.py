"""Chat messages that stand where a text or a turn is expected, and the wrappers of serialised objects."""

from typing import Any

_ROLES = {
    "human": "user",
    "HumanMessage": "user",
    "user": "user",
    "ai": "assistant",
    "AIMessage": "assistant",
    "AIMessageChunk": "assistant",
    "assistant": "assistant",
    "system": "system",
    "SystemMessage": "system",
    "tool": "tool",
    "ToolMessage": "tool",
}


def unwrap(value: dict[str, Any]) -> tuple[dict[str, Any], str]:
    """The fields of what LangChain's `dumpd` or Haystack's `to_dict` wrapped, and their path's prefix."""
    for mark, key in (("lc", "kwargs"), ("type", "init_parameters")):
        if mark in value and isinstance(value.get(key), dict):
            return value[key], f"{key}."
    return value, ""


def as_text(value: object) -> str | None:
    """A string, a message's text or that of its content blocks. None for anything else."""
    if isinstance(value, str):
        return value
    turn = _as_turn(value)
    return turn["content"] if turn else None


def blocks_text(content: object) -> str | None:
    """The text of a message's `content`. Blocks of other types, such as thinking, are not part of it."""
    if not isinstance(content, list):
        return content if isinstance(content, str) else None
    texts = []
    for block in content:
        if isinstance(block, dict) and block.get("type") not in (None, "text", "output_text", "input_text"):
            continue
        text = block.get("text") if isinstance(block, dict) else block
        if not isinstance(text, str):
            return None
        texts.append(text)
    return "".join(texts)


def is_turn(item: object) -> bool:
    """Whether it is a turn in our own shape."""
    return isinstance(item, dict) and "role" in item and isinstance(item.get("content", 0), str | None)


def as_turns(value: object) -> list[Any] | None:
    """Messages, (role, text) pairs or (question, answer) pairs as turns. None for anything else."""
    if not isinstance(value, list):
        return None
    turns: list[Any] = []
    for item in value:
        match item:
            case _ if is_turn(item):
                turns.append(item)
            case [str(role), str(text)] if role in _ROLES:
                turns.append({"role": _ROLES[role], "content": text})
            case [str(asked), str(said)]:
                turns += [{"role": "user", "content": asked}, {"role": "assistant", "content": said}]
            case _ if turn := _as_turn(item):
                turns.append(turn)
            case _:
                return None
    return turns


def _as_turn(value: object) -> dict[str, str] | None:
    match value:
        case {"role": str(role), "content": content}:
            pass
        case (
            {"lc": _, "id": [*_, str(role)], "kwargs": {"content": content}}
            | {"type": str(role), "content": content}
            | {"type": str(role), "data": {"content": content}}
        ) if role in _ROLES:
            pass
        case _:
            return None
    text = "" if content is None else blocks_text(content)
    return None if text is None else {"role": _ROLES.get(role, role), "content": text}
