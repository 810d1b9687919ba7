"""A table's header, which turns each row's cells into a record."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

from gate.files.cells import as_list, as_number, as_object, as_text, is_blank
from gate.files.columns import Columns, Numbered
from gate.files.row import Record, Unreadable
from gate.refusal import Refusal, invalid_field

_NESTED = ("generator", "metadata")
_NEVER_READ = ("reference", "ground_truth", "expected_output")


class Header:
    """Raises Unreadable if two columns would be read as the same thing."""

    def __init__(self, record: Record, columns: Columns, *, decimal_comma: bool) -> None:
        self._columns = columns
        self._decimal_comma = decimal_comma
        self._mapped = {name for field in columns.paths for name in columns.mapped(field)}
        self.names = [columns.name(cell) for cell in record.cells]
        numbered = {name: found for name in self.names if (found := columns.numbered(name))}
        # `document_id` is part of a passage only if there is a `document` that holds its text.
        self._numbered = {
            name: one
            for name, one in numbered.items()
            if Numbered(one.name, one.number, "text") in numbered.values()
        }
        self._refuse_repeats(record.number)
        self._readers = {name: self._reader(name) for name in self.names}

    def read(self, cells: list[Any]) -> dict[str, Any]:
        """Raises Refusal. A column with no name, such as pandas's index, is left out."""
        data: dict[str, Any] = {}
        lists: dict[str, dict[int, dict[str, Any]]] = defaultdict(dict)
        for index, name in enumerate(self.names):
            if not name:
                continue
            value = self._value(name, cells[index] if index < len(cells) else None)
            holder, _, key = name.partition(".")
            if found := self._numbered.get(name):
                lists[found.name].setdefault(found.number, {})[found.part] = value
            elif key and holder in _NESTED and holder not in self.names and name not in self._mapped:
                data.setdefault(holder, {})[key] = value
            else:
                data.setdefault(name, value)
        return data | {name: _passages(parts) for name, parts in lists.items()}

    def _value(self, name: str, cell: object) -> Any:
        reader = self._readers[name]
        if reader is None:
            return None if isinstance(cell, Refusal) or is_blank(cell) else _unread(cell)
        if isinstance(cell, Refusal):
            raise invalid_field(name, cell.detail)
        try:
            return None if is_blank(cell) else reader(cell)
        except ValueError as error:
            raise invalid_field(name, str(error)) from None

    def _reader(self, name: str) -> Callable[[object], Any] | None:
        """None for a column that the gate does not read, where no cell can be at fault."""
        kind = self._columns.kinds.get(name)
        if found := self._numbered.get(name):
            kind = "number" if found.part == "score" else "text"
        if kind is None or (name.startswith(_NEVER_READ) and name not in self._mapped):
            return None
        if kind == "number":
            return partial(as_number, whole=not found, decimal_comma=self._decimal_comma)
        if kind == "list":
            return partial(self._list, name)
        return as_object if kind == "object" else as_text

    def _list(self, name: str, cell: object) -> Any:
        found = as_list(cell)
        # Whether a `context` of plain text is evidence depends on the other fields.
        if not isinstance(found, str) or name == "context":
            return found
        return [{"role": "user", "content": found} if name in self._columns.names_of("history") else found]

    def _refuse_repeats(self, number: int) -> None:
        seen: dict[object, str] = {one.name: name for name, one in self._numbered.items()}
        for name in self.names:
            meaning = self._numbered.get(name, name)
            if meaning in seen and (name in self._columns.kinds or name in self._numbered):
                both = (
                    f"named `{name}`"
                    if seen[meaning] == name
                    else f"for one thing, `{seen[meaning]}` and `{name}`"
                )
                raise Unreadable(f"{f'row {number}' if number else 'it'} has two columns {both}. Keep one.")
            seen[meaning] = name


def _unread(cell: object) -> object:
    return cell if isinstance(cell, bool | int | float) else as_text(cell)


def _passages(parts: dict[int, dict[str, Any]]) -> list[Any]:
    """After a blank one, a passage keeps its number as its id, since the answer may cite it by that."""
    passages: list[Any] = []
    for position, number in enumerate(sorted(parts), 1):
        given = {part: value for part, value in parts[number].items() if value is not None}
        if "text" in given:
            if position != len(passages) + 1:
                given.setdefault("id", str(position))
            passages.append(given if len(given) > 1 else given["text"])
    return passages
