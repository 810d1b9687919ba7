"""Paths into JSON: `output.text`, `messages[-1].content`, `hits[].text`, `attributes["llm.output"]`."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

Step = str | int | None
"""A key, an index, or None for every item."""
_Slot = tuple[Any, str | int]

_BRACKETS = r"""\[(?:(?P<index>-?[0-9]{1,9})|(?P<json>"(?:[^"\\]|\\.)*")|'(?P<quoted>[^']*)'|)\]"""
_STEP = re.compile(rf"(?:^(?!\.)|(?<!^)\.)(?P<key>[^.\[\]]+)|{_BRACKETS}")
_KINDS = {dict: "an object", list: "an array", str: "a string", bool: "a boolean", type(None): "null"}


class PathError(LookupError):
    """A path leads nowhere. Its words name the path and the kind of value met, and never quote the data."""


def kind_of(value: object) -> str:
    """A value's JSON type, in words."""
    return _KINDS.get(type(value), "a number")


@dataclass(frozen=True)
class FieldPath:
    """A place in a JSON value. `a.b` also finds the one key `a.b`, as a flattened table names it."""

    text: str
    steps: tuple[Step, ...]

    @classmethod
    def parse(cls, text: str) -> Self:
        """Raises ValueError, which says where the path goes wrong."""
        text = text.strip()
        steps: list[Step] = []
        at = 0
        while at < len(text) or not steps:
            if not (found := _STEP.match(text, at)):
                raise ValueError(
                    f"`{text}` is not a path, from character {at + 1}. "
                    'Paths look like output.text, choices[0].text, hits[].text or log["a key"]'
                )
            steps.append(_step(found))
            at = found.end()
        return cls(text, tuple(steps))

    def __str__(self) -> str:
        return self.text

    def get(self, data: object) -> Any:
        """The value there; with `[]`, one flat list. A null on the way is null. Raises PathError."""
        values = [node[key] for node, key in self._slots([data], 0, 0, "")]
        return values if None in self.steps else next(iter(values), None)

    def find(self, data: object, default: object = None) -> Any:
        """Like `get`, with a default in place of the error."""
        try:
            return self.get(data)
        except PathError:
            return default

    def set(self, data: object, value: object) -> None:
        """Replaces, in place, each value that `get` finds. It adds no key. Raises PathError."""
        for node, key in list(self._slots([data], 0, 0, "")):
            node[key] = value

    def root(self, data: dict[str, Any]) -> str | None:
        """The key of `data` that the path starts at, if it has one."""
        return next((key for key, _ in self.keys() if key in data), None)

    def keys(self, start: int = 0) -> list[tuple[str, int]]:
        """Each key that the steps from `start` could spell, the longest first, with the step after it."""
        spelled: list[tuple[str, int]] = []
        for after, step in enumerate(self.steps[start:], start + 1):
            if not isinstance(step, str):
                break
            spelled.insert(0, (f"{spelled[0][0]}.{step}" if spelled else step, after))
        return spelled

    def _slots(self, holder: Any, key: str | int, at: int, walked: str) -> Iterator[_Slot]:
        node = holder[key]
        if at == len(self.steps):
            yield holder, key
        elif node is not None:
            for inner, after in self._choices(node, at, f"`{walked}`" if walked else "the record"):
                place = f"{walked}[{inner}]" if isinstance(inner, int) else f"{walked}.{inner}".lstrip(".")
                yield from self._slots(node, inner, after, place)

    def _choices(self, node: object, at: int, where: str) -> list[tuple[str | int, int]]:
        step = self.steps[at]
        if isinstance(step, str) and isinstance(node, dict):
            for key, after in self.keys(at):
                if key in node:
                    return [(key, after)]
            cause = f"has no `{step}`"
        elif isinstance(node, list) and (not isinstance(step, str) or step.isdecimal()):
            if step is None:
                return [(index, at + 1) for index in range(len(node))]
            if -len(node) <= int(step) < len(node):
                return [(int(step), at + 1)]
            cause = f"is an array of {len(node)}"
        else:
            cause = f"is {kind_of(node)}, not {'an object' if isinstance(step, str) else 'an array'}"
        raise PathError(f"Nothing is at `{self.text}`: {where} {cause}.")


def _step(found: re.Match[str]) -> Step:
    if found["index"]:
        return int(found["index"])
    if found["json"]:
        return str(json.loads(found["json"]))
    return found["key"] or found["quoted"]
