"""Citation markers: syntax when they name a passage, a gap when they name nothing."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from rules.trace import Passage

_NOUN = r"(?:passage|source|document|doc|context|chunk|snippet|excerpt|reference|ref)s?"
_NUMBERS = r"#?\d{1,3}(?:\s*(?:,\s*and|,|;|and|&|-|–)\s*(?:" + _NOUN + r"\s*)?#?\d{1,3})*"
_NUMBERED = re.compile(rf"(?:{_NOUN}[\s:_-]*|\^)?({_NUMBERS})(?:†\w*)?", re.IGNORECASE)
_NAMED = re.compile(rf"{_NOUN}\s*:\s*(.+?)\.?", re.IGNORECASE)
_SEE = re.compile(r"^(?:see|from|per|according to|as (?:\w+ )?in|\w+ed in|based on)\s+", re.IGNORECASE)
_ID_LIKE = re.compile(r"[a-z]+[-_ ]?\d+|[\w-]+\.(?:pdf|md|txt|docx?|html?)|\^\w+", re.IGNORECASE)
_BRACKETED = re.compile(
    r" ?(?:(?<![!\\])\[(?P<square>[^\[\]]{1,120})\](?:\((?P<address>[^\s()]+)\))?"
    r"|【(?P<wide>[^【】]{1,120})】|(?<!\])\((?P<round>[^()]{1,120})\))"
)
_HAS_DIGIT = re.compile(r"\d")
_CODE = re.compile(r"(`[^`]*`)")
# In running text only "passage 2" and its like are safe to read as citations: "document 7" may be content.
_IN_PROSE = re.compile(rf"\b(?:passage|snippet|excerpt)s?\s+({_NUMBERS})\b(?![.,]\d)", re.IGNORECASE)


class Uncited(NamedTuple):
    """Text without its citation markers."""

    text: str
    dangling: tuple[str, ...]
    """The markers that match no passage."""
    cited: tuple[str, ...]
    """The ids of the passages that the others name."""


class Citations:
    """Resolves markers against one request's passages."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self._passages = passages

    @cached_property
    def _ids(self) -> dict[str, str]:
        """A passage's id by each of its names. An id outranks another passage's position."""
        ids = {str(position): passage.id for position, passage in enumerate(self._passages, 1)}
        for passage in self._passages:
            for name in (passage.source, *map(passage.metadata.get, ("title", "source", "url")), passage.id):
                if isinstance(name, str):
                    ids |= dict.fromkeys(
                        {name.casefold(), name.casefold().rpartition("/")[2]} - {""}, passage.id
                    )
        return ids

    @cached_property
    def _quoted(self) -> frozenset[str]:
        """Markers in the passages' own text, such as an encyclopedia's footnotes."""
        return frozenset(m[0].strip() for p in self._passages for m in _BRACKETED.finditer(p.text))

    def strip(self, text: str) -> Uncited:
        """Takes the markers out of a sentence."""
        dangling: list[str] = []
        cited: list[str] = []

        def note(marker: str, names: list[str]) -> None:
            if self._all_known(names):
                cited.extend(self._ids[name] for name in names)
            elif marker not in self._quoted:
                dangling.append(marker)

        def bracketed(match: re.Match[str]) -> str:
            if (names := self._names_in(match)) is None:
                return match[0]
            note(match[0].strip(), names)
            return ""

        def in_prose(match: re.Match[str]) -> str:
            note(match[0], re.findall(r"\d+", match[1]))
            return "the passage"

        if ":" in text and (line := _NAMED.fullmatch(text)) and self._all_known(self._listed(line[1])):
            return Uncited("", (), ())
        if "[" in text or "(" in text or "【" in text:
            parts = _CODE.split(text)
            text = "".join(part if n % 2 else _BRACKETED.sub(bracketed, part) for n, part in enumerate(parts))
        if _HAS_DIGIT.search(text):
            text = _IN_PROSE.sub(in_prose, text)
        return Uncited(text, tuple(dangling), tuple(cited))

    def _names_in(self, match: re.Match[str]) -> list[str] | None:
        """None when the brackets hold content, not a citation."""
        inner = _SEE.sub("", (match["square"] or match["wide"] or match["round"]).strip())
        if match["address"]:
            names = [match["address"].casefold()]
            return names if inner.isdigit() and self._all_known(names) else None
        if match["round"] and inner[:1].isdigit() and _NUMBERED.fullmatch(inner):
            return None
        named = _NAMED.fullmatch(inner)
        names = self._listed(named[1] if named else inner.removeprefix("^"))
        looks_like_one = (
            named or _NUMBERED.fullmatch(inner) or (not match["round"] and _ID_LIKE.fullmatch(inner))
        )
        return names if looks_like_one or self._all_known(names) else None

    def _listed(self, text: str) -> list[str]:
        text = text.casefold().strip()
        if text in self._ids:
            return [text]
        numbered = _NUMBERED.fullmatch(text)
        return (
            re.findall(r"\d+", numbered[1]) if numbered else [name.strip() for name in re.split("[,;]", text)]
        )

    def _all_known(self, names: list[str]) -> bool:
        return all(name in self._ids for name in names)
