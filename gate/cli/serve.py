"""`gate serve`."""

from typing import Annotated

import typer

from gate.cli.options import Config


def serve(
    host: Annotated[
        str | None, typer.Option(help="Loopback, unless there are tokens. Default: 127.0.0.1.")
    ] = None,
    port: Annotated[int | None, typer.Option(help="Default: 8000. 0 picks a free one.")] = None,
    workers: Annotated[int | None, typer.Option(help="Serving processes. Default: 1.")] = None,
    config: Config = None,
) -> None:
    """Serve the HTTP API, and record every decision."""
    from gate.http import server
    from gate.settings import load_settings

    server.serve(load_settings(config, host=host, port=port, workers=workers))
