"""Tells UTF-8, UTF-16 and Windows-1252 apart."""

import io
import json
import re
from typing import IO, TextIO

BAD_ENCODING = "The text is neither UTF-8 nor Windows-1252. Save the file as UTF-8."
_SAMPLE = 4096
_STRAY = re.compile("[\udc80-\udcff]")
_DECODED = re.compile("[^\x00-\x7f\udc80-\udcff]")
# What other code pages look like in Windows-1252: whole words of high bytes (Cyrillic, Greek, CJK),
# or a sign or a capital where the Mac and DOS have a small accented letter.
_OTHER_CODE_PAGE = re.compile(
    rb"[\xc0-\xff]{5}|(?:[\xa1-\xfe](?<![\xb7\xaf])){6}|(?:[\x81-\x84\x88-\x90][\x40-\xfc]){2}"
    rb"|[a-z][\x82\x83\x88\x8a\x8e\x9f]"
)
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x19]")


def encoding_of(head: bytes) -> str:
    """By the byte order mark, or else by where the zero bytes fall."""
    found = json.detect_encoding(head)
    even, odd = head[:_SAMPLE:2].count(0), head[1:_SAMPLE:2].count(0)
    if found == "utf-8" and max(even, odd) > max(8 * min(even, odd), len(head[:_SAMPLE]) / 40, 3):
        return "utf-16-be" if even > odd else "utf-16-le"
    return found


def is_text(head: bytes) -> bool:
    """A stray control character or two do not make a file binary."""
    sample = head[:_SAMPLE].decode(encoding_of(head), "replace")
    return len(_CONTROLS.findall(sample)) <= max(2, len(sample) / 25)


def open_text(head: bytes, data: IO[bytes]) -> TextIO:
    """Every line end becomes `\\n`. Bytes that are not UTF-8 are carried through, for `mend`."""
    return io.TextIOWrapper(data, encoding_of(head), errors="surrogateescape")


def mend(text: str) -> str | None:
    """Reads a row that was not UTF-8 as Windows-1252, wherever in the file it is. None if it is neither."""
    if text.isascii() or not (strays := len(_STRAY.findall(text))):
        return text
    # Windows-1252 forms UTF-8 only by chance, and then hardly a Western letter: this is damaged UTF-8.
    decoded = "".join(_DECODED.findall(text))
    if len(decoded) > strays or decoded.encode("cp1252", "ignore"):
        return None
    raw = text.encode(errors="surrogateescape")
    try:
        return None if _OTHER_CODE_PAGE.search(raw) else raw.decode("cp1252")
    except UnicodeDecodeError:
        return None


def decode_whole(raw: bytes) -> str | None:
    """A small file, with `\\n` for line ends. None if its encoding is none of the three."""
    try:
        return mend(open_text(raw, io.BytesIO(raw)).read().strip("\ufeff\x1a"))
    except UnicodeError:
        return None
