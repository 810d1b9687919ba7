"""A server on loopback for the proxy to stand in front of, and replies in the two APIs' formats."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PASSAGE = "Refunds are accepted within 14 days."
QUERY = "How long is the refund window?"
GROUNDED = PASSAGE
MARKER = "Zanzibar"
UNGROUNDED = f"Refunds are accepted within 90 days in {MARKER}."
FALLBACK = "I can't give a reliable answer to that from the sources I have."
SSE = {"Content-Type": "text/event-stream"}


@dataclass
class Seen:
    method: str
    path: str
    headers: Message
    body: bytes


class Upstream(ThreadingHTTPServer):
    """Use it in a `with` block. It gives every request the same reply."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.says({})

    def says(self, body, status=200, headers=None):
        """Forgets earlier requests. `body` is JSON, bytes, or a list of bytes and of functions to call."""
        self.seen = []
        self.body = json.dumps(body, indent=1).encode() if isinstance(body, dict) else body
        self.status = status
        self.headers = {"Content-Type": "application/json"} | (headers or {})
        return self.body

    def streams(self, events, headers=None):
        return self.says("".join(events).encode(), headers=SSE | (headers or {}))

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        server = self.server
        body = self.rfile.read(int(self.headers["content-length"] or 0))
        server.seen.append(Seen(self.command, self.requestline.split()[1], self.headers, body))
        with suppress(ConnectionError):
            self.send_response(server.status)
            for name, value in server.headers.items():
                self.send_header(name, value)
            self.end_headers()
            for part in server.body if isinstance(server.body, list) else [server.body]:
                part(self.connection) if callable(part) else self.wfile.write(part)

    do_GET = do_POST = do_DELETE = answer

    def log_message(self, *_):
        pass


def leaks(response):
    """Whether the marker is anywhere in a response's headers or bytes."""
    return MARKER.lower() in f"{response.headers.raw}{response.read()}".lower()


def event(data, name=None):
    return (f"event: {name}\n" if name else "") + f"data: {json.dumps(data)}\n\n"


ENVELOPE = {"id": "chatcmpl-1", "created": 1, "model": "scripted"}
USAGE = {"prompt_tokens": 9, "completion_tokens": 4, "total_tokens": 13}
CALL = {"id": "call_1", "type": "function", "function": {"name": "search", "arguments": '{"q": "refund"}'}}


def completion(*messages, choice=None, **extra):
    """A message may be its content alone."""
    choices = [
        {"index": index, "message": {"role": "assistant"} | message, "finish_reason": reason} | (choice or {})
        for index, message, reason in _choices(messages)
    ]
    return ENVELOPE | {"object": "chat.completion", "choices": choices, "usage": USAGE} | extra


def chunks(*messages, choice=None, **extra):
    """The same as a stream, with the content in words."""
    head = ENVELOPE | {"object": "chat.completion.chunk"} | extra
    events = []
    for index, message, reason in _choices(messages):
        rest = {key: value for key, value in message.items() if key not in ("content", "tool_calls")}
        deltas = [{"role": "assistant"} | rest]
        deltas += [{"content": piece} for piece in _pieces(message.get("content") or "")]
        for place, call in enumerate(message.get("tool_calls", ())):
            opening = call | {"index": place, "function": call["function"] | {"arguments": ""}}
            parts = [
                {"index": place, "function": {"arguments": a}} for a in _pieces(call["function"]["arguments"])
            ]
            deltas += [{"tool_calls": [part]} for part in (opening, *parts)]
        events += [event(head | {"choices": [{"index": index, "delta": delta}]}) for delta in deltas]
        last = {"index": index, "delta": {}, "finish_reason": reason} | (choice or {})
        events.append(event(head | {"choices": [last]}))
    return [*events, event(head | {"choices": [], "usage": USAGE}), "data: [DONE]\n\n"]


def message(*blocks, **extra):
    """An Anthropic message. A block may be its text alone."""
    content = [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": content,
        "stop_reason": "tool_use" if any(block["type"] == "tool_use" for block in content) else "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": 9, "output_tokens": 4},
    } | extra


def message_events(*blocks, **extra):
    """The same as a stream."""
    whole = message(*blocks, **extra)
    start = whole | {"content": [], "stop_reason": None, "usage": {"input_tokens": 9, "output_tokens": 1}}
    events = [{"type": "message_start", "message": start}, {"type": "ping"}]
    for index, block in enumerate(whole["content"]):
        kind, deltas = block["type"], []
        if kind in ("text", "thinking"):
            deltas = [{"type": f"{kind}_delta", kind: piece} for piece in _pieces(block[kind])]
            deltas += [{"type": "citations_delta", "citation": one} for one in block.get("citations", ())]
            deltas += [{"type": "signature_delta", "signature": block["signature"]}] if kind != "text" else []
            block = {"type": kind, kind: ""}
        elif "input" in block:
            deltas = [
                {"type": "input_json_delta", "partial_json": p} for p in _pieces(json.dumps(block["input"]))
            ]
            block = block | {"input": {}}
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    ending = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
    events += [
        {"type": "message_delta", "delta": ending, "usage": {"output_tokens": 4}},
        {"type": "message_stop"},
    ]
    return [event(data, data["type"]) for data in events]


def _choices(messages):
    for index, given in enumerate(messages):
        message = {"content": given} if isinstance(given, str) else given
        yield index, message, "tool_calls" if "tool_calls" in message else "stop"


def _pieces(text):
    return [f" {word}" if place else word for place, word in enumerate(text.split(" ")) if text]
