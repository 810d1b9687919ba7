"""`gate report`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from gate.cli.options import FORMATS, AsJson, Config, Map, Sheet, settings_for_rows
from gate.cli.outputs import check_outputs, write

_FILE = f"Requests, or what `gate check --json` printed, as {FORMATS} Default: the stored decisions."
_SINCE = "From this time: ISO 8601, in UTC unless it has an offset, or a span back from now such as 7d."
_BY = "Break the figures down by policy, prompt_version, hour, day, week or month."


def report(
    file: Annotated[str | None, typer.Argument(metavar="[FILE]", help=_FILE)] = None,
    policy: Annotated[str | None, typer.Option(help="Only answers under this policy.")] = None,
    prompt_version: Annotated[str | None, typer.Option(help="Only this generator.prompt_version.")] = None,
    since: Annotated[str | None, typer.Option(metavar="TIME", help=_SINCE)] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Before this time.")] = None,
    by: Annotated[str | None, typer.Option(help=_BY)] = None,
    html: Annotated[Path | None, typer.Option(help="Write a self-contained page here.")] = None,
    paths: Map = None,
    sheet: Sheet = None,
    as_json: AsJson = False,
    config: Config = None,
) -> None:
    """Sum up traffic: what fails, why, and what to fix first.

    Exits 0, or 2 on bad input.
    """
    import asyncio

    from gate.files.walk import Source
    from gate.logs import configure_logs
    from gate.reporting.files import report_on_file
    from gate.reporting.model import Report
    from gate.reporting.page import render_page
    from gate.reporting.scope import Scope, parse_moment
    from gate.reporting.stored import report_on_store
    from gate.reporting.terminal import print_report
    from gate.wiring import open_store

    configure_logs(sys.stderr)
    scope = Scope(policy, prompt_version, parse_moment("--since", since), parse_moment("--until", until), by)
    check_outputs([html] if html else [], [file, config])
    settings = settings_for_rows(config, paths)

    async def gather() -> Report:
        if file is not None:
            return await report_on_file(Source(file, sheet), settings, scope)
        async with open_store(settings) as store:
            return await report_on_store(store, scope)

    found = asyncio.run(gather())
    # The file comes first, so that a closed pipe cannot cost it.
    try:
        if html:
            write(html, [render_page(found)])
    finally:
        if as_json:
            print(json.dumps(found.model_dump(mode="json")), flush=True)
        else:
            print_report(found)
    raise typer.Exit(2 if found.bad_rows else 0)
