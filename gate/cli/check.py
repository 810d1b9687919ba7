"""`gate check`."""

import sys
from functools import partial
from typing import Annotated

import typer

from gate.cli.options import FORMATS, AsJson, Config, Map, Sheet, settings_for_rows
from gate.errors import SetupError

_FILE = f"Requests, as {FORMATS}"


def check(
    file: Annotated[str, typer.Argument(metavar="FILE", help=_FILE)],
    policy: Annotated[str, typer.Option(help="The policy for requests that name none.")] = "default",
    paths: Map = None,
    sheet: Sheet = None,
    as_json: AsJson = False,
    config: Config = None,
) -> None:
    """Decide the requests in a file, with no server and no record.

    Exits 0 if all are released, 1 if some are withheld, 2 on bad input.
    """
    from gate.analysis.analyst import Analyst
    from gate.cli.cards import print_card, print_totals
    from gate.cli.deciding import decide_rows
    from gate.files.walk import Source
    from gate.intake import build_job
    from gate.logs import configure_logs
    from gate.pipeline import Job
    from rules.decision import Decision

    async def decide(analyst: Analyst, job: Job) -> Decision:
        return (await analyst.decide(job)).decision

    configure_logs(sys.stderr)
    settings = settings_for_rows(config, paths, policy)
    build = partial(build_job, settings=settings, default_policy=policy)
    totals = decide_rows(Source(file, sheet), settings, build, decide, None if as_json else print_card)
    if not totals:
        raise SetupError("The input holds no requests.")
    if not as_json and totals.total() > 1:
        print_totals(totals)
    raise typer.Exit(2 if totals["bad"] else int(totals["release"] < totals.total()))
