"""Cuts JSON into rows: one value, an array of them, an object around such an array, or JSON Lines.

Rows are only cut apart here, not parsed, so that a bad one costs no other its turn.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from typing import Any

from pydantic_core import from_json

from gate.files.columns import Columns
from gate.files.decoding import BAD_ENCODING, mend
from gate.files.lines import BLANK, Lines, is_fence
from gate.files.row import Row, Unreadable, fault

_CHUNK = 1 << 16
_TOKEN = re.compile(r'\\.|["{}\[\],]', re.DOTALL)
# Not `[Confidential] export`, which is a table's title.
_OPENING = re.compile(r"""\{\s*(?:["'}]|$)|\[\s*(?:[\[{"\]]|$)""")
_DEEPEST_WRAPPING = 4
_NOT_A_ROW = "It has none of a row's fields."


def opens_json(line: str) -> bool:
    """Whether a file that goes on from this line is JSON."""
    return bool(_OPENING.match(line.lstrip(BLANK)))


def is_preamble(line: str) -> bool:
    """What may stand before JSON and is no row."""
    return not line.strip(BLANK) or is_fence(line) or line.startswith("//")


def json_rows(lines: Lines, columns: Columns) -> Iterator[Row]:
    """A row that is too long is cut at the limit of `lines`, and so refused by whoever parses it."""
    before = 0
    while (first := lines.piece()) and is_preamble(first):
        before += 1
    lines.put_back([first])
    start = first.strip(BLANK)
    if start.startswith("[") and opens_json(start):
        return _numbered(_top_values(lines), lines.most)
    if not start.startswith("{"):
        return _by_line(lines, before)
    by_line = _is_json(start) or lines.is_cut(first)
    if not by_line:
        # An object that is still open: laid out over lines, unless the next line starts another row.
        by_line = "".join(lines.peek(2)[1:]).startswith("{") and not start.endswith(("[", ":"))
    head = _partial(first if by_line else "".join(lines.peek(lines.most)))
    _refuse_columns(head, columns)
    if _wraps_rows(head, columns, _DEEPEST_WRAPPING):
        return _numbered(_wrapped(lines, columns), lines.most)
    return _by_line(lines, before) if by_line else _numbered(_top_values(lines), lines.most)


def _is_json(line: str) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def _partial(text: str) -> Any:
    """As much of the first value as is there."""
    with suppress(ValueError):
        return from_json((mend(text) or text).lstrip(BLANK).encode(errors="replace"), allow_partial=True)
    return None


def _wraps_rows(value: object, columns: Columns, depth: int) -> bool:
    if not isinstance(value, dict) or not depth or columns.is_row(value):
        return False
    inside = (one for name, one in value.items() if name not in ("metadata", *columns.names_of("history")))
    return any(
        any(map(columns.is_row, one)) if isinstance(one, list) else _wraps_rows(one, columns, depth - 1)
        for one in inside
    )


def _refuse_columns(value: object, columns: Columns) -> None:
    if columns.paths or not isinstance(value, dict):
        return
    answers = (value.get(name) for name in columns.names_of("answer"))
    firsts = (
        one.get("0") if isinstance(one, dict) else one[0]
        for one in answers
        if one and isinstance(one, list | dict)
    )
    if any(isinstance(one, str) for one in firsts) and all(
        isinstance(one, list | dict) for one in value.values()
    ):
        raise Unreadable('it is laid out by column. Save one object a row: in pandas, orient="records".')


def _row(place: str, text: str, most: int) -> Row:
    if len(text) >= most:
        return Row(place, text.encode(errors="replace"))
    mended = mend(text)
    return Row(place, fault(BAD_ENCODING) if mended is None else mended.encode())


def _by_line(lines: Lines, number: int) -> Iterator[Row]:
    while line := lines.line():
        number += 1
        place = f"line {number}"
        if line.strip(BLANK) == "{":
            # An indented object among one-line rows, as `cat` of several files gives.
            while (more := lines.piece()).startswith((" ", "\t", "}")):
                lines.put_back([more])
                number += 1
                line = (line + lines.line())[: lines.most]
            lines.put_back([more])
        if not is_preamble(line):
            row = line if lines.is_cut(line) else re.sub(r"(?<=}),$", "", line.strip(BLANK))
            yield _row(place, row, lines.most)


def _numbered(pieces: Iterator[str | None], most: int) -> Iterator[Row]:
    places = (f"row {number}" for number in count(1))
    for piece in pieces:
        if piece is None:
            yield Row(next(places), fault(_NOT_A_ROW))
        elif (row := piece if len(piece) == most else piece.strip(BLANK)) and not is_fence(row):
            yield _row(next(places), row, most)


def _top_values(lines: Lines) -> Iterator[str]:
    return (piece for piece, _ in _pieces(lines, wrapped=False))


def _wrapped(lines: Lines, columns: Columns) -> Iterator[str | None]:
    """The items of every array that holds rows. None stands for an item, or a wrapper, with no row."""
    holds_rows = found_rows = False
    passed = 0
    for piece, end in _pieces(lines, wrapped=True):
        if end == "wrapper":
            yield from [None] * (not found_rows)
            found_rows = False
        elif holds_rows or columns.is_row(_partial(piece)):
            yield from [None] * passed
            yield piece
            holds_rows, found_rows, passed = True, True, 0
        else:
            passed += bool(piece.strip(BLANK))
        if end == "array":
            holds_rows, passed = False, 0


def _pieces(lines: Lines, *, wrapped: bool) -> Iterator[tuple[str, str]]:
    """Cuts after each top-level object and each item of an outermost array, and says what else ended.

    If `wrapped`, the objects around the arrays are passed over.
    """
    depth = wrappers = 0
    in_array, in_string, held = False, False, ""
    while chunk := lines.chunk(_CHUNK):
        while (len(chunk) - len(chunk.rstrip("\\"))) % 2 and (more := lines.chunk(1)):
            chunk += more
        start = 0
        for match in _TOKEN.finditer(chunk):
            token, end, ended = match[0], None, ""
            if token == '"':
                in_string = not in_string
            elif in_string:
                continue
            elif wrapped and not in_array:
                in_array = token == "["
                wrappers += (token == "{") - (token == "}")
                held, start = "", match.end()
                if token == "}" and not wrappers:
                    yield "", "wrapper"
            elif depth == 0 and token in (",", "]" if in_array else "["):
                in_array = in_array == (token == ",")
                end, ended = match.start(), "array" if token == "]" else ""
            elif token in ("{", "["):
                depth += 1
            elif token in ("}", "]") and depth:
                depth -= 1
                end = match.end() if depth == 0 else None
            if end is not None:
                yield (held + chunk[start:end])[: lines.most], ended
                held, start = "", match.end()
        held = (held + chunk[start:])[: lines.most]
    if in_array or not wrapped:
        yield held, ""
    if (in_array and not held.strip(BLANK)) or (wrappers and not in_array):
        raise Unreadable(f"the JSON has no closing `{']' if in_array else '}'}`: the file may be cut short.")
