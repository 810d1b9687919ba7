"""Sentence boundaries, as offsets."""

import re
from collections.abc import Iterator
from itertools import chain

import sentencex

Span = tuple[int, int]

# Longer than any real sentence. Unpunctuated text is cut here, so that every check has a bounded input.
LONGEST_SENTENCE = 600

_LINE = re.compile(r"[^\r\n]+")
_MAY_END = re.compile(r"[.!?][^\s.!?]*\s|[.!?][A-Z]|[^\x00-\x7f]")
_LETTER = re.compile(r"[^\W\d_]")
_OPEN_ENDED = re.compile(r"[\w,]")
_TAIL = re.compile(r"(?:\s*\[[^\[\]]{1,40}\](?!\())+")
# The segmenter never ends a sentence inside quotes or brackets, however long they run.
_MISSED_END = re.compile(r"(?<=[a-z0-9]{3})[.!?][\"”')\]*_]{0,3}\s+(?=[A-Z][a-z])")
_LONG_QUOTE = 250
_NOT_BLANK = re.compile(r"\S")
# The segmenter holds the GIL, and its time grows with the square of the text: 0.1 s for the first of these
# if it is all quotations, and 0.02 s for the second if it is all CJK sentences.
_WINDOW, _NON_ASCII_WINDOW = 64_000, 4000


def trim(text: str, start: int, end: int) -> Span:
    """The span without the white space at its ends."""
    piece = text[start:end]
    start += len(piece) - len(piece.lstrip())
    return start, start + len(piece.strip())


def unwrapped_lines(text: str, start: int, end: int) -> Iterator[Span]:
    """The non-blank lines, with a sentence that was wrapped over several joined into one."""
    line: Span | None = None
    for match in _LINE.finditer(text, start, end):
        first, last = trim(text, *match.span())
        if first == last:
            continue
        if line:
            wrapped = text[first].islower() and _OPEN_ENDED.match(text, line[1] - 1)
            if wrapped and text.count("\n", line[1], first) <= 1:
                first = line[0]
            else:
                yield line
        line = (first, last)
    if line:
        yield line


def sentence_spans(text: str, start: int, end: int) -> list[Span]:
    """Sentences that together hold every non-blank character of `text[start:end]`."""
    return list(each_sentence(text, start, end))


def each_sentence(text: str, start: int, end: int) -> Iterator[Span]:
    """`sentence_spans` one at a time, for a reader that may stop early."""
    for first, last in unwrapped_lines(text, start, end):
        for cut in chain(_ends(text, first, last), [last]):
            yield from _bounded(text, *trim(text, first, cut))
            first = cut


def _ends(text: str, start: int, end: int) -> Iterator[int]:
    if not _MAY_END.search(text, start, end):
        return
    searched = start
    for found, position in _segments(text, start, end):
        inner = _MISSED_END.finditer(text, found, position) if position - found > _LONG_QUOTE else ()
        for cut in [*(match.end() for match in inner), position]:
            tail = _TAIL.match(text, cut, end)
            cut = tail.end() if tail else cut
            if searched < cut < end:
                # "1." on its own is a list marker: it stays with what follows.
                if _LETTER.search(text, searched, cut):
                    yield cut
                searched = cut


def _segments(text: str, start: int, end: int) -> Iterator[Span]:
    """The segmenter's sentences. The last one of a window may be cut short, so the next window reads it."""
    while start < end:
        window = text[start : min(end, start + _WINDOW)]
        if len(window) - len(window.encode("ascii", "ignore")) > _NON_ASCII_WINDOW // 2:
            window = window[:_NON_ASCII_WINDOW]
        stop = start + len(window)
        pieces = sentencex.segment("en", window)
        position = start
        for piece in pieces if stop == end else pieces[:-1]:
            sentence = piece.strip()
            found = text.find(sentence, position, stop)
            if found < 0:
                return
            position = found + len(sentence)
            yield found, position
        start = position if stop < end and position > start else stop


def _bounded(text: str, start: int, end: int) -> Iterator[Span]:
    while end - start > LONGEST_SENTENCE:
        low, high = start + LONGEST_SENTENCE // 2, start + LONGEST_SENTENCE
        breaks = (text.rfind(mark, low, high) for mark in ("; ", ", ", "，", " "))
        cut = next((place + 1 for place in breaks if place > 0), high)
        yield trim(text, start, cut)
        rest = _NOT_BLANK.search(text, cut, end)
        start = rest.start() if rest else end
    if start < end:
        yield start, end
