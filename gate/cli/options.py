"""Options that several commands take."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gate.errors import SetupError

if TYPE_CHECKING:
    from gate.settings import Settings

FORMATS = "JSON, JSON Lines, CSV, TSV, xlsx or Parquet; gzip too. - is standard input."
_MAP = "Where a field is, such as answer=output.text or answer=Reply. May be repeated."

Config = Annotated[
    Path | None, typer.Option(help="The settings file. Default: GATE_CONFIG, else ./gate.toml.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]
Map = Annotated[list[str] | None, typer.Option("--map", metavar="FIELD=PATH", help=_MAP)]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="The sheet to read, in a workbook.")]


def settings_for_rows(
    config: Path | None, paths: list[str] | None, policy: str = "default", **flags: object
) -> "Settings":
    """The settings, with `--map` laid over their own map and `--policy` checked."""
    from gate.settings import load_settings
    from gate.shapes.settings import parse_map_flags

    settings = load_settings(config, **flags)
    if policy not in settings.policies:
        raise SetupError(f"--policy must be one of: {', '.join(settings.policies)}.")
    return settings.model_copy(update={"map": settings.map | parse_map_flags(paths)})
