"""The Markdown structure of an answer: which lines are prose, list items, headings, rows or code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from markdown_it import MarkdownIt

from gate.text.sentences import trim, unwrapped_lines
from gate.text.tables import cells, row_statement

BlockKind = Literal["prose", "item", "heading", "row", "header", "code"]

_PARSER = MarkdownIt("commonmark").enable("table").disable(["inline", "text_join"])
_TABLELESS_PARSER = MarkdownIt("commonmark").disable(["inline", "text_join"])
# The parser pads each row to its header's width, and a row is read whole with its headers. Past these, a
# table is read as prose, in sentences of bounded length.
_MOST_CELLS, _LONGEST_ROW = 100_000, 4000
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n|$)")
# Only these need the parser: all else is told from a line's own marker.
_NEEDS_PARSER = re.compile(r"```|~~~|\|")
_MARKER = re.compile(
    r"(?:>\s*)*(?:(?P<heading>#{1,6}\s+)|(?P<item>(?:[-*+]\s+|[•◦▪]\s*)(?:\[[ xX]\]\s+)?)"
    r"|(?P<count>\d{1,3})[.)]\s+)?"
)
_BOLD_LINE = re.compile(r"(\*\*|__)[^*_.!?]{1,80}\1")
_FENCE = re.compile(r"(?:>\s*)*(?:`{3,}|~{3,})\s*[\w+#-]{0,20}")


@dataclass(frozen=True, slots=True)
class Block:
    """A line, or several that wrap one sentence. `start..body` is its marker."""

    kind: BlockKind
    start: int
    body: int
    end: int
    indent: int = 0
    statement: str = ""
    """For a table row: its cells with their headers."""


def blocks(answer: str) -> Iterator[Block]:
    """Blocks that together hold every non-blank character, in order."""
    position = 0
    for block in _code_and_tables(answer) if _NEEDS_PARSER.search(answer) else ():
        yield from _prose(answer, position, block.start)
        yield block
        position = block.end
    yield from _prose(answer, position, len(answer))


def _prose(answer: str, start: int, end: int) -> Iterator[Block]:
    counted = 0
    for first, last in unwrapped_lines(answer, start, end):
        marker = _MARKER.match(answer, first, last)
        assert marker  # every part of the pattern is optional
        body = marker.end()
        # A number that continues no list ("750. That is the limit.") is content, not a marker.
        if marker["count"] and int(marker["count"]) > counted + 2:
            body = first
        elif marker["count"]:
            counted = max(counted, int(marker["count"]))
        kind: BlockKind = "prose"
        if marker["heading"] or _BOLD_LINE.fullmatch(answer, first, last):
            kind = "heading"
        elif marker["item"] or marker["count"]:
            kind = "item"
        margin = answer[max(0, first - 16) : first]
        yield Block(kind, first, body, last, indent=len(margin) - len(margin.rstrip(" \t")))


def _code_and_tables(answer: str) -> Iterator[Block]:
    lines = [trim(answer, *match.span()) for match in _LINE.finditer(answer)]
    widest = max(answer.count("|", start, end) for start, end in lines)
    parser = _PARSER if widest * len(lines) <= _MOST_CELLS else _TABLELESS_PARSER
    for token in parser.parse(answer):
        if token.map is None or token.type not in ("fence", "table_open"):
            continue
        spans = [(start, end) for start, end in lines[token.map[0] : token.map[1]] if start < end]
        if token.type == "fence":
            for start, end in spans:
                yield Block("code", start, end if _FENCE.fullmatch(answer, start, end) else start, end)
            continue
        if any(end - start > _LONGEST_ROW for start, end in spans):
            continue
        (start, end), (_, rule_end), *rows = spans
        headers = cells(answer[start:end])
        table = [cells(answer[first:last]) for first, last in rows]
        # A header is checked as part of each row, so one over an empty column must be checked on its own.
        filled = {column for row in table for column, cell in enumerate(row) if cell}
        kind: BlockKind = "header" if all(n in filled for n, name in enumerate(headers) if name) else "row"
        yield Block(kind, start, start, rule_end, statement=", ".join(headers))
        for (start, end), row in zip(rows, table, strict=True):
            yield Block("row", start, start, end, statement=row_statement(headers, row))
