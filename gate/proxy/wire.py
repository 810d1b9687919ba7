"""Compression, JSON and server-sent events, read so strictly that no client can see more in them."""

import json
import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from gate.proxy.reading import Json, Unreadable, expect

_LINE_END = re.compile(r"\r\n|\r|\n")
_OPENS_OBJECT = re.compile(rb"(?:\xef\xbb\xbf)?\s*\{")
_HALF_A_PAIR = re.compile(r"\\u[dD][89a-fA-F]")
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32


@dataclass(frozen=True)
class Event:
    """One server-sent event."""

    name: str
    data: str


def too_long(most: int) -> Unreadable:
    """The refusal of a response past its limit."""
    return Unreadable(f"it is over {most} bytes (`max_response_bytes`)")


def inflate(body: bytes, encoding: str, most: int) -> bytes:
    """The body without its `Content-Encoding`."""
    if encoding in ("", "identity"):
        return body
    if encoding not in ("gzip", "x-gzip", "deflate"):
        raise Unreadable("its `Content-Encoding` is neither gzip nor deflate")
    inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
    try:
        plain = inflater.decompress(body, most + 1)
    except zlib.error:
        raise Unreadable("its compression is damaged") from None
    if len(plain) > most:
        raise too_long(most)
    if not inflater.eof or inflater.unused_data:
        raise Unreadable("its compression is cut short, or followed by more")
    return plain


def is_object(body: bytes) -> bool:
    """Whether it starts as a JSON object. Servers are careless with a stream's `Content-Type`."""
    return bool(_OPENS_OBJECT.match(body))


def load(source: bytes | str) -> Json:
    """A JSON object. Parsers disagree on which of two equal keys counts, so those are refused."""
    try:
        text = source.decode("utf-8-sig") if isinstance(source, bytes) else source
        found = json.loads(text, object_pairs_hook=_unique)
        if _HALF_A_PAIR.search(text):
            json.dumps(found, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        raise Unreadable("it is not valid JSON in UTF-8") from None
    return expect(found, dict, "the JSON object")


def dump(value: object) -> str:
    """Compact JSON, on one line."""
    return json.dumps(value, separators=(",", ":"))


def read_events(body: bytes) -> tuple[list[Event], list[str]]:
    """A stream's events, and what else it says: comments, ids and the names of empty events."""
    try:
        lines = _LINE_END.split(body.decode())
    except UnicodeDecodeError:
        raise Unreadable("it is not UTF-8") from None
    events: list[Event] = []
    asides: list[str] = []
    names: list[str] = []
    data: list[str] = []
    for line in (*lines, ""):
        field, _, value = line.partition(":")
        value = value.removeprefix(" ")
        if not line:
            if data:
                events.append(Event(names.pop() if names else "", "\n".join(data)))
            asides += names
            names, data = [], []
        elif field in ("event", "data"):
            (names if field == "event" else data).append(value)
        elif field in ("", "id", "retry"):
            asides.append(value)
        else:
            raise Unreadable("it is neither a JSON object nor a stream of events")
    return events, asides


def write_events(events: Iterable[Event]) -> bytes:
    """A stream of events whose data is one line each."""
    return "".join(
        (f"event: {event.name}\n" if event.name else "") + f"data: {event.data}\n\n" for event in events
    ).encode()


def _unique(pairs: list[tuple[str, Any]]) -> Json:
    found = dict(pairs)
    if len(found) != len(pairs):
        raise Unreadable("a JSON object in it has a key twice")
    return found
