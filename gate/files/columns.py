"""The names that tell a header from a title, and a row from what wraps it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from gate.shapes.names import MAPPABLE, OTHER_NAMES, Kind
from gate.shapes.settings import FieldMap, field_kinds

MOST_TITLE_ROWS = 50
_LONGEST_NAME = 200
_CORE = ("query", "answer", "passages")
_NUMBERED = re.compile(r"(?P<stem>\D+?)(?P<number>\d{0,4})(?P<part>|text|content|id|score|source)")
_LABEL_NAMES = ("id", "grounded", "expected_decision", "note", "reviewer")


def squash(name: str) -> str:
    """The same for `Final Answer`, `final_answer` and `finalAnswer`."""
    return re.sub(r"[\W_]+", "", name).casefold()


@dataclass(frozen=True)
class Numbered:
    """A column such as `passage_2` or `context_2_score`."""

    name: str
    """Of the list that it belongs to."""
    number: int
    part: str


class Columns:
    """Those of cases: every known shape's names, and the map's."""

    needed = "an `answer` or a `passages` column"
    short_rows = False
    """Whether a row may end before the header does."""

    def __init__(self, paths: FieldMap) -> None:
        self.paths = paths
        self.kinds = self._kinds()
        self._spellings = {squash(name): name for name in reversed(self.kinds)} | {
            squash(name): name for field in paths for name in self.mapped(field)
        }
        lists = [name for name in reversed(self.names_of("passages")) if name in self.kinds]
        self._stems = {squash(name).removesuffix("s"): name for name in lists}
        if lists:
            self._stems = {"chunk": "passages", "doc": "passages"} | self._stems

    def mapped(self, field: str) -> list[str]:
        """The columns that the map may read a field from."""
        keys = self.paths[field].keys() if field in self.paths else ()
        return [key for key, _ in keys if key in self.kinds]

    def names_of(self, field: str) -> list[str]:
        """Every column that can hold a field."""
        return [*self.mapped(field), field, *OTHER_NAMES.get(field, ())]

    def name(self, cell: object) -> str:
        """A header cell as a field's name: a known one in its own spelling, any other in snake case."""
        text = "" if cell is None or isinstance(cell, Exception) else str(cell).strip("\ufeff \t\n\xa0")
        if re.fullmatch(r"unnamed: \d+|__index_level_\d+__", text, re.IGNORECASE):
            return ""
        return self._spellings.get(squash(text)) or re.sub(r"[\s-]+", "_", text.lower())

    def numbered(self, name: str) -> Numbered | None:
        """Which passage a column is part of, if any. `passage` with no number is the first."""
        found = None if name in self.kinds else _NUMBERED.fullmatch(squash(name))
        if not found or not (whole := self._stems.get(found["stem"].removesuffix("s"))):
            return None
        part = "text" if found["part"] in ("", "content") else found["part"]
        return Numbered(whole, int(found["number"] or 1), part)

    def header_score(self, cells: Iterable[object]) -> int:
        """How many known names a row has, or 0 if it lacks those that are needed."""
        names = {self.name(cell) for cell in cells if isinstance(cell, str) and len(cell) <= _LONGEST_NAME}
        known = (names & self.kinds.keys()) | {found.name for found in map(self.numbered, names) if found}
        return len(known) if self._suffice(known) else 0

    def is_row(self, value: object) -> bool:
        """Whether a JSON value is plainly a row. A wrapper may have a `result` or a `query` of its own."""
        if not isinstance(value, dict):
            return False
        if not value.keys().isdisjoint(("answer", "passages", "grounded", "decision")):
            return True
        given = {name for name, one in value.items() if not (name == "data" and isinstance(one, list))}
        return (
            self._is_mapped(value)
            or sum(not given.isdisjoint(OTHER_NAMES[one]) or one in given for one in _CORE) > 1
        )

    def _is_mapped(self, value: dict[str, Any]) -> bool:
        fields = self.paths.keys() & {"answer", "passages", "grounded"}
        return any(self.paths[field].find(value) is not None for field in fields)

    def _kinds(self) -> dict[str, Kind]:
        parts: dict[str, Kind] = {
            name: kind for name, kind in MAPPABLE.items() if name.startswith("generator.")
        }
        return field_kinds(self.paths) | parts

    def _suffice(self, names: set[str]) -> bool:
        return not names.isdisjoint((*self.names_of("answer"), *self.names_of("passages")))


class LabelColumns(Columns):
    """Those of a sheet of labels. Its other columns are only there to be read by people."""

    needed = "`id` and `grounded`"
    short_rows = True

    def _kinds(self) -> dict[str, Kind]:
        own = {field: path for field, path in self.paths.items() if field in _LABEL_NAMES}
        mapped = {key: field_kinds(own)[key] for path in own.values() for key, _ in path.keys()}  # noqa: SIM118
        known: dict[str, Kind] = dict.fromkeys((*_LABEL_NAMES, *OTHER_NAMES["grounded"]), "text")
        return known | mapped

    def _suffice(self, names: set[str]) -> bool:
        return all(not names.isdisjoint(self.names_of(field)) for field in ("id", "grounded"))
