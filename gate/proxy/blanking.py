"""A generic response with its answer withheld: the same shape, emptied of all that could repeat it."""

import re
from typing import Any

from gate.proxy.reading import Json, Unreadable
from gate.proxy.strays import is_label, quotes, strings
from gate.shapes.paths import FieldPath

_NAMES_A_THING = re.compile(
    r"(^|[_-])(id|ID|uuid|status|model|type|object|role|version|at)$|[a-z](Id|ID|At)$"
)
_IN_A_MESSAGE = tuple(map(FieldPath.parse, ("content", "kwargs.content", "data.content")))
_WORD = re.compile(r"\w+(?:[.,]\d+)*")
_HERE = object()


def withhold(
    response: Json, place: FieldPath, answer: str, fallback: str, query: object, keep: tuple[str, ...]
) -> Json:
    """Spoils `response`. Numbers, ids and the query stay, as do the fields in `keep`, unless they quote."""
    _mark(response, place)
    blanker = _Blanker(answer, fallback, query)
    made = {
        key: value if key in keep and not blanker.is_in(value) else blanker.blank(key, value)
        for key, value in response.items()
        if key in keep or is_label(key) or _leads_here(value)
    }
    if not blanker.placed:
        raise Unreadable(f"it has no place for an answer at `{place}`")
    return made


def _mark(data: Json, place: FieldPath) -> None:
    value = place.get(data)
    if None not in place.steps and isinstance(value, dict):
        _mark(value, next(path for path in _IN_A_MESSAGE if path.find(value, _HERE) is not _HERE))
    elif None not in place.steps and isinstance(value, list):
        blocks = any(isinstance(part, dict) for part in value)
        place.set(data, [{"type": "text", "text": _HERE} if blocks else _HERE])
    else:
        place.set(data, _HERE)


def _leads_here(value: object) -> bool:
    children = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return value is _HERE or any(map(_leads_here, children))


class _Blanker:
    def __init__(self, answer: str, fallback: str, query: object) -> None:
        self.placed = False
        self._answer = answer.strip()
        self._words = set(_WORD.findall(answer))
        self._fallback = fallback
        self._query = query

    def is_in(self, value: object) -> bool:
        """Whether the answer, or a sentence of it, is there."""
        whole = bool(self._answer) and any(self._answer in text for text, _ in strings(value))
        return whole or _leads_here(value) or quotes(value, self._answer)

    def blank(self, key: str, value: Any) -> Any:
        if value is _HERE:
            first, self.placed = not self.placed, True
            return self._fallback if first else ""
        if isinstance(value, list):
            # Even a list of numbers may be the answer's tokens.
            return [self.blank("", item) for item in value] if _leads_here(value) else []
        if isinstance(value, dict):
            return {
                name: self.blank(name, child)
                for name, child in value.items()
                if _leads_here(child) or (is_label(name) and name.strip(".,") not in self._words)
            }
        if isinstance(value, str):
            named = _NAMES_A_THING.search(key) and is_label(value) and value not in self._words
            return value if (named or value == self._query) and not self.is_in(value) else ""
        return 0 if type(value) in (int, float) and str(value) in self._words else value
