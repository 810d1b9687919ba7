"""The one step that turns a record of any known or mapped shape into a request of ours."""

import difflib
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from gate.refusal import disagreement, invalid_field
from gate.shapes.messages import as_text, as_turns, blocks_text, is_turn, unwrap
from gate.shapes.names import DEEPEVAL_EVIDENCE, NAME_KINDS, OTHER_NAMES, PASSAGE_IDS, ROW_FIELDS
from gate.shapes.passages import is_native, read_passage, split_joined
from gate.shapes.paths import PathError
from gate.shapes.settings import FieldMap
from rules.trace import Trace

_OURS = frozenset(Trace.model_fields)
_CORE = ("query", "answer", "passages")
_FOREIGN = frozenset({"init_parameters"}.union(*(OTHER_NAMES[name] for name in (*_CORE, "history"))))
# Words that logs use for all sorts of things.
_VAGUE = frozenset({"input", "context", "documents"})
_WRITTEN_LIST = re.compile(r"""\s*\[\s*(?:["'{\[\]]|\w+\()""")


@dataclass(frozen=True)
class Normalised:
    """A request in our shape, not yet validated. Fields that were not read are still in it."""

    data: dict[str, Any]
    origins: dict[str, str] = field(default_factory=dict)
    """The path that a field came from, where that is not its own name."""
    displaced: list[str] = field(default_factory=list)
    """Fields of ours that the record had, and the map overrode."""

    def theirs(self, path: str) -> str:
        """The user's own name for a place such as `passages[2].text`."""
        if path in self.origins:
            return self.origins[path]
        top = re.split(r"[.\[]", path, maxsplit=1)[0]
        origin, rest = self.origins.get(top, top), path[len(top) :]
        if origin.count("[]") == 1 and (index := re.match(r"\[\d*\]", rest)):
            return origin.replace("[]", index[0]) + rest[index.end() :]
        return origin + rest


def normalise(data: dict[str, Any], paths: FieldMap, most_passages: int | None = None) -> Normalised:
    """Leaves `data` as it is. Raises Refusal. A list of over `most_passages` is left unread."""
    if not paths and _FOREIGN.isdisjoint(data) and _is_plain(data):
        return Normalised(data)
    return _Reading(data, paths, most_passages).result()


def row_field(data: dict[str, Any], name: str, paths: FieldMap) -> list[tuple[str, Any]]:
    """Each place where a row gives one of `ROW_FIELDS`, with the value there. A mapped one stands alone."""
    if name in paths and (value := paths[name].find(data, ...)) is not ...:
        return [(str(paths[name]), value)]
    return [(key, data[key]) for key in (name, *OTHER_NAMES.get(name, ())) if data.get(key) is not None]


def has_answer(data: dict[str, Any], paths: FieldMap) -> bool:
    """Whether a row has an answer under any name."""
    if "answer" in paths and paths["answer"].find(data) is not None:
        return True
    return "answer" in data or any(as_text(data.get(key)) is not None for key in OTHER_NAMES["answer"])


def _is_plain(data: dict[str, Any]) -> bool:
    passages, history = data.get("passages"), data.get("history")
    return (
        (not isinstance(history, list) or all(map(is_turn, history)))
        and not any(isinstance(data.get(name), dict) for name in ("query", "answer"))
        and (not isinstance(passages, list) or all(map(is_native, passages)))
    )


