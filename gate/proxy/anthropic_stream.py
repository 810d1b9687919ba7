"""An Anthropic message from its stream, and a stream from a message."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from gate.proxy.reading import Json, Unreadable, expect, without
from gate.proxy.wire import Event, dump, load, read_events, write_events

# For each kind of delta, the field that it carries and the end of the type of block that it may extend.
_DELTAS = {
    "text_delta": ("text", "text"),
    "citations_delta": ("citation", "text"),
    "thinking_delta": ("thinking", "thinking"),
    "signature_delta": ("signature", "thinking"),
    "input_json_delta": ("partial_json", "tool_use"),
}
_ENDING = ("stop_reason", "stop_sequence", "stop_details", "container")


def read_stream(body: bytes) -> tuple[Json, list[Any]]:
    """The message, and whatever else the stream held."""
    raw, asides = read_events(body)
    others: list[Any] = [asides]
    events: list[Json] = []
    for event in raw:
        data = load(event.data)
        if event.name not in ("", expect(data.get("type"), str, "type")) or data["type"] == "error":
            raise Unreadable("the stream has an error, or an event whose name is not its type")
        (others if data["type"] == "ping" else events).append(data)
    if not events or (events[0]["type"], events[-1]["type"]) != ("message_start", "message_stop"):
        raise Unreadable("the stream does not run from `message_start` to `message_stop`")
    message = expect(events[0].get("message"), dict, "message")
    blocks = expect(message.get("content"), list, "content")
    others += [without(events[0], "message"), events[-1]]
    pieces: dict[int, defaultdict[str, list[Any]]] = {}
    for data in events[1:-1]:
        others.append(_apply(data, message, pieces))
    if pieces:
        raise Unreadable("a block of the stream is not closed")
    return message | {"content": blocks}, others


def write_stream(message: Json) -> bytes:
    """The events that add up to this message."""
    return write_events(Event(data["type"], dump(data)) for data in _events(message))


def _apply(data: Json, message: Json, pieces: dict[int, defaultdict[str, list[Any]]]) -> object:
    """Returns what is left of the event. `pieces` holds the deltas of each open block."""
    blocks = message["content"]
    if data["type"] == "message_delta":
        delta = expect(data.get("delta"), dict, "delta")
        counts = {k: v for k, v in expect(data.get("usage"), dict, "usage", {}).items() if v is not None}
        left = [without(data, "delta"), without(delta, "stop_sequence"), message.get("usage")]
        left += [message.get(key) for key in _ENDING if key in delta]
        message |= {key: delta[key] for key in _ENDING if key in delta}
        message["usage"] = expect(message.get("usage"), dict, "usage", {}) | counts
        return left
    index = data.get("index") if type(data.get("index")) is int else -1
    if data["type"] == "content_block_start" and index == len(blocks):
        pieces[len(blocks)] = defaultdict(list)
        blocks.append(expect(data.get("content_block"), dict, "content_block"))
        return without(data, "content_block")
    if data["type"] == "content_block_stop" and index in pieces:
        _close(blocks[index], pieces.pop(index))
        return data
    if data["type"] == "content_block_delta" and index in pieces:
        delta = expect(data.get("delta"), dict, "delta")
        key, extends = _DELTAS.get(str(delta.get("type")), ("", ""))
        if key and str(blocks[index].get("type")).endswith(extends):
            pieces[index][key].append(expect(delta.get(key), dict if key == "citation" else str, key))
            return [without(data, "delta"), without(delta, key)]
    raise Unreadable("the stream has an event of an unknown kind, or out of its place")


def _close(block: Json, pieces: dict[str, list[Any]]) -> None:
    for key, parts in pieces.items():
        if key == "citation":
            block["citations"] = expect(block.get("citations"), list, "citations", []) + parts
        elif key != "partial_json":
            block[key] = expect(block.get(key), str, key, "") + "".join(parts)
        elif text := "".join(parts).strip():
            block["input"] = load(text)


def _events(message: Json) -> Iterator[Json]:
    ending = {key: message[key] for key in _ENDING if key in message}
    yield {"type": "message_start", "message": message | dict.fromkeys(ending) | {"content": []}}
    for index, block in enumerate(message["content"]):
        start, deltas = block, []
        if block["type"] == "text":
            start = {"type": "text", "text": ""}
            deltas += [{"type": "citations_delta", "citation": one} for one in block.get("citations", ())]
            deltas.append({"type": "text_delta", "text": block["text"]})
        elif block["type"] == "thinking":
            start = block | {"signature": ""}
            deltas.append({"type": "signature_delta", "signature": block.get("signature", "")})
        elif "input" in block:
            start = block | {"input": {}}
            deltas.append({"type": "input_json_delta", "partial_json": dump(block["input"])})
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": ending, "usage": message["usage"]}
    yield {"type": "message_stop"}
