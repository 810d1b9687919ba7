"""Sentence boundaries, as offsets."""

import re
from collections.abc import Iterator

import sentencex

Span = tuple[int, int]

# Longer than any real sentence. Unpunctuated text is cut here, so that every check has a bounded input.
LONGEST_SENTENCE = 600

_LINE = re.compile(r"[^\r\n]+")
_MAY_END = re.compile(r"[.!?]\S*\s|[.!?][A-Z]|[^\x00-\x7f]")
_LETTER = re.compile(r"[^\W\d_]")
_OPEN_ENDED = re.compile(r"[\w,]")
_TAIL = re.compile(r"(?:\s*\[[^\[\]]{1,40}\](?!\())+")
# The segmenter never ends a sentence inside quotes or brackets, however long they run.
_MISSED_END = re.compile(r"(?<=[a-z0-9]{3})[.!?][\"”')\]*_]{0,3}\s+(?=[A-Z][a-z])")
_LONG_QUOTE = 250


def trim(text: str, start: int, end: int) -> Span:
    """The span without the white space at its ends."""
    piece = text[start:end]
    start += len(piece) - len(piece.lstrip())
    return start, start + len(piece.strip())


def unwrapped_lines(text: str, start: int, end: int) -> list[Span]:
    """The non-blank lines, with a sentence that was wrapped over several joined into one."""
    lines: list[Span] = []
    for match in _LINE.finditer(text, start, end):
        first, last = trim(text, *match.span())
        if first == last:
            continue
        before = lines[-1][1] if lines else first
        wrapped = lines and text[first].islower() and _OPEN_ENDED.match(text, before - 1)
        if wrapped and text.count("\n", before, first) <= 1:
            lines[-1] = (lines[-1][0], last)
        else:
            lines.append((first, last))
    return lines


def sentence_spans(text: str, start: int, end: int) -> list[Span]:
    """Sentences that together hold every non-blank character of `text[start:end]`."""
    spans: list[Span] = []
    for first, last in unwrapped_lines(text, start, end):
        for cut in [*_ends(text, first, last), last]:
            spans += _bounded(text, *trim(text, first, cut))
            first = cut
    return spans


def _ends(text: str, start: int, end: int) -> Iterator[int]:
    if not _MAY_END.search(text, start, end):
        return
    last = position = start
    for piece in sentencex.segment("en", text[start:end]):
        sentence = piece.strip()
        found = text.find(sentence, position, end)
        if found < 0:
            return
        position = found + len(sentence)
        inner = _MISSED_END.finditer(text, found, position) if len(sentence) > _LONG_QUOTE else ()
        for cut in [*(match.end() for match in inner), position]:
            tail = _TAIL.match(text, cut, end)
            cut = tail.end() if tail else cut
            # "1." on its own is a list marker: it stays with what follows.
            if last < cut < end and _LETTER.search(text, last, cut):
                yield cut
                last = cut


def _bounded(text: str, start: int, end: int) -> Iterator[Span]:
    while end - start > LONGEST_SENTENCE:
        low, high = start + LONGEST_SENTENCE // 2, start + LONGEST_SENTENCE
        breaks = (text.rfind(mark, low, high) for mark in ("; ", ", ", "，", " "))
        cut = next((place + 1 for place in breaks if place > 0), high)
        yield trim(text, start, cut)
        start, end = trim(text, cut, end)
    if start < end:
        yield start, end