class _Reading:
    def __init__(self, data: dict[str, Any], paths: FieldMap, most_passages: int | None) -> None:
        self._record = data
        self._paths = paths
        self._most = most_passages
        self._passage_paths = {
            name.removeprefix("passage."): path for name, path in paths.items() if name.startswith("passage.")
        }
        fields, self._prefix = (data, "") if "answer" in data or "passages" in data else unwrap(data)
        self._out = Normalised(dict(fields))
        self._native = "passages" in data
        self._ideal_context = not DEEPEVAL_EVIDENCE.isdisjoint(fields)
        self._passage_origins: dict[str, list[dict[str, str]]] = {}

    def result(self) -> Normalised:
        mapped, missing = self._take_mapped()
        readers: dict[str, Callable[[Any, str], Any]] = {
            "query": self._text,
            "answer": self._text,
            "passages": self._passages,
            "history": lambda value, _: as_turns(value),
        }
        for name, read in readers.items():
            if name in mapped:
                value = read(mapped[name], str(self._paths[name]))
                mapped[name] = mapped[name] if value is None else value
            else:
                self._choose(name, read)
        for name, error in missing.items():
            if name not in self._out.data or not mapped.keys().isdisjoint(_CORE) or self._is_near(name):
                raise invalid_field(name, str(error))
        for name, value in mapped.items():
            self._put(name, value)
        self._name_passages()
        return self._out

    def _take_mapped(self) -> tuple[dict[str, Any], dict[str, PathError]]:
        mapped, missing = {}, {}
        for name, path in self._paths.items():
            if name.startswith("passage.") or name in ROW_FIELDS:
                continue
            try:
                mapped[name] = path.get(self._record)
            except PathError as error:
                # A request with no field but ours is not what the map was written for.
                if name in _CORE and not self._record.keys() <= _OURS:
                    missing[name] = error
                continue
            # What the map reads is not read again under another name: an answer is never its own evidence.
            root = path.root(self._record)
            if root and (root not in ("metadata", "generator") or len(path.steps) == 1):
                self._out.data.pop(root, None)
        return mapped, missing

    def _is_near(self, name: str) -> bool:
        """Whether the record is what a missing path was meant for. Then its `answer` may be the reference."""
        path = self._paths[name]
        unknown = [key for key in islice(self._record, 200) if key not in NAME_KINDS]
        typos = (difflib.get_close_matches(key, unknown, n=1, cutoff=0.8) for key, _ in path.keys())  # noqa: SIM118
        return path.root(self._record) is not None or any(typos)

    def _put(self, name: str, value: object) -> None:
        data = self._out.data
        self._out.origins[name] = str(self._paths[name])
        if name.startswith("generator."):
            generator = data.get("generator")
            kept = generator if isinstance(generator, dict) else {}
            data["generator"] = kept | {name.removeprefix("generator."): value}
            return
        if name in data:
            self._out.displaced.append(name)
        data[name] = value

    def _choose(self, name: str, read: Callable[[Any, str], Any]) -> None:
        data = self._out.data
        keys = [key for key in (name, *OTHER_NAMES[name]) if key in data and not self._is_barred(key)]
        values = {key: read(data[key], self._prefix + key) for key in keys}
        usable = [key for key in keys if values[key] is not None]
        if data.get(name) is not None and name not in usable:
            return
        for other in usable[1:]:
            if _gist(values[other]) != _gist(values[usable[0]]):
                raise disagreement(self._prefix + usable[0], self._prefix + other, name)
        if not usable and name in data:
            return
        # With nothing usable, a value of the wrong type is passed on to be refused, and else a null.
        wrong = [key for key in keys if self._is_meant(key, name)]
        nulls = [
            key for key in keys if data[key] is None and not (self._native and key in ("data", "result"))
        ]
        if key := next(iter(usable or wrong or nulls), None):
            given = data.pop(key) if key != name else data[key]
            data[name] = values[key] if usable else given
            self._out.origins[name] = self._prefix + key

    def _is_barred(self, key: str) -> bool:
        if key == "context":
            return self._ideal_context or (self._native and isinstance(self._out.data[key], str))
        return key == "chat_history" and self._native

    def _is_meant(self, key: str, name: str) -> bool:
        value = self._out.data[key]
        if value is None or self._native or name == "history":
            return False
        return key not in _VAGUE or (name == "passages" and isinstance(value, list | str))

    def _text(self, value: object, place: str) -> str | None:
        if not isinstance(value, list) or place not in map(str, self._paths.values()):
            return as_text(value)
        # `parts[].text` gives several texts, and every one of them is checked.
        return "\n\n".join(value) if all(isinstance(part, str) for part in value) else blocks_text(value)

    def _passages(self, value: object, place: str) -> list[Any] | None:
        chosen = place == str(self._paths.get("passages"))
        if isinstance(value, str) and not _WRITTEN_LIST.match(value):
            if place in DEEPEVAL_EVIDENCE and not self._native:
                value = split_joined(value)
            elif chosen or place == "context":
                value = [value]
        if not isinstance(value, list):
            return None
        if self._most is not None and len(value) > self._most:
            return None if self._native and place != "passages" else value
        ours = place == "passages"
        read = [
            read_passage(item, _item_place(place, index), self._passage_paths, ours=ours)
            for index, item in enumerate(value)
        ]
        passages = [passage for passage, _ in read]
        self._passage_origins[place] = [origins for _, origins in read]
        readable = all(isinstance(one, str) or (isinstance(one, dict) and "text" in one) for one in passages)
        return passages if readable or ours or chosen or not self._has_rival(place) else None

    def _has_rival(self, place: str) -> bool:
        names = ("passages", *OTHER_NAMES["passages"])
        rivals = (key for key in names if self._prefix + key != place and not self._is_absent(key))
        return self._native or any(rivals)

    def _is_absent(self, key: str) -> bool:
        return not isinstance(self._out.data.get(key), list) or self._is_barred(key)

    def _name_passages(self) -> None:
        data, origins = self._out.data, self._out.origins
        place = origins.get("passages", "passages")
        for index, found in enumerate(self._passage_origins.get(place, ())):
            for name, at in found.items():
                origins[f"passages[{index}].{name}"] = _item_place(place, index) + at
        ids, passages = data.get(PASSAGE_IDS), data.get("passages")
        if not ids or place == "passages" or place not in self._passage_origins or not passages:
            return
        if not isinstance(ids, list) or len(ids) != len(passages):
            detail = f"Expected an array of {len(passages)} ids, one for each of `{place}`."
            raise invalid_field(PASSAGE_IDS, detail)
        for index, id in enumerate(data.pop(PASSAGE_IDS)):
            if isinstance(passages[index], str):
                passages[index] = {"id": id, "text": passages[index]}
                origins[f"passages[{index}].id"] = f"{PASSAGE_IDS}[{index}]"
            elif isinstance(passages[index], dict):
                passages[index] = {"id": id} | passages[index]


def _item_place(place: str, index: int) -> str:
    return place.replace("[]", f"[{index}]") if place.count("[]") == 1 else f"{place}[{index}]"


def _gist(value: object) -> object:
    """What two fields must share to agree: a passage's id or score may be in only one of them."""
    if not isinstance(value, list):
        return value
    return [one.get("text", one) if isinstance(one, dict) else one for one in value]
