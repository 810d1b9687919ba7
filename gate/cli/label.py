"""`gate label`."""

import getpass
import json
import sys
from dataclasses import asdict
from typing import Annotated

import typer

from gate.cli.options import FORMATS, AsJson, Config, Map, Sheet, settings_for_rows
from gate.errors import SetupError

_FILE = f"A file from `gate export`, with `grounded` filled in, as {FORMATS}"
_REVIEWER = "Who labelled the rows that have no `reviewer` cell. Default: your login name."


def label(
    file: Annotated[str, typer.Argument(help=_FILE)],
    reviewer: Annotated[str | None, typer.Option(help=_REVIEWER)] = None,
    paths: Map = None,
    sheet: Sheet = None,
    as_json: AsJson = False,
    config: Config = None,
) -> None:
    """Store the labels in a spreadsheet, or in JSON Lines.

    Exits 0, or 2 if any row was bad. The other rows are stored all the same.
    """
    import asyncio

    from audit.sample import Sample
    from gate.cli.cards import inert
    from gate.files.walk import Source
    from gate.labelling.intake import Outcome, store_labels
    from gate.labelling.table import read_labels
    from gate.wiring import open_store

    settings = settings_for_rows(config, paths)
    rows = read_labels(Source(file, sheet), settings)
    who = reviewer or _login()

    async def store_all() -> Outcome:
        async with open_store(settings) as store:
            return await store_labels(Sample(store), rows, who)

    done = asyncio.run(store_all())
    for row in done.bad_rows:
        print(f"gate: {inert(file)}: {row['place']}: {row['detail']}", file=sys.stderr)
    if as_json:
        print(json.dumps(asdict(done)))
    else:
        counts = (
            f"unchanged: {done.unchanged}, skipped as blank: {done.skipped}, bad rows: {len(done.bad_rows)}"
        )
        print(f"Labelled: {done.labelled}, {counts}.")
        if done.outside_sample:
            print(f"Not in the audit sample, and so in no rate: {done.outside_sample}.")
        if done.passed_over:
            print(f"Passed over, and so bad in a certificate until they are labelled: {done.passed_over}.")
    raise typer.Exit(2 if done.bad_rows else 0)


def _login() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError):
        raise SetupError("This user has no login name. Say who labelled the rows with --reviewer.") from None
