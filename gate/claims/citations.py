"""Citation markers: syntax when they name a passage, a gap when they name nothing."""

import re
from collections.abc import Sequence
from functools import cached_property

from rules.trace import Passage

_NOUN = r"(?:passage|source|document|doc|context|chunk|snippet|excerpt|reference|ref)s?"
_NUMBERS = r"#?\d{1,3}(?:\s*(?:,\s*and|,|;|and|&|-|–)\s*(?:" + _NOUN + r"\s*)?#?\d{1,3})*"
_NUMBERED = re.compile(rf"(?:{_NOUN}[\s:_-]*|\^)?({_NUMBERS})(?:†\w*)?", re.IGNORECASE)
_NAMED = re.compile(rf"{_NOUN}\s*:\s*(.+)", re.IGNORECASE)
_SEE = re.compile(r"^(?:see|from|per|according to|as (?:\w+ )?in|\w+ed in|based on)\s+", re.IGNORECASE)
_ID_LIKE = re.compile(r"[a-z]+[-_ ]?\d+|[\w-]+\.(?:pdf|md|txt|docx?|html?)|\^\w+", re.IGNORECASE)
_BRACKETED = re.compile(
    r"\s*(?:(?<![!\\])\[(?P<square>[^\[\]]{1,120})\](?:\((?P<address>[^\s()]+)\))?"
    r"|【(?P<wide>[^【】]{1,120})】|(?<!\])\((?P<round>[^()]{1,120})\))"
)
_HAS_DIGIT = re.compile(r"\d")
_CODE = re.compile(r"(`[^`]*`)")
# In running text only "passage 2" and its like are safe to read as citations: "document 7" may be content.
_IN_PROSE = re.compile(rf"\b(?:passage|snippet|excerpt)s?\s+({_NUMBERS})\b(?![.,]\d)", re.IGNORECASE)
_SOURCE_LINE = re.compile(rf"{_NOUN}\s*:\s*(.+?)\.?", re.IGNORECASE)


class Citations:
    """Resolves markers against one request's passages."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self._passages = passages

    @cached_property
    def _names(self) -> frozenset[str]:
        names = set()
        for position, passage in enumerate(self._passages, 1):
            given = (passage.id, passage.source, *map(passage.metadata.get, ("title", "source", "url")))
            for name in (str(position), *(name for name in given if isinstance(name, str))):
                names |= {name.casefold(), name.casefold().rpartition("/")[2]}
        return frozenset(names - {""})

    @cached_property
    def _quoted(self) -> frozenset[str]:
        """Markers in the passages' own text, such as an encyclopedia's footnotes."""
        return frozenset(m[0].strip() for p in self._passages for m in _BRACKETED.finditer(p.text))

    def strip(self, text: str) -> tuple[str, tuple[str, ...]]:
        """The text without its markers, and those of them that match no passage."""
        dangling: list[str] = []

        def bracketed(match: re.Match[str]) -> str:
            resolves = self._resolves(match)
            if resolves is False and match[0].strip() not in self._quoted:
                dangling.append(match[0].strip())
            return match[0] if resolves is None else ""

        def in_prose(match: re.Match[str]) -> str:
            if not self._numbers_exist(match[1]):
                dangling.append(match[0])
            return "the passage"

        if ":" in text and (line := _SOURCE_LINE.fullmatch(text)) and self._all_named(line[1]):
            return "", ()
        if "[" in text or "(" in text or "【" in text:
            parts = _CODE.split(text)
            text = "".join(part if n % 2 else _BRACKETED.sub(bracketed, part) for n, part in enumerate(parts))
        return _IN_PROSE.sub(in_prose, text) if _HAS_DIGIT.search(text) else text, tuple(dangling)

    def _resolves(self, match: re.Match[str]) -> bool | None:
        """None when the brackets hold content, not a citation."""
        inner = _SEE.sub("", (match["square"] or match["wide"] or match["round"]).strip())
        if match["address"]:
            return True if inner.isdigit() and self._all_named(f"{inner},{match['address']}") else None
        if numbered := _NUMBERED.fullmatch(inner):
            if match["round"] and inner[0].isdigit():
                return None
            return self._all_named(inner) or self._numbers_exist(numbered[1])
        if named := _NAMED.fullmatch(inner):
            numbered = _NUMBERED.fullmatch(named[1])
            return self._all_named(named[1]) or bool(numbered and self._numbers_exist(numbered[1]))
        if self._all_named(inner.removeprefix("^")):
            return True
        return False if not match["round"] and _ID_LIKE.fullmatch(inner) else None

    def _all_named(self, names: str) -> bool:
        names = names.casefold().strip()
        return names in self._names or all(name.strip() in self._names for name in re.split("[,;]", names))

    def _numbers_exist(self, numbers: str) -> bool:
        return all(number in self._names for number in re.findall(r"\d+", numbers))
