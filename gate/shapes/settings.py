"""The `map` setting: where users' own records keep each field. `gate.settings.Settings` inherits it."""

import difflib
from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated

from pydantic import BaseModel, Field, PlainSerializer, PlainValidator
from pydantic_core import PydanticCustomError

from gate.errors import SetupError
from gate.shapes.names import MAPPABLE, NAME_KINDS, Kind
from gate.shapes.paths import FieldPath

FieldMap = Mapping[str, FieldPath]


def read_map(table: object) -> dict[str, FieldPath]:
    """A table of paths by field. Raises ValueError, which names the entry at fault."""
    if not isinstance(table, dict):
        raise ValueError('Expected a table such as {answer = "output.text"}')
    return {field: _path(field, path) for field, path in _entries(table, "")}


def parse_map_flags(flags: Iterable[str] | None) -> dict[str, FieldPath]:
    """Repeated `--map field=path`, to lay over `settings.map`. Raises SetupError."""
    paths: dict[str, FieldPath] = {}
    for flag in flags or ():
        field, equals, text = (part.strip() for part in flag.partition("="))
        if not equals:
            raise SetupError(f"--map {flag}: Expected FIELD=PATH, such as answer=output.text.")
        try:
            path = _path(field, text)
        except ValueError as error:
            raise SetupError(f"--map: {error}.") from None
        if paths.setdefault(field, path) != path:
            raise SetupError(f"--map gives two paths for `{field}`: `{paths[field]}` and `{path}`.")
    return paths


def field_kinds(paths: FieldMap) -> dict[str, Kind]:
    """What each top-level name holds: the known names, and those that this map starts at."""
    kinds = dict(NAME_KINDS)
    for field, path in paths.items():
        if not field.startswith("passage."):
            for key, after in path.keys():  # noqa: SIM118
                rest = path.steps[after:]
                kinds[key] = MAPPABLE[field] if not rest else "object" if isinstance(rest[0], str) else "list"
    return kinds


def _entries(table: dict[str, object], prefix: str) -> Iterator[tuple[str, object]]:
    # TOML reads `passage.text = "body"` as a table.
    for key, value in table.items():
        yield from _entries(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]


def _path(field: str, path: object) -> FieldPath:
    if field not in MAPPABLE:
        close = difflib.get_close_matches(field.lower(), MAPPABLE, n=1)
        hint = f"The nearest is `{close[0]}`" if close else f"The fields are: {', '.join(MAPPABLE)}"
        raise ValueError(f"`{field}` is not a field that can be mapped. {hint}")
    if not isinstance(path, str | FieldPath) or not str(path).strip():
        raise ValueError(f"`{field}` needs a path, such as output.text")
    return FieldPath.parse(str(path))


def _validated(table: object) -> dict[str, FieldPath]:
    try:
        return read_map(table)
    except ValueError as error:
        raise PydanticCustomError("map", "{cause}", {"cause": str(error)}) from None


MapSetting = Annotated[
    dict[str, FieldPath],
    PlainValidator(_validated),
    PlainSerializer(lambda paths: {field: str(path) for field, path in paths.items()}),
]


class ShapeSettings(BaseModel):
    """How records of no known shape are read."""

    map: MapSetting = Field(default_factory=dict)
    """A path for each field that is not under one of its known names."""
