"""Which headers cross the proxy, in each direction."""

import re
from collections.abc import Iterable

from gate.access.tokens import Tokens
from gate.proxy.strays import is_label

Headers = list[tuple[bytes, bytes]]

TOKEN = "x-gate-token"
DECISION = b"x-gate-decision"
DECISION_ID = b"x-gate-decision-id"

_OF_THIS_HOP = re.compile(rb"connection|keep-alive|te|trailer|transfer-encoding|upgrade|(proxy|x-gate)-.*")
# The second line's would have some upstreams serve another method or path than the one that was checked.
_NOT_FORWARDED = re.compile(
    rb"host|expect|accept-encoding|"
    rb"x-(http-)?method(-override)?|x-(original|rewrite)-ur[il]"
)
_OF_A_PART = re.compile(rb"range|if-(range|none-match|modified-since)")
_OF_THE_BYTES = re.compile(rb"content-(encoding|md5|digest)|repr-digest|digest|etag")
_WORDLESS = re.compile(
    rb"(x-)?request-id|(x|anthropic)-ratelimit-[\w-]+|openai-(version|processing-ms)|access-control-allow-origin"
)
_PAGE = re.compile(rb"html|xml", re.IGNORECASE)
_GATE_COOKIE = re.compile(rb"\s*gate_\w+=")


def to_upstream(
    given: Iterable[tuple[bytes, bytes]], tokens: Tokens, *, whole: bool
) -> list[tuple[str, str]]:
    """The client's headers, less any token of this gate. `whole` rules out partial and 304 responses."""
    headers = list(given)
    sent = []
    for name, value in _end_to_end(headers):
        if name == b"cookie":
            value = b";".join(one for one in value.split(b";") if not _GATE_COOKIE.match(one)).strip()
        text = value.decode(errors="replace")
        dropped = _NOT_FORWARDED.fullmatch(name) or (whole and _OF_A_PART.fullmatch(name))
        if text and not dropped and not tokens.find(text.strip().rpartition(" ")[2]):
            sent.append((name.decode(), text))
    accepted = b",".join(value for name, value in headers if name == b"accept-encoding")
    takes_gzip = re.search(rb"gzip(?!\s*;\s*q=0(\.0*)?\s*(,|$))", accepted)
    return [*sent, ("accept-encoding", "gzip" if takes_gzip else "identity")]


def as_they_came(given: Iterable[tuple[bytes, bytes]]) -> Headers:
    """For a body that is relayed. The server writes its own `Date`."""
    headers = [(name, value) for name, value in _end_to_end(given) if name != b"date"]
    # The upstream's pages share the console's origin, so their scripts must not run.
    is_page = any(name == b"content-type" and _PAGE.search(value) for name, value in headers)
    return [*headers, (b"content-security-policy", b"sandbox")] if is_page else headers


def for_release(headers: Headers, *, inflated: bool) -> Headers:
    """For a body that is unchanged, but for its compression."""
    return [
        (name, value)
        for name, value in headers
        if name != b"content-length" and not (inflated and _OF_THE_BYTES.fullmatch(name))
    ]


def for_rebuilt(headers: Headers, *, streamed: bool) -> Headers:
    """For a body of the gate's making. Any header that is not known could repeat or identify the old one."""
    kept = [(name, value) for name, value in headers if _WORDLESS.fullmatch(name)]
    return [
        (b"content-type", b"text/event-stream" if streamed else b"application/json"),
        (b"cache-control", b"no-store"),
        *((name, value) for name, value in kept if is_label(value.decode("latin-1"))),
    ]


def _end_to_end(given: Iterable[tuple[bytes, bytes]]) -> Headers:
    headers = [(name.lower(), value) for name, value in given]
    named = {
        one.strip() for name, value in headers if name == b"connection" for one in value.lower().split(b",")
    }
    return [
        (name, value) for name, value in headers if name not in named and not _OF_THIS_HOP.fullmatch(name)
    ]
