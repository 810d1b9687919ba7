"""Reads a table as spreadsheets save it, or as JSON Lines."""

import csv
import io
import json
import re
import sys
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from gate.errors import SetupError

TableRow = tuple[str, dict[str, Any] | str]
"""A place, with the cells by column name or with why they cannot be read."""
_SEPARATORS = ",;\t|"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")
_MOST_TITLE_LINES = 50


def read_table(source: str, required: Collection[str]) -> Iterator[TableRow]:
    """The rows of a path, or of standard input for `-`. Raises SetupError when it is no such table."""
    name = "standard input" if source == "-" else source
    try:
        raw = sys.stdin.buffer.read() if source == "-" else Path(source).read_bytes()
    except OSError as error:
        raise SetupError(f"Cannot read {name}: {error.strerror}.") from None
    if raw.startswith(_WORKBOOKS):
        raise SetupError(f"{name} is a workbook or an archive. Save the sheet as CSV.")
    text = _decode(raw).rstrip("\x1a")
    if text.lstrip().startswith("{"):
        return _json_lines(text)
    lines = io.StringIO(text, newline="").readlines()
    for number, line in enumerate(lines[:_MOST_TITLE_LINES], 1):
        for separator in _SEPARATORS:
            header = [_column(cell) for cell in line.split(separator)]
            if twice := [column for column in required if header.count(column) > 1]:
                raise SetupError(f"{name} has two columns named `{twice[0]}`. Keep one.")
            if set(required) <= set(header):
                return _rows(lines[number - 1 :], separator, number)
    raise SetupError(f"{name} has no header row with {' and '.join(f'`{column}`' for column in required)}.")


def _decode(raw: bytes) -> str:
    try:
        return raw.decode(json.detect_encoding(raw)).lstrip("\ufeff")
    except UnicodeDecodeError:
        return raw.decode("cp1252", "replace")


def _column(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip().strip('"').strip().lower())


def _rows(lines: list[str], separator: str, header_row: int) -> Iterator[TableRow]:
    csv.field_size_limit(2**31 - 1)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    header: list[str] = []
    for number in range(header_row, header_row + len(lines)):
        try:
            cells = next(reader, None)
        except csv.Error:
            yield f"row {number}", "A quotation mark is out of place or never closed. Later rows may be lost."
            continue
        if cells is None:
            return
        if not header:
            header = [_column(cell) for cell in cells]
        elif any(cell.strip() for cell in cells) and [_column(cell) for cell in cells] != header:
            yield f"row {number}", dict(zip(header, cells, strict=False))


def _json_lines(text: str) -> Iterator[TableRow]:
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if line.strip():
            try:
                row = json.loads(line.lstrip("\ufeff"))
            except (ValueError, RecursionError):
                row = None
            yield f"line {number}", row if isinstance(row, dict) else "Expected one JSON object on the line."
