"""`gate diagnose`."""

import json
import sys
from typing import Annotated

import typer

from gate.cli.options import AsJson, Config
from gate.errors import SetupError

_FILE = "One JSON trace, an array of them or JSON Lines; gzip too. - is standard input."
_PACK = "The rules' thresholds: recommended, strict or reference. Default: the `pack` setting."


def diagnose(
    file: Annotated[str, typer.Argument(metavar="FILE", help=_FILE)],
    pack: Annotated[str | None, typer.Option(help=_PACK)] = None,
    policy: Annotated[str, typer.Option(help="The policy for traces that name none.")] = "default",
    as_json: AsJson = False,
    config: Config = None,
) -> None:
    """Say which part of the pipeline to fix, for each trace in a file. `answer` may be left out.

    Exits 0 whatever the diagnosis, and 2 on bad input.
    """
    import asyncio

    from gate.analysis.analyst import Analyst
    from gate.cli.cards import print_analysis
    from gate.intake import build_analysis_job, parse_json
    from gate.logs import configure_logs
    from gate.refusal import Refusal
    from gate.rows import read_rows
    from gate.settings import load_settings
    from gate.wiring import build_pipeline

    configure_logs(sys.stderr)
    settings = load_settings(config, pack=pack)
    if policy not in settings.policies:
        raise SetupError(f"--policy must be one of: {', '.join(settings.policies)}.")
    pipeline = build_pipeline(settings)
    analyst = Analyst(pipeline, settings)
    rows = bad = 0
    with asyncio.Runner() as runner:
        try:
            for row in read_rows(file, settings.max_body_bytes):
                rows += 1
                try:
                    job = build_analysis_job(parse_json(row.body, settings), settings, policy)
                except Refusal as refusal:
                    print(f"gate: {row.place}: {refusal.detail}", file=sys.stderr)
                    bad += 1
                    continue
                analysis = runner.run(analyst.analyze(job))
                if as_json:
                    print(json.dumps(analysis.model_dump(mode="json")), flush=True)
                else:
                    print_analysis(row.place, analysis)
        finally:
            runner.run(analyst.aclose())
            runner.run(pipeline.aclose())
    if not rows:
        raise SetupError("The input holds no traces.")
    raise typer.Exit(2 if bad else 0)
