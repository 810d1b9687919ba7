"""`gate drain`."""

from pathlib import Path
from typing import Annotated

import typer

from gate.cli.options import AsJson, Config


def drain(
    timeout: Annotated[float, typer.Option(min=0, help="Give up after this many seconds.")] = 60,
    data_dir: Annotated[
        Path | None, typer.Option(help="The gate's data folder. Default: its setting.")
    ] = None,
    as_json: AsJson = False,
    config: Config = None,
) -> None:
    """Replay the spool into Redis, with or without a running gate.

    Exits 0 once it is empty, 1 if decisions are left in the folder, or 2 on bad usage.
    """
    import asyncio
    import json
    from dataclasses import asdict

    from gate.settings import load_settings
    from gate.spool import drain as draining

    done = asyncio.run(draining.drain(load_settings(config, data_dir=data_dir), timeout))
    if as_json:
        print(json.dumps(asdict(done)))
    else:
        print(f"Replayed: {done.replayed}. Left: {done.left}. Damaged: {done.damaged}.")
    if done.error:
        typer.echo(
            f"gate: Redis is away or refuses ({done.error}). Keep the folder, and try again.", err=True
        )
    if done.other_prefixes:
        typer.echo(f"gate: {done.other_prefixes} more were spooled under another `redis_prefix`.", err=True)
    raise typer.Exit(bool(done.left or done.other_prefixes))
