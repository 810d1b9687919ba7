"""The preset for Anthropic's messages."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import groupby

from gate.chat import Conversation
from gate.proxy.anthropic_evidence import found_by_server, read_request
from gate.proxy.anthropic_stream import read_stream, write_stream
from gate.proxy.reading import Json, Reader, Reading, Unreadable, Way, continued, expect, without
from gate.proxy.settings import ProxyTable
from gate.proxy.strays import holds_text, labels, numbers, quotes
from gate.proxy.wire import dump, is_object, load

_HARMLESS = re.compile(r"GET (v1/)?models(/[\w.:@-]+)?|POST (v1/)?messages/count_tokens")
_JUDGED = re.compile(r"POST (.*/)?messages")
_CALLS = ("tool_use", "server_tool_use", "mcp_tool_use")
# What the model did not write. The output of its code is left out, as are blocks of unknown kinds.
_RESULTS = ("mcp_tool_result", "web_search_tool_result", "web_fetch_tool_result", "tool_search_tool_result")
_BODIES = {
    "text": ("text", "citations"),
    "thinking": ("thinking",),
    **dict.fromkeys(_CALLS, ("input",)),
    **dict.fromkeys(_RESULTS, ("content",)),
}
_NAMES = ("type", "id", "name", "server_name", "toolset_name", "tool_use_id", "signature")
_ERROR_TYPES = {
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    504: "timeout_error",
}


class AnthropicPreset:
    """See `Preset`."""

    def __init__(self, table: ProxyTable) -> None:
        self._table = table

    def way(self, method: str, path: str) -> Way:
        """See `Preset.way`."""
        line = f"{method} {path}"
        return "judged" if _JUDGED.fullmatch(line) else "passed" if _HARMLESS.fullmatch(line) else "refused"

    def ask(self, request: Json) -> tuple[Json, Reader]:
        """See `Preset.ask`."""
        conversation = read_request(request, self._table)
        return conversation.fields(), partial(self._read, conversation)

    def error(self, problem: Json) -> Json:
        """See `Preset.error`."""
        status = problem["status"]
        kind = _ERROR_TYPES.get(status, "invalid_request_error" if status < 500 else "api_error")
        return {
            "type": "error",
            "error": {"type": kind, "message": problem["detail"], "code": problem["code"]},
        }

    def _read(self, conversation: Conversation, body: bytes) -> Reading:
        streamed = not is_object(body)
        message, others = read_stream(body) if streamed else (load(body), [])
        if message.get("type") != "message":
            raise Unreadable("it is not a message")
        blocks = [expect(block, dict, "content") for block in expect(message.get("content"), list, "content")]
        kept = _deliverable(blocks)
        text = _text(blocks)
        is_answer = bool(text.strip()) or not any(block["type"] in _CALLS for block in blocks)
        others += [without(message, "content", "stop_sequence")]
        others += [without(block, *_BODIES[block["type"]]) for block in kept]

        def rebuild(fallbacks: Sequence[str | None]) -> bytes:
            made = _rebuilt(message, kept, text, fallbacks[0] if fallbacks else None)
            return write_stream(made) if streamed else dump(made).encode()

        case: Json = conversation.fields() | {"answer": continued(conversation.prefill, text)}
        case["passages"] += found_by_server(blocks, self._table)
        case["generator"] = labels(message, "model")
        clean = len(kept) == len(blocks) and not holds_text(others, [text])
        return Reading([case] if is_answer else [], clean, rebuild)


def _deliverable(blocks: list[Json]) -> list[Json]:
    """Thinking is kept only where it has no words. A server's call goes when its result does."""
    kinds = [expect(block.get("type"), str, "type") for block in blocks]
    orphans = {str(block.get("tool_use_id")) for block in blocks if block["type"] not in _BODIES}
    return [
        block
        for kind, block in zip(kinds, blocks, strict=True)
        if kind in _BODIES
        and not (kind == "thinking" and block.get("thinking"))
        and not (kind == "text" and block.get("citations") and not block.get("text"))
        and not ("id" in block and str(block["id"]) in orphans)
    ]


def _text(blocks: list[Json]) -> str:
    """Citations cut sentences into blocks, so neighbours are joined with nothing between."""
    runs = (run for is_text, run in groupby(blocks, lambda block: block["type"] == "text") if is_text)
    return "\n\n".join("".join(expect(block.get("text"), str, "text") for block in run) for run in runs)


def _rebuilt(message: Json, blocks: list[Json], text: str, fallback: str | None) -> Json:
    made = labels(message, "id", "model") | {"type": "message", "role": "assistant"}
    made |= {"stop_reason": None, "stop_sequence": None, "usage": numbers(message.get("usage"))}
    if fallback is not None:
        # The client's tool loop goes on, without the text.
        blocks = [block for block in blocks if block["type"] in ("thinking", "tool_use")]
        if quotes(blocks, text) or not any(block["type"] == "tool_use" for block in blocks):
            return made | {"content": [{"type": "text", "text": fallback}], "stop_reason": "end_turn"}
    else:
        made["stop_sequence"] = expect(message.get("stop_sequence"), str, "stop_sequence", "") or None
    if isinstance(message.get("container"), dict):
        made["container"] = labels(message["container"], "id", "expires_at")
    return made | labels(message, "stop_reason") | {"content": [_known(block) for block in blocks]}


def _known(block: Json) -> Json:
    made = labels(block, *_NAMES)
    made |= {key: block[key] for key in _BODIES[block["type"]] if block.get(key) is not None}
    if isinstance(block.get("caller"), dict):
        made["caller"] = labels(block["caller"], "type", "tool_id")
    if isinstance(block.get("is_error"), bool):
        made["is_error"] = block["is_error"]
    return made
