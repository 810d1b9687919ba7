"""Cuts CSV and TSV into records."""

import csv
import re
from collections.abc import Iterable, Iterator
from typing import Any

from gate.files.columns import MOST_TITLE_ROWS, Columns
from gate.files.decoding import BAD_ENCODING, mend
from gate.files.lines import Lines, is_fence
from gate.files.row import Record, fault

_SEPARATORS = ",;\t|"
_DECLARED = re.compile(r'"?sep=([^\w"])"?[,;\t]*\n', re.IGNORECASE)
_QUOTE = "A quotation mark is out of place or never closed. Inside a quoted cell, write it twice."
_TOO_LONG = "The row is over `max_body_bytes`, or a quotation mark in it is never closed."


def find_separator(lines: Lines, columns: Columns) -> str | None:
    """The one that gives the best header row, if any gives one. A line that declares it is consumed."""
    csv.field_size_limit(2**31 - 1)
    separators = _SEPARATORS
    if declared := _DECLARED.fullmatch("".join(lines.peek(1)).lstrip("\ufeff")):
        separators = declared[1]
        lines.piece()
    head = [mend(line) or line for line in lines.peek(MOST_TITLE_ROWS)]

    def fit(separator: str) -> tuple[int, int]:
        rows = (_cells([line], separator) for line in head)
        return max(((columns.header_score(row), len(row)) for row in rows), default=(0, 0))

    best = max(separators, key=fit)
    return best if fit(best)[0] else None


def delimited_records(lines: Lines, separator: str, columns: Columns) -> Iterator[Record]:
    """After broken quoting, reading starts again at the next line that gives a row of the header's width."""
    cutter = _Cutter(lines, separator)
    number = score = 0
    while (found := cutter.cut()) is not None:
        number += 1
        if isinstance(found, str):
            skipped = cutter.skip_remains()
            also = f" Lines below it that were taken as part of it: {skipped:,}." if skipped else ""
            yield Record(number, [], fault(found + also))
            continue
        if number <= MOST_TITLE_ROWS and (fit := columns.header_score(found)) > score:
            score, cutter.width = fit, len(found)
        yield Record(number, found)


class _Cutter:
    """`csv` says where a record ends. Its strict mode refuses a space after a quote, so this checks them."""

    def __init__(self, lines: Lines, separator: str) -> None:
        self.width = 0
        self._lines, self._separator = lines, separator
        self._taken: list[str] = []
        self._too_long = False
        mark = re.escape(separator)
        cell = rf' *+(?:"(?:[^"]++|"")*+" *+|(?!")[^{mark}\n]*+)'
        self._well_quoted = re.compile(rf"{cell}(?:{mark}{cell})*+\n?")

    def cut(self) -> list[Any] | str | None:
        """The next record's cells, or why they cannot be read. None at the end."""
        self._taken, self._too_long = [], False
        cells = _cells(self._feed(), self._separator)
        if not self._taken:
            return None
        text = "".join(self._taken)
        if self._too_long or ('"' in text and not self._well_quoted.fullmatch(text)):
            self._lines.put_back(self._taken[1:])
            del self._taken[1:]
            text = self._taken[0]
            cells = text.rstrip("\n").split("\t")
            # Many programs write TSV with no quoting at all, so a cell may start with a quotation.
            literal = self._separator == "\t" and len(cells) == self.width and text.count('"') % 2 == 0
            if self._too_long or not literal:
                return _TOO_LONG if self._too_long else _QUOTE
        if is_fence(text):
            return []
        if (mended := mend(text)) is text:
            return cells
        if mended is None:
            return [cell if cell.isascii() else fault(BAD_ENCODING) for cell in cells]
        return [cell.encode(errors="surrogateescape").decode("cp1252") for cell in cells]

    def skip_remains(self) -> int:
        """Passes over the further lines of a broken row, and counts them."""
        skipped = 0
        while self.width > 1 and (found := self.cut()) is not None:
            own_row = isinstance(found, str) and self._taken[0].count(self._separator) >= self.width - 1
            if own_row or (isinstance(found, list) and len(found) == self.width):
                self._lines.put_back(self._taken)
                break
            self._lines.put_back(self._taken[1:])
            skipped += 1
        return skipped

    def _feed(self) -> Iterator[str]:
        size = 0
        while not self._too_long and (line := self._lines.line()):
            size += len(line)
            self._too_long = size >= self._lines.most
            # Ended, so that a line that was cut can be put back as one line.
            line = line.rstrip("\x1a\n") + "\n"
            self._taken.append(line if self._taken else line.lstrip("\ufeff"))
            yield self._taken[-1]


def _cells(lines: Iterable[str], separator: str) -> list[str]:
    return next(csv.reader(lines, delimiter=separator, skipinitialspace=True), [])
