"""`gate diagnose`."""

import sys
from functools import partial
from typing import Annotated

import typer

from gate.cli.options import FORMATS, AsJson, Config, Map, Sheet, settings_for_rows
from gate.errors import SetupError

_FILE = f"Traces, as {FORMATS}"
_PACK = "The rules' thresholds: recommended, strict or reference. Default: the `pack` setting."


def diagnose(
    file: Annotated[str, typer.Argument(metavar="FILE", help=_FILE)],
    pack: Annotated[str | None, typer.Option(help=_PACK)] = None,
    policy: Annotated[str, typer.Option(help="The policy for traces that name none.")] = "default",
    paths: Map = None,
    sheet: Sheet = None,
    as_json: AsJson = False,
    config: Config = None,
) -> None:
    """Say which part of the pipeline to fix, for each trace in a file. `answer` may be left out.

    Exits 0 whatever the diagnosis, and 2 on bad input.
    """
    from gate.analysis.analyst import Analyst
    from gate.cli.cards import print_analysis
    from gate.cli.deciding import decide_rows
    from gate.files.walk import Source
    from gate.intake import build_analysis_job
    from gate.logs import configure_logs

    configure_logs(sys.stderr)
    settings = settings_for_rows(config, paths, policy, pack=pack)
    build = partial(build_analysis_job, settings=settings, default_policy=policy)
    show = None if as_json else print_analysis
    totals = decide_rows(Source(file, sheet), settings, build, Analyst.analyze, show)
    if not totals:
        raise SetupError("The input holds no traces.")
    raise typer.Exit(2 if totals["bad"] else 0)
