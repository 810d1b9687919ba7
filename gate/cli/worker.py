"""`gate worker` and `gate set-aside`."""

from typing import Annotated

import typer

from gate.cli.options import AsJson, Config
from gate.errors import SetupError


def worker(
    host: Annotated[str | None, typer.Option(help="For probes and metrics. Default: 127.0.0.1.")] = None,
    port: Annotated[int | None, typer.Option(help="Default: 8001. 0 picks a free one.")] = None,
    config: Config = None,
) -> None:
    """Decide queued shadow requests, on any machine that reaches the gate's Redis."""
    from gate.http import server
    from gate.settings import load_settings

    server.work(load_settings(config, worker_host=host, worker_port=port))


def set_aside(
    ids: Annotated[list[str] | None, typer.Argument(help="Only these requests. Default: all.")] = None,
    retry: Annotated[bool, typer.Option("--retry", help="Queue them again.")] = False,
    drop: Annotated[bool, typer.Option("--drop", help="Erase them.")] = False,
    as_json: AsJson = False,
    config: Config = None,
) -> None:
    """List, retry or drop the shadow requests that kept failing. Exits 1 if a retry found no room."""
    import asyncio
    import json

    from gate.settings import load_settings
    from gate.shadow.set_aside import handle

    if retry and drop:
        raise SetupError("Give --retry or --drop, not both.")
    handled = asyncio.run(handle(load_settings(config), ids or [], retry=retry, drop=drop))
    for found, status in handled:
        if as_json:
            print(json.dumps(found.model_dump(mode="json") | {"status": status}))
        else:
            print(f"{found.id}  {status}  {found.cause}  expires {found.expires_at:%Y-%m-%d %H:%M} UTC")
    if not handled and not as_json:
        print("No shadow request is set aside.")
    if retry and any(status == "set_aside" for _, status in handled):
        typer.echo("gate: The queue is full, so some stay set aside. Try again later.", err=True)
        raise typer.Exit(1)
