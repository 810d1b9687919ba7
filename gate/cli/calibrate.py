"""`gate calibrate`."""

import json
import sys
from contextlib import AsyncExitStack
from typing import Annotated

import typer

from gate.cli.options import FORMATS, AsJson, Config, Map, Sheet, settings_for_rows
from gate.errors import SetupError

_FILE = f"Requests with `grounded`, as {FORMATS} Default: the labelled audit sample."
_SINCE = "Only decisions from this time: ISO 8601, or a span back from now such as 7d."
# Far below any rate that labels could show, and within what the binomial functions can count to.
_LEAST_TARGET = 1e-6


def calibrate(
    file: Annotated[str | None, typer.Argument(metavar="[FILE]", help=_FILE)] = None,
    target: Annotated[float, typer.Option(help="The highest false-release rate to allow.")] = 0.02,
    confidence: Annotated[float, typer.Option(help="How sure the certificate is.")] = 0.95,
    policy: Annotated[str, typer.Option(help="The policy whose threshold is sought.")] = "default",
    since: Annotated[str | None, typer.Option(metavar="TIME", help=_SINCE)] = None,
    record: Annotated[bool, typer.Option("--record", help="Store a FILE's certificate too.")] = False,
    paths: Map = None,
    sheet: Sheet = None,
    as_json: AsJson = False,
    config: Config = None,
) -> None:
    """Find the threshold that releases the most while the false-release rate stays under a target.

    Exits 0 with a certificate, 1 without, or 2 on bad input.
    """
    import asyncio

    from audit import calibration_run as run
    from audit.certificates import Certificates
    from audit.sample import Sample
    from gate.files.walk import Source
    from gate.logs import configure_logs
    from gate.reporting.scope import parse_moment
    from gate.tuning.files import read_labelled, score
    from gate.tuning.scorers import policies_with_scorers
    from gate.tuning.terminal import calibration_lines, calibration_notes, toml_lines
    from gate.wiring import open_store

    configure_logs(sys.stderr)
    if not _LEAST_TARGET <= target < 1:
        raise SetupError("--target must be a share between 0.000001 and 1, such as 0.02 for 2%.")
    if not 0.5 <= confidence < 1:
        raise SetupError("--confidence must be at least 0.5 and under 1, such as 0.95 for 95%.")
    if file is not None and since:
        raise SetupError("--since picks among stored decisions. A FILE's rows have no time.")
    settings = settings_for_rows(config, paths, policy)

    async def find() -> run.Calibration:
        aim = run.Aim(policy, *(await policies_with_scorers(settings))[policy], target, confidence)
        if file is None:
            async with open_store(settings) as store:
                return await run.calibrate_stored(Sample(store), aim, parse_moment("--since", since))
        samples = read_labelled(Source(file, sheet), settings, policy)
        async with AsyncExitStack() as opened:
            # Reached first, since the scoring can be long and cost money.
            kept = await opened.enter_async_context(open_store(settings)) if record else None
            if kept:
                await kept.check()
            items, unchecked = await score(samples, settings, policy)
            if unchecked:
                print(f"gate: Never released, because a checker failed: {unchecked} rows.", file=sys.stderr)
            found = run.calibrate(items, sum(sample.grounded is None for sample in samples), aim)
            if kept and found.certified:
                await Certificates(Sample(kept)).save(run.certificate_of(found, items, aim))
            return found

    found = asyncio.run(find())
    if as_json:
        print(json.dumps(found.model_dump() | {"toml": toml_lines(found) if found.certified else None}))
    else:
        print(*calibration_lines(found), sep="\n", flush=True)
    for note in calibration_notes(found):
        print(f"gate: {note}", file=sys.stderr)
    raise typer.Exit(0 if found.certified else 1)
