"""Streams the rows of a file: one JSON value, an array of them, or JSON Lines, gzipped or not.

Rows are only cut apart here, not parsed, so that a bad one costs no other its turn.
"""

import gzip
import io
import json
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from gate.errors import SetupError

_CHUNK = 1 << 16
_TOKEN = re.compile(r'\\.|["{}\[\],]', re.DOTALL)
# Beside white space: a byte order mark left by `cat`, a JSON sequence's separator, and DOS's end of file.
_BLANK = " \t\r\n\ufeff\x1e\x1a"


@dataclass(frozen=True)
class Row:
    """One JSON value, in UTF-8. One that is too long is cut just past the limit, and so refused."""

    place: str
    """`line 3` in JSON Lines, else `row 3`."""
    body: bytes


def read_rows(source: str, max_bytes: int) -> Iterator[Row]:
    """The rows of a path, or of standard input for `-`. Raises SetupError when the file cannot be read."""
    name = "standard input" if source == "-" else source
    try:
        with ExitStack() as stack:
            raw = sys.stdin.buffer if source == "-" else stack.enter_context(Path(source).open("rb"))
            for place, row in _split(_decoded(raw), max_bytes + 1):
                yield Row(place, row.encode(errors="surrogateescape"))
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise SetupError(f"Cannot read {name}: its gzip data is damaged or cut short.") from None
    except UnicodeError:
        raise SetupError(f"Cannot read {name}: its encoding is damaged. Save it as UTF-8.") from None
    except OSError as error:
        raise SetupError(f"Cannot read {name}: {error.strerror}.") from None


def _decoded(raw: Any) -> TextIO:
    if raw.peek(2).startswith(b"\x1f\x8b"):
        raw = gzip.GzipFile(fileobj=raw)
    # Bytes that are not UTF-8 are carried through, so that only their own row is refused.
    return io.TextIOWrapper(raw, json.detect_encoding(raw.peek(4)[:4]), errors="surrogateescape")


def _split(text: TextIO, most: int) -> Iterator[tuple[str, str]]:
    lines = _Lines(text, most)
    blank = 0
    while (first := text.readline(most)) and not first.strip(_BLANK):
        blank += 1
    start = first.strip(_BLANK)
    if start.startswith("["):
        return _values(first.lstrip(_BLANK), text, most)
    if not start.startswith("{") or _is_json(start) or len(first) == most:
        return lines.rows([lines.finish(first)], blank)
    # An object that is still open: laid out over lines, unless the next line starts another row.
    second = text.readline(most)
    if second.startswith("{") and not start.endswith(("[", ":")):
        return lines.rows([first, lines.finish(second)], blank)
    return _values(first.lstrip(_BLANK) + second, text, most)


def _is_json(line: str) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


@dataclass(frozen=True)
class _Lines:
    text: TextIO
    most: int

    def finish(self, line: str) -> str:
        """Skips the rest of a line that is too long."""
        rest = line
        while len(rest) == self.most and not rest.endswith("\n"):
            rest = self.text.readline(self.most)
        return line

    def rows(self, ahead: list[str], number: int) -> Iterator[tuple[str, str]]:
        """`ahead` holds lines already read, and `number` counts those before them."""
        while line := self._next(ahead):
            number += 1
            place = f"line {number}"
            if line.strip(_BLANK) == "{":
                # An indented object among one-line rows, as `cat` of several files gives.
                while (more := self._next(ahead)).startswith((" ", "\t", "}")):
                    number += 1
                    line = (line + more)[: self.most]
                ahead.append(more)
            cut = len(line) == self.most and not line.endswith("\n")
            if row := line if cut else line.strip(_BLANK):
                yield place, row

    def _next(self, ahead: list[str]) -> str:
        return ahead.pop(0) if ahead else self.finish(self.text.readline(self.most))


def _values(head: str, text: TextIO, most: int) -> Iterator[tuple[str, str]]:
    rows = (
        row
        for piece in _pieces(head, text, most)
        if (row := piece if len(piece) == most else piece.strip(_BLANK))
    )
    return ((f"row {number}", row) for number, row in enumerate(rows, 1))


def _pieces(chunk: str, text: TextIO, most: int) -> Iterator[str]:
    """Cuts after each top-level object, and between the items of a top-level array."""
    depth, in_array, in_string, held = 0, False, False, ""
    while chunk:
        if (len(chunk) - len(chunk.rstrip("\\"))) % 2:
            chunk += text.read(1)
        start = 0
        for match in _TOKEN.finditer(chunk):
            token, end = match[0], None
            if token == '"':
                in_string = not in_string
            elif in_string:
                continue
            elif depth == 0 and token in (",", "]" if in_array else "["):
                in_array = in_array == (token == ",")
                end = match.start()
            elif token in ("{", "["):
                depth += 1
            elif token in ("}", "]") and depth:
                depth -= 1
                end = match.end() if depth == 0 else None
            if end is not None:
                yield (held + chunk[start:end])[:most]
                held, start = "", match.end()
        held = (held + chunk[start:])[:most]
        chunk = text.read(_CHUNK)
    yield held
    if in_array and not held.strip(_BLANK):
        raise SetupError("The JSON array has no closing `]`: the file may be cut short.")
