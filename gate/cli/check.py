"""`gate check`."""

import json
import sys
from collections import Counter
from typing import Annotated

import typer

from gate.cli.options import AsJson, Config
from gate.errors import SetupError

_FILE = "One JSON request, an array of them or JSON Lines; gzip too. - is standard input."


def check(
    file: Annotated[str, typer.Argument(metavar="FILE", help=_FILE)],
    policy: Annotated[str, typer.Option(help="The policy for requests that name none.")] = "default",
    as_json: AsJson = False,
    config: Config = None,
) -> None:
    """Decide the requests in a file, with no server and no record.

    Exits 0 if all are released, 1 if some are withheld, 2 on bad input.
    """
    import asyncio

    from gate.cli.cards import print_card, print_totals
    from gate.intake import build_job, parse_json
    from gate.logs import configure_logs
    from gate.refusal import Refusal
    from gate.rows import read_rows
    from gate.settings import load_settings
    from gate.wiring import build_pipeline

    configure_logs(sys.stderr)
    settings = load_settings(config)
    if policy not in settings.policies:
        raise SetupError(f"--policy must be one of: {', '.join(settings.policies)}.")
    pipeline = build_pipeline(settings)
    totals: Counter[str] = Counter()
    with asyncio.Runner() as runner:
        try:
            for row in read_rows(file, settings.max_body_bytes):
                try:
                    job = build_job(parse_json(row.body, settings), settings, policy)
                except Refusal as refusal:
                    print(f"gate: {row.place}: {refusal.detail}", file=sys.stderr)
                    totals["bad"] += 1
                    continue
                decision = runner.run(pipeline.run(job)).decision
                totals[decision.decision] += 1
                if as_json:
                    # ASCII escapes keep control characters from a terminal, and suit any locale.
                    print(json.dumps(decision.model_dump(mode="json")), flush=True)
                else:
                    print_card(row.place, decision)
        finally:
            runner.run(pipeline.aclose())
    if not totals:
        raise SetupError("The input holds no requests.")
    if not as_json and totals.total() > 1:
        print_totals(totals)
    raise typer.Exit(2 if totals["bad"] else int(totals["release"] < totals.total()))
