"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

Config = Annotated[
    Path | None, typer.Option(help="The settings file. Default: GATE_CONFIG, else ./gate.toml.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]
